"""Finding the dominant component of a homogeneous map, while the iteration runs.

For any positive x, a component's eigenvalue lies between the least and the greatest growth of its
entries in one step (Collatz and Wielandt). A component is out as soon as its greatest growth falls
short of a lower bound on the largest eigenvalue. On most data one or two steps leave a single
component. If several remain when every entry grows alike, they are tied.
"""

from typing import NamedTuple

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Float, Int


class Contest(NamedTuple):
    labels: Int[Array, " n"]  # each entry's component
    alive: Bool[Array, " n"]
    rivals: Int[Array, ""]  # the components still in; 1 once there is nothing to decide
    tied: Bool[Array, ""]


def open_contest(labels: Int[Array, " n"], needed: Bool[Array, ""]) -> Contest:
    rivals = jnp.where(needed, len(labels), 1).astype(jnp.int32)
    return Contest(labels, jnp.ones(len(labels), bool), rivals, jnp.bool_(False))


def judge(
    contest: Contest,
    before: Float[Array, " n"],
    after: Float[Array, " n"],
    weights: Float[Array, " n"],
    power: Float[Array, ""],
    accuracy: Float[Array, ""],
) -> Contest:
    """Eliminate the components that one step, on logarithms, shows to be beaten.

    Args:
        weights: Entries of weight 0 only receive, and take no part.
        power: The mean growth under weights · x^power must not exceed the largest eigenvalue,
            as a Rayleigh quotient does not.
        accuracy: Growths this close, among the large entries, count as equal.
    """

    def decide() -> Contest:
        taking_part = contest.alive & (weights > 0) & (after > -jnp.inf)
        measured = taking_part & (before > -jnp.inf)
        growth = after - before
        nothing = jnp.full((len(growth), 2), -jnp.inf, growth.dtype)
        both_signs = jnp.where(taking_part[:, None], jnp.stack([growth, -growth], 1), nothing)
        bounds = nothing.at[contest.labels].max(both_signs)
        upper, lower = bounds[:, 0], jnp.where(bounds[:, 1] == -jnp.inf, -jnp.inf, -bounds[:, 1])

        shares = jnp.where(measured, weights * jnp.exp(power * (before - jnp.max(before))), 0)
        mean = jnp.sum(shares * jnp.where(measured, growth, 0)) / jnp.sum(shares)
        # Rounding grows with the size of a logarithm.
        margin = accuracy * (1 + jnp.max(jnp.where(measured, -before, 0)) / 16)
        best = jnp.fmax(mean, jnp.max(jnp.where(lower < jnp.inf, lower, -jnp.inf)))
        standing = (upper >= best - margin) & (upper > -jnp.inf)
        spread = jnp.max(jnp.where(standing, jnp.maximum(upper - best, best - lower), 0))
        rivals = jnp.sum(standing, dtype=jnp.int32)
        alive = standing[contest.labels] | (weights == 0)
        return Contest(contest.labels, alive, rivals, (rivals > 1) & (spread <= 2 * margin))

    return lax.cond(contest.rivals > 1, decide, lambda: contest)
