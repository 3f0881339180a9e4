import functools
import itertools

import jax
import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score as ari

import hyperjax as hj
from benchmarks import datasets
from benchmarks.spectra import DEGREES, WITHIN, planted_model, told_the_parameters
from hyperjax.blockmodel import pairwise, planted
from hyperjax.clustering import bethe_hessian, bp_spectral, nb_spectral

N = 800
learners = pytest.mark.parametrize("method", [bp_spectral, bethe_hessian])
every_method = pytest.mark.parametrize("method", [nb_spectral, bp_spectral, bethe_hessian])


@functools.cache
def sample(p2, p3, num_nodes=N):
    """A hypergraph, its labels, and the score of the Bethe Hessian that is told the true λ_k."""
    model = planted_model(p2, p3)
    h, labels = model.sample(num_nodes, seed=0)
    return h, labels, told_the_parameters(model, h, labels)


@pytest.mark.slow
@learners
@pytest.mark.parametrize("within", WITHIN[1:])
def test_as_good_as_when_told_the_parameters(method, within):
    h, labels, told = sample(*within, 20_000)
    assert told > 0.1
    assert ari(labels, method(h, 2).labels) >= told - 0.03


@pytest.mark.slow
@every_method
def test_no_structure_below_the_threshold(method):
    result = method(sample(0.65, 0.40, 20_000)[0], 2)
    assert (result.detected, result.num_groups, result.labels.any()) == (False, 1, False)
    assert "no structure" in repr(result)


@pytest.mark.slow
def test_b_is_blind_only_where_sizes_pull_apart():
    h, labels, told = sample(0.72, 0.49, 20_000)
    assert ari(labels, nb_spectral(h, 2).labels) >= told - 0.06
    assert not nb_spectral(sample(0.28, 0.49, 20_000)[0], 2).detected


def clique(first, count):
    return [[first + i, first + j] for i in range(count) for j in range(i)]


SPOILERS = {
    "hubs": [[N + k, i] for k in (0, 1) for i in range(k, N, 3)],
    "small components": [edge for k in range(6) for edge in clique(N + 9 * k, 9)],
    "a clique that hangs on": [*clique(N, 12), [0, N]],
    "giant edges": [range(0, N, 2), range(100, 125)],
    "edges of size 1": [[i] for i in range(50)],
    "copies": [[0, 1, 2]] * 50,
}


@every_method
@pytest.mark.parametrize("name", SPOILERS)
@pytest.mark.slow
def test_oddities_do_not_derail_it(method, name):
    h, labels, _ = sample(0.2, 0.1) if method is nb_spectral else sample(0.22, 0.52)
    edges = [*map(h.members, h.edge_names), *SPOILERS[name]]
    result = method(hj.Hypergraph.from_edges(edges, nodes=range(N + 60)), 2)
    assert ari(labels, result.labels[:N]) >= ari(labels, method(h, 2).labels) - 0.05 > 0.25


@learners
@pytest.mark.slow
def test_weights_count_as_far_as_they_are_informative(method):
    h, labels, told = sample(0.22, 0.52)
    noise = np.random.default_rng(0).pareto(0.7, h.num_edges) / 1000
    assert ari(labels, method(h.with_weights(noise), 2).labels) >= told - 0.1

    groups, pairs = np.arange(60) % 2, np.array(clique(0, 60))
    weights = np.random.default_rng(0).random(len(pairs)) + 0.5 * np.equal(*groups[pairs.T])
    assert ari(groups, method(hj.Hypergraph.from_edges(pairs, weights), 2).labels) == 1


@learners
@pytest.mark.slow
def test_sizes_that_each_show_a_different_split(method):
    split, blind = np.array([[1, -1], [-1, 1]]), np.ones((2, 2))
    blocks = {2: -0.2 * np.kron(split, blind), 3: 0.15 * np.kron(blind, split)}
    h, labels = pairwise(blocks, {2: 7, 3: 5}).sample(N, seed=0)
    assert ari(labels, method(h, 4).labels) > 0.7


@pytest.mark.parametrize(
    ("model", "least"),
    [
        (planted(DEGREES, {2: 0.8, 3: 0.6}, 3), 0.9),
        (planted(DEGREES, {2: 1.0, 3: 1.0}, 4), 1),
        (planted(DEGREES, {2: 0.0, 3: 0.25}, 2), 0.95),
        (planted(DEGREES, {2: 0.9, 3: 0.8}, proportions=[0.8, 0.2]), 0.8),
        (planted(DEGREES, {2: 0.8, 3: 0.6}, theta=np.arange(1, N + 1) ** -0.4), 0.7),
        (planted({2: 4, 13: 3}, {2: 0.5, 13: 0.9}), 0.7),
        (planted({3: 6}, {3: 1.0}, proportions=[0.6, 0.35, 0.05]), 0.98),
    ],
    ids=["three", "components", "repelling", "unequal", "uneven degrees", "large edges", "small"],
)
@pytest.mark.slow
def test_the_bethe_hessian_counts_the_groups(model, least):
    h, labels = model.sample(N, seed=0)
    result = bethe_hessian(h)
    assert result.num_groups == model.num_groups
    assert ari(labels, result.labels) >= least


def test_nested_edges_are_no_structure():
    h = planted_model(0.5, 0.25).sample(N)[0]
    edges = [*map(h.members, h.edge_names)]
    pairs = [pair for edge in edges[-400:] for pair in itertools.combinations(edge, 2)]
    assert not bethe_hessian(hj.Hypergraph.from_edges(edges + pairs)).detected


def test_a_result_explains_itself():
    edges = [*clique(0, 8), *clique(8, 9), [0, 8], *(["hub", i] for i in range(3))]
    h = hj.Hypergraph.from_edges([*edges, ["x", 16]], [1] * len(edges) + [0])
    result = bethe_hessian(h, 2, seed=jax.random.key(1))
    assert (result["hub"], result[0], result[16]) == (0, 0, 1)
    assert result.to_frame().loc["x"].tolist() == [0, False]
    np.testing.assert_allclose(result.probabilities[h.node_index([9, "x"])], [[0, 1], [0.5, 0.5]])
    assert result.model.blocks()[2][0, 0] > 0.4
    assert "into 2 groups" in repr(result)
    assert "group 0: 1 of the nodes" in repr(result)


def test_the_same_seed_gives_the_same_labels():
    h = sample(0.22, 0.52)[0]
    np.testing.assert_array_equal(*(bp_spectral(h, 2, seed=7).labels for _ in range(2)))


@every_method
@pytest.mark.parametrize("edges", [[[0], [1]], [[0, 1]], [[0, 1], [1, 2], [2, 3]], clique(0, 9)])
def test_hypergraphs_with_nothing_to_find(method, edges):
    assert not method(hj.Hypergraph.from_edges(edges), 2).detected


@every_method
def test_bad_arguments_get_the_cause(method):
    h = hj.Hypergraph.from_edges(clique(0, 4))
    for count in 0, 5, 2.0:
        with pytest.raises((ValueError, TypeError), match="num_groups"):
            method(h, count)
    with pytest.raises(TypeError, match="expected a Hypergraph"):
        method([[0, 1]], 2)
    with pytest.raises(TypeError, match="outside jit"):
        jax.jit(lambda: method(h, 2).labels)()


@pytest.mark.skipif(datasets.FOLDER is None, reason="HYPERJAX_DATA is not set")
@every_method
def test_the_high_schools_classes(method):
    name = "contact-high-school-classes"
    h = datasets.load(name)
    assert ari(datasets.labels(name, h), method(h, 9).labels) >= 0.95
