"""The host's forms of the tables: SciPy matrices in float64, whose sums need no compiling."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import jax
import numpy as np
lazy import scipy.sparse as sp

from hyperjax._kernels._links import LAYERS, SOURCES, TARGETS


def is_on_cpu(array: Any) -> bool:
    """Return whether a concrete array lies whole in the host's memory."""
    return not isinstance(array, jax.Array) or [d.platform for d in array.devices()] == ["cpu"]


def to_host[T](tree: T) -> T:
    """Return the pytree with NumPy's arrays and scalars for JAX's, and its floats as float64."""

    def convert(leaf: Any) -> Any:
        if not isinstance(leaf, jax.Array):
            return leaf
        return np.asarray(leaf, np.float64 if leaf.dtype.kind == "f" else None)[()]

    return jax.tree.map(convert, tree)


@dataclass(frozen=True, eq=False)
class HostTable:
    """A stand-in for a `NeighbourTable`: a matrix with a row for each target, and no padding."""

    matrix: Any

    @classmethod
    def pair(cls, matrix: sp.csc_array) -> tuple[Any, Any]:
        """Return the tables for the rows and for the columns of a boolean matrix."""
        ones = sp.csc_array((np.ones(matrix.nnz), matrix.indices, matrix.indptr), matrix.shape)
        return cls(ones), cls(ones.T)

    @property
    def capacity(self) -> int:
        return self.matrix.shape[0]

    @property
    def size(self) -> int:
        return self.matrix.nnz

    def sum(self, values: np.ndarray, shifts: Sequence[np.ndarray]) -> np.ndarray:
        if not shifts:
            return (self.matrix @ values.T).T
        targets, sources = self._entries
        exponents = np.minimum(shifts[0].T[sources] + shifts[1].T[targets], 700)
        return self._scatter(np.add, values.T[sources] * np.exp(exponents), 0.0)

    def max(self, values: np.ndarray, initial: float) -> np.ndarray:
        return self._scatter(np.maximum, values.T[self._entries[1]], initial)

    def _scatter(self, combine: np.ufunc, terms: np.ndarray, initial: float) -> np.ndarray:
        results = np.full((self.capacity, *terms.shape[1:]), initial, terms.dtype)
        combine.at(results, self._entries[0], terms)
        return results.T

    @cached_property
    def _entries(self) -> list[np.ndarray]:
        return [index.astype(np.intp) for index in self.matrix.tocoo().coords]


@dataclass(frozen=True, eq=False)
class HostTensor:
    """A stand-in for a `Tensor`: a matrix with a column for each source.

    A plain graph has a row for each target. A multiplex has a row for each copy of a node in a
    layer, and `groups` holds, by axis, the `Segments` of the copies by node and by layer.
    """

    matrix: Any
    groups: dict[int, Any]
    directed: bool

    @classmethod
    def of(
        cls,
        rows: Any,
        columns: Any,
        weights: Any,
        shape: tuple[int, int],
        directed: bool,
        groups: dict[int, Any],
    ) -> Any:
        """Build from the row and the column of each link's target, and of its source."""
        row, column = rows[TARGETS], columns[SOURCES]
        if not directed:
            loop = columns[TARGETS] == columns[SOURCES]  # a loop counts once
            row, column = np.append(row, rows[SOURCES]), np.append(column, columns[TARGETS])
            weights = np.append(weights, np.where(loop, 0, weights))
        return cls(sp.coo_array((weights, (row, column)), shape), groups, directed)

    @property
    def size(self) -> int:
        return self.matrix.nnz

    def capacity(self, axis: int) -> int:
        return self.groups[LAYERS].groups if axis == LAYERS else self.matrix.shape[1]

    def sum(self, vectors: Sequence[Any], onto: int) -> np.ndarray:
        """Contract the tensor as `link_sum` does."""
        if onto == SOURCES:
            plain = not self.groups and vectors[TARGETS] is not None
            rows = vectors[TARGETS] if plain else np.ones(self.matrix.shape[0])
        else:
            given = vectors[SOURCES]
            rows = self.matrix @ (np.ones(self.matrix.shape[1]) if given is None else given)
        for axis, groups in self.groups.items():
            if axis != onto and vectors[axis] is not None:
                rows *= groups.spread(vectors[axis])
        if onto == SOURCES:
            return self.matrix.T @ rows
        return self.groups[onto].total(rows) if self.groups else rows

    def log_sum(self, logs: Sequence[Any], onto: int) -> np.ndarray:
        """Contract a multiplex's tensor on logarithms, with a scale for each sum."""
        rows, sources = self.matrix.coords
        ends = self.groups[TARGETS].owners[rows], sources, self.groups[LAYERS].owners[rows]
        terms = np.log(self.matrix.data)
        for vector, end in zip(logs, ends, strict=True):
            terms += 0 if vector is None else vector[end]
        length = self.capacity(onto)
        peaks = np.full(length, np.finfo(float).min)
        np.maximum.at(peaks, ends[onto], terms)
        return np.log(np.bincount(ends[onto], np.exp(terms - peaks[ends[onto]]), length)) + peaks
