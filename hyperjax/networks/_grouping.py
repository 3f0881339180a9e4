"""Items that each belong to one group, as incidences do to a node, or to an edge."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from jaxtyping import Array, Float

from hyperjax.networks._kernels import gather, incident_sum
from hyperjax.networks._tables import Shape, Side, make_side, shape_for


class Grouping(NamedTuple):
    items: Side
    groups: Side

    @classmethod
    def of(cls, owners: np.ndarray, num_groups: int, capacity: int) -> "Grouping":
        """Vectors over the items have this `capacity`: a multiple of 128, with room for blanks."""
        entries = np.ones(len(owners), bool), owners, np.arange(len(owners) + 1, dtype=np.int32)
        by_item = sp.csc_array(entries, shape=(num_groups, len(owners)))
        by_group = by_item.tocsr()
        shape = shape_for(np.diff(by_group.indptr))
        items = make_side(by_item, Shape(capacity - 2, 1, 1, 0), blank=shape.capacity - 1)
        return cls(items, make_side(by_group, shape, blank=capacity - 1))

    def total(self, values: Float[Array, "... items"]) -> Float[Array, "... groups"]:
        return incident_sum(values, self.items, self.groups)

    def spread(self, totals: Float[Array, "... groups"]) -> Float[Array, "... items"]:
        """Each item's group's value. The padding of `totals` must be 0."""
        return gather(totals, self.items.head[0])
