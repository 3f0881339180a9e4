"""How the incidences lie in memory: for each side, padded tables of who its members are.

A gather runs on every core and a scatter on one, so the tables let gathers do most of a sum. Their
shapes are rounded up, so that hypergraphs of about one size share their compiled programs.
"""

import math
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from jaxtyping import Array, Int

from hyperjax._arrays import pad, to_device
from hyperjax.networks._components import host_components

MAX_INCIDENCES = 500_000_000  # positions in the padded tables still fit in int32

_SMALL = 12_032  # up to this many incidences padding costs little, so shapes are coarse
# A scatter sums in sequence, which loses digits in float32. So a hub's chunks are summed in groups
# of this many, or of the square root of their number, and then the groups are.
_GROUP = 64


class Side(NamedTuple):
    """The edges of each node, or the nodes of each edge.

    A vector on this side has `capacity` entries: the nodes (or edges), padding, spare slots for the
    groups of hubs, and two blanks. Unused places in the tables point to a blank of the other side.
    """

    head: Int[Array, "depth capacity"]  # each one's first few neighbours
    chunks: Int[Array, "width chunks"]  # the rest of them, a column at a time
    owner: Int[Array, " chunks"]  # whose each chunk is
    slot: Int[Array, " chunks"]  # where its sum goes: to the owner, or to a spare slot
    spare_owner: Int[Array, " spare"]  # whose each spare slot is
    blanks: Int[Array, "2"]

    @property
    def capacity(self) -> int:
        return self.head.shape[-1]

    @property
    def places(self) -> int:
        """The size of the tables, which is the cost of one sum."""
        return self.head.size + self.chunks.size


class Incidences(NamedTuple):
    """A hypergraph's structure, without names or weights."""

    nodes: Side
    edges: Side
    components: Int[Array, " nodes"]  # one node of each node's component, whatever the weights
    edge_counts: Int[Array, " nodes"]

    @classmethod
    def from_matrix(cls, matrix: sp.csc_array) -> "Incidences":
        """From the n × m incidence matrix, in canonical form."""
        components = host_components(matrix)
        by_node = matrix.tocsr()
        counts = np.diff(by_node.indptr).astype(np.int32)
        node_shape, edge_shape = _shapes(counts, np.diff(matrix.indptr))
        nodes = _side(by_node, node_shape, blank=edge_shape.capacity - 1)
        del by_node
        edges = _side(matrix, edge_shape, blank=node_shape.capacity - 1)
        return cls(nodes, edges, pad(components, nodes.capacity), pad(counts, nodes.capacity))

    def to_matrix(self, num_nodes: int, num_edges: int) -> sp.csc_array:
        head, chunks, owner = (np.asarray(table).T for table in self.edges[:3])
        in_head, in_chunks = head < num_nodes, chunks < num_nodes
        edges = [
            np.repeat(np.arange(len(head), dtype=np.int32), in_head.sum(1)),
            np.repeat(owner, in_chunks.sum(1)),
        ]
        nodes = np.concatenate([head[in_head], chunks[in_chunks]])
        return incidence_matrix(nodes, np.concatenate(edges), num_nodes, num_edges)


def incidence_matrix(
    nodes: np.ndarray, edges: np.ndarray, num_nodes: int, num_edges: int
) -> sp.csc_array:
    """The boolean n × m matrix with these entries. A repeated entry counts once."""
    if len(nodes) > MAX_INCIDENCES:
        raise ValueError(f"{len(nodes):,} incidences are more than the limit, {MAX_INCIDENCES:,}")
    entries = np.ones(len(nodes), bool), (nodes, edges)
    return sp.csc_array(entries, shape=(num_nodes, num_edges))


class _Shape(NamedTuple):
    room: int  # for the nodes or edges themselves
    depth: int
    width: int
    num_chunks: int

    @property
    def capacity(self) -> int:
        return 128 * math.ceil((self.room + self.num_chunks // _GROUP + 2) / 128)


def _shapes(degrees: np.ndarray, sizes: np.ndarray) -> tuple[_Shape, _Shape]:
    count = int(sizes.sum())
    length = _round_up(count)
    if length <= _SMALL:
        # Nothing here depends on how the degrees and sizes are spread.
        rooms = (_round_up(max(len(each), length // 16)) for each in (degrees, sizes))
        node_shape, edge_shape = (_Shape(room, 3, 4, length // 4) for room in rooms)
        return node_shape, edge_shape

    def shape(lengths: np.ndarray, room: int) -> _Shape:
        depth = min(math.ceil(length / room), 8)
        width = 16 if length > 32 * room else max(2, 1 << depth.bit_length() - 1)
        used = width * int(_num_chunks(lengths, depth, width).sum()) / count
        share = math.ceil(used * 5 - 0.15) / 5 + 0.03
        return _Shape(room, depth, width, math.ceil(length * share / width))

    # Similar hypergraphs have nearly the same ratios, whatever their size. Rounding ratios, and not
    # counts, leaves fewer boundaries for them to straddle.
    ratio = 2 ** (math.ceil(4 * math.log2(len(sizes) / count) - 0.1) / 4 + 0.025)
    return shape(degrees, _round_up(len(degrees))), shape(sizes, math.ceil(length * ratio))


def _round_up(count: int) -> int:
    """The steps double while padding is cheap, and are about a quarter once it costs time."""
    octave = 1 << max((count - 1).bit_length() - 1, 7)
    steps = (23.5, 47) if count <= _SMALL else (19, 24, 30, 38)
    return next(length for step in steps if (length := int(octave * step / 16)) >= count)


def _num_chunks(lengths: np.ndarray, depth: int, width: int) -> np.ndarray:
    return (np.maximum(lengths - depth, 0) + (width - 1)) // width


def _side(matrix: sp.csr_array | sp.csc_array, shape: _Shape, blank: int) -> Side:
    starts, ends = matrix.indptr[:-1], matrix.indptr[1:]
    neighbours = np.concatenate([matrix.indices, [blank]], dtype=np.int32)

    def table(rows: int, columns: int, starts: np.ndarray, ends: np.ndarray) -> Array:
        entries = np.full((rows, columns), blank, np.int32)
        for k in range(rows):
            entries[k, : len(starts)] = neighbours[np.where(starts + k < ends, starts + k, -1)]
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

    def filled(values: np.ndarray, length: int) -> Array:
        # It alternates between the blanks, since a scatter stalls on a repeated destination.
        filling = shape.capacity - 1 - np.arange(length - len(values), dtype=np.int32) % 2
        return to_device(np.concatenate([values, filling]))

    return Side(
        head,
        chunks,
        filled(owner, shape.num_chunks),
        filled(slot, shape.num_chunks),
        filled(owner[opens_spare], shape.capacity - shape.room),
        filled(owner[:0], 2),
    )
