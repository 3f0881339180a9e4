"""What the pictures share: their axes, their colours, and text that stays text."""

from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any

lazy import matplotlib.pyplot as plt
lazy from matplotlib import ticker
lazy from matplotlib.axes import Axes

from hyperjax._utilities import shortened

# Six of Okabe and Ito's colours, and three of Tol's. Both sets are made for the colour-blind.
COLOURS = (
    *("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00"),
    *("#332288", "#882255", "#999933"),
)
MARKERS = "os^DvPX"
GREY, INK = "#B8B8B8", "#333333"
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}
DENSE = 5000  # more marks than this go into a PDF or an SVG as one image
BESIDE: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1.01, 1), "borderaxespad": 0}


def axes(ax: Axes | None, size: tuple[float, float] = (5.0, 3.6)) -> Axes:
    """Return `ax`, or the axes of a new figure of `size` inches, with no top or right spine."""
    if ax is None:
        if find_spec("matplotlib") is None:
            raise ModuleNotFoundError(
                "hj.plot needs matplotlib: pip install matplotlib", name="matplotlib"
            )
        ax = plt.subplots(figsize=size, layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def text(name: Any) -> str:
    """Shorten a user's name for a picture. Draw it with `LITERAL`, so that $ is not mathematics."""
    return shortened(name, 30)


def line_style(k: int) -> dict[str, Any]:
    colour, marker = COLOURS[k % len(COLOURS)], MARKERS[k % len(MARKERS)]
    return {"color": colour, "marker": marker, "markersize": 4, "lw": 1.4}


def legend(ax: Axes, handles: Sequence[Any], names: Sequence[Any], **options: Any) -> None:
    # The names go in afterwards, since matplotlib drops those that begin with an underscore.
    blank = [" "] * len(handles)
    drawn = ax.legend(handles, blank, frameon=False, fontsize="small", alignment="left", **options)
    for label, name in zip(drawn.get_texts(), names, strict=True):
        label.set(text=text(name), **LITERAL)


def rank_axis(axis: Any, worst: float) -> None:
    """Set up an axis of ranks. Many ranks get a logarithmic scale, so the leaders have room."""
    if worst <= 25:
        axis.set_major_locator(ticker.FixedLocator(range(1, 26, 1 + (worst > 12))))
        return
    axis.axes.set(**{f"{axis.axis_name}scale": "log"})
    axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5) if worst < 500 else (1,)))
    axis.set_major_formatter("{x:,.0f}")
    axis.set_minor_formatter(ticker.NullFormatter())
