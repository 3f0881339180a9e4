"""Sums over links, of terms that span more than the range of a float."""

from functools import partial, reduce
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from equinox.internal import unvmap_any
from jax import lax
from jax.custom_derivatives import SymbolicZero
from jaxtyping import Array, Float

from hyperjax._kernels._devices._across import Held, across
from hyperjax._kernels._devices._mesh import Devices
from hyperjax._kernels._link_sum import Tensor, Vectors, link_sum, square_sum, without
from hyperjax._kernels._links import LAYERS, SOURCES, TARGETS, Tables, devices_of
from hyperjax._kernels._sums import add_chunks, gather
from hyperjax._utilities import UNCHECKED, log, reduce_together, safe_depth, safe_log, whole


def link_log_sum(
    tensor: Tensor, logs: Vectors, onto: int, least_weight: Float[Array, ""]
) -> tuple[Array, Float[Array, ""]]:
    """log `link_sum`(exp(logs)), as a vector whose largest entry is 0, and a common offset.

    The weights above 0 lie between `least_weight` and 1. One scale serves all the sums when no term
    can underflow. Otherwise each sum gets its own, at several times the cost.
    """
    centred, offset, lowest = list(logs), jnp.zeros_like(least_weight), jnp.log(least_weight)
    for k, vector in enumerate(logs):
        if vector is not None:
            top, depth = reduce_together(
                maxima=[vector, jnp.where(vector > -jnp.inf, -vector, -jnp.inf)]
            )
            centred[k], offset, lowest = vector - top, offset + top, lowest - depth - top
    # A whole batch takes one way, since `vmap` would otherwise run both.
    underflows = unvmap_any(lowest < -safe_depth(lowest.dtype))
    square = onto == LAYERS and logs[TARGETS] is logs[SOURCES] is not None
    if devices := devices_of(tensor.axes):
        given = Held(tensor), tuple(centred), underflows
        sums, scale = _merged(devices, *across(_log_sum, devices, *given, onto=onto, square=square))
    else:
        sums, scale = _log_sum(tensor, tuple(centred), underflows, onto, square)
    return sums, offset + scale


def _merged(devices: Devices, sums: Float[Array, "devices n"], scales: Array) -> tuple[Any, Any]:
    """`_log_sum` of all the links, from each device's. That of one with no terms is NaN."""
    scale = jnp.max(scales := lax.stop_gradient(scales))
    logs = jnp.where(sums > -jnp.inf, sums + (scales - scale)[:, None], -jnp.inf)
    peaks = jnp.max(lax.stop_gradient(logs), 0, initial=jnp.finfo(logs.dtype).min)
    totals = whole(jnp.exp(logs - peaks).sum(0), devices.cut_along(0))
    logs = safe_log(totals) + peaks
    top = jnp.max(lax.stop_gradient(logs))
    return logs - top, scale + top


@partial(jax.custom_jvp, nondiff_argnums=(3, 4))
def _log_sum(
    tensor: Tensor, logs: Vectors, underflows: Array, onto: int, square: bool
) -> tuple[Array, Array]:
    """The logarithms of the sums, less the largest of them; and that, which counts as constant."""

    def one_scale() -> tuple[Array, Array]:
        vectors: Any = jax.tree.map(jnp.exp, logs)
        sums = square_sum(tensor, vectors[0]) if square else link_sum(tensor, vectors, onto)
        top = jnp.max(sums)
        return safe_log(sums / top), jnp.log(top)

    def many_scales() -> tuple[Array, Array]:
        axis, weights = tensor.along(onto)
        side = axis.side
        head, chunks = map(lax.add, map(log, weights), _at_links(tensor, logs, onto))
        peaks = head.max(1, initial=jnp.finfo(head.dtype).min)
        peaks = peaks.at[side.owner].max(chunks.max(1), **UNCHECKED)
        head, chunks = (
            jnp.exp(head - peaks[:, None]),
            jnp.exp(chunks - gather(peaks, side.owner)[:, None]),
        )
        sums = log(add_chunks(head.sum(1), chunks.sum(1), side)) + peaks
        return sums - jnp.max(sums), jnp.max(sums)

    return lax.cond(underflows, many_scales, one_scale)


def _at_links(tensor: Tensor, vectors: Vectors, position: int) -> Tables:
    """For each place in one axis's tables, the sum of the vectors' entries at its link."""
    (axis, weights), others = tensor.along(position), without(vectors, position)
    own = vectors[position]
    totals = [jnp.zeros_like(table) for table in weights]
    if own is not None:
        totals = [totals[0] + own[:, None], totals[1] + gather(own, axis.side.owner)[:, None]]
    for vector, tables in zip(others, axis.others, strict=True):
        if vector is not None:
            totals = [t + gather(vector, table) for t, table in zip(totals, tables, strict=True)]
    return totals[0], totals[1]


@partial(_log_sum.defjvp, symbolic_zeros=True)
def _jvp(
    onto: int, square: bool, primals: tuple[Any, ...], tangents: tuple[Any, ...]
) -> tuple[Any, Any]:
    """A sum's logarithm moves by the mean move of its terms' logarithms, weighted by their shares.

    The shares are a tensor of their own, whose entries are at most 1 at any range.
    """
    tensor, logs, underflows = primals
    sums, scale = _log_sum(tensor, logs, underflows, onto, square)
    alive = sums > -jnp.inf
    exponents = [*logs[:onto], jnp.where(alive, -sums - scale, -jnp.inf), *logs[onto + 1 :]]
    ceiling = -np.log(jnp.finfo(sums.dtype).tiny)  # only absent links reach it

    def times_factors(weights: Any) -> Tensor:
        # The shares of an undirected link differ by direction, so every axis needs its own.
        axes, products = [], []
        for k in range(len(logs)):
            axis, tables = tensor._replace(weights=weights).along(k)
            factors = (jnp.exp(jnp.minimum(t, ceiling)) for t in _at_links(tensor, exponents, k))
            axes.append(axis)
            products.append(tuple(map(lax.mul, tables, factors)))
        return Tensor(tuple(axes), tuple(products))

    ones: list[Array | None] = [None] * len(logs)
    shares = times_factors(tensor.weights)
    terms = [
        link_sum(shares, [*ones[:k], move, *ones[k + 1 :]], onto)
        for k, move in enumerate(tangents[1])
        if move is not None and not isinstance(move, SymbolicZero)
    ]
    if not isinstance(tangents[0].weights[0][0], SymbolicZero):
        terms.append(link_sum(times_factors(tangents[0].weights), ones, onto))
    return (sums, scale), (reduce(lax.add, terms, jnp.zeros_like(sums)), jnp.zeros_like(scale))
