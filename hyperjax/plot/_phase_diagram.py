"""Where planted groups can be found."""

from collections.abc import Mapping
from typing import Any

import numpy as np
lazy from matplotlib.axes import Axes
lazy from matplotlib.patches import Ellipse
lazy from matplotlib.patheffects import withStroke

from hyperjax.blockmodel import ellipsoid, planes
from hyperjax.plot._nodes import on_host
from hyperjax.plot._style import COLOURS, axes


def phase_diagram(
    degrees: Mapping[int, Any],
    found: Any = None,
    *,
    shares: tuple[Any, Any] | None = None,
    num_groups: int = 2,
    colorbar: str | None = "adjusted Rand index",
    legend: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """The planted model's thresholds for two sizes of edge, over what a method found.

    The axes are the shares of each size's edges that lie within a group. Belief propagation fails
    inside the `ellipsoid`, and the plain nonbacktracking operator between the `planes`.

    Args:
        degrees: The mean degree for each of two sizes. The smaller size goes across.
        found: Values from 0 to 1, with a row for each share of the larger size, lowest first, and
            a column for each of the smaller. Without it, the regions are shaded.
        shares: The columns' shares, and the rows'. The default is the centres of equal cells.
        num_groups: How many equal groups are planted.
        colorbar: The colour bar's label, or None for no colour bar.
        legend: Whether to name the boundaries below the picture.
        ax: Where to draw.

    >>> import hyperjax as hj
    >>> ax = hj.plot.phase_diagram({2: 4, 3: 2})
    >>> ax.patches[0].center
    (0.5, 0.25)
    """
    inner, outer = ellipsoid(degrees, num_groups), planes(degrees, num_groups)
    centre, radii, normal = (on_host(each.stacked).astype(float) for each in (*inner, outer.normal))
    if radii.shape != (2,) or not np.isfinite(radii).all():
        raise ValueError(
            f"a phase diagram needs two sizes with positive degrees, but got {degrees}"
        )
    cells = None if found is None else _cells(found, shares)

    ax = axes(ax, (4.9, 4.5))
    # The halo keeps the lines visible on every colour.
    style: dict[str, Any] = {"lw": 1.3, "path_effects": [withStroke(linewidth=2.6, foreground="w")]}
    x = np.array([0.0, 1.0])
    sides = [centre[1] + (side - normal[0] * (x - centre[0])) / normal[1] for side in (-1, 1)]
    if cells is None:
        ax.fill_between(x, *sides, color=COLOURS[4], alpha=0.25, lw=0)
    else:
        mesh = ax.pcolormesh(*cells, vmin=0, vmax=1, cmap="viridis", rasterized=True)
        if colorbar is not None:
            ax.figure.colorbar(mesh, cax=ax.inset_axes((1.04, 0, 0.045, 1)), label=colorbar)
    fill = "0.75" if cells is None else "none"
    oval = Ellipse(tuple(centre.tolist()), *(2 * radii), fc=fill, ec="black", zorder=2, **style)
    ax.add_patch(oval).set_label("belief propagation fails inside")
    lines = [ax.plot(x, y, color="black", ls="--", **style)[0] for y in sides]
    lines[0].set_label("plain nonbacktracking fails between")
    if legend:
        below: dict[str, Any] = {"loc": "upper center", "bbox_to_anchor": (0.5, 0)}
        ax.legend(borderaxespad=4.2, frameon=False, fontsize="small", **below)
    across, up = (f"$p_{{{k}}}$, share of size {k} within a group" for k in inner.centre.sizes)
    ax.set(xlim=(0, 1), ylim=(0, 1), xlabel=across, ylabel=up, aspect="equal")
    ax.spines[:].set_visible(True)
    return ax


def _cells(found: Any, shares: Any) -> tuple[np.ndarray, ...]:
    """Check `found` and `shares`, and return the x, y and values that `pcolormesh` takes."""
    found = on_host(found)
    if found.ndim != 2 or found.size == 0:
        raise ValueError(f"found must be a table, but has shape {found.shape}")
    if shares is None:
        return *(np.linspace(0, 1, count + 1) for count in found.shape[::-1]), found
    if (shapes := [np.shape(each) for each in shares]) != [found.shape[1:], found.shape[:1]]:
        raise ValueError(
            f"shares must be those of the {found.shape[1]} columns and of the {len(found)} rows, "
            f"but they have shapes {shapes}"
        )
    return *map(on_host, shares), found
