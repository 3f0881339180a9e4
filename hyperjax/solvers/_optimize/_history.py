"""What a fit has seen so far, and whether it should stop."""

import numpy as np

from hyperjax.solvers._optimize._lbfgs import Step
from hyperjax.solvers._optimize._objective import Point
from hyperjax.solvers._status import Status

_CLOSE_STEPS = 3  # one step sees the curvature in one direction only
# A flat valley shows only once the steep directions are spent. It may be there while the gradient
# still promises this share of the loss, and then a line search gets more steps to find it.
_PROMISING, _CLOSE_STEPS_IF_PROMISING = 0.01, 10
_PATIENCE_WITH_SEARCH, _PATIENCE = 8, 200


class History:
    """The accepted points. `status` is None until there is a reason to stop."""

    def __init__(self, start: Point, tol: float) -> None:
        self.latest = self.best = self._milestone = start
        self.losses = [start.loss]
        self.status = None if start.steepness else Status.CONVERGED
        self._tol, self._lowest = tol, start.loss
        self._close = self._idle = 0
        self._curvature = 0.0

    def record(self, step: Step, searched: bool) -> None:
        if step.point is None:
            self._stop(step.status)
            return
        before, point = self.latest, step.point
        self.latest = point
        self.losses.append(point.loss)
        self._lowest = min(self._lowest, point.loss)

        moved = point.x - before.x
        if moved.any():
            change = np.linalg.norm(point.gradient - before.gradient)
            self._curvature = float(change / np.linalg.norm(moved))
        close = point.length(moved) <= self._tol and self._is_near(point)
        self._close = self._close + 1 if close else 0

        # Where rounding hides the difference between two losses, their gradients decide.
        level = point.loss <= self._lowest + point.noise
        if level and _beats(point, self.best, 1):
            self.best = point
        self._idle += 1
        if level and _beats(point, self._milestone, 0.5):
            self._milestone, self._idle = point, 0

        promising = searched and _promise(point) > _PROMISING * abs(point.loss)
        needed = _CLOSE_STEPS_IF_PROMISING if promising else _CLOSE_STEPS
        if self._close >= needed or (level and not point.steepness):
            self.status = Status.CONVERGED
        elif searched and self._idle >= _PATIENCE_WITH_SEARCH:
            self._stop(step.status)
        elif self._idle >= _PATIENCE:
            self._stop(Status.STALLED if step.status == Status.CONVERGED else step.status)

    def _is_near(self, point: Point) -> bool:
        """Whether the gradient would vanish within `tol`, at the latest rate of change."""
        return point.length(point.gradient) <= self._tol * self._curvature

    def _stop(self, status: Status) -> None:
        """Whatever is in the way, it is no failure if the loss has nothing left to lose."""
        best = self.best
        flat = _promise(best) <= best.noise
        settled = (
            status == Status.STALLED
            and self.latest.loss <= self.losses[0] + best.noise
            and (self._is_near(best) or best.steepness**2 <= 2 * self._curvature * best.noise)
        )
        done = flat or settled or self._close >= _CLOSE_STEPS
        self.status = Status.CONVERGED if done else status


def _promise(point: Point) -> float:
    """The fall in the loss at this slope, if each parameter moved by 1 or by its own size."""
    return float(np.abs(point.gradient) @ np.maximum(np.abs(point.x), 1))


def _beats(point: Point, other: Point, factor: float) -> bool:
    return point.loss < other.loss - other.noise or point.steepness < factor * other.steepness
