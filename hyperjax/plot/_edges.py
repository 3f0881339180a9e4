"""Edges, as outlines around their members or as stars."""

import numpy as np
lazy import scipy.sparse as sp
lazy from matplotlib.axes import Axes
lazy from matplotlib.collections import LineCollection, PolyCollection
lazy from matplotlib.path import Path
lazy from scipy.spatial import ConvexHull

from hyperjax.plot._layout import thinned
from hyperjax.plot._style import DENSE

_FEW = 100  # up to this many edges may be outlines, or stars with a marked centre
_INCIDENCES = 12_000  # more lines than this merge into a wash


def draw_edges(
    ax: Axes,
    points: np.ndarray,
    matrix: sp.csc_array,
    weights: np.ndarray,
    style: str,
    rng: np.random.Generator,
) -> int:
    """Draw the edges, or the heaviest of them if there are too many, and return how many."""
    matrix = matrix[:, thinned(matrix, weights, _INCIDENCES, rng)]
    count = matrix.shape[1]
    if count and (style == "hulls" or (style == "auto" and count <= _FEW)):
        members = np.split(matrix.indices, matrix.indptr[1:-1])
        margin = (np.ptp(points, axis=0).max() or 1) / (8 + 3 * len(points) ** 0.5)
        # Margins differ, so that edges with the same members do not hide each other.
        hulls = [_hull(points[each], margin * (1 + k % 3 / 6)) for k, each in enumerate(members)]
        if style == "hulls" or _hold_only_members(hulls, members, points):
            fill = (0.45, 0.5, 0.55, min(0.13, 10 / count))
            ax.add_collection(PolyCollection(hulls, fc=fill, ec="0.5", lw=0.6, gid="edges"))
            return count
    _stars(ax, points, matrix)
    return count


def _hull(points: np.ndarray, margin: float) -> np.ndarray:
    angles = np.linspace(0, 2 * np.pi, 48, endpoint=False)
    around = (points[:, None] + margin * np.c_[np.cos(angles), np.sin(angles)]).reshape(-1, 2)
    return around[ConvexHull(around).vertices]


def _hold_only_members(hulls: list[np.ndarray], members: list[np.ndarray], at: np.ndarray) -> bool:
    inside = (Path(hull).contains_points(at).sum() for hull in hulls)
    return all(count == len(each) for count, each in zip(inside, members, strict=True))


def _stars(ax: Axes, points: np.ndarray, matrix: sp.csc_array) -> None:
    sizes = np.diff(matrix.indptr)
    centres = (matrix.T @ points) / sizes[:, None]
    spokes = np.stack([points[matrix.indices], np.repeat(centres, sizes, axis=0)], axis=1)
    alpha = float(np.clip(8 / np.sqrt(len(spokes) + 1), 0.06, 0.5))
    lines = LineCollection(list(spokes), color="0.4", alpha=alpha, lw=0.3 + alpha, zorder=1)
    lines.set(gid="edges", rasterized=len(spokes) > DENSE)
    ax.add_collection(lines)
    if len(sizes) <= _FEW:
        x, y = centres[sizes > 2].T
        ax.scatter(x, y, s=9, marker="s", fc="white", ec="0.4", lw=0.6, zorder=2)
