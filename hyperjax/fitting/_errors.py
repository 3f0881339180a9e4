"""Standard errors, from the Hessian of minus a log-likelihood."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import equinox as eqx
import jax
import numpy as np
from jaxtyping import PyTree

from hyperjax._utilities import interruptible
from hyperjax.fitting._parameters import slacks
from hyperjax.solvers import Objective, Point

_MOST_PARAMETERS = 2000
_FIRST_STEP, _LONGEST_STEP = 0.01, 0.1  # relative to a parameter, if that exceeds 1
_SHARE_OF_ERROR, _PASSES = 0.1, 5  # a step aims at this share of the standard error along it
_NEAREST_SLACK = 0.03  # to its bound, where the gradient in a slack is 0 whatever the data says
_Z = 1.96  # a 95% interval reaches this many standard errors to each side


@interruptible()
def standard_errors(
    loss: Callable[..., Any],
    params: PyTree,
    *data: Any,
    state: PyTree = None,
    of: Callable[[PyTree], PyTree] | None = None,
) -> PyTree:
    """The roots of the diagonal of the inverse Hessian, at the minimum that `fit` found.

    They mean something only if the loss is minus a log-likelihood: a sum over the data, not a mean.
    The Hessian comes from differences of the gradient that `fit` compiled, about four a parameter.
    A fit that ended on a bound, such as ρ = 1, gets errors that allow for a truth inside it.

    Args:
        loss, params, data, state: As for `fit`, with the fitted `params` and `state`.
        of: A function of the parameters, such as `lambda free: free.value`. The errors are then
            those of its floats, by the delta method.

    >>> import hyperjax as hj, jax.numpy as jnp
    >>> def loss(mean, x):  # of 25 draws with a variance of 1
    ...     return jnp.sum((x - mean) ** 2) / 2
    >>> x = jnp.linspace(-1, 2, 25)
    >>> print(f"{hj.fitting.standard_errors(loss, hj.fit(loss, 0.0, x).params, x):.3f}")
    0.200
    """
    minimum = _Minimum(Objective(loss, params, data, state))
    objective = minimum.objective
    whole = objective.answer(minimum.point)[0]

    def reported(fitted: PyTree) -> PyTree:
        if of is None:
            return fitted
        return eqx.filter(of(eqx.combine(fitted, whole)), eqx.is_inexact_array)

    def along(fitted: PyTree, directions: PyTree) -> PyTree:
        return jax.vmap(lambda each: jax.jvp(reported, (fitted,), (each,))[1])(directions)

    x = minimum.parameters(minimum.centre)
    axes = map(objective.unflatten, minimum.axes() / minimum.slopes(x))
    directions = jax.tree.map(lambda *leaves: np.stack(leaves), *axes)
    changes = jax.jit(along)(objective.unflatten(x), directions)
    return jax.tree.map(lambda change: np.sqrt(np.square(np.asarray(change)).sum(0)), changes)


@interruptible()
def covering_errors(
    loss: Callable[..., Any], params: PyTree, data: tuple, state: PyTree, of: Callable[..., Any]
) -> np.ndarray:
    """Return errors for the vector `of(params)`, such that ± 1.96 of them is a 95% interval.

    With few data the loss is not quadratic and `of` is not linear, and the delta method's intervals
    are too short on one side. So this follows each axis of the covariance, both ways, to the end of
    the likelihood-ratio interval, and takes the largest of the three changes. With many data they
    agree.
    """
    minimum = _Minimum(Objective(loss, params, data, state))

    def values(y: np.ndarray) -> np.ndarray:
        point = replace(minimum.point, x=minimum.parameters(y))
        return np.asarray(of(minimum.objective.answer(point)[0]), float)

    def reach(axis: np.ndarray) -> np.ndarray:
        near = values(minimum.centre + _SHARE_OF_ERROR * axis) - estimates
        ends = (values(minimum.end_of_interval(way)) - estimates for way in (axis, -axis))
        return np.max(np.abs([_Z * near / _SHARE_OF_ERROR, *ends]), 0)

    estimates = values(minimum.centre)
    return np.linalg.norm([*map(reach, minimum.axes())], axis=0) / _Z


class _Minimum:
    """The loss around its minimum, in coordinates y in which it is nearly quadratic.

    They are the parameters, except that a slack s becomes log cosh s, which is 0 on its bound.
    """

    def __init__(self, objective: Objective) -> None:
        if len(objective.x0) > _MOST_PARAMETERS:
            raise ValueError(
                f"the Hessian of {len(objective.x0):,} parameters is too large: the limit is "
                f"{_MOST_PARAMETERS:,}"
            )
        self.objective, self.point = objective, objective.start()
        fitted = objective.unflatten(objective.x0)
        marked = {id(leaf) for leaf in slacks(fitted)}
        marks = jax.tree.map(lambda leaf: np.full(leaf.shape, id(leaf) in marked), fitted)
        self.bounded = objective.flatten(marks) > 0
        self.floor = np.where(self.bounded, np.log(np.cosh(_NEAREST_SLACK)), -np.inf)
        self.centre = objective.x0.copy()
        self.centre[self.bounded] = np.log(np.cosh(self.centre[self.bounded]))

    def parameters(self, y: np.ndarray) -> np.ndarray:
        x = np.maximum(y, self.floor)
        x[self.bounded] = np.arccosh(np.exp(x[self.bounded]))
        return x

    def slopes(self, x: np.ndarray) -> np.ndarray:
        """Return the derivative of each coordinate in its parameter."""
        return np.where(self.bounded, np.tanh(x), 1)

    def axes(self) -> np.ndarray:
        """Return rows R for which Rᵀ R is the inverse of the Hessian, by finite differences.

        Rounding spoils the small curvatures of a first pass, and long steps spoil the large ones.
        So each pass steps along the last one's eigenvectors, by a share of their standard errors.
        """
        scales = np.maximum(abs(self.centre), 1)[:, None]
        steps = _FIRST_STEP * scales * np.eye(len(scales))
        # A bound can stop a fit on a slope, where the loss need not be convex.
        stopped = np.any(self.centre <= self.floor)
        for _ in range(_PASSES):
            values, axes = self._curvatures(steps)
            steps, values = steps @ axes, abs(values) if stopped else values
            root = steps / np.sqrt(np.maximum(abs(values), np.finfo(float).tiny))
            lengths, errors = (np.max(abs(each) / scales, 0) for each in (steps, root))
            factors = np.minimum(_SHARE_OF_ERROR * errors, _LONGEST_STEP) / lengths
            if values.min() > 0 and np.all(abs(np.log(factors)) < np.log(2)):
                break
            steps = steps * factors
        if values.min() <= 1e-6 * values.max():
            raise ValueError(
                "the loss is flat, or falls, in some direction, so there are no standard errors: "
                "fit to a minimum, and hold Fixed any parameter that the data cannot identify"
            )
        if self.bounded.any():  # one axis then leads away from the bound, and the rest run along it
            root = root @ np.linalg.qr(root[self.bounded].T, "complete")[0]
            root[:, 0] *= np.sign(root[self.bounded][0, 0])
        return root.T

    def end_of_interval(self, axis: np.ndarray) -> np.ndarray:
        """Return the point along an axis at which the loss has risen by about 1.96² / 2."""
        inside, outside, length = 0.0, np.inf, _Z
        for _ in range(_PASSES):
            rise = self._at(self.centre + length * axis).loss - self.point.loss
            share = np.sqrt(2 * np.maximum(rise, 0)) / _Z  # of the way to the end; NaN is beyond it
            if abs(share - 1) < 0.03:
                break
            inside, outside = (length, outside) if share < 1 else (inside, length)
            length /= np.maximum(share, 2 / 3)
            if not inside < length < outside:
                length = (inside + outside) / 2
        return self.centre + length * axis

    def _at(self, y: np.ndarray) -> Point:
        return self.objective(self.parameters(y), self.point.state)

    def _curvatures(self, steps: np.ndarray) -> Any:
        """Return the eigenpairs of Sᵀ H S, where H is the Hessian and S's columns are the steps."""

        def change_of_gradient(step: np.ndarray) -> np.ndarray:
            middle = np.maximum(self.centre, self.floor + abs(step))
            ends = self._at(middle + step), self._at(middle - step)
            return np.subtract(*(end.gradient / self.slopes(end.x) for end in ends))

        hessian = np.array([*map(change_of_gradient, steps.T)]) @ steps / 2
        if not np.isfinite(hessian).all():
            raise ValueError(
                "the loss is NaN or infinite close to these parameters, so there are no standard "
                "errors"
            )
        return np.linalg.eigh((hessian + hessian.T) / 2)
