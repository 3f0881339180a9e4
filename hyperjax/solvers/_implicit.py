"""Derivatives of a fixed point, by the implicit function theorem.

If x = step(x, θ), then dx = J dx + ∂step/∂θ dθ. That is another fixed-point equation, a linear
one, and the same iteration solves it and its transpose. No past iterate is kept, so memory does not
depend on the number of steps.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array

from hyperjax.solvers._driver import loop
from hyperjax.solvers._iteration import Iteration
from hyperjax.solvers._problem import Problem, Vector
from hyperjax.solvers._settings import default_tol
from hyperjax.solvers._status import Status


def differentiable(iteration: Iteration, solution: Vector) -> Vector:
    """`solution`, now with its derivatives in the parameters of the iteration's problem."""
    offset = _offset(iteration.problem, solution, iteration.tol, iteration.max_iter)
    return _displace(iteration.problem, solution, offset)


def _displace(problem: Problem, solution: Vector, offset: Vector) -> Vector:
    return solution + (jnp.log1p(offset) if problem.logarithms else offset)


def _step_offset(problem: Problem, solution: Vector, offset: Vector) -> Vector:
    """The map, in terms of the offset from the solution, up to a constant."""
    image = problem.step(_displace(problem, solution, offset))
    if not problem.logarithms:
        return image
    # The offset is the relative change of exp(x). A score on its way to 0 is stable in those terms,
    # where its logarithm diverges. A score of exactly 0 stays there.
    fixed = lax.stop_gradient(image)
    alive = (solution > -jnp.inf) & (fixed > -jnp.inf)
    shrinkage = jnp.where(alive, jnp.exp(jnp.minimum(fixed - solution, 0)), 0)
    return shrinkage * jnp.exp(jnp.where(alive, image - fixed, 0))


@jax.custom_jvp
def _offset(problem: Problem, solution: Vector, tol: Array, max_iter: Array) -> Vector:
    return jnp.zeros_like(solution)


@partial(_offset.defjvp, symbolic_zeros=True)
def _offset_jvp(primals: tuple[Any, ...], tangents: tuple[Any, ...]) -> tuple[Vector, Vector]:
    problem, solution, tol, max_iter = primals
    offset = _offset(*primals)  # not zeros: higher derivatives pass through this call

    leaves, tree = jax.tree.flatten(problem)
    moving = {
        position: tangent
        for position, tangent in enumerate(jax.tree.leaves(tangents[0]))
        if not isinstance(tangent, jax.custom_derivatives.SymbolicZero)
    }

    def step_in(parameters: dict[int, Array]) -> Vector:
        moved = tree.unflatten([parameters.get(k, leaf) for k, leaf in enumerate(leaves)])
        return _step_offset(moved, solution, offset)

    _, push = jax.jvp(step_in, ({k: leaves[k] for k in moving},), (moving,))
    _, jacobian = jax.linearize(partial(_step_offset, problem, solution), offset)
    solve = partial(_solve_linear, tol=tol, max_iter=max_iter, memory=problem.memory)
    weights = jnp.exp(solution) if problem.logarithms else None
    return offset, lax.custom_linear_solve(
        lambda v: v - jacobian(v), push, partial(solve, weights=weights), transpose_solve=solve
    )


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

    def step(self, x: Vector) -> Vector:
        return x - self.matvec(x) + self.b


def _solve_linear(
    matvec: Callable[[Vector], Vector],
    b: Vector,
    tol: Array,
    max_iter: Array,
    memory: int,
    weights: Vector | None = None,
) -> Vector:
    scale = jnp.sum(jnp.abs(b if weights is None else b * weights))
    scale = jnp.where(scale == 0, 1, scale)
    iteration = Iteration(_Linear(matvec, b / scale, memory), tol, max_iter, weights)
    state = loop(iteration, iteration.start())
    # A tolerance that the solution only just met can be out of reach for its derivative.
    near = (state.status == Status.STALLED) & (state.estimate.error <= 10 * default_tol(b.dtype))
    return state.image * jnp.where(
        (state.status == Status.CONVERGED) | near, scale, jnp.nan
    )
