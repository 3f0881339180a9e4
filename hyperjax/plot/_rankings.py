"""One ranking, two against each other, and many along a parameter."""

from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any, Literal

import jax
import numpy as np
lazy import pandas as pd
lazy from matplotlib.axes import Axes

from hyperjax.blockmodel import whole_number
from hyperjax.centrality import Centrality, Comparison, Of, compare, highest, named_scores
from hyperjax.plot._nodes import on_host
from hyperjax.plot._style import (
    BESIDE,
    COLOURS,
    DENSE,
    GREY,
    LITERAL,
    axes,
    legend,
    line_style,
    rank_axis,
    text,
)
lazy from hyperjax.plot._labels import Labels

type By = Literal["rank", "score"]


def ranking(result: Any, k: int = 10, *, of: Of = "nodes", ax: Axes | None = None) -> Axes:
    """Bars for the k highest scores, up to 100, of a centrality, a mapping or a Series.

    >>> import hyperjax as hj
    >>> ax = hj.plot.ranking({"a": 0.2, "b": 0.5, "c": 0.3}, k=2)
    >>> [label.get_text() for label in ax.get_yticklabels()]
    ['b', 'c']
    """
    scores = named_scores("result", result, of)
    top = scores.iloc[highest(scores.to_numpy(), _places(k, len(scores), 100))]
    ax = axes(ax, (5.0, 0.9 + 0.22 * len(top)))
    ax.barh(range(len(top)), top.to_numpy(), height=0.7, color=COLOURS[0])
    ax.set_yticks(range(len(top)), [text(name) for name in top.index], **LITERAL)
    ax.tick_params(axis="y", length=0)
    ax.locator_params(axis="x", nbins=4)
    ax.set(xlabel="score", ylim=(len(top) - 0.4, -0.6))
    return ax


def comparison(
    results: Any, k: int = 5, *, by: By = "rank", of: Of = "nodes", ax: Axes | None = None
) -> Axes:
    """Two rankings against each other, with Kendall's τ, and names for the top k of each.

    `results` is what `hj.compare` takes or returns. With `by="score"` the axes show the scores.
    τ is for the names that both rankings score above 0. A name that only one of them scores is
    grey, and one that neither scores is left out.

    >>> import hyperjax as hj
    >>> ax = hj.plot.comparison({"old": {"a": 3, "b": 2, "c": 1}, "new": {"a": 3, "b": 1, "c": 2}})
    >>> ax.get_xlabel(), ax.get_title("right")
    ('rank by old', "Kendall's τ = 0.33 on 3 nodes")
    """
    both = results if isinstance(results, Comparison) else compare(results, of=of)
    table = _table(both, by)
    if table.shape[1] != 2:
        raise ValueError(f"expected two rankings, but got {table.shape[1]}: for more, use sweep")
    points, k = table.to_numpy(float), _places(k, len(table), 30, least=0)
    scored = both.scored.to_numpy()
    leaders = np.argsort(both.ranks.to_numpy(), axis=0, kind="stable")[:k]
    named = np.array([*dict.fromkeys(leaders[np.take_along_axis(scored, leaders, 0)])], int)
    compared, lopsided = scored.all(1), scored.sum(1) == 1

    ax = axes(ax, (4.8, 4.8))
    area = np.clip(4000 / len(points), 3, 20)
    x, y = points.T
    dots: dict[str, Any] = {"s": area, "alpha": 0.6, "lw": 0, "rasterized": len(points) > DENSE}
    ax.scatter(x[compared], y[compared], c=COLOURS[0], **dots)
    if lopsided.any():
        grey = ax.scatter(x[lopsided], y[lopsided], c=GREY, **dots)
        legend(ax, [grey], [f"{lopsided.sum():,} with one score of 0"], loc="lower right")
    ax.scatter(x[named], y[named], s=26, c=COLOURS[5], ec="white", lw=0.5, zorder=3)
    if by == "rank":
        last = points[compared | lopsided].max(initial=1)
        ax.plot([1, last], [1, last], color=GREY, lw=0.8, zorder=0)
        rank_axis(ax.xaxis, last)
        rank_axis(ax.yaxis, last)
    ax.margins(0.07)
    for axis, label in zip((ax.xaxis, ax.yaxis), table.columns, strict=True):
        axis.set_label_text(f"{by} by {text(label)}", **LITERAL)
        axis.set_inverted(by == "rank")
    tau = both.tau.to_numpy()[0, 1]
    count = f"{compared.sum():,}" + f" of {len(points):,}" * (not compared.all())
    title = f"Kendall's τ = {tau:.2f} on {count} {table.index.name}s"
    ax.set_title(title, loc="right", size="small", **LITERAL)
    Labels(ax, table.index[named], points[named], 26)
    return ax


def sweep(
    results: Centrality | Mapping[Any, Any],
    values: Iterable[Any] | None = None,
    *,
    k: int = 8,
    by: By = "rank",
    of: Of = "nodes",
    xlabel: str = "exponent",
    ax: Axes | None = None,
) -> Axes:
    """How the leaders' ranks change with a parameter. It follows the k that rise highest.

    Args:
        results: A mapping from the parameter's values, or from labels, to rankings; or one batched
            centrality, from `jax.vmap`.
        values: The parameter's values, for a batched centrality.
        k: How many to follow, up to 20.
        by: "rank" or "score".
        of: "nodes", "edges" or "layers".
        xlabel: The parameter's name.
        ax: Where to draw.

    >>> import hyperjax as hj
    >>> ax = hj.plot.sweep({0.5: {"a": 2, "b": 1}, 1.0: {"a": 1, "b": 2}})
    >>> ax.lines[0].get_ydata().tolist()
    [2, 1]
    """
    if isinstance(results, Centrality):
        results = _unbatched(results, values)
    elif values is not None:
        results = dict(zip(on_host(values).tolist(), results, strict=True))
    compared = compare(results, of=of)
    numeric = all(isinstance(value, Real) for value in compared.ranks.columns)
    order = np.argsort(compared.ranks.columns) if numeric else slice(None)
    table, ranks = _table(compared, by).iloc[:, order], compared.ranks.to_numpy()[:, order]
    rows = np.argsort(ranks.min(1), kind="stable")[: _places(k, len(table), 20)]
    rows = rows[np.argsort(ranks[rows, -1], kind="stable")]  # the legend follows the lines' ends

    ax = axes(ax, (6.2, max(3.6, 0.6 + 0.2 * len(rows))))
    x = np.asarray(table.columns, float) if numeric else np.arange(table.shape[1])
    lines = [
        ax.plot(x, table.iloc[row].to_numpy(), markevery=len(x) // 20 + 1, **line_style(place))[0]
        for place, row in enumerate(rows)
    ]
    if not numeric:
        names = [text(label) for label in table.columns]
        slanted: dict[str, Any] = {"rotation": 30, "ha": "right", "rotation_mode": "anchor"}
        crowded = len(names) * max(map(len, names)) > 30
        ax.set_xticks(x, names, **LITERAL, **(slanted if crowded else {}))
    elif x[0] > 0 and x[-1] >= 30 * x[0] and np.median(x) < x[-1] / 4:
        ax.set_xscale("log")
    if by == "rank":
        rank_axis(ax.yaxis, ranks[rows].max())
        ax.yaxis.set_inverted(True)
    ax.set(xlabel=xlabel if numeric else "", ylabel=by)
    legend(ax, lines, list(table.index[rows]), **BESIDE)
    return ax


def _unbatched(results: Centrality, values: Any) -> dict[Any, Centrality]:
    shape = on_host(results.nodes).shape
    if values is None or len(shape) != 2 or np.shape(values) != shape[:1]:
        raise ValueError(
            "a sweep needs a mapping from values to results, or a result from one jax.vmap and "
            f"the values that it ran over; these scores have shape {shape}"
        )
    leaves, tree = jax.tree.flatten(jax.device_get(results))
    rows = zip(on_host(values).tolist(), *leaves, strict=True)
    return {value: jax.tree.unflatten(tree, row) for value, *row in rows}


def _table(compared: Comparison, by: By) -> pd.DataFrame:
    if by not in ("rank", "score"):
        raise ValueError(f"by must be 'rank' or 'score', but is {by!r}")
    return compared.ranks if by == "rank" else compared.scores


def _places(k: int, count: int, most: int, least: int = 1) -> int:
    if (places := min(whole_number(k, "k", least), count)) > most:
        raise ValueError(f"k is {k:,}, but at most {most} names can be read in this picture")
    return places
