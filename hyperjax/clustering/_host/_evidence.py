"""The evidence for a partition: how many nats it saves in describing the hypergraph.

That is the edges' log-likelihood given the groups, over that given the degrees alone, less the cost
of stating the groups and the parameters. A partition of a random hypergraph saves none.
"""

from functools import cached_property

import numpy as np
import scipy.sparse as sp
from scipy.special import entr, gammaln, rel_entr

from hyperjax.clustering._host._distinct import DistinctEdges
from hyperjax.networks import encode_integers


class Partition:
    """Hard labels for the nodes of some distinct edges, and their evidence under three affinities.

    Every affinity is degree-corrected, and has its own parameters in each class of edges.
    """

    def __init__(self, edges: DistinctEdges, labels: np.ndarray) -> None:
        self.edges, self.labels = edges, encode_integers(labels)[1]
        self.num_groups = int(self.labels.max()) + 1

    @property
    def stands_out(self) -> bool:
        """Whether any affinity saves nats."""
        return self.planted > 0 or self.polya > 0 or self.pairwise > 0

    @property
    def evidence(self) -> float:
        """The most that any affinity saves."""
        return max(self.planted, self.polya, self.pairwise)

    @property
    def entropy(self) -> float:
        """The entropy of a node's group, in nats."""
        return entr(np.bincount(self.labels) / len(self.labels)).sum()

    @property
    def density(self) -> float:
        """The links within groups, over the pairs of nodes there; at most 1, as for cliques."""
        sizes = np.bincount(self.labels)
        return min(2 * self._links @ self._within / max(sizes @ (sizes - 1), 1), 1)

    @cached_property
    def planted(self) -> float:
        """The evidence if a link of the projection has one rate within groups and one between."""
        p, u = self._within, self._by_chance
        return self._saving(self._links * (rel_entr(p, u) + rel_entr(1 - p, 1 - u)), 1)

    @cached_property
    def polya(self) -> float:
        """The evidence if an edge draws its members' groups from a Pólya urn.

        It sees the large edges that only lean to a group, of which the projection loses much.
        """
        edges, counts = self.edges, self._counts
        alpha = 1 / np.clip(self.couplings, 1e-5, 1 - 1e-6) - 1  # by the method of moments
        classes = edges.classes[counts.row]
        q = self._shares[classes, counts.col]
        draws = _log_rising(alpha[classes] * q, counts.data) - counts.data * np.log(q)
        totals = _log_rising(alpha[edges.classes], edges.sizes)
        return self._saving(np.bincount(classes, draws) - np.bincount(edges.classes, totals), 1)

    @cached_property
    def pairwise(self) -> float:
        """The evidence if a link has a rate for each pair of groups."""
        edges, counts, k = self.edges, self._counts, self.num_groups
        parameters = k * (k - 1) // 2
        if not 1 < parameters < edges.matrix.nnz // len(self._links):
            return self.planted  # the same affinity, or one that the edges cannot pay for
        each = counts.data / (edges.sizes[counts.row] - 1)
        rows = edges.classes[counts.row] * k + counts.col
        ends = sp.csr_array((each, (rows, counts.row)), (len(self._links) * k, counts.shape[0]))
        pairs = (ends @ counts).toarray().reshape(-1, k, k)
        pairs[:, range(k), range(k)] -= ends.sum(1).reshape(-1, k)  # each member with itself
        pairs = np.maximum(pairs, 0) / (2 * self._links[:, None, None])
        own = pairs.sum(2)
        information = rel_entr(pairs, own[:, :, None] * own[:, None]).sum((1, 2))
        return self._saving(self._links * information, parameters)

    @cached_property
    def couplings(self) -> np.ndarray:
        """Each class's assortativity: 1 if no edge is cut, and 0 if as many are as by chance."""
        return (self._within - self._by_chance) / (1 - self._by_chance)

    @property
    def coupling(self) -> float:
        """The mean of the classes' couplings, over the links."""
        return np.average(self.couplings, weights=self._links)

    @property
    def closed(self) -> np.ndarray:
        """A mask of the groups that no edge leaves."""
        counts = self._counts
        return np.bincount(counts.col, counts.data < self.edges.sizes[counts.row]) == 0

    def _saving(self, gains: np.ndarray, parameters: int) -> float:
        """Return the nats saved, given each class's gain in log-likelihood.

        A class counts only if it pays for its parameters. Stating the labels means stating the
        groups' sizes, and then who is in each (Zhang and Peixoto, 2020).
        """
        n, k = len(self.labels), self.num_groups
        if k == 1:
            return 0.0
        sizes = gammaln(n) - gammaln(k) - gammaln(n - k + 1)
        members = gammaln(n + 1) - gammaln(np.bincount(self.labels) + 1).sum() - gammaln(k + 1)
        return np.maximum(gains - parameters * self.edges.prices, 0).sum() - sizes - members

    @cached_property
    def _counts(self) -> sp.coo_array:
        """How many members each edge (row) has in each group (column)."""
        ones, n = np.ones(len(self.labels)), len(self.labels)
        members = sp.csr_array((ones, self.labels, np.arange(n + 1, dtype=np.int32)))
        return (self.edges.matrix.T @ members).tocoo()

    @cached_property
    def _links(self) -> np.ndarray:
        """Each class's number of links in the projection, where a member has one end of a link."""
        return self.edges.class_degrees.sum(1) / 2

    @cached_property
    def _within(self) -> np.ndarray:
        """The share of each class's links that lie within a group."""
        edges, counts = self.edges, self._counts
        ends = np.bincount(counts.row, counts.data * (counts.data - 1)) / (edges.sizes - 1)
        return np.minimum(np.bincount(edges.classes, ends) / (2 * self._links), 1)

    @cached_property
    def _shares(self) -> np.ndarray:
        """The groups' shares of each class's incidences."""
        degrees, k = self.edges.class_degrees.tocoo(), self.num_groups
        cells = degrees.row * k + self.labels[degrees.col]
        volumes = np.bincount(cells, degrees.data, degrees.shape[0] * k)
        return self.edges.shares(volumes.reshape(-1, k))

    @cached_property
    def _by_chance(self) -> np.ndarray:
        """The share of each class's links that the degrees alone would put within a group.

        No link joins a node to itself, which matters where a few hubs hold much of the volume.
        """
        loops = self.edges.class_degrees.power(2).sum(1) / (2 * self._links) ** 2
        return np.clip((np.sum(self._shares**2, 1) - loops) / (1 - loops), 1e-9, 1 - 1e-9)


def _log_rising(start: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """Return the logarithm of start (start + 1) … (start + steps − 1)."""
    return gammaln(start + steps) - gammaln(start)
