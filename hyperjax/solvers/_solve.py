"""Solving a problem: the iteration, its derivatives, and what happens on failure."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp

from hyperjax._utilities import concrete, frozen, is_traced, under_jit, with_static_scalars
from hyperjax.solvers._driver import Solver, drive
from hyperjax.solvers._failed_derivative import raising_on_nan
from hyperjax.solvers._fixed_point._implicit import differentiable
from hyperjax.solvers._fixed_point._iteration import Iteration, IterationOnHost, Report
from hyperjax.solvers._fixed_point._problem import Problem
from hyperjax.solvers._status import ConvergenceError, Status, explain


def solve(
    problem: Problem,
    tol: Any,
    max_iter: Any,
    throw: bool,
    diagnose: Callable[[Status, Any], str | None] = lambda status, notes: None,
    on_host: bool = False,
) -> tuple[Any, Any, Report]:
    """Return the problem's answer, its notes, and how the solve ended.

    `diagnose` sees every concrete failure, and may give its message or raise. With `on_host`, the
    problem holds NumPy arrays, and nothing is compiled.
    """

    def message(status: Status, notes: Any, report: Report) -> str:
        return diagnose(status, notes) or explain(
            status, int(report.steps), float(report.error), float(frozen(tol)), tol.dtype
        )

    return run(
        iteration_for(problem, tol, max_iter, on_host), differentiable, message, throw, on_host
    )


def iteration_for(problem: Problem, tol: Any, max_iter: Any, on_host: bool) -> Iteration:
    """Return the solver of a problem.

    A surrounding `jit` compiles anyway, so there the concrete scalars become constants, and the
    branches that they rule out cost no compiling.
    """
    iteration = (IterationOnHost if on_host else Iteration)(problem, tol, max_iter)
    return with_static_scalars(iteration) if under_jit() else iteration


def run(
    solver: Solver,
    differentiable: Callable[[Any, Any, Any], Any],
    message: Callable[[Status, Any, Report], str],
    throw: bool,
    on_host: bool = False,
    drive: Callable[[Any, bool], Any] = drive,
    whole: bool = True,
) -> tuple[Any, Any, Report]:
    """Run a solver whose result is (solution, answer, notes, report), and return the last three.

    With `throw`, a failure raises when the status is concrete, and otherwise makes the answer and
    its derivatives NaN. The same goes for a derivative's own solve. `whole` says that every entry
    of the answer has a derivative.
    """
    traced = is_traced(solver)
    solution, answer, notes, report = drive(frozen(solver) if traced else solver, on_host)
    code = concrete(report.status)
    if code is not None and code != Status.CONVERGED:
        status = Status(int(code))
        reason = message(status, notes, report)
        if throw:
            raise ConvergenceError(reason, status)
    if throw and code is None:
        # Both, since the masks between them would turn some derivatives of NaN back into 0.
        answer = _spoil(differentiable(_spoil(solver, report), solution, answer), report)
    elif throw and traced:
        answer = raising_on_nan(differentiable, solver, solution, answer, whole)
    elif traced:
        answer = differentiable(solver, solution, answer)
    return answer, notes, report


def _spoil(tree: Any, report: Report) -> Any:
    """NaN if the solve failed. It is a product, since `where` would leave a gradient of 0."""
    factor = jnp.where(report.status == Status.CONVERGED, 1.0, jnp.nan)

    def times(leaf: Any) -> Any:
        return leaf * factor if jnp.issubdtype(jnp.result_type(leaf), jnp.inexact) else leaf

    return jax.tree.map(times, tree)
