"""Groups as the searches pass them on, before they are named and spread over all the nodes."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from hyperjax.clustering._host._distinct import DistinctEdges
from hyperjax.clustering._propagation._planted import PlantedFit


class Found(NamedTuple):
    """The groups of the nodes of some distinct edges."""

    labels: np.ndarray
    detected: bool
    probabilities: sp.csr_array | None = None  # None if they are 1 and 0
    couplings: dict[int, float] | None = None  # by size, if belief propagation learned them
    settled: bool = True

    @classmethod
    def of_fit(cls, edges: DistinctEdges, fit: PlantedFit, detected: bool) -> Found:
        chances, couplings = sp.csr_array(fit.cavities), edges.by_size(fit.couplings)
        return cls(fit.cavities.argmax(1), detected, chances, couplings, fit.settled)

    def entries(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the node, the group and the value of each probability that is not 0."""
        if self.probabilities is None:
            return np.arange(len(self.labels)), self.labels, np.ones(len(self.labels))
        chances = self.probabilities.tocoo()
        return chances.row, chances.col, chances.data

    def split(self, parts: np.ndarray, covered: np.ndarray) -> Found:
        """Split these groups of the `covered` nodes by part, and add each other part as a group."""
        rows, columns, values = self.entries()
        labels, span = np.zeros(len(covered), np.int64), columns.max() + np.int64(1)
        labels[covered] = self.labels
        groups, labels = np.unique(parts * span + labels, return_inverse=True)
        rows, rest = np.flatnonzero(covered)[rows], np.flatnonzero(~covered)
        keys = parts[rows] * span + columns
        kept = np.isin(keys, groups)
        values = np.append(values[kept], np.ones(len(rest)))
        at = np.append(rows[kept], rest), np.append(groups.searchsorted(keys[kept]), labels[rest])
        return self._replace(labels=labels, probabilities=sp.csr_array((values, at)))
