"""The fast forms of arithmetic agree with NumPy's."""

import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from hyperjax._utilities._numerics import log, reduce_together


def test_log_is_within_two_roundings_over_the_whole_range(x64):
    rng = np.random.default_rng(0)
    near = [
        centre * (1 + rng.normal(size=5000) * 10.0 ** rng.integers(-16, -1, 5000))
        for centre in (1, 2**0.5, 0.5**0.5)
    ]
    ends = [np.finfo(float).tiny, np.finfo(float).max, 1]
    x = np.concatenate([np.exp(rng.uniform(-700, 700, 5000)), *near, ends])
    np.testing.assert_allclose(log(jax.device_put(x)), np.log(x), rtol=2 * np.finfo(float).eps)


def test_log_of_the_special_values_and_its_derivatives(x64):
    x = jax.device_put(np.array([0, -0.0, np.inf, -1, -np.inf, np.nan]))
    np.testing.assert_array_equal(log(x), [-np.inf, -np.inf, np.inf, np.nan, np.nan, np.nan])
    assert jax.grad(jax.grad(log))(jax.device_put(np.float64(4))) == -1 / 16


@pytest.mark.parametrize("length", [5, 20_001])
@given(values=arrays(np.float32, 5, elements=st.floats(width=32, allow_subnormal=False)))
def test_maxima_ignore_nan(length, values):
    vector = np.resize(values, length)
    found = together(vector)
    assert found[0] == length
    assert found[1:] == [np.fmax.reduce(v, initial=-np.inf) for v in (vector, -vector)]


@jax.jit
def together(vector):
    return reduce_together(sums=[jax.numpy.ones_like(vector)], maxima=[vector, -vector])
