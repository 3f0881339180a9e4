import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest
from numpy.testing import assert_allclose

import hyperjax as hj

RNG = np.random.default_rng(0)
A, B = RNG.normal(size=(30, 4)) * [1, 3, 10, 0.3], RNG.normal(size=30)
SOLUTION = np.linalg.lstsq(A, B)[0]


def close():
    return 1e-6 if jax.config.jax_enable_x64 else 3e-4


def squares(x, a, b, scale=1.0, offset=0.0):
    return offset + scale * jnp.sum((a @ x - b) ** 2)


def rosenbrock(x, offset):
    return offset + jnp.sum(100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2)


def walled(x, centre, wall):
    return (x - centre) ** 2 * jnp.where(x < wall, 1, jnp.nan)


@pytest.mark.parametrize(("scale", "offset"), [(1.0, 0.0), (1e-12, 0.0), (1e9, 0.0), (1.0, 1e5)])
def test_least_squares_at_any_scale(scale, offset):
    fitted = hj.fit(squares, np.zeros(4), A, B, scale, offset)
    assert_allclose(fitted.params, SOLUTION, atol=close())
    assert fitted.status is hj.Status.CONVERGED
    assert fitted.loss == pytest.approx(fitted.losses.min(), rel=1e-6)
    assert len(fitted.losses) == fitted.steps + 1 <= fitted.evaluations < 45
    assert fitted.state is None
    assert "CONVERGED" in repr(fitted)


@pytest.mark.parametrize("offset", [0.0, 1e5])
def test_rosenbrock(offset):
    fitted = hj.fit(rosenbrock, np.array([-1.2, 1.0]), offset)
    assert_allclose(fitted.params, 1, atol=close())
    assert fitted.evaluations < 70


class Power(eqx.Module):
    factor: float
    offset: jax.Array
    exponent: int
    picked: np.ndarray
    name: str


def test_only_the_floats_of_a_module_are_fitted():
    def loss(model, x, y):
        return jnp.sum((model.factor * x**model.exponent + model.offset - y)[model.picked] ** 2)

    x, start = np.arange(4.0), Power(0.0, np.zeros(1), 2, np.arange(3), "square")
    model = hj.fit(loss, start, x, 3 * x**2 - 1).params
    assert_allclose([model.factor, model.offset[0]], [3, -1], atol=close())
    assert (model.exponent, model.name) == (2, "square")
    assert model.picked is start.picked


@pytest.mark.parametrize("optimizer", [None, optax.adam(0.05), optax.lbfgs()])
def test_the_loss_is_traced_and_compiled_once(optimizer, compilations):
    traces = []

    def loss(x, a, b):
        traces.append(x)
        return squares(x, a, b)

    fitted = hj.fit(loss, np.zeros(4), A, B, optimizer=optimizer)
    assert_allclose(fitted.params, SOLUTION, atol=10 * close())
    assert len(traces) == 1
    hj.fit(loss, np.ones(4), A, 2 * B)
    assert sum("_evaluate" in each["fun_name"] for each in compilations) <= 1


def test_a_state_starts_each_solve_from_the_last(compilations):
    def root(a, init):
        return hj.solvers.fixed_point(lambda x, a: (x + a / x) / 2, init, a)

    def loss(a, state):
        solution = root(a, state["solution"])
        return (solution.value - 3) ** 2, {"solution": solution, "count": state["count"] + 1}

    cold = root(2.0, 1000.0)
    compilations.clear()
    fitted = hj.fit(loss, 2.0, state={"solution": cold, "count": 0})
    assert len(compilations) == 1
    assert_allclose([fitted.params, fitted.state["solution"].value], [9, 3], rtol=close())
    assert fitted.state["solution"].steps < cold.steps
    assert fitted.state["count"] <= fitted.steps + 1


@pytest.mark.parametrize("optimizer", [None, optax.sgd(0.9)])
def test_it_steps_back_from_nan_or_stops_with_the_reason(optimizer):
    fitted = hj.fit(walled, 0.0, 0.5, 0.6, optimizer=optimizer)
    assert_allclose(fitted.params, 0.5, atol=close())
    assert np.isfinite(fitted.losses).all()
    fitted = hj.fit(walled, 0.0, 2.0, 0.6, optimizer=optimizer, throw=False)
    assert fitted.status is hj.Status.NOT_FINITE
    assert 0.59 < fitted.params < 0.6


def test_failures_name_the_cause():
    with pytest.raises(hj.ConvergenceError, match="NaN or infinite just beyond"):
        hj.fit(walled, 0.0, 2.0, 0.6)
    with pytest.raises(hj.ConvergenceError, match="Raise max_iter"):
        hj.fit(walled, 0.0, 5.0, 9.0, max_iter=1)
    with pytest.raises(hj.ConvergenceError, match="gradient is right"):
        hj.fit(lambda x: 2 * jax.lax.stop_gradient(x**2) - x**2, 1.0)


@pytest.mark.parametrize("rate", [1e-20, 1.01])
def test_a_bad_learning_rate_is_not_convergence(rate):
    fitted = hj.fit(walled, 1.0, 2.0, np.inf, optimizer=optax.sgd(rate), throw=False)
    assert fitted.status is hj.Status.STALLED
    assert fitted.params == fitted.loss == 1


def test_a_loss_without_a_floor_does_not_converge():
    assert not hj.fit(jnp.negative, 0.0, throw=False).converged


def test_a_start_at_the_minimum_takes_no_steps():
    fitted = hj.fit(walled, 0.5, 0.5, 1.0)
    assert (fitted.converged, fitted.steps, fitted.evaluations) == (True, 0, 1)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: hj.fit(walled, 2.0, 0.0, 1.0), "the loss is NaN .* at the start"),
        (lambda: hj.fit(jnp.sqrt, 0.0), "the gradient of the loss is NaN"),
        (lambda: hj.fit(walled, np.nan, 0.0, 1.0), "params holds NaN"),
        (lambda: hj.fit(jnp.square, 1), "no floats"),
        (lambda: hj.fit(jnp.abs, 1j), "real parameters"),
        (lambda: hj.fit(jnp.square, np.ones(2)), "one real number"),
        (lambda: hj.fit(lambda x, s: x, 1.0, state=0.0), "must return a pair"),
        (lambda: hj.fit(lambda x, s: (x, x), 1.0, state=0), "next state must have"),
        (lambda: hj.fit(jnp.square, 1.0, optimizer=optax.adam), "must come from optax"),
        (lambda: hj.fit(jnp.square, 1.0, tol=-1.0), "tol"),
        (lambda: jax.grad(lambda a: hj.fit(lambda x: a * x, 1.0).loss)(1.0), "on the host"),
        (lambda: jax.jit(lambda a: hj.fit(jnp.square, a).loss)(1.0), "on the host"),
        (lambda: jax.jit(lambda: hj.fit(jnp.square, 1.0).loss)(), "on the host"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()
