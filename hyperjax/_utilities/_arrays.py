"""Array helpers. Concrete values stay on the host, where a new shape compiles nothing."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.experimental import multihost_utils
from jax.sharding import NamedSharding, PartitionSpec

from hyperjax._utilities._window import window

# For `.at[]` with indices that are known to be in range.
UNCHECKED: dict[str, Any] = {"mode": "promise_in_bounds", "wrap_negative_indices": False}
MAX_POSITIONS = 2**31 - 1


def default_float() -> np.dtype:
    """The precision that the user chose: float64 under `jax_enable_x64`, and otherwise float32."""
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
    """Whether it is traced for derivatives only. Each operation then compiles for its shapes."""
    return isinstance(value, jax.core.Tracer) and not is_traced(lax.stop_gradient(value))


def cast(values: Any, dtype: Any) -> Array:
    """`jnp.asarray`, which compiles for each shape even where there is nothing to convert."""
    ready = isinstance(values, jax.core.Tracer) and dtype is not None and values.dtype == dtype
    return values if ready else jnp.asarray(values, dtype)


def refuse_explicit_axes(tree: Any) -> None:
    """They would make sharding part of every type in a solve, and the solvers leave it to XLA."""
    typed = (jax.typeof(leaf).sharding.mesh for leaf in jax.tree.leaves(tree))
    if any(mesh.explicit_axes for mesh in (jax.sharding.get_abstract_mesh(), *typed)):
        raise ValueError(
            "a sharded network cannot be used under jax.set_mesh, or with traced arrays, if their "
            "mesh has Explicit axes. Leave set_mesh out and give plain arrays, or make that mesh "
            "with axis_types=(jax.sharding.AxisType.Auto,) * its number of axes."
        )


def concrete(value: Any) -> np.ndarray | None:
    """The value on the host. Plain `grad` knows it; under `jit` or `vmap` this gives None."""
    if is_traced(value) and is_traced(value := lax.stop_gradient(value)):
        return None
    return on_host(value)


def on_host(value: Any) -> np.ndarray:
    """As a NumPy array. If other processes hold parts of it, they must all ask."""
    if isinstance(value, Array) and not (value.is_fully_addressable or value.is_fully_replicated):
        with jax.core.eval_context():
            return multihost_utils.process_allgather(value, tiled=True)
    return np.asarray(value)


def check_positions(length: int, of: str) -> None:
    """Positions in a vector are int32, however many devices share it."""
    if length > MAX_POSITIONS:
        raise ValueError(
            f"a vector over the {of} would have {length:,} entries with its padding, which is more "
            f"than the limit, {MAX_POSITIONS:,}"
        )


def array_module(*values: Any) -> Any:
    """`jax.numpy` for traced values, and NumPy for concrete ones."""
    return jnp if is_traced(values) else np


def pad(values: Any, length: int, dtype: Any = None, sharding: Any = None) -> Array:
    """With zeros at the end of the last axis, up to `length`. A vector may get a `sharding`."""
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
    """All of it on each device of the sharding's mesh, if there is one."""
    if sharding is None:
        return values
    refuse_explicit_axes(values)
    return lax.with_sharding_constraint(values, sharding.update(spec=PartitionSpec()))


def trim(values: Array, length: int) -> Array:
    if isinstance(values, jax.core.Tracer):
        return window(values, 0, length) if under_plain_grad(values) else values[..., :length]
    return jax.device_put(on_host(values)[..., :length])


def to_device(values: np.ndarray, sharding: NamedSharding | None = None) -> Array:
    """A concrete array, even while a surrounding `jit` is tracing."""
    with jax.ensure_compile_time_eval():
        if sharding is not None:  # `device_put` would send the processes all of it, to compare
            return jax.make_array_from_callback(values.shape, sharding, values.__getitem__)
        return jax.device_put(values)


def placed(values: Any) -> Array:
    """On the device, whether it was computed there or on the host."""
    return to_device(values) if isinstance(values, np.ndarray) else values


def resize(values: Array, length: int) -> Array:
    """With more or less padding on the last axis."""
    ends = [(0, 0, 0)] * (values.ndim - 1) + [(0, length - values.shape[-1], 0)]
    return lax.pad(values, np.zeros((), values.dtype), ends)


@lru_cache(maxsize=256)
def scalar(value: float, dtype: Any) -> Array:
    """On the device, and remembered: sending a few scalars takes as long as a small solve."""
    return to_device(np.asarray(value, dtype))


def parameter(value: Any, name: str, wanted: str, allowed: Callable[[Any], Any]) -> Array:
    """One real number, on the device. Out of range it raises, or is NaN under `jit` and `vmap`."""
    if type(value) not in (int, float):
        value = value if isinstance(value, jax.Array) else np.asarray(value)
        if value.shape != () or value.dtype.kind not in "iuf":
            raise TypeError(f"{name} must be one real number, but is {value!r}")
    traced = isinstance(value, jax.core.Tracer)
    known = concrete(value) if traced else value
    if known is None:
        value = value.astype(default_float())
        return value * jnp.where(jnp.isfinite(value) & allowed(value), 1, jnp.nan)
    if not (np.isfinite(float(known)) and allowed(float(known))):
        raise ValueError(f"{name} must be {wanted}, but is {known}")
    return value.astype(default_float()) if traced else scalar(float(value), default_float())


def positive(value: Any, name: str) -> Array:
    return parameter(value, name, "positive and finite", lambda known: known > 0)
