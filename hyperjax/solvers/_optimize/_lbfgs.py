"""The default optimiser: L-BFGS, with a line search that survives NaN and rounding error.

It runs in NumPy, so it compiles nothing, and no rule in it depends on the scale of the loss.
"""

from collections import deque
from typing import NamedTuple

import numpy as np

from hyperjax.solvers._optimize._objective import Objective, Point
from hyperjax.solvers._status import Status

_MEMORY = 20
_DECREASE, _CURVATURE = 1e-4, 0.9  # Wolfe's constants
_LONGEST_FIRST_TRIAL, _RESTART = 2.0, 10
TRIALS = 30


class Step(NamedTuple):
    """The next point, or None if there is none; and the status of a fit that ends here."""

    point: Point | None
    status: Status = Status.CONVERGED


class LBFGS:
    searches = True

    def __init__(self, objective: Objective, tol: float) -> None:
        self._objective, self._shortest = objective, tol / 1000
        self._pairs: deque[tuple[np.ndarray, np.ndarray]] = deque(maxlen=_MEMORY)

    def step(self, here: Point) -> Step:
        step = self._search(here, self._direction(here))
        if step.point is None and self._pairs:
            # Most restarts only confirm the end, so they begin near the last step's length.
            reach = min(1, _RESTART * here.length(self._pairs[-1][0]))
            self._pairs.clear()
            first, step = step, self._search(here, reach * self._direction(here))
            if step.point is None and first.status == Status.CONVERGED:
                return first
        if step.point is not None:
            s, y = step.point.x - here.x, step.point.gradient - here.gradient
            if s @ y > 1e-10 * np.linalg.norm(s) * np.linalg.norm(y):
                self._pairs.append((s, y))
        return step

    def _direction(self, here: Point) -> np.ndarray:
        """−H⁻¹g, by the two-loop recursion."""
        if not self._pairs:
            return -here.gradient / np.linalg.norm(here.gradient / np.maximum(np.abs(here.x), 1))
        direction, weights = -here.gradient, []
        for s, y in reversed(self._pairs):
            weights.append(s @ direction / (s @ y))
            direction = direction - weights[-1] * y
        s, y = self._pairs[-1]
        direction = direction * (s @ y / (y @ y))
        for (s, y), weight in zip(self._pairs, reversed(weights), strict=True):
            direction = direction + (weight - y @ direction / (s @ y)) * s
        return direction

    def _search(self, here: Point, direction: np.ndarray) -> Step:
        """A point that meets Wolfe's conditions, or failing that any that is lower."""
        slope, length = here.gradient @ direction, here.length(direction)
        if not (slope < 0 and 0 < length < np.inf):
            return Step(None, Status.STALLED)
        t, low, high = min(1, _LONGEST_FIRST_TRIAL / length), 0.0, np.inf
        found, blocked, turned, rise = None, False, False, 0.0
        for _ in range(TRIALS):
            trial = self._objective(here.x + t * direction, here.state)
            new_slope, change = trial.gradient @ direction, trial.loss - here.loss
            if np.array_equal(trial.x, here.x):
                break
            if not trial.finite:
                blocked, high, t = True, t, low + (t - low) / 3
            else:
                levelled = new_slope >= _CURVATURE * slope
                turned, rise = turned or levelled, max(rise, change)
                if abs(change) <= here.noise:  # the slopes still know the change
                    change = t * (slope + new_slope) / 2
                if change <= _DECREASE * t * slope:
                    found = trial
                    if levelled or high < np.inf:
                        break
                    low, t = t, 4 * t
                    continue
                lowest_of_parabola = -slope * t / (2 * (change - slope * t))
                high, t = t, low + (t - low) * np.clip(lowest_of_parabola, 0.1, 0.5)
            if found is not None or t * length < self._shortest:
                break
        if blocked and not turned:
            return Step(found, Status.NOT_FINITE)
        misled = not turned and rise > 1000 * here.noise  # uphill, where every slope points down
        return Step(found, Status.STALLED if misled else Status.CONVERGED)
