"""Links as a sparse tensor: T[i, j, k] is the weight of the link from j to i in layer k.

Each axis has tables that list its entries' links, so that a sum along any axis is mostly gathers.
A plain graph has no layer axis.
"""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from jaxtyping import Array

from hyperjax._arrays import to_device
from hyperjax.networks._tables import Shape, Side, make_side, round_up, shape_for

TARGETS, SOURCES, LAYERS = range(3)

Tables = tuple[Array, Array]  # laid out as a side's head and chunks


class Axis(NamedTuple):
    side: Side  # its tables hold the positions of links
    others: tuple[Tables, ...]  # where those links lie on each other axis


Axes = tuple[Axis | None, ...]
"""With undirected links the sources' axis is None, since the targets' serves for both."""


def link_capacity(num_links: int) -> int:
    """The length of a padded vector over links. Unused places in the tables point to its end."""
    return round_up(num_links + 1)


def node_capacity(axes: Axes) -> int:
    """The length of a padded vector over nodes."""
    return axes[TARGETS].side.capacity  # type: ignore[union-attr]


def without_layers(axes: Axes) -> Axes:
    """Those of the graph that has every layer's links."""
    return tuple(axis and axis._replace(others=axis.others[:1]) for axis in axes[:LAYERS])


def make_axes(columns: list[np.ndarray], counts: list[int], directed: bool) -> Axes:
    """From each link's target, source and perhaps layer, and the length of each axis."""
    links = np.arange(len(columns[0]), dtype=np.int32)
    blank = link_capacity(len(links)) - 1
    if not directed:  # each link counts in both directions, and a loop once
        back = columns[TARGETS] != columns[SOURCES]
        reverse = columns[SOURCES], columns[TARGETS], *columns[LAYERS:]
        columns = [np.concatenate([a, b[back]]) for a, b in zip(columns, reverse, strict=True)]
        links = np.concatenate([links, links[back]])
    shapes = [shape_for(np.bincount(c, minlength=n)) for c, n in zip(columns, counts, strict=True)]
    # One vector over the nodes must fit both their axes.
    shapes[TARGETS] = shapes[SOURCES] = max(shapes[:LAYERS], key=lambda shape: shape.num_chunks)
    return tuple(
        _axis(k, columns, shapes, links, blank) if directed or k != SOURCES else None
        for k in range(len(columns))
    )


def _axis(
    own: int, columns: list[np.ndarray], shapes: list[Shape], links: np.ndarray, blank: int
) -> Axis:
    count = len(links)
    entries = np.ones(count, bool), columns[own], np.arange(count + 1, dtype=np.int32)
    by_entry = sp.csc_array(entries, shape=(columns[own].max() + 1, count)).tocsr()
    side = make_side(by_entry, shapes[own], blank=count)

    def tables(column: np.ndarray, blank: int) -> Tables:
        column = np.concatenate([column, [blank]], dtype=np.int32)
        head, chunks = (to_device(column.take(table)) for table in (side.head, side.chunks))
        return head, chunks

    others = [tables(columns[k], shapes[k].capacity - 1) for k in range(len(columns)) if k != own]
    head, chunks = tables(links, blank)
    return Axis(side._replace(head=head, chunks=chunks), tuple(others))
