"""Anderson acceleration: the mix of recent steps whose residual is smallest."""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.scipy.linalg import cho_solve
from jaxtyping import Array, Bool, Float, Int

from hyperjax._utilities import fold_rows, reduce_together
from hyperjax.solvers._fixed_point._problem import Vector


class History(NamedTuple):
    """A ring of the latest changes in the map's image and in its residual."""

    images: Float[Array, "memory n"]
    residuals: Float[Array, "memory n"]
    gram: Float[Array, "memory memory"]  # the inner products of `residuals`
    length: Int[Array, ""]  # changes recorded since it was last cleared


def empty_history(memory: int, x: Vector) -> History:
    rows = jnp.zeros((memory, len(x)), x.dtype)
    # Rows that are not in use get a coefficient of 0. Two equal arrays would cost XLA a copy.
    return History(rows + 1, rows, jnp.zeros((memory, memory), x.dtype), jnp.int32(0))


def extrapolate(
    history: History, image_change: Vector, residual_change: Vector, residual: Vector
) -> tuple[History, Vector]:
    """Record one change, and find the shift of the latest image that best cancels its residual."""
    memory = len(history.gram)
    row = lax.rem(history.length, jnp.int32(memory))
    images = lax.dynamic_update_index_in_dim(history.images, image_change, row, 0)
    residuals = lax.dynamic_update_index_in_dim(history.residuals, residual_change, row, 0)
    products = reduce_together(sums=[r * v for v in (residual_change, residual) for r in residuals])
    with_change, with_residual = jnp.stack(products).reshape(2, memory)

    new = np.arange(memory) == row
    gram = jnp.where(new, with_change[:, None], jnp.where(new[:, None], with_change, history.gram))
    mix = _solve(gram, with_residual, used=jnp.arange(memory) <= history.length)
    shift = -fold_rows([mix[k] * images[k] for k in range(memory)])
    return History(images, residuals, gram, history.length + 1), shift


def _solve(gram: Array, right: Array, used: Bool[Array, " memory"]) -> Array:
    """The least-squares coefficients, 0 for the rows that are not in use."""
    info, diagonal = jnp.finfo(gram.dtype), np.eye(len(gram), dtype=bool)
    gram = jnp.where(used & used[:, None], gram, 0)
    # The ridge is relative to each row, since the changes shrink by many orders of magnitude.
    gram = jnp.where(diagonal, gram * (1 + 100 * info.eps) + info.tiny, gram)
    factor = lax.linalg.cholesky(gram, symmetrize_input=False)
    return cho_solve((factor, True), jnp.where(used, right, 0))
