"""Pruning a hypergraph of the parts that would put false outliers in its spectrum."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.sparse as sp

from hyperjax._kernels import host_components
from hyperjax.clustering._host._distinct import distinct_edges, thirds
from hyperjax.networks import Hypergraph, Names
from hyperjax.nonbacktracking import EdgeClasses, bulk_radius

_FAR = 6  # a hub's degree, or a giant edge's size, is over this many times the median
_FEW_GIANTS, _FEW_HUBS = 50, 10  # if there are more than these, they may be real structure
SMALL_COMPONENT = 0.02  # a component under this share of the largest is pruned
_PROBED = 1000  # the overlap of the edges is measured at about this many nodes


@dataclass(frozen=True, eq=False)
class Pruned:
    """A hypergraph without its hubs, giant edges, small components and repeated edges.

    Its edges have weight 1. Their true weights sort them into up to three tiers, and each size and
    tier is an edge class with its own coupling, so weights count as far as they are informative.
    """

    classes: EdgeClasses  # its matrix keeps every node, even those that are left in no edge
    tiers: np.ndarray  # each class's tier of weights
    weights: np.ndarray  # each class's mean weight

    @classmethod
    def of(cls, h: Hypergraph) -> Pruned | None:
        """Prune a hypergraph. Return None if no edge is left."""
        matrix, weights = distinct_edges(h._matrix, np.asarray(h.edge_weights, float))
        if matrix.nnz:
            degrees = matrix.sum(1)
            hubs, giants = _far(degrees), _far(np.diff(matrix.indptr))
            hubs &= hubs.sum() <= _FEW_HUBS or 3 * degrees[hubs].sum() < matrix.nnz
            giants &= giants.sum() <= _FEW_GIANTS
            if hubs.any() or giants.any():
                matrix = sp.csc_array(matrix.multiply(~hubs[:, None]))
                matrix.eliminate_zeros()
                matrix, weights = distinct_edges(matrix, weights * ~giants)
        if matrix.nnz == 0:
            return None
        components = host_components(matrix)
        counts = np.bincount(components)
        kept = (
            counts[components[matrix.indices[matrix.indptr[:-1]]]] >= SMALL_COMPONENT * counts.max()
        )
        matrix, weights = matrix[:, kept], weights[kept]

        tiers = thirds(weights, np.diff(matrix.indptr))
        classes = EdgeClasses.of(matrix, tiers)
        means = [
            np.bincount(classes.of_edge, each) / np.bincount(classes.of_edge)
            for each in (tiers, weights)
        ]
        return cls(classes, *means)

    @cached_property
    def network(self) -> Hypergraph:
        nodes, edges = (Names(np.arange(count)) for count in self.classes.matrix.shape)
        return Hypergraph._from_matrix(self.classes.matrix, nodes, edges, None, None)

    @cached_property
    def degrees(self) -> np.ndarray:
        return np.bincount(self.classes.matrix.indices, minlength=self.classes.matrix.shape[0])

    @cached_property
    def inside(self) -> np.ndarray:
        """The nodes that still have an edge."""
        return np.flatnonzero(self.degrees)

    @cached_property
    def incidences(self) -> np.ndarray:
        """The number of incidences in each class."""
        return np.bincount(self.classes.of_edge) * self.classes.sizes

    @cached_property
    def loops(self) -> sp.csr_array:
        """How often chance would pair each node (row) with itself in each class (column)."""
        edges = np.arange(len(self.classes.of_edge) + 1)
        of_edge = sp.csr_array((np.ones(len(edges) - 1), self.classes.of_edge, edges))
        return sp.csr_array((self.classes.matrix @ of_edge).power(2) / self.incidences)

    @cached_property
    def branching(self) -> np.ndarray:
        return self.classes.branching(np.ones(self.classes.matrix.shape[1]))

    @cached_property
    def steps(self) -> np.ndarray:
        """The mean number of next steps of a walk along each class, (k − 1) c_k."""
        return self.incidences @ self.branching / self.incidences.sum()

    @cached_property
    def widening(self) -> float:
        """How many times wider the bulk is because edges overlap, as nested ones do.

        If pairs that share several edges multiply the variance by f, it is √f + √(f − 1). Up to
        twice the overlap that the degrees would give is put down to chance and to the groups.
        """
        matrix, probed = self.classes.matrix, self.inside[:: len(self.inside) // _PROBED + 1]
        couplings = 1 / (np.diff(matrix.indptr) - 1)
        rows = sp.csr_array(matrix)[probed] @ sp.diags_array(couplings)
        degrees = self.degrees.astype(float)
        squares = np.sum((rows @ matrix.T).data ** 2) - np.sum(rows.sum(1) ** 2)
        by_chance = np.sum(degrees[probed] ** 2) * np.sum(degrees**2) / degrees.sum() ** 2
        excess = max((squares - 2 * by_chance) / rows.sum() - 1, 0)
        return np.sqrt(1 + excess) + np.sqrt(excess)

    def radius(self, couplings: np.ndarray) -> float:
        """Return the radius of J's bulk, where each class's C is the number in `couplings`."""
        return bulk_radius(self.branching, couplings[:, None, None])


def _far(counts: np.ndarray) -> np.ndarray:
    """Return which degrees, or sizes, are far above that of the median incidence."""
    return counts > _FAR * np.quantile(counts, 0.5, weights=counts, method="inverted_cdf")
