"""The scores that a centrality returns."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple, Self, get_args

import jax
import numpy as np
from jaxtyping import Array, Bool, Float, Int
lazy import pandas as pd

from hyperjax._utilities import (
    ROWS,
    Summarised,
    Summary,
    SummaryTable,
    concrete,
    ending,
    is_traced,
    to_device,
    window,
)
from hyperjax.networks import Names
from hyperjax.solvers import Outcome, Report, plain

Of = Literal["nodes", "edges", "layers"]


class Notes(NamedTuple):
    """What a solve found out beside the scores."""

    unique: Bool[Array, ""]
    outside: Int[Array, ""]  # nodes outside the dominant component
    num_candidates: Int[Array, ""]  # components that could still dominate at the end
    rivals: Int[Array, " 2"]  # the positions of two entries whose parts may nearly tie
    beyond: Any = None  # the solution's entries beyond the nodes', for a warm start


@jax.tree_util.register_dataclass
@dataclass(frozen=True, eq=False, repr=False)
class Centrality(Outcome, Summarised):
    """Scores for nodes, and for edges or layers, and how they were reached. It is a pytree.

    Attributes:
        nodes: The scores, in the order of `node_names`. They are nonnegative and sum to 1.
        edges: Likewise, in the order of `edge_names`; or None, if the method scores no edges.
        layers: Likewise, in the order of `layer_names`, or None.
        eigenvalues: Those in the method's equations, for the scores at that scale.

    `result[name]` is one node's score. See also `converged`, `status`, `steps` and `error`.

    >>> import hyperjax as hj
    >>> h = hj.Hypergraph.from_edges([["a", "b", "c"], ["c", "d"], ["e", "f"]])
    >>> result = hj.centrality.node_edge(h)
    >>> result
    Centrality of 6 nodes and 3 edges
      nodes: c 0.382, a 0.2361, b 0.2361, d 0.1459, e 0, ...
      edges: 0 0.618, 1 0.382, 2 0
      converged in ... steps; the solution is unique
      2 nodes lie outside the dominant component, and score 0
    >>> result.top(1).index.tolist()
    ['c']
    """

    nodes: Float[Array, " nodes"]
    edges: Float[Array, " edges"] | None
    layers: Float[Array, " layers"] | None
    eigenvalues: Float[Array, " k"]
    report: Report
    notes: Notes
    node_names: Names = field(metadata={"static": True})
    edge_names: Names | None = field(metadata={"static": True})
    layer_names: Names | None = field(metadata={"static": True})

    def _of_member(self, network: Any) -> Self:
        """Return one row of a stack's results without its padding, under this network's names."""
        fields: dict[str, Any] = {}
        for of in self._scored:
            names, scores = getattr(network, names_field(of), None), np.asarray(getattr(self, of))
            if (
                names is None
                or len(names) > scores.shape[-1]
                or (scores[..., len(names) :] > 0).any()
            ):
                raise ValueError(
                    f"a result does not fit {network}: give the networks that were stacked, in the "
                    "same order"
                )
            fields |= {of: to_device(scores[..., : len(names)]), names_field(of): names}
        return replace(self, **fields)

    @property
    def unique(self) -> Any:
        """Whether theory guarantees that there is no other solution."""
        return plain(self.notes.unique)

    @property
    def num_outside(self) -> Any:
        """How many nodes score 0 because they lie outside the dominant component."""
        return plain(self.notes.outside)

    def __getitem__(self, node: Hashable) -> Array:
        position = self.node_names.position(node, "node")
        if is_traced(self.nodes):
            return window(self.nodes, position, 1).squeeze(-1)
        return to_device(np.asarray(self.nodes)[..., position])

    def __iter__(self) -> Iterator[Any]:
        # Python would otherwise iterate by looking up the nodes 0, 1, 2, ...
        raise TypeError("a Centrality is not iterable: use .nodes, .top() or .to_frame()")

    def __contains__(self, node: Hashable) -> bool:
        return node in self.node_names

    def top(self, k: int = 10, of: Of = "nodes") -> pd.Series:
        """The k highest scores, from the highest down, indexed by name."""
        if k < 0:
            raise ValueError(f"k must not be negative, but is {k}")
        names, scores = self._on_host(of)
        order = highest(scores, k)
        return pd.Series(scores[order], names[order].to_index(of[:-1]), name="score")

    def to_frame(self, of: Of = "nodes") -> pd.DataFrame:
        """Every `score`, and its `rank` from 1, indexed by name in the network's order.

        Equal scores share the better rank.
        """
        frame = self._series(of).to_frame()
        ranks = frame["score"].rank(method="min", ascending=False, na_option="bottom")
        return frame.assign(rank=ranks.astype(np.int64))

    def _summary(self) -> Summary:
        counts = (f"{len(getattr(self, names_field(of))):,} {of}" for of in self._scored)
        title = f"Centrality of {' and '.join(counts)}"
        if is_traced(self) or np.ndim(self.nodes) != 1 or not isinstance(self.steps, int):
            return Summary(f"{title} (traced or batched)")
        lines = [f"{ending(self, 'step')}; {self._theory}"]
        if self.num_outside == 1:
            lines.append("1 node lies outside the dominant component, and scores 0")
        elif self.num_outside:
            lines.append(
                f"{self.num_outside:,} nodes lie outside the dominant component, and score 0"
            )
        return Summary(title, [self._leaders(of) for of in self._scored], lines)

    @property
    def _scored(self) -> list[Of]:
        return [of for of in get_args(Of) if getattr(self, of) is not None]

    @property
    def _theory(self) -> str:
        return "the solution is unique" if self.unique else "there may be other solutions"

    def _series(self, of: Of) -> pd.Series:
        names, scores = self._on_host(of)
        return pd.Series(scores, names.to_index(of[:-1]), name="score", copy=True)

    def _leaders(self, of: Of) -> SummaryTable:
        names, scores = self._on_host(of)
        rows = [(names[k], f"{scores[k]:.4g}") for k in highest(scores, ROWS)]
        text = ", ".join(f"{name} {score}" for name, score in rows[:5]) + ", ..." * (len(rows) > 5)
        return SummaryTable([of[:-1], "score"], rows, len(names), f"{of}: {text}")

    def _on_host(self, of: Of) -> tuple[Names, np.ndarray]:
        if of not in self._scored:
            choices = " or ".join(map(repr, self._scored))
            raise ValueError(f"this result scores {choices}, but `of` is {of!r}")
        scores = concrete(getattr(self, of))
        if scores is None or scores.ndim != 1:
            raise TypeError(
                "a table needs one concrete result: make it outside jit and vmap, and pick one "
                "result from a batch with jax.tree.map(lambda a: a[k], results), or with hj.unstack"
            )
        return getattr(self, names_field(of)), scores


def names_field(of: str) -> str:
    return f"{of.removesuffix('s')}_names"


def highest(scores: np.ndarray, k: int) -> np.ndarray:
    """Return the positions of the k highest scores. Equal scores keep their order."""
    candidates = np.arange(len(scores))
    if 0 < k < len(scores):
        candidates = np.flatnonzero(~(scores < -np.partition(-scores, k - 1)[k - 1]))
    return candidates[np.argsort(-scores[candidates], kind="stable")[:k]]
