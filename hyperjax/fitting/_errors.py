"""Standard errors, from the Hessian of minus a log-likelihood."""

from collections.abc import Callable
from typing import Any

import equinox as eqx
import jax
import numpy as np
from jaxtyping import PyTree

from hyperjax._utilities import interruptible
from hyperjax.fitting._parameters import held_at_bounds
from hyperjax.solvers import Objective, Point

_MOST_PARAMETERS = 2000
_FIRST_STEP, _LONGEST_STEP = 0.01, 0.1  # relative to a parameter, if that exceeds 1
_SHARE_OF_ERROR, _PASSES = 0.1, 5  # a step aims at this share of the standard error along it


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
    If the fit ended on a bound, such as ρ = 1, the errors are those along it.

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
    objective = Objective(loss, held_at_bounds(params), data, state)
    if len(objective.x0) > _MOST_PARAMETERS:
        raise ValueError(
            f"the Hessian of {len(objective.x0):,} parameters is too large: the limit is "
            f"{_MOST_PARAMETERS:,}"
        )
    centre = objective.start()
    root, whole = _root_of_covariance(objective, centre), objective.answer(centre)[0]

    def reported(fitted: PyTree) -> PyTree:
        if of is None:
            return fitted
        return eqx.filter(of(eqx.combine(fitted, whole)), eqx.is_inexact_array)

    def along(fitted: PyTree, directions: PyTree) -> PyTree:
        return jax.vmap(lambda each: jax.jvp(reported, (fitted,), (each,))[1])(directions)

    directions = jax.tree.map(lambda *leaves: np.stack(leaves), *map(objective.unflatten, root.T))
    changes = jax.jit(along)(objective.unflatten(objective.x0), directions)
    return jax.tree.map(lambda change: np.sqrt(np.square(np.asarray(change)).sum(0)), changes)


def _root_of_covariance(objective: Objective, centre: Point) -> np.ndarray:
    """Return a matrix R for which R Rᵀ is the inverse of the Hessian, by finite differences.

    Rounding spoils the small curvatures of a first pass, and long steps spoil the large ones. So
    each pass steps along the last pass's eigenvectors, by a share of their own standard errors.
    """
    scales = np.maximum(abs(centre.x), 1)[:, None]
    steps = _FIRST_STEP * scales * np.eye(len(scales))
    for _ in range(_PASSES):
        values, axes = _curvatures(objective, centre, steps)
        steps = steps @ axes
        root = steps / np.sqrt(np.maximum(abs(values), np.finfo(float).tiny))
        lengths, errors = (np.max(abs(each) / scales, 0) for each in (steps, root))
        factors = np.minimum(_SHARE_OF_ERROR * errors, _LONGEST_STEP) / lengths
        if values[0] > 0 and np.all(abs(np.log(factors)) < np.log(2)):
            break
        steps = steps * factors
    if values[0] <= 1e-6 * values[-1]:
        raise ValueError(
            "the loss is flat, or falls, in some direction, so there are no standard errors: fit "
            "to a minimum, and hold Fixed any parameter that the data cannot identify"
        )
    return root


def _curvatures(objective: Objective, centre: Point, steps: np.ndarray) -> Any:
    """Return the eigenpairs of Sᵀ H S, where H is the Hessian and S has a step in each column."""
    changes = [
        objective(centre.x + step, centre.state).gradient
        - objective(centre.x - step, centre.state).gradient
        for step in steps.T
    ]
    hessian = np.array(changes) @ steps / 2
    if not np.isfinite(hessian).all():
        raise ValueError(
            "the loss is NaN or infinite close to these parameters, so there are no standard errors"
        )
    return np.linalg.eigh((hessian + hessian.T) / 2)
