"""Vectors with an entry for each incidence, such as the messages of belief propagation.

The incidences are in the order of their edges. If the hypergraph is sharded, each device has those
of its own edges, and then its own padding.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int
lazy import scipy.sparse as sp

from hyperjax._kernels._devices._across import Held, Over, combined
from hyperjax._kernels._devices._mesh import Devices, Sharded, pad_for
from hyperjax._kernels._devices._runs import Runs, from_runs, to_runs
from hyperjax._kernels._segments import NOBODY, Segments
from hyperjax._kernels._tables import NeighbourTable, Shape, round_up
from hyperjax._utilities import check_positions, is_traced, pad, resize, to_device
from hyperjax.solvers import Layout

type Rows = Float[Array, "rows incidences"]
type MemberTable = tuple[Int[Array, " edges"], Int[Array, "edges size"]]


class IncidenceTables(NamedTuple):
    """The incidences, grouped by node and by edge."""

    nodes: Segments
    edges: Segments
    classes: Int[Array, " incidences"]  # that of each incidence's edge, and 0 in the padding

    @classmethod
    def build(cls, matrix: sp.csc_array, classes: np.ndarray, devices: Devices | None) -> Self:
        """Build the tables from the incidence matrix, and an integer class for each edge."""
        num_nodes, num_edges = matrix.shape
        fullest = int(count_by_device(matrix, devices).max())
        room = Shape(round_up(fullest), 1, 1, 0).capacity
        if devices is None:
            owners = column_of_entry(matrix)
            by_node = Segments.of(matrix.indices, num_nodes, room)
            return cls(by_node, Segments.of(owners, num_edges, room), pad(classes[owners], room))
        check_positions(room * devices.count, "incidences")
        blocks, block = devices.columns(matrix), devices.block(num_edges)
        nodes = {k: each.indices for k, each in blocks.items()}
        edges = {k: column_of_entry(each) for k, each in blocks.items()}
        return cls(
            Segments.sharded(devices, nodes, num_nodes, room, cut=False),
            Segments.sharded(devices, edges, block, room, cut=True),
            devices.joined(lambda k: pad(classes[k * block :][edges[k]], room)),
        )

    @property
    def capacity(self) -> int:
        """The padded length of a vector over the incidences."""
        return len(self.classes)

    def from_edges(self, values: Any) -> Float[Array, " incidences"]:
        """Return each incidence's edge's value. Concrete, unsharded values compile nothing."""
        values = pad_for(self.edges.groups, values)
        if isinstance(self.edges.items, Sharded) or is_traced(values, self.edges):
            return self.edges.spread(values)
        return to_device(np.asarray(values)[np.asarray(self.edges.items.head)[0]])

    def map_edges(
        self, function: Callable[[Array], Array], values: Rows, tables: list[MemberTable]
    ) -> Float[Array, " edges"]:
        """Apply `function` to each edge in `tables`, with a row of values for each member.

        The tables come from `member_table`. An edge that is in none of them gets 1.
        """

        def apply(values: Array, side: NeighbourTable, tables: list[MemberTable]) -> Array:
            results = jnp.ones(side.capacity, values.dtype)
            for edges, positions in tables:
                rows = values.T.at[positions].get(mode="fill", fill_value=1 / len(values))
                results = results.at[edges].set(jax.vmap(function)(rows), mode="drop")
            return results

        items, side = self.edges
        if isinstance(side, Sharded):
            return combined(side, apply, Over(values, items), side, Held(tables))
        return apply(values, side, tables)

    def on_other_devices(self, values: Rows) -> bool:
        """Whether concrete `values` are cut among another number of devices than these tables."""
        if not isinstance(values, jax.Array) or is_traced(values):
            return False
        return values.sharding.shard_shape(values.shape)[1] * self._num_devices != self.capacity

    # A solver takes one flat vector. The rest of the methods lay rows out in it as `Runs` does.

    def solver_layout(self, counts: np.ndarray, num_rows: int) -> Layout | Runs:
        """Return where the real entries lie, given the `counts` from `count_by_device`."""
        if isinstance(self.nodes.items, Sharded):
            return Runs(num_rows, tuple(counts.tolist()), self.capacity // self._num_devices)
        return Layout.of(int(counts[0]), self.capacity, num_rows)

    def to_solver(self, rows: Rows) -> Array:
        """Return the rows as the grid that `solver_layout` describes."""
        return to_runs(rows, self._num_devices)

    def from_solver(self, grid: Array) -> Rows:
        """Undo `to_solver`. The grid may have been flattened."""
        return from_runs(grid.reshape(-1, self.capacity // self._num_devices), self._num_devices)

    def pack(self, rows: Rows, rest: Array) -> Array:
        """Join the rows and a short vector, `rest`, of which each device gets an equal share."""
        count = self._num_devices
        if count == 1:
            return jnp.concatenate([rows.ravel(), rest])
        # A device's part is a multiple of 128 long, so it stays in place in the solver's sums.
        shares = jnp.tile(resize(rest / count, -(-len(rest) // 128) * 128), (count, 1))
        x = jnp.hstack([self.to_solver(rows).reshape(count, -1), shares])
        check_positions(x.size, "messages")
        return x.ravel()

    def unpack(self, x: Array, num_rows: int, rest_length: int) -> tuple[Rows, Array]:
        """Undo `pack`."""
        count = self._num_devices
        if count == 1:
            return x[:-rest_length].reshape(num_rows, -1), x[-rest_length:]
        x, end = x.reshape(count, -1), num_rows * self.capacity // count
        return self.from_solver(x[:, :end]), x[:, end : end + rest_length].sum(0)

    @property
    def _num_devices(self) -> int:
        items = self.nodes.items
        return items.devices.count if isinstance(items, Sharded) else 1


def column_of_entry(matrix: sp.csc_array) -> np.ndarray:
    """Return the column of each stored entry: in an incidence matrix, each incidence's edge."""
    return np.repeat(np.arange(matrix.shape[1], dtype=np.int32), np.diff(matrix.indptr))


def count_by_device(matrix: sp.csc_array, devices: Devices | None) -> np.ndarray:
    """Return how many incidences each device has. All the processes must call it."""
    if devices is None:
        return np.array([matrix.nnz])
    ends = {k: matrix.indptr[[s.start, s.stop]] for k, s in devices.slices(matrix.shape[1]).items()}
    return np.diff(devices.table(ends))[:, 0].astype(np.int64)


def member_table(
    matrix: sp.csc_array, chosen: np.ndarray, size: int, devices: Devices | None
) -> MemberTable:
    """Return the `chosen` edges, which all have this size, and the positions of their incidences.

    Each device counts from its own first edge and incidence, and pads its table with `NOBODY`.
    """

    def table(part: slice, room: int) -> MemberTable:
        starts, edges = matrix.indptr[part.start :], np.flatnonzero(chosen[part]).astype(np.int32)
        members = starts[edges, None] - starts[0] + np.arange(size, dtype=np.int32)
        extra = 0, room - len(edges)
        edges = np.pad(edges, extra, constant_values=NOBODY)
        return to_device(edges), to_device(np.pad(members, [extra, (0, 0)], constant_values=NOBODY))

    if devices is None:
        return table(slice(0, None), int(chosen.sum()))
    room = int(np.bincount(np.flatnonzero(chosen) // devices.block(len(chosen))).max())
    parts = devices.slices(len(chosen))
    return devices.joined(lambda k: table(parts[k], room))
