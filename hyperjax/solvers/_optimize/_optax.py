"""Steps by an optax optimiser, whose line search, if it has one, shares the compiled loss."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, PyTree
lazy import optax

from hyperjax.solvers._optimize._lbfgs import TRIALS, Step
from hyperjax.solvers._optimize._objective import Objective, Point
from hyperjax.solvers._status import Status


class _Searches(Exception):
    """The optimiser asked for the loss at a point of its own."""


class Optax:
    """An optax optimiser. Its update is compiled, unless it turns out to have a line search."""

    def __init__(self, objective: Objective, optimizer: Any) -> None:
        if not isinstance(optimizer, optax.GradientTransformation):
            raise TypeError(
                f"optimizer must come from optax, such as optax.adam(0.1), but is {optimizer!r}"
            )
        self._objective, self._optimizer = objective, optax.with_extra_args_support(optimizer)
        self._memory = optimizer.init(objective.unflatten(objective.x0))
        self._compiled = jax.jit(lambda *args: self._update(_refuse_to_search, *args))
        self.searches = False

    def step(self, here: Point) -> Step:
        """Take the optimiser's step, and halve it until the loss and its gradient are finite."""
        tried = [here]

        def evaluate(x: np.ndarray) -> Point:
            for point in tried:
                if np.array_equal(point.x, x):
                    return point
            with jax.disable_jit(False), jax.core.eval_context():
                tried.append(self._objective(x, here.state))
            return tried[-1]

        def tangent_plane(params: PyTree) -> Array:
            """Return the loss at `params`, linearised so that JAX finds the compiled gradient."""
            fixed = lax.stop_gradient(params)
            point = evaluate(self._objective.flatten(fixed))
            gradient = self._objective.unflatten(point.gradient)
            terms = jax.tree.map(lambda g, x, x0: jnp.sum(g * (x - x0)), gradient, params, fixed)
            return sum(jax.tree.leaves(terms), self._number(point.loss))

        params, gradient = map(self._objective.unflatten, (here.x, here.gradient))
        args = (params, gradient, self._number(here.loss), self._memory)
        if not self.searches:
            try:
                params, self._memory = self._compiled(*args)
            except _Searches:
                self.searches = True
        if self.searches:
            with jax.disable_jit():  # compiled, the search would hold its own copy of the loss
                params, self._memory = self._update(tangent_plane, *args)

        x = self._objective.flatten(params)
        for _ in range(TRIALS if np.isfinite(x).all() else 0):
            if (point := evaluate(x)).finite:
                blocked = not all(each.finite for each in tried)
                return point, Status.NOT_FINITE if blocked else Status.CONVERGED
            x = (here.x + x) / 2
        return None, Status.NOT_FINITE

    def _update(
        self, loss: Any, params: PyTree, gradient: PyTree, value: Array, memory: PyTree
    ) -> tuple[PyTree, PyTree]:
        updates, memory = self._optimizer.update(
            gradient, memory, params, value=value, grad=gradient, value_fn=loss
        )
        return optax.apply_updates(params, updates), memory

    def _number(self, value: float) -> Array:
        return jax.device_put(np.asarray(value, self._objective.dtype))


def _refuse_to_search(params: PyTree) -> Array:
    raise _Searches
