"""The eigenvalues that a solve wants, and their Ritz approximations in a Krylov basis."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Bool, Float, Inexact

from hyperjax._utilities import array_module, matmul
from hyperjax.solvers._eigen._arnoldi import Decomposition
from hyperjax.solvers._eigen._schur import ordered_schur, schur

ROUNDINGS = 300
"""A residual, or a gap between eigenvalues, below this many times ε‖A‖ cannot be told from 0."""
ACCURACY = 1e-3
"""The error that an eigenvalue may have, relative to itself, unless `tol` is loose."""
SAFETY = 3
"""An eigenvalue's error is taken to be this many times its move under one random perturbation."""
_ERROR_OVER_TOL = 100
CROWDED = 0.9  # of the last wanted modulus; another one above this is its neighbour
# Two real eigenvalues that are close look like a complex pair until they have converged.
_NEARLY_REAL = 0.05


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Wanted:
    """Which eigenvalues a solve must find, and how accurately."""

    sign: Float[Array, ""] | None  # 1 for the largest, −1 for the smallest; None goes by modulus
    bulk: Float[Array, ""]  # eigenvalues within this edge need not converge; NaN if there is none
    tol: Float[Array, ""]
    count: int = field(metadata={"static": True})

    @property
    def symmetric(self) -> bool:
        return self.sign is not None

    @property
    def strict(self) -> Array:
        """Whether eigenvalues must be right to `ACCURACY`, which a loose `tol` waives."""
        return self.tol <= 1.01 * ACCURACY / _ERROR_OVER_TOL

    def raised(self, power: Array | int) -> Wanted:
        """Return the same request for an odd power of the matrix."""
        return replace(self, bulk=self.bulk**power)

    def sort_key(self, values: Array) -> Array:
        """Return the numbers by which eigenvalues are reported, the highest first."""
        if self.sign is not None:
            return self.sign * values
        # Among equal moduli, the one farthest right comes first, and then the upper of a pair.
        xp = array_module(values)
        nudge = xp.minimum(2 * self.tol + 100 * jnp.finfo(values.dtype).eps, 1e-4)
        tilt = 1e-4 if xp is np else 1 / 8  # on the host, the values of a pair are exact conjugates
        return abs(values) + nudge * (values.real + tilt * values.imag)

    def must_converge(self, values: Array) -> Bool[Array, "..."]:
        """Return whether each eigenvalue is real and outside the bulk, or True without a bulk."""
        if self.sign is not None:
            return ~(self.sign * values <= self.sign * self.bulk)
        real = abs(values.imag) <= _NEARLY_REAL * abs(values)
        return (self.bulk != self.bulk) | (real & (abs(values) > self.bulk))

    def residual(self, values: Array, norm: Array, roundings: float) -> Array:
        """Return the allowed residuals: tol |λ|, or `roundings` ε‖A‖ if larger."""
        rounding = roundings * jnp.finfo(self.tol.dtype).eps * norm
        return array_module(values).maximum(self.tol * abs(values), rounding)

    def error(self, values: Array) -> Array:
        """Return the allowed errors. An eigenvalue of 0 can be known only beside the largest."""
        xp = array_module(values)
        floor = jnp.finfo(self.tol.dtype).eps ** 0.5 * xp.max(abs(values))
        return xp.maximum(xp.maximum(ACCURACY, _ERROR_OVER_TOL * self.tol) * abs(values), floor)


class Ritz(NamedTuple):
    """The eigenvalues and Schur vectors of the projected matrix H, the wanted ones first."""

    values: Inexact[Array, " m"]
    schur: Float[Array, "m m"]  # orthogonal; the first j columns go with the first j values
    norm: Float[Array, ""]  # an estimate of ‖A‖, from the largest column of H so far

    @classmethod
    def of(cls, krylov: Decomposition, wanted: Wanted, norm: Array) -> Ritz:
        norm = jnp.maximum(norm, jnp.max(jnp.sum(abs(krylov.projected), 0)))
        small, unused = krylov.square, krylov.unused
        if wanted.sign is not None:
            small += jnp.diag(jnp.where(unused, -2 * wanted.sign * _or_one(norm), 0))
            values, vectors = jnp.linalg.eigh(-wanted.sign * small, "L", symmetrize_input=False)
            return cls(-wanted.sign * values, vectors, norm)

        def priority(values: Array, vectors: Array) -> Array:
            absent = jnp.sum(jnp.where(unused[:, None], abs(vectors) ** 2, 0), 0) > 0.5
            # Eigenvalues that must converge come first, and those of H's padding come last.
            keys = wanted.sort_key(values)
            keys = jnp.where(wanted.must_converge(values), keys, keys - 4 * norm)
            return jnp.where(absent, -jnp.inf, keys)

        return cls(*ordered_schur(small, priority, 4 * jnp.finfo(norm.dtype).eps * norm), norm)

    def invariance(self, krylov: Decomposition, goal: Array) -> tuple[Array, Array]:
        """Return two masks over j = 0, …, m, which say if the first j Schur vectors are invariant.

        The first is for H, and is false where j splits a complex pair or a defective eigenvalue.
        The second is for A, and is true where those vectors' residual is within `goal`.
        """
        inner = lax.cummax(abs(matmul(self.schur.T, matmul(krylov.square, self.schur))), 1)
        leaks = jnp.pad(jnp.max(jnp.tril(inner, -1), 0), (1, 0))
        last = matmul(krylov.projected[krylov.filled], self.schur) / _or_one(self.norm)
        residuals = jnp.pad(jnp.sqrt(jnp.cumsum(last**2)) * self.norm, (1, 0))
        noise = ROUNDINGS / 10 * jnp.finfo(goal.dtype).eps * self.norm
        return leaks <= jnp.clip(goal / 10, noise, 100 * noise), residuals <= goal

    def is_crowded(self, wanted: Wanted, power: Array) -> Array:
        """Return whether the least modulus that must converge has unwanted neighbours.

        An equal modulus, as of a copy or a conjugate, is no neighbour.
        """
        moduli = abs(self.values)
        needed = wanted.must_converge(self.values) & (np.arange(len(moduli)) < wanted.count)
        last = jnp.min(jnp.where(needed, moduli, jnp.inf))
        tied = abs(moduli - last) <= 4 * wanted.residual(last, self.norm, ROUNDINGS)
        return jnp.any(~needed & ~tied & (moduli > CROWDED ** power.astype(last.dtype) * last))

    def errors(
        self, krylov: Decomposition, values: Array, residuals: Array, needed: Array
    ) -> Array:
        """Estimate the error of each eigenvalue of H: its residual times its condition number.

        The condition numbers come from how far the eigenvalues move when noise the size of the
        least residual is added to H. Unlike left eigenvectors, that serves for repeated and
        defective eigenvalues too.
        """
        small, used = krylov.square, ~krylov.unused
        rounding = jnp.finfo(small.dtype).eps * jnp.max(abs(small))
        size = jnp.maximum(jnp.min(jnp.where(needed, residuals, self.norm)), rounding)
        phases = np.exp(2j * np.pi * np.random.default_rng(0).random(small.shape))
        noise = jnp.asarray(phases, values.dtype) * (used & used[:, None])
        moved = jnp.diag(schur(small + jnp.nan_to_num(size) * noise)[0])
        distances = jnp.min(abs(values[:, None] - moved), 1)
        return SAFETY * distances * jnp.maximum(residuals / _or_one(size), 1)

    def is_asymmetric(self, krylov: Decomposition, wanted: Wanted) -> Array | bool:
        """Return whether the matrix was given as symmetric, although H shows that it is not."""
        skew = jnp.max(abs(krylov.square - krylov.square.T))
        return wanted.symmetric and skew > 4 * wanted.residual(self.norm, self.norm, ROUNDINGS)

    def pairs(self, krylov: Decomposition, wanted: Wanted) -> tuple[Array, Array]:
        """Return the wanted Ritz values, and each one's vector as coordinates in the basis."""
        values = self.values[: wanted.count]
        if wanted.symmetric:
            return values, self.schur.T[: wanted.count]
        close = wanted.residual(values, self.norm, ROUNDINGS)
        values = jnp.where(abs(values.imag) <= close / 4, values.real, values)
        # A refined Ritz vector is the right singular vector that minimises ‖(H − λ) y‖.
        # Copies of an eigenvalue take successive singular vectors, if their residuals are small.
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
