"""Keeping an accelerated solve away from unstable fixed points.

Acceleration cancels the residual in unstable directions too, and so can end on such a point, or
cross to its other side. Near one, the residual grows in a steady proportion to the distance moved.
That shows in the step as a whole or, if it is too small for a norm to see, in single entries. The
solve then starts again, and takes plain steps until it has nearly arrived.
"""

from collections.abc import Callable
from typing import NamedTuple

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Float, Int

from hyperjax.solvers._fixed_point._problem import Advice, Vector

_OPENING = 6  # plain steps, in which a start beside an unstable point can show itself
_LONG_OPENING = 60  # for an iterate so small that its steps hardly count against `tol`
_STEADY = 0.03  # slopes within this share of each other belong to one direction
# How many steady steps in a row prove repulsion. Among many entries, a few are steady by chance.
_PROOF_IN_WHOLE, _PROOF_IN_ENTRY = 2, 5


class Slopes(NamedTuple):
    """How the residual changes with x: in each entry and, in the last place, along the step."""

    x: Vector
    image: Vector
    values: Float[Array, " n+1"]
    rising: Int[Array, " n+1"]  # for how many steps in a row each has not been negative
    steady: Int[Array, " n+1"]  # and for how many it has also stayed about the same

    def after(self, x: Vector, image: Vector) -> Slopes:
        step, change = x - self.x, (image - x) - (self.image - self.x)
        noise = 2 * jnp.finfo(x.dtype).eps * abs(x)
        unit = step / jnp.max(abs(step))  # or the products could underflow
        whole = jnp.sum(change * unit - noise * abs(unit)) / jnp.sum(step * unit)
        entries = jnp.where(step == 0, jnp.inf, change / step)
        values = jnp.append(jnp.where(abs(image - x) > noise, entries, -1), whole)
        alike = abs(values - self.values) < _STEADY * values
        return Slopes(
            x, image, values, (self.rising + 1) * (values >= 0), (self.steady + 1) * alike
        )


class Repulsion(NamedTuple):
    """The watch that a solve keeps."""

    slopes: Slopes
    opened: Bool[Array, ""]  # whether the opening's plain steps are over
    shown: Bool[Array, ""]  # whether the map has proved to repel
    restarted: Bool[Array, ""]
    tol: Array
    max_iter: Array

    @classmethod
    def before(cls, x: Vector, tol: Array, max_iter: Array) -> Repulsion:
        zeros, no = jnp.zeros(len(x) + 1, jnp.int32), jnp.asarray(False)
        return cls(Slopes(x, x, zeros.astype(x.dtype), zeros, zeros), no, no, no, tol, max_iter)

    def advance(
        self, step: Callable[[Vector], Vector], start: Vector, x: Vector, steps: Array
    ) -> tuple[Vector, Repulsion, Advice]:
        """Take one step from x or, once the map has proved to repel, many from the start."""
        again = self.shown & ~self.restarted

        def goes_on(state: tuple[Slopes, Vector, Array]) -> Array:
            slopes, image, count = state
            far = jnp.sum(abs(image - slopes.x)) > self.tol / 10 * jnp.maximum(
                jnp.sum(abs(image)), 1
            )
            unsettled = far | (count <= 2 * steps) | (jnp.max(slopes.rising) > _OPENING)
            return (count == 0) | (again & unsettled & (count < self.max_iter))

        def take_step(state: tuple[Slopes, Vector, Array]) -> tuple[Slopes, Vector, Array]:
            slopes, x, count = state
            return slopes.after(x, image := step(x)), image, count + 1

        first = self.slopes, jnp.where(again, start, x), jnp.int32(0)
        slopes, image, _ = lax.while_loop(goes_on, take_step, first)
        proved = (slopes.steady[-1] >= _PROOF_IN_WHOLE) | (
            jnp.max(slopes.steady) >= _PROOF_IN_ENTRY
        )
        falling = slopes.rising[-1] == 0
        tiny = jnp.sum(abs(image)) < jnp.sqrt(self.tol)
        opened = self.opened | (falling & (steps >= jnp.where(tiny, _LONG_OPENING, _OPENING)))
        now = self._replace(
            slopes=slopes, opened=opened, shown=self.shown | proved, restarted=self.shown
        )
        # The step that starts again must not follow an extrapolation, or it would be taken back.
        free = opened & (now.shown == self.restarted)
        still = jnp.all(slopes.values[:-1] == -1)
        calm = falling & (2 * jnp.max(slopes.rising) <= steps)
        return image, now, Advice(free, (free & calm) | still)
