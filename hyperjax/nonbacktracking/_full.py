"""The full form of J, which acts on a vector v(e, i) with an entry for each incidence.

u(e, i) = Σ_{j ∈ e, j ≠ i} C_e v(e, j)        v(e, i) ← Σ_{f ∋ i} w_f u(f, i) − u(e, i)
"""

from typing import Any

import numpy as np
import scipy.sparse as sp
from jaxtyping import Array, Float

from hyperjax._kernels import IncidenceTables, column_of_entry
from hyperjax.nonbacktracking._edge_classes import (
    EdgeClasses,
    couple,
    coupling_matrix,
    for_each_row,
)


class Full(IncidenceTables):
    """J's products on the incidences. Classes are counted from 1, with 0 for none."""

    @classmethod
    def of(cls, classes: EdgeClasses) -> Full:
        return cls.build(classes.matrix, classes.of_edge + 1, classes.devices)

    def layout(self, classes: EdgeClasses, groups: int) -> Any:
        return self.solver_layout(classes.counts, groups)

    def weigh(self, weights: Any) -> Float[Array, " incidences"]:
        """Return the weight of each incidence's edge, which the products take."""
        return self.from_edges(weights)

    def multiply(self, weights: Array, blocks: Array, v: Float[Array, "groups n"]) -> Array:
        v = self.from_solver(v)

        def one_group(row: Array) -> tuple[Array]:
            u = self._received(row, v)
            return ((self.nodes.spread(self.nodes.total(weights * u)) - u) * (weights != 0),)

        return self.to_solver(for_each_row(one_group, blocks))

    def embed(self, weights: Array, row: Array, v: Array) -> Float[Array, " nodes"]:
        """Return Σ_f w_f u(f, i) for each node i, in the group that has this row of C."""
        return self.nodes.total(weights * self._received(row, self.from_solver(v)))

    def _received(self, row: Array, v: Array) -> Array:
        """Return u, in the group that has this row of C."""
        sent = couple(row, self.classes, v)
        return self.edges.spread(self.edges.total(sent)) - sent

    @staticmethod
    def assemble(classes: EdgeClasses, weights: np.ndarray, blocks: np.ndarray) -> sp.sparray:
        edges = column_of_entry(classes.matrix)

        def others(owners: np.ndarray, copies: np.ndarray) -> sp.sparray:
            """Return the matrix that sums over the other incidences with the same owner."""
            member = sp.csr_array((np.ones(len(owners)), (np.arange(len(owners)), owners)))
            matrix = member @ member.T @ sp.diags_array(copies) - sp.eye_array(len(owners))
            return sp.block_diag([matrix] * len(blocks), "csr")

        coupling = coupling_matrix(blocks, classes.of_edge[edges] + 1)
        within = others(edges, np.ones(len(edges)))
        present = sp.diags_array(np.tile(weights[edges] != 0, len(blocks)), dtype=float)
        return present @ others(classes.matrix.indices, weights[edges]) @ (coupling @ within)
