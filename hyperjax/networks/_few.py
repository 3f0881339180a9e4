"""Many items, each of one of a few kinds: their kinds' values, and totals by kind.

A plain scatter would send every add to the same few addresses. On a CPU it would sum in sequence,
which loses digits, and on a GPU its atomic adds would collide. So each kind has many copies.
"""

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from hyperjax._arrays import UNCHECKED
from hyperjax.networks._kernels import gather


@jax.custom_jvp
def of_kinds(values: Float[Array, "... kinds"], kinds: Int[Array, " n"]) -> Float[Array, "... n"]:
    """Each item's value. Its gradient is summed as `total_by_kind` sums."""
    return gather(values, kinds)


@of_kinds.defjvp
def _jvp(primals: tuple[Array, Array], tangents: tuple[Array, Array]) -> tuple[Array, Array]:
    copies, places = _among_copies(primals[1], primals[0].shape[-1])
    return of_kinds(*primals), gather(jnp.tile(tangents[0], copies), places)


def total_by_kind(values: Float[Array, " n"], kinds: np.ndarray, count: int) -> Array:
    copies, places = _among_copies(jnp.asarray(kinds), count)
    totals = jnp.zeros(copies * count, values.dtype).at[places].add(values, **UNCHECKED)
    return totals.reshape(copies, count).sum(0)


def _among_copies(kinds: Int[Array, " n"], count: int) -> tuple[int, Int[Array, " n"]]:
    """How many copies there are, and each item's place among them. The items take turns."""
    copies = max(min(int(len(kinds) ** 0.5), len(kinds) // count), 1)
    return copies, kinds + count * (jnp.arange(len(kinds), dtype=np.int32) % copies)
