"""Anderson acceleration: the mix of recent steps whose residual is smallest."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Float, Int

from hyperjax.solvers._problem import Vector


class History(NamedTuple):
    """A ring of the latest changes in the map's image and in its residual."""

    images: Float[Array, "memory n"]
    residuals: Float[Array, "memory n"]
    gram: Float[Array, "memory memory"]  # the inner products of `residuals`
    count: Int[Array, ""]  # changes recorded since it was last cleared


def empty_history(memory: int, x: Vector) -> History:
    rows = jnp.zeros((memory, len(x)), x.dtype)
    return History(rows, rows, jnp.zeros((memory, memory), x.dtype), jnp.int32(0))


def record(history: History, image_change: Vector, residual_change: Vector) -> History:
    row = lax.rem(history.count, jnp.int32(len(history.gram)))
    images = lax.dynamic_update_index_in_dim(history.images, image_change, row, 0)
    residuals = lax.dynamic_update_index_in_dim(history.residuals, residual_change, row, 0)
    products = _dot(residuals, residual_change)
    new = jnp.arange(len(products)) == row
    gram = jnp.where(new, products[:, None], jnp.where(new[:, None], products, history.gram))
    return History(images, residuals, gram, history.count + 1)


def correction(history: History, residual: Vector) -> Vector:
    """What to add to the latest image, to cancel as much of its residual as the history can."""
    memory = len(history.gram)
    info = jnp.finfo(residual.dtype)
    rows = jnp.arange(memory)
    used = rows < history.count
    system = jnp.column_stack([history.gram, _dot(history.residuals, residual)])
    system = jnp.where(used[:, None] & jnp.append(used, True), system, 0)
    # The ridge is relative to each row, since the changes shrink by many orders of magnitude.
    diagonal = rows[:, None] == jnp.arange(memory + 1)
    system = jnp.where(diagonal, system * (1 + 100 * info.eps) + info.tiny, system)

    # The matrix is tiny and positive definite, so Gauss–Jordan needs no pivoting. It compiles far
    # faster than a factorisation, and on every platform.
    def eliminate(k: Array, system: Array) -> Array:
        pivot_row = system[k] / system[k, k]
        return jnp.where(rows[:, None] == k, pivot_row, system - system[:, k, None] * pivot_row)

    mix = lax.fori_loop(0, memory, eliminate, system)[:, -1]
    return -sum((mix[k] * history.images[k] for k in range(memory)), jnp.zeros_like(residual))


def _dot(rows: Array, vector: Vector) -> Array:
    return jnp.matmul(rows, vector, precision=lax.Precision.HIGHEST)
