"""Sums across the incidences, of terms that span more than the range of a float."""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from equinox.internal import unvmap_any
from jax import lax
from jax.custom_derivatives import SymbolicZero
from jaxtyping import Array, Float

from hyperjax._kernels._sums import LARGEST_EXPONENT, incident_max, incident_sum
from hyperjax._kernels._tables import NeighbourTable
from hyperjax._kernels._weights import Weights
from hyperjax._utilities import log, reduce_together, safe_log


def incident_log_sum(
    logs: Float[Array, " s"],
    weights: Weights,
    source: NeighbourTable,
    target: NeighbourTable,
    negligible: Float[Array, ""] | float = -jnp.inf,
) -> tuple[Float[Array, " t"], Float[Array, ""]]:
    """For each target, log Σ weights · exp(logs) over its sources.

    The result comes as a vector and a common offset, which keeps the vector small and so precise.
    One scale serves all the sums when it can. When that could lose a term that is within
    `negligible` of the largest logarithm, each target gets its own scale, at some 3 times the cost.
    """
    present = (weights.values > 0) & (logs > -jnp.inf)
    top, depth = reduce_together(
        maxima=[jnp.where(present, logs, -jnp.inf), jnp.where(present, -logs, -jnp.inf)]
    )
    smallest, largest = lax.stop_gradient(weights.extent)
    lowest = jnp.maximum(-depth - top, negligible) + jnp.log(smallest / largest)
    # A whole batch takes one way, since `vmap` would otherwise run both.
    underflows = unvmap_any(lowest < np.log(jnp.finfo(logs.dtype).tiny) - 1)
    sums, unit = _log_sum(logs - top, weights.values, largest, underflows, source, target)
    return sums, top + jnp.log(unit) + jnp.log(largest)


@jax.custom_jvp
def _log_sum(
    logs: Array,
    weights: Array,
    largest: Array,
    underflows: Array,
    source: NeighbourTable,
    target: NeighbourTable,
) -> tuple[Array, Array]:
    """The logarithms of the sums over `largest` · `unit`, and `unit`, which counts as constant."""

    def one_scale() -> tuple[Array, Array]:
        terms = weights / largest * jnp.exp(jnp.minimum(logs, LARGEST_EXPONENT))
        sums = incident_sum(terms, source, target)
        unit = jnp.max(sums)
        return safe_log(sums / unit), unit

    def many_scales() -> tuple[Array, Array]:
        shifts = logs + (log(weights) - jnp.log(largest))
        peaks = incident_max(shifts, source, target, float(jnp.finfo(logs.dtype).min))
        sums = incident_sum(jnp.ones_like(logs), source, target, (shifts, -peaks))
        return log(sums) + peaks, jnp.ones_like(largest)

    return lax.cond(underflows, many_scales, one_scale)


@partial(_log_sum.defjvp, symbolic_zeros=True)
def _jvp(primals: tuple[Any, ...], tangents: tuple[Any, ...]) -> tuple[Any, Any]:
    """d sums[j] = Σ exp(logs[i] − sums[j]) (weights[i] d logs[i] + d weights[i]), up to the scale.

    Each exponential is split in three: a factor for the source, a constant that the kernel forms
    when one scale will not do, and a factor for the target.
    """
    logs, weights, largest, underflows, source, target = primals
    sums, unit = _log_sum(*primals)

    def factor(exponents: Array, alive: Array) -> tuple[Array, Array]:
        exponents = jnp.where(alive, exponents, 0)
        shifts = lax.stop_gradient(exponents)
        exponents -= jnp.where(underflows, shifts, 0)
        return jnp.where(alive, jnp.exp(exponents), 0), shifts

    before, shifts = factor(jnp.minimum(logs, LARGEST_EXPONENT), logs > -jnp.inf)
    after, own_shifts = factor(-sums, sums > -jnp.inf)
    sizes = lax.stop_gradient(jnp.where(underflows & (weights > 0), weights, largest))
    before /= sizes
    terms = sum(
        coefficient * tangent
        for coefficient, tangent in zip((before * weights, before), tangents, strict=False)
        if not isinstance(tangent, SymbolicZero)
    ) + jnp.zeros_like(logs)

    def scaled(terms: Array) -> Array:
        both = shifts + (log(sizes) - jnp.log(largest)), own_shifts
        return incident_sum(terms, source, target, both)

    totals = lax.cond(underflows, scaled, lambda terms: incident_sum(terms, source, target), terms)
    return (sums, unit), (after / unit * totals, jnp.zeros_like(unit))
