"""One half of the node and edge equations: outer(Σ weight · inner(score)), on logarithms."""

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Float

from hyperjax._arrays import safe_log
from hyperjax.centrality._maps import Exp, Function, Log, Power
from hyperjax.networks._incidences import Side
from hyperjax.networks._kernels import Weights, incident_log_sum, incident_sum

_LOG_OF_ZERO = -1e9  # finite, so that a weight of 0 cancels it


def half_step(
    logs: Float[Array, " s"],
    counted: Bool[Array, " s"],
    weights: Weights,
    inner: Power | Log | Function,
    outer: Power | Exp | Function,
    source: Side,
    target: Side,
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
        sums, offset = incident_log_sum(_raise(logs, inner), weights, source, target, floor)
        return _raise(sums, outer), outer.exponent * offset

    logs = logs - log_total(logs, counted)
    if isinstance(inner, Power):
        terms = jnp.exp(_raise(jnp.minimum(logs, 40), inner))
    else:
        terms = logs if isinstance(inner, Log) else inner(jnp.exp(jnp.minimum(logs, 40)))
    sums = incident_sum(weights.values * jnp.maximum(terms, _LOG_OF_ZERO), source, target)
    no_offset = jnp.zeros((), sums.dtype)
    if isinstance(outer, Power):
        return _raise(safe_log(sums), outer), no_offset
    return (sums if isinstance(outer, Exp) else safe_log(outer(sums))), no_offset


def scale_degree(inner: Power | Log | Function, outer: Power | Exp | Function) -> Array | float:
    """Scaling the sources' scores by c scales the result of `half_step` by c to this power."""
    if isinstance(inner, Power) and isinstance(outer, Power):
        return inner.exponent * outer.exponent
    return 0.0


def log_total(logs: Float[Array, " n"], counted: Bool[Array, " n"]) -> Float[Array, ""]:
    """log Σ exp(logs) over the counted entries."""
    logs = jnp.where(counted, logs, -jnp.inf)
    top = jnp.max(lax.stop_gradient(logs))
    return top + jnp.log(jnp.sum(jnp.exp(logs - top)))


def _raise(logs: Float[Array, " n"], power: Power) -> Float[Array, " n"]:
    zero = logs == -jnp.inf
    return jnp.where(zero, -jnp.inf, power.exponent * jnp.where(zero, 0, logs))
