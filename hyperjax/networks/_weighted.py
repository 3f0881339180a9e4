"""A hypergraph as the methods take it: padded weights, and the components that they leave."""

from typing import TYPE_CHECKING, Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Bool, Int

from hyperjax._arrays import concrete, default_float, is_traced, pad, to_device
from hyperjax.networks._components import host_components
from hyperjax.networks._incidences import Incidences, Side
from hyperjax.networks._kernels import incident_max
from hyperjax.networks._log_sum import Weights
from hyperjax.networks._weights import check_length, usable

if TYPE_CHECKING:
    from hyperjax.networks._hypergraph import Hypergraph


class Weighted(NamedTuple):
    """It has no names and no exact lengths, so hypergraphs of about one size look alike to jit."""

    nodes: Side
    edges: Side
    node_weights: Weights
    edge_weights: Weights
    components: Int[Array, " n"]  # a node or an edge of weight 0 joins nothing
    edge_counts: Int[Array, " n"]  # of each node, whatever the weights
    counts: Int[Array, "2"]  # of nodes, and of components

    @property
    def real_nodes(self) -> Bool[Array, " n"]:
        return jnp.arange(self.nodes.capacity, dtype=jnp.int32) < self.counts[0]

    @property
    def present_edges(self) -> Bool[Array, " m"]:
        return self.edge_weights.values > 0


def weighted(h: "Hypergraph") -> Weighted:
    """Whatever is concrete is worked out on the host, which keeps it out of the compiled solve."""
    sides = h.incidences
    check_length(h.edge_weights, h.edge_names, "edge")  # a pytree operation may have changed it
    check_length(h.node_weights, h.node_names, "node")
    nodes, edges = concrete(h.node_weights), concrete(h.edge_weights)
    node_weights = _summarise(h.node_weights, nodes, sides.nodes)
    edge_weights = _summarise(h.edge_weights, edges, sides.edges)
    if nodes is None or edges is None or is_traced(sides):
        any_absent = (jnp.min(h.node_weights) == 0) | (jnp.min(h.edge_weights) == 0)
        labels = _traced_components(sides, node_weights.values, edge_weights.values, any_absent)
    else:
        labels = sides.components
        if not (nodes.all() and edges.all()):
            present = h._matrix[:, edges != 0].multiply((nodes != 0)[:, None]).tocsc()
            present.eliminate_zeros()
            labels = pad(host_components(present), sides.nodes.capacity)
    xp: Any = jnp if is_traced(labels) else np
    num_components = xp.sum(xp.asarray(labels)[: h.num_nodes] == xp.arange(h.num_nodes))
    counts = _placed(xp.asarray([h.num_nodes, num_components], np.int32))
    return Weighted(
        sides.nodes, sides.edges, node_weights, edge_weights, labels, sides.edge_counts, counts
    )


def _summarise(weights: Any, known: np.ndarray | None, side: Side) -> Weights:
    dtype = default_float()
    xp, values = (jnp, lax.stop_gradient(weights)) if known is None else (np, known)
    smallest = xp.min(xp.where(values > 0, values, np.inf))
    largest = xp.where(xp.all(usable(values)), xp.max(values), np.nan)
    extent = _placed(xp.asarray([smallest, largest], dtype))
    return Weights(pad(weights, side.capacity, dtype), extent)


def _placed(values: Any) -> Array:
    return to_device(values) if isinstance(values, np.ndarray) else values


@jax.jit
def _traced_components(
    sides: Incidences, node_weights: Array, edge_weights: Array, any_absent: Array
) -> Int[Array, " n"]:
    """Each round hooks every tree onto the highest tree that it touches, then flattens the trees.

    Even a long path takes few rounds. With nothing absent, the stored labels take none.
    """
    sides, absent_nodes, absent_edges = lax.optimization_barrier(
        (sides, node_weights == 0, edge_weights == 0)
    )

    def flatten(state: tuple[Array, Array]) -> tuple[Array, Array]:
        parents = state[0][state[0]]
        return parents, jnp.max(parents - state[0]) > 0

    def hook(state: tuple[Array, Array]) -> tuple[Array, Array]:
        roots = state[0]
        highest = incident_max(jnp.where(absent_nodes, 0, roots), sides.nodes, sides.edges, 0)
        touched = incident_max(jnp.where(absent_edges, 0, highest), sides.edges, sides.nodes, 0)
        parents = roots.at[roots].max(jnp.where(absent_nodes, 0, touched))
        changed = jnp.max(parents - roots) > 0
        return lax.while_loop(lambda state: state[1], flatten, (parents, changed))[0], changed

    alone = jnp.arange(sides.nodes.capacity, dtype=jnp.int32)
    start = jnp.where(any_absent, alone, sides.components)
    return lax.while_loop(lambda state: state[1], hook, (start, any_absent))[0]
