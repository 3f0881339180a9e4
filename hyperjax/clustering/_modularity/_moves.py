"""Louvain's descent, on the host: nodes move, and then whole groups, while Q falls."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count, islice
from typing import Any

import numpy as np
import scipy.sparse as sp

from hyperjax.clustering._modularity._moves_sweep import IN_CACHE, kernels
from hyperjax.networks import encode_integers

_SWEEPS = 4  # the most on a projection, where merging groups soon beats moving nodes
_LARGEST = 32  # how many groups every node tries, if a group can attract without any link


@dataclass(frozen=True)
class Level:
    """One level of Louvain's hierarchy, whose nodes may be whole groups of the level below.

    Its objective is Q = (the weight that is cut) + Σ_k δ_k Σ_s share_s^k.
    """

    matrix: sp.csc_array  # how many of each edge's members each node stands for
    weights: np.ndarray  # what it costs to cut each edge, or each pair in it
    shares: np.ndarray  # each node's share of the volume
    sizes: np.ndarray  # the k, in increasing order
    deltas: np.ndarray
    pairwise: bool  # whether each pair in an edge is cut separately, as in the clique projection
    may_open: bool = True  # whether a node may leave for an empty group

    @classmethod
    def of_projection(
        cls, matrix: sp.csc_array, weights: np.ndarray, resolution: float, parts: np.ndarray
    ) -> Level:
        """Return the level whose Q is that of Newman's modularity on the clique projection.

        `parts` labels the nodes, and each part has its own null model. No edge may span two parts.
        """
        degrees = matrix @ (weights * (np.diff(matrix.indptr) - 1))
        volumes = np.bincount(parts, degrees)[parts]
        scaled = degrees / np.sqrt(np.where(degrees > 0, volumes, 1))
        total = scaled.sum() or 1.0
        deltas = np.array([resolution * total**2 / 2])
        return cls(matrix, weights, scaled / total, np.array([2]), deltas, pairwise=True)

    def merged(self, labels: np.ndarray) -> Level:
        """Return the next level: a node for each group, and no edge that lies within one."""
        shares, old = np.bincount(labels, self.shares), self.matrix
        entries = old.data.copy(), labels[old.indices], old.indptr.copy()
        matrix = sp.csc_array(entries, shape=(len(shares), old.shape[1]))
        matrix.sum_duplicates()
        kept = np.diff(matrix.indptr) > 1
        return replace(self, matrix=matrix[:, kept], weights=self.weights[kept], shares=shares)

    def settle(self, labels: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, bool]:
        """Move single nodes, and return the new labels, numbered from 0, and whether any moved."""
        labels, changed = labels.astype(np.int32), False
        _, weights, _, columns, _ = arrays = self._arrays
        edge_records, sweep = kernels(self._work)
        records = edge_records(labels, weights[:0] if self.pairwise else weights, columns)
        nodes = np.flatnonzero(self.shares)
        visits = everyone = _shuffled(nodes, min(len(nodes) // IN_CACHE + 1, 64), rng)
        for sweeps in count(1):
            others = self._attractive(labels)
            touched = sweep(visits, labels, records, *arrays, others, self.pairwise, self.may_open)
            changed |= touched.any()
            if self.pairwise and (sweeps == _SWEEPS or not touched.any()):
                break
            if touched.any():
                visits = everyone[touched[everyone]]
            elif len(visits) < len(everyone):
                visits = everyone  # volumes have changed for the rest too
            else:
                break
        return encode_integers(labels)[1], changed

    def _attractive(self, labels: np.ndarray) -> np.ndarray:
        """Return the groups that a node should try even without a link to them: the largest.

        None is needed if the penalty is convex on [0, 1]. By Abel summation, it is convex if no
        partial sum of k (k − 1) δ_k is negative.
        """
        if (np.cumsum(self.sizes * (self.sizes - 1) * self.deltas) >= 0).all():
            return np.zeros(0, np.int64)
        volumes = np.bincount(labels, self.shares)
        return np.argsort(-volumes, kind="stable")[: min(_LARGEST, np.count_nonzero(volumes))]

    @property
    def _work(self) -> int:
        """About how many steps a sweep takes: over the edges' members, and the penalty's terms."""
        lengths = np.diff(self.matrix.indptr).astype(np.int64)
        scanned = lengths @ lengths // 2 if self.pairwise else self.matrix.nnz
        return int(scanned) + 3 * len(self.shares) * len(self.sizes)

    @cached_property
    def _arrays(self) -> tuple[Any, ...]:
        """The level as `sweep` takes it, always in the same dtypes so that numba compiles once."""
        rows, columns = (
            (each.indptr.astype(np.uint32), each.indices.astype(np.uint32), each.data)
            for each in (self.matrix.tocsr(), self.matrix)
        )
        # With x ≤ 1, the later terms' slope is at most their tail times the last power of x.
        tails = np.append(np.cumsum((self.sizes * abs(self.deltas))[:0:-1])[::-1], 0)
        penalty = self.sizes.astype(float), self.deltas, tails
        return self.shares, np.ascontiguousarray(self.weights, float), rows, columns, penalty


def _shuffled(nodes: np.ndarray, run: int, rng: np.random.Generator) -> np.ndarray:
    """Shuffle the nodes in runs of this length, so that a run reads its edges in sequence."""
    order = (run * rng.permutation(-(-len(nodes) // run))[:, None] + np.arange(run)).ravel()
    return nodes[order[order < len(nodes)]]


def descend(
    level: Level, labels: np.ndarray, rng: np.random.Generator, passes: int | None = None
) -> np.ndarray:
    """Move nodes, then groups, then groups of those, and start again until no groups merge."""
    for _ in islice(count(), passes):
        labels = level.settle(labels, rng)[0]
        coarse, groups, merged = level, labels, False
        while True:
            coarse = coarse.merged(groups)
            groups, changed = coarse.settle(np.arange(len(coarse.shares)), rng)
            if not changed:
                break
            labels, merged = groups[labels], True
        if not merged:
            break
    return labels


def clumps(matrix: sp.csc_array, weights: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return the labels of the first level on the clique projection, before any groups merge."""
    nodes = np.arange(matrix.shape[0])
    return Level.of_projection(matrix, weights, 1, 0 * nodes).settle(nodes, rng)[0]


def cluster_projection(
    matrix: sp.csc_array,
    weights: np.ndarray,
    rng: np.random.Generator,
    resolution: float = 1.0,
    within: np.ndarray | None = None,
    passes: int | None = None,
) -> np.ndarray:
    """Return Louvain's labels on the clique projection, or on each group of `within` alone."""
    num_nodes = matrix.shape[0]
    if within is None:
        within = np.zeros(num_nodes, int)
    else:
        owners = np.repeat(np.arange(len(weights)), np.diff(matrix.indptr))
        pieces, columns = np.unique(owners * num_nodes + within[matrix.indices], False, True)
        entries = matrix.data, (matrix.indices, columns)
        matrix = sp.csc_array(entries, shape=(num_nodes, len(pieces)))
        kept = np.diff(matrix.indptr) > 1
        matrix, weights = matrix[:, kept], weights[pieces[kept] // num_nodes]
    level = Level.of_projection(matrix, weights, resolution, within)
    return descend(level, np.arange(num_nodes), rng, passes)
