"""The groups that a clustering returns, and the checks of its arguments."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import jax
import numpy as np
lazy import pandas as pd

from hyperjax._utilities import (
    ROWS,
    Summarised,
    Summary,
    SummaryTable,
    check_positions,
    require_host,
)
from hyperjax.blockmodel import Blockmodel, estimate, whole_number
from hyperjax.networks import Hypergraph, Names

BY_CHANCE = "these groups do not stand out from chance"


@dataclass(frozen=True, eq=False, repr=False)
class Clustering(Summarised):
    """A group for every node. If no structure was found, `detected` is false, with one group.

    Attributes:
        labels: In the order of `node_names`. Groups are numbered from 0, the largest first.
        placed: False for the nodes that nothing links to a group, which are put in group 0.
        strengths: For each eigenvalue that was used, how many times the bulk's radius it is.
        network: The hypergraph.

    `result[name]` is one node's group.

    >>> import hyperjax as hj
    >>> cliques = [[i, j] for i in range(13) for j in range(i) if (i < 7) == (j < 7)]
    >>> result = hj.clustering.bethe_hessian(hj.Hypergraph.from_edges([*cliques, [0, 12]]))
    >>> result
    Clustering of 13 nodes into 2 groups
      sizes: 7, 6
      from 1 eigenvalue, at ... times the bulk's radius
    >>> result[12]
    1
    """

    labels: np.ndarray
    placed: np.ndarray
    strengths: np.ndarray
    network: Hypergraph

    @classmethod
    def of(cls, h: Hypergraph, labels: np.ndarray, strengths: np.ndarray) -> Clustering:
        """Build the result from labels in any numbering, with −1 for a node in no group."""
        placed = labels >= 0
        _, first, codes, counts = np.unique_all(labels[placed])
        ordered = np.zeros(len(labels), np.int32)
        ordered[placed] = np.argsort(np.lexsort((first, -counts)))[codes]
        return cls(ordered, placed, strengths, h)

    @property
    def node_names(self) -> Names:
        return self.network.node_names

    @property
    def num_groups(self) -> int:
        return int(self.labels.max()) + 1

    @property
    def detected(self) -> bool:
        return self.num_groups > 1

    @property
    def probabilities(self) -> np.ndarray:
        """A row for each node: 1 for its group, or the groups' shares if it was not placed."""
        certain = np.eye(self.num_groups)[self.labels]
        return np.where(self.placed[:, None], certain, certain[self.placed].mean(0))

    @cached_property
    def model(self) -> Blockmodel:
        """The degree-corrected pairwise blockmodel that these labels imply."""
        return estimate(self.network, self.labels)

    def __getitem__(self, node: Hashable) -> int:
        return int(self.labels[self.node_names.position(node, "node")])

    def __iter__(self) -> Iterator[Any]:
        # Python would otherwise iterate by looking up the nodes 0, 1, 2, ...
        raise TypeError("a Clustering is not iterable: use .labels or .to_frame()")

    def to_frame(self) -> pd.DataFrame:
        """Each node's `label`, and whether it was `placed`, indexed by name."""
        columns = {"label": self.labels, "placed": self.placed}
        return pd.DataFrame(columns, self.node_names.to_index("node"))

    def _summary(self) -> Summary:
        title = f"Clustering of {len(self.labels):,} nodes"
        if not self.detected:
            return Summary(f"{title}: no structure was detected, so they are all in one group")
        count, ends = len(self.strengths), sorted({self.strengths.min(), self.strengths.max()})
        lines = [
            f"from {count} eigenvalue{'s' * (count > 1)}, at "
            f"{' to '.join(f'{end:.3g}' for end in ends)} times the bulk's radius",
        ]
        if 0 < count < self.num_groups - 1:
            lines.append(
                f"only {count + 1} groups are proven, and the others may be parts of those"
            )
        if unplaced := np.sum(~self.placed):
            lines.append(
                f"not linked to any group, and so put in group 0: {unplaced:,} of the nodes"
            )
        sizes = group_sizes(self.node_names, self.labels, range(self.num_groups))
        return Summary(f"{title} into {self.num_groups} groups", [sizes], lines)


def group_sizes(nodes: Names, groups: np.ndarray, names: Sequence[Any]) -> SummaryTable:
    """Tabulate each group's size and first members. `groups` has each node's index in `names`."""
    rows = []
    for group, name in enumerate(names[:ROWS]):
        members = nodes[groups == group]
        first = ", ".join(map(str, members[:3])) + ", …" * (len(members) > 3)
        rows.append((name, f"{len(members):,}", first))
    more = ["..."] * (len(names) > ROWS)
    if isinstance(names, range):
        text = "sizes: " + ", ".join([size for _, size, _ in rows] + more)
    else:
        text = "; ".join([f"{name}: {size}" for name, size, _ in rows] + more)
    return SummaryTable(["group", "size", "members"], rows, len(names), text)


def require_clusterable(h: Hypergraph, *others: Any) -> None:
    """Raise unless `h` is one hypergraph with valid weights, and nothing is being traced."""
    Hypergraph._require(h)
    h._refuse_stack()
    require_host("clustering", h, others, jax.device_put(0))  # under jit even that is traced
    h._valid_edge_weights()


def checked_count(h: Hypergraph, num_groups: Any) -> int:
    """Check `num_groups` against the hypergraph, and return it as an integer."""
    Hypergraph._require(h)
    if (count := whole_number(num_groups, "num_groups", 1)) > h.num_nodes:
        raise ValueError(f"num_groups is {count:,}, but there are only {h.num_nodes:,} nodes")
    check_positions(count * max(h.num_nodes, h.num_incidences), "groups of the incidences")
    return count
