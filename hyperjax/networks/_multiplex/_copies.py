"""The copies of a multiplex's nodes, one for each layer in which the node has a link.

Their number follows the links, however many nodes and layers there are.
"""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Int

from hyperjax._kernels import (
    Axes,
    Devices,
    NeighbourTable,
    grouped,
    incident_sum,
    link_vector,
    make_axes,
    make_sides,
    node_capacity,
)
from hyperjax._utilities import resize
from hyperjax.networks._names import encode_integers

NOBODY = np.int32(2**31 - 1)


class Belonging(NamedTuple):
    """Each copy belongs to one group: to a node, or to a layer."""

    groups: NeighbourTable
    copies: NeighbourTable

    @classmethod
    def of(cls, owners: np.ndarray, num_groups: int) -> "Belonging":
        return cls(*make_sides(grouped(owners, num_groups)))

    def owners(self, capacity: int) -> Int[Array, " copies"]:
        """Each copy's group. In the padding it is `NOBODY`, which is out of any array's range."""
        owners = self.copies.head[0]
        owners = jnp.where(owners == self.groups.capacity - 1, NOBODY, owners)
        return lax.pad(owners, NOBODY, [(0, capacity - len(owners), 0)])

    def total(self, values: Array, capacity: int) -> Array:
        """For each group, the sum over its copies."""
        values = resize(values, self.copies.capacity)
        return resize(incident_sum(values, self.copies, self.groups), capacity)

    def spread(self, values: Array, capacity: int) -> Array:
        """For each copy, its group's value; and 0 in the padding."""
        values = resize(values, self.groups.capacity)
        return resize(incident_sum(values, self.groups, self.copies), capacity)


class Copies(NamedTuple):
    axes: Axes  # of the graph in which each link joins the copies in its own layer
    targets: Int[Array, " links"]
    sources: Int[Array, " links"]
    nodes: Belonging
    layers: Belonging

    @classmethod
    def of(
        cls,
        columns: list[np.ndarray],
        num_nodes: int,
        num_layers: int,
        directed: bool,
        devices: Devices | None,
    ) -> "Copies":
        *ends, layers = columns
        keys, codes = encode_integers((layers * np.int64(num_nodes) + ends).ravel())
        layer, node = (each.astype(np.int32) for each in np.divmod(keys, num_nodes))
        ends = np.split(codes, 2)
        targets, sources = (link_vector(end, devices) for end in ends)
        axes = make_axes(ends, [len(keys)] * 2, directed, devices)
        return cls(
            axes, targets, sources, Belonging.of(node, num_nodes), Belonging.of(layer, num_layers)
        )

    @property
    def capacity(self) -> int:
        return node_capacity(self.axes)
