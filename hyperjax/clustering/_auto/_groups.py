"""What `cluster` returns."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import scipy.sparse as sp
lazy import pandas as pd

from hyperjax._utilities import Summary, SummaryTable, default_float
from hyperjax.blockmodel import AllOrNothing, Blockmodel, all_or_nothing, estimate
from hyperjax.clustering._auto._found import Found
from hyperjax.clustering._host._distinct import DistinctEdges
from hyperjax.clustering._host._evidence import Partition
from hyperjax.clustering._result import BY_CHANCE, Clustering, group_sizes
from hyperjax.networks import Hypergraph, Names, distinct_names, encode_in_order


@dataclass(frozen=True, eq=False, repr=False)
class Groups(Clustering):
    """A `Clustering`, with the model behind it. `detected` is false if chance could explain it.

    Attributes:
        labels: Numbers from 0, the largest group first; or with `known`, the names used there.
        group_names: The label of each column of `probabilities`, and of each of the model's groups.
        settled: False if the labels are belief propagation's, and it was stopped before it settled.
    """

    group_names: Names
    chances: Any  # sparse, since each small component may be a group; rows not placed are empty
    learned: Blockmodel | None
    settled: bool
    stands_out: bool = True

    @classmethod
    def assembled(
        cls,
        h: Hypergraph,
        edges: DistinctEdges | None,
        found: Found,
        names: Names,
        known: np.ndarray,
        count: int | None,
    ) -> Groups:
        """Build the result from the groups that were found on the edges' nodes.

        The first groups get `names`, and the rest get unused numbers, by size. `known` has each
        node's position in `names`, or −1.
        """
        nodes, labels = np.zeros(0, int) if edges is None else edges.nodes, np.full(h.num_nodes, -1)
        rows, columns, values = found.entries()
        rows, labels[nodes] = nodes[rows], found.labels
        labels = np.where(known < 0, labels, known)
        chances = sp.csr_array((values, (rows, columns)), (len(labels), columns.max(initial=0) + 1))
        sure = known >= 0
        if count:
            sure |= _fill_empty_groups(labels, count, chances, known < 0)

        sizes = np.bincount(labels[labels >= 0], minlength=1)
        by_size = len(names) + np.argsort(-sizes[len(names) :], kind="stable")
        order = np.append(np.arange(len(names)), by_size[: np.count_nonzero(sizes[len(names) :])])
        order = order if len(order) else np.zeros(1, int)
        kept, at = ~sure[rows] & (columns < len(sizes)), np.flatnonzero(sure)
        entries = np.append(rows[kept], at), np.append(columns[kept], labels[at])
        values = np.append(values[kept], np.ones(len(at))).astype(default_float())
        chances = sp.csr_array((values, entries), (len(labels), len(sizes)))[:, order]
        chances.data /= np.repeat(chances.sum(1), np.diff(chances.indptr))
        positions = np.zeros(len(sizes), int)
        positions[order] = np.arange(len(order))
        codes = positions[np.where(labels < 0, sizes.argmax(), labels)]

        taken = set(names)
        numbers = [k for k in range(len(order) + len(names)) if k not in taken]
        names = distinct_names([*names, *numbers[: len(order) - len(names)]], "group")
        model = None
        if edges is not None and found.couplings and len(names) > 1:
            model = _planted_model(h, edges, chances, found.couplings)
        placed, rest = np.isin(np.arange(len(labels)), nodes) | (known >= 0), (model, found.settled)
        labels, detected = np.asarray(names)[codes], bool(found.detected)
        return cls(labels, placed, np.zeros(0), h, names, chances, *rest, detected)

    @property
    def num_groups(self) -> int:
        return len(self.group_names)

    @property
    def detected(self) -> bool:
        return self.stands_out

    @cached_property
    def probabilities(self) -> np.ndarray:  # type: ignore[override]
        """A row for each node, and a column for each of `group_names`."""
        chances = sp.csr_array(self.chances).toarray()
        chances[~chances.any(1)] = self._shares
        return chances

    @cached_property
    def model(self) -> Blockmodel:
        """The degree-corrected blockmodel: belief propagation's, or else that of the labels."""
        return self.learned or estimate(self.network, self._codes)

    @property
    def signal(self) -> pd.DataFrame:
        """What each size says, and how much.

        `coupling` is λ_k, the assortativity: positive if members tend to share a group, and
        negative if they avoid that. `share` is the size's part of Σ (k − 1) c_k λ_k².
        """
        couplings, degrees = self._couplings_and_degrees()
        sizes, values = np.array([*couplings], int), np.array([*couplings.values()])
        parts = (sizes - 1) * degrees * values**2
        columns = {"coupling": values, "share": parts / (parts.sum() or 1)}
        return pd.DataFrame(columns, pd.Index(sizes, name="size"))

    def __getitem__(self, node: Hashable) -> Any:
        return self.labels.item(self.node_names.position(node, "node"))

    def to_frame(self) -> pd.DataFrame:
        """Each node's `label`, its `probability` and whether it was `placed`, indexed by name."""
        largest = sp.csr_array(self.chances).max(1).toarray()
        return super().to_frame().assign(probability=np.where(largest, largest, self._shares.max()))

    @cached_property
    def _codes(self) -> np.ndarray:
        """Each node's position in `group_names`."""
        return encode_in_order(self.labels, self.group_names, "group")[1]

    @property
    def _shares(self) -> np.ndarray:
        counts = np.bincount(self._codes, self.placed | ~self.placed.any(), self.num_groups)
        return counts / counts.sum()

    def _couplings_and_degrees(self) -> tuple[dict[int, float], np.ndarray]:
        """Return λ_k by size, and numbers in proportion to the c_k."""
        if (model := self.learned) is not None and isinstance(model.affinity, AllOrNothing):
            q = np.asarray(model.proportions, float)
            by_chance = np.sum(q ** np.array(model.sizes)[:, None], 1)
            values = (np.asarray(model.affinity.inside.stacked) @ q - by_chance) / (1 - by_chance)
            return dict(zip(model.sizes, values, strict=True)), np.asarray(model.degrees.stacked)
        if (edges := DistinctEdges.of(self.network)) is None:
            return {}, np.zeros(0)
        couplings = edges.by_size(Partition(edges, self._codes[edges.nodes]).couplings)
        return couplings, np.bincount(edges.sizes, edges.sizes)[[*couplings]]

    def _summary(self) -> Summary:
        title = f"Clustering of {len(self.labels):,} nodes"
        if self.num_groups == 1:
            return Summary(f"{title}: no structure was detected")
        title += f" into {self.num_groups:,} groups" + f", by {self.learned!r}" * bool(self.learned)
        sizes = group_sizes(self.node_names, self._codes, self.group_names)
        if not self.detected:
            return Summary(title, [sizes], [BY_CHANCE])
        signal = self.signal.nlargest(4, "share").query("share >= 0.01")
        rows = [
            (size, "attracts" if coupling > 0 else "repels", f"{share:.0%}")
            for size, coupling, share in signal.itertuples()
        ]
        text = ", ".join("size {} {} ({})".format(*row) for row in rows)
        carriers = SummaryTable(
            ["edge size", "effect", "signal"], rows, len(rows), f"signal: {text}"
        )
        lines = [] if self.settled else ["belief propagation was stopped before it had settled"]
        return Summary(title, [sizes, carriers], lines)


def _fill_empty_groups(
    labels: np.ndarray, count: int, chances: sp.csr_array, free: np.ndarray
) -> np.ndarray:
    """Give each empty group one node, in place, and return a mask of the nodes that moved.

    The least certain nodes move first, and those with no edge last. Each group keeps a node.
    """
    empty = np.setdiff1d(np.arange(count), labels)
    moved = np.zeros(len(labels), bool)
    if len(empty):
        certainty = np.where(free, chances.max(1).toarray(), 2)
        order = np.argsort(np.where(labels < 0, 1.5, certainty), kind="stable")
        surest = order[::-1][np.unique(labels[order[::-1]], return_index=True)[1]]
        movers = order[free[order] & ~np.isin(order, surest[labels[surest] >= 0])][: len(empty)]
        labels[movers], moved[movers] = empty[: len(movers)], True
    return moved


def _planted_model(
    h: Hypergraph, edges: DistinctEdges, chances: sp.csr_array, couplings: dict[int, float]
) -> Blockmodel:
    """Return the planted model with these λ_k. A size that has none takes its neighbours'."""
    lengths, theta = np.diff(h._matrix.indptr), np.zeros(h.num_nodes)
    sizes, counts = np.unique(lengths[lengths > 1], return_counts=True)
    theta[edges.nodes] = np.bincount(edges.matrix.indices)
    q = np.maximum(theta @ chances / theta.sum(), 1e-12)
    q /= q.sum()
    values = np.interp(sizes, [*couplings], [*couplings.values()])[:, None]
    inside = np.maximum(values + (1 - values) * q ** (sizes[:, None] - 1), 0)
    degrees = dict(zip(sizes.tolist(), sizes * counts / h.num_nodes, strict=True))
    return all_or_nothing(dict(zip(degrees, inside, strict=True)), degrees, q, theta)
