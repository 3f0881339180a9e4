"""Minimising a loss over any pytree of parameters."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import jax
import numpy as np
from jaxtyping import PyTree
lazy import equinox as eqx

from hyperjax._utilities import (
    ROWS,
    Summarised,
    Summary,
    SummaryTable,
    ending,
    interruptible,
    progress,
    require_host,
)
from hyperjax.solvers._optimize._history import History
from hyperjax.solvers._optimize._lbfgs import LBFGS
from hyperjax.solvers._optimize._objective import Objective, Point
from hyperjax.solvers._optimize._optax import Optax
from hyperjax.solvers._settings import check_settings
from hyperjax.solvers._status import ConvergenceError, Status

_WHY_NAN = (
    "Inside fit, a solve that fails and a parameter that is out of range both give NaN: call the "
    "loss directly, or under jax.grad, to see the reason."
)
_REASONS = {
    Status.MAX_ITER: "it was still moving. Raise max_iter, or loosen tol.",
    Status.STALLED: (
        "the loss stopped falling away from a minimum. Change the learning rate, if there is one, "
        "and check that the loss is smooth and that its gradient is right."
    ),
    Status.NOT_FINITE: (
        f"the loss or its gradient is NaN or infinite just beyond the last point. {_WHY_NAN} "
        "Use parameters that are valid for every value, such as logarithms of positive numbers."
    ),
}


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Summarised):
    """The best parameters that `fit` found, and how it got there."""

    params: PyTree
    loss: float
    losses: np.ndarray
    """The loss at the start, and after each step."""
    state: PyTree
    """What the loss returned with `params`, or None."""
    status: Status
    evaluations: int
    """How many times the loss and its gradient ran, rejected trials included."""

    @property
    def converged(self) -> bool:
        return self.status == Status.CONVERGED

    @property
    def steps(self) -> int:
        return len(self.losses) - 1

    def __repr__(self) -> str:
        return (
            f"Fit(loss={self.loss:.6g} from {self.losses[0]:.6g}, status={self.status.name}, "
            f"steps={self.steps}, evaluations={self.evaluations})"
        )

    def _summary(self) -> Summary:
        leaves = jax.tree.leaves_with_path(self.params)
        rows = [
            (jax.tree_util.keystr(path, simple=True, separator=".") or "params", _brief(leaf))
            for path, leaf in leaves[:ROWS]
        ]
        return Summary(
            f"Fit to a loss of {self.loss:.6g}, from {self.losses[0]:.6g}",
            [SummaryTable(["parameter", "value"], rows, len(leaves), "")],
            [f"{ending(self, 'step')}; {self.evaluations:,} evaluations"],
        )


@interruptible()
def fit(
    loss: Callable[..., Any],
    params: PyTree,
    *data: Any,
    optimizer: Any = None,
    state: PyTree = None,
    tol: float | None = None,
    max_iter: int = 1000,
    throw: bool = True,
) -> Fit:
    """Minimise `loss(params, *data)`. It runs on the host, and compiles the loss once.

    Where the loss or its gradient is NaN, as after a solve that failed, it tries a shorter step.

    Args:
        loss: Returns one real number.
        params: Where to start: any pytree. Its Python floats and floating arrays are fitted, and
            its other leaves are left alone.
        data: Any pytrees. Their floats and arrays are arguments of the compiled loss.
        optimizer: Any optax optimiser. The default is L-BFGS with a line search.
        state: If given, `loss(params, state, *data)` returns its value and the next state, which
            has the same structure and shapes. Each call gets the state of the latest accepted step.
        tol: The bound on each parameter's estimated distance to a minimum, relative to the
            parameter if that exceeds 1. The default is 1e-7, or 1e-4 in float32. A fit has also
            converged when rounding error in the loss hides any further progress.
        max_iter: The most steps to take.
        throw: If true, a failure raises `ConvergenceError`. If false, it returns the best so far.

    >>> import hyperjax as hj, jax.numpy as jnp
    >>> def loss(line, x, y):
    ...     return jnp.sum((line["slope"] * x + line["offset"] - y) ** 2)
    >>> x = jnp.arange(4.0)
    >>> fitted = hj.fit(loss, {"slope": 0.0, "offset": 0.0}, x, 2 * x + 1)
    >>> print(f"{fitted.params['slope']:.3f} {fitted.params['offset']:.3f}", fitted.converged)
    2.000 1.000 True
    """
    require_host("fit", loss, params, data, state, tol, max_iter)
    objective = Objective(loss, params, data, state)
    bound, limit = check_settings(tol, max_iter, objective.dtype)
    tol, max_iter = float(bound), int(limit)
    method = LBFGS(objective, tol) if optimizer is None else Optax(objective, optimizer)
    history = History(_checked_start(objective.start()), tol)

    bar = progress("fitting", unit=" steps")
    with bar, np.errstate(all="ignore"):  # a trial may overflow, and is then rejected
        while history.status is None and len(history.losses) <= max_iter:
            history.record(*method.step(history.latest), method.searches)
            bar.set_postfix(loss=f"{history.best.loss:.6g}", refresh=False)
            bar.update()

    status = Status.MAX_ITER if history.status is None else history.status
    params, state = objective.answer(history.best)
    losses = np.array(history.losses)
    result = Fit(params, history.best.loss, losses, state, status, objective.evaluations)
    if throw and not result.converged:
        raise ConvergenceError(
            f"the fit stopped after {result.steps:,} steps, at a loss of {result.loss:.6g}: "
            f"{_REASONS[status]} Pass throw=False for the best parameters so far.",
            status,
        )
    return result


def _brief(leaf: Any) -> str:
    """Describe a parameter for the summary: a few values in full, or its shape and range."""
    if not eqx.is_inexact_array(leaf):
        return str(leaf)
    values = np.asarray(leaf)
    if values.size > 4:
        return (
            f"{' × '.join(map(str, values.shape))}, from {values.min():.4g} to {values.max():.4g}"
        )
    return ", ".join(f"{value:.6g}" for value in values.ravel().tolist())


def _checked_start(start: Point) -> Point:
    if not np.isfinite(start.x).all():
        raise ValueError("params holds NaN or infinity: start from finite values")
    if not start.finite:
        what = "the gradient of the loss" if np.isfinite(start.loss) else "the loss"
        raise ValueError(
            f"{what} is NaN or infinite at the starting parameters, so start elsewhere. {_WHY_NAN}"
        )
    return start
