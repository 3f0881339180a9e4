"""Parameters that depend on an edge's size."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any

import jax
import numpy as np
from jaxtyping import Array, Float

from hyperjax._utilities import array_module, concrete, default_float, placed


@jax.tree_util.register_dataclass
@dataclass(frozen=True, eq=False, repr=False)
class BySize(Mapping[int, Array]):
    """A mapping from sizes to arrays of one shape. Wherever one is taken, a dict will do.

    It is a pytree with a single leaf, so hundreds of sizes compile as fast as one.

    Attributes:
        stacked: The values along a first axis, in the order of `sizes`.
        sizes: The sizes, in increasing order.

    >>> import hyperjax as hj
    >>> degrees = hj.networks.BySize.of({3: 1.5, 2: 4}, "degrees")
    >>> degrees, degrees.stacked.tolist()
    (BySize({2: 4.0, 3: 1.5}), [4.0, 1.5])
    """

    stacked: Float[Array, "sizes ..."]
    sizes: tuple[int, ...] = field(metadata={"static": True})

    @classmethod
    def of(cls, given: Mapping[int, Any], name: str) -> BySize:
        """Build from any mapping, which errors call `name`. Concrete values must be finite."""
        if not isinstance(given, Mapping):
            raise TypeError(f"{name} must map each size to its value, as in {{2: ..., 3: ...}}")
        if not given or not all(isinstance(k, Integral) and k >= 1 for k in given):
            raise ValueError(f"the keys of {name} must be sizes of edges, but are {list(given)}")
        sizes = tuple(sorted(map(int, given)))
        stacked = given.stacked if isinstance(given, cls) else _stack(given, sizes, name)
        if (known := concrete(stacked)) is not None and not np.isfinite(known).all():
            size = sizes[np.argwhere(~np.isfinite(known))[0, 0]]
            raise ValueError(f"{name} must be finite, but is not for size {size}")
        return cls(stacked, sizes)

    def select(self, sizes: Iterable[int], name: str) -> Any:
        """Return the stacked values of these sizes, and raise if one of them has no value."""
        positions = {size: k for k, size in enumerate(self.sizes)}
        wanted = [int(size) for size in sizes]
        if missing := sorted({*wanted} - {*positions}):
            raise ValueError(
                f"{name} has no value for size {missing[0]}: give one for each size, or leave "
                "those edges out with with_sizes"
            )
        return self._at(np.array([positions[size] for size in wanted], np.int32))

    def __getitem__(self, size: int) -> Array:
        if size not in self.sizes:
            raise KeyError(f"there is no value for size {size!r}: the sizes are {self.sizes}")
        return placed(array_module(self.stacked).asarray(self._at(self.sizes.index(size))))

    def __iter__(self) -> Iterator[int]:
        return iter(self.sizes)

    def __len__(self) -> int:
        return len(self.sizes)

    # Mapping's `__eq__` would compare arrays, and would leave the class unhashable.
    __eq__, __hash__ = object.__eq__, object.__hash__

    def __repr__(self) -> str:
        values = concrete(self.stacked) if hasattr(self.stacked, "shape") else None
        if values is None or values.shape[:1] != (len(self),) or values.size > 64:
            return f"BySize({len(self)} sizes, from {self.sizes[0]} to {self.sizes[-1]})"
        return f"BySize({dict(zip(self, values.astype(float).round(4).tolist(), strict=True))})"

    def _at(self, positions: Any) -> Any:
        return array_module(self.stacked).asarray(self.stacked)[positions]


def _stack(given: Mapping[int, Any], sizes: tuple[int, ...], name: str) -> Array:
    values = [array_module(given[size]).asarray(given[size]) for size in sizes]
    for size, value in zip(sizes, values, strict=True):
        if value.dtype.kind not in "biuf":
            raise TypeError(f"{name} must hold real numbers, but has {value.dtype} for size {size}")
        if value.shape != values[0].shape:
            raise ValueError(
                f"{name} must have one shape for all sizes, but has {values[0].shape} for size "
                f"{sizes[0]} and {value.shape} for size {size}"
            )
    return placed(array_module(values).stack(values).astype(default_float()))
