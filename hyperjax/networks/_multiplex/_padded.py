"""A multiplex's structure on the device, and the multiplex as the methods take it."""

from typing import TYPE_CHECKING, Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from hyperjax._kernels import (
    LAYERS,
    Arcs,
    Axes,
    Devices,
    Reach,
    Tensor,
    Weights,
    devices_of,
    gather,
    link_vector,
    make_axes,
    node_capacity,
    reach_if_changed,
    reach_on_host,
    unit,
)
from hyperjax._utilities import concrete, is_traced, pad, to_device
from hyperjax.networks._multiplex._copies import Copies
from hyperjax.networks._weights import check_length

if TYPE_CHECKING:
    from hyperjax.networks._multiplex._multiplex import Multiplex


class Structure(NamedTuple):
    """A multiplex's structure, without names or weights."""

    axes: Axes
    targets: Int[Array, " links"]
    sources: Int[Array, " links"]
    layers: Int[Array, " links"]
    reach: Reach  # whatever the weights
    copies: Copies

    @classmethod
    def of(
        cls,
        columns: list[np.ndarray],
        num_nodes: int,
        num_layers: int,
        directed: bool,
        devices: Devices | None = None,
    ) -> "Structure":
        """From each link's target, source and layer."""
        axes = make_axes(columns, [num_nodes, num_nodes, num_layers], directed, devices)
        arcs = Arcs(columns[1], columns[0], np.ones(len(columns[0]), bool))
        reach = reach_on_host(arcs, node_capacity(axes), directed)
        targets, sources, layers = (link_vector(each, devices) for each in columns)
        copies = Copies.of(columns, num_nodes, num_layers, directed, devices)
        return cls(axes, targets, sources, layers, reach, copies)


class Graph(NamedTuple):
    """It has no names and no exact lengths, so multiplexes of about one size look alike to jit."""

    tensor: Tensor  # its weights are relative to the largest
    extent: Float[Array, "2"]  # as in `Weights`

    @classmethod
    def of(cls, axes: Axes, weights: Weights) -> "Graph":
        return cls(Tensor(axes, _tables(axes, weights)), weights.extent)


@jax.jit
def _tables(axes: Axes, weights: Weights) -> Any:
    """Only these come out of the program, since it would copy the axes."""
    return Tensor.of(axes, weights.values / unit(weights.extent)).weights


class PaddedMultiplex(NamedTuple):
    weights: Weights  # each link's own, times its layer's
    arcs: Arcs
    reach: Reach  # a weight of 0 joins nothing


def layered(m: "Multiplex") -> PaddedMultiplex:
    """Whatever is concrete is worked out on the host, which keeps it out of the compiled solve."""
    m._refuse_batch()
    links = m.links
    check_length(m.edge_weights, m.edge_names, "edge")  # a pytree operation may have changed it
    check_length(m.layer_weights, m.layer_names, "layer")
    capacity, devices = len(links.layers), devices_of(links.axes)
    sharding = devices.cut_along(0) if devices else None
    if is_traced(m) or m._counts:
        edges = pad(m._own(m.edge_weights, "edges"), capacity, None, sharding)
        weights = Weights.of(_traced_product(links, edges, m.layer_weights), capacity)
    else:
        product = _product(np, m.edge_weights, np.asarray(m.layer_weights)[m._columns[LAYERS]])
        weights = Weights.of(product, capacity, sharding)
    known = concrete(weights.values)
    present: Any = (weights.values if known is None else known) > 0
    arcs = Arcs(
        links.sources, links.targets, present if known is None else to_device(present, sharding)
    )
    count = m.num_edges if m._counts is None else m._counts.edges
    reach = reach_if_changed(links.reach, present.sum() < count, arcs, m.directed)
    return PaddedMultiplex(weights, arcs, reach)


def _product(xp: Any, edges: Any, layers: Any) -> Any:
    edges = xp.asarray(edges)
    with np.errstate(all="ignore"):
        return edges * layers * xp.where((edges < 0) | (layers < 0), np.nan, 1).astype(edges.dtype)


@jax.jit
def _traced_product(links: Structure, edges: Array, layers: Array) -> Array:
    # By way of the copies, so that a layer's gradient is summed as accurately as any hub.
    copies = links.copies
    of_copies = copies.layers.spread(layers.astype(float))
    return _product(jnp, edges, gather(of_copies, copies.targets))
