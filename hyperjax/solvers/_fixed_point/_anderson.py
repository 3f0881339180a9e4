"""Anderson acceleration: the mix of recent steps whose residual is smallest."""

from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Array, Float, Int

from hyperjax._utilities import (
    array_module,
    mix_rows,
    row_products,
    solve_positive_definite,
    with_row,
)
from hyperjax.solvers._fixed_point._problem import Vector


class History(NamedTuple):
    """A ring of the latest changes in the map's image and in its residual."""

    images: Float[Array, "memory n"]
    residuals: Float[Array, "memory n"]
    gram: Float[Array, "memory memory"]  # the inner products of `residuals`
    length: Int[Array, ""]  # changes recorded since it was last cleared


def empty_history(memory: int, x: Vector) -> History:
    xp, shape = array_module(x), (memory, len(x))
    # Rows that are not in use get a coefficient of 0. Two equal arrays would cost XLA a copy.
    images, residuals = xp.ones(shape, x.dtype), xp.zeros(shape, x.dtype)
    return History(images, residuals, xp.zeros((memory, memory), x.dtype), xp.int32(0))


def extrapolate(
    history: History, image_change: Vector, residual_change: Vector, residual: Vector
) -> tuple[History, Vector]:
    """Record one change, and find the shift of the latest image that best cancels its residual."""
    xp, rows = array_module(residual), np.arange(len(history.gram), dtype=np.int32)
    row = xp.fmod(history.length, len(rows))
    images = with_row(history.images, row, image_change)
    residuals = with_row(history.residuals, row, residual_change)
    with_change, with_residual = row_products(residuals, [residual_change, residual])

    new = rows == row
    gram = xp.where(new, with_change[:, None], xp.where(new[:, None], with_change, history.gram))
    mix = _least_squares(gram, with_residual, used=rows <= history.length)
    return History(images, residuals, gram, history.length + 1), mix_rows(-mix, images)


def _least_squares(gram: Array, right: Array, used: Any) -> Array:
    """Solve the normal equations, with a coefficient of 0 for each row that is not in use."""
    xp, info, diagonal = array_module(gram), np.finfo(gram.dtype), np.eye(len(gram), dtype=bool)
    gram = xp.where(used & used[:, None], gram, 0)
    # The ridge is relative to each row, since the changes shrink by many orders of magnitude.
    gram = xp.where(diagonal, gram * (1 + 100 * info.eps) + info.tiny, gram)
    return solve_positive_definite(gram, xp.where(used, right, 0))
