"""A hypergraph as the methods take it: padded weights, and the components that they leave."""

from typing import TYPE_CHECKING, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Bool, Int

from hyperjax._kernels import (
    NeighbourTable,
    Weights,
    count_components,
    host_components,
    incident_max,
)
from hyperjax._utilities import concrete, is_traced, pad
from hyperjax.networks._hypergraph._incidences import Incidences
from hyperjax.networks._weights import check_length

if TYPE_CHECKING:
    from hyperjax.networks._hypergraph._hypergraph import Hypergraph


class PaddedHypergraph(NamedTuple):
    """It has no names and no exact lengths, so hypergraphs of about one size look alike to jit."""

    nodes: NeighbourTable
    edges: NeighbourTable
    node_weights: Weights
    edge_weights: Weights
    components: Int[Array, " n"]  # a node or an edge of weight 0 joins nothing
    edge_counts: Int[Array, " n"]  # of each node, whatever the weights
    census: Int[Array, "2"]  # how many nodes there are, and how many components

    @property
    def real_nodes(self) -> Bool[Array, " n"]:
        return jnp.arange(self.nodes.capacity, dtype=jnp.int32) < self.census[0]

    @property
    def present_edges(self) -> Bool[Array, " m"]:
        return self.edge_weights.values > 0


def weighted(h: "Hypergraph") -> PaddedHypergraph:
    """Whatever is concrete is worked out on the host, which keeps it out of the compiled solve."""
    h._refuse_batch()
    sides = h.incidences
    check_length(h.edge_weights, h.edge_names, "edge")  # a pytree operation may have changed it
    check_length(h.node_weights, h.node_names, "node")
    nodes, edges = concrete(h.node_weights), concrete(h.edge_weights)
    node_weights = Weights.of(h._own(h.node_weights, "nodes"), sides.nodes.capacity)
    counted = h._if_present(h.edge_weights)
    edge_weights = Weights.of(counted, sides.edges.capacity, sides.edges.sharding)
    if nodes is None or edges is None or is_traced(sides) or h._counts:
        any_absent = jnp.min(h._own(h.node_weights, "nodes", 1)) == 0
        any_absent |= jnp.min(h._own(h.edge_weights, "edges", 1)) == 0
        labels = components_on_device(sides, node_weights.values, edge_weights.values, any_absent)
    elif sides.devices and not (nodes.all() and edges.all()):  # no host need have all the edges
        labels = components_on_device(sides, node_weights.values, edge_weights.values, np.True_)
    else:
        labels = sides.components
        if not (nodes.all() and edges.all()):
            present = h._matrix[:, edges != 0].multiply((nodes != 0)[:, None]).tocsc()
            present.eliminate_zeros()
            labels = pad(host_components(present), sides.nodes.capacity)
    census = count_components(labels, h._count("nodes"))
    return PaddedHypergraph(
        sides.nodes, sides.edges, node_weights, edge_weights, labels, sides.edge_counts, census
    )


@jax.jit
def components_on_device(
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
