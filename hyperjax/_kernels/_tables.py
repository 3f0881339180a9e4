"""How sparse structure lies in memory: padded tables of each one's neighbours.

A gather runs on every core and a scatter on one, so the tables let gathers do most of a sum. Their
shapes are rounded up, so that networks of about one size share their compiled programs.
"""

import math
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Array, Int
lazy import scipy.sparse as sp

from hyperjax._utilities import to_device

MAX_INCIDENCES = 500_000_000  # positions in the padded tables still fit in int32

_SMALL = 6016  # up to this many incidences padding costs little, so shapes are coarse
# A scatter sums in sequence, which loses digits in float32. So a hub's chunks are summed in groups
# of this many, or of the square root of their number, and then the groups are.
_GROUP = 64
_BLOCK = 2**15  # columns of a table that are filled together, so that the work stays in cache
_chooser: ContextVar[Callable[[np.ndarray, bool], "Shape"]] = ContextVar("chooser of shapes")


def check_count(count: int, of: str, each: int = 1) -> None:
    """Refuse a count past the limit, before any array is made. An item takes `each` positions."""
    if count > (limit := MAX_INCIDENCES // each):
        raise ValueError(f"{count:,} {of} are more than the limit, {limit:,}")


class NeighbourTable(NamedTuple):
    """The edges of each node, or the nodes of each edge.

    A vector on this side has `capacity` entries: the nodes (or edges), padding, spare slots for the
    groups of hubs, and two blanks. Unused places in the tables point to a blank of the other side.
    """

    head: Int[Array, "depth capacity"]  # each one's first few neighbours
    chunks: Int[Array, "width chunks"]  # the rest of them, a column at a time
    owner: Int[Array, " chunks"]  # whose each chunk is
    slot: Int[Array, " chunks"]  # where its sum goes: to the owner, or to a spare slot
    spare_owner: Int[Array, " 2*spare"]  # whose each spare slot is, and then the slots themselves
    blanks: Int[Array, "2"]

    @property
    def capacity(self) -> int:
        return self.head.shape[-1]

    @property
    def places(self) -> int:
        """The size of the tables, which is the cost of one sum."""
        return self.head.size + self.chunks.size

    @property
    def sharding(self) -> Any:
        """The sharding of a vector on this side. Only a `Sharded` table has one."""
        return None


class Shape(NamedTuple):
    """The dimensions of a `NeighbourTable`."""

    room: int  # for the nodes or edges themselves
    depth: int
    width: int
    num_chunks: int

    @property
    def capacity(self) -> int:
        return 128 * math.ceil((self.room + self.num_chunks // _GROUP + 2) / 128)

    def chunks_for(self, lengths: np.ndarray) -> int:
        return int(_num_chunks(lengths, self.depth, self.width).sum())


def shape_for(lengths: np.ndarray, in_proportion: bool = False) -> Shape:
    """Return the shape of a table whose members have these numbers of neighbours.

    `in_proportion` is for a side that grows with the incidences, as the edges do.
    """
    return _chooser.get(_own_shape)(lengths, in_proportion)


def in_common_shapes(builders: Sequence[Callable[[], Any]]) -> list[Any]:
    """Run builders so that their tables have the same shapes. All must make the same, in order.

    A first round notes the sides. If they differ in shape, a second gives each one that fits all.
    """

    def built(build: Callable[[], Any], shapes: list[Shape]) -> tuple[Any, list[Any]]:
        sides: list[Any] = []

        def choose(lengths: np.ndarray, in_proportion: bool) -> Shape:
            shape = shapes[len(sides)] if shapes else _own_shape(lengths, in_proportion)
            sides.append((lengths, shape))
            return shape

        token = _chooser.set(choose)
        try:
            return build(), sides
        finally:
            _chooser.reset(token)

    first, noted = zip(*(built(build, []) for build in builders), strict=True)
    if len({tuple(shape for _, shape in sides) for sides in noted}) == 1:
        return list(first)
    del first
    shapes = [*map(_fitting_all, zip(*noted, strict=True))]
    return [built(build, shapes)[0] for build in builders]


def _fitting_all(sides: Sequence[tuple[np.ndarray, Shape]]) -> Shape:
    _, (_, depth, width, least) = max(sides, key=lambda side: side[0].sum())
    needed = max(int(_num_chunks(lengths, depth, width).sum()) for lengths, _ in sides)
    return Shape(max(shape.room for _, shape in sides), depth, width, max(least, needed))


def _own_shape(lengths: np.ndarray, in_proportion: bool) -> Shape:
    count = int(lengths.sum())
    length = round_up(count)
    if length <= _SMALL:
        # Nothing here depends on how the lengths are spread.
        return Shape(round_up(max(len(lengths), length // 16)), 3, 4, length // 4)

    # Even a short side costs time, unless it is far shorter than its tables.
    room = round_up(len(lengths), coarse=32 * len(lengths) < count)
    if in_proportion:
        # Similar networks have nearly the same ratios, whatever their size. Rounding ratios, and
        # not counts, leaves fewer boundaries for them to straddle.
        ratio = 2 ** (math.ceil(4 * math.log2(len(lengths) / count) - 0.1) / 4 + 0.025)
        room = math.ceil(length * ratio)
    depth = min(math.ceil(length / room), 8)
    width = 16 if length > 32 * room else max(2, 1 << depth.bit_length() - 1)
    used = width * int(_num_chunks(lengths, depth, width).sum()) / count
    share = math.ceil(used * 5 - 0.15) / 5 + 0.03
    return Shape(room, depth, width, math.ceil(length * share / width))


def make_sides(
    matrix: sp.csc_array, shapes: tuple[Shape, Shape] | None = None
) -> tuple[NeighbourTable, NeighbourTable]:
    """Return the tables for the rows, and for the columns, of a matrix in canonical form."""
    by_row = matrix.tocsr()
    row_shape, column_shape = shapes or (
        shape_for(np.diff(by_row.indptr)),
        shape_for(np.diff(matrix.indptr), in_proportion=True),
    )
    rows = make_side(by_row, row_shape, blank=column_shape.capacity - 1)
    del by_row
    return rows, make_side(matrix, column_shape, blank=row_shape.capacity - 1)


def round_up(count: int, coarse: bool = True) -> int:
    """Round a length up: by doublings while padding is cheap, and then by about a quarter."""
    octave = 1 << max((count - 1).bit_length() - 1, 7)
    steps = (23.5, 47) if coarse and count <= _SMALL else (19, 24, 30, 38)
    return next(length for step in steps if (length := int(octave * step / 16)) >= count)


def _num_chunks(lengths: np.ndarray, depth: int, width: int) -> np.ndarray:
    return (np.maximum(lengths - depth, 0) + (width - 1)) // width


def _aligned(rows: int, columns: int) -> np.ndarray:
    """Return an empty table on a 64-byte boundary, which XLA on a CPU takes without a copy."""
    spacious = np.empty(rows * columns + 16, np.int32)
    skip = -spacious.ctypes.data % 64 // 4
    return spacious[skip : skip + rows * columns].reshape(rows, columns)


def make_side(matrix: sp.csr_array | sp.csc_array, shape: Shape, blank: int) -> NeighbourTable:
    """Return the table of a CSR matrix's rows, or of a CSC matrix's columns."""
    starts, ends = matrix.indptr[:-1], matrix.indptr[1:]
    # `take` refuses an empty array, even when it clips.
    neighbours = (
        matrix.indices.astype(np.int32, copy=False) if matrix.nnz else np.zeros(1, np.int32)
    )

    def table(rows: int, columns: int, starts: np.ndarray, ends: np.ndarray) -> Array:
        entries = _aligned(rows, columns)
        entries[:, len(starts) :] = blank
        for first in range(0, len(starts), _BLOCK):
            block = slice(first, min(first + _BLOCK, len(starts)))
            places, lengths = starts[block].astype(np.intp), ends[block] - starts[block]
            for k, row in enumerate(entries[:, block]):
                np.take(neighbours, places + k, out=row, mode="clip")
                row += (blank - row) * (lengths <= k)  # a mask would stall on its branches
        return to_device(entries)

    counts = _num_chunks(ends - starts, shape.depth, shape.width)
    owner = np.repeat(np.arange(len(counts), dtype=np.int32), counts)
    rank = (
        np.arange(len(owner), dtype=np.int32) - (np.cumsum(counts, dtype=np.int32) - counts)[owner]
    )
    head = table(shape.depth, shape.capacity, starts, ends)
    chunk_starts = starts[owner] + shape.depth + shape.width * rank
    chunks = table(shape.width, shape.num_chunks, chunk_starts, ends[owner])

    group_size = np.maximum(_GROUP, np.sqrt(counts[owner]).astype(np.int32))
    opens_spare = (rank > 0) & (rank % group_size == 0)
    slot = np.where(
        rank < group_size, owner, shape.room - 1 + np.cumsum(opens_spare, dtype=np.int32)
    )

    spare = np.arange(shape.room, shape.capacity, dtype=np.int32)
    unused = len(spare) - int(opens_spare.sum())

    def filled(values: np.ndarray, length: int) -> np.ndarray:
        # The filling goes round the blanks and the unused spare slots, since a scatter stalls on a
        # repeated destination, and on a GPU its atomic adds collide.
        filling = shape.capacity - 1 - np.arange(length - len(values), dtype=np.int32) % unused
        return np.concatenate([values, filling])

    return NeighbourTable(
        head,
        chunks,
        to_device(filled(owner, shape.num_chunks)),
        to_device(filled(slot, shape.num_chunks)),
        to_device(np.append(filled(owner[opens_spare], len(spare)), spare)),
        to_device(filled(owner[:0], 2)),
    )
