"""How a solve or a fit got to its answer."""

from collections.abc import Callable, Mapping
from typing import Any

import jax
import numpy as np
lazy from matplotlib.axes import Axes

from hyperjax.blockmodel import whole_number
from hyperjax.centrality import Centrality
from hyperjax.clustering import Marginals
from hyperjax.plot._nodes import on_host
from hyperjax.plot._style import BESIDE, axes, legend, line_style
from hyperjax.solvers import Eigenpairs, Fit


def convergence(
    solve: Callable[..., Any] | Mapping[Any, Callable[..., Any]],
    *,
    points: int = 25,
    ax: Axes | None = None,
) -> Axes:
    """A solve's error against its steps: how far each iterate is from the final answer.

    That is the 1-norm for a centrality's nodes, the mean 1-norm of a node's marginals, and the
    largest difference among the eigenvalues that converge, or among a fixed point's entries.

    Results keep no history, so this runs the solve once for each point, and stops it early. That
    reuses the compiled solver, and takes about `points` / 2 times as long as one solve.

    Args:
        solve: Takes `max_iter` and `throw`, as `functools.partial(node_edge, h)` does. Or a mapping
            from labels to such functions, for a line each.
        points: The most points on a line.
        ax: Where to draw.

    >>> import functools, hyperjax as hj
    >>> h = hj.Hypergraph.from_edges([["a", "b", "c"], ["c", "d"], ["e", "f"]])
    >>> ax = hj.plot.convergence(functools.partial(hj.centrality.node_edge, h))
    >>> ax.get_yscale()
    'log'
    """
    points = whole_number(points, "points", 2)
    ax = _lines(solve, lambda each: _errors(each, points), ax)
    ax.set(yscale="log", ylabel="distance from the final answer")
    return ax


def losses(fit: Fit | Mapping[Any, Fit], *, ax: Axes | None = None) -> Axes:
    """A fit's loss at each step; or those of several fits, by label. An array of losses will do.

    The scale is logarithmic if the losses are positive, and fall more than 50-fold.

    >>> import hyperjax as hj
    >>> hj.plot.losses([9.0, 1.0, 0.01]).get_yscale()
    'log'
    """
    ax = _lines(fit, _losses, ax)
    values = np.concatenate([np.asarray(line.get_ydata()) for line in ax.lines])
    wide = values.min() >= 0 and values.max() > 50 * values[values > 0].min(initial=np.inf)
    ax.set(yscale="log" if wide else "linear", ylabel="loss")
    return ax


def _lines(given: Any, measure: Callable[[Any], tuple[Any, Any]], ax: Axes | None) -> Axes:
    labelled = given if isinstance(given, Mapping) else {None: given}
    if not labelled:
        raise ValueError("there is nothing to draw: the mapping is empty")
    curves = [measure(each) for each in labelled.values()]
    ax = axes(ax)
    lines = [
        ax.plot(x, y, markevery=len(x) // 30 + 1, **line_style(len(ax.lines)))[0] for x, y in curves
    ]
    if labelled is given:
        legend(ax, lines, list(labelled), **BESIDE)
    ax.set_xlabel("step")
    ax.locator_params(axis="x", integer=True, nbins=6)
    return ax


def _errors(solve: Any, points: int) -> tuple[np.ndarray, np.ndarray]:
    """Stop the solve early at several steps. Return those, and the distances from the answer."""
    if not callable(solve):
        raise TypeError(
            f"a {type(solve).__name__} keeps no history: pass a function that solves, such as "
            "functools.partial(hj.centrality.node_edge, h)"
        )
    last = solve(throw=False)
    total = int(on_host(last.steps))
    limits = np.unique(np.linspace(1, max(total - 1, 1), points).round().astype(int))
    results = (solve(max_iter=int(limit), throw=False) for limit in limits)
    errors = {each.steps: _distance(*jax.device_get((each, last))) for each in results}
    # A logarithmic axis cannot show a distance of 0.
    steps = [step for step in sorted(errors) if errors[step] > 0]
    return np.array(steps), np.array([errors[step] for step in steps])


def _distance(early: Any, last: Any) -> float:
    if isinstance(last, Centrality):
        return abs(early.nodes - last.nodes).sum()
    if isinstance(last, Marginals):
        return abs(early.probabilities - last.probabilities).sum(1).mean()
    if isinstance(last, Eigenpairs):  # matched by value, since the slots' order can change
        return abs(early.values[:, None] - last.values).min(0)[last.converged].max(initial=0)
    gaps = jax.tree.map(lambda a, b: np.max(abs(a - b), initial=0), early.value, last.value)
    return max(jax.tree.leaves(gaps))


def _losses(fit: Any) -> tuple[np.ndarray, np.ndarray]:
    values = on_host(getattr(fit, "losses", fit))
    if values.ndim != 1 or values.dtype.kind not in "iuf" or len(values) == 0:
        raise TypeError(f"expected a Fit, or a row of losses, but got {type(fit).__name__}")
    return np.arange(len(values)), values.astype(float)
