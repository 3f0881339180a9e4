"""The outliers that carry labels."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from hyperjax.clustering._spectral._outliers import Outliers
from hyperjax.clustering._spectral._pruning import Core

_DECOY = 0.15  # a cosine with the constant vector that labels alone do not reach
_SAME = 0.3  # nor do two different splits of the nodes reach this, with each other


class Signals(NamedTuple):
    """Directions in which the nodes differ: a column each, and the strongest first."""

    nodes: np.ndarray
    cavities: np.ndarray  # for each incidence, the node as it would be without that edge
    strengths: np.ndarray

    @classmethod
    def none(cls, core: Core) -> "Signals":
        rows = core.network.num_nodes, core.kinds.matrix.nnz
        nodes, cavities = (np.zeros((count, 0), np.float32) for count in rows)
        return cls(nodes, cavities, np.zeros(0))

    @classmethod
    def of(cls, core: Core, outliers: Outliers, chosen: np.ndarray) -> "Signals":
        """From the chosen outliers of one operator, less the decoy."""
        nodes, t = outliers.embeddings[:, chosen], outliers.t[chosen]
        if nodes.size == 0:
            return cls.none(core)
        signals = cls(nodes, _cavities(core, nodes, t), abs(outliers.strengths[chosen]))
        signals = signals.mixed(np.linalg.pinv(np.linalg.qr(nodes.astype(float), "r"), 1e-3))

        # The decoy moves all nodes alike. It can share its eigenvalue, and mix, with a signal.
        constant = np.sqrt(core.degrees) / np.sqrt(core.degrees.sum())
        cosines = np.abs(overlaps := constant @ signals.nodes)
        expected = abs(t @ core.steps * signals.strengths).max() > 0.8
        if not (expected and np.linalg.norm(cosines) > _DECOY):
            return signals
        others = np.arange(len(cosines)) != cosines.argmax()
        return signals.without(overlaps[:, None] / np.linalg.norm(overlaps), others)

    @property
    def width(self) -> int:
        return len(self.strengths)

    def take(self, columns: np.ndarray | slice) -> "Signals":
        return Signals(*(each[..., columns] for each in self))

    def mixed(self, matrix: np.ndarray) -> "Signals":
        matrix = matrix.astype(np.float32)
        return Signals(self.nodes @ matrix, self.cavities @ matrix, self.strengths)

    def without(self, directions: np.ndarray, kept: np.ndarray) -> "Signals":
        """The kept columns, turned away from these orthonormal combinations of all of them."""
        projected = (np.eye(self.width) - directions @ directions.T)[:, kept]
        return self.mixed(np.linalg.qr(projected)[0])._replace(strengths=self.strengths[kept])

    def joined(self, other: "Signals") -> "Signals":
        """With whatever is new in those of another operator."""
        if self.width and other.width:
            directions, cosines, _ = np.linalg.svd(other.nodes.T @ self.nodes, full_matrices=False)
            known = directions[:, cosines > _SAME]
            novel = np.sort(np.argsort(np.sum(known**2, 1))[: other.width - known.shape[1]])
            other = other.without(known, novel)
        both = Signals(*(np.concatenate(pair, -1) for pair in zip(self, other, strict=True)))
        return both.take(np.argsort(-both.strengths, kind="stable"))


def _cavities(core: Core, nodes: np.ndarray, t: np.ndarray) -> np.ndarray:
    """v(e, i), from s_i = v(e, i) + t Σ v(e, j) over the other members j."""
    matrix, kinds = core.kinds.matrix, core.kinds.of_edge
    shares = (t / (1 + (core.kinds.sizes - 1) * t)).T.astype(np.float32)
    received = shares[kinds] * (sp.csr_array(matrix.T, dtype=np.float32) @ nodes.astype(np.float32))
    edges = core.kinds.edge_of_incidence
    scales = (1 / (1 - t)).T.astype(np.float32)[kinds]
    return (nodes[matrix.indices].astype(np.float32) - received[edges]) * scales[edges]
