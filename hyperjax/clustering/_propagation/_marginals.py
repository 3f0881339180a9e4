"""What belief propagation returns."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import jax
import numpy as np
from jaxtyping import Array, Float, Int
lazy import pandas as pd

from hyperjax._utilities import Summarised, Summary, array_module, ending, is_traced, placed
from hyperjax.blockmodel import Blockmodel
from hyperjax.clustering._result import group_sizes
from hyperjax.networks import Names
from hyperjax.solvers import Outcome, Report, plain

type Messages = Float[Array, "groups incidences"]
type PerGroup = Float[Array, " groups"]

# Structure is detected if the marginals' root-mean-square distance from their mean exceeds this.
_UNINFORMED = 0.01


class Beliefs(NamedTuple):
    """The state of belief propagation. A result keeps it, so that another run can start there."""

    messages: Messages  # ψ from each node to each of its edges
    shares: PerGroup  # v, each group's expected share of θ


@jax.tree_util.register_dataclass
@dataclass(frozen=True, eq=False, repr=False)
class Marginals(Outcome, Summarised):
    """Each node's chance of being in each of a model's groups. It is a pytree.

    Attributes:
        probabilities: A row for each node, in the order of `node_names`.
        free_energy: The Bethe free energy: about minus the log-likelihood, up to terms free of
            the model. Among converged results on one hypergraph, the lowest is the best.
        model: The blockmodel that was given, or learned.

    `result[name]` is one node's group. See also `converged`, `status`, `steps` and `error`.
    """

    probabilities: Float[Array, "nodes groups"]
    free_energy: Float[Array, ""]
    model: Blockmodel
    beliefs: Beliefs
    report: Report
    node_names: Names = field(metadata={"static": True})

    @property
    def labels(self) -> Int[Array, " nodes"]:
        """The likeliest groups, or −1 after a failure under `jit`."""
        xp, chances = self._chances
        return placed(xp.where(xp.isnan(chances[..., 0]), -1, chances.argmax(-1)).astype(np.int32))

    @property
    def detected(self) -> Any:
        """Whether the nodes' probabilities differ. If not, the labels mean nothing."""
        _, chances = self._chances
        return plain(chances.var(-2).sum(-1) > _UNINFORMED**2)

    def __getitem__(self, node: Hashable) -> Any:
        labels = array_module(self.probabilities).asarray(self.labels)
        return plain(labels[..., self.node_names.position(node, "node")])

    def __iter__(self) -> Iterator[Any]:
        # Python would otherwise iterate by looking up the nodes 0, 1, 2, ...
        raise TypeError("Marginals are not iterable: use .labels, .probabilities or .to_frame()")

    def to_frame(self) -> pd.DataFrame:
        """Each node's `label` and its `probability`, indexed by name."""
        columns = {"label": self.labels, "probability": np.asarray(self.probabilities).max(1)}
        return pd.DataFrame(columns, self.node_names.to_index("node"))

    def _summary(self) -> Summary:
        title = f"Marginals of {len(self.node_names):,} nodes"
        if is_traced(self) or np.ndim(self.probabilities) != 2:
            return Summary(f"{title} (traced or batched)")
        chances = np.asarray(self.probabilities)
        title = f"{title} over {len(chances[0])} groups"
        solve = f"{ending(self, 'sweep')}; free energy {float(self.free_energy):.7g}"
        if not self.detected:
            blank = "no structure was detected: all the nodes have the same probabilities"
            return Summary(title, [], [blank, solve])
        sizes = group_sizes(self.node_names, chances.argmax(1), range(len(chances[0])))
        certainty = f"the likeliest group has a mean chance of {chances.max(1).mean():.3f}"
        return Summary(title, [sizes], [certainty, solve])

    @property
    def _chances(self) -> tuple[Any, Any]:
        xp = array_module(self.probabilities)
        return xp, xp.asarray(self.probabilities)
