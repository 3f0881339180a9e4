"""The fixed-point iteration, as a state and a pure step.

Acceleration finds any zero of the residual, unstable fixed points included, and can diverge.
Four guards hold it to the course of the plain iteration:

- It never moves against the residual, as it would on its way to an unstable point.
- A step that makes the residual much larger, for the distance that it covers, is taken back.
- When the residual stops falling, plain steps take over for a while (see `_estimate`).
- On logarithms it moves no entry far, and the solve goes on while a small entry keeps growing.
"""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import jax
import numpy as np
from jaxtyping import Array

from hyperjax._utilities import array_module, for_compiling, reduce_together, select
from hyperjax.solvers._fixed_point._anderson import History, empty_history, extrapolate
from hyperjax.solvers._fixed_point._estimate import (
    LEAST_GAIN,
    Estimate,
    first_estimate,
    update_estimate,
    with_hidden_gain,
)
from hyperjax.solvers._fixed_point._problem import Problem, Progress, Vector
from hyperjax.solvers._status import RUNNING, Status, first_status

_LARGEST_RISE = 2  # of the residual, in an accelerated step
_SHARE_OF_STRIDE = 0.1  # a long leap in a slow direction may leave this much behind, to be undone
_LARGEST_LOG_CORRECTION = 2
CRAWLING_STEPS = 300
_CRAWLING_GAIN = 1e4


class Report(NamedTuple):
    """How a solve ended."""

    status: Array
    steps: Array
    error: Array


class State(NamedTuple):
    x: Vector  # where the map is applied next; once the solve has ended, where it was last
    carry: Any
    image: Vector  # the map's last value
    residual: Vector
    length: Array  # of `residual`; infinite at the start, and after a step that was taken back
    growth: Array  # the greatest rise of a logarithm in the last step
    stride: Array  # from the iterate before to `x`
    anchor: Vector  # the image when the open window began
    history: History  # empty unless `x` is an extrapolation
    estimate: Estimate
    steps: Array
    status: Any


def least_score(tol: Array, count: int) -> Array:
    """Return the share of the largest score below which the scores cannot add up to `tol`."""
    return tol / (100 * count)


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Iteration:
    """The solver for a `Problem`. It runs on NumPy arrays as it does on traced ones."""

    problem: Problem
    tol: Array
    max_iter: Array
    weights: Vector | None = None  # of the entries, in the norm

    @property
    def hidden_work(self) -> int:
        return self.problem.hidden_work

    def prepared(self) -> Iteration:
        opened = for_compiling(self)
        return replace(opened, problem=opened.problem.prepared())

    def start(self) -> State:
        x, carry = self.problem.start(self.tol, self.max_iter)
        x, carry, steps = self.problem.warm_up(x, carry, self.tol, self.max_iter)
        xp, number = array_module(x), x.dtype.type
        return State(
            x=x,
            carry=carry,
            image=x,
            residual=xp.zeros_like(x),
            length=number(np.inf),
            growth=number(0),
            stride=number(0),
            anchor=xp.zeros_like(x),
            history=empty_history(self.problem.memory, x),
            estimate=first_estimate(x.dtype),
            steps=xp.int32(steps),
            status=xp.int32(RUNNING),
        )

    def step(self, old: State) -> State:
        xp, steps, before = array_module(old.x), old.steps + 1, self._measure(old.x)
        image, carry, advice = self.problem.advance(
            old.x, old.carry, Progress(old.steps, old.length, old.growth, before)
        )
        point = self._measure(image)
        residual = point - before
        change = residual - old.residual
        norm, rounding, *lengths, growth = reduce_together(
            sums=[
                abs(point),
                self._rounding(image, point),
                abs(residual),
                abs(change),
                abs(point - old.anchor),
            ],
            maxima=[self._growth(old.x, image)],
        )
        size = xp.maximum(norm, 1)
        length, change_length, drift = (each / size for each in lengths)

        allowed = xp.maximum(_LARGEST_RISE * old.length, _SHARE_OF_STRIDE * old.stride)
        rejected = (old.history.length > 0) & ~(length <= allowed)
        length = select(rejected, np.inf, length)
        counts = advice.may_accelerate & ~rejected & (old.length < np.inf)
        tol, eps = self.tol / self.problem.amplification, np.finfo(norm.dtype).eps
        noise = eps * xp.maximum(rounding / (4 * size), self.problem.rounding)
        estimate, stalled = update_estimate(
            old.estimate,
            steps=steps,
            residual=xp.asarray(length),
            # The stride is a linear guess. A step that ends where it began must not show a gain.
            stride=xp.minimum(old.stride, 2 * (drift + change_length)),
            residual_change=change_length,
            drift=drift,
            noise=noise,
            unseen=advice.unseen_step / self.problem.amplification,
            least_gain=LEAST_GAIN * self.problem.caution,
            tol=tol,
            counts=counts,
        )

        history, shift = extrapolate(
            old.history, _finite(image - old.image), _finite(change), residual
        )
        shift, move = self._limit(shift, point)
        move += residual
        alignment, reach = reduce_together(sums=[move * residual, abs(move)])
        accelerate = counts & (estimate.window == 0) & (alignment > 0)
        accelerate &= steps + 1 < self.max_iter  # the last step could not be taken back

        settled = advice.may_stop & self._has_stopped_growing(growth, old.growth, advice.even_start)
        if advice.since_last:
            # An extrapolation can cancel that move, so one plain step must confirm the end.
            accelerate &= estimate.error > tol
            settled &= (old.history.length == 0) & (old.length < np.inf)
        noise = xp.maximum(noise, eps / 8)
        # A time within twice the gain that the steps have shown is that gain, and not hidden.
        enough, tied = xp.maximum(tol / (length + noise), 2 * estimate.gain), np.False_
        effort = xp.maximum(steps.astype(norm.dtype), xp.minimum(estimate.gain, 3000))
        ending = settled & (estimate.error <= tol) & (estimate.hidden == 0)
        hidden, carry = self.problem.hidden_gain(old.x, carry, ending, enough, effort, tol)
        if hidden is not None:
            estimate = with_hidden_gain(estimate, hidden, enough, tol)
            tied = (hidden > enough) & (hidden * noise > tol)
        status = first_status(
            (advice.status != RUNNING, advice.status),
            (~(rejected | (length < np.inf)), Status.NOT_FINITE),
            (settled & (estimate.error <= tol), Status.CONVERGED),
            (tied, Status.TIE),
            (stalled, Status.STALLED),
            (steps >= self.max_iter, Status.MAX_ITER),
        )
        x = select(rejected, old.image, select(accelerate, image + shift, image))
        return State(
            x=select(status == RUNNING, x, old.x),
            carry=carry,
            image=image,
            residual=residual,
            length=length,
            growth=growth,
            stride=select(accelerate, reach / size, length),
            anchor=select(old.estimate.window == 0, point, old.anchor),
            history=history._replace(length=select(accelerate, history.length, np.int32(0))),
            estimate=estimate,
            steps=steps,
            status=status,
        )

    def result(self, state: State) -> tuple[Vector, Any, Any, Report]:
        """Return the fixed point, the problem's answer and notes, and how the solve ended."""
        problem = self.problem
        answer = problem.answer(state.x, state.image, state.carry)
        status, notes = problem.review(state.x, state.carry, answer, state.status, self.tol)
        error = state.estimate.error * problem.amplification
        return state.x, answer, notes, Report(status, state.steps, error)

    def _measure(self, x: Vector) -> Vector:
        """Return x in the coordinates in which lengths are taken."""
        if self.problem.logarithms:
            return array_module(x).exp(x)
        return x if self.weights is None else x * self.weights

    def _limit(self, shift: Vector, point: Vector) -> tuple[Vector, Vector]:
        """Return the shift to make, and about how far it moves `point`."""
        if not self.problem.logarithms:
            return shift, self._measure(shift)
        xp = array_module(shift)
        shift = shift.clip(-_LARGEST_LOG_CORRECTION, _LARGEST_LOG_CORRECTION)
        return shift, point * xp.maximum(shift, -1)

    def _rounding(self, x: Vector, point: Vector) -> Vector:
        """Return each entry's rounding error, in units of the last place of 1.

        A logarithm has fewer digits the further it is from 0, and is exact there.
        """
        if not self.problem.logarithms:
            return abs(point)
        xp = array_module(x)
        return point * xp.clip(xp.minimum(-2 * x, 1 - x), x < 0, 100)

    def _growth(self, x: Vector, image: Vector) -> Vector:
        """Return how fast each entry grows. The norm can overlook a small one that may dominate."""
        xp = array_module(x)
        if not self.problem.logarithms:
            return xp.zeros_like(x)
        return xp.where(image > xp.log(least_score(self.tol, len(x))), image - x, 0)

    def _has_stopped_growing(self, growth: Array, before: Array, even_start: Any) -> Array:
        still = (growth <= self.tol / 2) | (growth <= max(1e-6, 400 * np.finfo(growth.dtype).eps))
        return still | even_start & (growth <= before / 3) & (growth <= 1e-3)


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class IterationOnHost(Iteration):
    """The iteration, which lets the problem finish a solve that crawls or cannot go on."""

    def step(self, old: State) -> State:
        state, left = super().step(old), int(self.max_iter - old.steps - 1)
        crawls = state.steps == CRAWLING_STEPS
        crawls |= state.steps > CRAWLING_STEPS and state.status == Status.CONVERGED
        crawls |= old.estimate.gain < _CRAWLING_GAIN <= state.estimate.gain
        if not (left and (crawls or state.status in (Status.STALLED, Status.TIE))):
            return state
        if (end := self.problem.finish(old.x, state.carry, self.tol, left)) is None:
            return state
        return state._replace(
            x=end.x,
            carry=end.carry,
            estimate=state.estimate._replace(error=end.error / self.problem.amplification),
            steps=state.steps + np.int32(end.steps),
            status=np.int32(end.status),
        )


def _finite(vector: Vector) -> Vector:
    xp = array_module(vector)
    return xp.where(xp.isfinite(vector), vector, 0)
