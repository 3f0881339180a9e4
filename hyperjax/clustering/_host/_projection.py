"""The clique projection as an operator on blocks of columns, on the host and in float32."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

_LARGEST_ASSEMBLED = 4  # up to this size, an edge's pairs cost no more than two passes over it


class Projection(NamedTuple):
    """The matrix `pairs + spread @ gather`. At first an edge gives each pair w / (size − 1).

    Small edges are in `pairs`. The others stay factored, and `pairs` cancels their diagonal.
    """

    pairs: sp.csr_array
    spread: sp.csr_array
    gather: sp.csr_array

    @classmethod
    def of(cls, incidences: sp.csc_array, weights: np.ndarray) -> Projection:
        sizes = np.diff(incidences.indptr)
        each, small = (weights / (sizes - 1)).astype(np.float32), sizes <= _LARGEST_ASSEMBLED
        gather = incidences.T
        weighted = sp.diags_array(each) @ gather
        pairs = weighted[small].T.tocsr() @ gather[small]
        pairs -= sp.diags_array(incidences @ each)
        return cls(pairs, weighted[~small].T.tocsr(), gather[~small])

    def __call__(self, columns: np.ndarray) -> np.ndarray:
        product = self.pairs @ columns
        if self.gather.nnz:
            product += self.spread @ (self.gather @ columns)
        return product

    def scaled(self, left: np.ndarray, right: np.ndarray | None = None) -> Projection:
        """Return the matrix with its rows multiplied by `left`, and its columns by `right`."""
        parts = (self.pairs, left, right), (self.spread, left, None), (self.gather, None, right)
        return Projection(*(_scaled(*part) for part in parts))

    def affine(self, factor: float, shift: float) -> Projection:
        """Return the matrix times `factor`, plus the identity times `shift`."""
        identity = sp.eye_array(self.pairs.shape[0], dtype=np.float32)
        return Projection(factor * self.pairs + shift * identity, factor * self.spread, self.gather)


def _scaled(
    matrix: sp.csr_array, left: np.ndarray | None, right: np.ndarray | None
) -> sp.csr_array:
    data = matrix.data if left is None else matrix.data * np.repeat(left, np.diff(matrix.indptr))
    data = data if right is None else data * right.take(matrix.indices)
    return sp.csr_array((data, matrix.indices, matrix.indptr), matrix.shape)
