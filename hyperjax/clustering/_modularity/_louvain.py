"""Louvain, on all-or-nothing modularity and on the clique projection."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from hyperjax._utilities import Summary, generator, interruptible, positive
from hyperjax.clustering._modularity._estimate import ModularityEdges
from hyperjax.clustering._modularity._louvain_search import LouvainSearch
from hyperjax.clustering._modularity._modularity import objective
from hyperjax.clustering._modularity._moves import Level, cluster_projection
from hyperjax.clustering._result import Clustering, group_sizes, require_clusterable
from hyperjax.networks import Hypergraph


@dataclass(frozen=True, eq=False, repr=False)
class LouvainClustering(Clustering):
    """A `Clustering`, with what it minimised.

    Attributes:
        objective: From `louvain`, Q at `beta` and `gamma`. From `clique_louvain`, Q of the
            projection over its total weight, which is 1 less Newman's modularity.
        beta, gamma: Those of the last moves, as `modularity` takes them. None is its default.
    """

    objective: float
    beta: Any = None
    gamma: Any = None

    def _summary(self) -> Summary:
        count = self.num_groups
        title = f"Clustering of {len(self.labels):,} nodes into {count:,} group{'s' * (count > 1)}"
        lines = [f"by Louvain, with objective {self.objective:.6g}"]
        if unplaced := np.sum(~self.placed):
            lines.append(
                f"in no edge with another, and so put in group 0: {unplaced:,} of the nodes"
            )
        return Summary(title, [group_sizes(self.node_names, self.labels, range(count))], lines)


@interruptible()
def louvain(
    h: Hypergraph, *, beta: Any = None, gamma: Any = None, seed: Any = 0
) -> LouvainClustering:
    """Minimise `modularity` by Louvain's moves (Chodrow, Veldt and Benson, 2021).

    It starts from a clustering of the clique flattening, and alternates the moves with
    `estimate_modularity`. It finds the number of groups, and finds groups in noise too.

    If `beta` or `gamma` is given, both stay fixed, the other at `modularity`'s default. Only then
    may a node leave to stand alone, which lowers Q for any node whose edges are all cut.

    >>> import hyperjax as hj
    >>> h, _ = hj.blockmodel.planted({2: 8, 3: 8}, {2: 0.8, 3: 0.8}, 3).sample(300)
    >>> hj.clustering.louvain(h)
    Clustering of 300 nodes into 3 groups
      sizes: ...
      by Louvain, with objective ...
    """
    edges, rng = ModularityEdges.of(h), generator(seed)
    require_clusterable(h, beta, gamma)
    fixed = None if beta is None and gamma is None else (beta, gamma)
    labels, beta, gamma, *_ = LouvainSearch(h, edges, rng, fixed).run()
    return _result(h, edges, labels, float(objective(h, labels, beta, gamma)), beta, gamma)


@interruptible()
def clique_louvain(h: Hypergraph, *, resolution: Any = 1.0, seed: Any = 0) -> LouvainClustering:
    """Maximise Newman's modularity of the clique projection (Blondel and others, 2008).

    That is Σ_s (A_s / V − resolution · (vol_s / V)²), where A[i, j] = Σ_{e ∋ i, j} w_e is never
    assembled, A_s is its sum within group s, and the volumes are its own.

    >>> import hyperjax as hj
    >>> h = hj.Hypergraph.from_edges([["a", "b", "c"], ["c", "d"], ["d", "e", "f"]])
    >>> result = hj.clustering.clique_louvain(h)
    >>> result.labels.tolist(), round(1 - result.objective, 4)
    ([0, 0, 0, 1, 1, 1], 0.3571)
    """
    edges, rng = ModularityEdges.of(h), generator(seed)
    require_clusterable(h, resolution)
    resolution = float(positive(resolution, "resolution"))
    labels = cluster_projection(edges.matrix, edges.weights, rng, resolution)
    whole = np.zeros(h.num_nodes, int)
    groups = Level.of_projection(edges.matrix, edges.weights, resolution, whole).merged(labels)
    cut = (groups.matrix.sum(0) ** 2 - groups.matrix.power(2).sum(0)) @ groups.weights
    volume = edges.weights @ (edges.lengths * (edges.lengths - 1.0))
    return _result(h, edges, labels, float(cut / volume + resolution * np.sum(groups.shares**2)))


def _result(
    h: Hypergraph, edges: ModularityEdges, labels: np.ndarray, *rest: Any
) -> LouvainClustering:
    plain = Clustering.of(h, np.where(edges.shares > 0, labels, -1), np.zeros(0))
    return LouvainClustering(plain.labels, plain.placed, plain.strengths, h, *rest)
