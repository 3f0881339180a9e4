import jax
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import hyperjax as hj
from hyperjax import projection
from tests import dense
from tests.centrality.cases import directed, edges_and_weights, mixed, triples
from tests.helpers import central_difference, edge_lists, link_lists, multiplex


def assert_is_the_dense_matrix(name, *arguments):
    operator, matrix = getattr(projection, name)(*arguments), getattr(dense, name)(*arguments)
    assert operator.shape == matrix.shape
    np.testing.assert_allclose(operator.to_scipy().toarray(), matrix, rtol=1e-5)
    assert operator.to_scipy().nnz == np.count_nonzero(matrix)
    vectors = np.random.default_rng(0).normal(size=(len(matrix), 2))
    np.testing.assert_allclose(operator @ vectors, matrix @ vectors, atol=1e-4)
    np.testing.assert_allclose(operator @ vectors[:, 0], matrix @ vectors[:, 0], atol=1e-4)


@given(edge_lists, st.integers(0, 3), st.sampled_from([1, -2, 0.5, 12, 0, 1e-6]))
def test_the_flattenings_of_a_hypergraph(edges, shift, power):
    assume(max(len(set(edge)) for edge in edges) > 1)
    weights = (np.arange(len(edges)) + shift) % 4 / 2
    h = hj.Hypergraph.from_edges(edges, weights, range(12), node_weights=np.arange(12))
    for name in "clique", "connectivity", "star":
        assert_is_the_dense_matrix(name, h)
    assert_is_the_dense_matrix("clique_average", h, power)


@given(link_lists, st.booleans(), st.sampled_from([0, 0.3, 2]))
def test_the_flattenings_of_a_multiplex(links, is_directed, coupling):
    m = multiplex(links, is_directed).with_weights(layers=[1, 0.5, 3])
    assert_is_the_dense_matrix("aggregate", m)
    assert_is_the_dense_matrix("supra", m, coupling)


@pytest.mark.parametrize(
    ("name", "build", "parameters"),
    [
        ("connectivity", mixed, ()),
        ("clique_average", mixed, (-1.5,)),
        ("clique_average", mixed, (0.02,)),
        ("star", mixed, ()),
        ("aggregate", directed, ()),
        ("supra", directed, (0.7,)),
    ],
)
def test_products_compose(name, build, parameters):
    network = build(*edges_and_weights())
    operator = getattr(projection, name)(network, *parameters)
    u, v, change = np.random.default_rng(0).normal(size=(3, operator.shape[0]))

    def form(module, weights, parameters, v):
        return u @ (getattr(module, name)(network.with_weights(weights), *parameters) @ v)

    point = np.asarray(network.edge_weights, float), parameters, v
    direction = point[0] * np.cos(np.arange(network.num_edges)), parameters, change
    gradient = jax.jit(jax.grad(lambda point: form(projection, *point)))(point)
    with jax.enable_x64(True):
        expected = central_difference(lambda point: form(dense, *point), point, direction)
    slope = sum(map(np.vdot, jax.tree.leaves(gradient), jax.tree.leaves(direction)))
    assert slope == pytest.approx(expected, rel=1e-4)

    products = jax.jit(jax.vmap(lambda op, v: op @ v, (None, 0)))(operator, np.stack([u, v]))
    np.testing.assert_allclose(products[1], operator.to_scipy() @ v, atol=1e-4)


def test_products_compile_once(compilations):
    for count in range(9, 13):
        m = directed(triples(count, count, 0), None)
        for operator in projection.aggregate(m), projection.supra(m):
            assert (operator @ np.ones((operator.shape[0], 2))).shape == (operator.shape[0], 2)
        if count == 9:
            del compilations[:]
    assert not compilations


def test_a_huge_edge_is_never_assembled():
    h = hj.Hypergraph.from_edges([range(200_000), [0, 1]])
    for flatten, degree in (projection.clique, 199_999), (projection.connectivity, 1):
        degrees = np.asarray(flatten(h) @ np.ones(h.num_nodes))
        assert degrees[[0, -1]] == pytest.approx([degree + 1, degree], rel=1e-5)
    with pytest.raises(ValueError, match=r"limit.*200,000 members.*with_sizes"):
        projection.clique_average(h)


def test_bad_arguments():
    h, m = hj.sunflower(3), multiplex([(0, 1, 0, 1)])
    with pytest.raises(ValueError, match=r"length 7.*shape \(3,\)"):
        projection.clique(h) @ np.ones(3)
    with pytest.raises(TypeError, match="expected numbers"):
        projection.clique(h) @ np.full(7, "a")
    with pytest.raises(TypeError, match="expected a Multiplex, but got Hypergraph"):
        projection.aggregate(h)
    with pytest.raises(TypeError, match="expected a Hypergraph, but got Multiplex"):
        projection.star(m)
    with pytest.raises(TypeError, match="close over"):
        jax.jit(projection.clique_average)(h)
    with pytest.raises(TypeError, match="on the host"):
        jax.jit(lambda operator: operator.to_scipy())(projection.supra(m))
    assert np.isnan(jax.jit(lambda c: projection.supra(m, c) @ np.ones(24))(-1.0)).all()
    assert repr(projection.supra(m)).startswith("Supra(24 × 24, of Multiplex(8 nodes")
