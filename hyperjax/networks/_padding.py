"""What marks a network as padded for a stack: its own lengths, and the names that all share."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Array, Int

from hyperjax.networks._names import Names


class Counts(NamedTuple):
    """A stacked network's lengths before padding. They are leaves, so all share one program."""

    nodes: Int[Array, ""]
    edges: Int[Array, ""]
    layers: Int[Array, ""]


@dataclass(frozen=True, repr=False)
class Position:
    """A placeholder name, for a position where a stack's networks differ in name or are padded."""

    index: int

    def __repr__(self) -> str:
        return f"<position {self.index}>"


class PaddedNames(Names):
    """A stack's shared leading names, and then placeholders, which cannot be looked up."""

    def __init__(self, shared: Names, length: int) -> None:
        self._shared, self._length = shared, length

    def __len__(self) -> int:
        return self._length

    def __eq__(self, other: object) -> bool:
        if isinstance(other, PaddedNames):
            return (self._length, self._shared) == (other._length, other._shared)
        return False

    def __hash__(self) -> int:
        return hash((self._length, self._shared))

    def __reduce__(self) -> tuple[Any, ...]:
        return PaddedNames, (self._shared, self._length)

    @cached_property
    def _values(self) -> np.ndarray:  # type: ignore[override]
        rest = map(Position, range(len(self._shared), self._length))
        return np.fromiter([*self._shared, *rest], object, self._length)

    @cached_property
    def _positions(self) -> dict[Any, int]:
        return self._shared._positions

    def position(self, name: Any, kind: str) -> int:
        try:
            return self._shared.position(name, kind)
        except KeyError:
            raise KeyError(
                f"the members of the stack do not all have a {kind} named {name!r} in one place: "
                "use arrays and positions, and hj.unstack for each member's result with its names"
            ) from None


def common_names(each: list[Names]) -> Names:
    """Return the names for a stack of networks with these names, as many as the longest has."""
    first, longest = each[0], max(map(len, each))
    shared = min(map(len, each))
    for names in each[1:]:
        differs = np.flatnonzero(names._values[:shared] != first._values[:shared])
        shared = int(differs[0]) if len(differs) else shared
    return first if shared == longest else PaddedNames(first[:shared], longest)
