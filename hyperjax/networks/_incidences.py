"""How the incidences lie in memory: flat, padded, interleaved, and with hubs split into slots."""

from dataclasses import dataclass, field
from typing import Any

import jax
import numpy as np
import scipy.sparse as sp
from jaxtyping import Array, Int

from hyperjax._arrays import pad, to_device
from hyperjax.networks._components import host_components

MAX_INCIDENCES = 1_500_000_000  # with padding and spare slots, positions still fit in int32

# A scatter on a CPU stalls when neighbouring entries share a destination, so the incidences, in
# order of edge, are cut into this many streams and dealt out in turn.
_STREAMS = 16
# A scatter sums in sequence, which loses digits in float32. A node or an edge with more incidences
# than this spreads them over several slots, and the slots are summed afterwards.
_SLOT_SIZE = 256


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Side:
    """One end of every incidence: its node, or its edge.

    Slots below `capacity` are the nodes (or edges) themselves. Spare slot `capacity + k` belongs
    to `owner[k]`. Padding goes to spare slots whose owner is out of range, and so is dropped.
    """

    index: Int[Array, " incidences"]
    slot: Int[Array, " incidences"]
    owner: Int[Array, " spare"]
    capacity: int = field(metadata={"static": True})


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Incidences:
    """A hypergraph's structure, without names or weights.

    Its shapes are rounded up, so hypergraphs of about one size share their compiled programs.
    `components` labels each node by the first node of its component, whatever the weights.
    """

    nodes: Side
    edges: Side
    components: Int[Array, " nodes"]

    @classmethod
    def from_matrix(cls, matrix: sp.csc_array) -> "Incidences":
        """From the n × m incidence matrix, in canonical form."""
        num_nodes, num_edges = matrix.shape
        length = capacity(matrix.nnz)
        edges = np.repeat(np.arange(num_edges, dtype=np.int32), np.diff(matrix.indptr))
        return cls(
            _side(matrix.indices, num_nodes, length),
            _side(edges, num_edges, length),
            pad(host_components(matrix), capacity(num_nodes)),
        )

    def to_matrix(self, num_nodes: int, num_edges: int) -> sp.csc_array:
        nodes, edges, slots = map(_undeal, (self.nodes.index, self.edges.index, self.edges.slot))
        count = np.count_nonzero(slots < self.edges.capacity + len(self.edges.owner) - _STREAMS)
        return incidence_matrix(nodes[:count], edges[:count], num_nodes, num_edges)


def incidence_matrix(
    nodes: np.ndarray, edges: np.ndarray, num_nodes: int, num_edges: int
) -> sp.csc_array:
    """The boolean n × m matrix with these entries. A repeated entry counts once."""
    if len(nodes) > MAX_INCIDENCES:
        raise ValueError(f"{len(nodes):,} incidences are more than the limit, {MAX_INCIDENCES:,}")
    entries = np.ones(len(nodes), bool), (nodes, edges)
    return sp.csc_array(entries, shape=(num_nodes, num_edges))


def capacity(count: int) -> int:
    """The padded length for `count` entries.

    The steps are wide while padding is cheap, and about a fifth once it costs time.
    """
    if count <= 384:
        return 384
    octave = 1 << (count - 1).bit_length() - 1
    steps = (24, 48) if count <= 49_152 else (18, 22, 26, 31, 36)
    return next(length for step in steps if (length := octave * step // 16) >= count)


def _side(index: np.ndarray, count: int, length: int) -> Side:
    degrees = np.bincount(index, minlength=count)
    slots = np.ceil(degrees / np.maximum(_SLOT_SIZE, np.sqrt(degrees))).astype(np.int32)
    spare = np.maximum(slots - 1, 0)
    size, num_spare = capacity(count), length // _SLOT_SIZE + _STREAMS

    slot = np.empty(length, np.int32)
    slot[: len(index)] = index
    crowded = np.flatnonzero((spare > 0)[index]).astype(np.uint32)
    hub = index[crowded]
    # Fibonacci hashing of the position fills a hub's slots evenly, whatever stride it recurs at.
    turn = ((crowded * np.uint32(2654435769) >> 16) * slots[hub].astype(np.uint32)) >> 16
    first_spare = (size + np.cumsum(spare) - spare).astype(np.int32)
    slot[crowded] = np.where(turn == 0, hub, first_spare[hub] + turn.astype(np.int32) - 1)
    stream = np.arange(len(index), length) // (length // _STREAMS)
    slot[len(index) :] = size + num_spare - _STREAMS + stream

    owner = np.repeat(np.arange(count, dtype=np.int32), spare)
    padded_index = np.pad(index.astype(np.int32, copy=False), (0, length - len(index)))
    return Side(_deal(padded_index), _deal(slot), pad(owner, num_spare, size + num_spare), size)


def _deal(values: np.ndarray) -> Array:
    return to_device(values.reshape(_STREAMS, -1).T.ravel())


def _undeal(values: Any) -> np.ndarray:
    return np.asarray(values).reshape(-1, _STREAMS).T.ravel()
