"""Eigenpairs from all the eigenvalues of an explicit matrix, by LAPACK in float64.

Ordered by its strong components, a matrix is block triangular, and its eigenvalues are those of the
diagonal blocks. So an acyclic graph's are exact, whatever its size. Each block is balanced and
solved, and solved again with noise the size of rounding error, to see how far its eigenvalues move.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
lazy import scipy.linalg
lazy import scipy.sparse as sp
lazy from scipy.sparse.csgraph import connected_components, dijkstra
lazy from scipy.sparse.linalg import splu

from hyperjax.solvers._eigen._balancing import balanced, unbalanced
from hyperjax.solvers._eigen._ritz import SAFETY, Wanted
from hyperjax.solvers._operator import Entries

_EPS = np.finfo(float).eps
_NOISE = 30 * _EPS  # well above LAPACK's own error, which has moved the eigenvalues already
_OVERHEAD = 50  # Python's share of solving a block takes as long as LAPACK does on this many rows
_CLOSE = 1e-11  # eigenvalues this close, relative to their block's norm, are copies


class Solved(NamedTuple):
    """A diagonal block, balanced, with all its eigenpairs."""

    matrix: np.ndarray
    logs: np.ndarray  # of the balancing's diagonal
    values: np.ndarray
    vectors: np.ndarray
    errors: np.ndarray

    @classmethod
    def of(cls, block: sp.csr_array, rounding: float) -> Solved:
        """Solve a block whose entries, unless they are whole, are known to within `rounding`."""
        inexact = block.toarray() % 1 != 0
        if (block != block.T).nnz == 0:
            values, vectors = np.linalg.eigh(matrix := block.toarray())
            errors = np.full(len(values), _EPS * abs(values).max())
            return cls(matrix, np.zeros(len(values)), values + 0j, vectors, errors)
        scaled, logs = balanced(block)
        values, vectors = np.linalg.eig(matrix := scaled.toarray())
        noise = _NOISE * abs(matrix).max() + rounding / 4 * abs(matrix) * inexact
        moved = np.linalg.eigvals(
            matrix + noise * np.random.default_rng(0).normal(size=noise.shape)
        )
        errors = SAFETY * abs(values[:, None] - moved).min(1)
        return cls(matrix, logs, values + 0j, vectors, errors)

    def refined(self, value: complex, vector: np.ndarray) -> np.ndarray:
        """Take a step of inverse iteration, which recovers entries too small for LAPACK to see.

        It starts from the left vector. From the right one, a defective eigenvalue gains little.
        """
        shift = value + 100 * _EPS * abs(self.matrix).max()
        factors = scipy.linalg.lu_factor(self.matrix - shift * np.eye(len(vector)))
        left = scipy.linalg.lu_solve(factors, vector, trans=2)
        return scipy.linalg.lu_solve(factors, left / abs(left).max())


@dataclass(frozen=True, eq=False)
class Triangular:
    """A matrix with its rows and columns in the order of its strong components."""

    matrix: sp.csr_array
    rounding: float
    order: np.ndarray  # the original position of each row
    block_of: np.ndarray  # for each row

    @classmethod
    def of(cls, entries: Entries) -> Triangular:
        labels = connected_components(entries.matrix, connection="strong")[1]
        order = np.argsort(labels, kind="stable")
        return cls(entries.matrix[order][:, order], entries.rounding, order, labels[order])

    def is_within(self, rows: int) -> bool:
        """Return whether solving every block takes no longer than solving one of this many rows."""
        sizes = np.diff(self._starts).astype(float)
        return np.sum(sizes[sizes > 1] ** 3 + _OVERHEAD**3) <= rows**3 + _OVERHEAD**3

    def eigenpairs(self, wanted: Wanted) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the wanted eigenvalues, their errors, and their vectors, one a row."""
        values: Any
        values, errors, close = self._spectrum
        # As in the Krylov method, those that must converge get the slots first.
        keys = wanted.sort_key(values)
        slots = np.lexsort((-keys, ~wanted.must_converge(values)))[: wanted.count]
        slots = slots[np.argsort(-keys[slots], kind="stable")]
        vectors = np.zeros((len(slots), len(values)), complex)
        waiting = np.ones(len(slots), bool)
        while waiting.any():
            first = slots[waiting.argmax()]
            copies = abs(values - values[first]) <= np.minimum(close, close[first])
            served = waiting & copies[slots]
            found = self._eigenspace(values[first], np.flatnonzero(copies), served.sum())
            vectors[np.ix_(served, self.order)] = np.resize(found, (served.sum(), len(values)))
            waiting &= ~served
        return values[slots], errors[slots], vectors

    @cached_property
    def _starts(self) -> np.ndarray:
        return np.append(0, np.cumsum(np.bincount(self.block_of)))

    @cached_property
    def _blocks(self) -> dict[int, Solved]:
        """The blocks of more than one row, by number."""
        numbers = np.flatnonzero(np.diff(self._starts) > 1).tolist()
        spans = {number: slice(*self._starts[number : number + 2]) for number in numbers}
        return {k: Solved.of(self.matrix[at, at], self.rounding) for k, at in spans.items()}

    @cached_property
    def _spectrum(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """An eigenvalue for each row, its error, and the distance within which lie its copies."""
        values = self.matrix.diagonal() + 0j
        errors, close = np.zeros(len(values)), _CLOSE * abs(values)
        for number, block in self._blocks.items():
            at = slice(*self._starts[number : number + 2])
            values[at], errors[at] = block.values, block.errors
            close[at] = _CLOSE * abs(block.matrix).max()
        # Rounding can split a repeated real eigenvalue into a complex pair.
        real = abs(values.imag) <= np.maximum(close, np.minimum(errors, 1e-5 * abs(values)))
        return np.where(real, values.real, values), errors, close

    def _eigenspace(self, value: complex, copies: np.ndarray, count: int) -> list[np.ndarray]:
        """Return up to `count` independent eigenvectors, given the rows of the value's copies.

        A block's eigenvector extends to the rows that lead to it, unless one of those has the same
        eigenvalue. That makes the eigenvalue defective, and only the earlier block has a vector.
        """
        value = value if value.imag else value.real
        if len(copies) > 1:
            links = self.matrix[np.isin(self.block_of, self.block_of[copies])].tocoo()
            sources = np.flatnonzero(np.isin(self.block_of, self.block_of[copies]))[links.row]
            onward = links.col[self.block_of[sources] != self.block_of[links.col]]
            copies = copies[~_reached(self.matrix, onward)[copies]]
        copies = copies[:count]
        return [
            self._extended(value, number, vector)
            for number in np.unique(self.block_of[copies]).tolist()
            for vector in self._in_block(value, number, copies[self.block_of[copies] == number])
        ]

    def _in_block(self, value: Any, number: int, copies: np.ndarray) -> list[np.ndarray]:
        """Return independent eigenvectors of one block."""
        if (block := self._blocks.get(number)) is None:
            return [np.ones(1)]
        at = slice(*self._starts[number : number + 2])
        original, vectors = self.matrix[at, at], block.vectors[:, copies - at.start]
        if not value.imag:
            vectors = vectors.real + vectors.imag * (len(copies) > 1)

        def fits(x: np.ndarray) -> bool:
            return abs(original @ x - value * x).max() <= _CLOSE * abs(original.data).max()

        found = []
        for vector in vectors.T:
            plain = unbalanced(vector, block.logs)
            found.append(
                plain if fits(plain) else unbalanced(block.refined(value, vector), block.logs)
            )
        orthogonal = np.linalg.qr(np.column_stack(found))[0].T
        return [found[0], *filter(fits, orthogonal[1:])]

    def _extended(self, value: Any, number: int, part: np.ndarray) -> np.ndarray:
        """Solve for the entries of an eigenvector in the rows that lead to its block."""
        start, stop = self._starts[number : number + 2]
        vector = np.zeros(len(self.order), np.result_type(part, value))
        vector[start:stop] = part
        before = _reached(self.matrix.T, np.array([start])) & (self.block_of != number)
        if before.any():
            rows = self.matrix[before]
            shifted = sp.csc_array(value * sp.eye_array(before.sum()) - rows[:, before])
            # The rows are in triangular order already, so pivots on the diagonal add no entries.
            factors = splu(shifted.astype(vector.dtype), "NATURAL", diag_pivot_thresh=1e-3)
            vector[before] = factors.solve(rows @ vector)
        return vector


def _reached(links: sp.sparray, starts: np.ndarray) -> np.ndarray:
    """Return a mask of the rows that nonzero entries lead to from any start, itself included."""
    if len(starts) == 0:
        return np.zeros(links.shape[0], bool)
    return dijkstra(abs(links), indices=np.unique(starts), unweighted=True, min_only=True) < np.inf
