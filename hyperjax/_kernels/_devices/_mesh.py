"""Tables that are spread over devices.

The edges, or links, are cut into one block for each device, which holds the usual tables for its
block. A vector over the nodes is whole on every device. A vector over the edges is cut into the
same blocks, and still has its entries first and its padding last, so a method treats it as
it would an unsharded one.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import jax
import numpy as np
from jax import Array
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P
lazy import scipy.sparse as sp

from hyperjax._kernels._tables import NeighbourTable, Shape, make_sides, shape_for
from hyperjax._utilities import check_positions, on_host, pad


@dataclass(frozen=True)
class Devices:
    """The devices of a mesh, in one row. A device's position in the row is that of its block."""

    mesh: Mesh

    @classmethod
    def of(cls, mesh: Mesh) -> Devices:
        if not isinstance(mesh, Mesh) or mesh.empty:
            raise TypeError(
                "expected a mesh of devices, such as jax.make_mesh((jax.device_count(),), "
                f"('edges',)) gives, but got {mesh!r:.80}"
            )
        # With Auto axes, sharding is no part of an array's type, so the solvers run unchanged.
        devices = cls(Mesh(mesh.devices, mesh.axis_names, (AxisType.Auto,) * mesh.devices.ndim))
        if {*devices.processes} not in ({jax.process_index()}, {*range(jax.process_count())}):
            raise ValueError("a mesh must have devices of every process, or only of this one")
        return devices

    @property
    def count(self) -> int:
        return self.mesh.size

    @property
    def processes(self) -> list[int]:
        """The process that has each device."""
        return [device.process_index for device in self.mesh.devices.flat]

    @property
    def own(self) -> list[int]:
        """The positions of this process's devices."""
        return [k for k, process in enumerate(self.processes) if process == jax.process_index()]

    @property
    def span_processes(self) -> bool:
        return len(self.own) < self.count

    def cut_along(self, axis: int) -> NamedSharding:
        """Return the sharding that cuts this axis into one block for each device."""
        return NamedSharding(self.mesh, P(*[None] * axis, self.mesh.axis_names))

    def block(self, length: int) -> int:
        """Return each device's share of `length` entries, rounded up to share compiled programs."""
        least = -(-length // self.count)
        step = 1 << max(least.bit_length() - 5, 0)
        block = -(-least // step) * step
        check_positions(block * self.count, "edges")
        return block

    def slices(self, length: int) -> dict[int, slice]:
        """Return the entries that each of this process's devices gets, by its position."""
        block = self.block(length)
        return {k: slice(min(k * block, length), min((k + 1) * block, length)) for k in self.own}

    def columns(self, matrix: sp.csc_array) -> dict[int, sp.csc_array]:
        """Return the columns of each of this process's devices, padded with empty ones."""
        blocks = {k: matrix[:, part] for k, part in self.slices(matrix.shape[1]).items()}
        for each in blocks.values():
            each.resize(matrix.shape[0], self.block(matrix.shape[1]))
        return blocks

    def joined[T](self, make: Callable[[int], T]) -> T:
        """Call `make(position)` on each own device, and join the arrays along their first axis."""
        parts = []
        with jax.ensure_compile_time_eval():
            for k in self.own:
                with jax.default_device(device := self.mesh.devices.flat[k]):
                    parts.append(jax.device_put(make(k), device))

            def join(*arrays: Array) -> Array:
                shape = self.count * len(arrays[0]), *arrays[0].shape[1:]
                return jax.make_array_from_single_device_arrays(shape, self.cut_along(0), [*arrays])

            return jax.tree.map(join, *parts)

    def parts[T](self, tree: T) -> dict[int, T]:
        """Undo `joined`: return the arrays of each of this process's devices, on the host."""

        def held(k: int, array: Array) -> np.ndarray:
            device = self.mesh.devices.flat[k]
            return next(np.asarray(s.data) for s in array.addressable_shards if s.device == device)

        with jax.ensure_compile_time_eval():
            tree = jax.device_put(tree, self.cut_along(0))  # `tree.map` may have moved it
        return {k: jax.tree.map(partial(held, k), tree) for k in self.own}

    def table(self, rows: Mapping[int, Any]) -> np.ndarray:
        """Gather a few integers from every device, and return all the rows in every process."""
        return on_host(self.joined(lambda k: np.array([rows[k]], np.int32)))

    def shape_for(self, lengths: Mapping[int, np.ndarray], in_proportion: bool = False) -> Shape:
        """Return one table shape for all devices: the fullest block's, with chunks for any."""
        rows = {k: [each.sum(), *shape_for(each, in_proportion)] for k, each in lengths.items()}
        shape = Shape(*max(self.table(rows).tolist())[1:])
        needed = self.table({k: shape.chunks_for(each) for k, each in lengths.items()})
        return shape._replace(num_chunks=max(shape.num_chunks, int(needed.max())))

    def sides(self, blocks: Mapping[int, sp.csc_array]) -> tuple[NeighbourTable, NeighbourTable]:
        """Build the sharded tables of the rows and of the columns, from each device's columns."""
        num_rows, block = blocks[self.own[0]].shape
        shapes = (
            self.shape_for({k: np.bincount(b.indices, None, num_rows) for k, b in blocks.items()}),
            self.shape_for({k: np.diff(b.indptr) for k, b in blocks.items()}, in_proportion=True),
        )
        rows, columns = self.joined(lambda k: make_sides(blocks[k], shapes))
        return self.side(rows), self.side(columns, block)

    def side(self, tables: NeighbourTable, block: int | None = None) -> Any:
        """Wrap joined tables as `Sharded`, typed so that it passes for a `NeighbourTable`."""
        return Sharded(tables, self, block)


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Sharded:
    """A `NeighbourTable` for each device. Every kernel takes this in place of a single table."""

    tables: NeighbourTable  # each device's, end to end
    devices: Devices = field(metadata={"static": True})
    block: int | None = field(metadata={"static": True})  # None if each has the whole vector
    hollow: bool = field(default=False, metadata={"static": True})  # whether any edge is empty

    @property
    def capacity(self) -> int:
        return self.tables.capacity if self.block is None else self.block * self.devices.count

    @property
    def places(self) -> int:
        return self.tables.places

    @property
    def sharding(self) -> NamedSharding | None:
        return None if self.block is None else self.devices.cut_along(0)


def sides_on(
    devices: Devices | None, matrix: sp.csc_array
) -> tuple[NeighbourTable, NeighbourTable]:
    """Build the tables of the rows and of the columns, sharding the columns over any devices."""
    return devices.sides(devices.columns(matrix)) if devices else make_sides(matrix)


def pad_for(side: NeighbourTable, values: Any, dtype: Any = None) -> Array:
    """Return `values` as a vector on this side: padded, and sharded if the side is."""
    return pad(values, side.capacity, dtype, side.sharding)


def require_one_process(devices: Devices | None) -> None:
    if devices is not None and devices.span_processes:
        raise ValueError(
            "this needs all the incidences in one process, but the hypergraph is spread over "
            "several: do it on an unsharded hypergraph. If it is belief propagation that wants a "
            "spectral start, pass init=."
        )
