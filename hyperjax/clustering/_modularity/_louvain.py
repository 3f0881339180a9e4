"""Louvain, on all-or-nothing modularity and on the clique projection."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple, cast

import numpy as np

from hyperjax._utilities import Summary, generator, interruptible, positive, progress
from hyperjax.clustering._host._distinct import DistinctEdges
from hyperjax.clustering._host._evidence import Partition
from hyperjax.clustering._modularity._estimate import ModularityEdges
from hyperjax.clustering._modularity._modularity import (
    betas_at,
    objective,
    penalty_terms,
    values_at,
)
from hyperjax.clustering._modularity._moves import Level, cluster_projection, descend
from hyperjax.clustering._result import BY_CHANCE, Clustering, group_sizes, require_clusterable
from hyperjax.networks import Hypergraph

_MOST_ROUNDS = 20
_PROGRESS = 1e-2  # a proposal that adds less than this share to the score is not tried again


@dataclass(frozen=True, eq=False, repr=False)
class LouvainClustering(Clustering):
    """A `Clustering`, with what it minimised.

    Attributes:
        objective: From `louvain`, Q at `beta` and `gamma`. From `clique_louvain`, Q of the
            projection over its total weight, which is 1 less Newman's modularity.
        beta, gamma: As they were given, or else as estimated from the labels, in the form that
            `modularity` takes. None stands for its default.
    """

    objective: float
    beta: Any = None
    gamma: Any = None

    @cached_property
    def detected(self) -> bool:  # type: ignore[override]
        """Whether the groups describe the edges in fewer nats than the degrees do alone."""
        edges = _distinct(self.network)
        return bool(Partition(edges, self.labels[edges.nodes]).stands_out)

    def _summary(self) -> Summary:
        count = self.num_groups
        title = f"Clustering of {len(self.labels):,} nodes into {count:,} group{'s' * (count > 1)}"
        lines = [f"by Louvain, with objective {self.objective:.6g}"]
        if count > 1 and not self.detected:
            lines.append(BY_CHANCE)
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
    `estimate_modularity`. A weight w then counts as log₂(1 + w / median), so that no few heavy
    edges decide the groups. It finds their number, and splits noise too, with `detected` false.

    If `beta` or `gamma` is given, both stay fixed, the other at `modularity`'s default. Only then
    do the weights count in full, and may a node leave to stand alone, which lowers Q for any node
    whose edges are all cut.

    >>> import hyperjax as hj
    >>> h, _ = hj.blockmodel.planted({2: 8, 3: 8}, {2: 0.8, 3: 0.8}, 3).sample(300)
    >>> hj.clustering.louvain(h)
    Clustering of 300 nodes into 3 groups
      sizes: ...
      by Louvain, with objective ...
    """
    edges, rng = ModularityEdges.of(h), generator(seed)
    require_clusterable(h, beta, gamma)
    if beta is None and gamma is None:
        distinct, labels = _distinct(h), np.zeros(h.num_nodes, int)
        labels[distinct.nodes] = louvain_labels(distinct, rng)
        beta, gamma, _ = edges.estimate(labels)
    else:
        labels = LouvainSearch(edges, rng, (beta, gamma), partial(objective, h)).run().labels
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


def louvain_labels(edges: DistinctEdges, rng: np.random.Generator) -> np.ndarray:
    """Return Louvain's labels, with β and γ estimated, on the edges' tempered weights."""
    return LouvainSearch(ModularityEdges.weighted(edges.matrix, edges.weights), rng).run().labels


def _distinct(h: Hypergraph) -> DistinctEdges:
    """Return the distinct edges of a hypergraph that `ModularityEdges` has accepted."""
    return cast(DistinctEdges, DistinctEdges.of(h))


def _result(
    h: Hypergraph, edges: ModularityEdges, labels: np.ndarray, *rest: Any
) -> LouvainClustering:
    plain = Clustering.of(h, np.where(edges.shares > 0, labels, -1), np.zeros(0))
    return LouvainClustering(plain.labels, plain.placed, plain.strengths, h, *rest)


class Fit(NamedTuple):
    """The labels at which Louvain's moves ended."""

    labels: np.ndarray
    score: float  # −Q if β and γ are fixed, and otherwise the gain in log-likelihood
    following: tuple[Any, Any]  # the β and γ for the next moves


@dataclass(frozen=True)
class LouvainSearch:
    """The outer loop of `louvain`, which restarts the moves and estimates β and γ again."""

    edges: ModularityEdges
    rng: np.random.Generator
    fixed: tuple[Any, Any] | None = None  # β and γ, unless they are estimated
    objective: Any = None  # with `fixed`, the function that gives Q from the labels, β and γ

    def run(self) -> Fit:
        """Return the best fit, after trying each kind of proposal until it stops helping."""
        # One flattening counts every pair alike, and the other keeps the degrees, so that giant
        # edges do not dominate it. Which sizes carry the groups is not known yet.
        edges = self.edges
        flattenings = [edges.weights / (edges.lengths - 1), edges.weights][: len(edges.sizes)]
        starts = (
            cluster_projection(edges.matrix, each, self.rng, passes=1) for each in flattenings
        )
        best = max(map(self._fit, starts), key=lambda fit: fit.score)
        proposals = [self._coarsened, self._split, self._continued]
        for _ in progress("louvain", range(_MOST_ROUNDS)):
            for propose in list(proposals):
                fit = propose(best)
                # With estimates, a single group scores 0, so a rise below 0 is no progress.
                record = best.score if self.fixed else max(best.score, 0)
                if not fit.score - record > _PROGRESS * abs(record):
                    proposals.remove(propose)
                best = fit if fit.score > record else best
            if not proposals:
                break
        return best

    def _continued(self, fit: Fit) -> Fit:
        """Propose more moves from the same labels, with β and γ estimated from them."""
        return self._fit(fit.labels)

    def _split(self, fit: Fit) -> Fit:
        """Propose a start from the clusters within each group, since no move splits a group."""
        if not self.fixed and fit.score <= 0:  # there are too many groups already
            return fit
        weights = self.edges.weights / (self.edges.lengths - 1)
        pieces = cluster_projection(self.edges.matrix, weights, self.rng, 1, fit.labels, passes=1)
        return self._fit(pieces) if self.fixed else self._rescaled(pieces, fit, 2)

    def _coarsened(self, fit: Fit) -> Fit:
        """Propose fewer groups, by halving the penalty for one pass."""
        return self._rescaled(fit.labels, fit, 1 / 2)

    def _rescaled(self, start: np.ndarray, fit: Fit, factor: float) -> Fit:
        """Make one pass with the penalty scaled by `factor`, and fit from where that ends.

        Without the scaling, the estimates would tend to confirm the groups that they came from.
        """
        level = self._level(*fit.following)
        return self._fit(descend(replace(level, deltas=factor * level.deltas), start, self.rng, 1))

    def _fit(self, start: np.ndarray) -> Fit:
        """Run the moves from these labels, with β and γ fixed or estimated from them."""
        beta, gamma = self.fixed or self.edges.estimate(start)[:2]
        labels = descend(self._level(beta, gamma), start, self.rng)
        if self.fixed:
            return Fit(labels, -float(self.objective(labels, beta, gamma)), self.fixed)
        beta, gamma, score = self.edges.estimate(labels)
        return Fit(labels, score, (beta, gamma))

    def _level(self, beta: Any, gamma: Any) -> Level:
        """Return the objective Q for this β and γ, in the form that the moves take."""
        edges = self.edges
        weights = edges.weights * betas_at(beta, edges.lengths)
        sizes, deltas = edges.sizes, edges.by_size(weights)
        if gamma is not None:
            total = edges.weights @ edges.lengths
            sizes, factors, units = penalty_terms(beta, gamma, total)
            values_at(sizes, factors, edges.sizes, True, "gamma")
            with np.errstate(over="ignore", invalid="ignore"):
                deltas = np.where(factors == 0, 0, factors * (total / units) ** sizes)
            if (overflows := ~(abs(deltas) < 1e290)).any():
                raise ValueError(
                    f"β_k γ_k V^k overflows for size {sizes[overflows][0]}: γ_k is on the scale of "
                    "V^−k, with V the total volume, so give gamma as a hj.clustering.Penalty"
                )
        # Q falls if a node whose edges are all cut stands alone, as half the nodes may be.
        may_open = self.fixed is not None
        return Level(edges.matrix, weights, edges.shares, sizes, deltas, False, may_open)
