"""The small eigenproblem of a Krylov decomposition."""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float, Inexact

from hyperjax._utilities import matmul
from hyperjax.solvers._eigen._arnoldi import Decomposition
from hyperjax.solvers._eigen._schur import ordered_schur
from hyperjax.solvers._eigen._wanted import Wanted

SAME = 300
"""Residuals, and gaps between eigenvalues, of this many roundings cannot be told from 0."""


class Ritz(NamedTuple):
    """The best approximations within the basis, the wanted ones first."""

    values: Inexact[Array, " m"]
    schur: Float[Array, "m m"]  # orthogonal; the first j columns go with the first j values
    norm: Float[Array, ""]  # of the matrix, roughly

    @classmethod
    def of(cls, krylov: Decomposition, wanted: Wanted, norm: Array) -> "Ritz":
        norm = jnp.maximum(norm, jnp.max(jnp.sum(abs(krylov.projected), 0)))
        small, unused = krylov.square, krylov.unused
        if wanted.sign is not None:
            small += jnp.diag(jnp.where(unused, -2 * wanted.sign * _or_one(norm), 0))
            values, vectors = jnp.linalg.eigh(-wanted.sign * small, "L", symmetrize_input=False)
            return cls(-wanted.sign * values, vectors, norm)

        def priority(values: Array, vectors: Array) -> Array:
            absent = jnp.sum(jnp.where(unused[:, None], abs(vectors) ** 2, 0), 0) > 0.5
            return jnp.where(absent, -jnp.inf, wanted.priority(values, norm))

        return cls(*ordered_schur(small, priority, 4 * jnp.finfo(norm.dtype).eps * norm), norm)

    def cuts(self, krylov: Decomposition, goal: Array) -> tuple[Array, Array]:
        """For j = 0, …, m, whether the first j Schur vectors are invariant under H, and under A.

        A cut through a complex pair, or through a defective eigenvalue, is not.
        """
        inner = lax.cummax(abs(matmul(self.schur.T, matmul(krylov.square, self.schur))), 1)
        leaks = jnp.pad(jnp.max(jnp.tril(inner, -1), 0), (1, 0))
        last = matmul(krylov.projected[krylov.filled], self.schur) / _or_one(self.norm)
        residuals = jnp.pad(jnp.sqrt(jnp.cumsum(last**2)) * self.norm, (1, 0))
        noise = SAME / 10 * jnp.finfo(goal.dtype).eps * self.norm
        return leaks <= jnp.clip(goal / 10, noise, 100 * noise), residuals <= goal

    def belies(self, krylov: Decomposition, wanted: Wanted) -> Array | bool:
        """Whether the matrix should be symmetric, and plainly is not."""
        skew = jnp.max(abs(krylov.square - krylov.square.T))
        return wanted.symmetric and skew > 4 * wanted.residual(self.norm, self.norm, SAME)

    def pairs(self, krylov: Decomposition, wanted: Wanted) -> tuple[Array, Array]:
        """The wanted values, and a row of coordinates in the basis for each one's vector."""
        values = self.values[: wanted.count]
        if wanted.symmetric:
            return values, self.schur.T[: wanted.count]
        close = wanted.residual(values, self.norm, SAME)
        values = jnp.where(abs(values.imag) <= close / 4, values.real, values)
        # The vectors of least residual. Copies of an eigenvalue take different ones, if they can.
        copies = abs(values[:, None] - values) <= close / 4
        first, rank = jnp.argmax(copies, 1), jnp.sum(jnp.tril(copies, -1), 1)
        small = krylov.square + jnp.diag(krylov.unused * 4 * _or_one(self.norm))
        small = jnp.vstack([small, jnp.nan_to_num(krylov.projected[krylov.filled])])
        shifted = small - values[first, None, None] * jnp.eye(len(small), len(small) - 1)
        _, lengths, rows = jnp.linalg.svd(shifted, full_matrices=False)
        slots = np.arange(len(values))
        return values, rows[slots, jnp.where(lengths[slots, ~rank] <= close, ~rank, -1)].conj()


def _or_one(norm: Array) -> Array:
    return jnp.where(norm > 0, norm, 1)
