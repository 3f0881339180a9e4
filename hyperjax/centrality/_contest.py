"""Finding the dominant component of a homogeneous map, while the iteration runs.

For any positive x, a component's eigenvalue lies between the least and the greatest growth of its
entries in one step (Collatz and Wielandt). A component is out as soon as its greatest growth falls
short of a lower bound on the largest eigenvalue. On most data one or two steps leave a single
component. If several remain when every entry grows alike, they are tied.
"""

from typing import NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from hyperjax._arrays import UNCHECKED, only_if, reduce_together


class Contest(NamedTuple):
    alive: Bool[Array, " n"]
    rivals: Int[Array, ""]  # the components still in; 1 once there is nothing to decide
    tied: Bool[Array, ""]


def judge(
    contest: Contest,
    labels: Int[Array, " n"],
    before: Float[Array, " n"],
    after: Float[Array, " n"],
    weights: Float[Array, " n"],
    power: Float[Array, ""],
    accuracy: Float[Array, ""],
) -> Contest:
    """Eliminate the components that one step, on logarithms, shows to be beaten.

    Args:
        labels: Each entry's component, as the position of one of its entries.
        weights: Entries of weight 0 only receive, and take no part.
        power: The mean growth under weights · x^power must not exceed the largest eigenvalue,
            as a Rayleigh quotient does not.
        accuracy: Growths this close, among the large entries, count as equal.
    """

    def decide() -> Contest:
        taking_part = contest.alive & (weights > 0) & (after > -jnp.inf)
        growth = after - before

        def greatest(values: Array) -> Array:
            values = jnp.where(taking_part, values, -jnp.inf)
            return jnp.full_like(values, -jnp.inf).at[labels].max(values, **UNCHECKED)

        upper, lower = greatest(growth), -greatest(-growth)

        shares = jnp.where(taking_part, weights * jnp.exp(power * (before - jnp.max(before))), 0)
        mean = jnp.sum(jnp.where(shares > 0, shares * growth, 0)) / jnp.sum(shares)
        best_lower, depth = reduce_together(
            maxima=[
                jnp.where(lower < jnp.inf, lower, -jnp.inf),
                jnp.where(taking_part & (before > -jnp.inf), -before, 0),
            ]
        )
        best = jnp.fmax(mean, best_lower)
        margin = accuracy * (1 + depth / 16)  # rounding grows with the size of a logarithm
        standing = (upper >= best - margin) & (upper > -jnp.inf)
        rivals, spread = reduce_together(
            sums=[standing.astype(jnp.int32)],
            maxima=[jnp.where(standing, jnp.maximum(upper - best, best - lower), 0)],
        )
        alive = standing.at[labels].get(**UNCHECKED) | (weights == 0)
        return Contest(alive, rivals, (rivals > 1) & (spread <= 2 * margin))

    return only_if(contest.rivals > 1, decide, contest)
