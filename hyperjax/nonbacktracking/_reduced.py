"""J′, on two vectors a and b for each pair of a node and a size that it has edges of.

s = Σ_k C_k b_k       a_k ← D_k s − C_k b_k       b_k ← A_k s − (k−1) C_k a_k − (k−2) C_k b_k
"""

from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
import scipy.sparse as sp
from jaxtyping import Array, Float, Int

from hyperjax._kernels import NeighbourTable, Segments, incident_sum, sides_on
from hyperjax._utilities import pad
from hyperjax.nonbacktracking._edge_classes import (
    EdgeClasses,
    couple,
    coupling_matrix,
    for_each_row,
)
from hyperjax.solvers import Layout

Weighed = tuple[Float[Array, " edges"], Float[Array, " pairs"]]  # W and D


class Reduced(NamedTuple):
    nodes: Segments
    pairs: NeighbourTable
    edges: NeighbourTable
    kinds: Int[Array, " pairs"]  # counted from 1
    sizes: Int[Array, " pairs"]

    @classmethod
    def of(cls, kinds: EdgeClasses) -> "Reduced":
        kind, node, members = kinds.pairs
        pairs, edges = sides_on(kinds.devices, members)
        by_pair = (pad(each, pairs.capacity, np.int32) for each in (kind + 1, kinds.sizes[kind]))
        return cls(Segments.of(node, kinds.matrix.shape[0], pairs.capacity), pairs, edges, *by_pair)

    def layout(self, kinds: EdgeClasses, groups: int) -> Layout:
        return Layout.of(len(kinds.pairs[0]), len(self.kinds), 2 * groups)

    def weigh(self, weights: Any) -> Weighed:
        """What the products need of the edges' weights."""
        weights = pad(weights, self.edges.capacity, None, self.edges.sharding)
        return weights, incident_sum(weights, self.edges, self.pairs)

    def multiply(self, weighed: Weighed, blocks: Array, v: Float[Array, "rows pairs"]) -> Array:
        (weights, degrees), k = weighed, self.sizes.astype(v.dtype)
        kinds = self._present(weighed)

        def one_group(row: Array) -> tuple[Array, Array]:
            ca, cb = (couple(row, kinds, half) for half in jnp.split(v, 2))
            s = self.nodes.spread(self.nodes.total(cb))
            totals = incident_sum(s, self.pairs, self.edges)
            adjacent = incident_sum(weights * totals, self.edges, self.pairs) - degrees * s
            return degrees * s - cb, adjacent - (k - 1) * ca - (k - 2) * cb

        return for_each_row(one_group, blocks)

    def embed(self, weighed: Weighed, row: Array, v: Array) -> Float[Array, " nodes"]:
        return self.nodes.total(couple(row, self._present(weighed), v[len(row) :]))

    def _present(self, weighed: Weighed) -> Array:
        """The kinds, but none for a pair whose edges all have weight 0."""
        return jnp.where(weighed[1] != 0, self.kinds, 0)

    @staticmethod
    def assemble(kinds: EdgeClasses, weights: np.ndarray, blocks: np.ndarray) -> sp.sparray:
        kind, node, members = kinds.pairs
        of_node = sp.csr_array((np.ones(len(node)), (np.arange(len(node)), node)))
        degrees = sp.diags_array(members @ weights)
        adjacency = members @ sp.diags_array(weights) @ members.T - degrees
        c = coupling_matrix(blocks, (kind + 1) * (degrees.diagonal() != 0))

        def each_group(matrix: sp.sparray) -> sp.sparray:
            return sp.block_diag([matrix] * len(blocks), "csr")

        def own(offset: int) -> sp.sparray:
            return each_group(sp.diags_array(kinds.sizes[kind] - float(offset))) @ c

        s = each_group(of_node @ of_node.T) @ c
        top = [None, each_group(degrees) @ s - c]
        return sp.block_array([top, [-own(1), each_group(adjacency) @ s - own(2)]])
