import functools

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import hyperjax as hj
from hyperjax.solvers import eigs, eigsh
from tests.helpers import central_difference, promised
from tests.solvers.test_eigs import RNG, TURN, K, N, same_draws, with_spectrum  # noqa: F401

MIX = RNG.normal(size=(N, K)) + 1j * RNG.normal(size=(N, K))
DIRECTION = RNG.normal(size=(N, N)) / N**0.5
SIMPLE, REPEATED = with_spectrum(-4, TURN, 1.6), with_spectrum(3, 2, 2, 1.5)


def dense_pairs(matrix):
    values, vectors = np.linalg.eig(matrix)
    order = np.lexsort((-values.imag, -abs(values).round(9)))[:K]
    vectors = vectors[:, order]
    anchors = vectors[abs(vectors).argmax(0), range(K)]
    return values[order], vectors * abs(anchors) / anchors


def summary(values, vectors, weights):
    return (weights[0] @ values * (1 + 0.5j) + weights[1] @ (MIX * vectors).sum(0)).real


@functools.cache
def batch():
    """One program, for a simple spectrum, a repeated one, spare slots, and a failure."""

    def loss(matrix, weights, bulk, max_iter):
        result = eigs(matrix, K, bulk=bulk, max_iter=max_iter)
        return summary(result.values, result.vectors, weights), result

    rim = [[[np.cos(a), np.sin(a)], [-np.sin(a), np.cos(a)]] for a in RNG.uniform(0, 3, 34)]
    spare, none = with_spectrum(3, 2, *rim), [0, 0, 0, 0]
    real = with_spectrum(-4, 3, 2, 1.6)
    close = with_spectrum(3, 2.9997, 2, 1.5, symmetric=True)
    rows = [
        (real, [[1, 2, -1, 3], none], 0, 999),
        (real, [none, [1, 2, -1, 3]], 0, 999),
        (REPEATED, [[1, 2, 2, -1], [1, 0, 0, 1]], 0, 999),
        (spare, [[1, 2, 0, 0], [1, 1, 0, 0]], 1.1, 999),
        (with_spectrum(-4, 3, 2, 1.6, symmetric=True), [[1, 2, -1, 3], none], 0, 999),
        (close, [none, [1e-3, 0, 0, 0]], 0, 999),
        (spare, [[1, 2, 0, 1], none], 1.1, 999),
        (real, [[1, 2, -1, 3], none], 0, 5),
    ]
    arguments = [jnp.asarray(np.array(each)) for each in zip(*rows, strict=True)]
    function = jax.jit(jax.vmap(jax.grad(loss, has_aux=True)))
    return rows, function, arguments, jax.device_get(function(*arguments))


@pytest.mark.parametrize(
    "row", range(6), ids=["values", "vectors", "copies", "spare slots", "symmetric", "close"]
)
def test_gradients_match_finite_differences(row):
    rows, _, _, (gradients, _) = batch()
    matrix, weights = rows[row][0], np.array(rows[row][1])
    expected = central_difference(
        lambda a: summary(*dense_pairs(a), weights), matrix, DIRECTION, 1e-7
    )
    tolerance = (
        (2000 if row == 5 else 20) * promised() * max(abs(expected), 0.05 if row == 5 else 1)
    )
    assert np.vdot(gradients[row], DIRECTION) == pytest.approx(expected, abs=tolerance)


def test_what_has_not_converged_has_nan_gradients():
    gradients, results = batch()[3]
    assert np.isnan(gradients[6:]).all()
    assert results.status.tolist() == [0] * 7 + [hj.Status.MAX_ITER]
    assert np.isnan(results.values[7]).all()
    assert np.isnan(results.vectors[7]).all()


def test_export_for_every_platform():
    _, function, arguments, _ = batch()
    lowered = function.trace(*arguments).lower(lowering_platforms=("cpu", "cuda", "tpu"))
    assert "callback" not in lowered.as_text()


def test_complex_pairs_in_forward_mode():
    def pairs(step):
        result = eigs(SIMPLE + step * DIRECTION, K)
        return result.values, result.vectors

    expected = central_difference(dense_pairs, SIMPLE, DIRECTION)
    for found, wanted in zip(jax.jvp(pairs, (0.0,), (1.0,))[1], expected, strict=True):
        np.testing.assert_allclose(found, wanted, atol=10 * promised())


def test_symmetric_second_derivatives_in_what_a_function_closes_over():
    matrix, change = with_spectrum(-3, -2, -2, -1.5, symmetric=True), DIRECTION + DIRECTION.T
    weights = np.array([[1, 2, 2, 0], [1, 0, 0, 1]])

    def exact(step):
        return summary(*dense_pairs(matrix + step * change), weights)

    def loss(step):
        result = eigsh(lambda v: matrix @ v + step * (change @ v), K, "smallest", size=N)
        return summary(result.values, result.vectors, weights)

    slope, curvature = jax.jit(lambda: jax.jvp(jax.grad(loss), (0.0,), (1.0,)))()
    assert slope == pytest.approx(central_difference(exact, 0.0, 1.0), abs=20 * promised())
    expected = (exact(1e-4) - 2 * exact(0) + exact(-1e-4)) / 1e-8
    assert curvature == pytest.approx(expected, rel=max(20 * promised(), 1e-4))


@pytest.mark.slow
def test_plain_grad_raises_for_an_eigenpair_that_has_no_derivative():
    def value(matrix, slot):
        return eigs(matrix, K, bulk=1.1).values[slot].real

    matrix = with_spectrum(3, 2)
    assert np.trace(jax.grad(value)(matrix, 0)) == pytest.approx(1, abs=20 * promised())
    with pytest.raises(hj.ConvergenceError, match="its derivative is NaN"):
        jax.grad(value)(matrix, 3)
