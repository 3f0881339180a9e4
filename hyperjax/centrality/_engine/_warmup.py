"""The steps that a solve takes before it accelerates.

Where there may be several solutions, the answer is the limit of the published iteration from
uniform scores. A faster iteration can end elsewhere, so the solve begins with that one. And where
each plain step halves the residual, acceleration would save less than its passes over memory cost.
On the host, a step of the Lanczos iteration costs a small part of an accelerated one.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Array

from hyperjax._kernels import Wide
from hyperjax._utilities import array_module, reduce_together, select, while_loop
from hyperjax.centrality._engine._method import Method, Warmup
from hyperjax.centrality._engine._start import Start
from hyperjax.solvers import LEAST_GAIN, least_score

_CHEAP_WORK = 200_000  # edges times steps: a few milliseconds
_SHORT_STEP = 0.03
_MOST_UNSETTLED_STEPS = 200
_SLOWEST_RATE = 0.5
_LEAST_GAP = 1e-5  # between the two largest eigenvalues; rounding moves scores by eps over it
_MOST_LANCZOS_STEPS = 150
_MOST_LANCZOS_ENTRIES = 30_000_000


class Warming(NamedTuple):
    """The state of a warm-up. It holds the logarithms of the scores before and after its loop."""

    x: Any
    y: Any
    steps: Any
    residual: Any
    going_on: Any

    @classmethod
    def at(cls, x: Array, num_others: int) -> Warming:
        y = array_module(x).zeros(num_others, x.dtype)
        return cls(x, y, np.int32(0), x.dtype.type(1), np.False_)


def damped_warmup(
    method: Method,
    warmup: Warmup,
    state: Warming,
    needed: Any,
    start: Start,
    tol: Array,
    max_iter: Array,
) -> Warming:
    """Follow the published iteration until its steps are short and shrinking, and on while cheap.

    On a small network that is all the way.
    """
    xp, support = array_module(state.x), method.support
    cheap_steps = _CHEAP_WORK // (start.num_edges + 200)

    def mixed(old: Array, new: Array) -> Array:
        return warmup.damping * old + (1 - warmup.damping) * new if warmup.damping else new

    def step(old: Warming) -> Warming:
        y = method.others(Wide(old.x)).logs
        y = select(old.steps > 0, mixed(old.y, y), select(start.cold, old.y, y))
        x = mixed(old.x, Wide.of(method.update(Wide(old.x), Wide(y))).logs)
        x = xp.where(support, x, -np.inf)
        x -= xp.max(x)
        steps, residual = old.steps + 1, relative_step(xp.exp(old.x), xp.exp(x))
        shrinking = residual < xp.minimum(old.residual, _SHORT_STEP)
        settled = shrinking | (steps > _MOST_UNSETTLED_STEPS)
        over = (steps > 2) & (~(residual > tol / 20) | settled & (steps >= cheap_steps))
        return Warming(x, y, steps, residual, ~over & (steps < max_iter // 2))

    return while_loop(_going_on, step, state._replace(going_on=needed & (max_iter > 1)))


def plain_warmup(
    method: Method, state: Warming, needed: Any, tol: Array, max_iter: Array
) -> Warming:
    """Take whole steps on plain values until they slow, or until one more should meet `tol`.

    The steps that follow mend any underflow.
    """
    xp = array_module(state.x)

    def step(old: Warming) -> Warming:
        y = method.others(Wide.of(old.x))
        x = method.update(Wide.of(old.x), y).entries
        residual = relative_step(old.x, x)
        rate = select(old.steps == 0, 1, residual / old.residual)
        quick = (rate < _SLOWEST_RATE) | (old.steps < 2)
        going_on = quick & (LEAST_GAIN * rate * residual > tol) & (old.steps + 2 < max_iter)
        return Warming(x, y.entries, old.steps + 1, residual, going_on)

    first = state._replace(x=xp.exp(state.x), going_on=needed & (max_iter > 1))
    last = while_loop(_going_on, step, first)
    logs = xp.log(xp.where(last.x > 0, last.x / xp.max(last.x), np.finfo(last.x.dtype).eps ** 2))
    x = xp.where(needed & (state.x > -np.inf), logs, state.x)
    return last._replace(x=x, y=select(needed, xp.log(last.y), state.y))


def lanczos_warmup(
    multiply: Callable[[Any], Any], x: Any, tol: Any, max_iter: Any
) -> tuple[Any, int]:
    """Return the logarithms of a symmetric matrix's Perron vector, and the count of products.

    If the Lanczos iteration does not converge soon, x comes back unchanged. Part way there it may
    have moved score between parts that nearly tie, which the steps that follow could not see.
    """
    most = min(_MOST_LANCZOS_STEPS, _MOST_LANCZOS_ENTRIES // len(x), max_iter // 2)
    basis, matrix = [np.exp(x) / np.sqrt(np.sum(x > -np.inf))], np.zeros((most + 1, most + 1))
    for k in range(most):
        rest = multiply(basis[k]) - matrix[k, k - 1] * basis[k - 1]
        matrix[k, k] = rest @ basis[k]
        rest -= matrix[k, k] * basis[k]
        matrix[k + 1, k] = length = np.sqrt(rest @ rest)
        exhausted = not length > 1e-13 * matrix[0, 0]
        if exhausted or k % (3 + k // 16) == 2:
            values, vectors = np.linalg.eigh(matrix[: k + 1, : k + 1])
            gap = values[-1] - values[-2] if k else np.inf
            # The small scores are wanted too, so the error must be far below `tol`.
            if length * abs(vectors[k, -1]) < gap * max(1e-6 * tol, 1e-12):
                if gap < _LEAST_GAP * values[-1]:
                    return x, k + 1
                scores = np.abs(sum(map(np.multiply, vectors[:, -1], basis)))
                logs = np.log(np.maximum(scores / scores.max(), least_score(tol, len(x)) / 1e6))
                return np.where(x > -np.inf, logs, x), k + 1
            if exhausted:
                return x, k + 1
        basis.append(rest / length)
    return x, most


def relative_step(old: Array, new: Array) -> Array:
    """Return the distance between two vectors, in the 1-norm and relative to the second."""
    moved, total = reduce_together(sums=[abs(new - old), new])
    return moved / total


def _going_on(state: Warming) -> Any:
    return state.going_on
