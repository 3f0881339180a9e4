"""The names of nodes or edges, and their positions."""

from collections.abc import Hashable, Iterable, Iterator, Sequence, Sized
from functools import cached_property
from typing import Any

import numpy as np
lazy import pandas as pd

from hyperjax._kernels import check_count
from hyperjax._utilities import refuse_tracers

_NUMPY = np.number, np.str_, np.bool_  # names of these types become Python's own scalars


class Names(Sequence[Any]):
    """An immutable sequence of distinct names. It equals a list or a tuple of the same names.

    Names are the static part of a pytree, so `jit` hashes and compares them on every call. The
    hash is computed once, and a comparison tries identity before values. `jit` hands back the
    names that it traced with, so between two `Names`, 1, 1.0 and True differ.
    """

    def __init__(self, values: np.ndarray) -> None:
        self._values = values
        self._values.flags.writeable = False

    def __len__(self) -> int:
        return len(self._values)

    def __getitem__(self, position: Any) -> Any:
        """Return one name; or, for a slice, a mask or an array of positions, their `Names`."""
        if not isinstance(position, slice):
            position = np.asarray(position)
            if position.ndim == 0:
                return self._values.item(position.item())
        return Names(self._values[position])

    def __iter__(self) -> Iterator[Any]:
        return iter(self._values.tolist())

    def __contains__(self, name: object) -> bool:
        return isinstance(name, Hashable) and name in self._positions

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self._values, dtype=dtype, copy=copy)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Names):
            return self._values is other._values or (
                np.array_equal(self._values, other._values) and self._types == other._types
            )
        if isinstance(other, list | tuple | range):
            return list(self) == list(other)
        return NotImplemented

    def __hash__(self) -> int:
        return self._hash

    def __reduce__(self) -> tuple[Any, ...]:
        # Strings hash differently in another process, so the cached hash must not travel.
        return Names, (self._values,)

    def __repr__(self) -> str:
        shown = ", ".join(map(repr, self[:8]))
        return f"Names([{shown}{f', ... {len(self):,} in all' if len(self) > 8 else ''}])"

    @cached_property
    def _hash(self) -> int:
        return hash((len(self), *self[:: len(self) // 64 + 1]))

    @cached_property
    def _types(self) -> list[Any] | None:
        """Each name's type; or None for integers and strings, whose values tell their types."""
        if self._values.dtype != object or set(map(type, self)) <= {int, str}:
            return None
        return list(map(_type_of, self))

    @cached_property
    def _positions(self) -> dict[Any, int]:
        return dict(zip(self, range(len(self)), strict=True))

    def to_index(self, kind: str) -> pd.Index:
        """Return the names as a pandas Index, whose own name is `kind`."""
        return pd.Index(np.asarray(self), name=kind, tupleize_cols=False)

    def position(self, name: Any, kind: str) -> int:
        """Return the position of one name. `kind`, such as "node", is what an error calls it."""
        if not isinstance(name, Hashable) and getattr(name, "shape", None) == ():
            name = name.item()
        if not isinstance(name, Hashable):
            raise TypeError(f"expected the name of one {kind}, but got {name!r}")
        try:
            return self._positions[name]
        except KeyError:
            examples = ", ".join(map(repr, self[:3]))
            raise KeyError(f"no {kind} is named {name!r}; names look like {examples}") from None

    def positions(self, names: Any, kind: str) -> Any:
        """The position of one name, or an array with the positions of several."""
        if names in self or isinstance(names, str) or not np.iterable(names):
            return self.position(names, kind)
        names = names.tolist() if hasattr(names, "tolist") else names
        return np.array([self.position(name, kind) for name in names], np.int32)


def _type_of(name: Any) -> Any:
    if isinstance(name, tuple):
        return type(name), *map(_type_of, name)
    if isinstance(name, frozenset):
        return {member: _type_of(member) for member in name}
    return type(name)


def encode(column: Iterable[Any], kind: str) -> tuple[Names, np.ndarray]:
    """Return a column's distinct names, and the position among them of each of its entries.

    Integers come in increasing order, and other names in order of first appearance.
    """
    if isinstance(column, Sized) and getattr(column, "ndim", 1) > 0:
        check_count(len(column), f"{kind} names")
    return _encode(_as_column(column, kind), kind)


def _encode(values: np.ndarray | list[Any], kind: str) -> tuple[Names, np.ndarray]:
    if isinstance(values, np.ndarray):
        return encode_integers(values)
    try:
        distinct = list(dict.fromkeys(values))
    except TypeError as error:
        raise TypeError(f"{kind} names must be hashable: {error}") from None
    names = _as_array(distinct, kind)
    if names.dtype != object:
        return encode_integers(np.array(values, np.int64))
    positions = dict(zip(distinct, range(len(distinct)), strict=True))
    return Names(names), np.fromiter(map(positions.__getitem__, values), np.int32, len(values))


def encode_in_order(
    column: Iterable[Any], order: Iterable[Any] | None, kind: str
) -> tuple[Names, np.ndarray]:
    """Encode a column, by the names in `order` if it is given. The column need not use them all."""
    found, codes = encode(column, kind)
    if order is None:
        return found, codes
    names = distinct_names(order, kind)
    positions = _locate(found, names)
    if (positions < 0).any():
        raise ValueError(f"{kind} {found[positions.argmin()]!r} is missing from `{kind}s`")
    return names, positions[codes]


def distinct_names(order: Iterable[Any], kind: str) -> Names:
    """Return these names in the order given, and raise if one is repeated."""
    distinct, codes = encode(order, kind)
    if len(distinct) < len(codes):
        repeated = distinct[np.bincount(codes).argmax()]
        raise ValueError(f"`{kind}s` lists {repeated!r} more than once")
    return distinct[codes]


def _locate(wanted: Names, names: Names) -> np.ndarray:
    """Return the position in `names` of each wanted name, or −1 where it is absent."""
    distinct, codes = _encode(_as_column(np.concatenate([names, wanted]), ""), "")
    positions = np.full(len(distinct), -1, np.int32)
    positions[codes[: len(names)]] = np.arange(len(names))
    return positions[codes[len(names) :]]


def _as_column(column: Any, kind: str) -> np.ndarray | list[Any]:
    """Return the column as an array if it is a range or an integer array, and else as a list."""
    if isinstance(column, str | bytes):
        raise TypeError(f"expected a sequence of {kind} names, but got the string {column!r}")
    if isinstance(column, range):
        return np.arange(column.start, column.stop, column.step)
    if not hasattr(column, "__array__"):
        return list(column)
    refuse_tracers(column)
    values = np.asarray(column)
    if values.ndim != 1:
        raise ValueError(f"{kind} names must be one-dimensional, but have shape {values.shape}")
    if values.dtype.kind in "iu" and values.max(initial=0) < 2**63:
        return values
    # Iterating keeps dates as dates, where `tolist` would turn them into integers.
    return list(column) if values.dtype.kind in "mM" else values.tolist()


def _as_array(distinct: list[Any], kind: str) -> np.ndarray:
    """Return distinct names as int64 if they all fit, and else as objects. Refuse missing ones."""
    types = set(map(type, distinct))
    if any(issubclass(each, _NUMPY) for each in types):
        distinct = [name.item() if isinstance(name, _NUMPY) else name for name in distinct]
        types = set(map(type, distinct))
    if types <= {int} and all(abs(end(distinct, default=0)) < 2**63 for end in (min, max)):
        return np.array(distinct, np.int64)
    if not types <= {int, str}:
        for name in distinct:
            # NaN and NaT differ from themselves, and pandas' NA will not say.
            if name is None or str(name == name) != "True":
                raise ValueError(f"a {kind} name is missing ({name!r}): drop or fill such entries")
    return np.fromiter(distinct, object, len(distinct))


def encode_integers(values: np.ndarray) -> tuple[Names, np.ndarray]:
    """Return an integer array's sorted distinct values, and each entry's position among them."""
    low, high = (int(values.min()), int(values.max())) if len(values) else (0, 0)
    if high - low > 4 * len(values):
        distinct, codes = np.unique(values, return_inverse=True)
        return Names(distinct.astype(np.int64)), codes.astype(np.int32)
    # The range is narrow, so a table replaces the sort.
    offsets = values if low == 0 else values.astype(np.int64, copy=False) - low
    seen = np.zeros(high - low + 1, bool)
    seen[offsets] = True
    return Names(np.flatnonzero(seen) + low), (np.cumsum(seen, dtype=np.int32) - 1)[offsets]
