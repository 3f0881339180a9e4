"""What a network carries and never computes with: attributes and metadata."""

import secrets
from collections.abc import Mapping
from typing import Any

import numpy as np

from hyperjax._utilities import refuse_tracers
from hyperjax.networks._attributes._columns import Column, Columns, objects, own, own_each, same
from hyperjax.networks._names import Names, _locate, encode

_EMPTY = Columns({})


class Attributes:
    """All of a network's attributes: a static field, which `jit` compares on every call.

    Two are equal only if one can stand for the other, since `jit` hands back the one that it traced
    with. Each has a random token, which copies keep. Two that prove equal then share a token, so
    their values are compared only once.
    """

    def __init__(
        self,
        nodes: Columns = _EMPTY,
        edges: Columns = _EMPTY,
        incidences: Columns = _EMPTY,
        metadata: Mapping[Any, Any] | None = None,
    ) -> None:
        self.nodes, self.edges, self.incidences = nodes, edges, incidences
        self.metadata = dict(metadata or {})
        self._token = secrets.randbits(128) if any(self._parts) else 0

    @property
    def _parts(self) -> tuple[Any, ...]:
        return self.nodes, self.edges, self.incidences, self.metadata

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Attributes):
            return NotImplemented
        if self._token != other._token and same(self._parts, other._parts):
            self._token = other._token = min(self._token, other._token)
        return self._token == other._token

    def __hash__(self) -> int:
        return len(self.nodes.columns) + len(self.edges.columns)

    def __repr__(self) -> str:
        return f"Attributes({self._token:x})"

    def updated(self, new: Attributes) -> Attributes:
        return Attributes(
            self.nodes.updated(new.nodes),
            self.edges.updated(new.edges),
            self.incidences.updated(new.incidences),
            self.metadata | new.metadata,
        )

    def selected(self, nodes: np.ndarray | slice, edges: np.ndarray) -> Attributes:
        """Return the attributes of the nodes and edges in these masks. A slice keeps every node."""
        if not (self.nodes or self.edges or self.incidences):
            return self
        move_node = np.asarray if isinstance(nodes, slice) else _new_positions(nodes).take
        move_edge = _new_positions(edges).take

        def move_incidence(positions: np.ndarray) -> np.ndarray:
            node, edge = split_incidences(positions)
            return incidence_positions(move_node(node), move_edge(edge))

        moved = self.nodes.moved(move_node), self.edges.moved(move_edge)
        return Attributes(*moved, self.incidences.moved(move_incidence), self.metadata)


NO_ATTRIBUTES = Attributes()


def _new_positions(kept: np.ndarray) -> np.ndarray:
    return np.where(kept, np.cumsum(kept) - 1, -1)


def incidence_positions(nodes: Any, edges: Any) -> Any:
    """Pack each (node, edge) pair of positions into one integer, negative if either of them is."""
    return np.asarray(edges, np.int64) << 32 | np.asarray(nodes, np.int64)


def split_incidences(positions: Any) -> tuple[Any, Any]:
    return positions & 0xFFFFFFFF, positions >> 32


def as_columns(given: Any, names: Names, kind: str) -> Columns:
    """Convert the attributes of nodes or edges from any form that `with_attributes` takes."""
    if given is None:
        return _EMPTY
    if hasattr(given, "iloc"):
        return _from_frame(given, names, kind)
    if not isinstance(given, Mapping):
        raise TypeError(
            f"{kind} attributes must be a mapping or a DataFrame, but got {type(given).__name__}"
        )
    if all(isinstance(row, Mapping) for row in given.values()):
        return Columns.from_rows(
            (names.position(name, kind), as_row(row)) for name, row in given.items()
        )
    everyone = np.arange(len(names))
    return Columns(
        {key: Column(everyone, _as_values(each, key, names, kind)) for key, each in given.items()}
    )


def as_row(row: Any) -> dict[Any, Any]:
    if not isinstance(row, Mapping):
        raise TypeError(f"expected a mapping from attributes to values, but got {row!r}")
    return {key: own(value) for key, value in row.items()}


def _as_values(column: Any, key: Any, names: Names, kind: str) -> np.ndarray:
    if hasattr(column, "iloc"):
        raise TypeError(
            f"the {kind} attribute {key!r} is a Series: pass a DataFrame to match it by name, or "
            "its to_numpy() to match it by position"
        )
    sized = isinstance(column, list | tuple | range | Names) or getattr(column, "ndim", 0) > 0
    if not sized or len(column) != len(names):
        raise ValueError(
            f"the attribute {key!r} needs a sequence of {len(names):,} values, one for each "
            f"{kind}; or give a dict of attributes for each {kind}'s name"
        )
    if not hasattr(column, "__array__"):
        return own_each(objects(column))
    refuse_tracers(column)
    values = np.array(column)
    # `tolist` would turn dates into integers.
    return own_each(objects(values) if values.ndim > 1 or values.dtype.kind in "mM" else values)


def _from_frame(frame: Any, names: Names, kind: str) -> Columns:
    if frame.ndim == 1:
        if frame.name is None:
            raise ValueError(f"a Series of {kind} attributes needs a name: use series.rename(...)")
        frame = frame.to_frame()
    if not (frame.index.is_unique and frame.columns.is_unique):
        raise ValueError(f"the table of {kind} attributes repeats a row's or a column's name")
    listed, codes = encode(frame.index, kind)
    positions = _locate(listed, names)[codes]
    if (positions < 0).any():
        raise KeyError(
            f"no {kind} is named {listed[codes[positions.argmin()]]!r}: the table of attributes is "
            f"matched by its index, which must hold {kind} names"
        )
    columns = {}
    for key, series in frame.items():
        present = series.notna().to_numpy()
        plain = isinstance(series.dtype, np.dtype) and series.dtype.kind in "biuf"
        values = series[present].to_numpy(None if plain else object)
        columns[key] = Column.of(positions[present], own_each(values))
    return Columns(columns)
