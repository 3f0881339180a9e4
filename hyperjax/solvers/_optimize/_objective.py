"""A user's loss, compiled once with its gradient, as a function of one vector on the host."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import PyTree
lazy import equinox as eqx

from hyperjax._utilities import Staged, default_float, recent_jit, require_host, stage
lazy from hyperjax.solvers._optimize._fixed import is_fixed


@dataclass(frozen=True, eq=False)
class Point:
    """The loss and its gradient at `x`. `noise` is how much rounding may have changed the loss."""

    x: np.ndarray
    loss: float
    gradient: np.ndarray
    state: list[Any]
    noise: float

    @property
    def finite(self) -> bool:
        return all(np.isfinite(each).all() for each in (self.loss, self.gradient, self.x))

    @property
    def gradient_norm(self) -> float:
        return float(np.linalg.norm(self.gradient))

    def length(self, step: np.ndarray) -> float:
        """Return the largest change in a parameter, relative to the parameter if that exceeds 1."""
        return float(np.max(np.abs(step) / np.maximum(np.abs(self.x), 1)))


class Objective:
    """The loss as a function of one float64 vector, which holds the fitted floats of `params`."""

    def __init__(self, loss: Callable[..., Any], params: PyTree, data: tuple, state: PyTree):
        fitted, self._fixed = eqx.partition(params, _is_fitted, is_leaf=is_fixed)
        leaves = [*map(_on_host, jax.tree.leaves(fitted))]
        if not any(leaf.size for leaf in leaves):
            raise ValueError("params has no floats to fit: write 1.0, not 1, or use a float array")
        self._structure: Any = jax.tree.structure(fitted)
        self._examples, self._splits = leaves, np.cumsum([leaf.size for leaf in leaves])[:-1]
        self.dtype = min((leaf.dtype for leaf in leaves), key=lambda dtype: dtype.itemsize)
        carried, self._static = eqx.partition(state, eqx.is_array_like)
        self._state_structure: Any = jax.tree.structure(carried)
        carried = [*map(_typed, jax.tree.leaves(carried))]

        def call(leaves: list, carried: list, loss: Any, fixed: PyTree, data: tuple) -> tuple:
            params = eqx.combine(self._structure.unflatten(leaves), fixed)
            if state is None:
                return _checked_value(loss(params, *data)), []
            # `stage` differentiates every input and output, which a state may not allow.
            before = self._state(lax.stop_gradient(carried))
            value, after = _checked_pair(loss(params, before, *data), before)
            return value, lax.stop_gradient(after)

        staged = stage(call, leaves, carried, extra=(loss, self._fixed, data))
        require_host("fit", staged)
        self._staged = jax.device_put(staged)
        self.evaluations = 0
        self.x0, self._first_state = self.flatten(leaves), carried

    def start(self) -> Point:
        return self(self.x0, self._first_state)

    def __call__(self, x: np.ndarray, state: list[Any]) -> Point:
        self.evaluations += 1
        leaves = self._leaves(x)
        (value, state), gradient = _evaluate(self._staged, leaves, state)
        require_host("fit", value)  # a surrounding jit traces calls on concrete values too
        loss = float(value)
        noise = 4 * float(jnp.finfo(value.dtype).eps) * abs(loss)
        return Point(self.flatten(leaves), loss, self.flatten(gradient), state, noise)

    def flatten(self, tree: PyTree) -> np.ndarray:
        leaves = jax.tree.leaves(tree)
        return np.concatenate([np.asarray(leaf, np.float64).ravel() for leaf in leaves])

    def unflatten(self, x: np.ndarray) -> PyTree:
        """Return a vector in the structure of `params`, with None for the leaves not fitted."""
        return self._structure.unflatten(jax.device_put(self._leaves(x)))

    def answer(self, point: Point) -> tuple[PyTree, PyTree]:
        """Return a point's parameters and state, in the forms that the user gave."""
        return eqx.combine(self.unflatten(point.x), self._fixed), self._state(point.state)

    def _leaves(self, x: np.ndarray) -> list[np.ndarray]:
        parts = zip(np.split(x, self._splits), self._examples, strict=True)
        return [part.reshape(like.shape).astype(like.dtype) for part, like in parts]

    def _state(self, carried: list[Any]) -> PyTree:
        return eqx.combine(self._state_structure.unflatten(carried), self._static)


@recent_jit
def _evaluate(staged: Staged, leaves: list[Any], state: list[Any]) -> Any:
    return jax.value_and_grad(staged.__call__, has_aux=True)(leaves, state)


def _is_fitted(leaf: Any) -> bool:
    if isinstance(leaf, complex) or (eqx.is_array(leaf) and jnp.iscomplexobj(leaf)):
        raise TypeError("fit finds real parameters: split complex ones into two parts")
    return isinstance(leaf, float) or eqx.is_inexact_array(leaf)


def _on_host(leaf: Any) -> np.ndarray:
    return np.asarray(leaf, jnp.result_type(leaf))


def _typed(leaf: Any) -> Any:
    """Return a leaf as an array without a weak type, which would make the loss compile twice."""
    if isinstance(leaf, jax.Array) and not leaf.weak_type:
        return leaf
    return jax.device_put(_on_host(leaf))


def _checked_value(value: Any) -> Any:
    if not eqx.is_array_like(value) or jnp.shape(value) != () or jnp.iscomplexobj(value):
        raise TypeError(
            f"the loss must be one real number, but is {eqx.tree_pformat(value)}. Sum it, or "
            "pass state= if it also returns a state."
        )
    return value if eqx.is_inexact_array(value) else jnp.asarray(value, default_float())


def _checked_pair(result: Any, before: PyTree) -> tuple[Any, list[Any]]:
    """Check what a loss with a state returned, and return its value and the state's leaves."""
    if not isinstance(result, tuple) or len(result) != 2:
        raise TypeError("with a state, the loss must return a pair: its value and the next state")
    old, structure = jax.tree.flatten(eqx.filter(before, eqx.is_array_like))
    new, new_structure = jax.tree.flatten(eqx.filter(result[1], eqx.is_array_like))
    if (structure, *map(_form, old)) != (new_structure, *map(_form, new)):
        raise ValueError(
            "the next state must have the structure, shapes and kinds of number of the first, "
            f"{eqx.tree_pformat(before)}, but has {eqx.tree_pformat(result[1])}"
        )
    return _checked_value(result[0]), [
        lax.convert_element_type(a, b.dtype) if eqx.is_inexact_array(b) else a
        for a, b in zip(new, old, strict=True)
    ]


def _form(leaf: Any) -> tuple[tuple[int, ...], bool]:
    return jnp.shape(leaf), jnp.issubdtype(jnp.result_type(leaf), jnp.inexact)
