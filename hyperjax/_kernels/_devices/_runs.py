"""Vectors whose rows are each cut into one run for each device.

XLA keeps a flat vector in place only if each device has one stretch of it. So the solvers get the
first device's run of every row, then the second device's, and so on.
"""

from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import jax
import numpy as np
from jaxtyping import Array, Float

from hyperjax._utilities import array_module, is_traced, on_host, scalar, to_device


def to_runs(rows: Float[Array, "rows devices*run"], count: int) -> Float[Array, "devices*rows run"]:
    """Cut each row into `count` runs, and return the runs ordered by device and then by row."""
    return rows.reshape(len(rows), count, -1).swapaxes(0, 1).reshape(count * len(rows), -1)


def from_runs(runs: Float[Array, "devices*rows run"], count: int) -> Array:
    """Undo `to_runs`."""
    return runs.reshape(count, -1, runs.shape[1]).swapaxes(0, 1).reshape(len(runs) // count, -1)


class Runs(NamedTuple):
    """The solvers' `Layout` for a sharded vector: a grid of runs, each with its own padding."""

    rows: int
    lengths: tuple[int, ...]  # how many real entries each device's run has
    capacity: int  # the padded length of a run

    @property
    def used(self) -> tuple[int, int]:
        return self.rows, sum(self.lengths)

    @property
    def room(self) -> tuple[int, int]:
        return len(self.lengths) * self.rows, self.capacity

    @property
    def corner(self) -> tuple[Array, ...]:
        columns = np.repeat(self.lengths, self.rows).astype(np.int32)[:, None]
        return scalar(self.room[0], np.int32), to_device(columns)

    def pad(self, vectors: Any) -> Any:
        xp, batch = array_module(vectors), vectors.shape[:-1]
        grid, before = vectors.reshape(*batch, *self.used), [(0, 0)] * (len(batch) + 1)
        runs = [
            xp.pad(grid[..., start:stop], [*before, (0, self.capacity - (stop - start))])
            for start, stop in pairwise(accumulate(self.lengths, initial=0))
        ]
        return xp.stack(runs, -3).reshape(*batch, self.room[0] * self.room[1])

    def trim(self, vectors: Any) -> Any:
        if is_traced(vectors):  # in one program, or each slice would collect all the runs
            return jax.jit(Runs._joined, static_argnums=0)(self, vectors)
        return self._joined(on_host(vectors))

    def _joined(self, vectors: Any) -> Any:
        xp, batch = array_module(vectors), vectors.shape[:-1]
        grid = vectors.reshape(*batch, len(self.lengths), self.rows, self.capacity)
        runs = [grid[..., k, :, :length] for k, length in enumerate(self.lengths)]
        return xp.concatenate(runs, -1).reshape(*batch, self.used[0] * self.used[1])
