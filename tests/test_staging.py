"""A user's function shares a compiled program with another exactly when they compute the same."""

import gc
import weakref
from contextlib import ExitStack

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import hyperjax as hj
from hyperjax._utilities import stage

FLAGS = ["jax_custom_jvp3", "jax_custom_vjp3", "jax_remat3"]
X = np.full(3, 0.5, np.float32)


@pytest.fixture(params=[[], *([flag] for flag in FLAGS), FLAGS], ids=lambda on: "+".join(on))
def flags(request):
    """Each of JAX's newer implementations, which the variables JAX_REMAT3 and so on turn on."""
    with ExitStack() as stack:
        for flag in FLAGS:
            stack.callback(jax.config.update, flag, jax.config.values[flag])
            jax.config.update(flag, flag in request.param)
        yield


def with_jvp(value, slope):
    function = jax.custom_jvp(lambda x: value(x))
    function.defjvp(lambda xs, ts: (function(*xs), slope(*ts)))
    return function


def with_vjp(value, slope):
    function = jax.custom_vjp(lambda x: value(x))
    function.defvjp(lambda x: (function(x), None), lambda _, cotangent: (slope(cotangent),))
    return function


def by_callback(c):
    return lambda x: jax.pure_callback(CALLBACKS[c], jax.ShapeDtypeStruct(x.shape, x.dtype), x)


CALLBACKS = {1.0: lambda x: x, 1.0000001: lambda x: 2 * x}
# Each puts a number where a jaxpr's text does not show it in full.
SCALINGS = {
    "literal": lambda c: lambda x: c * x,
    "constant": lambda c: jax.jit(lambda x: np.full(3, c, np.float32) * x),
}
WRAPPERS = {
    "plain": lambda f: f,
    "value with a jvp": lambda f: with_jvp(f, jnp.negative),
    "jvp": lambda f: with_jvp(jnp.sin, f),
    "value with a vjp": lambda f: with_vjp(f, jnp.negative),
    "vjp": lambda f: with_vjp(jnp.sin, f),
    "checkpoint": jax.checkpoint,
    "jvp in a checkpoint": lambda f: jax.checkpoint(with_jvp(jnp.sin, f)),
    "vjp in a jit": lambda f: jax.jit(with_vjp(jnp.sin, f)),
    "jvp in a loop": lambda f: (
        lambda x: jax.lax.fori_loop(0, 2, lambda _, y: with_jvp(jnp.sin, f)(y), x)
    ),
    "checkpoint in a branch": lambda f: (
        lambda x: jax.lax.cond(x[0] > 0, jax.checkpoint(f), jnp.sin, x)
    ),
}


def assert_known_by_its_number(make):
    first, again, other = (stage(make(c), X).program for c in (1.0, 1.0, 1.0000001))
    assert (first, hash(first)) == (again, hash(again))
    assert first != other


@pytest.mark.parametrize("scaling", SCALINGS)
@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_a_number_is_seen_wherever_it_lies(flags, wrapper, scaling):
    assert_known_by_its_number(lambda c: WRAPPERS[wrapper](SCALINGS[scaling](c)))


def test_callbacks_are_told_apart(flags):
    assert_known_by_its_number(by_callback)
    assert_known_by_its_number(lambda c: with_jvp(by_callback(c), jnp.negative))


def test_a_rule_that_closes_over_an_array_is_known_by_it(flags):
    def make(c):
        slopes = jnp.full(3, c, np.float32)
        return with_vjp(jnp.sin, lambda cotangent: slopes * cotangent)

    assert_known_by_its_number(make)


def test_a_rule_that_closes_over_a_tracer_equals_no_other(flags):
    def check(c):
        first, second = (stage(with_jvp(jnp.sin, lambda t, s=s: s * t), X) for s in (c, 2 * c))
        assert first.program != second.program

    jax.make_jaxpr(check)(np.float32(2))


def test_a_solve_uses_the_rule_that_it_was_given(flags):
    def root(a, slope):
        half = with_jvp(lambda x: x / 2, lambda t: slope * t)
        return hj.solvers.fixed_point(lambda x, a: half(x) + a, 0.0, a).value

    slopes = [jax.jacfwd(root)(1.0, slope) for slope in (0.5, 0.75)]
    np.testing.assert_allclose(slopes, [2, 4], rtol=1e-3)


def test_a_program_does_not_keep_the_arrays_that_its_function_closed_over():
    def program_and_array():
        array = jnp.arange(3.0)
        return stage(lambda x: array * x, X).program, weakref.ref(array)

    _program, array = program_and_array()
    gc.collect()
    assert array() is None


@pytest.mark.slow
def test_an_eigenvalue_has_its_gradient(flags):
    def largest(scale):
        return hj.solvers.eigsh(lambda v: scale * jnp.arange(5.0) * v, 1, size=5).values[0]

    np.testing.assert_allclose(jax.grad(largest)(1.0), 4, rtol=1e-4)
