"""Finding the edges that have the same members."""

import numpy as np
lazy import scipy.sparse as sp


def first_copies(matrix: sp.csc_array) -> np.ndarray:
    """Return, for each column of a canonical incidence matrix, the first column equal to it."""
    sizes = np.diff(matrix.indptr)
    by_size = np.argsort(sizes, kind="stable")
    first = np.empty(len(sizes), np.int64)
    for edges in np.split(by_size, np.flatnonzero(np.diff(sizes[by_size])) + 1):
        if sizes[edges[0]] == 0:
            first[edges] = edges[0]
            continue
        rows = matrix.indices[matrix.indptr[edges, None] + np.arange(sizes[edges[0]])]
        # Sorting whole rows as bytes is several times as fast as `np.unique(axis=0)`.
        keys = rows.view(f"V{rows[0].nbytes}").ravel()
        _, index, inverse = np.unique(keys, return_index=True, return_inverse=True)
        first[edges] = edges[index][inverse]
    return first
