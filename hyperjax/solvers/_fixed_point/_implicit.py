"""Derivatives of a fixed point, by the implicit function theorem.

If x = step(x, θ), then dx = J dx + ∂step/∂θ dθ. That is another fixed-point equation, a linear
one, and the same iteration solves it and its transpose. No past iterate is kept, so memory does not
depend on the number of steps.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.custom_derivatives import SymbolicZero
from jaxtyping import Array

from hyperjax._utilities import for_compiling, recomputed
from hyperjax.solvers._fixed_point._iteration import Iteration, State
from hyperjax.solvers._fixed_point._problem import Problem, Vector
from hyperjax.solvers._status import RUNNING, Status

_BLUR = 100  # roundings of the iterate; a smaller residual no longer guides the acceleration


def differentiable(iteration: Iteration, solution: Vector, answer: Any) -> Any:
    """Return `answer`, now with its derivatives in the parameters of the iteration's problem."""
    return _at_solution(iteration, solution, answer)[1]


@jax.custom_jvp
def _at_solution(iteration: Iteration, solution: Vector, answer: Any) -> tuple[Vector, Any]:
    """Return the offset from `solution`, which is 0 but has derivatives, and the answer."""
    return jnp.zeros_like(solution), answer


@partial(_at_solution.defjvp, symbolic_zeros=True)
def _jvp(primals: tuple[Any, ...], tangents: tuple[Any, ...]) -> tuple[Any, Any]:
    iteration, solution, _ = primals
    offset, answer = _at_solution(*primals)  # higher derivatives pass through this call
    return (offset, answer), _tangents(iteration, solution, offset, moving_leaves(tangents[0]))


def moving_leaves(tangents: Any) -> dict[int, Array]:
    """Return the tangents that are not known to be 0, by position."""
    return {
        position: tangent
        for position, tangent in enumerate(jax.tree.leaves(tangents))
        if not isinstance(tangent, SymbolicZero) and jax.typeof(tangent).dtype != jax.dtypes.float0
    }


def with_leaves(tree: Any, changed: dict[int, Array]) -> Any:
    leaves, structure = jax.tree.flatten(tree)
    return jax.tree.unflatten(structure, [changed.get(k, leaf) for k, leaf in enumerate(leaves)])


@recomputed
def _tangents(
    iteration: Iteration, solution: Vector, offset: Vector, moving: dict[int, Array]
) -> tuple[Vector, Any]:
    """Return the tangents of the offset and the answer, given those of the `moving` leaves."""
    leaves = jax.tree.leaves(iteration)
    opened = for_compiling(iteration)
    logarithms, memory = opened.problem.logarithms, opened.problem.memory

    def step(offset: Vector, parameters: dict[int, Array]) -> tuple[Vector, Any]:
        return _step_from(with_leaves(iteration, parameters).prepared().problem, solution, offset)

    _, linear = jax.linearize(step, offset, {k: leaves[k] for k in moving})
    still = jax.tree.map(jnp.zeros_like, moving)
    solve = partial(_solve_linear, tol=opened.tol, max_iter=opened.max_iter, memory=memory)
    tangent = lax.custom_linear_solve(
        lambda v: v - linear(v, still)[0],
        linear(jnp.zeros_like(offset), moving)[0],
        partial(solve, weights=jnp.exp(solution) if logarithms else None),
        transpose_solve=solve,
    )
    return tangent, linear(tangent, moving)[1]


def _step_from(problem: Problem, solution: Vector, offset: Vector) -> tuple[Vector, Any]:
    """Take the problem's step, with the iterate as an offset from the solution."""
    if not problem.logarithms:
        return problem.step(solution + offset)
    # The offset is the relative change of exp(x). A score on its way to 0 is stable in those terms,
    # where its logarithm diverges. A score of exactly 0 stays there.
    image, answer = problem.step(solution + jnp.log1p(offset))
    fixed = lax.stop_gradient(image)
    alive = (solution > -jnp.inf) & (fixed > -jnp.inf)
    shrinkage = jnp.where(alive, jnp.exp(jnp.minimum(fixed - solution, 0)), 0)
    return shrinkage * jnp.exp(jnp.where(alive, image - fixed, 0)), answer


@dataclass(frozen=True)
class _Linear(Problem):
    """A v = b, as the fixed point of v − A v + b."""

    matvec: Callable[[Vector], Vector]
    b: Vector
    past_steps: int

    @property
    def memory(self) -> int:
        return self.past_steps

    def start(self, tol: Array, max_iter: Array) -> tuple[Vector, None]:
        return self.b, None

    def step(self, x: Vector) -> tuple[Vector, None]:
        return x - self.matvec(x) + self.b, None


class _Round(NamedTuple):
    """How far a linear solve has come."""

    solved: Vector
    rest: Vector  # b − A solved
    gain: Any
    steps: Any
    converged: Any
    again: Any  # whether another round follows


def _solve_linear(
    matvec: Callable[[Vector], Vector],
    b: Vector,
    tol: Array,
    max_iter: Array,
    memory: int,
    weights: Vector | None = None,
) -> Vector:
    """Solve A v = b to within `tol`, or return NaN.

    Rounding in the iterate blurs the steps of a slow solve long before it limits the answer. So
    once the residual nears that level, a second round solves for what remains, at its own scale.
    """
    eps = jnp.finfo(b.dtype).eps

    def solve_round(old: _Round) -> _Round:
        first = old.steps == 0
        unit = jnp.where(first, old.rest, old.solved)
        unit = jnp.sum(jnp.abs(unit if weights is None else unit * weights))
        unit = jnp.where(unit == 0, 1, unit)
        iteration = Iteration(_Linear(matvec, old.rest / unit, memory), tol, max_iter, weights)

        def step(state: State) -> State:
            blurred = first & (state.length < _BLUR * eps)
            return replace(iteration, max_iter=jnp.where(blurred, 0, max_iter)).step(state)

        state = iteration.start()
        state = state._replace(steps=old.steps, estimate=state.estimate._replace(gain=old.gain))
        state = lax.while_loop(lambda state: state.status == RUNNING, step, state)
        solved, rest = old.solved + unit * state.x, unit * (state.image - state.x)
        converged = state.status == Status.CONVERGED
        again = first & ~converged & (state.steps < max_iter)
        return _Round(solved, rest, state.estimate.gain, state.steps, converged, again)

    start = _Round(jnp.zeros_like(b), b, b.dtype.type(0), np.int32(0), np.False_, np.True_)
    end = lax.while_loop(lambda now: now.again, solve_round, start)
    # No round can undo the rounding error in the first one's residual.
    within_tol = end.converged & (end.gain * eps / 4 <= tol)
    return (end.solved + end.rest) * jnp.where(within_tol, 1, jnp.nan)
