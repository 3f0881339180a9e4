"""What a fit has seen so far, and whether it should stop."""

import numpy as np

from hyperjax.solvers._optimize._objective import Point
from hyperjax.solvers._status import Status

# Convergence takes several steps in a row within `tol`, as each probes only one direction.
_CLOSE_STEPS = 3
# A flat valley shows only after the steep directions have converged. While the gradient predicts a
# fall of more than this share of the loss, a line search gets more steps to find such a valley.
_PROMISING, _CLOSE_STEPS_IF_PROMISING = 0.01, 10
# A fit stops after this many steps that neither lower the loss nor halve the gradient.
_PATIENCE_WITH_SEARCH, _PATIENCE = 8, 200


class History:
    """The stopping rules, applied to the accepted points. `status` is None until the fit ends."""

    def __init__(self, start: Point, tol: float) -> None:
        self.latest = self.best = self._milestone = start
        self.losses = [start.loss]
        self.status = None if start.gradient_norm else Status.CONVERGED
        self._tol, self._lowest = tol, start.loss
        self._close = self._idle = 0
        self._curvature = 0.0

    def record(self, point: Point | None, status: Status, searched: bool) -> None:
        """Take in a step's point and status. `searched` says that a line search chose the point."""
        if point is None:
            self._stop(status)
            return
        before, self.latest = self.latest, point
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

        promising = searched and _predicted_fall(point) > _PROMISING * abs(point.loss)
        needed = _CLOSE_STEPS_IF_PROMISING if promising else _CLOSE_STEPS
        if self._close >= needed or (level and not point.gradient_norm):
            self.status = Status.CONVERGED
        elif searched and self._idle >= _PATIENCE_WITH_SEARCH:
            self._stop(status)
        elif self._idle >= _PATIENCE:
            self._stop(Status.STALLED if status == Status.CONVERGED else status)

    def _is_near(self, point: Point) -> bool:
        """Return whether the gradient would vanish within `tol`, at the latest curvature."""
        return point.length(point.gradient) <= self._tol * self._curvature

    def _stop(self, status: Status) -> None:
        """End the fit. A failure counts as convergence if the best point is already a minimum."""
        best = self.best
        flat = _predicted_fall(best) <= best.noise
        settled = (
            status == Status.STALLED
            and self.latest.loss <= self.losses[0] + best.noise
            and (self._is_near(best) or best.gradient_norm**2 <= 2 * self._curvature * best.noise)
        )
        done = flat or settled or self._close >= _CLOSE_STEPS
        self.status = Status.CONVERGED if done else status


def _predicted_fall(point: Point) -> float:
    """Return the first-order fall in the loss if each parameter x moved by max(|x|, 1)."""
    return float(np.abs(point.gradient) @ np.maximum(np.abs(point.x), 1))


def _beats(point: Point, other: Point, factor: float) -> bool:
    """Return whether a point has a clearly lower loss, or under `factor` times the gradient."""
    return (
        point.loss < other.loss - other.noise or point.gradient_norm < factor * other.gradient_norm
    )
