"""Names beside points. Loading this module loads matplotlib, so import it lazily."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.patheffects import withStroke
from matplotlib.transforms import Bbox

from hyperjax.plot._style import INK, LITERAL, text

_SIDES = np.array([(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)])
_GAPS = 2, 12, 24, 40, 60  # the distances from a dot, in points, at which its name is tried


class Labels(Artist):
    """An artist that moves each name to the nearest free place, and hides a name that has none.

    Earlier names choose first. The names are placed whenever the figure is drawn, since only then
    is the size of the axes known.
    """

    def __init__(self, ax: Axes, names: Iterable[Any], points: np.ndarray, areas: Any) -> None:
        super().__init__()
        self.points, self.radii = points, np.broadcast_to(np.sqrt(areas) / 2, len(points))
        style: dict[str, Any] = {
            **LITERAL,
            "textcoords": "offset points",
            "ha": "center",
            "va": "center",
            "fontsize": "small",
            "in_layout": False,
            "zorder": 5,
            "path_effects": [withStroke(linewidth=2.5, foreground="white")],
            "arrowprops": {"arrowstyle": "-", "color": INK, "lw": 0.5, "shrinkA": 0},
        }
        self.labels = [
            ax.annotate(text(name), tuple(point), (0, 0), **style)
            for name, point in zip(names, points, strict=True)
        ]
        self.set(in_layout=False, zorder=0)
        ax.add_artist(self)

    def draw(self, renderer: Any) -> None:
        assert self.axes is not None
        unit, frame = renderer.points_to_pixels(1), self.axes.bbox
        centres, radii = self.axes.transData.transform(self.points), self.radii * unit
        taken = [
            Bbox([at - radius, at + radius]) for at, radius in zip(centres, radii, strict=True)
        ]
        for label, centre, radius in zip(self.labels, centres, radii, strict=True):
            font = label.get_fontproperties()
            width = renderer.get_text_width_height_descent(label.get_text(), font, False)[0]
            half = np.array([width, 1.1 * font.get_size_in_points() * unit]) / 2 + unit / 2
            label.set_visible(False)
            for gap, side in ((gap, side) for gap in _GAPS for side in _SIDES):
                offset = side * (half + radius + (gap - 1) * unit / np.hypot(*side))
                box = Bbox([centre + offset - half, centre + offset + half])
                inside = frame.contains(*box.p0) and frame.contains(*box.p1)
                if inside and not box.count_overlaps(taken):
                    label.set(position=tuple(offset / unit), visible=True)
                    label.arrow_patch.set_visible(gap > _GAPS[0])  # type: ignore[union-attr]
                    taken.append(box)
                    break
