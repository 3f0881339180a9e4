"""Padding and trimming that plain `grad` carries out on the host, both forwards and backwards.

There JAX would compile each such step for each exact length, and keep the programs.
"""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir


def window(values: Array, start: int, length: int) -> Array:
    """`length` entries of the last axis from `start` on, with 0 for those outside it."""
    return _window_p.bind(values, start=start, length=length)


def _on_device(values: Array, start: int, length: int) -> Array:
    ends = [(0, 0, 0)] * (values.ndim - 1) + [(-start, start + length - values.shape[-1], 0)]
    return lax.pad(values, np.zeros((), values.dtype), ends)


def _eagerly(values: Any, start: int, length: int) -> Array:
    if isinstance(values, Array) and len(values.devices()) > 1:
        return _on_device(values, start, length)
    result, before = np.zeros((*values.shape[:-1], length), values.dtype), max(-start, 0)
    inside = np.asarray(values)[..., max(start, 0) : start + length]
    result[..., before : before + inside.shape[-1]] = inside
    return jax.device_put(result)


def _shape(values: Any, start: int, length: int) -> Any:
    return values.update(shape=(*values.shape[:-1], length), weak_type=False)


def _transpose(cotangent: Any, values: Any, start: int, length: int) -> list[Array]:
    return [window(ad.instantiate_zeros(cotangent), -start, values.aval.shape[-1])]


def _batch(arguments: Any, axes: Any, start: int, length: int) -> tuple[Array, int]:
    return window(jnp.moveaxis(arguments[0], axes[0], 0), start, length), 0


_window_p = Primitive("window")
_window_p.def_impl(_eagerly)
_window_p.def_abstract_eval(_shape)
mlir.register_lowering(_window_p, mlir.lower_fun(_on_device, multiple_results=False))
ad.deflinear2(_window_p, _transpose)
batching.primitive_batchers[_window_p] = _batch
