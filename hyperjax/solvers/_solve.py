"""Solving a problem: the iteration, its derivatives, and what happens on failure."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax

from hyperjax._arrays import concrete, is_traced
from hyperjax.solvers._driver import drive
from hyperjax.solvers._implicit import differentiable
from hyperjax.solvers._iteration import Iteration, Report
from hyperjax.solvers._problem import Problem
from hyperjax.solvers._status import ConvergenceError, Status, explain


def solve(
    problem: Problem,
    tol: Any,
    max_iter: Any,
    throw: bool,
    diagnose: Callable[[Status, Any], str | None] = lambda status, notes: None,
) -> tuple[Any, Any, Report]:
    """The problem's answer, its notes, and how the solve ended.

    With `throw`, a failure raises when the status is concrete, and otherwise makes the answer and
    its derivatives NaN. `diagnose` sees every concrete failure, and may give its message or raise.
    """
    iteration = Iteration(problem, tol, max_iter)
    traced = is_traced(iteration)
    solution, answer, notes, report = drive(frozen(iteration) if traced else iteration)
    code = concrete(report.status)
    if code is not None and code != Status.CONVERGED:
        status = Status(int(code))
        message = diagnose(status, notes) or explain(
            status, int(report.steps), float(report.error), float(iteration.tol), solution.dtype
        )
        if throw:
            raise ConvergenceError(message, status)
    if throw and code is None:
        # Both, since the masks between them would turn some derivatives of NaN back into 0.
        answer = _spoil(differentiable(_spoil(iteration, report), solution, answer), report)
    elif traced:
        answer = differentiable(iteration, solution, answer)
    return answer, notes, report


def frozen(tree: Any) -> Any:
    """Without derivatives. Under plain `grad` that leaves concrete values."""
    return jax.tree.map(lambda leaf: lax.stop_gradient(leaf) if is_traced(leaf) else leaf, tree)


def _spoil(tree: Any, report: Report) -> Any:
    """NaN if the solve failed. It is a product, since `where` would leave a gradient of 0."""
    factor = jnp.where(report.status == Status.CONVERGED, 1.0, jnp.nan)

    def times(leaf: Any) -> Any:
        return leaf * factor if jnp.issubdtype(jnp.result_type(leaf), jnp.floating) else leaf

    return jax.tree.map(times, tree)
