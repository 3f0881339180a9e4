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
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array

from hyperjax._utilities import reduce_together
from hyperjax.solvers._fixed_point._anderson import History, empty_history, extrapolate
from hyperjax.solvers._fixed_point._estimate import Estimate, first_estimate, update_estimate
from hyperjax.solvers._fixed_point._problem import Problem, Progress, Vector
from hyperjax.solvers._status import RUNNING, Status

_LARGEST_RISE = 2  # of the residual, in an accelerated step
_SHARE_OF_STRIDE = 0.1  # a long leap in a slow direction may leave this much behind, to be undone
_LARGEST_LOG_CORRECTION = 2


class Report(NamedTuple):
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
    status: Array


def least_score(tol: Array, count: int) -> Array:
    """Scores below this, relative to the largest, cannot add up to anything near `tol`."""
    return tol / (100 * count)


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Iteration:
    problem: Problem
    tol: Array
    max_iter: Array
    weights: Vector | None = None  # of the entries, in the norm

    @property
    def hidden_work(self) -> int:
        return self.problem.hidden_work

    def prepared(self) -> "Iteration":
        # Data that a user's jit closes over is constant, and XLA would spend seconds folding it.
        opaque = lax.optimization_barrier(self)
        return replace(opaque, problem=opaque.problem.prepared())

    def start(self) -> State:
        x, carry = self.problem.start(self.tol, self.max_iter)
        x, steps = self.problem.head_start(x, self.tol, self.max_iter)
        return State(
            x=x,
            carry=carry,
            image=x,
            residual=jnp.zeros_like(x),
            length=jnp.full((), jnp.inf, x.dtype),
            growth=jnp.zeros((), x.dtype),
            stride=jnp.zeros((), x.dtype),
            anchor=jnp.zeros_like(x),
            history=empty_history(self.problem.memory, x),
            estimate=first_estimate(x.dtype),
            steps=jnp.int32(steps),
            status=jnp.int32(RUNNING),
        )

    def step(self, old: State) -> State:
        image, carry, advice = self.problem.advance(
            old.x, old.carry, Progress(old.steps, old.length, old.growth)
        )
        steps = old.steps + 1
        point = self._measure(image)
        residual = point - self._measure(old.x)
        change = residual - old.residual
        norm, *lengths, growth = reduce_together(
            sums=[abs(point), abs(residual), abs(change), abs(point - old.anchor)],
            maxima=[self._growth(old.x, image)],
        )
        size = jnp.maximum(norm, 1)
        length, change_length, drift = (each / size for each in lengths)

        allowed = jnp.maximum(_LARGEST_RISE * old.length, _SHARE_OF_STRIDE * old.stride)
        rejected = (old.history.length > 0) & ~(length <= allowed)
        length = jnp.where(rejected, jnp.inf, length)
        counts = advice.may_accelerate & ~rejected & (old.length < jnp.inf)
        tol = self.tol / self.problem.amplification
        estimate, stalled = update_estimate(
            old.estimate,
            steps=steps,
            residual=length,
            # The stride is a linear guess. A step that ends where it began must not show a gain.
            stride=jnp.minimum(old.stride, 2 * (drift + change_length)),
            residual_change=change_length,
            drift=drift,
            noise=self._noise(norm),
            unseen=advice.unseen_step / self.problem.amplification,
            least_gain=self.problem.least_gain,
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
        status = jnp.where(steps >= self.max_iter, _code(Status.MAX_ITER), RUNNING)
        status = jnp.where(stalled, _code(Status.STALLED), status)
        status = jnp.where(settled & (estimate.error <= tol), _code(Status.CONVERGED), status)
        status = jnp.where(rejected | (length < jnp.inf), status, _code(Status.NOT_FINITE))
        status = jnp.where(advice.status == RUNNING, status, jnp.int32(advice.status))
        x = jnp.where(rejected, old.image, jnp.where(accelerate, image + shift, image))
        return State(
            x=jnp.where(status == RUNNING, x, old.x),
            carry=carry,
            image=image,
            residual=residual,
            length=length,
            growth=growth,
            stride=jnp.where(accelerate, reach / size, length),
            anchor=jnp.where(old.estimate.window == 0, point, old.anchor),
            history=history._replace(length=jnp.where(accelerate, history.length, 0)),
            estimate=estimate,
            steps=steps,
            status=status,
        )

    def result(self, state: State) -> tuple[Vector, Any, Any, Report]:
        """The fixed point, the problem's answer and notes, and how the solve ended."""
        problem, image, carry = self.problem, state.image, state.carry
        answer = problem.answer(state.x, image, carry)
        status, notes = problem.review(image, carry, answer, state.status, self.tol)
        error = state.estimate.error * problem.amplification
        return state.x, answer, notes, Report(status, state.steps, error)

    def _measure(self, x: Vector) -> Vector:
        """The coordinates in which lengths are taken."""
        if self.problem.logarithms:
            return jnp.exp(x)
        return x if self.weights is None else x * self.weights

    def _limit(self, shift: Vector, point: Vector) -> tuple[Vector, Vector]:
        """The shift to make, and about how far it moves `point`."""
        if not self.problem.logarithms:
            return shift, self._measure(shift)
        shift = jnp.clip(shift, -_LARGEST_LOG_CORRECTION, _LARGEST_LOG_CORRECTION)
        return shift, point * jnp.maximum(shift, -1)

    def _noise(self, norm: Array) -> Array:
        """A quarter of a rounding error in every entry; but a logarithm held at 0 is exact."""
        inexact = jnp.maximum(norm - 1, 0) if self.problem.logarithms else norm
        return jnp.finfo(norm.dtype).eps / 4 * inexact / jnp.maximum(norm, 1)

    def _growth(self, x: Vector, image: Vector) -> Vector:
        """How fast each entry grows. The norm can overlook a small one that may yet dominate."""
        if not self.problem.logarithms:
            return jnp.zeros_like(x)
        return jnp.where(image > jnp.log(least_score(self.tol, len(x))), image - x, 0)

    def _has_stopped_growing(self, growth: Array, before: Array, even_start: Array | bool) -> Array:
        still = growth <= jnp.maximum(self.tol / 2, max(1e-6, 400 * jnp.finfo(growth.dtype).eps))
        return still | even_start & (growth <= jnp.minimum(before / 3, 1e-3))


def _code(status: Status) -> Array:
    return jnp.int32(status)


def _finite(vector: Vector) -> Vector:
    return jnp.where(jnp.isfinite(vector), vector, 0)
