"""The edges that belief propagation hands to an affinity: the real ones, and the mean field's."""

from collections.abc import Callable
from dataclasses import dataclass, field

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Int

from hyperjax._arrays import pad, to_device
from hyperjax.networks._kernels import gather
from hyperjax.nonbacktracking._full import Full
from hyperjax.nonbacktracking._kinds import Kinds


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Present:
    """Its members are the incidences, as in the full form of J."""

    tables: Full
    kinds: Int[Array, " edges"]  # counted from 1, with 0 for size 1 and for padding
    by_size: list[tuple[Array, Array]]  # for `each`: the edges of each size, and their members
    sizes: tuple[int, ...] = field(metadata={"static": True})

    @classmethod
    def of(cls, kinds: Kinds, with_each: bool) -> "Present":
        tables, by_size = Full.of(kinds), []
        for kind, size in enumerate(kinds.sizes if with_each else []):
            edges = np.flatnonzero(kinds.of_edge == kind).astype(np.int32)
            members = kinds.matrix.indptr[edges, None] + np.arange(size, dtype=np.int32)
            by_size.append((to_device(edges), to_device(members)))
        of_edge = pad(kinds.of_edge + 1, tables.edges.groups.capacity)
        return cls(tables, of_edge, by_size, tuple(kinds.sizes.tolist()))

    def total(self, values: Array) -> Array:
        return self.tables.edges.total(values)

    def at_edges(self, values: Array) -> Array:
        return _look_up(values, self.kinds)

    def at_members(self, values: Array) -> Array:
        return _look_up(values, self.tables.kinds)

    def each(self, function: Callable[[Array], Array], members: Array) -> Array:
        results = jnp.ones(len(self.kinds), members.dtype)
        for edges, positions in self.by_size:
            results = results.at[edges].set(jax.vmap(function)(members.T[positions]))
        return results


@dataclass(frozen=True)
class Alike:
    """One edge of each size, with one column that stands for all its members."""

    sizes: tuple[int, ...]

    def total(self, values: Array) -> Array:
        return values * np.array(self.sizes, values.dtype)

    def at_edges(self, values: Array) -> Array:
        return jnp.moveaxis(values, 0, -1)

    at_members = at_edges

    def each(self, function: Callable[[Array], Array], members: Array) -> Array:
        rows = (jnp.tile(members[:, k], (size, 1)) for k, size in enumerate(self.sizes))
        return jnp.stack([*map(function, rows)])


def _look_up(values: Array, kinds: Array) -> Array:
    """Kind 0 gets the first size's value, which is at least in range."""
    columns = jnp.moveaxis(jnp.concatenate([values[:1], values]), 0, -1)
    if columns.ndim == 2 and len(columns) <= 3:
        return jnp.stack([gather(row, kinds) for row in columns])
    return gather(columns, kinds)
