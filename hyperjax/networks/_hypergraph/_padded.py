"""A hypergraph as the methods take it: its sums, its weights and its components."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Bool, Int

from hyperjax._kernels import (
    NeighbourTable,
    Reach,
    Shifted,
    Weights,
    Wide,
    gather,
    incident_log_sum,
    incident_max,
    incident_sum,
    scatter_max,
    to_host,
)
from hyperjax._utilities import array_module, frozen
from hyperjax.networks._hypergraph._incidences import Incidences


class PaddedHypergraph(NamedTuple):
    """A hypergraph with no names or exact lengths, so that those of about one size share programs.

    On the host its vectors need no padding, and have none.
    """

    nodes: NeighbourTable
    edges: NeighbourTable
    node_weights: Weights
    edge_weights: Weights
    components: Int[Array, " n"]  # a node or an edge of weight 0 joins nothing
    edge_counts: Int[Array, " n"]  # of each node, whatever the weights
    num_nodes: Int[Array, ""]
    negligible: Any = None  # the logarithm of the least share that a wide sum must not lose

    def to_edges(self, x: Any, weights: Weights | None = None) -> Any:
        """Return Hᵀ N x for the node weights N, or else Hᵀ x, in the form that x has."""
        return self._sum(x, weights, self.nodes, self.edges)

    def to_nodes(self, y: Any, weights: Weights | None = None) -> Any:
        """Return H W y for the edge weights W, or else H y, in the form that y has."""
        return self._sum(y, weights, self.edges, self.nodes)

    def with_weight_totals(self) -> PaddedHypergraph:
        """Return the hypergraph ready for weighted sums of `Shifted` vectors."""

        def with_totals(weights: Weights, totals: Array) -> Weights:
            xp = array_module(totals)
            least = xp.min(frozen(xp.where(totals > 0, totals, np.inf)))
            return weights._replace(totals=Shifted(totals - least, least))

        nodes, edges = self.node_weights, self.edge_weights
        return self._replace(
            node_weights=with_totals(nodes, self.to_edges(nodes.values)),
            edge_weights=with_totals(edges, self.to_nodes(edges.values)),
        )

    def on_host(self, nodes: NeighbourTable, edges: NeighbourTable) -> PaddedHypergraph:
        """Return the host's form, given the host's tables."""
        n, m, own = nodes.capacity, edges.capacity, to_host(self._replace(nodes=nodes, edges=edges))
        return PaddedHypergraph(
            nodes,
            edges,
            own.node_weights._replace(values=own.node_weights.values[:n]),
            own.edge_weights._replace(values=own.edge_weights.values[:m]),
            own.components[:n],
            own.edge_counts[:n],
            own.num_nodes,
        )

    @property
    def reach(self) -> Reach:
        xp = array_module(self.components)
        real = xp.arange(self.nodes.capacity, dtype=np.int32) < self.num_nodes
        return Reach.undirected(self.components, real)

    @property
    def present_edges(self) -> Bool[Array, " m"]:
        return self.edge_weights.values > 0

    @property
    def node_capacity(self) -> int:
        return self.nodes.capacity

    @property
    def others_capacity(self) -> int:
        """The length of a vector over the edges."""
        return self.edges.capacity

    @property
    def valid(self) -> Bool[Array, ""]:
        return (self.node_weights.range.largest > 0) & (self.edge_weights.range.largest > 0)

    def _sum(
        self, vector: Any, weights: Any, source: NeighbourTable, target: NeighbourTable
    ) -> Any:
        def total(values: Array) -> Array:
            return incident_sum(
                values if weights is None else weights.values * values, source, target
            )

        match vector:
            case Shifted(entries, shift) if weights is None:
                assert shift == 0
                return Shifted(total(entries), shift)
            case Shifted(entries, shift):
                totals = weights.totals
                return Shifted(total(entries) + shift * totals.entries, shift * totals.shift)
            case Wide(logarithmic=True):
                negligible = -np.inf if self.negligible is None else self.negligible
                return incident_log_sum(vector, weights, source, target, negligible)
            case Wide(entries, offset):
                sums = incident_sum(weights.relative * entries, source, target)
                scale = array_module(weights.range).log(weights.range.unit)
                return Wide(sums, offset + scale, logarithmic=False)
        return total(vector)


@jax.jit
def components_on_device(
    sides: Incidences, node_weights: Array, edge_weights: Array, any_absent: Array
) -> Int[Array, " n"]:
    """Label the components that are left without the nodes and edges of weight 0.

    Each round hooks every node and its parent onto the highest label that the node touches, and
    then halves the paths to the roots, so even a long path takes few rounds. With nothing absent,
    the stored labels take none.
    """
    sides, node_weights, edge_weights = lax.optimization_barrier(
        (sides, *frozen((node_weights, edge_weights)))
    )

    def hook(state: tuple[Array, Array]) -> tuple[Array, Array]:
        old = state[0]
        highest = incident_max(jnp.where(node_weights == 0, 0, old), sides.nodes, sides.edges, 0)
        touched = incident_max(
            jnp.where(edge_weights == 0, 0, highest), sides.edges, sides.nodes, 0
        )
        touched = jnp.where(node_weights == 0, old, jnp.maximum(old, touched))
        parents = scatter_max(touched, old, touched)
        new = gather(parents, gather(parents, parents))
        return new, jnp.max((new != old).astype(np.float32)) > 0  # floats compile faster

    alone = jnp.arange(sides.nodes.capacity, dtype=jnp.int32)
    start = jnp.where(any_absent, alone, sides.components)
    return lax.while_loop(lambda state: state[1], hook, (start, any_absent))[0]
