"""Values for nodes, in any of the forms that users have, and the dots that show them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
lazy import pandas as pd
lazy from matplotlib.axes import Axes
lazy from matplotlib.lines import Line2D
lazy from matplotlib.markers import MarkerStyle

from hyperjax._utilities import is_traced
from hyperjax.centrality import Centrality
from hyperjax.clustering import Clustering, Marginals
from hyperjax.networks import Names, encode
from hyperjax.plot._style import BESIDE, COLOURS, DENSE, GREY, MARKERS, legend

_MOST_GROUPS = 18


def on_host(values: Any) -> np.ndarray:
    if is_traced(values):
        raise TypeError("pictures are drawn on the host, so call this outside jit, grad and vmap")
    return np.asarray(values)


def by_node(values: Any, names: Names | None, count: int, what: str) -> pd.Series:
    """Return one value for each of `count` nodes, in order, with None where `values` has none."""
    if isinstance(values, Centrality):
        values = values._series("nodes")
    elif isinstance(values, Clustering | Marginals):
        labels = on_host(values.labels)
        if labels.ndim != 1:
            raise TypeError("pick one result from a batch: jax.tree.map(lambda a: a[k], results)")
        placed = values.placed if isinstance(values, Clustering) else labels >= 0
        names = values.node_names if names is None else names
        values = dict(zip(values.node_names[placed], labels[placed].tolist(), strict=True))
    if isinstance(values, pd.Series):
        if not values.index.is_unique:
            raise ValueError(f"the index of the {what} repeats a node: give each node one value")
        values = values.to_dict()
    if isinstance(values, Mapping):
        nodes = range(count) if names is None else names
        if not any(node in values for node in nodes):
            raise ValueError(
                f"the {what} are for names like {list(values)[:2]}, but the nodes have names "
                f"like {list(nodes[:2])}"
            )
        values = [values.get(node) for node in nodes]
    if hasattr(values, "shape") and len(values.shape) != 1:
        raise ValueError(f"expected one of the {what} for each node, but got shape {values.shape}")
    values = on_host(values).tolist() if hasattr(values, "shape") else list(values)
    if len(values) != count:
        raise ValueError(f"expected {what} for {count:,} nodes, but got {len(values):,}")
    plain = [on_host(value).item() if hasattr(value, "shape") else value for value in values]
    return pd.Series(plain, dtype=object)


def dots(
    ax: Axes,
    points: np.ndarray,
    areas: np.ndarray,
    groups: pd.Series | None,
    keys: Mapping[str, float] | None = None,
) -> None:
    """Draw the nodes, largest on top, with a legend of the groups and of the areas in `keys`."""
    alike: Any = np.zeros(len(points), int), [], [COLOURS[0]]
    codes, names, colours = alike if groups is None else _coded(groups)
    # The shape changes too, since no nine colours are distinct for every eye.
    markers = [MARKERS[k // 5 * (colour != GREY)] for k, colour in enumerate(colours)]
    shapes = [
        each.get_path().transformed(each.get_transform()) for each in map(MarkerStyle, markers)
    ]
    # Among equals the order is random, so that no group covers the others.
    order = np.lexsort((np.random.default_rng(0).random(len(points)), areas))
    drawn = ax.scatter(
        points[order, 0],
        points[order, 1],
        s=areas[order],
        c=np.array(colours)[codes[order]],
        edgecolors="white",
        linewidths=np.minimum(areas[order] / 60, 0.6),
        zorder=3,
        gid="nodes",
        rasterized=len(points) > DENSE,
    )
    if len(set(markers)) > 1:
        drawn.set_paths([shapes[code] for code in codes[order]])
    keys = keys or {}
    entries = [
        *zip(markers, colours, [36.0] * len(names), strict=False),
        *(("o", "none", area) for area in keys.values()),
    ]
    handles = [
        Line2D([], [], ls="", marker=m, mfc=c, mec="0.3" if c == "none" else c, ms=a**0.5, mew=0.6)
        for m, c, a in entries
    ]
    if handles:
        title = ", ".join(["group"] * bool(names) + ["score"] * bool(keys))
        spacing = 0.5 + 0.5 * (bool(keys) and len(handles) < 14)
        legend(ax, handles, [*names, *keys], title=title, labelspacing=spacing, **BESIDE)


def _coded(groups: pd.Series) -> tuple[np.ndarray, list[Any], list[str]]:
    """Return each node's entry in the legend, and the entries' names and colours."""
    known = groups.notna().to_numpy()
    names, found = encode(groups[known].tolist(), "group")
    shown = np.argsort(-np.bincount(found), kind="stable")[:_MOST_GROUPS].tolist()
    # The groups are sorted, so that a group has the same colour in every picture.
    shown.sort(key=lambda k: (0, names[k]) if isinstance(names[k], int) else (1, str(names[k])))
    entries = np.full(len(names), len(shown))
    entries[shown] = np.arange(len(shown))
    codes = np.full(len(groups), len(shown))
    codes[known] = entries[found]
    labels = [names[k] for k in shown]
    colours = [COLOURS[k % len(COLOURS)] for k in range(len(shown))]
    others = len(names) - len(shown)
    if rest := [f"{others:,} more"] * (others > 0) + ["none"] * (not known.all()):
        return codes, [*labels, ", or ".join(rest)], [*colours, GREY]
    return codes, labels, colours
