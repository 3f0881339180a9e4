"""The Schur form of a small real matrix, in a chosen order, on any platform."""

from collections.abc import Callable
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.extend.core import Primitive
from jax.interpreters import batching, mlir
from jaxtyping import Array, Complex, Float

from hyperjax._utilities import matmul

Square = Complex[Array, "m m"]


def ordered_schur(
    matrix: Float[Array, "m m"], priority: Callable[[Array, Array], Array], noise: Array
) -> tuple[Complex[Array, " m"], Float[Array, "m m"]]:
    """The eigenvalues, highest `priority(values, vectors)` first, and an orthogonal matrix.

    Its first j columns span the invariant subspace of the first j eigenvalues, unless those split a
    complex pair. Priorities within `noise` of each other count as equal.
    """
    triangle, vectors = _schur_p.bind(matrix + 0j)
    values, vectors = _sort(triangle, vectors, priority(jnp.diag(triangle), vectors), noise)
    return values, _real_basis(vectors)


def qr_iteration(matrix: Square) -> tuple[Square, Square]:
    """T and U with matrix = U T Uᴴ, from `qr` alone. XLA has `schur` only for the CPU."""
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
    """Odd-even sort: each round rotates all the neighbours that are the wrong way round."""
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
    """Each column adds the longest real direction in what the earlier ones leave of it."""

    def add(rest: Square, column: Any) -> tuple[Square, Array]:
        vector = rest[:, column]
        real = (vector * jnp.exp(-0.5j * jnp.angle(jnp.sum(vector * vector)))).real
        real /= jnp.maximum(jnp.linalg.norm(real), jnp.finfo(real.dtype).eps)
        return rest - real[:, None] * jnp.sum(real[:, None] * rest, 0), real

    return jnp.linalg.qr(lax.scan(add, vectors, np.arange(len(vectors), dtype=np.int32))[1].T)[0]


def _lowering(schur: Callable[[Square], Any]) -> Any:
    return mlir.lower_fun(jnp.vectorize(lambda a: tuple(schur(a)), signature="(m,m)->(m,m),(m,m)"))


# On JAX 0.10, `lax.platform_dependent` cannot export a CPU's own operation beside other platforms.
_schur_p = Primitive("schur_anywhere")
_schur_p.multiple_results = True
_schur_p.def_impl(lax.linalg.schur)
_schur_p.def_abstract_eval(lambda matrix: (matrix, matrix))
mlir.register_lowering(_schur_p, _lowering(qr_iteration))
mlir.register_lowering(_schur_p, _lowering(lax.linalg.schur), platform="cpu")
batching.primitive_batchers[_schur_p] = lambda matrices, axes: (
    _schur_p.bind(jnp.moveaxis(matrices[0], axes[0], 0)),
    (0, 0),
)
