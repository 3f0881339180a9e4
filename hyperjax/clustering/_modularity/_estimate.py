"""Estimating modularity's parameters β_k and γ_k from hard labels, on the host."""

from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from hyperjax._utilities import require_host
from hyperjax.blockmodel import stored
from hyperjax.clustering._modularity._modularity import Penalty, hard_codes, uncut
from hyperjax.networks import BySize, Hypergraph


def estimate_modularity(h: Hypergraph, labels: Any) -> tuple[BySize, Penalty]:
    """`beta` and `gamma` for these hard labels (Chodrow, Veldt and Benson, 2021).

    Of the weight m_k of the size-k edges, chance would leave x_k = m_k Σ_s (vol_s / V)^k uncut.

        r₁ = (m_k − cut_k + a) / (x_k + a)        r₀ = (cut_k + a) / (m_k − x_k + a)
        β_k = log(r₁ / r₀)                        δ_k = β_k γ_k V^k = m_k (r₁ − r₀)

    With a = 0 these are the paper's estimates. Here a is one edge: 1, or the mean weight if that is
    less. So all are finite, and β_k is near 0 if no edge is uncut, or expected to be.

    >>> import hyperjax as hj
    >>> h = hj.Hypergraph.from_edges([[0, 1], [1, 2], [2, 3]], weights=[7, 2, 7])
    >>> hj.clustering.estimate_modularity(h, ["a", "a", "b", "b"])
    (BySize({2: 1.6094}), Penalty(deltas=BySize({2: 21.3333})))
    """
    beta, gamma, _ = ModularityEdges.of(h).estimate(hard_codes(h, labels))
    return beta, gamma


class ModularityEdges(NamedTuple):
    """The edges that count in modularity, in float64: those with weight and 2 or more members."""

    matrix: sp.csc_array
    weights: np.ndarray
    lengths: np.ndarray  # each edge's size
    sizes: np.ndarray  # the distinct lengths
    shares: np.ndarray  # each node's share of the total volume

    @classmethod
    def of(cls, h: Hypergraph) -> ModularityEdges:
        Hypergraph._require(h)
        h._refuse_stack()
        require_host("this", h)
        weights, lengths = h._valid_edge_weights().astype(float), np.diff(h._matrix.indptr)
        kept = (weights > 0) & (lengths > 1)
        if not kept.any():
            raise ValueError(
                "no edge has both weight and 2 or more members, so nothing joins nodes"
            )
        return cls.weighted(h._matrix[:, kept], weights[kept])

    @classmethod
    def weighted(cls, matrix: sp.csc_array, weights: np.ndarray) -> ModularityEdges:
        """Build from an incidence matrix in which every edge counts."""
        matrix, lengths = matrix.astype(float), np.diff(matrix.indptr)
        degrees = matrix @ weights
        return cls(matrix, weights, lengths, np.unique(lengths), degrees / degrees.sum())

    def by_size(self, values: np.ndarray) -> np.ndarray:
        """Return the sum of the edges' values for each of `sizes`."""
        return np.bincount(self.lengths, values)[self.sizes]

    def estimate(self, codes: np.ndarray) -> tuple[BySize, Penalty, float]:
        """Return β, γ, and the gain in log-likelihood over one group, with weights in units of a.

        More groups always fit better, so the gain includes the labels' own log-probability.
        """
        inside, totals = uncut(self.matrix, codes), self.by_size(self.weights)
        observed = np.array([self.by_size(self.weights * each) for each in (inside, ~inside)])
        shares = np.bincount(codes, self.shares)
        chance = np.array([min(np.sum(shares**size), 1) for size in self.sizes])
        expected = totals * np.array([chance, 1 - chance])
        unit = min(self.weights.mean(), 1)
        prior = np.maximum(unit, 1e-9 * totals)  # δ_k must fit float32, however heavy the edges
        ratios = (observed + prior) / (expected + prior)
        gain = np.sum(observed * np.log(ratios) - expected * (ratios - 1)) / unit
        counts = np.unique(codes[self.shares > 0], return_counts=True)[1]
        gain += counts @ np.log(counts / counts.sum())
        beta, deltas = np.log(ratios[0] / ratios[1]), totals * (ratios[0] - ratios[1])
        sizes = tuple(self.sizes.tolist())
        return BySize(stored(beta), sizes), Penalty(BySize(stored(deltas), sizes)), float(gain)
