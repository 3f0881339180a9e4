"""One sweep of Louvain's moves, which Python interprets until numba is worth waiting for."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
lazy import numba
lazy from numba.extending import register_jitable

type Arrays = tuple[np.ndarray, ...]

IN_CACHE = 8192  # about this many nodes fit in the cache, with their edges
_AHEAD = 16  # the edges of this many nodes are prefetched together
_TIE = 1e-10  # a move must gain this share of its terms, which rounding cannot do
_WIDE = 128  # in the projection, an edge with more members is not scanned once for each of them
_NOMINEES = 16  # how many groups a node's wide edges propose
_LOOKUP = 8  # a look-up in a dictionary costs about as much as scanning this many members
_SMALL, _PATIENCE = 8000, 120_000  # the most work to interpret: of one level, and in all
_interpreted = 0


def kernels(work: int) -> tuple[Callable[..., Any], Callable[..., Any]]:
    """Return `edge_records` and `sweep` for a level whose sweep takes this many steps.

    numba takes seconds to compile them, and half a second to load them. So they are interpreted
    until that has cost about a second, or a large level comes. The moves are the same either way.
    """
    global _interpreted
    _interpreted += work if work <= _SMALL else _PATIENCE
    if _interpreted >= _PATIENCE:
        return _compiled_kernels()
    return edge_records, np.errstate(all="ignore")(sweep)


@cache
def _compiled_kernels() -> tuple[Callable[..., Any], Callable[..., Any]]:
    for helper in _fetch, _growth:
        register_jitable(error_model="numpy")(helper)
    return compiled(edge_records), compiled(sweep)


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function with numba, and cache it on disk where that is possible."""
    try:
        return numba.njit(function, cache=True, nogil=True, error_model="numpy")
    except RuntimeError:  # neither the package's folder nor the user's cache can be written
        return numba.njit(function, nogil=True, error_model="numpy")


def edge_records(labels: np.ndarray, weights: np.ndarray, columns: Arrays) -> np.ndarray:
    """Return a row for each edge with all that a move needs, so that it reads one cache line.

    A row has the sums of the members' labels and of their squares, which tell at once whether they
    are all equal; the edge's size less 1; and the bits of its weight.
    """
    offsets, members, _ = columns
    records = np.empty((len(weights), 4), np.int64)
    for edge, bits in enumerate(weights.view(np.int64)):
        total, squares = 0, 0
        for at in range(offsets[edge], offsets[edge + 1]):
            label = int(labels[members[at]])
            total, squares = total + label, squares + label**2
        records[edge] = total, squares, np.int64(offsets[edge + 1] - offsets[edge]) - 1, bits
    return records


def sweep(
    visits: np.ndarray,
    labels: np.ndarray,
    records: np.ndarray,
    shares: np.ndarray,
    weights: np.ndarray,
    rows: Arrays,
    columns: Arrays,
    penalty: Arrays,
    others: np.ndarray,
    pairwise: bool,
    may_open: bool,
) -> np.ndarray:
    """Move each visited node to the group that lowers Q most, and mark those that a move touched.

    A node's *link* to a group is the weight that it uncuts by being there: that of its pairs in
    the group if `pairwise`, and otherwise that of the edges whose other members are all in it.
    It tries the groups that it has links to, `others`, and if `may_open` an empty one.
    Unless `pairwise`, it reads `edge_records`, and keeps them up to date.
    """
    starts, edges, counts = rows
    offsets, members, copies = columns
    n = len(labels)
    volumes, populations = np.zeros(n), np.zeros(n, np.int64)
    for node in range(n):
        volumes[labels[node]] += shares[node]
        populations[labels[node]] += 1
    vacant, num_vacant = np.empty(n, np.int64), 0
    for group in range(n):
        vacant[num_vacant] = group
        num_vacant += populations[group] == 0

    sums, squares, rests = records[:, 0], records[:, 1], records[:, 2]
    costs = records.view(np.float64)[:, 3]
    tallies = {-1: 0.0}  # the members that each wide edge has in each group
    for edge in range(len(weights) if pairwise else 0):
        if offsets[edge + 1] - offsets[edge] > _WIDE:
            for at in range(offsets[edge], offsets[edge + 1]):
                key = edge * n + labels[members[at]]
                tallies[key] = tallies.get(key, 0.0) + copies[at]

    touched, stirred = np.zeros(n, np.bool_), np.zeros(len(weights), np.bool_)
    links, tried, seen_by = np.zeros(n + 1), np.empty(n + 1, np.uint32), np.full(n, -1, np.int32)
    wide = np.empty(len(weights), np.int64)

    def add_link(node: int, group: int, weight: float, num_tried: int) -> int:
        # This has no branch to mispredict, and its unsigned indices need no wrapping around.
        at = np.uint32(group)
        new = seen_by[at] != node
        seen_by[at], links[at], tried[np.uint32(num_tried)] = node, links[at] * ~new + weight, at
        return num_tried + new

    for turn, node in enumerate(visits):
        if n > IN_CACHE and turn % _AHEAD == 0:  # the result is stored only so that it is computed
            links[n] = _fetch(visits[turn : turn + _AHEAD], labels, records, weights, rows, columns)
        own, share = labels[node], shares[node]
        num_tried, num_wide, scale = add_link(node, own, 0.0, 0), 0, 0.0
        for place in range(starts[node], starts[node + 1]):
            edge = edges[place]
            if not pairwise:
                rest, weight = rests[edge], costs[edge]
                group = (sums[edge] - own) // rest
                if group * rest == sums[edge] - own and rest * group**2 == squares[edge] - own**2:
                    num_tried = add_link(node, group, weight, num_tried)
                    scale += abs(weight)
            elif offsets[edge + 1] - offsets[edge] > _WIDE:
                wide[num_wide] = place
                num_wide += 1
            else:
                weight = weights[edge] * counts[place]
                for at in range(offsets[edge], offsets[edge + 1]):
                    link = weight * copies[at] * (members[at] != node)
                    num_tried = add_link(node, labels[members[at]], link, num_tried)

        # Wide edges propose the groups of a few members, and then add their exact links.
        for draw in range(_NOMINEES if num_wide else 0):
            edge = edges[wide[(node + draw * 7919) % num_wide]]
            choices = members[offsets[edge] : offsets[edge + 1]]
            member = choices[(node * 40503 + draw * 7919) % len(choices)]
            num_tried = add_link(node, labels[member], 0.0, num_tried)
        for place in wide[:num_wide]:
            edge = edges[place]
            weight = weights[edge] * counts[place]
            if _LOOKUP * num_tried < offsets[edge + 1] - offsets[edge]:
                for group in tried[:num_tried]:
                    tally = tallies.get(edge * n + group, 0.0)
                    links[group] += weight * (tally - counts[place] * (group == own))
            else:  # links to groups that are not tried go unread
                for at in range(offsets[edge], offsets[edge + 1]):
                    links[labels[members[at]]] += weight * copies[at] * (members[at] != node)

        for group in others:
            if populations[group]:
                num_tried = add_link(node, group, 0.0, num_tried)
        if may_open and populations[own] > 1:
            num_tried = add_link(node, vacant[num_vacant - 1], 0.0, num_tried)
        remaining = max(volumes[own] - share, 0.0) if populations[own] > 1 else 0.0
        cost, size = _growth(remaining, share, penalty)
        best, gain, scale = own, links[own] - cost, scale + size + abs(links[own])
        # `others` is empty only if the penalty is convex, and then an empty group costs least.
        least = -np.inf if len(others) else _growth(0.0, share, penalty)[0]
        for group in tried[1:num_tried]:
            if links[group] - least > gain:
                cost, size = _growth(volumes[group], share, penalty)
                if links[group] - cost > gain + _TIE * (scale + size):
                    best, gain = group, links[group] - cost
        if best == own:
            continue

        labels[node], touched[node] = best, True
        num_vacant -= populations[best] == 0
        volumes[own], volumes[best] = remaining, volumes[best] + share
        populations[own], populations[best] = populations[own] - 1, populations[best] + 1
        if populations[own] == 0:
            vacant[num_vacant] = own
            num_vacant += 1
        for place in range(starts[node], starts[node + 1]):
            stirred[edges[place]] = True
            if not pairwise:
                sums[edges[place]] += best - own
                squares[edges[place]] += best**2 - own**2
        for place in wide[:num_wide]:
            key = edges[place] * n
            tallies[key + own] -= counts[place]
            tallies[key + best] = tallies.get(key + best, 0.0) + counts[place]
    for each in np.flatnonzero(stirred):
        for at in range(offsets[each], offsets[each + 1]):
            touched[members[at]] = True
    return touched


def _fetch(
    nodes: np.ndarray,
    labels: np.ndarray,
    records: np.ndarray,
    weights: np.ndarray,
    rows: Arrays,
    columns: Arrays,
) -> float:
    """Bring these nodes' edges into the cache. Reads with no branch between them overlap."""
    (starts, edges, _), (offsets, members, copies), total = rows, columns, 0.0
    for node in nodes:
        for place in range(starts[node], starts[node + 1]):
            edge = edges[place]
            if len(records):
                total += records[edge, 0] + records[edge, 3]
            else:
                first, last = offsets[edge], offsets[edge + 1] - 1
                total += (
                    labels[members[first]] + labels[members[last]] + copies[first] + weights[edge]
                )
    return total


def _growth(before: float, share: float, penalty: Arrays) -> tuple[float, float]:
    """Return Σ_k δ_k ((before + share)^k − before^k), and the sum of its terms' magnitudes.

    It subtracts no powers, so that a light node keeps its digits beside a heavy group.
    """
    sizes, deltas, tails = penalty
    after = before + share
    k, low, high, difference, total, magnitude = 1.0, before, after, share, 0.0, 0.0
    for at in range(len(sizes)):
        gap = sizes[at] - k
        if gap == 1:
            down, up, step = before, after, share
        else:
            down, up = before**gap, after**gap
            step = -up * np.expm1(gap * np.log1p(-share / after))
        k, low, high, difference = (
            sizes[at],
            low * down,
            high * up,
            up * difference + low * step,
        )
        total += deltas[at] * difference
        magnitude += abs(deltas[at]) * difference
        if tails[at] * share * high <= 1e-3 * _TIE * magnitude:
            break
    return total, magnitude
