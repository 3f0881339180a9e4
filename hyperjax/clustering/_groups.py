"""What `cluster` returns."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from hyperjax.blockmodel import Blockmodel, estimate
from hyperjax.clustering._marginals import Marginals
from hyperjax.clustering._result import Clustering
from hyperjax.networks import Names

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Groups(Clustering):
    """A `Clustering`, with the model behind it.

    Attributes:
        labels: Numbers from 0, the largest group first; or with `known`, the names used there.
        group_names: The label of each column of `probabilities`, and of each of the model's groups.
        marginals: Of the model that won, or None if none beat a single group.
    """

    group_names: Names
    marginals: Marginals | None

    @property
    def num_groups(self) -> int:
        return len(set(self.labels.tolist()))

    @property
    def detected(self) -> bool:
        return self.marginals is not None

    @property
    def probabilities(self) -> np.ndarray:
        """A row for each node, and a column for each of `group_names`."""
        if self.marginals is not None:
            return np.asarray(self.marginals.probabilities)
        return (self.labels[:, None] == np.asarray(self.group_names)).astype(float)

    @property
    def model(self) -> Blockmodel:  # type: ignore[override]
        """The learned, degree-corrected blockmodel."""
        if self.marginals is None:
            return estimate(self.network, np.zeros(len(self.labels), int))
        return self.marginals.model

    @property
    def signal(self) -> "pd.DataFrame":
        """What each size says, and how much.

        `coupling` is the eigenvalue of C_k of largest modulus: positive if members tend to share a
        group, and negative if they avoid that. `share` is the size's part of Σ (k − 1) c_k λ_k².
        """
        import pandas as pd

        model = self.model
        values = np.linalg.eigvals(np.asarray(model.blocks().stacked, float)).real
        couplings = values[np.arange(len(values)), abs(values).argmax(1)]
        parts = (np.array(model.sizes) - 1) * np.asarray(model.degrees.stacked) * couplings**2
        columns = {"coupling": couplings, "share": parts / (parts.sum() or 1)}
        return pd.DataFrame(columns, pd.Index(model.sizes, name="size"))

    def __getitem__(self, node: Hashable) -> Any:
        return self.labels.item(self.node_names.position(node, "node"))

    def to_frame(self) -> "pd.DataFrame":
        """Each node's `label`, its `probability` and whether it was `placed`, indexed by name."""
        return super().to_frame().assign(probability=self.probabilities.max(1))

    def __repr__(self) -> str:
        title = f"Clustering of {len(self.labels):,} nodes"
        if self.marginals is None:
            return f"{title}: no structure was detected"
        counts = np.bincount(self.probabilities.argmax(1), minlength=len(self.group_names))
        sizes = [f"{name}: {n:,}" for name, n in zip(self.group_names, counts, strict=True) if n]
        signal = self.signal.nlargest(4, "share").query("share >= 0.01")
        carriers = [
            f"size {size} {'attracts' if coupling > 0 else 'repels'} ({share:.0%})"
            for size, coupling, share in signal.itertuples()
        ]
        lines = [
            f"{title} into {self.num_groups} groups, by {self.model!r}",
            f"{'; '.join(sizes[:12])}{'; ...' * (len(sizes) > 12)}",
            f"signal: {', '.join(carriers)}",
        ]
        if not self.marginals.converged:
            lines.append(f"belief propagation had not settled after {self.marginals.steps} sweeps")
        return "\n  ".join(lines)
