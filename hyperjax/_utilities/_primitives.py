"""JAX primitives of our own, and the semi-public API that defines them."""

from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.extend.core import Primitive, get_opaque_trace_state
from jax.interpreters import ad, batching, mlir

Rule = Callable[..., Any]

SymbolicZero = ad.Zero
instantiate_zeros, is_undefined_primal = ad.instantiate_zeros, ad.is_undefined_primal
batch_in_front = batching.bdim_at_front


def primitive(
    name: str,
    *,
    compiled: Rule,
    eager: Rule,
    shape: Rule,
    batch: Rule,
    jvp: Rule | None = None,
    transpose: Rule | None = None,
) -> Rule:
    """Define a primitive with one result from its rules, and return the function that binds it.

    `batch(arguments, axes, **parameters)` returns the result and its batch axis. A primitive with a
    `transpose` and no `jvp` is linear.
    """
    new = Primitive(name)

    def batch_if_mapped(
        _: Any, arguments: Sequence[Any], axes: Sequence[Any], **static: Any
    ) -> Any:
        if all(axis is None for axis in axes):
            return new.bind(*arguments, **static), None
        return batch(arguments, axes, **static)

    new.def_impl(eager)
    new.def_abstract_eval(shape)
    mlir.register_lowering(new, mlir.lower_fun(compiled, multiple_results=False))
    batching.fancy_primitive_batchers[new] = batch_if_mapped
    if jvp and transpose:
        ad.primitive_jvps[new], ad.primitive_transposes[new] = jvp, transpose
    elif transpose:
        ad.deflinear2(new, transpose)
    return new.bind


def any_in_batch(condition: Any) -> Any:
    """Return whether the condition holds for any member of the batch of a surrounding `vmap`."""
    return _any(condition)


_any: Rule = primitive(
    "any_in_batch",
    compiled=jnp.any,
    eager=lambda conditions: np.asarray(conditions).any(),
    shape=lambda _: jax.core.ShapedArray((), bool),
    batch=lambda arguments, _: (_any(*arguments), None),
)


with jax.core.eval_context():
    _UNTRACED = get_opaque_trace_state()


def under_jit() -> bool:
    """Return whether a surrounding `jit`, or a loop or a branch of JAX's, is being traced."""
    return get_opaque_trace_state() != _UNTRACED and isinstance(_any(np.True_), jax.core.Tracer)


def window(values: Array, start: int, length: int) -> Array:
    """Return `length` entries of the last axis from `start` on, with 0 for those outside it.

    Plain `grad` carries this out on the host, both forwards and backwards. It would compile a slice
    or a pad for each exact length, and keep the programs.
    """
    return _window(values, start=start, length=length)


def _window_on_device(values: Array, start: int, length: int) -> Array:
    ends = [(0, 0, 0)] * (values.ndim - 1) + [(-start, start + length - values.shape[-1], 0)]
    return lax.pad(values, np.zeros((), values.dtype), ends)


def _window_eagerly(values: Any, start: int, length: int) -> Array:
    if isinstance(values, Array) and len(values.devices()) > 1:
        return _window_on_device(values, start, length)
    result, before = np.zeros((*values.shape[:-1], length), values.dtype), max(-start, 0)
    inside = np.asarray(values)[..., max(start, 0) : start + length]
    result[..., before : before + inside.shape[-1]] = inside
    return jax.device_put(result)


def _window_shape(values: Any, start: int, length: int) -> Any:
    return values.update(shape=(*values.shape[:-1], length), weak_type=False)


def _window_batch(arguments: Any, axes: Any, start: int, length: int) -> tuple[Array, int]:
    return window(jnp.moveaxis(arguments[0], axes[0], 0), start, length), 0


def _window_transpose(cotangent: Any, values: Any, start: int, length: int) -> list[Array]:
    return [window(instantiate_zeros(cotangent), -start, values.aval.shape[-1])]


_window = primitive(
    "window",
    compiled=_window_on_device,
    eager=_window_eagerly,
    shape=_window_shape,
    batch=_window_batch,
    transpose=_window_transpose,
)
