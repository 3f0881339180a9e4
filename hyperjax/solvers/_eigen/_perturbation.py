"""Derivatives of eigenpairs, from A x = λ x itself.

Write dx = z + X a, where X holds the converged eigenvectors and P projects away from them. Then
P (λ − A) z = P dA x, which is regular even if λ has copies in X. What remains, c = X⁺ (A z + dA x),
gives dλ, and a[j] = c[j] / (λ − λ[j]).
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.scipy.sparse.linalg import cg, gmres
from jaxtyping import Array

from hyperjax._utilities import matmul, recomputed
from hyperjax.solvers._eigen._krylov import KrylovSchur
from hyperjax.solvers._eigen._pairs import Checks, Pairs, pivot
from hyperjax.solvers._eigen._ritz import ROUNDINGS
from hyperjax.solvers._fixed_point._implicit import moving_leaves, with_leaves
from hyperjax.solvers._operator import on_rows

type Linear = Callable[[Array], Array]
_RESTART = 30  # GMRES restarts after this many steps


@jax.custom_jvp
def differentiable(solver: KrylovSchur, checks: Checks, pairs: Pairs) -> Pairs:
    """Return `pairs`, with their derivatives in the parameters of the solver's matrix."""
    return pairs


@partial(differentiable.defjvp, symbolic_zeros=True)
def _jvp(primals: tuple[Any, ...], tangents: tuple[Any, ...]) -> tuple[Pairs, Pairs]:
    solver, checks, _ = primals
    pairs = differentiable(*primals)  # higher derivatives pass through this call
    return pairs, _tangents(solver, checks, pairs, moving_leaves(tangents[0].matrix))


@recomputed
def _tangents(solver: KrylovSchur, checks: Checks, pairs: Pairs, moving: dict[int, Array]) -> Pairs:
    """Return dλ and dx, given the tangents of the matrix's leaves by their positions."""
    (values, vectors), leaves = pairs, jax.tree.leaves(solver.matrix)
    converged = checks.passed

    def products(parameters: dict[int, Array]) -> Array:
        return on_rows(with_leaves(solver.matrix, parameters), vectors)

    pushed = jax.jvp(products, ({k: leaves[k] for k in moving},), (moving,))[1]
    pushed = _nan_unless(converged[:, None], pushed)

    known = jnp.where(converged[:, None], vectors, 0)
    gram = matmul(known.conj(), known.T) + jnp.diag(~converged)
    duals = matmul(jnp.linalg.inv(gram), known.conj())
    # Linearised, a product can be transposed even if it branches on its vector.
    apply = jax.linearize(partial(on_rows, solver.matrix), jnp.zeros_like(vectors[0]))[1]
    scale = jnp.maximum(jnp.max(abs(lax.stop_gradient(values))), jnp.max(checks.allowed_residuals))

    # A change in the matrix couples the copies of an eigenvalue. That coupling is 0 here,
    # and only second derivatives see it.
    gaps = values[:, None] - values
    doubts = 4 * checks.residuals + 8 * jnp.finfo(scale.dtype).eps * scale
    apart = converged & (abs(gaps) > doubts[:, None] + doubts)
    coupling = matmul(lax.map(apply, known), duals.T) * (~apart & ~np.eye(len(values), dtype=bool))
    coupling -= lax.stop_gradient(coupling)

    side = 1 if solver.wanted.sign is None else solver.wanted.sign  # keeps `shifted` definite

    def outside(x: Array) -> Array:
        return x - matmul(matmul(x, duals.T), known)

    def shifted(value: Array, z: Array) -> Array:
        """Apply P (λ − A) outside X, and ±1 within it, so that any right side has a solution."""
        part = outside(z)
        return outside(value * part - apply(part)) / scale + side * (z - part)

    def equations(z: Array) -> Array:
        separate = lax.map(lambda slot: shifted(*slot), (values, z))
        return separate + matmul(coupling, outside(z)) / scale

    def solve(_: Linear, b: Array, transposed: bool = False) -> Array:
        def one(slot: tuple[Array, Array]) -> Array:
            forward = partial(shifted, slot[0])
            backward = jax.linear_transpose(forward, slot[1])
            return _solve(solver, (lambda z: backward(z)[0]) if transposed else forward, slot[1])

        return lax.map(one, (values, b))

    outer = outside(
        lax.custom_linear_solve(
            equations, outside(pushed) / scale, solve, partial(solve, transposed=True)
        )
    )
    inner = matmul(
        pushed + lax.map(apply, outer), jnp.where(converged[:, None], duals, vectors.conj()).T
    )
    # On a symmetric matrix z does not affect dλ, so its solve can be dropped as dead code.
    slopes = jnp.sum(pushed * vectors, 1) if solver.wanted.symmetric else jnp.diag(inner)

    def over_gaps(c: Array) -> Array:
        return jnp.where(apart, c / jnp.where(apart, gaps, 1), 0)

    a = over_gaps(inner)
    a += over_gaps(matmul(a, coupling) - matmul(coupling, a))
    return Pairs(slopes, jax.vmap(_normalised)(vectors, outer + matmul(a, vectors)))


def _normalised(vector: Array, change: Array) -> Array:
    """Return the vector's tangent, adjusted to keep its length at 1 and its pivot entry real."""
    along = jnp.sum(vector.conj() * change).real
    if not jnp.iscomplexobj(vector):
        return change - along * vector
    at = pivot(vector)
    turn = change[at].imag / vector[at].real
    return change - lax.complex(along, turn) * vector


def _solve(solver: KrylovSchur, matvec: Linear, b: Array) -> Array:
    """Solve by CG or GMRES, and return NaN on a failure, which JAX's solvers do not report."""
    tol = jnp.clip(solver.wanted.tol, ROUNDINGS * jnp.finfo(b.dtype).eps, 1e-3)
    length = jnp.linalg.norm(b)
    b = jnp.where(length > 0, b / length, 0)
    if (sign := solver.wanted.sign) is not None:  # times the sign, the system is positive definite
        x = cg(lambda x: sign * matvec(x), sign * b, tol=tol, maxiter=solver.max_iter)[0]
    else:
        restarts = solver.max_iter // _RESTART + 1
        x = gmres(
            matvec, b, tol=tol, restart=_RESTART, maxiter=restarts, solve_method="incremental"
        )[0]
    return x * jnp.where(jnp.linalg.norm(matvec(x) - b) <= 100 * tol, length, jnp.nan)


def _nan_unless(usable: Array, tangents: Array) -> Array:
    """Return the tangents, with NaN where they are not usable, in forward and in reverse mode.

    Unlike a product with NaN, this keeps a 0, so an unused eigenpair does not spoil a gradient.
    """

    def solve(_: Linear, b: Array) -> Array:
        return jnp.where(usable | (b == 0), b, jnp.nan)

    return lax.custom_linear_solve(lambda x: x, tangents, solve, solve)
