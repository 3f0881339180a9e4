"""Drawing an edge's distinct members from given groups, in proportion to θ."""

from itertools import combinations, pairwise

import numpy as np

from hyperjax.blockmodel._sampling._categorical import label_type

_BLOCK = 2**15  # members drawn together, so that the work stays in cache
_ROUNDS = 16  # rounds that redraw all edges' repeats, before the rest are done edge by edge
_NARROW = 4  # up to this size, exchanges between columns beat sorting each row


class Groups:
    """The nodes that can be members, sorted by group, and within a group by decreasing θ.

    A node's place is its position in that order. Members are drawn with replacement, and repeats
    are drawn again, which is the same as drawing each in turn from the nodes that are left.
    """

    def __init__(self, labels: np.ndarray, count: int, theta: np.ndarray | None) -> None:
        self.uniform = theta is None
        if theta is None:
            theta, nodes = np.ones(len(labels)), np.arange(len(labels))
        else:
            nodes = np.argsort(-theta, kind="stable")[: np.count_nonzero(theta)]
        nodes = nodes[np.argsort(labels[nodes].astype(label_type(count)), kind="stable")]
        self.nodes, self.labels, self.weights = nodes.astype(np.int32), labels[nodes], theta[nodes]
        self.starts = np.searchsorted(self.labels, np.arange(count + 1))
        self.spans = [slice(*ends) for ends in pairwise(self.starts)]
        self.places = np.empty(len(labels), np.int32)
        self.places[nodes] = np.arange(len(nodes))

    def shares(self) -> np.ndarray:
        """Return each group's share of θ. Every group must have a node whose θ is above 0."""
        for group in range(len(self.spans)):
            self._require(group, 1)
        return np.add.reduceat(self.weights, self.starts[:-1]) / self.weights.sum()

    def draw(self, rng: np.random.Generator, wanted: np.ndarray) -> np.ndarray:
        """Draw a node from each of the `wanted` groups, with replacement."""
        if not self.uniform:
            return self._draw_by_weight(rng, wanted)
        lengths = np.diff(self.starts).astype(float)
        for group in np.flatnonzero(lengths == 0).tolist():
            self._require(group, int((wanted == group).any()))
        members = np.empty(len(wanted), np.int32)
        for first in range(0, len(wanted), _BLOCK):
            groups = wanted[first : first + _BLOCK].astype(np.intp)
            ranks = (rng.random(len(groups)) * lengths[groups]).astype(np.intp)
            members[first : first + _BLOCK] = self.nodes[self.starts[groups] + ranks]
        return members

    def distinct(self, rng: np.random.Generator, edges: np.ndarray) -> np.ndarray:
        """Sort each row of members, and replace its repeats by other nodes of the same groups."""
        edges = _sorted_rows(edges)
        faulty = np.unique(np.nonzero(edges.T[1:] == edges.T[:-1])[1])
        if len(faulty):
            edges[faulty] = np.sort(self.nodes[self._repair(rng, self.places[edges[faulty]])])
        return edges

    def _draw_by_weight(self, rng: np.random.Generator, wanted: np.ndarray) -> np.ndarray:
        """Draw how often each node occurs, and shuffle. That beats a search for each member."""
        members, slots = np.empty(len(wanted), np.int32), np.argsort(wanted, kind="stable")
        later = np.arange(1, len(self.spans), dtype=wanted.dtype)
        by_group = np.split(slots, np.searchsorted(wanted, later, sorter=slots))
        for span, own in zip(self.spans, by_group, strict=True):
            chances = self.weights[span] / self.weights[span].sum()
            drawn = np.repeat(self.nodes[span], rng.multinomial(len(own), chances))
            rng.shuffle(drawn)
            members[own] = drawn
        return members

    def _repair(self, rng: np.random.Generator, edges: np.ndarray) -> np.ndarray:
        """Return the edges, given as rows of places, with every repeated member replaced."""
        edges.sort()
        groups = self.labels[edges]
        needs = _count_by_row(groups, len(self.spans)).max(0)
        for group, need in enumerate(needs):
            self._require(group, need)
        # The sums start from the smallest θ, so that rounding does not lose it beside the largest.
        tails = [np.cumsum(self.weights[span][::-1]) for span in self.spans]
        rows = np.arange(len(edges))
        for _ in range(_ROUNDS):
            edges[rows] = redrawn = self._redraw(rng, edges[rows], groups[rows], tails)
            if not len(rows := rows[_repeats(redrawn).any(1)]):
                break
        for row in rows:  # the edges that still have repeats take most of some group
            self._finish(rng, edges[row])
        return edges

    def _redraw(
        self,
        rng: np.random.Generator,
        edges: np.ndarray,
        groups: np.ndarray,
        tails: list[np.ndarray],
    ) -> np.ndarray:
        """Draw each repeated member once more, and return the sorted rows.

        If an edge already holds its group's first few nodes, the draw skips those. Otherwise a node
        with nearly all of θ would come up every time.
        """
        repeats = _repeats(edges)
        count = np.cumsum(~repeats, 1)
        rank = count - np.maximum.accumulate(np.where(_repeats(groups), 0, count), 1)
        leading = ~repeats & (edges - self.starts[groups] == rank)
        skipped = _count_by_row(np.where(leading, groups, len(tails)), len(tails) + 1)
        rows, columns = np.nonzero(repeats)
        wanted = groups[rows, columns]
        for group in np.unique(wanted):
            own, tail = wanted == group, tails[group]
            left = tail[-1 - skipped[rows[own], group]]
            from_end = np.searchsorted(tail, left * rng.random(len(left)))
            edges[rows[own], columns[own]] = self.starts[group + 1] - 1 - from_end
        return np.sort(edges)

    def _finish(self, rng: np.random.Generator, edge: np.ndarray) -> None:
        """Replace one edge's repeats in place, by Gumbel top-k sampling from the nodes it lacks."""
        repeats = _repeats(edge[None])[0]
        for group in np.unique(self.labels[edge[repeats]]):
            slots = np.flatnonzero(repeats & (self.labels[edge] == group))
            free = np.setdiff1d(np.arange(*self.starts[group : group + 2]), edge)
            keys = np.log(self.weights[free]) + rng.gumbel(size=len(free))
            edge[slots] = free[np.argpartition(keys, -len(slots))[-len(slots) :]]

    def _require(self, group: int, need: int) -> None:
        if need > (have := self.starts[group + 1] - self.starts[group]):
            raise ValueError(
                f"group {group} has {have:,} nodes{'' if self.uniform else ' with theta above 0'}, "
                f"but an edge needs {need:,} from it: use more nodes, a larger proportion for that "
                "group, or smaller edges"
            )


def _sorted_rows(edges: np.ndarray) -> np.ndarray:
    if edges.shape[1] > _NARROW:
        return np.sort(np.ascontiguousarray(edges))
    columns = edges.T.copy()
    for a, b in combinations(columns, 2):
        a[:], b[:] = np.minimum(a, b), np.maximum(a, b)
    return columns.T


def _repeats(rows: np.ndarray) -> np.ndarray:
    """Return a mask of the entries that equal the one before them in their row."""
    return np.diff(rows, prepend=-1) == 0


def _count_by_row(values: np.ndarray, count: int) -> np.ndarray:
    keys = values + count * np.arange(len(values))[:, None]
    return np.bincount(keys.ravel(), minlength=count * len(values)).reshape(-1, count)
