import math
import re

import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hyperjax as hj
from benchmarks.datasets import random_multiplex
from hyperjax import Hypergraph, projection
from hyperjax.centrality import eigenvector
from hyperjax.projection import aggregate, clique, supra
from tests import dense
from tests.helpers import assert_scores, edge_lists, graph, link_lists, multiplex, path, promised


def assert_matches_dense(name, *arguments):
    operator, expected = getattr(projection, name)(*arguments), dense.eigenvector(name, *arguments)
    if expected is None:
        with pytest.raises(hj.ConvergenceError, match="tie"):
            eigenvector(operator)
        return
    result = eigenvector(operator)
    assert_scores(result, *expected[:2])
    assert np.asarray(result.eigenvalues) == pytest.approx([expected[2]], rel=10 * promised())
    np.testing.assert_array_equal(np.asarray(result.nodes) == 0, expected[0] == 0)


@pytest.mark.parametrize(
    ("operator", "expected"),
    [
        (lambda: clique(Hypergraph.from_edges(path(4))), [0.1910, 0.3090, 0.3090, 0.1910]),
        (
            lambda: clique(Hypergraph.from_edges([[0, 1, 2], [2, 3, 4]], [100, 1])),
            [0.3322] * 3 + [0.0017] * 2,
        ),
        (lambda: clique(Hypergraph.from_edges([[0, 1], [1, 0], [1, 2]])), [0.3820, 0.4271, 0.1910]),
        (
            lambda: aggregate(graph([(0, 1), (0, 2), (1, 2), (2, 0)], directed=True)),
            [0.3247, 0.2451, 0.4302],
        ),
    ],
)
def test_known_values(operator, expected):
    assert np.asarray(eigenvector(operator()).nodes) == pytest.approx(expected, abs=7e-5)


@given(edge_lists)
def test_any_hypergraph(edges):
    h = Hypergraph.from_edges([[0, 1], *edges], np.arange(1, len(edges) + 2) % 4, range(12))
    for name in "clique", "connectivity", "clique_average", "star":
        assert_matches_dense(name, h)


@given(link_lists, st.booleans(), st.sampled_from([0, 0.1, 1, 30]))
def test_any_multiplex(links, directed, coupling):
    m = multiplex([(0, 1, 0, 1), (1, 0, 0, 1), *links], directed)
    assert_matches_dense("aggregate", m)
    assert_matches_dense("supra", m, coupling)


@pytest.mark.parametrize("length", [2, 3, 7, 24])
def test_periodic_links(length):
    cycle = [(k, (k + 1) % length) for k in range(length)]
    weights = np.random.default_rng(length).uniform(0.5, 2, length)
    assert_matches_dense("aggregate", graph(cycle, weights, directed=True))
    assert_matches_dense("aggregate", graph(cycle, weights))
    layered = hj.Multiplex.from_edges([(i, j, i % 2) for i, j in cycle], weights, directed=True)
    assert_matches_dense("supra", layered, 0.5)


def test_a_hub_loses_no_digits():
    count = 250_000
    spokes = np.column_stack([np.zeros(count, int), np.arange(1, count + 1)])
    result = eigenvector(clique(Hypergraph.from_edges(spokes)))
    assert_scores(result, np.append(500, np.ones(count)))


def test_a_start_on_one_node_is_not_lost_to_rounding():
    h = Hypergraph.from_edges([[0, 1, 2], [3, 4]], [1, 2.1])
    assert_scores(eigenvector(clique(h), init=[0, 0, 0, 1, 0]), [0, 0, 0, 1, 1])
    with pytest.raises(hj.ConvergenceError, match="tie"):
        eigenvector(projection.connectivity(h.with_weights([1, 1])), init=[0, 0, 0, 1, 0])


@pytest.mark.parametrize("flatten", [aggregate, supra])
def test_the_eigenvalue_is_that_of_the_dominant_component(flatten):
    m = graph([(0, 0), (0, 1), (0, 2)], [1, 1e5, 0], directed=True)
    value, slopes = jax.value_and_grad(
        lambda w: eigenvector(flatten(m.with_weights(w))).eigenvalues[0]
    )(m.edge_weights)
    assert [value, *slopes.tolist()] == pytest.approx([1, 1, 0, 0], abs=promised())


def test_weak_coupling():
    links = "161 312 172 601 741 741 650 032 252 321 170 070 012 431 231 702"
    assert_matches_dense(
        "supra", hj.Multiplex.from_edges([[*map(int, k)] for k in links.split()]), 0.01
    )


def test_sources_score_0_and_sinks_do_not():
    # A stronger cycle reaches a weaker one and a sink. A source and a weaker cycle feed it.
    pairs = [(0, 1), (1, 0), (1, 2), (2, 3), (3, 2), (3, 4), (5, 0), (6, 7), (7, 6), (7, 0)]
    m = graph(pairs, [2, 2, 3, 1, 1, 2, 9, 1, 1, 9], directed=True)
    result = eigenvector(aggregate(m))
    assert_scores(result, [1, 1, 2, 1, 1, 0, 0, 0])
    assert result.num_outside == 3


def test_equal_cycles_tie_unless_one_reaches_the_other():
    m = graph([(0, 1), (1, 0), (2, 3), (3, 2), (1, 2)], directed=True)

    @jax.jit
    def solve(weights):
        return eigenvector(aggregate(m.with_weights(weights)))

    assert_scores(solve(np.ones(5)), [0, 0, 1, 1])
    assert solve(np.array([1, 1, 1, 1, 0.0])).status == hj.Status.TIE
    assert solve(np.array([1, 0, 1, 0, 1.0])).status == hj.Status.INVALID_INPUT
    with pytest.raises(hj.ConvergenceError, match="2 components tie"):
        eigenvector(aggregate(m.with_weights({4: 0})))


def test_no_scores():
    for flatten in aggregate, supra:
        with pytest.raises(ValueError, match="form no cycle"):
            eigenvector(flatten(graph(path(5), directed=True)))
    across = hj.Multiplex.from_edges([(0, 1, "out"), (1, 0, "back")], directed=True)
    with pytest.raises(ValueError, match="no layer has a cycle"):
        eigenvector(supra(across, coupling=0))
    with pytest.raises(ValueError, match="two members"):
        eigenvector(clique(Hypergraph.from_edges([[0], [1]])))
    with pytest.raises(TypeError, match=r"hj\.projection\.clique"):
        eigenvector(hj.sunflower(3))


def test_a_thousand_layers():
    # Equal layers have the scores of one, and its eigenvalue plus the coupling's.
    pairs = [(0, 1), (1, 2), (2, 3), (1, 3)]
    m = hj.Multiplex.from_edges([(*pair, k) for k in range(1000) for pair in pairs])
    nodes, _, value = dense.eigenvector("aggregate", graph(pairs))
    result = eigenvector(supra(m, coupling=10))
    assert_scores(result, nodes, np.ones(1000))
    assert np.asarray(result.eigenvalues) == pytest.approx([value + 9990])
    assert result.steps < 20


def test_the_memory_of_supra_follows_the_links():
    m = random_multiplex(50_000, 1000, 10_000, 0.5, directed=False)
    program = jax.jit(lambda m: eigenvector(supra(m))).trace(m).jaxpr
    shapes = re.findall(r":\w+\[([0-9,]+)\]", str(program))
    assert (
        max(math.prod(map(int, shape.split(","))) for shape in shapes)
        < 100 * m.num_edges
        < m.num_nodes * m.num_layers
    )
