"""Sums across the incidences, of terms that span more than the range of a float."""

from typing import Any

import numpy as np
from jaxtyping import Array, Float

from hyperjax._kernels._sums import LARGEST_EXPONENT, incident_max, incident_sum
from hyperjax._kernels._tables import NeighbourTable
from hyperjax._kernels._weights import Weights
from hyperjax._kernels._wide import Wide
from hyperjax._utilities import array_module, branch, finite_span, frozen, safe_log


def incident_log_sum(
    vector: Wide,
    weights: Weights,
    source: NeighbourTable,
    target: NeighbourTable,
    negligible: Any = -np.inf,
) -> Wide:
    """Return, for each target, Σ weights · vector over its sources.

    One scale serves all the sums when it can. When that could lose a term whose logarithm is within
    `negligible` of the largest, each target gets its own scale, at some 3 times the cost.
    """
    logs, (smallest, largest) = vector.logs, weights.range
    xp, present = array_module(logs), weights.values > 0
    top, depth = finite_span(logs, present)
    lowest = xp.maximum(-depth, negligible) + xp.log(smallest / largest)

    def one_scale() -> tuple[Array, Array]:
        terms = weights.relative * xp.exp(xp.minimum(logs - top, LARGEST_EXPONENT))
        sums = incident_sum(terms, source, target)
        unit = xp.max(frozen(sums))
        return safe_log(sums / unit), xp.log(unit)

    def many_scales() -> tuple[Array, Array]:
        # An absent source keeps a size, so that its weight has the derivative of adding it.
        sizes = xp.where(present, frozen(weights.values), largest)
        terms = logs - top + (xp.log(sizes) - xp.log(largest))
        sums = incident_logsumexp(terms, source, target, weights.values / sizes)
        return sums, xp.zeros_like(top)

    sums, scale = branch(lowest < np.log(np.finfo(logs.dtype).tiny) - 1, many_scales, one_scale)
    return Wide(sums, vector.offset + top + scale + xp.log(largest))


def incident_logsumexp(
    logs: Float[Array, "... s"], source: NeighbourTable, target: NeighbourTable, factors: Any = 1
) -> Float[Array, "... t"]:
    """Return, for each target, log Σ factors · exp(logs), scaled by its own largest term.

    The factors are 0 or 1, and may have derivatives.
    """
    xp, shifts = array_module(logs), frozen(logs)
    least = float(np.finfo(logs.dtype).min)
    peaks = incident_max(xp.where(factors > 0, shifts, -np.inf), source, target, least)
    # These equal the factors, and carry the derivatives of the logarithms past the constant shifts.
    terms = factors * xp.exp(xp.where(xp.isfinite(shifts), logs - shifts, 0))
    return safe_log(incident_sum(terms, source, target, (shifts, -peaks))) + peaks
