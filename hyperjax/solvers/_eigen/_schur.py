"""The Schur form of a small real matrix, in a chosen order, on any platform."""

from collections.abc import Callable
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Complex, Float

from hyperjax._utilities import matmul

type Square = Complex[Array, "m m"]


def ordered_schur(
    matrix: Float[Array, "m m"], priority: Callable[[Array, Array], Array], noise: Array
) -> tuple[Complex[Array, " m"], Float[Array, "m m"]]:
    """Return the eigenvalues, highest `priority(values, vectors)` first, and real Schur vectors.

    The first j vectors span the invariant subspace of the first j eigenvalues, unless those split a
    complex pair. Priorities within `noise` of each other count as equal.
    """
    triangle, vectors = schur(matrix + 0j)
    values, vectors = _sort(triangle, vectors, priority(jnp.diag(triangle), vectors), noise)
    return values, _real_basis(vectors)


def schur(matrix: Square) -> tuple[Square, Square]:
    """Return a triangular T and a unitary U with matrix = U T Uᴴ."""
    return lax.platform_dependent(
        matrix, cpu=lambda square: tuple(lax.linalg.schur(square)), default=qr_iteration
    )


def qr_iteration(matrix: Square) -> tuple[Square, Square]:
    """Return T and U with matrix = U T Uᴴ, by shifted QR steps. XLA has `schur` only on a CPU."""
    index, eye = np.arange(len(matrix)), jnp.eye(len(matrix), dtype=matrix.dtype)
    negligible = 2 * jnp.finfo(matrix.dtype).eps * jnp.linalg.norm(matrix)

    def sweep(state: Any) -> Any:
        t, u, last, tries = state
        (a, b), (c, d) = lax.dynamic_slice(t, (last - 1, last - 1), (2, 2))
        roots = (a - d) / 2 + np.array([1, -1]) * jnp.sqrt((a - d) ** 2 / 4 + b * c)
        left = jnp.max(jnp.where(index < last, abs(t[last]), 0))
        # Wilkinson's shift can cycle, as on a permutation, so every eighth one is arbitrary.
        shift = d + jnp.where(tries % 8 == 7, (0.6 + 0.4j) * left, roots[jnp.argmin(abs(roots))])
        active = (index <= last)[:, None] & (index <= last)
        q = jnp.linalg.qr(jnp.where(active, t - shift * eye, eye))[0]
        q = jnp.where(left > negligible, q, eye)
        found = ~(left > negligible) | (tries > 200)
        t = matmul(q.conj().T, matmul(t, q))
        return t, matmul(u, q), last - found, jnp.where(found, 0, tries + 1)

    if len(matrix) == 1:
        return matrix, eye
    start = matrix, eye, np.int32(len(matrix) - 1), np.int32(0)
    t, u, *_ = lax.while_loop(lambda state: state[2] > 0, sweep, start)
    return jnp.triu(t), u


def _sort(triangle: Square, vectors: Square, keys: Array, noise: Array) -> tuple[Array, Square]:
    """Reorder a Schur form by falling keys, and return its eigenvalues and vectors.

    This is an odd-even sort: each round swaps misordered neighbours by Givens rotations.
    """
    index = np.arange(len(keys), dtype=np.int32)

    def exchange(state: Any) -> Any:
        t, u, keys, turn = state
        leads = (index + turn) % 2 == 0
        partner = jnp.clip(jnp.where(leads, index + 1, index - 1), 0, len(keys) - 1)
        first, second = jnp.minimum(index, partner), jnp.maximum(index, partner)
        swap = keys[second] > keys[first] + noise
        # (c, s) is the second eigenvector of the 2 × 2 block, which becomes its first column.
        c, s = t[first, second], t[second, second] - t[first, first]
        length = jnp.hypot(abs(c), abs(s))
        own = jnp.where(swap & (length > 0), jnp.where(leads, c, c.conj()) / length, ~swap)
        other = jnp.where(swap & (length > 0), jnp.where(leads, s, -s.conj()) / length, swap)
        t = own * t + other * t[:, partner]
        t = own.conj()[:, None] * t + other.conj()[:, None] * t[partner]
        return t, own * u + other * u[:, partner], jnp.where(swap, keys[partner], keys), turn + 1

    t, u, *_ = lax.while_loop(
        lambda state: jnp.any(state[2][1:] > state[2][:-1] + noise),
        exchange,
        (triangle, vectors, keys, np.int32(0)),
    )
    return jnp.diag(t), u


def _real_basis(vectors: Square) -> Float[Array, "m m"]:
    """Return real orthonormal vectors that span the same nested subspaces, where those are real.

    Each is the longest real direction in the part of its column that the earlier ones do not span.
    """

    def add(rest: Square, column: Any) -> tuple[Square, Array]:
        vector = rest[:, column]
        real = (vector * jnp.exp(-0.5j * jnp.angle(jnp.sum(vector * vector)))).real
        real /= jnp.maximum(jnp.linalg.norm(real), jnp.finfo(real.dtype).eps)
        return rest - real[:, None] * jnp.sum(real[:, None] * rest, 0), real

    return jnp.linalg.qr(lax.scan(add, vectors, np.arange(len(vectors), dtype=np.int32))[1].T)[0]
