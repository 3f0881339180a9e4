"""Estimating the distance to the fixed point from the steps taken.

Near the solution the error is (I − J)⁻¹ times the residual, where J is the map's Jacobian. Every
step shows a lower bound on the norm of that inverse: the distance moved, over the change in the
residual. Accelerated steps follow the slowest directions, where the bound is nearly reached.

When the residual stops falling, the solver takes a *window* of plain steps. That restores
convergence if the acceleration was at fault. If rounding was, the window's net drift gives the
residual with the noise averaged out. All lengths here are relative to the size of the iterate.
"""

from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Array

from hyperjax._utilities import array_module, select

_SAFETY = 2.5
LEAST_GAIN = 25  # assumed of any map, since a slow direction can hide below faster ones
_EARLY_GAIN = 3e4  # assumed at first, while no step has shown the gain
_NEIGHBOURHOOD = 0.05  # how far the iterate moves before a measured gain is out of date
_PATIENCE = 8  # steps without a new best residual


class Estimate(NamedTuple):
    error: Array
    gain: Array  # the largest ratio of distance moved to change in residual
    hidden: Array  # a larger ratio that the problem has found by other means, or 0
    best: Array  # the smallest residual since the last window
    waited: Array  # steps since then, or since the window opened
    window: Array  # the length of the open window, or 0


def first_estimate(dtype: np.dtype) -> Estimate:
    zero, infinity = dtype.type(0), dtype.type(np.inf)
    return Estimate(infinity, zero, zero, infinity, zero, zero)


def update_estimate(
    old: Estimate,
    *,
    steps: Array,
    residual: Array,
    stride: Array,
    residual_change: Array,
    drift: Array,
    noise: Array,
    unseen: Array | float,
    least_gain: Array | float,
    tol: Array,
    counts: Array,
) -> tuple[Estimate, Array]:
    """Take account of one step, and say whether rounding has stalled the solve.

    Args:
        stride: The distance from the previous iterate.
        drift: The distance from where the open window began.
        noise: The smallest move that rounding lets the iterate make.
        unseen: The residual in a second norm, which the window's drift does not follow.
        least_gain: What to assume, even if no step shows so much.
        counts: Whether this step and the one before applied the same map, to good iterates.
    """
    xp, info = array_module(residual), np.finfo(residual.dtype)
    steps = steps.astype(residual.dtype)
    waited = old.waited + 1
    in_window = xp.greater(old.window, 0)
    closing = in_window & (waited >= old.window) & counts

    floor = noise + info.tiny
    stride = select(counts, stride, 0)
    # A leap to where the map is NaN is taken back, and must leave no trace here.
    gain = xp.fmax(old.gain * xp.exp(-stride / _NEIGHBOURHOOD), stride / (residual_change + floor))
    gain = select(closing, xp.fmax(gain, drift / (abs(old.best - residual) + floor)), gain)
    # Rounding can hide the gain from single steps, but only a large one makes a solve this long.
    gain = xp.maximum(gain, xp.maximum(steps / 3, old.hidden / _SAFETY))
    # The slower a direction, the more the faster ones in a step dilute what it shows.
    safety = _SAFETY * xp.minimum(1 + gain / 1000, 8)
    bound = xp.maximum(safety * gain, least_gain + _EARLY_GAIN * xp.exp(-1.4 * steps))
    error = bound * xp.maximum(residual, unseen)
    error = select(closing, xp.minimum(error, drift * xp.maximum(bound / waited, 1)), error)
    # Only the part of the unseen residual that may be rounding is spared the whole bound.
    least = xp.maximum(LEAST_GAIN / 4 * unseen, bound * (unseen - 16 * info.eps))
    error = xp.maximum(error, least) + xp.maximum(gain, 1) * noise

    longest = xp.maximum(4 * gain, 8 * _PATIENCE)
    hopeless = (gain * noise > tol) | (waited >= longest)
    jitter = (residual < 1000 * info.eps) & (2 * drift < waited * residual)
    stalled = closing & (error > tol) & hopeless & (jitter | (residual < 16 * info.eps))

    improved = ~in_window & (residual < old.best)
    opening = ~in_window & ~improved & (waited >= _PATIENCE + steps / 8)
    length = xp.ceil(xp.minimum(steps / 2, longest))
    restart = improved | opening | closing
    return Estimate(
        error=error,
        gain=gain,
        hidden=old.hidden,
        best=select(restart, residual, old.best),
        waited=select(restart, 0, waited),
        window=select(opening, length, select(closing, 0, old.window)),
    ), stalled


def with_hidden_gain(old: Estimate, gain: Any, enough: Any, tol: Any) -> Estimate:
    """Take account of a gain that no step has shown, if it is more than `enough` to reach `tol`."""
    missed = gain > enough
    return old._replace(
        error=select(missed, array_module(gain).minimum(tol * gain / enough, 2), old.error),
        hidden=select(missed, gain, old.hidden),
    )
