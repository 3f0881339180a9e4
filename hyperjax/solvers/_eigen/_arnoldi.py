"""A Krylov decomposition, A Vⱼ = Vⱼ₊₁ H, which Arnoldi steps grow and restarts shrink."""

from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Bool, Float, Int, UInt32

from hyperjax._utilities import matmul, update_if
from hyperjax.solvers._operator import Padded


class Decomposition(NamedTuple):
    basis: Float[Array, "m+1 capacity"]  # V, with a vector in each row; stale after row j
    projected: Float[Array, "m+1 m"]  # H, with zeros from column j on
    filled: Int[Array, ""]  # j
    fresh: Bool[Array, ""]  # whether the basis is invariant, so that the next vector is random
    products: Int[Array, ""]  # with the matrix so far; a random vector counts as one

    @classmethod
    def empty(cls, length: int, capacity: int, dtype: np.dtype) -> Decomposition:
        basis, projected = (jnp.zeros((length + 1, n), dtype) for n in (capacity, length))
        return cls(basis, projected, jnp.int32(0), jnp.asarray(True), jnp.int32(0))

    @property
    def square(self) -> Float[Array, "m m"]:
        """The projection Vⱼᵀ A Vⱼ, padded with zeros to m × m."""
        rows = self.projected[:-1]
        return jnp.where(self.unused[:, None] | ~jnp.isfinite(rows), 0, rows)

    @property
    def unused(self) -> Bool[Array, " m"]:
        return jnp.arange(len(self.basis) - 1) >= self.filled

    def grown(
        self,
        matrix: Padded,
        power: Array | int,
        length: Array | int,
        seed: UInt32[Array, "2"],
        symmetric: bool,
    ) -> Decomposition:
        """Take Arnoldi steps with A = matrix ** power, to `length` vectors or the whole space."""
        index = jnp.arange(len(self.basis), dtype=np.int32)
        eps = jnp.finfo(self.basis.dtype).eps

        def add(old: Decomposition) -> Decomposition:
            times = jnp.where(old.fresh, 0, power)
            vector, _ = update_if(
                old.fresh,
                lambda drawn: (random_vector(matrix, seed, drawn[1], drawn[0].dtype), drawn[1] + 1),
                (
                    lax.fori_loop(0, times, lambda _, x: matrix(x), old.basis[old.filled]),
                    old.products,
                ),
            )
            row = old.filled + ~old.fresh
            known: Any = 0
            if symmetric:
                vector, known = _lanczos_step(vector, old.basis, row)
            vector, column, rest = orthogonalise(vector, old.basis, index < row)
            column += known
            ends = (rest <= 4 * eps * jnp.max(abs(column))) | (row >= matrix.size)
            column = jnp.where(index == row, rest * ~ends, column)
            return Decomposition(
                old.basis.at[row].set(jnp.where(ends | ~(rest < np.inf), 0, vector)),
                old.projected.at[:, old.filled].set(jnp.where(old.fresh, 0, column)),
                row,
                ends,
                old.products + jnp.maximum(times, 1),
            )

        full = jnp.minimum(length, matrix.size)
        return lax.while_loop(lambda now: now.filled < full, add, self)

    def shrunk(self, rotation: Float[Array, "most+1 m+1"], count: Array) -> Decomposition:
        """Restart with the first `count` rows of `rotation @ basis` as Vⱼ, and the next as vⱼ₊₁."""
        most = len(rotation) - 1
        kept = jnp.where(np.arange(most)[:, None] < count, rotation[:-1, :-1], 0)
        projected = matmul(rotation, matmul(jnp.nan_to_num(self.projected), kept.T))
        return self._replace(
            basis=self.basis.at[: most + 1].set(matmul(rotation, self.basis)),
            projected=jnp.zeros_like(self.projected).at[: most + 1, :most].set(projected),
            filled=count,
        )


def orthogonalise(vector: Array, basis: Array, active: Array) -> tuple[Array, Array, Array]:
    """Remove a vector's components along the active rows of the basis, by Gram–Schmidt.

    Return the remainder scaled to length 1, the components, and the remainder's length. A pass that
    removes most of the vector leaves mostly rounding error, so it is repeated.
    """

    def remove(state: Any) -> Any:
        vector, total, _, _, passes = state
        parts = jnp.where(active, matmul(basis, vector), 0)
        vector = vector - matmul(parts, basis)
        length = jnp.sqrt(matmul(vector, vector))
        return vector, total + parts, length, length < jnp.linalg.norm(parts) / 2, passes + 1

    zeros = jnp.zeros(len(basis), vector.dtype)
    scale = jnp.max(abs(vector)) + jnp.finfo(vector.dtype).tiny  # or squares could leave the range
    vector, total, length, *_ = lax.while_loop(
        lambda state: state[3] & (state[4] < 3),
        remove,
        (vector * (1 / scale), zeros, zeros[0], True, 0),
    )
    return vector * (1 / length), scale * total, scale * length


def _lanczos_step(vector: Array, basis: Array, count: Array) -> tuple[Array, Array]:
    """Remove the components along rows `count` − 2 and `count` − 1; return the rest, and them.

    With a symmetric matrix little lies along the other rows, so one pass over them is enough.
    """
    first = jnp.maximum(count - 2, 0)
    rows = lax.dynamic_slice_in_dim(basis, first, 2)
    parts = jnp.where(first + np.arange(2) < count, matmul(rows, vector), 0)
    column = lax.dynamic_update_slice_in_dim(jnp.zeros(len(basis), parts.dtype), parts, first, 0)
    return vector - parts[0] * rows[0] - parts[1] * rows[1], column


def random_vector(matrix: Padded, seed: Array, draw: Array, dtype: np.dtype) -> Array:
    """Return a vector uniform on ±1, from a hash, which compiles faster than `jax.random`."""
    bits = jnp.arange(matrix.capacity, dtype=np.uint32)
    words: list[Any] = [draw.astype(np.uint32), np.uint32(0), *seed, np.uint32(0)]
    for word in words:
        bits = (bits ^ word ^ bits >> 16) * np.uint32(0x9E3779B1) + np.uint32(0x7F4A7C15)
    return jnp.where(matrix.support, bits.astype(np.int32).astype(dtype) / 2.0**31, 0)
