"""The fixed-point iteration, as a state and a pure step.

Acceleration finds any zero of the residual, unstable fixed points included, and can diverge.
Four guards keep it to the limit of the plain iteration:

- It never moves against the residual, as it would on its way to an unstable point.
- A step that makes the residual much larger is taken back.
- When the residual stops falling, plain steps take over for a while (see `_estimate`).
- On logarithms it moves no entry far, and the solve goes on while a small entry keeps growing.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array

from hyperjax.solvers._anderson import History, correction, empty_history, record
from hyperjax.solvers._estimate import Estimate, first_estimate, update_estimate
from hyperjax.solvers._problem import Problem, Vector
from hyperjax.solvers._status import RUNNING, Status

_LARGEST_RISE = 2  # of the residual, in an accelerated step
_LARGEST_LOG_CORRECTION = 2
_GROWTH = 1e-3  # per step: an entry that grows faster has not settled


class Report(NamedTuple):
    status: Array
    steps: Array
    error: Array


class State(NamedTuple):
    x: Vector  # where the map is applied next
    carry: Any
    image: Vector  # the map's last accepted value, which is the best answer so far
    residual: Vector
    length: Array  # of `residual`
    stride: Array  # from the iterate before to `x`
    accelerated: Array  # whether `x` is an extrapolation
    anchor: Vector  # the image when the open window began
    history: History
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

    def start(self) -> State:
        x, carry = self.problem.start(self.tol, self.max_iter)
        return State(
            x=x,
            carry=carry,
            image=x,
            residual=jnp.zeros_like(x),
            length=jnp.full((), jnp.inf, x.dtype),
            stride=jnp.zeros((), x.dtype),
            accelerated=jnp.bool_(False),
            anchor=jnp.zeros_like(x),
            history=empty_history(self.problem.memory, x),
            estimate=first_estimate(x.dtype),
            steps=jnp.int32(0),
            status=jnp.int32(RUNNING),
        )

    def step(self, old: State) -> State:
        image, carry, advice = self.problem.advance(old.x, old.carry, old.steps, old.length)
        steps = old.steps + 1
        before, after = self._measure(old.x), self._measure(image)
        size = jnp.maximum(_norm(after), 1)
        length = _norm(after - before) / size
        rejected = old.accelerated & ~(length <= _LARGEST_RISE * old.length)

        image = jnp.where(rejected, old.image, image)
        residual = jnp.where(rejected, old.residual, after - before)
        length = jnp.where(rejected, old.length, length)
        residual_change = residual - old.residual
        estimate = update_estimate(
            old.estimate,
            steps=steps,
            residual=length,
            stride=jnp.where(rejected, 0, old.stride),
            residual_change=_norm(residual_change) / size,
            drift=_norm(after - old.anchor) / size,
            noise=jnp.where(rejected, 0, self._noise(after, size)),
            tol=self.tol,
        )
        # Steps that the problem takes by its own route say nothing about the map.
        fresh = first_estimate(length.dtype)
        estimate = jax.tree.map(
            lambda a, b: jnp.where(advice.may_accelerate, a, b), estimate, fresh
        )

        usable = advice.may_accelerate & ~rejected & (old.steps > 0) & (estimate.window == 0)
        history = record(old.history, _finite(image - old.image), _finite(residual_change), usable)
        shift = correction(history, residual)
        if self.problem.logarithms:
            shift = jnp.clip(shift, -_LARGEST_LOG_CORRECTION, _LARGEST_LOG_CORRECTION)
        move = self._measure(image + shift) - before
        accelerated = usable & (jnp.sum(move * residual) > 0)

        close = (estimate.error <= self.tol) & ~rejected & self._settled(old.x, image)
        status = jnp.select(
            [
                advice.status != RUNNING,
                ~jnp.isfinite(length),
                close & advice.may_stop,
                estimate.stalled,
                steps >= self.max_iter,
            ],
            [advice.status, Status.NOT_FINITE, Status.CONVERGED, Status.STALLED, Status.MAX_ITER],
            RUNNING,
        )
        return State(
            x=jnp.where(accelerated, image + shift, image),
            carry=carry,
            image=image,
            residual=residual,
            length=length,
            stride=jnp.where(accelerated, _norm(move) / size, length),
            accelerated=accelerated,
            anchor=jnp.where(old.estimate.window == 0, self._measure(image), old.anchor),
            history=history._replace(count=jnp.where(accelerated, history.count, 0)),
            estimate=estimate,
            steps=steps,
            status=status.astype(jnp.int32),
        )

    def result(self, state: State) -> tuple[Vector, Any, Any, Report]:
        """The fixed point, the problem's answer and notes, and how the solve ended."""
        answer = self.problem.finish(state.image)
        status, notes = self.problem.review(
            state.image, state.carry, answer, state.status, self.tol
        )
        return state.image, answer, notes, Report(status, state.steps, state.estimate.error)

    def _measure(self, x: Vector) -> Vector:
        """The coordinates in which lengths are taken."""
        if self.problem.logarithms:
            return jnp.exp(x)
        return x if self.weights is None else x * self.weights

    def _noise(self, point: Vector, size: Array) -> Array:
        """A quarter of a rounding error in every entry; but a logarithm held at 0 is exact."""
        share = 1 - 1 / size if self.problem.logarithms else _norm(point) / size
        return jnp.finfo(point.dtype).eps / 4 * share

    def _settled(self, x: Vector, image: Vector) -> Array | bool:
        """Whether no entry is growing that the norm could overlook now, and that may yet win."""
        if not self.problem.logarithms:
            return True
        visible = image > jnp.log(least_score(self.tol, len(x)))
        return jnp.max(jnp.where(visible, image - x, 0)) <= jnp.maximum(_GROWTH, self.tol)


def _norm(vector: Vector) -> Array:
    return jnp.sum(jnp.abs(vector))


def _finite(vector: Vector) -> Vector:
    return jnp.where(jnp.isfinite(vector), vector, 0)
