"""A hypergraph's structure, on the device and as a matrix on the host."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Int
lazy import scipy.sparse as sp

from hyperjax._kernels import (
    Devices,
    NeighbourTable,
    Sharded,
    check_count,
    host_components,
    incident_sum,
    make_sides,
    require_one_process,
)
from hyperjax._utilities import array_module, is_traced, on_host, pad


class Incidences(NamedTuple):
    """A hypergraph's structure, without names or weights."""

    nodes: NeighbourTable
    edges: NeighbourTable
    components: Int[Array, " nodes"]  # one node of each node's component, whatever the weights
    edge_counts: Int[Array, " nodes"]

    @classmethod
    def from_matrix(cls, matrix: sp.csc_array) -> Incidences:
        """Build from the n × m incidence matrix, in canonical form."""
        components = host_components(matrix)
        nodes, edges = make_sides(matrix)
        counts = np.bincount(matrix.indices, minlength=matrix.shape[0]).astype(np.int32)
        return cls(nodes, edges, pad(components, nodes.capacity), pad(counts, nodes.capacity))

    def sizes(self, num_edges: int) -> Any:
        """Count each edge's members from the tables. If those are concrete, so is the result."""

        def count() -> Array:
            return incident_sum(jnp.ones(self.nodes.capacity, np.int32), self.nodes, self.edges)

        if is_traced(self):
            return count()[:num_edges]
        with jax.core.eval_context():
            return on_host(count())[:num_edges]

    def has_members(self, num_edges: int) -> Any:
        """Return whether each edge's first neighbour is a node, and not the blank."""
        if isinstance(self.edges, Sharded):
            return self.sizes(num_edges) > 0 if self.edges.hollow else np.ones(num_edges, bool)
        head = array_module(self).asarray(self.edges.head)
        return head[..., 0, :num_edges] != self.nodes.capacity - 1

    @property
    def devices(self) -> Devices | None:
        """The devices that the structure is sharded over, if any."""
        return self.edges.devices if isinstance(self.edges, Sharded) else None

    def to_blocks(self, num_nodes: int) -> dict[int, sp.csc_array]:
        """Return the columns of a sharded matrix that each of this process's devices holds."""
        edges: Any = self.edges
        return {
            k: self._replace(edges=part).to_matrix(num_nodes, edges.block)
            for k, part in edges.devices.parts(edges.tables).items()
        }

    def to_matrix(self, num_nodes: int, num_edges: int) -> sp.csc_array:
        if self.devices is not None:
            require_one_process(self.devices)
            blocks = [*self.to_blocks(num_nodes).values()]
            check_count(sum(block.nnz for block in blocks), "incidences")
            return sp.hstack(blocks, "csc")[:, :num_edges]
        head, chunks, owner = (np.asarray(table).T for table in self.edges[:3])
        in_head, in_chunks = head < num_nodes, chunks < num_nodes
        edges = [
            np.repeat(np.arange(len(head), dtype=np.int32), in_head.sum(1)),
            np.repeat(owner, in_chunks.sum(1)),
        ]
        nodes = np.concatenate([head[in_head], chunks[in_chunks]])
        return incidence_matrix(nodes, np.concatenate(edges), num_nodes, num_edges)


def incidence_matrix(
    nodes: np.ndarray, edges: np.ndarray, num_nodes: int, num_edges: int
) -> sp.csc_array:
    """Return the boolean n × m matrix with these entries. A repeated entry counts once."""
    for count, of in (len(nodes), "incidences"), (num_nodes, "nodes"), (num_edges, "edges"):
        check_count(count, of)
    entries = np.ones(len(nodes), bool), (nodes, edges)
    return sp.csc_array(entries, shape=(num_nodes, num_edges))
