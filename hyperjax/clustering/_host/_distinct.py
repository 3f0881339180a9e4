"""A hypergraph as the host's clusterings see it: each distinct edge once, in a class."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import scipy.sparse as sp

from hyperjax._kernels import column_of_entry, host_components
from hyperjax.clustering._host._projection import Projection
from hyperjax.networks import Hypergraph, encode_integers, first_copies

_PSEUDO_EDGES = 10  # a class's shares of the groups are shrunk to the overall ones by this many
_FEW_EDGES = 100
_WEDGES = 5000  # the size of the sample in `closure`


@dataclass(frozen=True, eq=False)
class DistinctEdges:
    """The distinct edges that join nodes, on the nodes that they join.

    A class holds the edges of about one size and one tier of weights. Each class has its own
    coupling, so sizes and weights count only as far as they are informative.
    """

    nodes: np.ndarray  # each row's position among the hypergraph's nodes
    matrix: sp.csc_array  # the incidences, in float32
    weights: np.ndarray  # tempered
    classes: np.ndarray

    @classmethod
    def of(cls, h: Hypergraph) -> DistinctEdges | None:
        """Return the hypergraph's distinct edges, or None if none joins two nodes."""
        matrix, weights = distinct_edges(h._matrix, np.asarray(h.edge_weights, float))
        if matrix.nnz == 0:
            return None
        sizes = np.diff(matrix.indptr)
        # Sizes with few edges share a class with others in the same half of an octave.
        half_octaves = np.round(2 * np.log2(sizes)).astype(int)
        kinds = np.where(np.bincount(sizes)[sizes] < _FEW_EDGES, -half_octaves, sizes)
        classes = 3 * kinds + thirds(weights, sizes)
        return cls._on_own_nodes(np.arange(h.num_nodes), matrix, tempered(weights), classes)

    @classmethod
    def _on_own_nodes(
        cls, nodes: np.ndarray, matrix: sp.csc_array, weights: np.ndarray, classes: np.ndarray
    ) -> DistinctEdges:
        used, rows = encode_integers(matrix.indices)
        entries = np.ones(matrix.nnz, np.float32), rows, matrix.indptr
        matrix = sp.csc_array(entries, (len(used), len(weights)))
        return cls(nodes[np.asarray(used)], matrix, weights, encode_integers(classes)[1])

    def within(self, kept: np.ndarray) -> DistinctEdges:
        """Return the edges among the `kept` nodes, a mask of whole components."""
        if kept.all():
            return self
        edges = kept[self.matrix.indices[self.matrix.indptr[:-1]]]
        parts = self.matrix[:, edges], self.weights[edges], self.classes[edges]
        return self._on_own_nodes(self.nodes, *parts)

    def among(self, members: np.ndarray) -> DistinctEdges | None:
        """Return the edges cut down to these rows, in one class, or None if none joins two."""
        rows = self._by_node[members]
        used, columns = np.unique(rows.indices, return_inverse=True)
        matrix = sp.csr_array((rows.data, columns, rows.indptr), (len(members), len(used))).tocsc()
        matrix, weights = distinct_edges(matrix, self.weights[used])
        if matrix.nnz == 0:
            return None
        return self._on_own_nodes(self.nodes[members], matrix, weights, np.zeros(len(weights), int))

    def scaled(self, factors: np.ndarray) -> DistinctEdges:
        """Return the edges with each class's weights multiplied by its factor."""
        return replace(self, weights=self.weights * factors[self.classes])

    @property
    def num_nodes(self) -> int:
        return len(self.nodes)

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.diff(self.matrix.indptr)

    @cached_property
    def owners(self) -> np.ndarray:
        """The edge of each incidence."""
        return column_of_entry(self.matrix)

    @cached_property
    def _by_node(self) -> sp.csr_array:
        return sp.csr_array(self.matrix)

    @cached_property
    def components(self) -> np.ndarray:
        return encode_integers(host_components(self.matrix))[1]

    @cached_property
    def class_degrees(self) -> sp.csr_array:
        """How many edges of each class (row) each node (column) is in."""
        edges = np.arange(len(self.classes) + 1)
        of_edge = sp.csc_array((np.ones(len(self.classes)), self.classes, edges))
        return sp.csr_array(of_edge @ self.matrix.T)

    @cached_property
    def class_sizes(self) -> np.ndarray:
        """The mean size of each class's edges."""
        return np.bincount(self.classes, self.sizes) / np.bincount(self.classes)

    @cached_property
    def prices(self) -> np.ndarray:
        """The BIC's price, in nats, for one parameter of each class."""
        return np.log1p(np.bincount(self.classes, self.sizes / 2)) / 2

    def by_size(self, couplings: np.ndarray) -> dict[int, float]:
        """Return each size's weighted mean of its classes' couplings."""
        sizes, codes = encode_integers(self.sizes)
        totals = np.bincount(codes, self.weights * couplings[self.classes])
        return dict(zip(sizes, totals / np.bincount(codes, self.weights), strict=True))

    def shares(self, volumes: np.ndarray) -> np.ndarray:
        """Return the groups' shares of each class, from their incidences by class and group."""
        overall = (volumes.sum(0) + 1e-3) / volumes.sum()
        volumes = volumes + _PSEUDO_EDGES * self.class_sizes[:, None] * overall
        return volumes / volumes.sum(1, keepdims=True)

    def closure(self, rng: np.random.Generator) -> tuple[float, float]:
        """Return how often two neighbours of a node, by different edges, are or meet each other.

        The second number is what the degrees alone would give. Both come from the half of a sample
        where that is lower, since hubs meet by chance.
        """
        rows, matrix = self._by_node, self.matrix
        counts = np.diff(rows.indptr)
        centres = matrix.indices[rng.integers(matrix.nnz, size=_WEDGES)]
        if len(centres := centres[counts[centres] > 1]) == 0:
            return 0.0, 0.0
        first = rng.integers(counts[centres])
        second = (first + rng.integers(1, counts[centres])) % counts[centres]
        ends = []
        for turn in first, second:
            edges = rows.indices[rows.indptr[centres] + turn]
            at = matrix.indptr[edges] + rng.integers(self.sizes[edges] - 1)
            ends.append(matrix.indices[at + (matrix.indices[at] >= centres)])  # skip the centre
        neighbours = matrix @ (self.sizes - 1.0)
        by_chance = -np.expm1(-neighbours[ends[0]] * neighbours[ends[1]] / neighbours.sum())
        rare = by_chance <= np.median(by_chance)
        closed = rows[ends[0][rare]].multiply(rows[ends[1][rare]]).sum(1) > 0
        return closed.mean(), by_chance[rare].mean()

    @cached_property
    def degrees(self) -> np.ndarray:
        """The weighted degrees, as a column. They are also those of the projection."""
        return (self.matrix @ self.weights.astype(np.float32))[:, None]

    @cached_property
    def projection(self) -> Projection:
        return Projection.of(self.matrix, self.weights)


def distinct_edges(matrix: sp.csc_array, weights: np.ndarray) -> tuple[sp.csc_array, np.ndarray]:
    """Merge repeated edges, adding their weights, and drop those of size 1 or of weight 0."""
    kept = (weights > 0) & (np.diff(matrix.indptr) > 1)
    if not kept.any():
        return matrix[:, kept], weights[kept]
    matrix = matrix if kept.all() else matrix[:, kept]
    totals = np.bincount(first_copies(matrix), weights[kept], kept.sum())
    return matrix[:, totals > 0], totals[totals > 0]


def tempered(weights: np.ndarray) -> np.ndarray:
    """Return log₂(1 + w / median), so that no few heavy edges outweigh the rest.

    The floor keeps a node whose edges are all very light within float32's range.
    """
    return np.maximum(np.logaddexp2(0, np.log2(weights) - np.log2(np.median(weights))), 1e-6)


def thirds(values: np.ndarray, amounts: np.ndarray) -> np.ndarray:
    """Cut the values into up to three tiers of about equal total amount, and return the codes."""
    distinct, codes = np.unique(values, return_inverse=True)
    if len(distinct) <= 3:
        return codes
    shares = np.bincount(codes, amounts) / amounts.sum()
    tiers = (3 * (np.cumsum(shares) - shares / 2)).astype(int)
    return np.unique(tiers, return_inverse=True)[1][codes]
