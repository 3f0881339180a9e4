"""A multiplex's structure on the device, and the multiplex as the methods take it."""

from typing import Any, Literal, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Int

from hyperjax._kernels import (
    LAYERS,
    SOURCES,
    TARGETS,
    Arcs,
    Axes,
    Devices,
    HostTensor,
    Range,
    Reach,
    Segments,
    Tensor,
    Weights,
    Wide,
    gather,
    link_vector,
    make_axes,
    node_capacity,
    reach_on_host,
    wide_link_sum,
    without_layers,
)
from hyperjax._utilities import array_module, default_float, to_device
from hyperjax.networks._multiplex._copies import Copies

Between = Literal["nodes in layers", "nodes", "copies"]


class Structure(NamedTuple):
    """A multiplex's structure, without names or weights."""

    axes: Axes
    targets: Int[Array, " links"]
    sources: Int[Array, " links"]
    layers: Int[Array, " links"]
    reach: Reach  # whatever the weights
    copies: Copies
    link_counts: Int[Array, " nodes"]  # that each node receives

    @classmethod
    def of(
        cls,
        columns: list[np.ndarray],
        num_nodes: int,
        num_layers: int,
        directed: bool,
        devices: Devices | None = None,
    ) -> Structure:
        """Build from each link's target, source and layer."""
        axes = make_axes(columns, [num_nodes, num_nodes, num_layers], directed, devices)
        arcs = Arcs(columns[1], columns[0], np.ones(len(columns[0]), bool))
        reach = reach_on_host(arcs, node_capacity(axes), directed)
        targets, sources, layers = (link_vector(each, devices) for each in columns)
        copies = Copies.of(columns, num_nodes, num_layers, directed, devices)
        ends = columns[0] if directed else np.append(*columns[:2])
        counts = to_device(np.bincount(ends, minlength=node_capacity(axes)).astype(np.int32))
        return cls(axes, targets, sources, layers, reach, copies, counts)

    def tensor(self, between: Between, weights: Weights) -> Tensor:
        """Lay out the weights, relative to the largest, for one kind of sum.

        The links run between nodes and keep their layers, or between nodes whatever the layer, or
        between the nodes' copies. NumPy weights give the host's form.
        """
        if isinstance(weights.values, np.ndarray):
            return self._host_tensor(between, weights.relative)
        axes = {"nodes": without_layers(self.axes), "copies": self.copies.axes}.get(
            between, self.axes
        )
        return Tensor(axes, _tables(axes, weights))

    def host_groups(self) -> dict[int, Segments]:
        """Return the host's groupings of the copies by node and by layer, keyed by their axes."""
        by_layer = self.copies.layers
        return {
            TARGETS: self.copies.nodes.on_host(node_capacity(self.axes)),
            LAYERS: by_layer.on_host(by_layer.groups.capacity),
        }

    def _host_tensor(self, between: Between, weights: np.ndarray) -> Tensor:
        present = weights > 0
        kept = slice(count) if present[: (count := present.sum())].all() else present
        nodes, copies = (
            (
                [np.asarray(each.targets)[kept], np.asarray(each.sources)[kept]],
                node_capacity(each.axes),
            )
            for each in (self, self.copies)
        )
        rows, height = nodes if between == "nodes" else copies
        columns, width = copies if between == "copies" else nodes
        groups = self.host_groups() if between == "nodes in layers" else {}
        directed = self.axes[SOURCES] is not None
        return HostTensor.of(rows, columns, weights[kept], (height, width), directed, groups)


@jax.jit
def _tables(axes: Axes, weights: Weights) -> Any:
    """Return a tensor's tables of weights alone, since a program would copy the axes."""
    return Tensor.of(axes, weights.relative).weights


class WeightedLinks(NamedTuple):
    """A multiplex's links with their full weights, and the reach that those leave."""

    weights: Weights  # each link's own, times its layer's
    arcs: Arcs
    reach: Reach  # a weight of 0 joins nothing


class PaddedMultiplex(NamedTuple):
    """A multiplex with no names or exact lengths, so that those of similar size share programs."""

    tensor: Tensor  # its weights are relative to the largest
    range: Range
    reach: Reach

    def to_targets(self, sources: Wide | None = None, layers: Wide | None = None) -> Wide:
        """Return Σ_{j,k} T[i,j,k] sources_j layers_k for each i. None stands for all ones."""
        return wide_link_sum(self.tensor, self.range, (None, sources, layers), TARGETS)

    def to_sources(self, layers: Wide | None = None) -> Wide:
        """Return Σ_{i,k} T[i,j,k] layers_k for each j."""
        return wide_link_sum(self.tensor, self.range, (None, None, layers), SOURCES)

    def to_layers(self, targets: Wide | None = None, sources: Wide | None = None) -> Wide:
        """Return Σ_{i,j} T[i,j,k] targets_i sources_j for each k."""
        return wide_link_sum(self.tensor, self.range, (targets, sources, None), LAYERS)

    @property
    def node_capacity(self) -> int:
        return self.tensor.capacity(TARGETS)

    @property
    def others_capacity(self) -> int:
        """The length of a vector over the layers."""
        return self.tensor.capacity(LAYERS)

    @property
    def valid(self) -> Bool[Array, ""]:
        """Whether the weights are usable, and their ratios all within the range of a float."""
        smallest, largest = self.range
        return (largest > 0) & (smallest / self.range.unit >= np.finfo(default_float()).tiny)


def weight_products(edges: Any, layers: Any) -> Any:
    """Multiply each link's weight by its layer's. Two negative weights give NaN."""
    xp = array_module(edges, layers)
    edges = xp.asarray(edges)
    with np.errstate(all="ignore"):
        return edges * layers * xp.where((edges < 0) | (layers < 0), np.nan, 1).astype(edges.dtype)


@jax.jit
def traced_weight_products(links: Structure, edges: Array, layers: Array) -> Array:
    """Return `weight_products` by way of the copies, which sum a layer's gradient accurately."""
    of_copies = links.copies.layers.spread(jnp.asarray(layers, float))
    return weight_products(edges, gather(of_copies, links.copies.targets))
