"""Eigenvalues, and the nodes along eigenvectors."""

from collections.abc import Iterable
from typing import Any

import numpy as np
lazy from matplotlib.axes import Axes
lazy from matplotlib.patches import Circle

from hyperjax.blockmodel import Spectrum
from hyperjax.networks import distinct_names
from hyperjax.plot._nodes import by_node, dots, on_host
from hyperjax.plot._style import BESIDE, COLOURS, DENSE, GREY, INK, LITERAL, axes, text
from hyperjax.solvers import Eigenpairs, Operator


def spectrum(eigenvalues: Any, bulk: Any = None, *, ax: Axes | None = None) -> Axes:
    """Eigenvalues in the complex plane, with the circle around the bulk.

    Real ones, as from `eigsh`, are drawn in their order, and a number for `bulk` is then a line.

    Args:
        eigenvalues: From `eigs` or `eigsh`, or an array. Those that did not converge are hollow.
        bulk: The bulk's radius; a nonbacktracking operator; or a `model.spectrum(...)`, whose
            predicted eigenvalues are marked too.
        ax: Where to draw.

    >>> import hyperjax as hj
    >>> ax = hj.plot.spectrum([4, 1 + 1j, 1 - 1j], bulk=2)
    >>> ax.patches[0].radius
    2.0
    """
    solved = isinstance(eigenvalues, Eigenpairs)
    values = on_host(eigenvalues.values if solved else eigenvalues)
    if values.ndim != 1 or values.dtype.kind not in "iufc":
        raise ValueError(f"expected one row of eigenvalues, but got {values.dtype}{values.shape}")
    converged = eigenvalues.converged if solved else np.ones(len(values), bool)
    edge = getattr(bulk, "bulk_radius", getattr(bulk, "radius", bulk))
    if isinstance(edge, Operator):
        raise TypeError(f"{bulk!r} has no bulk_radius: pass a number")
    plane = np.iscomplexobj(values) or edge is not bulk
    edge = None if edge is None else float(on_host(edge))

    ax = axes(ax, (6.4, 3.4))
    x, y = (values.real, values.imag) if plane else (np.arange(len(values)) + 1, values)
    outside = np.ones(len(values), bool)
    if not plane:
        ax.set(xlabel="index", ylabel="eigenvalue")
        ax.locator_params(axis="x", integer=True)
        if edge is not None:
            ax.axhline(edge, color=INK, ls="--", lw=0.8, label="edge of the bulk")
    else:
        ax.set(xlabel="real part", ylabel="imaginary part")
        ax.set_aspect("equal", "datalim")
        ax.axhline(0, color=GREY, lw=0.5, zorder=0)
        if edge is not None:
            label = f"bulk, radius {edge:.3g}"
            ax.add_patch(Circle((0, 0), edge, fc="0.95", ec=INK, ls="--", lw=0.8, label=label))
            outside = (abs(values) > edge) & (abs(y) <= 1e-3 * abs(values))
    area = np.clip(3000 / max(len(values), 1), 3, 22)
    split = plane and edge is not None
    kinds: dict[str, tuple[np.ndarray, dict[str, Any]]] = {
        "eigenvalue": (converged & ~(outside & split), {"c": COLOURS[0], "s": area, "lw": 0}),
        "real outlier": (converged & outside & split, {"c": COLOURS[5], "s": 22, "lw": 0}),
        "not converged": (~converged, {"fc": "none", "ec": "0.45", "s": 22, "lw": 0.8}),
    }
    for label, (mask, style) in kinds.items():
        if mask.any():
            ax.scatter(x[mask], y[mask], label=label, rasterized=mask.sum() > DENSE, **style)
    if isinstance(bulk, Spectrum):
        predicted = {"signal": ("D", bulk.informative), "decoy": ("s", bulk.decoys)}
        for label, (marker, each) in predicted.items():
            if len(at := on_host(each)[abs(on_host(each)) > float(bulk.radius)]):
                style = {"marker": marker, "s": 75, "fc": "none", "ec": INK, "lw": 0.8}
                ax.scatter(at, 0 * at, label=f"predicted {label}", **style)
    if len(ax.get_legend_handles_labels()[0]) > 1 or not converged.all():
        ax.legend(frameon=False, fontsize="small", **BESIDE)
    return ax


def embedding(
    points: Any,
    groups: Any = None,
    *,
    names: Iterable[Any] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """A dot for each node at its two coordinates, coloured by its group.

    Args:
        points: A row for each node, with one or two real columns, such as
            `op.embed(e.vectors)[:, 1:3]`. One column is drawn against the nodes' order. A DataFrame
            names the nodes and the axes.
        groups: A clustering, an array in the order of the rows, or a mapping or a Series by name.
        names: The rows' names. The default is a clustering's own, or else 0, 1, 2, …
        ax: Where to draw.

    >>> import hyperjax as hj
    >>> ax = hj.plot.embedding([[0, 1], [1, 0], [1, 1]], ["x", "y", "y"])
    >>> ax.get_xlabel()
    'coordinate 1'
    """
    titles = ["coordinate 1", "coordinate 2"]
    if hasattr(points, "columns"):
        titles, names = list(points.columns), points.index if names is None else names
    array = on_host(points)
    array = array[:, None] if array.ndim == 1 else array
    if array.ndim != 2 or array.shape[1] not in (1, 2) or len(array) == 0:
        raise ValueError(f"choose one or two columns of the points, which have shape {array.shape}")
    if not np.isfinite(array).all():
        raise ValueError("the points hold NaN or infinity: did their solve fail?")
    if abs(array.imag).max() > 1e-3 * abs(array).max():
        raise ValueError("the points are complex: take real eigenvalues' vectors, or pass .real")
    array = array.real
    if array.shape[1] == 1:
        array, titles = np.column_stack([np.arange(len(array)), array]), ["node", titles[0]]
    if groups is not None:
        nodes = None if names is None else distinct_names(names, "node")
        groups = by_node(groups, nodes, len(array), "groups")

    ax = axes(ax, (5.2, 4.0))
    dots(ax, array, np.full(len(array), np.clip(8000 / len(array), 2, 30)), groups)
    for axis, title in zip((ax.xaxis, ax.yaxis), titles, strict=True):
        axis.set_label_text(text(title), **LITERAL)
    ax.locator_params(nbins=5)
    return ax
