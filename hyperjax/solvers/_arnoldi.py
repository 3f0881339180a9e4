"""A Krylov decomposition, A Vⱼ = Vⱼ₊₁ H: growing it, and shrinking it."""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Bool, Float, Inexact, Int, UInt32

from hyperjax._arrays import matmul, when
from hyperjax.solvers._operator import Padded


class Decomposition(NamedTuple):
    basis: Float[Array, "m+1 capacity"]  # V, a vector a row; those past `filled` are stale
    projected: Float[Array, "m+1 m"]  # H, with zeros in the columns from `filled` on
    filled: Int[Array, ""]
    fresh: Bool[Array, ""]  # whether the basis is invariant, and so goes on with a random vector
    products: Int[Array, ""]

    @classmethod
    def empty(cls, length: int, capacity: int, dtype: np.dtype) -> "Decomposition":
        zero = np.int32(0)
        basis, projected = (jnp.zeros((length + 1, n), dtype) for n in (capacity, length))
        return cls(basis, projected, jnp.asarray(zero), jnp.asarray(True), jnp.asarray(zero))

    def grown(self, matrix: Padded, seed: UInt32[Array, "2"]) -> "Decomposition":
        """With a full basis, or one of the whole space."""
        index = np.arange(len(self.basis), dtype=np.int32)
        eps = jnp.finfo(self.basis.dtype).eps

        def add(old: Decomposition) -> Decomposition:
            vector, _ = when(
                old.fresh,
                lambda drawn: (_random(matrix, seed, drawn[1], drawn[0].dtype), drawn[1] + 1),
                (matrix(old.basis[old.filled]), old.products),
            )
            row = old.filled + ~old.fresh
            vector, column, length = _orthogonalise(vector, old.basis, index < row)
            ends = (length <= 4 * eps * jnp.max(abs(column))) | (row >= matrix.size)
            column = jnp.where(index == row, jnp.where(ends, 0, length), column)
            return Decomposition(
                old.basis.at[row].set(vector * jnp.where(ends, 0, 1 / length)),
                old.projected.at[:, old.filled].set(jnp.where(old.fresh, 0, column)),
                row,
                ends,
                old.products + 1,
            )

        full = jnp.minimum(len(self.basis) - 1, matrix.size)
        return lax.while_loop(lambda now: now.filled < full, add, self)

    def shrunk(self, rotation: Float[Array, "most+1 m+1"], count: Array) -> "Decomposition":
        """Keep the first `count` rows of `rotation` times the basis, and go on from the next."""
        most = len(rotation) - 1
        kept = jnp.where(np.arange(most)[:, None] < count, rotation[:-1, :-1], 0)
        projected = matmul(rotation, matmul(self.projected, kept.T))
        return self._replace(
            basis=self.basis.at[: most + 1].set(matmul(rotation, self.basis)),
            projected=jnp.zeros_like(self.projected).at[: most + 1, :most].set(projected),
            filled=count,
        )

    def follow(self, rows: Inexact[Array, "k m+1"], values: Array, start: Array) -> Array:
        """For left eigenvectors y of these `values`, yᴴV, given its entries up to `start`."""
        tiny = jnp.finfo(self.basis.dtype).eps * jnp.max(abs(self.projected))

        def extend(j: Array, rows: Array) -> Array:
            column = self.projected[:, j]
            entry = (values * rows[:, j] - jnp.sum(rows * column, 1)) / (column[j + 1] + tiny)
            rows = rows.at[:, j + 1].set(entry)
            return rows / jnp.maximum(abs(entry) / 1e12, 1)[:, None]

        return lax.fori_loop(start, self.filled, extend, rows)


def _orthogonalise(vector: Array, basis: Array, active: Array) -> tuple[Array, Array, Array]:
    """The part outside the active rows, the coefficients of the rest, and that part's length.

    A pass that removes most of the vector leaves mostly rounding error, so it is repeated.
    """

    def remove(state: tuple[Array, ...]) -> tuple[Array, ...]:
        vector, total, _, _, passes = state
        parts = jnp.where(active, matmul(basis, vector), 0)
        vector = vector - matmul(parts, basis)
        length = jnp.sqrt(matmul(vector, vector))
        return vector, total + parts, length, length < jnp.linalg.norm(parts) / 2, passes + 1

    zeros = jnp.zeros(len(basis), vector.dtype)
    vector, total, length, *_ = lax.while_loop(
        lambda state: state[3] & (state[4] < 3), remove, (vector, zeros, zeros[0], True, 0)
    )
    return vector, total, length


def _random(matrix: Padded, seed: Array, draw: Array, dtype: np.dtype) -> Array:
    """Entries spread evenly over ±1. A hash is enough, and compiles faster than `jax.random`."""
    bits = jnp.arange(matrix.capacity, dtype=np.uint32)
    for word in (*seed, draw.astype(np.uint32), np.uint32(0)):
        bits = (bits ^ word ^ bits >> 16) * np.uint32(0x9E3779B1) + np.uint32(0x7F4A7C15)
    return jnp.where(matrix.support, bits.astype(np.int32).astype(dtype) / 2.0**31, 0)
