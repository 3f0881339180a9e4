"""Finding the dominant component of a homogeneous map, while the iteration runs.

For any positive x, a component's eigenvalue lies between the least and the greatest growth of its
entries in one step (Collatz and Wielandt). A component is out as soon as its greatest growth falls
short of a lower bound on the largest eigenvalue. On most data one or two steps leave a single
component. If several remain when every entry grows alike, they are tied.
"""

from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Array, Bool, Int

from hyperjax._kernels import Arcs, Reach, gather, highest_upstream, scatter_max
from hyperjax._utilities import (
    array_module,
    jit_off_host,
    reduce_together,
    select,
    update_if,
)
from hyperjax.centrality._engine._method import Dominance
from hyperjax.solvers import RUNNING, Status

_LEAST_GROWTH = -100  # stands, in a mean, for an entry that falls to 0
_DEVIATIONS = 30


class Candidates(NamedTuple):
    """The components that may still have the largest eigenvalue."""

    alive: Bool[Array, " n"]
    number: Int[Array, ""]  # 1 once there is nothing to decide
    tied: Bool[Array, ""]


class Stage(NamedTuple):
    """With directed links, one solve finds the dominant component and a second gives the scores."""

    seeds: Bool[Array, " n"]  # where the iterate starts above 0
    num_candidates: Int[Array, ""]  # 1 if the dominant component is known, and otherwise more
    on_decision: Int[Array, ""]  # the status once it is known: CONVERGED ends the first solve
    status: Int[Array, ""]  # how the first solve failed, or RUNNING


def is_contested(reach: Reach) -> Any:
    """Return whether more than one component has a cycle."""
    xp = array_module(reach)
    labels, cyclic = xp.asarray(reach.components), xp.asarray(reach.cyclic)
    highest, least = reduce_together(
        maxima=[xp.where(cyclic, each, -len(labels)) for each in (labels, -labels)]
    )
    return highest > -least


def eliminate(
    old: Candidates,
    labels: Int[Array, " n"],
    before: Array,
    after: Array,
    bounds: Dominance,
    resolution: float,
) -> Candidates:
    """Eliminate the components that one step, on logarithms, shows to be beaten.

    `labels` gives each entry's component, as the position of one of its entries. Eigenvalues tie
    if they differ by less than the `resolution` of the stored weights, or by rounding.
    """
    xp, (weights, power, slack, rounding, inexactness) = array_module(after), bounds
    taking_part = old.alive & (weights > 0) & (xp.maximum(before, after) > -np.inf)
    growth = after - before

    def greatest(values: Array) -> Array:
        values = xp.where(taking_part, values, -np.inf)
        return scatter_max(xp.full_like(values, -np.inf), labels, values)

    upper, lower = greatest(growth), -greatest(-growth)
    shares = weights * xp.exp((1 if power is None else power) * (before - xp.max(before)))
    shares, bounded = xp.where(taking_part, shares, 0), xp.fmax(growth, _LEAST_GROWTH)

    def mean_of(values: Array) -> Array:
        return xp.sum(xp.where(shares > 0, shares * values, 0)) / xp.sum(shares)

    mean = mean_of(bounded)
    if power is None:
        mean -= _DEVIATIONS * mean_of(abs(bounded - mean))
    best_lower, depth = reduce_together(
        maxima=[
            xp.where(lower < np.inf, lower, -np.inf),
            xp.where(taking_part & (before > -np.inf), -before, 0),
        ]
    )
    best = xp.fmax(mean, best_lower)
    if slack is not None:
        best = xp.minimum(best * slack, best / slack)

    # Rounding grows with the size of a logarithm.
    resolution = max(np.finfo(after.dtype).eps ** 0.75, resolution)
    margin = (resolution * rounding + 16 * inexactness) * (1 + depth / 16)
    standing = (upper >= best - margin) & (upper > -np.inf)
    number, spread = reduce_together(
        sums=[standing.astype(np.int32)],
        maxima=[xp.where(standing, xp.maximum(upper - best, best - lower), 0)],
    )
    alive = gather(standing, labels) | (weights == 0)
    return Candidates(alive, xp.int32(number), (number > 1) & (spread <= 2 * margin))


@jit_off_host
def second_stage(
    labels: Array, weights: Any, arcs: Arcs, logs: Array, num_candidates: Array, status: Array
) -> Stage:
    """Return the stage that gives the scores, from the end of the one that compared components.

    If one component that ties reaches another, it scores 0 beside that one, and so drops out.
    """
    xp = array_module(labels)

    def drop_upstream(state: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
        seeds = state[0]
        final = tied = seeds & (weights > 0)
        for marks in labels, len(labels) - labels:
            final = final & (highest_upstream(xp.where(tied, marks, -1), arcs.reversed()) == marks)
        number = xp.sum(scatter_max(xp.zeros_like(final), labels, final), dtype=np.int32)
        return (
            seeds & (final | ~tied),
            number,
            xp.int32(select(number > 1, Status.TIE, Status.CONVERGED)),
        )

    state = logs > -np.inf, num_candidates, status
    seeds, num_candidates, status = update_if(status == Status.TIE, drop_upstream, state)
    running = xp.int32(RUNNING)
    return Stage(
        seeds, num_candidates, running, select(status == Status.CONVERGED, running, status)
    )


def explain_tie(status: Status, number: Any, remedy: str) -> str | None:
    """Return the message for a solve that ended with several components still in."""
    if number <= 1:
        return None
    how = "tie for" if status == Status.TIE else "are too close to tell apart, and may tie for"
    first = "Raise max_iter; or solve" if status == Status.MAX_ITER else "Solve"
    return (
        f"{number:,} components {how} the largest eigenvalue, so there is no single answer. "
        f"{first} one of them, such as the network's largest_component(); {remedy}or break the "
        "tie with weights."
    )
