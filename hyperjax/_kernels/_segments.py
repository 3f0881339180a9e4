"""The group-by: totals of items by group, and each group's value spread back over its items.

A plain scatter-add is avoided both in the totals and in the gradient of the spread. On a CPU it
adds a large group's terms in sequence, which loses digits, and on a GPU its atomic adds collide.
"""

from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from hyperjax._kernels._devices._across import Over, combined
from hyperjax._kernels._devices._mesh import Devices, Sharded
from hyperjax._kernels._links import grouped
from hyperjax._kernels._sums import gather, incident_sum
from hyperjax._kernels._tables import NeighbourTable, Shape, make_side, shape_for
from hyperjax._utilities import UNCHECKED, array_module, is_traced, resize

NOBODY = np.int32(2**31 - 1)  # an index that is out of the range of any array


class Segments(NamedTuple):
    """Items that each belong to one group, as incidences belong to a node, or edges to a size.

    `Segments.of` builds neighbour tables on the host. They suit any number of groups, vectors on
    them are padded, and the result can be an argument of `jit`.

    `Segments(owners, num_groups)` builds nothing, so the owners may be traced. It suits a few large
    groups, pads nothing, and computes in NumPy when nothing is traced.
    """

    items: Any  # the table that gives each item's group; or just an array of those groups
    groups: Any = None  # the table that gives each group's items; or their count, for `total`

    @classmethod
    def of(
        cls, owners: np.ndarray, num_groups: int, capacity: int, shape: Shape | None = None
    ) -> Segments:
        """Build the tables from each item's group.

        `capacity` is the padded length of a vector over the items: a multiple of 128, with room
        for two blanks. `shape` is that of the groups' table, if it has to match another's.
        """
        by_item = grouped(owners, num_groups)
        by_group = by_item.tocsr()
        shape = shape or shape_for(np.diff(by_group.indptr))
        items = make_side(by_item, Shape(capacity - 2, 1, 1, 0), blank=shape.capacity - 1)
        return cls(items, make_side(by_group, shape, blank=capacity - 1))

    @classmethod
    def along(cls, side: NeighbourTable, owners: np.ndarray, num_groups: int) -> Segments:
        """Build the tables for items that are the entries of a vector on `side`, sharded or not."""
        if not isinstance(side, Sharded):
            return cls.of(owners, num_groups, side.capacity)
        devices = side.devices
        parts = {k: owners[part] for k, part in devices.slices(len(owners)).items()}
        return cls.sharded(devices, parts, num_groups, devices.block(len(owners)), cut=False)

    @classmethod
    def sharded(
        cls,
        devices: Devices,
        owners: Mapping[int, np.ndarray],
        num_groups: int,
        block: int,
        cut: bool,
    ) -> Segments:
        """Build each device's tables from the owners of its items, of which it has up to `block`.

        If the groups are `cut` into blocks too, `num_groups` and the owners count within a block.
        """
        shape = devices.shape_for({k: np.bincount(o, None, num_groups) for k, o in owners.items()})
        capacity = Shape(block, 1, 1, 0).capacity
        items, groups = devices.joined(lambda k: cls.of(owners[k], num_groups, capacity, shape))
        return cls(devices.side(items, block), devices.side(groups, num_groups if cut else None))

    @property
    def owners(self) -> Int[Array, " items"]:
        """Each item's group, where there is no sharding. In tables the padding has `NOBODY`."""
        if not self._has_tables:
            return self.items
        owners = self.items.head[0]
        return jnp.where(owners == self.groups.capacity - 1, NOBODY, owners)

    def on_host(self, num_groups: int) -> Segments:
        """Return the same grouping without tables. The padding goes to the last group, a blank."""
        owners = np.asarray(self.items.head)[0].astype(np.intp)
        return Segments(
            np.where(owners == self.groups.capacity - 1, num_groups - 1, owners), num_groups
        )

    def total(self, values: Float[Array, "... items"]) -> Float[Array, "... groups"]:
        """Return the sum of each group's values. Without tables, `values` is one vector."""
        if self._has_tables:
            return incident_sum(values, self.items, self.groups)
        if is_traced(values, self.items):
            return _striped_total(values, self.items, self.groups)
        return np.bincount(self.items, values, self.groups).astype(values.dtype)  # type: ignore[return-value]

    def spread(self, totals: Float[Array, "... groups"]) -> Float[Array, "... items"]:
        """Return the value of each item's group. Any padding of `totals` must be 0."""
        if isinstance(self.items, Sharded):
            return combined(self.items, Segments.spread, self, Over(totals, self.groups))
        if self._has_tables:
            return _spread(resize(totals, self.groups.capacity), self.items.head[0], self)
        if is_traced(totals):
            return _spread(totals, self.items, None)
        return array_module(self.items).asarray(totals)[..., self.items]

    @property
    def _has_tables(self) -> bool:
        return isinstance(self.items, NeighbourTable | Sharded)


def look_up(keys: Any, values: Any, queries: Any) -> tuple[Any, Any]:
    """Return each query's value in a short table with sorted keys, and whether it was found."""
    xp, keys = array_module(queries), np.asarray(keys)
    positions = xp.minimum(xp.searchsorted(keys, queries), len(keys) - 1)
    return Segments(positions).spread(values), xp.asarray(keys)[positions] == queries


@jax.custom_jvp
def _spread(totals: Array, owners: Array, tables: Segments | None) -> Array:
    return gather(totals, owners)


@_spread.defjvp
def _spread_jvp(primals: tuple[Any, ...], tangents: tuple[Any, ...]) -> tuple[Array, Array]:
    """Spread the tangent by an operation whose transpose is the sum that `total` takes."""
    _, owners, tables = primals
    if tables is None:
        return _spread(*primals), _striped_spread(tangents[0], owners)
    return _spread(*primals), incident_sum(tangents[0], tables.groups, tables.items)


@partial(jax.jit, static_argnums=2)
def _striped_total(values: Float[Array, " items"], owners: Array, num_groups: int) -> Array:
    stripes, slots = _stripes(owners, num_groups)
    totals = jnp.zeros(stripes * num_groups, values.dtype).at[slots].add(values, **UNCHECKED)
    return totals.reshape(stripes, num_groups).sum(0)


@jax.jit
def _striped_spread(totals: Array, owners: Array) -> Array:
    stripes, slots = _stripes(owners, totals.shape[-1])
    return gather(jnp.tile(totals, stripes), slots)


def _stripes(owners: Int[Array, " items"], num_groups: int) -> tuple[int, Int[Array, " items"]]:
    """Deal the items in turn to about √n stripes, each with its own partial sum for every group.

    Return the number of stripes, and the position of each item's partial sum.
    """
    stripes = max(min(int(len(owners) ** 0.5), len(owners) // num_groups), 1)
    return stripes, owners + num_groups * (jnp.arange(len(owners), dtype=np.int32) % stripes)
