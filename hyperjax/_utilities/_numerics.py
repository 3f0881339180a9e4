"""Arithmetic and branches for compiled code, in the forms that XLA runs fast and exactly."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial, reduce
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from equinox.internal import unvmap_any
from jax import Array, lax


def matmul(a: Array, b: Array) -> Array:
    """In full precision. By default a GPU or a TPU would keep only three digits."""
    return jnp.matmul(a, b, precision="highest")


def log(values: Array) -> Array:
    """For long vectors. On a CPU, XLA's own takes float64 entries one at a time."""
    return _log_of_doubles(values) if values.dtype == np.float64 else jnp.log(values)


@jax.custom_jvp
@jax.jit
def _log_of_doubles(values: Array) -> Array:
    def by_series(x: Array) -> Array:
        """With x = 2ᵉ m and m within √2 of 1, log m = 2 artanh((m − 1) / (m + 1))."""
        bits = lax.bitcast_convert_type(x, np.int64)
        e = (bits - np.sqrt(0.5).view(np.int64)) >> 52
        m = lax.bitcast_convert_type(bits - (e << 52), np.float64)
        s = (m - 1) / (m + 1)
        series = reduce(lambda total, k: total * (s * s) + 2 / k, range(19, 0, -2), s * 0 + 2 / 21)
        ordinary = e.astype(np.int32) * np.log(2) + s * series
        special = jnp.where(x == 0, -np.inf, jnp.where(x > 0, x, np.nan))
        return jnp.where((x > 0) & (x < np.inf), ordinary, special)

    return lax.platform_dependent(values, cpu=by_series, default=jnp.log)


_log_of_doubles.defjvps(lambda tangent, _, values: tangent / values)


def safe_log(values: Array) -> Array:
    """The logarithm, with derivatives of 0 rather than NaN where it is −∞."""
    zero = values == 0
    return jnp.where(zero, -jnp.inf, log(jnp.where(zero, 1, values)))


def safe_depth(dtype: Any) -> float:
    """How far below 1, as a logarithm, a term can be and survive division by a sum of billions."""
    return -float(np.log(jnp.finfo(dtype).tiny)) - 25


def fold_rows(rows: Iterable[Array], combine: Callable[[Array, Array], Array] = lax.add) -> Array:
    """Combine a few long rows. Written out, that is several times as fast as XLA's reduction."""
    return reduce(combine, list(rows))


def softmax_down(logits: Array) -> Array:
    odds = jnp.exp(logits - lax.stop_gradient(fold_rows(logits, lax.max)))
    return odds * (1 / fold_rows(odds))


def batched_cond[T](condition: Array, compute: Callable[[], T], otherwise: T) -> T:
    """`lax.cond`, except that `vmap` too skips the work, unless some of its batch needs it."""

    def chosen() -> T:
        return jax.tree.map(partial(jnp.where, condition), compute(), otherwise)

    return lax.cond(unvmap_any(condition), chosen, lambda: otherwise)


def update_if[T](condition: Array, update: Callable[[T], T], value: T) -> T:
    """`update(value)` if the condition holds, and otherwise `value`. It has no derivatives.

    It is a loop of at most one turn, which unlike `batched_cond` copies nothing that it passes through.
    XLA moves out of the loop, and so always runs, any work that does not depend on `value`.
    """
    return lax.while_loop(lambda s: s[0], lambda s: (~s[0], update(s[1])), (condition, value))[1]


def reduce_together(sums: Sequence[Array] = (), maxima: Sequence[Array] = ()) -> Sequence[Array]:
    """The sum of each of `sums`, then the largest of each of `maxima`, in one pass.

    On a CPU, every separate reduction first writes its operand to memory. The sums here are good to
    a few digits only, the maxima ignore NaN, and neither has derivatives.
    """
    reducers = [lax.add] * len(sums) + [lax.max] * len(maxima)
    sums, maxima = lax.stop_gradient((sums, maxima))
    vectors: Sequence[Array] = [*sums, *(_ordinal(jnp.fmax(v, -np.inf)) for v in maxima)]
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
    return [*results[: len(sums)], *map(_ordinal, results[len(sums) :])]


def _ordinal(values: Array) -> Array:
    """Floats as integers in the same order, or back. XLA vectorises the maximum of integers."""
    width = 8 * values.dtype.itemsize
    bits = lax.bitcast_convert_type(values, f"int{width}")
    bits ^= (bits >> width - 1) & np.iinfo(bits.dtype).max
    return lax.bitcast_convert_type(bits, f"float{width}") if values.dtype.kind == "i" else bits
