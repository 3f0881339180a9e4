"""The copies of a multiplex's nodes, one for each layer in which the node has a link.

Their number follows the links, however many nodes and layers there are.
"""

from typing import NamedTuple

import numpy as np
from jaxtyping import Array, Int

from hyperjax._kernels import (
    Axes,
    Devices,
    Segments,
    link_vector,
    make_axes,
    node_capacity,
)
from hyperjax.networks._names import encode_integers


class Copies(NamedTuple):
    """The links between the copies, and the copies grouped by node and by layer."""

    axes: Axes  # of the graph in which each link joins the copies in its own layer
    targets: Int[Array, " links"]
    sources: Int[Array, " links"]
    nodes: Segments
    layers: Segments

    @classmethod
    def of(
        cls,
        columns: list[np.ndarray],
        num_nodes: int,
        num_layers: int,
        directed: bool,
        devices: Devices | None,
    ) -> Copies:
        *ends, layers = columns
        keys, codes = encode_integers((layers * np.int64(num_nodes) + ends).ravel())
        layer, node = (each.astype(np.int32) for each in np.divmod(keys, num_nodes))
        ends = np.split(codes, 2)
        targets, sources = (link_vector(end, devices) for end in ends)
        axes = make_axes(ends, [len(keys)] * 2, directed, devices)
        by_node = Segments.of(node, num_nodes, node_capacity(axes))
        by_layer = Segments.of(layer, num_layers, node_capacity(axes))
        return cls(axes, targets, sources, by_node, by_layer)

    @property
    def capacity(self) -> int:
        return node_capacity(self.axes)
