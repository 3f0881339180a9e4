"""A user's own update, through `hj.centrality.solve`."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import hyperjax as hj
from hyperjax.centrality import node_edge, solve
from tests.helpers import assert_scores, path, promised, weighted_example

pytestmark = pytest.mark.one_path
MERIT = np.arange(12) % 4 / 4


def spread(x, h):
    return h.to_nodes(h.edge_weights * h.to_edges(x))


def with_merit(x, h, share):
    return spread(x, h) + share * MERIT


def perron(h, share, weights=None):
    """As x sums to 1, the merit is a matrix of rank one."""
    incidence = h.incidence_matrix().toarray()
    weights = np.asarray(h.edge_weights, float) if weights is None else weights
    values, vectors = np.linalg.eig(incidence * weights @ incidence.T + share * MERIT[:, None])
    vector = vectors[:, values.real.argmax()].real
    return vector / vector.sum(), values.real.max()


def test_an_update_may_hold_a_vector_over_the_nodes():
    h = weighted_example()
    result, (nodes, value) = solve(with_merit, h, 9.0), perron(h, 9.0)
    assert_scores(result, nodes)
    assert result.eigenvalues[0] == pytest.approx(value, rel=10 * promised())
    assert result.top(1).index[0] == nodes.argmax()
    assert "there may be other solutions" in repr(result)
    assert hj.compare({"own": result, "same": dict(enumerate(nodes))}).tau.iloc[0, 1] > 0.99
    assert hj.plot.ranking(result).figure


def test_new_numbers_compile_nothing(compilations):
    h = weighted_example()
    solve(with_merit, h, 9.0)
    del compilations[:]
    other = h.with_weights({0: 5})
    assert_scores(solve(with_merit, other, 2.0), perron(other, 2.0)[0])
    assert not compilations


@pytest.mark.slow
def test_derivatives_match_finite_differences():
    h = weighted_example()
    slopes = jax.jit(jax.vmap(jax.grad(lambda share: solve(with_merit, h, share)[3])))
    for share, slope in zip((2, 9), slopes(jnp.array([2.0, 9.0])), strict=True):
        expected = (perron(h, share + 1e-4)[0][3] - perron(h, share - 1e-4)[0][3]) / 2e-4
        assert slope == pytest.approx(expected, abs=promised())
    weights, step = np.asarray(h.edge_weights, float), 1e-5 * np.eye(h.num_edges)[2]
    expected = (perron(h, 9, weights + step)[0][3] - perron(h, 9, weights - step)[0][3]) / 2e-5
    table = hj.sensitivity(lambda h: solve(with_merit, h, 9.0)[3], h)
    assert table["gradient"][2] == pytest.approx(expected, abs=promised())


@pytest.mark.slow
def test_a_loss_fits_the_update_s_parameter():
    h = weighted_example()
    loss = hj.fitting.score_loss(h, dict(enumerate(perron(h, 9.0)[0])))
    fitted = hj.fit(lambda share: loss(solve(with_merit, h, share)), jnp.asarray(4.0))
    assert fitted.params == pytest.approx(9, rel=0.02)


@pytest.mark.slow
def test_a_stack_gives_each_member_its_own_scores():
    members = [weighted_example(), hj.sunflower(3), hj.Hypergraph.from_edges(path(5))]
    results = jax.vmap(lambda h: solve(lambda x, h: spread(x, h) ** 0.5 + 0.01, h))(
        hj.stack(members)
    )
    for h, result in zip(members, hj.unstack(results, members), strict=True):
        x, incidence = np.ones(h.num_nodes), h.incidence_matrix()
        for _ in range(200):
            x = (incidence @ (np.asarray(h.edge_weights) * (incidence.T @ x))) ** 0.5 + 0.01
            x /= x.sum()
        assert_scores(result, x)


def test_a_directed_cycle_does_not_oscillate():
    h = hj.Hypergraph.from_edges(path(4))
    result = solve(lambda x, h: jnp.roll(x, 1) * jnp.array([1, 2, 4, 2]), h)
    assert_scores(result, [1, 1, 2, 2])


def test_bad_updates_get_the_cause():
    h = weighted_example()
    with pytest.raises(ValueError, match="each of the 12 nodes"):
        solve(lambda x, h: h.to_edges(x), h)
    with pytest.raises(TypeError, match=r"jax\.numpy"):
        solve(lambda x, h: np.sqrt(x), h)
    with pytest.raises(TypeError, match="must be a function"):
        solve(h, h)
    with pytest.raises(hj.ConvergenceError, match="negative score"):
        solve(with_merit, h, -1000.0)


@pytest.mark.parametrize("which", ["g", "phi"])
def test_a_map_that_holds_a_vector_is_pointed_to_solve(which):
    with pytest.raises(ValueError, match=r"hj\.centrality\.solve"):
        node_edge(weighted_example(), **{which: lambda t: t + MERIT})
