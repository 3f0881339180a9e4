"""The estimates of β_k and γ_k, from hard labels, on the host."""

from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from hyperjax._utilities import is_traced, require_host
from hyperjax.blockmodel import in_node_order, stored
from hyperjax.clustering._modularity._parameters import Penalty
from hyperjax.clustering._result import Clustering
from hyperjax.networks import BySize, Hypergraph, encode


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
    """The edges that have weight and 2 or more members, in float64."""

    matrix: sp.csc_array
    weights: np.ndarray
    lengths: np.ndarray
    sizes: np.ndarray  # the distinct lengths
    shares: np.ndarray  # each node's, of the total volume

    @classmethod
    def of(cls, h: Hypergraph) -> "ModularityEdges":
        Hypergraph._require(h)
        h._refuse_stack()
        require_host("this", h)
        weights, lengths = h._valid_edge_weights().astype(float), np.diff(h._matrix.indptr)
        kept = (weights > 0) & (lengths > 1)
        if not kept.any():
            raise ValueError(
                "no edge has both weight and 2 or more members, so nothing joins nodes"
            )
        matrix = h._matrix[:, kept].astype(float)
        weights, lengths = weights[kept], lengths[kept]
        degrees = matrix @ weights
        return cls(matrix, weights, lengths, np.unique(lengths), degrees / degrees.sum())

    def by_size(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.lengths, values)[self.sizes]

    def estimate(self, codes: np.ndarray) -> tuple[BySize, Penalty, float]:
        """β, γ, and how much they raise the log-likelihood, in units of the edge a.

        More groups always fit better, so that counts the labels' own log-probability too.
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


def uncut(matrix: sp.csc_array, codes: np.ndarray) -> np.ndarray:
    """Whether each edge lies within one group. An empty one does not."""
    inside = np.diff(matrix.indptr) > 0
    groups, starts = codes[matrix.indices], matrix.indptr[:-1][inside]
    inside[inside] = np.minimum.reduceat(groups, starts) == np.maximum.reduceat(groups, starts)
    return inside


def hard_codes(h: Hypergraph, labels: Any) -> np.ndarray:
    """Each node's group, numbered from 0."""
    if hasattr(labels, "shape") and is_traced(labels):
        raise TypeError(
            "hard labels are read on the host, so they cannot be traced: under jit, grad and vmap, "
            "give modularity jax.nn.one_hot(labels, num_groups)"
        )
    if isinstance(labels, Clustering):
        same = labels.node_names == h.node_names
        labels = labels.labels if same else dict(zip(labels.node_names, labels.labels, strict=True))
    codes = encode(in_node_order(h, labels), "group")[1]
    if len(codes) != h.num_nodes:
        raise ValueError(f"expected {h.num_nodes:,} labels, one a node, but got {len(codes):,}")
    return codes
