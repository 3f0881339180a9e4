"""What a plain call of `eigs` does beyond the Krylov method, with the matrix's entries in float64.

A matrix whose strong components are small is solved whole, at once. Any other goes to the Krylov
method, and if that fails it is solved whole after all, or else balanced and solved in float64.
"""

from dataclasses import replace
from typing import Any

import jax
import numpy as np

from hyperjax._utilities import placed, scalar
from hyperjax.solvers._driver import drive
from hyperjax.solvers._eigen._balancing import balanced, unbalanced
from hyperjax.solvers._eigen._krylov import KrylovSchur
from hyperjax.solvers._eigen._matrices import as_operator
from hyperjax.solvers._eigen._pairs import Checks, Pairs, pivot
from hyperjax.solvers._eigen._ritz import ACCURACY, ROUNDINGS
from hyperjax.solvers._eigen._whole import Triangular
from hyperjax.solvers._fixed_point._iteration import Report
from hyperjax.solvers._operator import MOST_DENSE_ROWS, Entries, Operator
from hyperjax.solvers._status import Status

type Result = tuple[Checks, Pairs, Checks, Report]  # as `KrylovSchur.result` gives it

_SMALL = 300  # rows, which LAPACK solves in a twentieth of the time that compiling takes
_WORTH_BALANCING = 2  # the range of log D below which balancing changes little


def drive_with_float64(solver: KrylovSchur, operator: Operator) -> Result:
    """Return the solver's result, or a better one from the operator's entries."""
    wanted = jax.device_get(solver.wanted)
    if (operator._size <= _SMALL or operator._may_be_acyclic) and (entries := operator._entries()):
        if (blocks := Triangular.of(entries)).is_within(_SMALL):
            return _result(solver, operator, entries, *blocks.eigenpairs(wanted), operator._size)
        del entries, blocks

    # The Krylov method gets about as long as solving the matrix whole would take.
    limit = int(solver.max_iter)
    if operator._size <= MOST_DENSE_ROWS:
        limit = min(limit, 1000 + operator._size**2 // 50)
    first = drive(replace(solver, max_iter=scalar(limit, np.int32)))
    values, checks, report = jax.device_get((first[1].values, *first[2:]))
    # Beside a far larger eigenvalue, a small one passes with an error that float64 can improve on.
    rough = checks.passed & (checks.errors > max(ACCURACY, 100 * wanted.tol) * abs(values))
    settled = report.status == Status.CONVERGED and not rough.any()
    if settled or not (entries := operator._entries()):
        return first
    if (blocks := Triangular.of(entries)).is_within(MOST_DENSE_ROWS):
        return _result(solver, operator, entries, *blocks.eigenpairs(wanted), int(report.steps))

    matrix, logs = balanced(entries.matrix)
    if report.status == Status.MAX_ITER and np.ptp(logs) < _WORTH_BALANCING:
        return first
    with jax.enable_x64(True):
        bulk, tol = (
            scalar(float(each), np.float64) for each in (wanted.bulk, min(wanted.tol, 1e-9))
        )
        again = replace(
            solver,
            matrix=as_operator(matrix, None)._padded(),
            wanted=replace(wanted, bulk=bulk, tol=tol),
            length=min(solver.length, operator._size),
            power=1,
        )
        _, (values, vectors), checks, second = jax.device_get(drive(again))
    if second.status != Status.CONVERGED:
        return first
    vectors = np.array([unbalanced(vector, logs) for vector in vectors])
    steps = int(report.steps + second.steps)
    return _result(solver, operator, entries, values, checks.errors, vectors, steps)


def _result(
    solver: KrylovSchur,
    operator: Operator,
    entries: Entries,
    values: Any,
    errors: np.ndarray,
    vectors: np.ndarray,
    steps: int,
) -> Result:
    """Check the eigenpairs against the entries, and return them as the Krylov method would."""
    wanted = jax.device_get(solver.wanted)
    real, needed = wanted.tol.dtype, wanted.must_converge(values)
    with np.errstate(all="ignore"):
        vectors = np.array([vector / vector[pivot(vector)] for vector in vectors])
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        residuals = np.linalg.norm(entries.matrix @ vectors.T - values * vectors.T, axis=0)
        allowed = wanted.residual(values, abs(entries.matrix.data).max(initial=0), ROUNDINGS)
        figures = residuals, allowed, np.where(needed, errors, np.inf), wanted.error(values)
        checks = Checks._make(each.astype(real) for each in figures)
        error = np.max(residuals / abs(values)).astype(real)
    status = Status.CONVERGED if checks.passed[needed].all() else Status.STALLED
    dtype = np.result_type(real, 1j)
    pairs = Pairs(values.astype(dtype), operator._layout.pad(vectors.astype(dtype)))
    report = Report._make(map(np.asarray, (np.int32(status), np.int32(steps), error)))
    return jax.tree.map(placed, (checks, pairs, checks, report))
