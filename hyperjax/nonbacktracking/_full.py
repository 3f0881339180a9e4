"""J itself, on a vector v(e, i) for each incidence."""

from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from jaxtyping import Array, Float, Int

from hyperjax._arrays import array_module, pad
from hyperjax.networks._grouping import Grouping
from hyperjax.networks._tables import Shape, round_up
from hyperjax.nonbacktracking._kinds import Kinds, couple, coupling_matrix, for_each_row


class Full(NamedTuple):
    nodes: Grouping
    edges: Grouping
    kinds: Int[Array, " incidences"]  # counted from 1, with 0 for none

    @classmethod
    def of(cls, kinds: Kinds) -> "Full":
        (num_nodes, num_edges), edges = kinds.matrix.shape, kinds.edge_of_incidence
        capacity = Shape(round_up(len(edges)), 1, 1, 0).capacity
        return cls(
            Grouping.of(kinds.matrix.indices, num_nodes, capacity),
            Grouping.of(edges, num_edges, capacity),
            pad(kinds.of_edge[edges] + 1, capacity),
        )

    @staticmethod
    def grid(kinds: Kinds) -> tuple[int, int]:
        """The rows for each group, and their length."""
        return 1, kinds.matrix.nnz

    def weigh(self, weights: Any) -> Float[Array, " incidences"]:
        """What the products need of the edges' weights."""
        weights, edges = pad(weights, self.edges.groups.capacity), self.edges.items.head
        xp = array_module(weights, edges)
        return pad(xp.asarray(weights)[xp.asarray(edges)[0]], len(self.kinds))

    def multiply(self, weights: Array, blocks: Array, v: Float[Array, "groups n"]) -> Array:
        def one_group(row: Array) -> tuple[Array]:
            u = self._received(row, v)
            return ((self.nodes.spread(self.nodes.total(weights * u)) - u) * (weights != 0),)

        return for_each_row(one_group, blocks)

    def embed(self, weights: Array, row: Array, v: Array) -> Float[Array, " nodes"]:
        return self.nodes.total(weights * self._received(row, v))

    def _received(self, row: Array, v: Array) -> Array:
        sent = couple(row, self.kinds, v)
        return self.edges.spread(self.edges.total(sent)) - sent

    @staticmethod
    def assemble(kinds: Kinds, weights: np.ndarray, blocks: np.ndarray) -> sp.sparray:
        edges = kinds.edge_of_incidence

        def others(owners: np.ndarray, copies: np.ndarray) -> sp.sparray:
            member = sp.csr_array((np.ones(len(owners)), (np.arange(len(owners)), owners)))
            matrix = member @ member.T @ sp.diags_array(copies) - sp.eye_array(len(owners))
            return sp.block_diag([matrix] * len(blocks), "csr")

        coupling = coupling_matrix(blocks, kinds.of_edge[edges] + 1)
        within = others(edges, np.ones(len(edges)))
        present = sp.diags_array(np.tile(weights[edges] != 0, len(blocks)), dtype=float)
        return present @ others(kinds.matrix.indices, weights[edges]) @ (coupling @ within)
