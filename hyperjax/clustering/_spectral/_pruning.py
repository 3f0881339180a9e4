"""The part of a hypergraph that a spectrum can speak for."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.sparse as sp

from hyperjax._kernels import host_components
from hyperjax.networks import Hypergraph, Names, first_copies
from hyperjax.nonbacktracking import EdgeClasses, bulk_radius

_FAR = 6  # times the median, for a hub or a giant edge
_FEW_GIANTS, _FEW_HUBS = 50, 10  # more than these are a part of the structure
_SMALL = 0.02  # of the largest component
_PROBED = 1000  # nodes, for how much their edges overlap


@dataclass(frozen=True, eq=False)
class Core:
    """Without hubs, giant edges, small components and repeats, which all add false outliers.

    Its edges have weight 1. Their true weights put them in up to three classes, and each size and
    class is a kind with a coupling of its own, so weights count as far as they are informative.
    """

    network: Hypergraph  # with every node
    kinds: EdgeClasses
    classes: np.ndarray  # of each kind, by weight
    weights: np.ndarray  # each kind's mean

    @classmethod
    def of(cls, h: Hypergraph) -> "Core | None":
        """None if no edge is left."""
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
        kept = counts[components[matrix.indices[matrix.indptr[:-1]]]] >= _SMALL * counts.max()
        matrix, weights = matrix[:, kept], weights[kept]

        classes = thirds(weights, np.diff(matrix.indptr))
        nodes, edges = (Names(np.arange(count)) for count in matrix.shape)
        kinds = EdgeClasses.of(matrix, classes)
        means = [
            np.bincount(kinds.of_edge, each) / np.bincount(kinds.of_edge)
            for each in (classes, weights)
        ]
        return cls(Hypergraph._from_matrix(matrix, nodes, edges, None, None), kinds, *means)

    @cached_property
    def degrees(self) -> np.ndarray:
        return np.bincount(self.kinds.matrix.indices, minlength=self.network.num_nodes)

    @cached_property
    def inside(self) -> np.ndarray:
        return np.flatnonzero(self.degrees)

    @cached_property
    def incidences(self) -> np.ndarray:
        """Of each kind."""
        return np.bincount(self.kinds.of_edge) * self.kinds.sizes

    @cached_property
    def branching(self) -> np.ndarray:
        return self.kinds.branching(np.ones(self.network.num_edges))

    @cached_property
    def steps(self) -> np.ndarray:
        """(k − 1) c_k: the mean number of ways on by each kind."""
        return self.incidences @ self.branching / self.incidences.sum()

    @cached_property
    def widening(self) -> float:
        """How many times wider the bulk is because edges overlap, as nested ones do.

        If pairs that share several edges multiply the variance by f, it is √f + √(f − 1). Chance,
        and the groups themselves, are allowed twice the overlap that the degrees would give.
        """
        matrix, probed = self.kinds.matrix, self.inside[:: len(self.inside) // _PROBED + 1]
        couplings = 1 / (np.diff(matrix.indptr) - 1)
        rows = sp.csr_array(matrix)[probed] @ sp.diags_array(couplings)
        degrees = self.degrees.astype(float)
        squares = np.sum((rows @ matrix.T).data ** 2) - np.sum(rows.sum(1) ** 2)
        by_chance = np.sum(degrees[probed] ** 2) * np.sum(degrees**2) / degrees.sum() ** 2
        excess = max((squares - 2 * by_chance) / rows.sum() - 1, 0)
        return np.sqrt(1 + excess) + np.sqrt(excess)

    def radius(self, couplings: np.ndarray) -> float:
        """Of the bulk of J, with a number for each kind's C."""
        return bulk_radius(self.branching, couplings[:, None, None])


def thirds(values: np.ndarray, amounts: np.ndarray) -> np.ndarray:
    """Up to three classes of neighbouring values, with about equal total amounts."""
    distinct, codes = np.unique(values, return_inverse=True)
    if len(distinct) <= 3:
        return codes
    shares = np.bincount(codes, amounts) / amounts.sum()
    return np.unique((3 * (np.cumsum(shares) - shares / 2)).astype(int), return_inverse=True)[1][
        codes
    ]


def distinct_edges(matrix: sp.csc_array, weights: np.ndarray) -> tuple[sp.csc_array, np.ndarray]:
    """One edge for each set of two or more members that has weight, and that weight."""
    kept = (weights > 0) & (np.diff(matrix.indptr) > 1)
    if not kept.any():
        return matrix[:, kept], weights[kept]
    matrix = matrix[:, kept]
    totals = np.bincount(first_copies(matrix), weights[kept], kept.sum())
    return matrix[:, totals > 0], totals[totals > 0]


def _far(counts: np.ndarray) -> np.ndarray:
    """Which degrees, or sizes, are far above that of the median incidence."""
    return counts > _FAR * np.quantile(counts, 0.5, weights=counts, method="inverted_cdf")
