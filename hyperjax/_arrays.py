"""Array helpers that stay on the host for concrete values, where a new shape compiles nothing."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array


def default_float() -> np.dtype:
    """The precision that the user chose: float64 under `jax_enable_x64`, and otherwise float32."""
    return jax.dtypes.canonicalize_dtype(np.float64)


def is_traced(*trees: Any) -> bool:
    return any(isinstance(leaf, jax.core.Tracer) for leaf in jax.tree.leaves(trees))


def concrete(value: Any) -> np.ndarray | None:
    """The value on the host. Plain `grad` knows it; under `jit` or `vmap` this gives None."""
    if is_traced(value):
        value = jax.lax.stop_gradient(value)
    return None if is_traced(value) else np.asarray(value)


def pad(values: Any, length: int, fill: float = 0, dtype: Any = None) -> Array:
    if is_traced(values):
        return jnp.pad(jnp.asarray(values, dtype), (0, length - len(values)), constant_values=fill)
    padded = np.full(length, fill, values.dtype if dtype is None else dtype)
    padded[: len(values)] = np.asarray(values)
    return to_device(padded)


def trim(values: Array, length: int) -> Array:
    if is_traced(values):
        return values[..., :length]
    return to_device(np.asarray(values)[..., :length])


def to_device(values: np.ndarray) -> Array:
    """A concrete array, even while a surrounding `jit` is tracing."""
    with jax.ensure_compile_time_eval():
        return jax.device_put(values)


def safe_log(values: Array) -> Array:
    """The logarithm, with derivatives of 0 rather than NaN where it is −∞."""
    zero = values == 0
    return jnp.where(zero, -jnp.inf, jnp.log(jnp.where(zero, 1, values)))
