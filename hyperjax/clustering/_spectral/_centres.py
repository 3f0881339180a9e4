"""k-means on the embeddings."""

import warnings

import numpy as np

from hyperjax.clustering._spectral._pruning import Core
from hyperjax.clustering._spectral._signals import Signals

_SAMPLE = 5000  # nodes place the centres well enough, or a hundred for each group


class Centres:
    """The k-means of the nodes' embeddings, each scaled by how far its eigenvalue stands out.

    A length mostly reflects a degree, so each point gets its degree as one more coordinate, and is
    then moved onto the unit sphere. `lift` is that coordinate's typical size beside the others.
    """

    def __init__(
        self,
        core: Core,
        signals: Signals,
        num_groups: int,
        rng: np.random.Generator,
        lift: float = 1,
    ) -> None:
        from sklearn.cluster import KMeans
        from sklearn.exceptions import ConvergenceWarning

        self.core, self.signals = core, signals
        self.scales = (signals.strengths - 1 / signals.strengths).astype(np.float32)
        count = min(len(core.inside), max(_SAMPLE, 100 * num_groups))
        sample = rng.choice(core.inside, count, replace=False)
        lengths = np.linalg.norm(signals.nodes[sample] * self.scales, axis=1)
        self.unit = lift * max(float(np.median(lengths / core.degrees[sample])), 1e-15)
        self.model = KMeans(min(num_groups, count), n_init=10, random_state=rng.integers(2**31))
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # equal points
            self.model.fit(self._directions(signals.nodes[sample], sample))

    def of_nodes(self) -> np.ndarray:
        """The labels, with −1 outside the core."""
        inside, labels = self.core.inside, np.full(len(self.signals.nodes), -1)
        labels[inside] = self.model.predict(self._directions(self.signals.nodes[inside], inside))
        return labels

    def of_incidences(self) -> np.ndarray:
        """The label that each member of each edge would have without that edge."""
        members = self.core.kinds.matrix.indices
        return self.model.predict(self._directions(self.signals.cavities, members))

    def _directions(self, embeddings: np.ndarray, nodes: np.ndarray) -> np.ndarray:
        degrees = self.core.degrees[nodes].astype(np.float32)
        points = np.column_stack([embeddings * (self.scales / self.unit), degrees]).astype(
            np.float32
        )
        return points / np.sqrt(np.einsum("ij,ij->i", points, points))[:, None]
