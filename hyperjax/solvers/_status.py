"""How a solve ended, and what to tell the user when it failed."""

import enum
from typing import Any

import numpy as np

from hyperjax._utilities import is_traced, select

RUNNING = -1


class Status(enum.IntEnum):
    """Why a solve stopped. Under `jit` or `vmap` a result holds an array of these numbers."""

    CONVERGED = 0
    MAX_ITER = 1
    """It ran out of steps."""
    STALLED = 2
    """Rounding error keeps the estimated error above `tol`."""
    NOT_FINITE = 3
    """The map returned NaN or infinity."""
    INVALID_INPUT = 4
    """A traced weight or exponent is out of range, or the matrix for `eigsh` is not symmetric."""
    TIE = 5
    """Several components have the same, largest, eigenvalue."""
    UNDERFLOW = 6
    """A user's function underflows on scores that matter."""


def first_status(*cases: tuple[Any, Any]) -> Any:
    """Return the status of the first pair (condition, status) that holds, or else RUNNING."""
    status = np.int32(RUNNING)
    for condition, code in reversed(cases):
        status = select(condition, np.int32(code) if isinstance(code, int) else code, status)
    return status


class ConvergenceError(RuntimeError):
    """A solve failed. The message gives the cause and the remedy, and `status` the code."""

    def __init__(self, message: str, status: Status = Status.MAX_ITER) -> None:
        super().__init__(message)
        self.status = status


def explain(status: Status, steps: int, error: float, tol: float, dtype: np.dtype) -> str:
    """Return the message for a failure that any fixed-point problem can have."""
    x64 = 'jax.config.update("jax_enable_x64", True), or ' if dtype != np.float64 else ""
    if status == Status.MAX_ITER:
        return (
            f"no convergence in {steps:,} steps: the estimated error is {error:.1e}, and tol is "
            f"{tol:.1e}. Raise max_iter, loosen tol, or pass throw=False for the last iterate."
        )
    if status == Status.STALLED:
        return (
            f"rounding error in {dtype} keeps the estimated error at {error:.1e}, above tol = "
            f"{tol:.1e}. Use {x64}a larger tol, or pass throw=False for the last iterate."
        )
    return (
        f"the map returned NaN or infinity at step {steps:,}. Check that its functions are "
        f"defined, and stay within the range of {dtype}, on the values that they are given."
    )


class Outcome:
    """What every result says about its solve.

    These are Python values after a plain call, and arrays under `jit` or `vmap`.
    """

    report: Any

    @property
    def status(self) -> Any:
        status = plain(self.report.status)
        return Status(status) if isinstance(status, int) else status

    @property
    def converged(self) -> Any:
        return self.status == Status.CONVERGED

    @property
    def steps(self) -> Any:
        """How many times the map was applied."""
        return plain(self.report.steps)

    @property
    def error(self) -> Any:
        """The estimated distance to the solution, which `tol` bounds."""
        return plain(self.report.error)


def plain(value: Any) -> Any:
    """Return a concrete scalar as a Python one, and anything else as it is."""
    return value if is_traced(value) or np.ndim(value) else np.asarray(value).item()
