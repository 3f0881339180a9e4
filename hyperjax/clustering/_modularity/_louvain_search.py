"""The search over starts and estimates that `louvain` runs around the moves."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from hyperjax._utilities import progress
from hyperjax.clustering._modularity._estimate import ModularityEdges
from hyperjax.clustering._modularity._modularity import objective
from hyperjax.clustering._modularity._moves import Level, cluster_projection, descend
from hyperjax.clustering._modularity._parameters import betas_at, look_up, penalty_terms
from hyperjax.networks import Hypergraph

_MOST_ROUNDS = 20
_PROGRESS = 1e-2  # a proposal that adds less than this share to the score is not tried again


class Fit(NamedTuple):
    """Labels at which the moves ended, under this β and γ."""

    labels: np.ndarray
    beta: Any
    gamma: Any
    score: float  # higher is better
    following: tuple[Any, Any]  # the β and γ for the next moves


@dataclass(frozen=True)
class LouvainSearch:
    h: Hypergraph
    edges: ModularityEdges
    rng: np.random.Generator
    fixed: tuple[Any, Any] | None  # β and γ, unless they are estimated

    def run(self) -> Fit:
        # One flattening counts every pair alike, and the other keeps the degrees, so that giant
        # edges do not rule it. Which sizes carry the groups is not known yet.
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
                # One group scores 0 with estimates. Below that, to improve is only to approach it.
                record = best.score if self.fixed else max(best.score, 0)
                if not fit.score - record > _PROGRESS * abs(record):
                    proposals.remove(propose)
                best = fit if fit.score > record else best
            if not proposals:
                break
        return best

    def _continued(self, fit: Fit) -> Fit:
        return self._fit(fit.labels)

    def _split(self, fit: Fit) -> Fit:
        """No move splits a group, so this starts from each group's own clusters."""
        if not self.fixed and fit.score <= 0:  # there are too many groups already
            return fit
        weights = self.edges.weights / (self.edges.lengths - 1)
        pieces = cluster_projection(self.edges.matrix, weights, self.rng, 1, fit.labels, passes=1)
        return self._fit(pieces) if self.fixed else self._rescaled(pieces, fit, 2)

    def _coarsened(self, fit: Fit) -> Fit:
        return self._rescaled(fit.labels, fit, 1 / 2)

    def _rescaled(self, start: np.ndarray, fit: Fit, factor: float) -> Fit:
        """Estimates tend to confirm the groups that they came from, so this scales the penalty."""
        level = self._level(*fit.following)
        return self._fit(descend(replace(level, deltas=factor * level.deltas), start, self.rng, 1))

    def _fit(self, start: np.ndarray) -> Fit:
        beta, gamma = self.fixed or self.edges.estimate(start)[:2]
        labels = descend(self._level(beta, gamma), start, self.rng)
        if self.fixed:
            return Fit(
                labels, beta, gamma, -float(objective(self.h, labels, beta, gamma)), self.fixed
            )
        new_beta, new_gamma, score = self.edges.estimate(labels)
        return Fit(labels, beta, gamma, score, (new_beta, new_gamma))

    def _level(self, beta: Any, gamma: Any) -> Level:
        """Q, as the moves take it."""
        edges = self.edges
        weights = edges.weights * betas_at(beta, edges.lengths)
        sizes, deltas = edges.sizes, edges.by_size(weights)
        if gamma is not None:
            total = edges.weights @ edges.lengths
            sizes, factors, units = penalty_terms(beta, gamma, total)
            look_up(sizes, factors, edges.sizes, True, "gamma")
            with np.errstate(over="ignore", invalid="ignore"):
                deltas = np.where(factors == 0, 0, factors * (total / units) ** sizes)
            if (overflows := ~(abs(deltas) < 1e290)).any():
                raise ValueError(
                    f"β_k γ_k V^k overflows for size {sizes[overflows][0]}: γ_k is on the scale of "
                    "V^−k, with V the total volume, so give gamma as a hj.clustering.Penalty"
                )
        # Q falls if a node whose edges are all cut stands alone, and half the nodes can be such.
        may_open = self.fixed is not None
        return Level(edges.matrix, weights, edges.shares, sizes, deltas, False, may_open)
