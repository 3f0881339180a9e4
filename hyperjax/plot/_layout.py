"""Where a hypergraph's nodes go, in time that follows the incidences.

Each node is pulled to the centres of its edges, and pushed from the other nodes. NetworkX's
layouts push every pair apart in every step, the edges' own points included.
"""

import numpy as np
lazy import scipy.sparse as sp
lazy from scipy.spatial import KDTree
lazy from scipy.spatial.distance import cdist

_STEPS = 200
_PUSHERS = 200  # each step samples this many nodes to push the others
_INCIDENCES = 100_000  # more incidences than this barely change a picture of a few thousand dots
_GRAVITY = 0.06  # the pull towards the origin, which keeps the components together


def thinned(
    matrix: sp.csc_array, weights: np.ndarray, budget: int, rng: np.random.Generator
) -> np.ndarray:
    """Pick edges with about `budget` incidences: each node's heaviest, then its next, and so on."""
    if matrix.nnz <= budget:
        return np.arange(len(weights))
    order = np.lexsort((rng.random(len(weights)), -weights))
    by_node = matrix[:, order].tocsr().sorted_indices()
    turns = np.arange(matrix.nnz) - np.repeat(by_node.indptr[:-1], np.diff(by_node.indptr))
    first = np.full(len(weights), matrix.nnz)
    np.minimum.at(first, by_node.indices, turns)
    order = order[np.argsort(first, kind="stable")]
    count = np.searchsorted(np.cumsum(np.diff(matrix.indptr)[order]), budget) + 1
    return np.sort(order[:count])


def layout(matrix: sp.csc_array, weights: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return a point for each node, from the incidence matrix and the edges' positive weights."""
    joining = np.diff(matrix.indptr) > 1
    matrix, weights = matrix[:, joining], weights[joining]
    kept = thinned(matrix, weights, _INCIDENCES, rng)
    matrix, weights = matrix[:, kept], weights[kept]
    linked = matrix.sum(1) > 0
    points = np.zeros((len(linked), 2))
    if linked.any():
        points[linked] = _settled(matrix[linked], np.log1p(weights / np.median(weights)), rng)
    # The nodes that nothing joins go in rows below the rest.
    loose = np.arange(np.sum(~linked))
    across = int(np.clip(3 * np.sqrt(len(linked)), 1, max(len(loose), 1)))
    step = 2 / (3 * np.sqrt(len(linked)))
    places = np.column_stack([loose % across - (across - 1) / 2, -(loose // across)]) * step
    points[~linked] = places + np.array([0, points[:, 1].min() - max(2 * step, 0.1)])
    return points


def _settled(matrix: sp.csc_array, weights: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return the force-directed layout of nodes that each share an edge with another node."""
    count, sizes = matrix.shape[0], np.diff(matrix.indptr)
    centres = sp.diags_array(1 / sizes) @ matrix.T
    pulls = matrix @ sp.diags_array(weights)
    degrees = pulls.sum(1)
    pulls = sp.diags_array(1 / degrees) @ pulls
    masses = np.sqrt(degrees)

    # Subspace iteration starts the points near the leading eigenvectors. The damping of nodes of
    # low degree holds back the localised eigenvectors.
    points = rng.normal(size=(count, 2))
    damping = (degrees / (degrees + degrees.mean()))[:, None]
    for _ in range(30):
        points = np.linalg.qr(damping * (pulls @ (centres @ (points - points.mean(0)))))[0]
    points = np.tanh(points / np.median(abs(points) + 1e-12, axis=0) / 2)
    points += rng.normal(0, 0.1, points.shape)

    velocity = np.zeros_like(points)
    for heat in np.geomspace(0.5, 0.01, _STEPS):
        pushers = rng.permutation(count)[:_PUSHERS]
        push = _push(points, points[pushers], masses[pushers] / masses[pushers].sum())
        force = pulls @ (centres @ points) - points + 0.3 * push - _GRAVITY * points
        velocity = 0.7 * velocity + force * min(1, 10 * heat)
        velocity *= heat / np.maximum(np.hypot(*velocity.T), heat)[:, None]
        points += velocity
    points -= points.mean(0)
    # Draw in the few parts that have drifted far, or the rest would be a speck.
    radii = np.hypot(*points.T)
    rim = 1.2 * np.quantile(radii, 0.9)
    points *= np.maximum(radii / rim, 1)[:, None] ** -0.75
    points = points @ np.linalg.svd(points, full_matrices=False)[2].T  # the longest axis is x
    return _spaced(points / abs(points).max(), 0.75 / count**0.5)


def _spaced(points: np.ndarray, gap: float) -> np.ndarray:
    """Return the points, with those that would cover each other moved about `gap` apart."""
    for _ in range(15):
        distances, nearest = KDTree(points).query(points, k=[2, 3], distance_upper_bound=gap)
        away = points[:, None] - points[np.minimum(nearest, len(points) - 1)]
        overlaps = np.maximum(gap / (distances + 1e-12) - 1, 0)
        points = points + (away * overlaps[..., None]).sum(1) / 3
    return points


def _push(points: np.ndarray, sources: np.ndarray, masses: np.ndarray) -> np.ndarray:
    """Return the repulsion Σ_j m_j (x − y_j) / |x − y_j|² on each x, softened at short range."""
    strengths = cdist(points, sources, "sqeuclidean")
    strengths += 1 / (len(points) + 100)
    np.divide(masses, strengths, out=strengths)
    return strengths.sum(1)[:, None] * points - strengths @ sources
