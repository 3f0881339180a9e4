"""Any affinity, written out for every tuple of groups."""

from collections.abc import Iterable, Mapping
from typing import Any

import equinox as eqx
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from hyperjax._utilities import array_module
from hyperjax.blockmodel._families._affinity import Affinity
from hyperjax.blockmodel._model import Blockmodel
from hyperjax.blockmodel._numbers import (
    as_degrees,
    as_proportions,
    nonnegative,
    real,
    require,
    rounding,
    stored,
    working,
)
from hyperjax.blockmodel._sampling._categorical import categorical, label_type


def table(
    tables: Mapping[int, Any],
    degrees: Mapping[int, Any],
    proportions: Any = None,
    theta: Any = None,
) -> Blockmodel:
    """Ω_k(z_1, …, z_k) is in proportion to `tables[k][z_1, …, z_k]`.

    A table is symmetric, and has ℓ^k entries. See `Blockmodel` for the other arguments.

    >>> import hyperjax as hj
    >>> print(f"{hj.blockmodel.table({2: [[3, 1], [1, 3]]}, degrees={2: 8}).snr():.2f}")
    2.00
    """
    sizes = as_degrees(degrees).sizes
    if not isinstance(tables, Mapping):
        raise TypeError("tables must map each size to its table, as in {2: ..., 3: ...}")
    if missing := [size for size in sizes if size not in tables]:
        raise ValueError(f"tables has no value for size {missing[0]}: give one for each size")
    entries = [real(tables[size], "tables") for size in sizes]
    groups = max(entries[0].shape, default=1)
    checked = tuple(_checked(each, size, groups) for each, size in zip(entries, sizes, strict=True))
    return Blockmodel(Table(checked, sizes), degrees, as_proportions(proportions, groups), theta)


class Table(Affinity):
    """Ω_k(v_1, …, v_k) = Σ_z T_k[z] Π_j v_j(z_j), divided by its mean.

    Attributes:
        tables: T_k. Their shapes differ, so they are not stacked.
        sizes: The size of edge that each table is for.
    """

    tables: tuple[Float[Array, "..."], ...]
    sizes: tuple[int, ...] = eqx.field(static=True)

    def __call__(self, members: Float[Array, "size groups"], q: Float[Array, " groups"]) -> Array:
        return _contract(jnp.asarray(self._scaled(len(members), q)), members)

    def pairs(self, sizes: tuple[int, ...], q: Float[Array, " groups"]) -> Array:
        found = [_contract(self._scaled(size, q), [q] * (size - 2)) for size in sizes]
        return array_module(found).stack(found)

    def draw(self, rng: np.random.Generator, size: int, count: int, q: np.ndarray) -> np.ndarray:
        chances = self._scaled(size, q)
        for factor in np.ix_(*[q] * size):
            chances = chances * factor
        labels = np.unravel_index(categorical(rng, chances.ravel(), count), chances.shape)
        return np.array(labels, label_type(len(q))).T

    def _scaled(self, size: int, q: Any) -> Any:
        if size not in self.sizes:
            raise ValueError(f"there is no table for size {size}: the sizes are {self.sizes}")
        _, entries, q = working(self.tables[self.sizes.index(size)], q)
        return entries / _contract(entries, [q] * size)


def _contract(entries: Any, vectors: Iterable[Any]) -> Any:
    for vector in vectors:
        entries = (entries * vector).sum(-1)
    return entries


def _checked(entries: Any, size: int, groups: int) -> Array:
    name = f"the table for size {size}"
    if entries.shape != (groups,) * size:
        raise ValueError(f"{name} must have shape {(groups,) * size}, but has {entries.shape}")
    xp, entries = working(nonnegative(entries, name))
    largest = entries.max()
    entries = require(entries, largest > 0, f"{name} must not be all 0")
    # One exchange and one rotation of the axes generate every permutation.
    change = xp.maximum(
        abs(entries - entries.swapaxes(0, 1)), abs(entries - xp.moveaxis(entries, 0, -1))
    )
    message = f"{name} must be symmetric: average it over the permutations of its axes"
    return stored(require(entries, change <= rounding() * largest, message))
