"""`to_edges` and `to_nodes`, against the dense incidence matrix."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from scipy.special import logsumexp

import hyperjax as hj
from tests.helpers import edge_lists, promised, random_edges

REDUCTIONS = "sum", "max", "logsumexp"


def expected(matrix, values, reduce):
    """Reduce `values` over each row's entries."""
    function = {"sum": np.sum, "max": np.max, "logsumexp": logsumexp}[reduce]
    nothing = np.full(values.shape[1:], -np.inf if reduce == "logsumexp" else 0)
    return np.array([function(values[row > 0], 0) if row.any() else nothing for row in matrix])


def both_ways(h):
    matrix = h.incidence_matrix().toarray()
    return (hj.Hypergraph.to_edges, matrix.T), (hj.Hypergraph.to_nodes, matrix)


def example():
    """With a hub, and an isolated node."""
    return hj.Hypergraph.from_edges([[0, *edge] for edge in random_edges(12, 40)], nodes=range(13))


@given(edge_lists)
def test_plain_calls_follow_the_definition(edges):
    h, rng = hj.Hypergraph.from_edges(edges, nodes=range(12)), np.random.default_rng(0)
    for carry, matrix in both_ways(h):
        for reduce, further in zip(2 * REDUCTIONS, 3 * [(), (2, 3)], strict=True):
            values = 300 * rng.normal(size=(matrix.shape[1], *further))
            result = carry(h, values, reduce)
            assert result.dtype == h.edge_weights.dtype
            np.testing.assert_allclose(result, expected(matrix, values, reduce), promised())


@pytest.mark.parametrize("reduce", REDUCTIONS)
def test_values_and_gradients_under_jit_and_vmap(reduce):
    h, rng = example(), np.random.default_rng(0)
    for carry, matrix in both_ways(h):
        values, direction = 30 * rng.normal(size=(2, 3, matrix.shape[1], 2))
        counted = matrix.any(1)

        def total(values, h, carry=carry, counted=counted):
            result = carry(h, values, reduce)
            return result[counted].sum(), result

        slopes, results = jax.jit(jax.vmap(jax.grad(total, has_aux=True), (0, None)))(values, h)
        for k in range(3):
            np.testing.assert_allclose(results[k], expected(matrix, values[k], reduce), 0, 1e-3)
            ends = (expected(matrix, values[k] + s * direction[k], reduce) for s in (-1e-7, 1e-7))
            slope = np.diff([end[counted].sum() for end in ends])[0] / 2e-7
            assert np.vdot(slopes[k], direction[k]) == pytest.approx(slope, rel=1e-3)


@pytest.mark.slow
@pytest.mark.parametrize("reduce", REDUCTIONS)
def test_a_stack_s_padding_takes_no_part(reduce):
    members = [example(), hj.sunflower(3)]
    batch = hj.stack(members)

    def there_and_back(h):
        return h.to_nodes(h.to_edges(jnp.cos(jnp.arange(h.num_nodes)), reduce), reduce)

    for h, result in zip(members, jax.vmap(there_and_back)(batch), strict=True):
        matrix = h.incidence_matrix().toarray()
        edges = expected(matrix.T, np.cos(np.arange(h.num_nodes)), reduce)
        np.testing.assert_allclose(result[: h.num_nodes], expected(matrix, edges, reduce), 0, 1e-4)


def test_bad_input_gets_the_cause():
    h = example()
    with pytest.raises(ValueError, match="each of the 13 nodes"):
        h.to_edges(np.ones(40))
    with pytest.raises(ValueError, match="each of the 40 edges"):
        h.to_nodes(1.0)
    with pytest.raises(ValueError, match="reduce must be"):
        h.to_edges(np.ones(13), "mean")
    with pytest.raises(TypeError, match="real numbers"):
        h.to_edges(["a"] * 13)
