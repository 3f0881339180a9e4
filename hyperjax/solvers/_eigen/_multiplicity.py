"""The search for further copies of the eigenvalues that have converged.

A Krylov space holds one vector of each eigenspace. So the converged vectors are locked, and the
basis goes on from a random vector v. If a copy of λ remained, with unit left eigenvector y, then
yᴴv would be about 1/√n, and yᴴ times every later basis vector would follow from H alone. The search
ends when those numbers have grown far past 1, which they cannot.
"""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Inexact, Int

from hyperjax._utilities import matmul
from hyperjax.solvers._eigen._arnoldi import Decomposition
from hyperjax.solvers._eigen._ritz import ROUNDINGS, Wanted

_ODDS = 1e4  # the odds against missing a copy


class MultiplicitySearch(NamedTuple):
    values: Inexact[Array, " k"]  # the locked eigenvalues
    needed: Int[Array, ""]  # how many of those must converge; −1 before the first search
    growth: Inexact[Array, "k m+1"]  # for each value, what yᴴV / yᴴv would be if a copy remained

    @classmethod
    def of(cls, values: Array, needed: Array, locked: Array, length: int) -> MultiplicitySearch:
        """Start a search whose random vector follows the first `locked` vectors of the basis."""
        start = (np.arange(length + 1) == locked).astype(values.dtype)
        return cls(values, needed, jnp.broadcast_to(start, (len(values), length + 1)))

    def rotated(self, rotation: Array) -> MultiplicitySearch:
        """Return the search in the coordinates of a basis that a restart has rotated."""
        growth = matmul(self.growth, rotation.T)
        return self._replace(growth=jnp.zeros_like(self.growth).at[:, : len(rotation)].set(growth))

    def extended(self, krylov: Decomposition, start: Array) -> MultiplicitySearch:
        """Return the search with the growth of the basis vectors that follow row `start`."""
        tiny = jnp.finfo(krylov.projected.dtype).eps * jnp.max(abs(krylov.projected))

        def extend(j: Array, rows: Array) -> Array:
            column = krylov.projected[:, j]
            entry = (self.values * rows[:, j] - jnp.sum(rows * column, 1)) / (column[j + 1] + tiny)
            return rows.at[:, j + 1].set(entry) / jnp.maximum(abs(entry) / 1e12, 1)[:, None]

        return self._replace(growth=lax.fori_loop(start, krylov.filled, extend, self.growth))

    def verdict(
        self, values: Array, wanted: Wanted, norm: Array, size: Array
    ) -> tuple[Array, Array]:
        """Return whether `values` are still the locked ones, and whether no copy can be missing."""
        needed, close = wanted.must_converge(values), 4 * wanted.residual(values, norm, ROUNDINGS)
        same = (self.needed == needed.sum()) & jnp.all(
            ~needed | (abs(values - self.values) <= close)
        )
        # With no slot to spare, a copy of the last eigenvalue would change nothing.
        heights = abs(values) if wanted.sign is None else wanted.sign * values
        suspects = needed & ((heights > heights[-1] + close) | ~needed.all())
        cleared = same & (jnp.max(abs(self.growth), 1) > _ODDS * jnp.sqrt(size))
        return same, jnp.all(cleared | ~suspects)
