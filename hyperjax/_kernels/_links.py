"""Links as a sparse tensor: T[i, j, k] is the weight of the link from j to i in layer k.

Each axis has tables that list its entries' links, so that a sum along any axis is mostly gathers.
A plain graph has no layer axis.
"""

from typing import NamedTuple

import numpy as np
from jaxtyping import Array
lazy import scipy.sparse as sp

from hyperjax._kernels._devices._mesh import Devices, Sharded
from hyperjax._kernels._tables import NeighbourTable, Shape, make_side, round_up, shape_for
from hyperjax._utilities import pad, to_device

TARGETS, SOURCES, LAYERS = range(3)

# A table's head and chunks, transposed, which keeps the streams through memory few.
Tables = tuple[Array, Array]


class Axis(NamedTuple):
    """The links of each entry of one axis of the tensor."""

    side: NeighbourTable  # its tables hold the positions of links
    others: tuple[Tables, ...]  # where those links lie on each other axis


Axes = tuple[Axis | None, ...]
"""With undirected links the sources' axis is None. The targets' then lists each link both ways, and
serves for both; the layers' lists it once."""


def link_capacity(num_links: int, devices: Devices | None = None) -> int:
    """Return the length of a padded vector over links. Unused places in tables point to its end.

    A sharded one is whole blocks, each of which its device pads in that way.
    """
    return devices.block(num_links) * devices.count if devices else round_up(num_links + 1)


def link_vector(values: np.ndarray, devices: Devices | None) -> Array:
    """Pad a vector over the links, and put it on the device, or in blocks on the devices."""
    return pad(values, link_capacity(len(values), devices), None, devices and devices.cut_along(0))


def devices_of(axes: Axes) -> Devices | None:
    """Return the devices that the axes are sharded over, if any."""
    side = axes[TARGETS].side  # type: ignore[union-attr]
    return side.devices if isinstance(side, Sharded) else None


def node_capacity(axes: Axes) -> int:
    """Return the length of a padded vector over nodes."""
    return axes[TARGETS].side.capacity  # type: ignore[union-attr]


def without_layers(axes: Axes) -> Axes:
    """Return the axes of the graph that has every layer's links."""
    return tuple(axis and axis._replace(others=axis.others[:1]) for axis in axes[:LAYERS])


def make_axes(
    columns: list[np.ndarray], counts: list[int], directed: bool, devices: Devices | None = None
) -> Axes:
    """Build the axes from each link's target, source and perhaps layer, and from their lengths."""
    count = len(columns[TARGETS])
    parts = devices.slices(count) if devices else {0: slice(None)}
    blocks = {d: _listings([each[part] for each in columns], directed) for d, part in parts.items()}
    shapes = []
    for k, n in enumerate(counts):
        lengths = {d: np.bincount(listings[k][k], minlength=n) for d, listings in blocks.items()}
        shapes.append(devices.shape_for(lengths) if devices else shape_for(lengths[0]))
    # One vector over the nodes must fit both their axes.
    shapes[TARGETS] = shapes[SOURCES] = max(shapes[:LAYERS], key=lambda shape: shape.num_chunks)
    longest = devices.block(count) if devices else count
    blanks = [*(shape.capacity - 1 for shape in shapes), link_capacity(longest) - 1]

    def of_block(d: int) -> Axes:
        return tuple(
            _axis(k, listing, shapes[k], blanks) if directed or k != SOURCES else None
            for k, listing in enumerate(blocks[d])
        )

    if devices is None:
        return of_block(0)
    axes = devices.joined(of_block)
    return tuple(axis and axis._replace(side=devices.side(axis.side)) for axis in axes)


def _listings(columns: list[np.ndarray], directed: bool) -> list[list[np.ndarray]]:
    """Return, for each axis, the columns of the links that it lists, and then their positions."""
    once = both_ways = [*columns, np.arange(len(columns[TARGETS]), dtype=np.int32)]
    if not directed:
        back = columns[TARGETS] != columns[SOURCES]  # a loop counts once
        reverse = once[SOURCES], once[TARGETS], *once[LAYERS:]
        both_ways = [np.concatenate([a, b[back]]) for a, b in zip(once, reverse, strict=True)]
    return [both_ways, both_ways, once][: len(columns)]


def _axis(own: int, columns: list[np.ndarray], shape: Shape, blanks: list[int]) -> Axis:
    """Build the axis `own` from its listing, whose last column holds the links' positions."""
    count = len(columns[own])
    if own == LAYERS:  # in the order of their targets, one of the two gathers stays in the cache
        order = grouped(columns[TARGETS]).tocsr().indices
        columns = [column[order] for column in columns]
    side = make_side(grouped(columns[own]).tocsr(), shape, blank=count)
    places = np.asarray(side.head), np.asarray(side.chunks)

    def tables(k: int) -> Tables:
        column = np.append(columns[k], np.int32(blanks[k]))
        column = column if blanks[k] >> 16 else column.astype(np.uint16)
        head, chunks = (to_device(column.take(table if k == -1 else table.T)) for table in places)
        return head, chunks

    head, chunks = tables(-1)
    others = tuple(tables(k) for k in range(len(columns) - 1) if k != own)
    return Axis(side._replace(head=head, chunks=chunks), others)


def grouped(owners: np.ndarray, num_groups: int | None = None) -> sp.csc_array:
    """Return the matrix with a column for each item, and a 1 in its owner's row."""
    entries = np.ones(len(owners), bool), owners, np.arange(len(owners) + 1, dtype=np.int32)
    return sp.csc_array(entries, shape=(num_groups or owners.max(initial=0) + 1, len(owners)))


def link_matrix(
    rows: np.ndarray, columns: np.ndarray, weights: np.ndarray, size: int, directed: bool
) -> sp.csr_array:
    """Return the square matrix with these entries, mirrored if they have no direction."""
    matrix = sp.csr_array((weights.astype(np.float64), (rows, columns)), shape=(size, size))
    if not directed:
        matrix = matrix + (matrix - sp.diags_array(matrix.diagonal())).T
    matrix.eliminate_zeros()
    return matrix.tocsr()
