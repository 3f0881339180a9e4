import itertools
from collections import Counter

import jax
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hyperjax as hj
from hyperjax.clustering import Penalty, estimate_modularity, modularity
from tests.helpers import central_difference, edge_lists, random_edges

BETA, GAMMA = {2: 0.7, 3: -0.4, 4: 1.5, 5: 0.0}, {2: 1e-2, 3: 3e-4, 4: 0.0, 5: 1e-7}


def by_definition(edges, weights, labels, beta, gamma):
    volumes, cut = Counter(), 0.0
    for edge, weight in zip(map(set, edges), weights, strict=True):
        if len(edge) > 1:
            cut += beta[len(edge)] * weight * (len({labels[i] for i in edge}) > 1)
            for i in edge:
                volumes[labels[i]] += weight
    return cut + sum(beta[k] * gamma[k] * v**k for k in gamma for v in volumes.values())


def example():
    rng = np.random.default_rng(0)
    edges = random_edges(12, 25, sizes=(1, 5))
    h = hj.Hypergraph.from_edges(edges, rng.uniform(0.5, 2, 25), range(12))
    return h, rng.dirichlet(np.ones(3), 12)


def test_on_a_graph_it_is_newmans():
    graph = nx.karate_club_graph()
    weights = [weight for *_, weight in graph.edges(data="weight")]
    h, clubs = hj.Hypergraph.from_edges(list(graph.edges), weights), dict(graph.nodes(data="club"))
    groups = [{node for node in clubs if clubs[node] == club} for club in set(clubs.values())]
    m = sum(weights)
    for labels in clubs, pd.Series(clubs)[::-1], [clubs[node] for node in h.node_names]:
        newman = nx.community.modularity(graph, groups)
        assert 1 - modularity(h, labels) / m == pytest.approx(newman, 1e-5)
    newman = nx.community.modularity(graph, groups, resolution=2)
    assert 1 - modularity(h, clubs, 1, {2: 2 / (4 * m)}) / m == pytest.approx(newman, abs=1e-6)


@given(edge_lists, st.integers(0, 99))
def test_hard_and_certain_labels_follow_the_definition(edges, seed):
    rng = np.random.default_rng(seed)
    weights, labels = rng.choice([0, 0.25, 1, 3], len(edges)), rng.integers(0, 3, 12)
    h = hj.Hypergraph.from_edges(edges, weights, range(12))
    expected = by_definition(edges, weights.tolist(), labels, BETA, GAMMA)
    for each in labels, np.eye(3)[labels]:
        assert modularity(h, each, BETA, GAMMA) == pytest.approx(expected, 1e-5, 1e-5)


def test_a_soft_cut_is_the_mean_over_hard_labels():
    h = hj.Hypergraph.from_edges([[0, 1, 2], [1, 3], [0, 1, 2, 3]], [1, 2, 3])
    p, none = np.array([[0.2, 0.8], [1, 0], [0.5, 0.5], [0.9, 0.1]]), dict.fromkeys(BETA, 0)
    mean = sum(
        p[range(4), labels].prod() * float(modularity(h, labels, BETA, none))
        for labels in itertools.product([0, 1], repeat=4)
    )
    assert modularity(h, p.tolist(), BETA, none) == pytest.approx(mean, 1e-5)


@pytest.mark.parametrize("form", [dict, Penalty, lambda _: None], ids=["plain", "safe", "default"])
def test_derivatives_match_finite_differences(x64, form):
    h, p = example()
    p[:5] = np.eye(3)[[0, 0, 1, 0, 2]]
    rng = np.random.default_rng(1)
    point = p, np.asarray(h.edge_weights), BETA, GAMMA
    inwards = rng.dirichlet(np.ones(3), 12) - p
    direction = inwards, rng.random(25), dict.fromkeys(BETA, 0.3), {k: 30.0**-k for k in GAMMA}

    def q(point):
        p, weights, beta, gamma = point
        return modularity(h.with_weights(weights), p, beta, form(gamma))

    value, gradient = jax.jit(jax.value_and_grad(q))(point)
    slope = sum(jax.tree.leaves(jax.tree.map(np.vdot, gradient, direction)))
    near, far = (
        q(jax.tree.map(lambda x, d, s=s: x + s * d, point, direction)) for s in (1e-6, 2e-6)
    )
    assert value == pytest.approx(float(q(point)), 1e-12)
    assert slope == pytest.approx(float(4 * near - 3 * value - far) / 2e-6, 1e-6)


def test_hard_labels_have_derivatives_in_the_weights(x64):
    h, p = example()
    weights, direction = np.asarray(h.edge_weights), np.linspace(-1, 1, 25)

    def q(weights):
        return modularity(h.with_weights(weights), p.argmax(1), BETA)

    slope = jax.jit(lambda w: jax.jvp(q, (w,), (direction,))[1])(weights)
    assert slope == pytest.approx(float(central_difference(q, weights, direction)), 1e-6)


def test_the_hypergraph_and_the_parameters_can_be_traced_and_the_labels_batched():
    h, p = example()
    batch, estimates = np.stack([p, p[::-1], 2 * p]), estimate_modularity(h, p.argmax(1))
    for parameters in (), estimates:
        batched = jax.vmap(lambda h, p, rest: modularity(h, p, *rest), (None, 0, None))
        values = jax.jit(batched)(h, batch, parameters)
        expected = [modularity(h, each, *parameters) for each in batch[:2]]
        np.testing.assert_allclose(values, [*expected, np.nan], 1e-5)


def test_sizes_of_thousands_neither_overflow_nor_underflow(float32):
    edges = [range(2000), range(1000, 3000), range(2000, 2030), [0, 1], [2998, 2999]]
    h, labels = hj.Hypergraph.from_edges(edges), np.arange(3000) // 2000
    beta, gamma = estimate_modularity(h, labels)
    q = jax.jit(jax.value_and_grad(lambda p: modularity(h, p, beta, gamma)))
    value, gradient = q(np.eye(2)[labels])
    assert value == pytest.approx(float(modularity(h, labels, beta, gamma)), 1e-4)
    assert np.isfinite([gradient, q(np.full((3000, 2), 0.5))[1]]).all()

    beta, gamma = {2: 1, 30: 1, 2000: 1}, {2: 0, 30: 3000.0**-30, 2000: 0}
    expected = 1 + (3002 / 3000) ** 30 + (1032 / 3000) ** 30
    assert modularity(h, labels, beta, gamma) == pytest.approx(expected, 1e-5)
    traced = jax.jit(lambda p: modularity(h, p, beta, gamma))(np.eye(2)[labels])
    assert traced == pytest.approx(expected, 1e-4)


def test_with_many_edges_the_estimates_are_the_papers():
    h, labels = hj.blockmodel.planted({2: 6, 3: 6}, {2: 0.2, 3: 0.6}).sample(400)
    edges = [h.members(edge) for edge in h.edge_names]
    h = h.with_weights(np.full(h.num_edges, 1e4))
    beta, gamma = estimate_modularity(h, labels)
    volumes = np.bincount(labels, h.degrees)
    for k in 2, 3:
        cuts = np.array([len({labels[i] for i in edge}) > 1 for edge in edges if len(edge) == k])
        inside = 1e4 * np.sum(~cuts) / np.sum(volumes**k)
        across = 1e4 * np.sum(cuts) / (volumes.sum() ** k - np.sum(volumes**k))
        assert beta[k] == pytest.approx(np.log(inside / across), 1e-4)
        assert gamma.deltas[k] == pytest.approx((inside - across) * volumes.sum() ** k, 1e-4)
    assert beta[2] < 0 < beta[3]


def test_labels_that_cut_nothing_or_everything_give_finite_estimates():
    h, _ = example()
    assert not np.any(estimate_modularity(h, np.zeros(12, int))[0].stacked)
    beta, gamma = estimate_modularity(h, range(12))
    assert np.isfinite([beta.stacked, gamma.deltas.stacked]).all()


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        (([0, 1],), ValueError, "expected 3 labels"),
        (({0: 0, 1: 1},), ValueError, "node 2 has no label"),
        ((np.eye(2),), ValueError, "expected 3 rows"),
        ((np.ones((3, 2)),), ValueError, "must sum to 1"),
        (([[2, -1]] * 3,), ValueError, "nonnegative"),
        (([0, 0, 1], {2: 1}), ValueError, "beta has no value for size 3"),
        (([0, 0, 1], np.nan), ValueError, "beta must be finite"),
        (([0, 0, 1], {2: [1, 2], 3: [1, 2]}), ValueError, "one number for each size"),
        (([0, 0, 1], 1, Penalty({3: 1})), ValueError, "gamma has no value for size 2"),
        (([0, 0, 1], 1, 0.5), TypeError, "gamma must map each size"),
    ],
)
def test_bad_input_is_refused(arguments, error, message):
    with pytest.raises(error, match=message):
        modularity(hj.Hypergraph.from_edges([[0, 1], [0, 1, 2]]), *arguments)


def test_traced_hard_labels_are_refused():
    h, p = example()
    with pytest.raises(TypeError, match="one_hot"):
        jax.jit(lambda labels: modularity(h, labels))(p.argmax(1))
