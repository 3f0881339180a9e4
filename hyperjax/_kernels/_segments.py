"""Items that each belong to one group, as incidences do to a node, or to an edge."""

from collections.abc import Mapping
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
from hyperjax._utilities import resize

NOBODY = np.int32(2**31 - 1)  # an index that is out of the range of any array


class Segments(NamedTuple):
    items: NeighbourTable
    groups: NeighbourTable

    @classmethod
    def of(
        cls, owners: np.ndarray, num_groups: int, capacity: int, shape: Shape | None = None
    ) -> "Segments":
        """Vectors over the items have this `capacity`: a multiple of 128, with room for blanks."""
        by_item = grouped(owners, num_groups)
        by_group = by_item.tocsr()
        shape = shape or shape_for(np.diff(by_group.indptr))
        items = make_side(by_item, Shape(capacity - 2, 1, 1, 0), blank=shape.capacity - 1)
        return cls(items, make_side(by_group, shape, blank=capacity - 1))

    @classmethod
    def sharded(
        cls,
        devices: Devices,
        owners: Mapping[int, np.ndarray],
        num_groups: int,
        block: int,
        cut: bool,
    ) -> "Segments":
        """From the owners of each device's `block` of items, or fewer.

        If the groups are `cut` into blocks too, `num_groups` and the owners count within a block.
        """
        shape = devices.shape_for({k: np.bincount(o, None, num_groups) for k, o in owners.items()})
        capacity = Shape(block, 1, 1, 0).capacity
        items, groups = devices.joined(lambda k: cls.of(owners[k], num_groups, capacity, shape))
        return cls(devices.side(items, block), devices.side(groups, num_groups if cut else None))

    @property
    def owners(self) -> Int[Array, " items"]:
        """Each item's group, and `NOBODY` in the padding."""
        owners = self.items.head[0]
        return jnp.where(owners == self.groups.capacity - 1, NOBODY, owners)

    def total(self, values: Float[Array, "... items"]) -> Float[Array, "... groups"]:
        return incident_sum(values, self.items, self.groups)

    def spread(self, totals: Float[Array, "... groups"]) -> Float[Array, "... items"]:
        """Each item's group's value. The padding of `totals` must be 0."""
        if isinstance(self.items, Sharded):
            return combined(self.items, Segments.spread, self, Over(totals, self.groups))
        return _spread(resize(totals, self.groups.capacity), self)


@jax.custom_jvp
def _spread(totals: Array, grouping: Segments) -> Array:
    return gather(totals, grouping.items.head[0])


@_spread.defjvp
def _spread_jvp(
    primals: tuple[Array, Segments], tangents: tuple[Array, Any]
) -> tuple[Array, Array]:
    """The kernel's transpose sums a hub in two levels, where a gather's would add term by term."""
    items, groups = primals[1]
    return _spread(*primals), incident_sum(tangents[0], groups, items)
