import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hyperjax as hj
from hyperjax import Hypergraph
from hyperjax.centrality import node_edge, tensor
from tests import dense
from tests.centrality.cases import triples
from tests.helpers import assert_scores, path, promised, random_edges


@given(st.integers(0, 999), st.sampled_from([2, 3, 3.5, 6]))
def test_the_equation_holds(seed, p):
    edges = triples(8, 20, seed)
    h = Hypergraph.from_edges(edges, np.random.default_rng(seed).uniform(0.5, 2, len(edges)))
    result = tensor(h, p=p)
    assert_scores(result, *dense.tensor(h, p))
    assert result.unique == (p >= 3)
    x = np.asarray(result.nodes, float)
    expected = float(np.asarray(result.eigenvalues)[0]) * x ** (p - 1)
    np.testing.assert_allclose(dense.tensor_product(h, x), expected, rtol=50 * promised())


def test_h_and_z_are_exponents_and_node_weights_play_no_part():
    h = Hypergraph.from_edges(triples(8, 20, seed=0))
    weighted = h.with_weights(nodes=range(8))
    assert_scores(tensor(weighted), *dense.tensor(h, 3))
    assert_scores(tensor(weighted, "Z"), node_edge(h, "log-exp").nodes)


def test_on_a_bipartite_graph_it_is_the_eigenvector():
    h = Hypergraph.from_edges(path(6))
    assert_scores(tensor(h, "Z"), np.sin(np.pi * np.arange(1, 7) / 7))


def test_large_edges_do_not_underflow():
    h = hj.sunflower(5, size=30)
    result = tensor(h, "H")
    assert_scores(result, np.append(5 ** (1 / 30), np.ones(h.num_nodes - 1)))
    assert np.asarray(result.eigenvalues) == pytest.approx([5 ** (1 / 30)], rel=1e-4)
    h = Hypergraph.from_edges(random_edges(14, 14, sizes=(11, 11)), np.logspace(-30, 0, 14))
    assert_scores(tensor(h, "H"), *dense.tensor(h, 11))


def test_one_component_takes_all_under_h():
    edges = [[0, 1, 2], [2, 3, 4], [5, 6, 7]]
    result = tensor(Hypergraph.from_edges(edges), "H")
    assert_scores(result, [1, 1, 2 ** (1 / 3), 1, 1, 0, 0, 0])
    assert result.num_outside == (np.asarray(result.nodes) == 0).sum() == 3
    with pytest.raises(hj.ConvergenceError, match=r"2 components tie.*p above"):
        tensor(Hypergraph.from_edges(edges[1:]), "H")


def test_mixed_sizes():
    h = Hypergraph.from_edges([[0, 1, 2], [2, 3, 4], [0, 4]])
    with pytest.raises(ValueError, match=r'from 2 to 3.*"log-exp".*with_sizes\(3, 3\)'):
        tensor(h)
    with pytest.raises(ValueError, match="from 2 to 3"):
        jax.jit(lambda p: tensor(h, p=p))(4.0)
    assert_scores(tensor(h.with_weights({2: 0})), tensor(h.with_sizes(3, 3)).nodes)
    assert jax.jit(tensor)(h).status == hj.Status.INVALID_INPUT


@pytest.mark.parametrize(
    ("edges", "options", "message"),
    [
        ([[0, 1]], {"kind": 4.5}, "as p="),
        ([[0, 1]], {"kind": "H", "p": 3}, "not both"),
        ([[0, 1]], {"p": 1}, "above 1"),
        ([[0], [1]], {}, "at least 2 members"),
    ],
)
def test_bad_arguments(edges, options, message):
    with pytest.raises(ValueError, match=message):
        tensor(Hypergraph.from_edges(edges), **options)
