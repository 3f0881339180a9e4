"""Scores as logarithms. A score of exactly 0 is −∞, and has derivatives of 0."""

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Float

Logs = Float[Array, " n"]


def log_total(logs: Logs, counted: Bool[Array, " n"] | bool = True) -> Float[Array, ""]:
    """log Σ exp(logs) over the counted entries."""
    logs = jnp.where(counted, logs, -jnp.inf)
    top = jnp.max(lax.stop_gradient(logs))
    return top + jnp.log(jnp.sum(jnp.exp(logs - top)))


def top_at_zero(logs: Logs, kept: Bool[Array, " n"] | bool = True) -> tuple[Logs, Array]:
    top = jnp.max(logs := jnp.where(kept, logs, -jnp.inf))
    return logs - top, top


def raised(logs: Logs, exponent: Array | float) -> Logs:
    """Of the scores to this power. A score of 0 stays 0, whatever the power's sign."""
    zero = logs == -jnp.inf
    return jnp.where(zero, -jnp.inf, exponent * jnp.where(zero, 0, logs))
