"""A hypergraph, with its nodes' scores and groups."""

from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any, Literal

import numpy as np
lazy import pandas as pd
lazy from matplotlib.axes import Axes

from hyperjax._utilities import generator, interruptible
from hyperjax.blockmodel import whole_number
from hyperjax.clustering import Clustering, Marginals
from hyperjax.networks import Hypergraph
from hyperjax.plot._edges import draw_edges
from hyperjax.plot._layout import layout
from hyperjax.plot._nodes import by_node, dots, on_host
from hyperjax.plot._style import axes
lazy from hyperjax.plot._labels import Labels


@interruptible()
def hypergraph(
    h: Hypergraph,
    result: Any = None,
    *,
    scores: Any = None,
    groups: Any = None,
    labels: int | Iterable[Any] | None = None,
    edges: Literal["auto", "hulls", "stars", "none"] = "auto",
    pos: Any = None,
    max_nodes: int = 5000,
    seed: Any = 0,
    ax: Axes | None = None,
) -> Axes:
    """Draw a hypergraph, with nodes sized by score, coloured by group, or both.

    If nodes or edges are left out, a line below the picture says how many.

    Args:
        h: The hypergraph. Its edges of weight 0 are absent.
        result: Taken as `scores` if it is a centrality or holds floats, and otherwise as `groups`.
        scores: A centrality, an array in the order of the nodes, or a mapping or a Series by name.
            A dot's area follows its score. If some are negative, colour shows the sign.
        groups: A clustering, or labels in one of those forms. Nodes without one are grey.
        labels: Up to 100 nodes to name, or how many of the leaders. The default is all of up to 40
            nodes, and otherwise the 8 with the highest scores. A name with no room is left out.
        edges: "hulls" outlines each edge, and "stars" joins its members to its centre. "auto"
            takes hulls if there are few, and none would enclose a node that is not a member.
        pos: A point for each node, as rows or by name. The default layout uses only the edges.
        max_nodes: The most nodes to draw. Those of the highest score, or else degree, are kept.
        seed: The seed of the layout.
        ax: Where to draw.

    >>> import hyperjax as hj
    >>> h = hj.Hypergraph.from_edges([["a", "b", "c"], ["c", "d"]])
    >>> ax = hj.plot.hypergraph(h, groups={"a": "x", "b": "x", "c": "y"})
    >>> [label.get_text() for label in ax.get_legend().get_texts()]
    ['x', 'y', 'none']
    """
    Hypergraph._require(h)
    if edges not in ("auto", "hulls", "stars", "none"):
        raise ValueError(f"edges must be 'auto', 'hulls', 'stars' or 'none', but is {edges!r}")
    weights, rng = h._host_weights()[0].astype(float), generator(seed)
    scores, groups = _scores_and_groups(h, result, scores, groups)
    degrees = h._matrix @ weights
    leaders = np.lexsort((-degrees,) if scores is None else (-degrees, -scores))
    named = _named(h, labels, leaders, scores is not None)
    first = np.concatenate([named, leaders[~np.isin(leaders, named)]])
    nodes = np.sort(first[: whole_number(max_nodes, "max_nodes", 1)])

    matrix = h._matrix[nodes]
    # An edge that has lost members must still join two.
    present = (weights > 0) & (np.diff(matrix.indptr) >= np.clip(np.diff(h._matrix.indptr), 1, 2))
    matrix, weights = matrix[:, present].astype(float), weights[present]
    given = None if pos is None else _points(h, pos)[nodes]
    ax = axes(ax, (6.0, 4.8))
    points = layout(matrix, weights, rng) if given is None else given

    drawn = None if edges == "none" else draw_edges(ax, points, matrix, weights, edges, rng)
    areas, keys = _areas(None if scores is None else scores[nodes], len(nodes))
    dots(ax, points, areas, None if groups is None else groups.iloc[nodes], keys)
    places = np.searchsorted(nodes, named[: len(nodes)])
    Labels(ax, h.node_names[nodes[places]], points[places], areas[places])

    counts = {
        "nodes": (len(nodes), h.num_nodes),
        "edges": (drawn, np.sum(h._host_weights()[0] > 0)),
    }
    if parts := [f"{a:,} of {b:,} {of}" for of, (a, b) in counts.items() if a not in (None, b)]:
        ax.set_xlabel(f"Showing {' and '.join(parts)}", fontsize="small", color="0.35")
    ax.set(xticks=[], yticks=[], frame_on=False)
    ax.set_aspect("equal", "datalim")
    ax.margins(0.1 if len(nodes) <= 40 else 0.03)
    return ax


def _scores_and_groups(
    h: Hypergraph, result: Any, scores: Any, groups: Any
) -> tuple[np.ndarray | None, pd.Series | None]:
    """Return the scores' magnitudes and the groups, which are the signs if a score is negative."""

    def read(values: Any, what: str) -> Any:
        return None if values is None else by_node(values, h.node_names, h.num_nodes, what)

    given = {"scores": read(scores, "scores"), "groups": read(groups, "groups")}
    if (values := read(result, "values")) is not None:
        floats = "float" in pd.api.types.infer_dtype(values.dropna())
        what = "scores" if floats and not isinstance(result, Clustering | Marginals) else "groups"
        if given[what] is not None:
            raise TypeError(f"the second argument holds {what}, so leave out `{what}=`")
        given[what] = values
    scores, groups = given.values()
    if scores is None:
        return None, groups
    # A node that is left out has no score, but NaN comes from a solve that failed.
    scores = np.array([0 if score is None else score for score in scores], float)
    if not (finite := np.isfinite(scores)).all():
        raise ValueError(f"node {h.node_names[finite.argmin()]!r} has a score of NaN or infinity")
    if scores.min() < 0:
        if groups is not None:
            raise ValueError("colour cannot show both groups and signs: pass the scores' abs()")
        groups = pd.Series(np.where(scores < 0, "negative", "positive")).where(scores != 0)
    return abs(scores), groups


def _named(h: Hypergraph, labels: Any, leaders: np.ndarray, scored: bool) -> np.ndarray:
    """Return the positions of the nodes whose names are to be drawn."""
    if labels is None:
        labels = h.num_nodes if h.num_nodes <= 40 else 8 * scored
    if isinstance(labels, Integral):
        named = leaders[: whole_number(labels, "labels", 0)]
    else:
        named = np.array([*dict.fromkeys(np.atleast_1d(h.node_index(labels)))], int)
    if len(named) > 100:
        raise ValueError(f"labels asks for {len(named):,} names, but at most 100 can be read")
    return named


def _points(h: Hypergraph, pos: Any) -> np.ndarray:
    if hasattr(pos, "columns"):
        pos = dict(zip(pos.index, pos.to_numpy(), strict=True))
    if isinstance(pos, Mapping):
        if missing := [name for name in h.node_names if name not in pos]:
            raise ValueError(f"pos has no point for node {missing[0]!r}")
        pos = [pos[name] for name in h.node_names]
    points = on_host(pos).astype(float)
    if points.shape != (h.num_nodes, 2) or not np.isfinite(points).all():
        raise ValueError(f"pos must have two finite numbers for each of {h.num_nodes:,} nodes")
    return points


def _areas(scores: np.ndarray | None, count: int) -> tuple[np.ndarray, dict[str, float]]:
    """Return the dots' areas in square points, and a few round scores' areas for the legend."""
    usual = float(np.clip(8000 / count, 4, 90))
    if scores is None or not scores.any():
        return np.full(count, usual), {}
    least, scale = usual / 10 + 1, min(260 / scores.max(), 1.5 * usual / scores.mean())
    keys = [float(f"{scores.max() / part:.1g}") for part in (1.2, 4, 12)]
    keys = [key for key in keys if key * scale >= least]
    return np.maximum(scores * scale, least), {f"{key:g}": key * scale for key in keys}
