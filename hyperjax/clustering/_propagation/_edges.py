"""The edges that belief propagation hands to an affinity: the real ones, and the mean field's."""

from collections.abc import Callable
from dataclasses import dataclass, field

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Int

from hyperjax._kernels import NOBODY, Held, Over, Sharded, combined, of_kinds
from hyperjax._utilities import pad, to_device
from hyperjax.nonbacktracking import EdgeClasses, Full


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class ObservedEdges:
    """Its members are the incidences, as in the full form of J."""

    tables: Full
    kinds: Int[Array, " edges"]  # counted from 1, with 0 for size 1 and for padding
    by_size: list[tuple[Array, Array]]  # for `each`: the edges of each size, and their members
    sizes: tuple[int, ...] = field(metadata={"static": True})

    @classmethod
    def of(cls, kinds: EdgeClasses, with_each: bool) -> "ObservedEdges":
        tables = Full.of(kinds)
        by_size = [_of_kind(kinds, kind) for kind in range(len(kinds.sizes) * with_each)]
        side = tables.edges.groups
        of_edge = pad(kinds.of_edge + 1, side.capacity, None, side.sharding)
        return cls(tables, of_edge, by_size, tuple(kinds.sizes.tolist()))

    def total(self, values: Array) -> Array:
        return self.tables.edges.total(values)

    def at_edges(self, values: Array) -> Array:
        return _look_up(values, self.kinds)

    def at_members(self, values: Array) -> Array:
        return _look_up(values, self.tables.kinds)

    def each(self, function: Callable[[Array], Array], members: Array) -> Array:
        def of_block(members: Array, kinds: Array, by_size: list[tuple[Array, Array]]) -> Array:
            results = jnp.ones(len(kinds), members.dtype)
            for edges, positions in by_size:
                rows = members.T.at[positions].get(mode="fill", fill_value=1 / len(members))
                results = results.at[edges].set(jax.vmap(function)(rows), mode="drop")
            return results

        items, edges = self.tables.edges
        if not isinstance(edges, Sharded):
            return of_block(members, self.kinds, self.by_size)
        given = Over(members, items), Over(self.kinds, edges), Held(self.by_size)
        return combined(edges, of_block, *given)


@dataclass(frozen=True)
class MeanFieldEdges:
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


def _of_kind(kinds: EdgeClasses, kind: int) -> tuple[Array, Array]:
    """The edges, and their members. Each device counts from its own first, and pads with nobody."""

    def within(part: slice, room: int | None = None) -> tuple[Array, Array]:
        starts = kinds.matrix.indptr[part.start :]
        edges = np.flatnonzero(kinds.of_edge[part] == kind).astype(np.int32)
        members = starts[edges, None] - starts[0] + np.arange(kinds.sizes[kind], dtype=np.int32)
        extra = 0, (room or len(edges)) - len(edges)
        edges = np.pad(edges, extra, constant_values=NOBODY)
        return to_device(edges), to_device(np.pad(members, [extra, (0, 0)], constant_values=NOBODY))

    if kinds.devices is None:
        return within(slice(0, None))
    count = len(kinds.of_edge)
    room = np.bincount(np.flatnonzero(kinds.of_edge == kind) // kinds.devices.block(count)).max()
    parts = kinds.devices.slices(count)
    return kinds.devices.joined(lambda k: within(parts[k], int(room)))


def _look_up(values: Array, kinds: Array) -> Array:
    """Kind 0 gets the first size's value, which is at least in range."""
    columns = jnp.moveaxis(jnp.concatenate([values[:1], values]), 0, -1)
    if columns.ndim == 2 and len(columns) <= 3:
        return jnp.stack([of_kinds(row, kinds) for row in columns])
    return of_kinds(columns, kinds)
