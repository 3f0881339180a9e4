"""The default optimiser: L-BFGS, with a line search that survives NaN and rounding error.

It runs in NumPy, so it compiles nothing, and no rule in it depends on the scale of the loss.
"""

from collections import deque

import numpy as np

from hyperjax.solvers._optimize._objective import Objective, Point
from hyperjax.solvers._status import Status

_MEMORY = 20  # how many pairs of a step and its change in gradient are kept
_DECREASE, _CURVATURE = 1e-4, 0.9  # Wolfe's constants
_LONGEST_FIRST_TRIAL, _RESTART = 2.0, 10
TRIALS = 30  # the most evaluations in one line search

type Step = tuple[Point | None, Status]
"""The next point, or None if none was found; and the status that a fit would have if it ended."""


class LBFGS:
    searches = True

    def __init__(self, objective: Objective, tol: float) -> None:
        self._objective, self._shortest = objective, tol / 1000
        self._pairs: deque[tuple[np.ndarray, np.ndarray]] = deque(maxlen=_MEMORY)

    def step(self, here: Point) -> Step:
        """Search along the L-BFGS direction, and if that fails, along the gradient."""
        point, status = self._search(here, self._direction(here))
        if point is None and self._pairs:
            # Usually the fit has converged by now, so start near the last step's length.
            reach = min(1, _RESTART * here.length(self._pairs[-1][0]))
            self._pairs.clear()
            point, retried = self._search(here, reach * self._direction(here))
            if point is not None or status != Status.CONVERGED:
                status = retried
        if point is not None:
            s, y = point.x - here.x, point.gradient - here.gradient
            if s @ y > 1e-10 * np.linalg.norm(s) * np.linalg.norm(y):
                self._pairs.append((s, y))
        return point, status

    def _direction(self, here: Point) -> np.ndarray:
        """Return the quasi-Newton direction −H⁻¹g, by the two-loop recursion."""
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
        """Find a point on the line meeting Wolfe's conditions, or else any that is lower."""
        slope, length = here.gradient @ direction, here.length(direction)
        if not (slope < 0 and 0 < length < np.inf):
            return None, Status.STALLED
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
                if abs(change) <= here.noise:  # rounding hides it, so integrate the slopes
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
            return found, Status.NOT_FINITE
        # If the loss rose although every slope pointed down, it jumps or its gradient is wrong.
        misled = not turned and rise > 1000 * here.noise
        return found, Status.STALLED if misled else Status.CONVERGED
