"""Attributes as they are stored: by column, and only where they are present."""

import copy
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import Any, NamedTuple

import jax
import numpy as np

from hyperjax._utilities import refuse_tracers

_CONTAINERS = dict, list, set, tuple, bytearray, np.ndarray


class Column(NamedTuple):
    positions: np.ndarray  # increasing
    values: np.ndarray

    @classmethod
    def of(cls, positions: Any, values: np.ndarray) -> Column:
        """Build a column from positions in any order. A repeated position keeps its last value."""
        distinct, last = np.unique(np.asarray(positions, np.int64)[::-1], return_index=True)
        return cls(distinct, values[::-1][last])


class Columns:
    """The attributes of the nodes, the edges or the incidences: an immutable column for each."""

    def __init__(self, columns: Mapping[Any, Column]) -> None:
        self.columns = {key: each for key, each in columns.items() if len(each.positions)}

    @classmethod
    def from_rows(cls, rows: Iterable[tuple[int, Mapping[Any, Any]]]) -> Columns:
        """Build from (position, attributes) pairs. Values are not copied, so pass unshared ones."""
        gathered: dict[Any, dict[int, Any]] = defaultdict(dict)
        for position, row in rows:
            for key, value in row.items():
                gathered[key][position] = value
        return cls(
            {key: Column.of(list(each), objects(each.values())) for key, each in gathered.items()}
        )

    def __bool__(self) -> bool:
        return bool(self.columns)

    def __reduce__(self) -> tuple[Any, ...]:
        return Columns, (self.columns,)

    @cached_property
    def rows(self) -> dict[int, dict[Any, Any]]:
        """The attributes of each position that has some."""
        rows: dict[int, dict[Any, Any]] = defaultdict(dict)
        for key, (positions, values) in self.columns.items():
            for position, value in zip(positions.tolist(), values.tolist(), strict=True):
                rows[position][key] = value
        return dict(sorted(rows.items()))

    def updated(self, new: Columns) -> Columns:
        columns = dict(self.columns)
        for key, column in new.columns.items():
            if key in columns:
                positions, values = zip(columns[key], column, strict=True)
                # NumPy would find a common type, and turn the old integers into floats or strings.
                dtype = None if values[0].dtype == values[1].dtype else object
                column = Column.of(np.concatenate(positions), np.concatenate(values, dtype=dtype))
            columns[key] = column
        return Columns(columns)

    def moved(self, move: Callable[[np.ndarray], np.ndarray]) -> Columns:
        """Return the columns at the positions that `move` gives, without the negative ones.

        `move` must keep the order of the positions.
        """
        columns = {}
        for key, (positions, values) in self.columns.items():
            positions = move(positions)
            columns[key] = Column(positions[positions >= 0], values[positions >= 0])
        return Columns(columns)


def objects(values: Any) -> np.ndarray:
    return np.fromiter(values, object, len(values))


def own(value: Any) -> Any:
    """Return the value, or a deep copy if it is a container that its holder could change."""
    if isinstance(value, jax.core.Tracer):
        refuse_tracers(value)
    return copy.deepcopy(value) if isinstance(value, _CONTAINERS) else value


def own_each(values: np.ndarray) -> np.ndarray:
    """Apply `own` to each entry. An array with no containers is returned as it is, for speed."""
    kinds = set(map(type, values)) if values.dtype == object else ()
    if any(issubclass(kind, (*_CONTAINERS, jax.core.Tracer)) for kind in kinds):
        return objects(list(map(own, values)))
    return values


def same(a: Any, b: Any) -> bool:
    """Return whether one value can stand for the other. 1, 1.0 and True differ, but NaNs do not."""
    if a is b or type(a) is not type(b):
        return a is b
    if isinstance(a, Columns):
        return same(a.columns, b.columns)
    if isinstance(a, dict):
        return same(list(a.items()), list(b.items()))
    if isinstance(a, list | tuple):
        return len(a) == len(b) and all(map(same, a, b))
    if isinstance(a, np.ndarray):
        if (a.shape, a.dtype) != (b.shape, b.dtype):
            return False
        return all(map(same, a.flat, b.flat)) if a.dtype == object else a.tobytes() == b.tobytes()
    if isinstance(a, str | int | bytes):
        return a == b
    # Other objects need not answer `==` with one truth value.
    return repr(a) == repr(b) and (isinstance(a, float) or (a == b) is True)
