import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hyperjax as hj
from benchmarks import baselines, rivals
from benchmarks.datasets import random_multiplex
from hyperjax.centrality import multirank, node_layer
from tests import dense
from tests.helpers import assert_scores, graph, link_lists, multiplex, path, promised


def two_solutions():
    tensor = np.array([[[3, 13], [2, 1]], [[1, 3], [13, 2]]])
    return hj.Multiplex.from_matrices(tensor.T, directed=True)


@given(link_lists, st.booleans(), st.sampled_from([(2, 2.1), (1.3, 8), (5, 0.6)]))
def test_node_layer_on_any_multiplex(links, directed, exponents):
    m = multiplex(links, directed)
    reached = np.linalg.matrix_power(dense.aggregate(m) > 0, 8).any(1)  # by a walk with a cycle
    if not reached.any():
        with pytest.raises(ValueError, match=r"form no cycle.*multirank"):
            node_layer(m, *exponents)
        return
    result, (x, y) = node_layer(m, *exponents), dense.node_layer(m, *exponents)
    assert_scores(result, x, y)
    np.testing.assert_array_equal(np.asarray(result.nodes) > 0, reached)
    tensor, (p, q) = dense.tensor_of(m), exponents
    expected = (tensor @ y @ x).sum() / (x**p).sum(), (x @ (x @ tensor)).sum() / (y**q).sum()
    assert np.asarray(result.eigenvalues) == pytest.approx(expected, rel=10 * promised())


@pytest.mark.parametrize("directed", [False, True])
def test_node_layer_with_hubs_matches_the_published_iteration(directed):
    m = random_multiplex(3000, 3, 200_000, 0.6, directed)
    x, y, _ = baselines.node_layer_iteration(*rivals.arcs(m), 2, 2.1, tol=1e-12)
    assert_scores(node_layer(m), x, y)


def test_scores_too_small_to_multiply_still_count(float32):
    # The lone link's nodes score 1e-29, yet under so high a root its layer is not negligible.
    m = hj.Multiplex.from_edges([(0, 1, "a"), (1, 2, "a"), (3, 4, "b")], [1, 1, 0.4])
    result, (x, y) = node_layer(m, 1.07, 40), dense.node_layer(m, 1.07, 40)
    assert x[3] < 1e-25
    assert y[1] > 0.01
    assert_scores(result, x, y)
    assert result[3] == pytest.approx(x[3], rel=0.05, abs=0)


@pytest.mark.parametrize("seed", range(8))
def test_a_layer_that_hangs_on_tiny_scores_settles_too(seed):
    rng = np.random.default_rng(seed)
    links = [(0, 1, "a"), (1, 2, "a"), (2, 5, "a"), (5, 6, "a"), (3, 4, "b")]
    m = hj.Multiplex.from_edges(links, [*rng.uniform(0.8, 1.2, 4), rng.uniform(0.4, 0.6)])
    assert_scores(node_layer(m, 1.07, 40), *dense.node_layer(m, 1.07, 40))


def test_weights_too_far_apart_are_refused(float32):
    with pytest.raises(ValueError, match="wider range than float32"):
        multirank(graph([(0, 1), (2, 3)], [1e25, 1e-25]))


def test_both_solutions_of_the_two_solution_tensor():
    m = two_solutions()
    for x, y in ([2, 1], [1, 2]), ([1, 3], [3, 1]):
        result = node_layer(m, p=1, q=1, init=x)
        assert_scores(result, x, y)
        assert not result.unique
    assert "ρ(M) = 2, so there may be other solutions" in repr(result)
    for init in None, [1, 9], [9, 1], [2, 3]:
        assert_scores(node_layer(m, p=1, q=1, init=init), *dense.node_layer(m, 1, 1, init))


@pytest.mark.parametrize("directed", [False, True])
def test_node_layer_where_the_published_iteration_oscillates(directed):
    # With p = 1 and one layer it is the power iteration, here on a cycle of even length.
    m = graph([*path(6), (5, 0)], [1, 2, 3, 1, 1, 2], directed)
    assert_scores(node_layer(m, p=1, q=1), dense.eigenvector("aggregate", m)[0])


def test_the_theorem():
    m = multiplex([(0, 1, 0, 1), (1, 2, 0, 2), (2, 3, 1, 1), (0, 2, 1, 3)])
    for p, q in (2, 2.1), (3, 4), (2, 2), (1.5, 3):
        result = node_layer(m, p, q)
        assert result.rho == pytest.approx(max(np.linalg.eigvals([[1 / p, 1 / p], [2 / q, 0]])))
        assert result.unique == (q * (p - 1) > 2) == (result.error_bound() < np.inf)
    result, (x, y) = node_layer(m, 3, 4), dense.node_layer(m, 3, 4)
    start = result.rho * 3 * x.max() / x[:4].min() + y.max() / y[:2].min()
    assert result.error_bound(7) == pytest.approx(result.rho**7 * start, rel=1e-3)
    assert jax.jit(lambda r: r.error_bound())(result) == pytest.approx(result.error_bound(), 1e-4)
    assert node_layer(two_solutions()).error_bound() == np.inf


@given(link_lists, st.booleans(), st.sampled_from([1, -1]), st.sampled_from([0, 1]))
def test_multirank_on_any_multiplex(links, directed, s, a):
    m = multiplex(links, directed)
    assert_scores(multirank(m, s, a, gamma=0.5), *dense.multirank(m, s, a, gamma=0.5))


def test_multirank_on_one_layer_is_pagerank():
    import networkx as nx

    pairs, weights = [(0, 1), (0, 2), (1, 2), (3, 2), (2, 4)], [1, 2, 1, 5, 1]
    peer = nx.DiGraph()
    peer.add_weighted_edges_from((*pair, w) for pair, w in zip(pairs, weights, strict=True))
    expected = nx.pagerank(peer, alpha=0.7, tol=1e-13)
    result = multirank(graph(pairs, weights, directed=True), damping=0.7)
    assert_scores(result, [expected[node] for node in range(5)], [1])


@pytest.mark.parametrize("options", [{"s": 0}, {"a": 0.5}, {"gamma": -1}, {"damping": 1}])
def test_multirank_refuses_other_parameters(options):
    with pytest.raises(ValueError, match=f"{next(iter(options))} must be"):
        multirank(two_solutions(), **options)
