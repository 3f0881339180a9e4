"""Plain steps, for as long as they converge quickly.

The guarded iteration reads and writes some thirty vectors a step. Where each plain step halves
the residual, acceleration saves less than that costs, so a problem may take a cheap head start.
"""

from collections.abc import Callable

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array

from hyperjax._utilities import fold_rows, reduce_together
from hyperjax.solvers._fixed_point._estimate import LEAST_GAIN

Parts = tuple[Array, ...]

_SLOWEST_RATE = 0.5


def sprint(
    step: Callable[..., Parts], start: Parts, wanted: Array, tol: Array, max_iter: Array
) -> tuple[Parts, Array]:
    """Repeat `step` until it slows, or until one more should meet `tol`; and count the steps."""

    def advance(state: tuple[Parts, Array, Array, Array]) -> tuple[Parts, Array, Array, Array]:
        old, steps, last, _ = state
        new = step(*old)
        residual = fold_rows(map(relative_step, old, new))
        rate = residual / last
        quick = (rate < _SLOWEST_RATE) | (steps < 2)
        unfinished = LEAST_GAIN * jnp.where(steps == 0, 1, rate) * residual > tol
        return new, steps + 1, residual, quick & unfinished & (steps + 2 < max_iter)

    state = start, jnp.int32(0), jnp.ones_like(tol), wanted & (max_iter > 1)
    return lax.while_loop(lambda state: state[3], advance, state)[:2]


def relative_step(old: Array, new: Array) -> Array:
    moved, total = reduce_together(sums=[abs(new - old), new])
    return moved / total
