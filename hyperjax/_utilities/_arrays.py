"""Array helpers. Concrete values stay on the host, where a new shape compiles nothing."""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.experimental import multihost_utils
from jax.sharding import NamedSharding, PartitionSpec

from hyperjax._utilities._primitives import window

# For `.at[]` with indices that are known to be in range.
UNCHECKED: dict[str, Any] = {"mode": "promise_in_bounds", "wrap_negative_indices": False}
MAX_POSITIONS = 2**31 - 1


def default_float() -> np.dtype:
    """Return the precision that the user chose: float64 under x64, and otherwise float32."""
    return jax.dtypes.canonicalize_dtype(np.float64)


def is_traced(*trees: Any) -> bool:
    return any(issubclass(each, jax.core.Tracer) for each in {*map(type, jax.tree.leaves(trees))})


def refuse_tracers(tree: Any) -> None:
    if is_traced(tree):
        raise TypeError(
            "a network's structure is built, read and changed on the host: do that outside "
            "jit, grad and vmap, and use with_weights inside them"
        )


def require_host(action: str, *trees: Any) -> None:
    if is_traced(trees):
        raise TypeError(f"{action} runs on the host, so call it outside jit, grad and vmap")


def under_plain_grad(value: Any) -> bool:
    """Return whether the value is traced for derivatives only, so that each operation compiles."""
    return isinstance(value, jax.core.Tracer) and not is_traced(lax.stop_gradient(value))


def cast(values: Any, dtype: Any) -> Array:
    """Convert as `jnp.asarray` does, which compiles even where there is nothing to convert."""
    ready = isinstance(values, jax.core.Tracer) and dtype is not None and values.dtype == dtype
    return values if ready else jnp.asarray(values, dtype)


def refuse_explicit_axes(tree: Any) -> None:
    """Refuse a mesh with Explicit axes, which would make sharding part of every type in a solve."""
    typed = (jax.typeof(leaf).sharding.mesh for leaf in jax.tree.leaves(tree))
    if any(mesh.explicit_axes for mesh in (jax.sharding.get_abstract_mesh(), *typed)):
        raise ValueError(
            "a sharded network cannot be used under jax.set_mesh, or with traced arrays, if their "
            "mesh has Explicit axes. Leave set_mesh out and give plain arrays, or make that mesh "
            "with axis_types=(jax.sharding.AxisType.Auto,) * its number of axes."
        )


def concrete(value: Any) -> np.ndarray | None:
    """Return the value on the host, or None under `jit` or `vmap`. Plain `grad` knows it."""
    if is_traced(value) and is_traced(value := lax.stop_gradient(value)):
        return None
    return on_host(value)


def on_host(value: Any) -> np.ndarray:
    """Return the value as a NumPy array. If other processes hold parts of it, all must ask."""
    if isinstance(value, Array) and not (value.is_fully_addressable or value.is_fully_replicated):
        with jax.core.eval_context():
            return multihost_utils.process_allgather(value, tiled=True)
    return np.asarray(value)


def check_positions(length: int, of: str) -> None:
    """Refuse a vector too long for int32 positions, however many devices share it."""
    if length > MAX_POSITIONS:
        raise ValueError(
            f"a vector over the {of} would have {length:,} entries with its padding, which is more "
            f"than the limit, {MAX_POSITIONS:,}"
        )


def array_module(*values: Any) -> Any:
    """Return `jax.numpy` if any value is traced, and otherwise NumPy."""
    if len(values) == 1 and isinstance(values[0], (np.ndarray, np.generic)):
        return np  # a step on the host asks this some thirty times
    return jnp if is_traced(values) else np


def pad(values: Any, length: int, dtype: Any = None, sharding: Any = None) -> Array:
    """Pad the last axis with zeros, and put the result on the device or on a `sharding`."""
    *batch, given = values.shape
    if sharding is None and under_plain_grad(values):
        return window(cast(values, dtype), 0, length)
    if is_traced(values):
        values = whole(jnp.asarray(values, dtype), sharding)  # and so is its gradient
        values = jnp.pad(values, [(0, 0)] * len(batch) + [(0, length - given)])
        return values if sharding is None else lax.with_sharding_constraint(values, sharding)
    padded = np.zeros((*batch, length), values.dtype if dtype is None else dtype)
    padded[..., :given] = on_host(values)
    return to_device(padded, sharding)


def whole(values: Array, sharding: NamedSharding | None) -> Array:
    """Return the array whole on each device of the sharding's mesh, if there is a sharding."""
    if sharding is None:
        return values
    refuse_explicit_axes(values)
    return lax.with_sharding_constraint(values, sharding.update(spec=PartitionSpec()))


def trim(values: Array, length: int) -> Array:
    """Cut the last axis to this length, and return the result on the device."""
    if isinstance(values, jax.core.Tracer):
        return window(values, 0, length) if under_plain_grad(values) else values[..., :length]
    return jax.device_put(on_host(values)[..., :length])


def to_device(values: np.ndarray, sharding: NamedSharding | None = None) -> Array:
    """Return a concrete JAX array, even while a surrounding `jit` is tracing."""
    with jax.ensure_compile_time_eval():
        if sharding is not None:  # `device_put` would send the processes all of it, to compare
            return jax.make_array_from_callback(values.shape, sharding, values.__getitem__)
        return jax.device_put(values)


def placed(values: Any) -> Array:
    """Return the array on the device, whether it was computed there or on the host."""
    return to_device(values) if isinstance(values, np.ndarray) else values


@lru_cache(maxsize=256)
def scalar(value: float, dtype: Any) -> Array:
    """Return a scalar on the device. It is cached: sending a few takes as long as a small solve."""
    return to_device(np.asarray(value, dtype))


def resize(values: Any, length: int) -> Any:
    """Pad the last axis with zeros, or cut it, to this length."""
    if isinstance(values, np.ndarray):
        resized = np.zeros((*values.shape[:-1], length), values.dtype)
        resized[..., : values.shape[-1]] = values[..., :length]
        return resized
    ends = [(0, 0, 0)] * (values.ndim - 1) + [(0, length - values.shape[-1], 0)]
    return lax.pad(values, np.zeros((), values.dtype), ends)


def checked_number(value: Any, name: str, wanted: str, allowed: Callable[[Any], Any]) -> Any:
    """Check one real number, and return it as NumPy's float64 unless it is traced.

    One that is out of range in the current precision raises, or is NaN under `jit` and `vmap`.
    """
    if type(value) not in (int, float):
        value = value if isinstance(value, jax.Array) else np.asarray(value)
        if value.shape != () or value.dtype.kind not in "iuf":
            raise TypeError(f"{name} must be one real number, but is {value!r}")
    traced, dtype = isinstance(value, jax.core.Tracer), default_float()
    known = concrete(value) if traced else value
    if known is None:
        value = value.astype(dtype)
        return value * jnp.where(jnp.isfinite(value) & allowed(value), 1, jnp.nan)
    if not (math.isfinite(known) and allowed(float(known))):
        raise ValueError(f"{name} must be {wanted}, but is {known}")
    if known and not float(np.finfo(dtype).tiny) <= abs(float(known)) <= float(np.finfo(dtype).max):
        raise ValueError(f"{name} must be within the range of {dtype}, but is {known}")
    # By way of its decimal digits, a 0.1 that was stored in float32 is 0.1 again.
    return value.astype(dtype) if traced else np.float64(str(np.asarray(value)))


def checked_exponent(value: Any, name: str) -> Any:
    return checked_number(value, name, "positive and finite", lambda known: known > 0)


def with_scalars_placed[T](tree: T) -> T:
    """Return the pytree with its NumPy scalars on the device, in the current precision."""

    def place(leaf: Any) -> Any:
        if not isinstance(leaf, np.generic):
            return leaf
        return scalar(leaf.item(), jax.dtypes.canonicalize_dtype(leaf.dtype))

    return jax.tree.map(place, tree)


def parameter(value: Any, name: str, wanted: str, allowed: Callable[[Any], Any]) -> Array:
    """Check one real number as `checked_number` does, and return it on the device."""
    return with_scalars_placed(checked_number(value, name, wanted, allowed))


def positive(value: Any, name: str) -> Array:
    return with_scalars_placed(checked_exponent(value, name))
