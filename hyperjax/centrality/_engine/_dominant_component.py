"""Finding the dominant component of a homogeneous map, while the iteration runs.

For any positive x, a component's eigenvalue lies between the least and the greatest growth of its
entries in one step (Collatz and Wielandt). A component is out as soon as its greatest growth falls
short of a lower bound on the largest eigenvalue. On most data one or two steps leave a single
component. If several remain when every entry grows alike, they are tied.
"""

from typing import Any, NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from hyperjax._utilities import UNCHECKED, batched_cond, reduce_together
from hyperjax.solvers import Status

_LEAST_GROWTH = -100  # stands, in a mean, for an entry that falls to 0
_DEVIATIONS = 30


class Candidates(NamedTuple):
    alive: Bool[Array, " n"]
    num_candidates: Int[Array, ""]  # the components still in; 1 once there is nothing to decide
    tied: Bool[Array, ""]


def resolution(x: Array) -> float:
    """The least difference between two growths that rounding does not explain."""
    return float(jnp.finfo(x.dtype).eps) ** 0.75


def eliminate(
    contest: Candidates,
    labels: Int[Array, " n"],
    before: Float[Array, " n"],
    after: Float[Array, " n"],
    weights: Float[Array, " n"],
    accuracy: Float[Array, ""] | float,
    power: Float[Array, ""] | float | None,
    slack: Float[Array, ""] | None = None,
) -> Candidates:
    """Eliminate the components that one step, on logarithms, shows to be beaten.

    Args:
        labels: Each entry's component, as the position of one of its entries.
        weights: Entries of weight 0 only receive, and take no part.
        accuracy: Growths this close, among the large entries, count as equal.
        power: The mean growth under weights · x^power must not exceed the largest eigenvalue,
            as a Rayleigh quotient does not. With None, a mean counts only as the growths agree.
        slack: For a map that depends on its own eigenvalue, and grows by 0 at the solution: how
            many times faster one component's growth can change with that than another's.
    """

    def decide() -> Candidates:
        taking_part = contest.alive & (weights > 0) & (jnp.maximum(before, after) > -jnp.inf)
        growth = after - before

        def greatest(values: Array) -> Array:
            values = jnp.where(taking_part, values, -jnp.inf)
            return jnp.full_like(values, -jnp.inf).at[labels].max(values, **UNCHECKED)

        upper, lower = greatest(growth), -greatest(-growth)

        shares = weights * jnp.exp((1 if power is None else power) * (before - jnp.max(before)))
        shares = jnp.where(taking_part, shares, 0)

        def mean_of(values: Array) -> Array:
            return jnp.sum(jnp.where(shares > 0, shares * values, 0)) / jnp.sum(shares)

        mean = mean_of(bounded := jnp.maximum(growth, _LEAST_GROWTH))
        if power is None:
            mean -= _DEVIATIONS * mean_of(abs(bounded - mean))
        best_lower, depth = reduce_together(
            maxima=[
                jnp.where(lower < jnp.inf, lower, -jnp.inf),
                jnp.where(taking_part & (before > -jnp.inf), -before, 0),
            ]
        )
        best = jnp.fmax(mean, best_lower)
        if slack is not None:
            best = jnp.minimum(best * slack, best / slack)
        margin = accuracy * (1 + depth / 16)  # rounding grows with the size of a logarithm
        standing = (upper >= best - margin) & (upper > -jnp.inf)
        num_candidates, spread = reduce_together(
            sums=[standing.astype(jnp.int32)],
            maxima=[jnp.where(standing, jnp.maximum(upper - best, best - lower), 0)],
        )
        alive = standing.at[labels].get(**UNCHECKED) | (weights == 0)
        return Candidates(alive, num_candidates, (num_candidates > 1) & (spread <= 2 * margin))

    return batched_cond((contest.num_candidates > 1) & ~contest.tied, decide, contest)


def explain_tie(status: Status, num_candidates: Any, remedies: str) -> str | None:
    """The message for a solve that ended with several components still in."""
    if num_candidates <= 1:
        return None
    how = "tie for" if status == Status.TIE else "are too close to tell apart, and may tie for"
    first = "Raise max_iter; or solve" if status == Status.MAX_ITER else "Solve"
    return (
        f"{num_candidates:,} components {how} the largest eigenvalue, so there is no single answer. "
        f"{first} one of them, such as the network's largest_component(); {remedies}or break the "
        "tie with weights."
    )
