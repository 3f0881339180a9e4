"""A few eigenpairs of a large matrix."""

from dataclasses import dataclass
from functools import partial
from numbers import Integral
from typing import Any, Literal

import jax
import numpy as np
from jaxtyping import Array, ArrayLike, Float, Inexact

from hyperjax._utilities import (
    ROWS,
    Summarised,
    Summary,
    SummaryTable,
    concrete,
    default_float,
    is_traced,
    parameter,
    placed,
    scalar,
    seed_words,
    under_jit,
)
from hyperjax.solvers._driver import drive
from hyperjax.solvers._eigen._float64 import drive_with_float64
from hyperjax.solvers._eigen._krylov import KrylovSchur
from hyperjax.solvers._eigen._matrices import as_operator
from hyperjax.solvers._eigen._pairs import Checks
from hyperjax.solvers._eigen._perturbation import differentiable
from hyperjax.solvers._eigen._ritz import Wanted
from hyperjax.solvers._fixed_point._iteration import Report
from hyperjax.solvers._operator import Operator, Padded
from hyperjax.solvers._settings import check_settings
from hyperjax.solvers._solve import run
from hyperjax.solvers._status import Outcome, Status

_MAX_ITER = 100_000
_HURRIED = 5000  # a max_iter below this asks for a quick answer, and rules out a second method
_LONG = 50_000  # on shorter vectors, orthogonalising is too cheap for a power to save time
_WHOLE = 64  # up to this size the basis spans the whole space, and so can miss nothing


@jax.tree_util.register_dataclass
@dataclass(frozen=True, eq=False, repr=False)
class Eigenpairs(Outcome, Summarised):
    """k slots, each with an eigenvalue and its vector. It is a pytree.

    Attributes:
        values: Complex from `eigs`, where a real one has an imaginary part of exactly 0.
        vectors: One a column, of length 1, with the largest entry real and positive.
        residuals: The length of A x − λ x, measured with A itself.
        errors: The estimated error of each eigenvalue: its residual times its condition number.
        converged: For each slot, whether its residual and its error are within their bounds.

    `status` says how the whole solve ended, and `steps` counts its products with the matrix.
    """

    values: Inexact[Array, " k"]
    vectors: Inexact[Array, "n k"]
    checks: Checks
    report: Report

    @property
    def residuals(self) -> Float[Array, " k"]:
        return self.checks.residuals

    @property
    def errors(self) -> Float[Array, " k"]:
        return self.checks.errors

    @property
    def converged(self) -> Any:
        return (self.checks if is_traced(self.checks) else jax.device_get(self.checks)).passed

    def _summary(self) -> Summary:
        values = concrete(self.values)
        if values is None or values.ndim != 1 or is_traced(self.checks):
            return Summary("Eigenpairs (traced or batched)")
        rows = [
            (f"{value if value.imag else value.real:.6g}", f"{gap:.1e}", bool(ok))
            for value, gap, ok in zip(
                values, np.asarray(self.residuals), self.converged, strict=True
            )
        ]
        text = "\n  ".join(f"{a}, residual {b}{', not converged' * (not ok)}" for a, b, ok in rows)
        table = SummaryTable(["eigenvalue", "residual", "converged"], rows[:ROWS], len(rows), text)
        return Summary(f"Eigenpairs after {self.steps:,} products ({self.status.name})", [table])


def eigs(
    matrix: Any,
    k: int = 6,
    *,
    bulk: ArrayLike | None = None,
    size: int | None = None,
    tol: ArrayLike | None = None,
    max_iter: ArrayLike = _MAX_ITER,
    basis: int | None = None,
    seed: Any = 0,
    throw: bool = True,
) -> Eigenpairs:
    """The k eigenvalues of largest modulus, largest first, with their right eigenvectors.

    Each eigenvalue is right to 1e-3 of itself, or the solve fails. The method is Krylov–Schur. A
    plain call solves a small matrix whole in float64, and turns to float64 and balancing if a large
    one fails. Values and vectors are differentiable in the matrix, or in whatever a function closes
    over. For a repeated eigenvalue only sums over its copies are, and k must include them all.

    Args:
        matrix: Real and square: an array, a SciPy or JAX sparse matrix, an operator of this
            library, or a linear function of a vector, written in JAX.
        k: The number of slots.
        bulk: A radius. With it, only real, or nearly real, eigenvalues outside it need converge,
            and they get the slots first. One less than 6% outside it can be missed.
        size: The length of a function's vectors.
        tol: The bound on each residual, relative to its eigenvalue. The default is 1e-9, or 1e-5
            in float32. A residual at the level of the matrix's own rounding always passes. Above
            1e-5, it also loosens the bound on the eigenvalues' errors, to 100 `tol`.
        max_iter: About the most products to take, here and in each derivative's solve. Below
            5,000, only the Krylov method runs.
        basis: How many vectors to hold. More take longer to keep orthogonal, but fewer products
            where the eigenvalues are crowded.
        seed: For the random starting vectors.
        throw: If true, a failure raises `ConvergenceError`, or gives NaN under `jit` and `vmap`.
            If false, it returns the last approximations.

    >>> import hyperjax as hj
    >>> result = hj.solvers.eigs([[1, -2, 0], [2, 1, 0], [1, 1, 3]], k=3)
    >>> print(*(f"{value:.3g}" for value in result.values.tolist()))
    3+0j 1+2j 1-2j
    """
    if bulk is not None:
        bulk = parameter(bulk, "bulk", "finite and not negative", lambda radius: radius >= 0)
    return _solve(as_operator(matrix, size), k, None, bulk, tol, max_iter, basis, seed, throw)


def eigsh(
    matrix: Any,
    k: int = 6,
    which: Literal["largest", "smallest"] = "largest",
    *,
    bulk: ArrayLike | None = None,
    size: int | None = None,
    tol: ArrayLike | None = None,
    max_iter: ArrayLike = _MAX_ITER,
    basis: int | None = None,
    seed: Any = 0,
    throw: bool = True,
) -> Eigenpairs:
    """The k largest or smallest eigenvalues of a symmetric matrix, with orthonormal eigenvectors.

    The most extreme comes first, and signs count: −3 is smaller than 1. With `bulk`, a number, only
    the eigenvalues beyond it need converge. The other arguments are those of `eigs`.

    >>> import hyperjax as hj
    >>> print(hj.solvers.eigsh([[2, 1, 1], [1, 2, 1], [1, 1, 2]], 2, "smallest").values.round(3))
    [1. 1.]
    """
    if which not in ("largest", "smallest"):
        raise ValueError(f"which must be 'largest' or 'smallest', but is {which!r}")
    operator = as_operator(matrix, size)
    if operator._symmetric is False:
        raise ValueError(f"{operator!r} is not symmetric: use eigs")
    if bulk is not None:
        bulk = parameter(bulk, "bulk", "finite", lambda edge: edge == edge)
    sign = scalar(1 if which == "largest" else -1, default_float())
    return _solve(operator, k, sign, bulk, tol, max_iter, basis, seed, throw)


def _solve(
    operator: Operator,
    k: int,
    sign: Array | None,
    bulk: Array | None,
    tol: Any,
    max_iter: Any,
    basis: int | None,
    seed: Any,
    throw: bool,
) -> Eigenpairs:
    dtype, matrix = default_float(), operator._padded()
    if not (isinstance(k, Integral) and 1 <= k <= operator._size):
        raise ValueError(f"k must be a whole number from 1 to {operator._size:,}, but is {k!r}")
    short = max(2 * k + 2, k + 4)
    power = _power(matrix, short) if operator._disc else 1
    if basis is None:
        basis = short if power > 1 else max(2 * k + 4, _WHOLE if operator._size <= _WHOLE else 20)
    if not (isinstance(basis, Integral) and basis >= k + 4):
        raise ValueError(f"basis must be a whole number of at least k + 4, but is {basis!r}")
    if tol is None:
        tol = 1e-9 if dtype == np.float64 else 1e-5
    tol, max_iter = check_settings(tol, max_iter, dtype)
    wanted = Wanted(sign, scalar(np.nan, dtype) if bulk is None else bulk, tol, int(k))
    length = min(int(basis), matrix.capacity)
    probes = sign is None and bulk is None and operator._size > length
    solver = KrylovSchur(matrix, wanted, max_iter, seed_words(seed), length, power, probes)
    (values, vectors), checks, report = run(
        solver, differentiable, _explain, throw, drive=partial(_drive, operator), whole=bulk is None
    )
    return Eigenpairs(values, placed(operator._layout.trim(vectors).T), checks, report)


def _drive(operator: Operator, solver: KrylovSchur, on_host: bool) -> Any:
    """Run the solver, with the host's help on a plain call of `eigs`."""
    traced = is_traced(solver) or under_jit()
    if solver.wanted.symmetric or traced or int(solver.max_iter) < _HURRIED:
        return drive(solver)
    return drive_with_float64(solver, operator)


def _power(matrix: Padded, basis: int) -> int:
    """Return the power of the matrix to iterate on.

    A power above 1 pays only if orthogonalising reads about as much memory as a product does.
    """
    if matrix.capacity <= _LONG or 3 * basis * matrix.capacity < matrix.work:
        return 1
    return 7 if default_float() == np.float64 else 3  # a higher power would lose too many digits


def _explain(status: Status, checks: Checks, report: Report) -> str:
    checks = jax.device_get(checks)
    residuals, allowed = checks[:2]
    count = f"{np.sum(checks.passed)} of {len(allowed)} eigenpairs"
    x64 = 'jax.config.update("jax_enable_x64", True)'
    if status == Status.MAX_ITER:
        return (
            f"no convergence in {int(report.steps):,} products: {count} are within tol, and others "
            "may have been missed. If they are crowded, ask for fewer or pass `bulk`. Otherwise "
            "raise basis or max_iter, or pass throw=False."
        )
    if status == Status.INVALID_INPUT:
        return "the matrix is not symmetric: use eigs"
    if status == Status.STALLED and np.any((residuals <= allowed) & ~checks.passed):
        return (
            f"only {count} can be trusted. The others have small residuals, but the matrix is so "
            "far from normal, or so nearly defective, that rounding error moves their eigenvalues "
            "by more than 1e-3. Ask for fewer, or pass throw=False for the approximations. If the "
            "cause is scaling, call eigs on an array or a sparse matrix, outside jit and grad and "
            "with the default max_iter, so that it can be balanced."
        )
    if status == Status.STALLED:
        x64 = f", use {x64}" * (allowed.dtype != np.float64)
        return (
            f"only {count} pass the final check, with residuals up to {residuals.max():.1e}. Check "
            "that the product is linear. If it is, rounding is the "
            f"cause: loosen tol{x64}, or pass throw=False."
        )
    return f"a product with the matrix gave NaN or infinity in {allowed.dtype}"
