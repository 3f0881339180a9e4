"""Many items, each of one of a few kinds: their kinds' values, and totals by kind.

A plain scatter would send every add to the same few addresses. On a CPU it would sum in sequence,
which loses digits, and on a GPU its atomic adds would collide. So each kind has many copies.
"""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from hyperjax._kernels._sums import gather
from hyperjax._utilities import UNCHECKED, array_module, is_traced


def of_kinds(values: Float[Array, "... kinds"], kinds: Any) -> Any:
    """Each item's value. Its gradient is summed as `total_by_kind` sums."""
    if is_traced(values):
        return _of_kinds(values, kinds)
    return array_module(kinds).asarray(values)[..., kinds]


def of_sizes(keys: Any, values: Any, sizes: Any) -> tuple[Any, Any]:
    """For each of `sizes`, its value among the sorted `keys`, and whether it is there at all."""
    xp, keys = array_module(sizes), np.asarray(keys)
    positions = xp.minimum(xp.searchsorted(keys, sizes), len(keys) - 1)
    return of_kinds(values, positions), xp.asarray(keys)[positions] == sizes


@partial(jax.jit, static_argnums=2)
def total_by_kind(values: Float[Array, " n"], kinds: Any, count: int) -> Array:
    copies, places = _among_copies(kinds, count)
    totals = jnp.zeros(copies * count, values.dtype).at[places].add(values, **UNCHECKED)
    return totals.reshape(copies, count).sum(0)


@jax.custom_jvp
def _of_kinds(values: Array, kinds: Array) -> Array:
    return gather(values, kinds)


@_of_kinds.defjvp
def _jvp(primals: tuple[Array, Array], tangents: tuple[Array, Array]) -> tuple[Array, Array]:
    return _of_kinds(*primals), _from_copies(tangents[0], primals[1])


@jax.jit
def _from_copies(values: Array, kinds: Array) -> Array:
    copies, places = _among_copies(kinds, values.shape[-1])
    return gather(jnp.tile(values, copies), places)


def _among_copies(kinds: Int[Array, " n"], count: int) -> tuple[int, Int[Array, " n"]]:
    """How many copies there are, and each item's place among them. The items take turns."""
    copies = max(min(int(len(kinds) ** 0.5), len(kinds) // count), 1)
    return copies, kinds + count * (jnp.arange(len(kinds), dtype=np.int32) % copies)
