"""Regularised spectral clustering (Qin and Rohe, 2013), with the eigenvectors diffused.

Real sparse data is full of small dense clumps, which take the leading eigenvectors. So this takes
more eigenvectors than groups, and spreads each over the neighbourhood by personalised PageRank.
The principal components of the result follow the large groups.
"""

import warnings
from typing import NamedTuple

import numpy as np
lazy from scipy.linalg import qr
lazy from scipy.special import exprel, rel_entr
lazy from sklearn.cluster import KMeans
lazy from sklearn.exceptions import ConvergenceWarning

from hyperjax.clustering._host._distinct import DistinctEdges

_WIDTHS = 8, 16, 32, 64, 128
_ROUNDS, _DEGREE = 3, 6  # of subspace iteration, and of the Chebyshev filter in each round
_ALPHA, _STEPS = 0.95, 25  # PageRank's chance of going on, and the steps that it takes
_SAMPLE = 4000  # k-means is fitted to this many nodes, or to 50 for each group


class Embedding:
    """The nodes' unit rows of eigenvectors. Each width is computed when it is first needed."""

    def __init__(self, edges: DistinctEdges, rng: np.random.Generator) -> None:
        self.edges, self._rng = edges, rng
        self._rows: dict[tuple[int, int], np.ndarray] = {}  # by width, and times diffused

    def rows(self, width: int, diffusions: int = 0) -> np.ndarray:
        """Return at least `width` columns. Beyond the widest, a random projection serves too."""
        width = next((each for each in _WIDTHS if each >= width), _WIDTHS[-1])
        if (key := (width, diffusions)) not in self._rows:
            if diffusions == 0:
                self._rows[key] = _eigenvector_rows(self.edges, width, self._rng)
            else:
                rows = self.rows(width, diffusions - 1)
                self._rows[key] = _diffuse(self.edges, rows if diffusions == 1 else _centred(rows))
        return self._rows[key]

    def leading(self, num_groups: int) -> np.ndarray:
        """Return Qin and Rohe's points: an eigenvector for each group, and none diffused."""
        width = max([num_groups + 4, *(width for width, _ in self._rows)])
        columns = self.rows(width)[:, -num_groups:]
        return _unit_rows(_unit_rows(columns.T).T)

    def smoothed(self, num_groups: int, diffusions: int = 1) -> np.ndarray:
        """Return the directions of the diffused rows, along their leading principal components."""
        rows = self.rows(max(2 * num_groups, 32), diffusions)
        rows = rows - rows.mean(0)
        return _unit_rows(rows @ np.linalg.eigh(rows.T @ rows)[1][:, -num_groups - 1 :])


def _eigenvector_rows(edges: DistinctEdges, width: int, rng: np.random.Generator) -> np.ndarray:
    """Return unit rows of the leading eigenvectors, each vector scaled by its eigenvalue.

    The work is fixed. Eigenvectors that stand out converge, and the others need not.
    """
    scale = (edges.degrees + edges.degrees.mean()) ** -0.5
    operator = edges.projection.scaled(scale, scale)
    vectors = rng.standard_normal((edges.num_nodes, min(width, edges.num_nodes)), np.float32)
    # The filter damps the eigenvalues from `low`, which none is below, to `high`.
    low, high = -float(np.max(edges.degrees * scale**2)) / int(edges.sizes.min() - 1), 0.0
    for _ in range(_ROUNDS):
        doubled = operator.affine(4 / (high - low), -2 * (high + low) / (high - low))
        before, vectors = vectors, doubled(vectors) / 2
        for _ in range(_DEGREE - 1):
            before, vectors = vectors, np.subtract(doubled(vectors), before, out=before)
        vectors = qr(vectors, mode="economic", check_finite=False)[0]
        values, rotation = np.linalg.eigh(vectors.T @ operator(vectors))
        vectors, high = vectors @ rotation, max(float(values[0]), 0.0)
    return _unit_rows(vectors * np.maximum(values, 0))


def _diffuse(edges: DistinctEdges, rows: np.ndarray) -> np.ndarray:
    """Return, as unit rows, each node's mean of `rows` under its personalised PageRank."""
    step = edges.projection.scaled(_ALPHA / edges.degrees)
    total, term = rows.copy(), rows
    for _ in range(_STEPS):
        total += (term := step(term))
    total += term * (_ALPHA / (1 - _ALPHA))  # the later steps would change it little
    return _unit_rows(total)


def k_means(points: np.ndarray, num_groups: int, rng: np.random.Generator) -> np.ndarray:
    """Return the points' k-means labels."""
    sample = rng.choice(len(points), min(len(points), max(_SAMPLE, 50 * num_groups)), replace=False)
    starts = 5 if num_groups <= 32 else 1
    model = KMeans(num_groups, n_init=starts, random_state=rng.integers(2**31))
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # equal points
        return model.fit(points[sample]).predict(points)


def voted(edges: DistinctEdges, labels: np.ndarray) -> np.ndarray:
    """Move each node to the group where its neighbours most exceed that group's share of volume.

    That is modularity's rule, by which one stray link draws a node out of a group that holds nearly
    all the volume. So if the votes make the edges less likely, they are taken again with the shares
    scaled by the likelihood's own resolution.
    """
    start = _Ballot.of(edges, labels)
    if (end := start.counted(1)).information < start.information:
        end = start.counted(start.resolution)
    return end.labels


class _Ballot(NamedTuple):
    """Labels, and the links of the projection that each node has into each group."""

    edges: DistinctEdges
    labels: np.ndarray
    links: np.ndarray
    shares: np.ndarray  # the groups' shares of the volume
    within: float  # the share of the links that lie within groups
    by_chance: float  # what the degrees alone would make that share

    @classmethod
    def of(cls, edges: DistinctEdges, labels: np.ndarray) -> _Ballot:
        links = edges.projection(np.eye(labels.max() + 1, dtype=np.float32)[labels])
        volumes = np.bincount(labels, edges.degrees[:, 0])
        shares = volumes / volumes.sum()
        within = links[np.arange(len(labels)), labels].sum(dtype=float) / volumes.sum()
        rates = np.clip([within, shares @ shares], 1e-6, 1 - 1e-6)
        return cls(edges, labels, links, shares.astype(np.float32), *rates.tolist())

    @property
    def information(self) -> float:
        """The log-likelihood for each link, given one rate within groups and one between."""
        p, u = self.within, self.by_chance
        return np.sign(p - u) * rel_entr([p, 1 - p], [u, 1 - u]).sum()

    @property
    def resolution(self) -> float:
        """The logarithmic mean of those two rates, at which modularity is that likelihood."""
        inside, between = self.within / self.by_chance, (1 - self.within) / (1 - self.by_chance)
        return float(between * exprel(np.log(inside / between)))

    def counted(self, resolution: float) -> _Ballot:
        """Return the ballot after up to three rounds, which stop before they would empty a group.

        A node has half a vote of its own, so that neighbours do not swap groups for ever.
        """
        ballot, degrees, num_groups = self, self.edges.degrees, len(self.shares)
        own = np.minimum(degrees, 1) / 2
        for _ in range(3):
            votes = ballot.links + own * np.eye(num_groups, dtype=np.float32)[ballot.labels]
            new = (votes / (degrees + own) - resolution * ballot.shares).argmax(1)
            emptied = not np.bincount(new, minlength=num_groups).all()
            if emptied or np.array_equal(new, ballot.labels):
                break
            ballot = _Ballot.of(self.edges, new)
        return ballot


def _centred(rows: np.ndarray) -> np.ndarray:
    return _unit_rows(rows - rows.mean(0))


def _unit_rows(rows: np.ndarray) -> np.ndarray:
    return rows / (np.sqrt(np.einsum("ij,ij->i", rows, rows))[:, None] + np.float32(1e-18))
