"""Arithmetic in the forms that XLA runs fast and exactly. NumPy arrays stay in NumPy."""

from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
lazy from jax.scipy.linalg import cho_solve

from hyperjax._utilities._arrays import array_module


def matmul(a: Array, b: Array) -> Array:
    """Multiply in full precision. By default a GPU or a TPU would keep only three digits."""
    return jnp.matmul(a, b, precision="highest")


def safe_log(values: Any) -> Any:
    """Take the logarithm, with derivatives of 0 rather than NaN where it is −∞."""
    return np.log(values) if isinstance(values, np.ndarray) else _safe_log(values)


@jax.custom_jvp
def _safe_log(values: Array) -> Array:
    # A CPU takes a subnormal number for 0 and a GPU does not. Its reciprocal would be infinite.
    return jnp.where(abs(values) < jnp.finfo(values.dtype).tiny, -jnp.inf, jnp.log(values))


@_safe_log.defjvp
def _safe_log_jvp(primals: tuple[Array], tangents: tuple[Array]) -> tuple[Array, Array]:
    """The slope is exp(−log v), since the derivative of 1 / v would overflow in squaring v."""
    logs = _safe_log(*primals)
    return logs, tangents[0] * jnp.exp(-jnp.where(logs > -jnp.inf, logs, jnp.inf))


def safe_depth(dtype: Any) -> float:
    """Return −log of the least term that survives division by a sum of billions."""
    return -float(np.log(jnp.finfo(dtype).tiny)) - 25


def fold_rows(rows: Iterable[Array], combine: Callable[[Array, Array], Array] = lax.add) -> Array:
    """Combine a few long rows. Written out, that is several times as fast as XLA's reduction."""
    return reduce(combine, list(rows))


def softmax_down(logits: Array) -> Array:
    """Take the softmax over a short first axis."""
    odds = jnp.exp(logits - lax.stop_gradient(fold_rows(logits, lax.max)))
    return odds * (1 / fold_rows(odds))


def reduce_together(sums: Sequence[Array] = (), maxima: Sequence[Array] = ()) -> Sequence[Array]:
    """Return the sum of each of `sums`, then the largest of each of `maxima`, from one pass.

    On a CPU, every separate reduction first writes its operand to memory. The sums here are good to
    a few digits only, the maxima ignore NaN, and neither has derivatives.
    """
    if array_module(sums, maxima) is np:
        return [*(each.sum() for each in sums), *map(np.fmax.reduce, maxima)]
    reducers = [lax.add] * len(sums) + [lax.max] * len(maxima)
    sums, maxima = lax.stop_gradient((sums, maxima))
    vectors: Sequence[Array] = [*sums, *map(_ordinal, maxima)]
    starts = [np.zeros((), v.dtype) for v in sums]
    starts += [np.array(np.iinfo(v.dtype).min, v.dtype) for v in vectors[len(sums) :]]

    def along_last(arrays: Sequence[Array]) -> Sequence[Array]:
        def combine(old: Sequence[Array], new: Sequence[Array]) -> list[Array]:
            return [reducer(a, b) for reducer, a, b in zip(reducers, old, new, strict=True)]

        return lax.reduce(list(arrays), starts, combine, (arrays[0].ndim - 1,))

    length = len(vectors[0])
    if length > 2**14:  # by rows first: threads can share them, and float32 sums do not saturate
        vectors = along_last(
            [
                lax.pad(v, start, [(0, -length % 128, 0)]).reshape(-1, 128)
                for v, start in zip(vectors, starts, strict=True)
            ]
        )
    results = along_last(vectors)
    return [*results[: len(sums)], *map(_from_ordinal, results[len(sums) :], maxima)]


def finite_span(logs: Any, counted: Any = True) -> tuple[Any, Any]:
    """Return the largest counted logarithm, and how far below it the least finite one is."""
    xp = array_module(logs)
    if xp is np:
        logs = logs if np.all(counted) else np.where(counted, logs, -np.inf)
        top, bottom = logs.max(), logs.min()
        return top, top - (
            bottom if bottom > -np.inf else logs.min(where=logs > bottom, initial=top)
        )
    finite = counted & (logs > -np.inf)
    top, depth = reduce_together(maxima=[xp.where(finite, each, -np.inf) for each in (logs, -logs)])
    return top, top + depth


def _ordinal(values: Array) -> Array:
    """Map numbers to integers in the same order, since XLA vectorises only their maxima."""
    if values.dtype.kind == "i":
        return values
    return _flip_negative(
        lax.bitcast_convert_type(jnp.fmax(values, -np.inf), f"int{8 * values.dtype.itemsize}")
    )


def _from_ordinal(bits: Array, like: Array) -> Array:
    return (
        bits
        if like.dtype.kind == "i"
        else lax.bitcast_convert_type(_flip_negative(bits), like.dtype)
    )


def _flip_negative(bits: Array) -> Array:
    return bits ^ (bits >> 8 * bits.dtype.itemsize - 1) & np.iinfo(bits.dtype).max


def with_row(rows: Any, position: Any, row: Any) -> Any:
    """Return the matrix with one row replaced. A NumPy matrix is changed in place."""
    if isinstance(rows, np.ndarray):
        rows[position] = row
        return rows
    return lax.dynamic_update_index_in_dim(rows, row, position, 0)


def row_products(rows: Any, vectors: Sequence[Any]) -> Any:
    """Return, for each of the vectors, its inner products with a few long rows."""
    if isinstance(rows, np.ndarray):
        return [rows @ vector for vector in vectors]
    products = reduce_together(sums=[row * vector for vector in vectors for row in rows])
    return jnp.stack(products).reshape(len(vectors), -1)


def mix_rows(coefficients: Any, rows: Any) -> Any:
    """Return a linear combination of a few long rows."""
    if isinstance(rows, np.ndarray):
        return coefficients @ rows
    return fold_rows(coefficients[k] * rows[k] for k in range(len(rows)))


def solve_positive_definite(matrix: Any, right: Any) -> Any:
    """Solve a small symmetric positive definite system."""
    if isinstance(matrix, np.ndarray):
        return np.linalg.solve(matrix, right)
    return cho_solve((lax.linalg.cholesky(matrix, symmetrize_input=False), True), right)


def has_rounding(values: np.ndarray) -> bool:
    """Return whether any float uses its last digits, as whole numbers and their halves do not."""
    return bool((values.view(f"i{values.itemsize}") & 255).any())
