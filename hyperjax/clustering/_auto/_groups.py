"""What `cluster` returns."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import equinox as eqx
import numpy as np
lazy import pandas as pd

from hyperjax._utilities import Summary, SummaryTable, to_device
from hyperjax.blockmodel import AllOrNothing, Blockmodel, Mixture, estimate
from hyperjax.clustering._result import Clustering, group_sizes
from hyperjax.networks import Hypergraph, Names, distinct_names


@dataclass(frozen=True, eq=False, repr=False)
class Groups(Clustering):
    """A `Clustering`, with the model behind it.

    Attributes:
        labels: Numbers from 0, the largest group first; or with `known`, the names used there.
        group_names: The label of each column of `probabilities`, and of each of the model's groups.
        settled: False if belief propagation was stopped first, which is common on large real data.
    """

    group_names: Names
    chances: np.ndarray
    learned: Blockmodel | None
    settled: bool

    @classmethod
    def named(
        cls,
        h: Hypergraph,
        names: Names,
        chances: np.ndarray,
        learned: Blockmodel | None,
        settled: bool = True,
    ) -> Groups:
        """Build the result. The first groups get `names`, and the rest unused numbers, by size."""
        total, given = chances.shape[1], len(names)
        sizes = np.bincount(chances.argmax(1), minlength=total)[given:]
        order = np.concatenate([np.arange(given), given + np.argsort(-sizes, kind="stable")])
        chances, learned = chances[:, order], learned and _reordered(learned, order)
        numbers = [k for k in range(total + given) if k not in names]
        names = distinct_names([*names, *numbers[: total - given]], "group")
        placed = (chances.max(1) == 1) | (learned is not None and np.asarray(learned.theta) > 0)
        labels = np.asarray(names)[chances.argmax(1)]
        return cls(labels, placed, np.zeros(0), h, names, chances, learned, settled)

    @property
    def num_groups(self) -> int:
        return len(set(self.labels.tolist()))

    @property
    def detected(self) -> bool:
        return self.learned is not None

    @property
    def probabilities(self) -> np.ndarray:
        """A row for each node, and a column for each of `group_names`."""
        return self.chances

    @property
    def model(self) -> Blockmodel:  # type: ignore[override]
        """The learned, degree-corrected blockmodel."""
        return self.learned or estimate(self.network, np.zeros(len(self.labels), int))

    @property
    def signal(self) -> pd.DataFrame:
        """What each size says, and how much.

        `coupling` is the eigenvalue of C_k of largest modulus: positive if members tend to share a
        group, and negative if they avoid that. `share` is the size's part of Σ (k − 1) c_k λ_k².
        """
        model = self.model
        values = np.linalg.eigvals(np.asarray(model.blocks().stacked, float)).real
        couplings = values[np.arange(len(values)), abs(values).argmax(1)]
        parts = (np.array(model.sizes) - 1) * np.asarray(model.degrees.stacked) * couplings**2
        columns = {"coupling": couplings, "share": parts / (parts.sum() or 1)}
        return pd.DataFrame(columns, pd.Index(model.sizes, name="size"))

    def __getitem__(self, node: Hashable) -> Any:
        return self.labels.item(self.node_names.position(node, "node"))

    def to_frame(self) -> pd.DataFrame:
        """Each node's `label`, its `probability` and whether it was `placed`, indexed by name."""
        return super().to_frame().assign(probability=self.probabilities.max(1))

    def _summary(self) -> Summary:
        title = f"Clustering of {len(self.labels):,} nodes"
        if not self.detected:
            return Summary(f"{title}: no structure was detected")
        sizes = group_sizes(self.node_names, self.chances.argmax(1), self.group_names)
        signal = self.signal.nlargest(4, "share").query("share >= 0.01")
        rows = [
            (size, "attracts" if coupling > 0 else "repels", f"{share:.0%}")
            for size, coupling, share in signal.itertuples()
        ]
        text = ", ".join("size {} {} ({})".format(*row) for row in rows)
        carriers = SummaryTable(
            ["edge size", "effect", "signal"], rows, len(rows), f"signal: {text}"
        )
        return Summary(
            f"{title} into {self.num_groups} groups, by {self.model!r}",
            [sizes, carriers],
            [] if self.settled else ["belief propagation was stopped before it had settled"],
        )


def _reordered(model: Blockmodel, order: np.ndarray) -> Blockmodel:
    """Return the model with its groups in this order."""

    def by_group(model: Any) -> tuple[Any, Any]:
        if isinstance(model.affinity, Mixture):
            return model.proportions, model.affinity.profiles
        name = "inside" if isinstance(model.affinity, AllOrNothing) else "blocks"
        return model.proportions, getattr(model.affinity, name).stacked

    q, values = (np.asarray(each)[..., order] for each in by_group(model))
    values = values[:, order] if values.ndim == 3 else values
    return eqx.tree_at(by_group, model, (to_device(q), to_device(values)))
