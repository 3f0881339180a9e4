"""Solving a problem: the iteration, its derivatives, and what happens on failure."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax

from hyperjax._arrays import concrete, is_traced
from hyperjax.solvers._driver import drive
from hyperjax.solvers._implicit import differentiable
from hyperjax.solvers._iteration import Iteration, Report
from hyperjax.solvers._problem import Problem, Vector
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
    solution, answer, notes, report = drive(_frozen(iteration) if traced else iteration)
    code = concrete(report.status)
    if code is not None and code != Status.CONVERGED:
        status = Status(int(code))
        message = diagnose(status, notes) or explain(
            status, int(report.steps), float(report.error), float(iteration.tol), solution.dtype
        )
        if throw:
            raise ConvergenceError(message, status)
    if traced or code is None:
        answer = _finish(iteration, solution, report.status, poison=throw and code is None)
    return answer, notes, report


def _frozen(tree: Any) -> Any:
    """Without derivatives. Under plain `grad` that leaves concrete values."""
    return jax.tree.map(lambda leaf: lax.stop_gradient(leaf) if is_traced(leaf) else leaf, tree)


@partial(jax.jit, static_argnames="poison")
def _finish(iteration: Iteration, solution: Vector, status: Any, poison: bool) -> Any:
    def spoil(tree: Any) -> Any:
        # A product, since `where` would leave a gradient of 0.
        def times_nan(leaf: Any) -> Any:
            if not (poison and jnp.issubdtype(leaf.dtype, jnp.floating)):
                return leaf
            return leaf * jnp.where(status == Status.CONVERGED, 1, jnp.nan).astype(leaf.dtype)

        return jax.tree.map(times_nan, tree)

    iteration = spoil(iteration).prepared()
    return spoil(iteration.problem.finish(differentiable(iteration, solution)))
