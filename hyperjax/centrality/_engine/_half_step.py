"""One half of the node and edge equations: outer(Σ weight · inner(score)), on logarithms."""

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Float

from hyperjax._kernels import NeighbourTable, Weights, incident_log_sum, incident_sum
from hyperjax._utilities import safe_log
from hyperjax.centrality._engine._logs import log_total, raised
from hyperjax.centrality._maps import Exp, Inner, Log, Outer, Power

_LOG_OF_ZERO = -1e9  # finite, so that a weight of 0 cancels it
_LARGEST_LOG = 1.0  # only sources that are not counted can exceed a score of 1


def half_step(
    logs: Float[Array, " s"],
    counted: Bool[Array, " s"],
    weights: Weights,
    inner: Inner,
    outer: Outer,
    source: NeighbourTable,
    target: NeighbourTable,
    negligible: Float[Array, ""] | float,
) -> tuple[Float[Array, " t"], Float[Array, ""]]:
    """The logarithms of the targets' new scores, as a vector and a common offset.

    Args:
        logs: Of the sources' scores, at any scale.
        counted: The sources whose scores sum to 1.
        negligible: The logarithm of the smallest new score worth having, over the largest.
    """
    if isinstance(inner, Power) and isinstance(outer, Power):
        # Powers commute with scaling, so the scores can stay as they are.
        floor = lax.stop_gradient(negligible / outer.exponent)
        sums, offset = incident_log_sum(
            raised(logs, inner.exponent), weights, source, target, floor
        )
        return raised(sums, outer.exponent), outer.exponent * offset

    total, offset = log_total(logs, counted), jnp.zeros((), logs.dtype)
    if isinstance(inner, Log):
        # Σ w (log − total), kept apart from the part that all targets share. With that part in it,
        # the sum would be large, and lose digits that its exponential needs.
        sums = incident_sum(weights.values * jnp.maximum(logs, _LOG_OF_ZERO), source, target)
        sums, shared = sums - total * inner.extra_weights, -total * inner.least_weight
        if isinstance(outer, Exp):
            return sums, shared
        sums += shared
    else:
        logs = jnp.minimum(logs - total, _LARGEST_LOG)
        terms = (
            jnp.exp(raised(logs, inner.exponent))
            if isinstance(inner, Power)
            else inner(jnp.exp(logs))
        )
        sums = incident_sum(weights.values * jnp.maximum(terms, _LOG_OF_ZERO), source, target)
    if isinstance(outer, Power):
        return raised(safe_log(sums), outer.exponent), offset
    return (sums if isinstance(outer, Exp) else safe_log(outer(sums))), offset


def prepare(
    inner: Inner, weights: Weights, source: NeighbourTable, target: NeighbourTable
) -> Inner:
    """For a logarithm: each target's total weight, as the least of them and the extra."""
    if not isinstance(inner, Log):
        return inner
    if inner.size is not None:
        return Log(inner.size, inner.size, 0)
    totals = incident_sum(weights.values, source, target)
    least = jnp.min(lax.stop_gradient(jnp.where(totals > 0, totals, jnp.inf)))
    return Log(None, least, totals - least)


def scale_degree(inner: Inner, outer: Outer) -> Array | float:
    """Scaling the sources' scores by c scales the result of `half_step` by c to this power."""
    if isinstance(inner, Power) and isinstance(outer, Power):
        return inner.exponent * outer.exponent
    return 0.0
