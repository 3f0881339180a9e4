"""Sums over links, of terms that span more than the range of a float."""

from collections.abc import Sequence
from functools import partial, reduce
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.custom_derivatives import SymbolicZero
from jaxtyping import Array, Float

from hyperjax._kernels._devices._across import Held, across
from hyperjax._kernels._devices._mesh import Devices
from hyperjax._kernels._host import HostTensor
from hyperjax._kernels._link_sum import Tensor, Vectors, link_sum, primal_link_sum, without
from hyperjax._kernels._links import SOURCES, TARGETS, Tables, devices_of
from hyperjax._kernels._sums import add_chunks, gather
from hyperjax._kernels._weights import Range
from hyperjax._kernels._wide import Wide
from hyperjax._utilities import (
    UNCHECKED,
    any_in_batch,
    array_module,
    branch,
    finite_span,
    safe_depth,
    safe_log,
    whole,
)


def wide_link_sum(tensor: Tensor, span: Range, vectors: Sequence[Wide | None], onto: int) -> Wide:
    """Return `link_sum` of wide vectors, for a tensor whose weights are relative to their `span`.

    On logarithms, one scale serves all the sums when no term can underflow. Otherwise each sum gets
    its own, at several times the cost.
    """
    given = [vector for vector in vectors if vector is not None]
    xp = array_module(given, span)
    offset, lowest = xp.log(span.unit), xp.log(span.smallest / span.unit)
    if not any(vector.logarithmic for vector in given):
        sums = primal_link_sum(tensor, [None if v is None else v.entries for v in vectors], onto)
        return Wide(sums, offset + sum(each.offset for each in given), logarithmic=False)

    logs: list[Any] = [None] * len(vectors)
    for k, vector in enumerate(vectors):
        if vector is not None:
            top, depth = finite_span(own := vector.logs)
            logs[k], offset, lowest = own - top, offset + vector.offset + top, lowest - depth
    underflows = lowest < -safe_depth(lowest.dtype)
    square = vectors[TARGETS] is vectors[SOURCES]
    if isinstance(tensor, HostTensor):
        sums, scale = _log_sum(tensor, tuple(logs), underflows, onto, square)
    elif devices := devices_of(tensor.axes):
        shared = Held(tensor), tuple(logs), any_in_batch(underflows)
        parts = across(_differentiable_log_sum, devices, *shared, onto=onto, square=square)
        sums, scale = _merged(devices, *parts)
    else:
        sums, scale = _differentiable_log_sum(tensor, tuple(logs), underflows, onto, square)
    return Wide(sums, offset + scale)


def _merged(devices: Devices, sums: Float[Array, "devices n"], scales: Array) -> tuple[Any, Any]:
    """Combine the devices' results of `_log_sum`. A device with no terms gives NaN."""
    scale = jnp.max(scales := lax.stop_gradient(scales))
    logs = jnp.where(sums > -jnp.inf, sums + (scales - scale)[:, None], -jnp.inf)
    peaks = jnp.max(lax.stop_gradient(logs), 0, initial=jnp.finfo(logs.dtype).min)
    totals = whole(jnp.exp(logs - peaks).sum(0), devices.cut_along(0))
    logs = safe_log(totals) + peaks
    top = jnp.max(lax.stop_gradient(logs))
    return logs - top, scale + top


def _log_sum(
    tensor: Tensor, logs: Vectors, underflows: Array, onto: int, square: bool
) -> tuple[Array, Array]:
    """Return the logarithms of the sums less the largest, and the largest as a constant."""
    xp = array_module(logs)

    def one_scale() -> tuple[Array, Array]:
        vectors = [each if each is None else xp.exp(each) for each in logs]
        vectors[SOURCES] = vectors[TARGETS if square else SOURCES]
        sums = primal_link_sum(tensor, vectors, onto)
        top = xp.max(sums)
        return safe_log(sums / top), xp.log(top)

    def many_scales() -> tuple[Array, Array]:
        sums = _with_own_scales(tensor, logs, onto)
        top = xp.max(sums)
        return sums - top, top

    return branch(underflows, many_scales, one_scale)


def _with_own_scales(tensor: Tensor, logs: Vectors, onto: int) -> Any:
    """Return the logarithms of the sums, each scaled by its own largest term."""
    if isinstance(tensor, HostTensor):
        return tensor.log_sum(logs, onto)
    axis, weights = tensor.along(onto)
    side = axis.side
    head, chunks = map(lax.add, map(jnp.log, weights), _at_links(tensor, logs, onto))
    peaks = head.max(1, initial=jnp.finfo(head.dtype).min)
    peaks = peaks.at[side.owner].max(chunks.max(1), **UNCHECKED)
    head = jnp.exp(head - peaks[:, None])
    chunks = jnp.exp(chunks - gather(peaks, side.owner)[:, None])
    return jnp.log(add_chunks(head.sum(1), chunks.sum(1), side)) + peaks


_differentiable_log_sum = jax.custom_jvp(_log_sum, nondiff_argnums=(3, 4))


def _at_links(tensor: Tensor, vectors: Vectors, position: int) -> Tables:
    """Return, for each place in one axis's tables, the sum of the vectors' entries at its link."""
    (axis, weights), others = tensor.along(position), without(vectors, position)
    own = vectors[position]
    totals = [jnp.zeros_like(table) for table in weights]
    if own is not None:
        totals = [totals[0] + own[:, None], totals[1] + gather(own, axis.side.owner)[:, None]]
    for vector, tables in zip(others, axis.others, strict=True):
        if vector is not None:
            totals = [t + gather(vector, table) for t, table in zip(totals, tables, strict=True)]
    return totals[0], totals[1]


@partial(_differentiable_log_sum.defjvp, symbolic_zeros=True)
def _jvp(
    onto: int, square: bool, primals: tuple[Any, ...], tangents: tuple[Any, ...]
) -> tuple[Any, Any]:
    """A sum's logarithm moves by the mean move of its terms' logarithms, weighted by their shares.

    The shares are a tensor of their own, whose entries are at most 1 at any range.
    """
    tensor, logs, underflows = primals
    sums, scale = _differentiable_log_sum(tensor, logs, underflows, onto, square)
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
