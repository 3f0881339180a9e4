"""Running a kernel on each device's own tables.

Only kernels go inside `shard_map`. The solvers stay outside, and XLA keeps their vectors cut into
the same blocks.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array
from jax.sharding import PartitionSpec as P

from hyperjax._kernels._devices._mesh import Devices, Sharded
from hyperjax._utilities import refuse_explicit_axes, resize, whole


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Over:
    """Marks an argument of `across` as a vector on `side`. Each device gets its block, padded."""

    values: Any
    side: Any


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Held:
    """Marks an argument of `across` as built by `Devices.joined`. Each device gets its own part."""

    tables: Any


def across(kernel: Callable[..., Any], devices: Devices, *args: Any, **static: Any) -> Any:
    """Run `kernel(*args, **static)` on each device, and stack the results on a new first axis.

    A device sees its own part of a `Sharded`, `Held` or `Over` argument, and all of any other.
    """
    # Only a module-level kernel is cached by `jit`, since a closure may hold tracers.
    run = _across if "<locals>" in kernel.__qualname__ else _compiled
    return run(kernel, devices, tuple(static.items()), args)


def _across(kernel: Callable[..., Any], devices: Devices, static: Any, args: Any) -> Any:
    refuse_explicit_axes(args)
    first = devices.cut_along(0).spec

    def marked(node: Any) -> bool:
        return isinstance(node, Sharded | Held | Over)

    def spec(node: Any) -> Any:
        if isinstance(node, Over):
            cut = devices.cut_along(node.values.ndim - 1).spec
            return Over(P() if node.side.block is None else cut, first)
        return first if marked(node) else P()

    def own(node: Any) -> Any:
        if isinstance(node, Over):
            return resize(node.values, node.side.tables.capacity)
        return jax.tree.map(own, node.tables, is_leaf=marked) if marked(node) else node

    def run(args: Any) -> Any:
        results = kernel(*jax.tree.map(own, args, is_leaf=marked), **dict(static))
        return jax.tree.map(lambda result: result[None], results)

    specs = jax.tree.map(spec, args, is_leaf=marked)
    return jax.shard_map(
        run, mesh=devices.mesh, in_specs=(specs,), out_specs=first, check_vma=False
    )(args)


_compiled = jax.jit(_across, static_argnums=(0, 1, 2))


def combined(
    target: Any, kernel: Callable[..., Array], *args: Any, combine: Any = jnp.sum, **static: Any
) -> Array:
    """Run a kernel that returns a vector on `target` on each device, and return the whole vector.

    If `target` is cut into blocks, the results are joined. Otherwise `combine` reduces them.
    """
    return _together(across(kernel, target.devices, *args, **static), target, combine)


@partial(jax.jit, static_argnames="combine")
def _together(parts: Array, target: Sharded, combine: Any) -> Array:
    if target.block is None:  # this is the one exchange between devices
        return whole(combine(parts, 0), target.devices.cut_along(0))
    parts = jnp.moveaxis(parts[..., : target.block], 0, -2)
    return parts.reshape(*parts.shape[:-2], target.capacity)
