"""The fast forms of arithmetic agree with NumPy's."""

import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from hyperjax._utilities._numerics import reduce_together, safe_log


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


def test_safe_log_has_finite_derivatives_at_0_and_at_tiny_values(float32):
    x = jax.device_put(np.array([0, 1e-42, 1e-30, 4], np.float32))  # the second is subnormal
    np.testing.assert_allclose(safe_log(x), [-np.inf, -np.inf, np.log(1e-30), np.log(4)], rtol=1e-6)
    np.testing.assert_allclose(jax.vmap(jax.grad(safe_log))(x), [0, 0, 1e30, 1 / 4], rtol=1e-5)
    curvature = jax.grad(jax.grad(lambda t: safe_log(1e-30 * t)))(jax.device_put(np.float32(4)))
    assert curvature == pytest.approx(-1 / 16, rel=1e-4)
