"""Finding parts of one component that barely touch, and whose eigenvalues may nearly tie.

No step of a solve shows how such parts should share the score. But a part that ties keeps about the
score that it started with, so it holds a high-scoring node. It is therefore enough to check that
the update's Markov chain leads from every high-scoring node to the highest. On well-connected data
that takes one to five products.
"""

from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Array, Bool

from hyperjax._kernels import Wide, gather, scatter_max, scrambled
from hyperjax._utilities import array_module, reduce_together, select, update_if, while_loop
from hyperjax.centrality._engine._chain import Chain

_LONG_SOLVE = 60
_SUNKEN = 1e-3  # of a typical score
_LONGEST_TO_SUNKEN = 300
_QUIET_ROUNDS = 16  # a round misses a difference with a chance below a half


class Mixing(NamedTuple):
    gain: Any  # about how many times the residual the error can be
    rivals: Any  # the positions of the highest entry, and of the high one furthest from it


class Search(NamedTuple):
    enough: Any  # the search ends once it has shown a time as short as this
    steps: Any  # about how long the solve has been
    tol: Any
    laziness: Any  # the chance of staying put, for a chain that may be periodic
    warm: Any  # whether the solve began from a user's start
    thorough: bool


def mixing(
    chain: Chain,
    logs: Array,
    image: Wide,
    counted: Bool[Array, " n"],
    suspects: Bool[Array, " n"],
    search: Search,
) -> Mixing:
    """Bound the time that the chain takes to mix among the high entries of those `counted`.

    If after k steps the least chance of being at the top is ρ times the mean chance, the time is
    about −k / log(1 − ρ). Parts that are exactly alike share the score however little they touch,
    so the top node's equals count as the top too. A search that is not thorough leaves those out,
    and so may give too long a time.

    A user's start can hide a rival among the low scores, so the chain must reach the `suspects`
    too. No further step would show the error of a very low one that it does not reach soon.
    """
    xp, (enough, steps, tol, laziness, warm, thorough) = array_module(logs), search
    scores = xp.where(counted, xp.exp(logs), 0)
    top, number = xp.argmax(scores), logs.dtype.type
    # A solve that took many steps may have moved a rival part way down.
    depth = xp.clip((steps / _LONG_SOLVE) ** 4, 1, 100)
    typical = xp.sum(scores * scores) / xp.sum(scores)
    high = (scores >= typical / (2 * depth)) | suspects & (logs > -np.inf)
    sunken = xp.any(high & (scores < _SUNKEN * typical))
    enough = select(sunken, xp.minimum(enough, _LONGEST_TO_SUNKEN), enough)
    average = chain.averaging(logs, image, warm if thorough else None)
    most_steps = 64 + 4 * steps
    count = xp.sum(high, dtype=logs.dtype)

    def walk(state: tuple[Any, ...]) -> tuple[Any, ...]:
        chances, taken, gain = state
        chances = (1 - laziness) * average(chances) + laziness * chances
        total, lack = reduce_together(
            sums=[xp.where(high, chances, 0)], maxima=[xp.where(high, -chances, -np.inf)]
        )
        decay = -xp.log1p(xp.maximum(count * lack / total, -0.99))
        time = select(decay > 0, (taken + 1) / decay, number(np.inf))
        return chances / total, taken + 1, xp.minimum(gain, time)

    def from_seeds(seeds: Array) -> Mixing:
        chances, _, gain = while_loop(
            lambda state: (state[2] > enough) & (state[1] < most_steps),
            walk,
            (seeds.astype(logs.dtype), number(0), number(np.inf)),
        )
        rival = xp.argmin(xp.where(high, chances, np.inf))
        gain = select(sunken & (gain > enough), number(np.inf), gain)
        return Mixing(gain, xp.stack([top, rival]).astype(np.int32))

    def with_equals(seeds: Array) -> Array:
        colours = refined_colours(chain, (0 * seeds).astype(np.uint32))
        return level & (colours == colours[top])

    def attempt(state: tuple[Any, ...]) -> tuple[Any, ...]:
        seeds, _, attempts = state
        return seeds, from_seeds(update_if(attempts > 0, with_equals, seeds)), attempts + 1

    alone = xp.arange(len(logs)) == top
    if not thorough:
        return from_seeds(alone)
    level = counted & (abs(logs - logs[top]) <= 2 * tol)
    most_attempts = xp.minimum(xp.sum(level, dtype=np.int32), 2)
    return while_loop(
        lambda state: (state[1].gain > enough) & (state[2] < most_attempts),
        attempt,
        (alone, Mixing(number(np.inf), xp.zeros(2, np.int32)), np.int32(0)),
    )[1]


def refined_colours(chain: Chain, colours: Any) -> Any:
    """Split the colours by each entry's signature until none splits any more.

    Entries that end with one colour are alike to the update, so they have the same score.
    """
    xp = array_module(colours)
    positions = xp.arange(len(colours), dtype=np.int32)

    def refine(state: tuple[Any, ...]) -> tuple[Any, ...]:
        old, rounds, quiet = state
        new = scrambled(scrambled(old) + chain.signature(old, rounds))
        # Compare each entry with one whose old colour fell in the same bucket.
        buckets = (old % np.uint32(len(old))).astype(np.int32)
        peers = gather(scatter_max(xp.zeros_like(positions), buckets, positions), buckets)
        split = xp.any((gather(old, peers) == old) & (gather(new, peers) != new))
        return new, rounds + np.uint32(1), select(split, np.int32(0), quiet + 1)

    first = colours, np.uint32(0), np.int32(0)
    return while_loop(lambda state: state[2] < _QUIET_ROUNDS, refine, first)[0]


def explain_near_tie(rivals: list[Any], on_host: bool, remedy: str) -> str:
    """Return the message for parts of one component that rounding cannot tell apart."""
    harder = "" if on_host else "call it plainly on an unsharded network, which tries harder; or "
    return (
        f"the parts around nodes {rivals[0]!r} and {rivals[1]!r} barely touch, and tie so nearly "
        "for the largest eigenvalue that rounding hides how they share the score. Give an edge of "
        f"one of them more weight; {remedy}or {harder}add an edge between those two nodes."
    )
