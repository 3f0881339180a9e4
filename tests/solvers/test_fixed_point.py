import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hyperjax as hj
from hyperjax.solvers import _driver, fixed_point
from tests.helpers import distance, promised


def affine(x, args):
    return args[0] @ x + args[1]


def heron(x, a):
    return (x + a / x) / 2


def contraction(seed, radius, size=30):
    """A matrix with positive and negative eigenvalues up to `radius`, a shift, and the solution."""
    rng = np.random.default_rng(seed)
    basis = np.linalg.qr(rng.normal(size=(size, size)))[0]
    matrix = basis * np.linspace(-radius, radius, size) @ basis.T
    solution = rng.normal(size=size) / size
    return (matrix, solution - matrix @ solution), solution


@given(st.integers(0, 1000), st.sampled_from([0.1, 0.9, 0.99]))
def test_tol_bounds_the_error_and_not_the_step(seed, radius):
    args, solution = contraction(seed, radius)
    result = fixed_point(affine, np.zeros(30), args)
    assert distance(result.value, solution) <= promised() * max(abs(solution).sum(), 1)


def test_acceleration_and_warm_starts_save_steps(x64):
    args, _ = contraction(0, 0.99)
    cold = fixed_point(affine, np.zeros(30), args)
    assert cold.steps < np.log(1e-7) / np.log(0.99) / 5
    assert fixed_point(affine, cold, args).steps < cold.steps / 5


def test_a_warm_start_with_a_short_step_is_not_taken_for_the_solution(x64):
    result = fixed_point(lambda x, _: 1 + 0.9999 * (x - 1), 1 + 1e-5)
    assert result.value == pytest.approx(1, abs=1e-7)


def test_it_leaves_an_unstable_fixed_point():
    result = fixed_point(lambda x, _: jnp.tanh(1.2 * x), 1e-3)
    assert result.value == pytest.approx(0.658570, abs=1e-4)


@pytest.mark.parametrize("offset", [1e-3, -1e-6, 1e-12, -1e-20])
def test_an_entry_too_small_to_see_leaves_an_unstable_point_on_its_own_side(offset):
    result = fixed_point(
        lambda x, _: jnp.array([jnp.tanh(1.2 * x[0]), jnp.cos(x[1])]), np.array([offset, 1])
    )
    np.testing.assert_allclose(result.value, [np.sign(offset) * 0.658570, 0.739085], atol=1e-4)


@given(st.integers(0, 1000), st.sampled_from([0.9, 1.05, 2]), st.integers(3, 12))
def test_an_epidemic_grows_from_any_seed_if_it_can(seed, growth, digits):
    rng = np.random.default_rng(seed)
    contacts, x = rng.random((12, 12)) ** 4, rng.random(12) ** 9 / 10**digits
    contacts *= growth / abs(np.linalg.eigvals(contacts)).max()
    result = fixed_point(lambda x, contacts: jnp.tanh(contacts @ x), x, contacts)
    for _ in range(2000):
        x = np.tanh(contacts @ x)
    assert distance(result.value, x) <= promised() * max(x.sum(), 1)


def test_a_step_outside_the_domain_is_taken_back():
    result = fixed_point(lambda x, _: jnp.sqrt(x) * 1e-2 + x * 0.9, 50.0)
    assert result.value == pytest.approx(0.01, abs=promised())


def test_a_leap_to_nan_does_not_spoil_the_error_estimate():
    def step(x, _):
        return jnp.where(x < 0, jnp.nan, x - 0.1 * jnp.tanh(3 * (x - 0.2)))

    assert fixed_point(step, 2.0).value == pytest.approx(0.2, abs=promised())


def test_pytrees_and_static_arguments():
    def step(x, args):
        return {"a": getattr(jnp, args["name"])(x["a"]), "b": (x["b"][0] / 2 + x["a"],)}

    value = fixed_point(step, {"a": 1, "b": (np.zeros((2, 3)),)}, {"name": "cos"}).value
    assert value["a"] == pytest.approx(0.7390851, abs=1e-4)
    np.testing.assert_allclose(value["b"][0], np.full((2, 3), 2 * 0.7390851), atol=1e-3)


@pytest.mark.parametrize("outer", [jax.jacfwd, jax.jacrev])
@pytest.mark.parametrize("inner", [jax.jacfwd, jax.jacrev])
@pytest.mark.slow
def test_second_derivatives_in_every_mode(outer, inner):
    def root(a):
        return fixed_point(lambda x, _: x + (a - x * x) / 8, 1.0).value

    assert jax.jit(outer(inner(root)))(4.0) == pytest.approx(-1 / 32, rel=20 * promised())


def test_the_gradient_is_the_adjoint_solution():
    rng = np.random.default_rng(0)
    matrix, (b, c) = rng.normal(size=(30, 30)) / 8, rng.normal(size=(2, 30))
    gradient = jax.grad(lambda b: c @ fixed_point(affine, np.zeros(30), (matrix, b)).value)(b)
    exact = np.linalg.solve(np.eye(30) - matrix.T, c)
    assert distance(gradient, exact) <= promised() * abs(exact).sum()


def test_failures():
    args, _ = contraction(0, 0.99)
    with pytest.raises(hj.ConvergenceError, match=r"3 steps.*max_iter"):
        fixed_point(affine, np.zeros(30), args, max_iter=3)
    with pytest.raises(hj.ConvergenceError, match=r"rounding error.*larger tol"):
        fixed_point(affine, np.zeros(30), args, tol=1e-20)
    with pytest.raises(hj.ConvergenceError, match="NaN or infinity"):
        fixed_point(heron, 0.0, 2.0)
    with pytest.raises(ValueError, match="shapes of init"):
        fixed_point(lambda x, _: x[:1], np.ones(2))
    last = fixed_point(heron, 1.0, 4.0, max_iter=1, throw=False)
    assert (last.value, last.converged, last.status) == (2.5, False, hj.Status.MAX_ITER)


def test_a_failure_in_a_batch_is_nan_there_only():
    def root(a):
        result = fixed_point(lambda x, a: x / 2 + jnp.sqrt(a) / 2, 1.0, a)
        return result.value, result.status

    (values, status), slopes = jax.vmap(jax.value_and_grad(root, has_aux=True))(
        jnp.array([4, -1.0])
    )
    np.testing.assert_allclose([values, slopes], [[2, np.nan], [0.25, np.nan]], rtol=1e-3)
    assert status.tolist() == [hj.Status.CONVERGED, hj.Status.NOT_FINITE]


def test_a_failed_backward_solve_raises_wherever_it_can():
    # Every x solves this at a = 0, and none does elsewhere.
    def solution(a, throw=True):
        return fixed_point(lambda x, a: x + a, 1.0, a, max_iter=50, throw=throw).value

    assert solution(0.0) == 1
    for derivative in jax.grad, jax.jacfwd:
        with pytest.raises(hj.ConvergenceError, match=r"derivative.*raise max_iter"):
            derivative(solution)(0.0)
    assert np.isnan(jax.grad(solution)(0.0, False))
    assert np.isnan(jax.jit(jax.grad(solution))(0.0))


def test_a_slow_derivative_is_within_tol_in_float32(float32):
    matrix = (np.eye(90, k=1) + np.eye(90, k=-1) + 2 * np.eye(90)) / 4

    def total(b):
        return fixed_point(affine, np.zeros(90), (matrix, b)).value.sum()

    exact = np.linalg.solve(np.eye(90) - matrix, np.ones(90))
    assert distance(jax.grad(total)(np.zeros(90)), exact) <= promised() * exact.sum()


def test_functions_are_known_by_what_they_compute(compilations):
    class Shift(eqx.Module):
        by: float

        def __call__(self, x, _):
            return x / 2 + self.by

    def solve(step):
        return float(np.asarray(fixed_point(step, np.zeros(2)).value)[0])

    for by in (1.0, 2.0):
        table = np.full(2, by)
        inner = jax.jit(lambda x, table=table: x / 2 + table)
        steps = [Shift(by), lambda x, _, t=table: x / 2 + t]
        del compilations[:]
        assert [solve(step) for step in steps] == pytest.approx([2 * by] * 2, rel=1e-3)
        assert by == 1 or not compilations
        assert solve(lambda x, _, by=by: x / 2 + by) == pytest.approx(2 * by, rel=1e-3)
        assert solve(lambda x, _, inner=inner: inner(x)) == pytest.approx(2 * by, rel=1e-3)


@pytest.mark.slow
def test_derivative_rules_and_callbacks_tell_functions_apart():
    for c in (3.0, 5.0):
        backward, forward = jax.custom_vjp(lambda a: a), jax.custom_jvp(lambda a: a)
        backward.defvjp(lambda a: (a, None), lambda _, ct, c=c: (c * ct,))
        forward.defjvps(lambda tangent, *_, c=c: c * tangent)

        def solve(a, shift):
            return fixed_point(lambda x, a: x / 2 + shift(a), 0.0, a).value

        def on_host(a, c=c):
            return jax.pure_callback(lambda a: a * c, a, a)

        results = [
            jax.grad(solve)(1.0, backward),
            jax.jvp(lambda a, shift=forward: solve(a, shift), (1.0,), (1.0,))[1],
            solve(1.0, on_host),
        ]
        np.testing.assert_allclose(results, 2 * c, rtol=1e-3)


def test_a_long_solve_of_a_large_problem_compiles_one_loop(monkeypatch, compilations):
    monkeypatch.setattr(_driver, "_FIRST_CHUNK_WORK", 1)
    assert fixed_point(lambda x, _: jnp.cos(x), np.zeros(31)).steps > 3
    assert [each["fun_name"] for each in compilations].count("jit(_run)") == 1


def test_chunks_change_nothing(monkeypatch):
    args, _ = contraction(0, 0.99)
    whole = fixed_point(affine, np.zeros(30), args)
    monkeypatch.setattr(_driver, "_FIRST_CHUNK_WORK", 1)
    chunked = fixed_point(affine, np.zeros(30), args)
    assert chunked.steps == whole.steps > 3
    np.testing.assert_allclose(chunked.value, whole.value, atol=promised() / 100)
    closed_over = jax.jit(lambda: fixed_point(affine, np.zeros(30), args).value)()
    np.testing.assert_allclose(closed_over, whole.value, atol=promised())
