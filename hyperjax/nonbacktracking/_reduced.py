"""The reduced form J′, on vectors a and b over the (class, node) pairs. A class is usually a size.

s = Σ_k C_k b_k       a_k ← D_k s − C_k b_k       b_k ← A_k s − (k−1) C_k a_k − (k−2) C_k b_k
"""

from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
import scipy.sparse as sp
from jaxtyping import Array, Float, Int

from hyperjax._kernels import NeighbourTable, Segments, incident_sum, pad_for, sides_on
from hyperjax._utilities import pad
from hyperjax.nonbacktracking._edge_classes import (
    EdgeClasses,
    couple,
    coupling_matrix,
    for_each_row,
)
from hyperjax.solvers import Layout

type Weighed = tuple[Float[Array, " edges"], Float[Array, " pairs"]]  # the weights W and degrees D


class Reduced(NamedTuple):
    """The products of J′, on the incidence matrix of the pairs and the edges."""

    nodes: Segments  # the pairs, grouped by node
    pairs: NeighbourTable
    edges: NeighbourTable
    classes: Int[Array, " pairs"]  # counted from 1
    sizes: Int[Array, " pairs"]

    @classmethod
    def of(cls, classes: EdgeClasses) -> Reduced:
        pair_class, node, members = classes.pairs
        pairs, edges = sides_on(classes.devices, members)
        by_pair = (
            pad(each, pairs.capacity, np.int32)
            for each in (pair_class + 1, classes.sizes[pair_class])
        )
        return cls(
            Segments.of(node, classes.matrix.shape[0], pairs.capacity), pairs, edges, *by_pair
        )

    def layout(self, classes: EdgeClasses, groups: int) -> Layout:
        return Layout.of(len(classes.pairs[0]), len(self.classes), 2 * groups)

    def weigh(self, weights: Any) -> Weighed:
        """Return the padded weights and each pair's weighted degree, which the products take."""
        weights = pad_for(self.edges, weights)
        return weights, incident_sum(weights, self.edges, self.pairs)

    def multiply(self, weighed: Weighed, blocks: Array, v: Float[Array, "rows pairs"]) -> Array:
        (weights, degrees), k = weighed, self.sizes.astype(v.dtype)
        classes = self._present(weighed)

        def one_group(row: Array) -> tuple[Array, Array]:
            ca, cb = (couple(row, classes, half) for half in jnp.split(v, 2))
            s = self.nodes.spread(self.nodes.total(cb))
            totals = incident_sum(s, self.pairs, self.edges)
            adjacent = incident_sum(weights * totals, self.edges, self.pairs) - degrees * s
            return degrees * s - cb, adjacent - (k - 1) * ca - (k - 2) * cb

        return for_each_row(one_group, blocks)

    def embed(self, weighed: Weighed, row: Array, v: Array) -> Float[Array, " nodes"]:
        """Return s for each node, in the group that has this row of C."""
        b = v.reshape(-1, self.pairs.capacity)[len(row) :]
        return self.nodes.total(couple(row, self._present(weighed), b))

    def _present(self, weighed: Weighed) -> Array:
        """Return each pair's class, or 0 if all its edges have weight 0."""
        return jnp.where(weighed[1] != 0, self.classes, 0)

    @staticmethod
    def assemble(classes: EdgeClasses, weights: np.ndarray, blocks: np.ndarray) -> sp.sparray:
        pair_class, node, members = classes.pairs
        of_node = sp.csr_array((np.ones(len(node)), (np.arange(len(node)), node)))
        degrees = sp.diags_array(members @ weights)
        adjacency = members @ sp.diags_array(weights) @ members.T - degrees
        c = coupling_matrix(blocks, (pair_class + 1) * (degrees.diagonal() != 0))

        def each_group(matrix: sp.sparray) -> sp.sparray:
            return sp.block_diag([matrix] * len(blocks), "csr")

        def own(offset: int) -> sp.sparray:
            return each_group(sp.diags_array(classes.sizes[pair_class] - float(offset))) @ c

        s = each_group(of_node @ of_node.T) @ c
        top = [None, each_group(degrees) @ s - c]
        return sp.block_array([top, [-own(1), each_group(adjacency) @ s - own(2)]])
