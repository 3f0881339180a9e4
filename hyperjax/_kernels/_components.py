"""Connected components on the host. Each is labelled by one of its nodes."""

import numpy as np
lazy import scipy.sparse as sp

_SMALLEST_BLOCK = 2**16


def host_components(matrix: sp.csc_array) -> np.ndarray:
    """Return, for each row of an incidence matrix, the first node of its component."""
    labels = np.arange(matrix.shape[0], dtype=np.int32)
    # Each incidence is linked to the one before it, unless it opens an edge.
    continues = np.ones(matrix.nnz + 1, bool)
    continues[matrix.indptr] = False
    # The first blocks usually form the giant component, and the later ones then cost one gather.
    block = max(2 * len(labels), _SMALLEST_BLOCK)
    for start in range(0, matrix.nnz, block):
        ends = labels.take(matrix.indices[start : start + block + 1])
        apart = np.flatnonzero((ends[1:] != ends[:-1]) & continues[start + 1 : start + len(ends)])
        labels = _join(labels, ends[apart], ends[apart + 1])
    return labels


def _join(labels: np.ndarray, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Merge the components whose first nodes are `a` and `b`, entry by entry.

    Each hooks onto its earliest neighbour, which at least halves their number in two rounds.
    """
    while len(a):
        np.minimum.at(labels, np.maximum(a, b), np.minimum(a, b))
        while not np.array_equal(jumped := labels.take(labels), labels):
            labels = jumped
        a, b = labels.take(a), labels.take(b)
        apart = np.flatnonzero(a != b)
        a, b = a[apart], b[apart]
    return labels


def by_first_member(labels: np.ndarray) -> np.ndarray:
    """Label each component by the position of its first node."""
    first = np.empty(labels.max() + 1, np.int32)
    first[labels[::-1]] = np.arange(len(labels))[::-1]
    return first[labels]


def in_largest(labels: np.ndarray, linked: np.ndarray) -> np.ndarray:
    """Return a mask of the largest component with a `linked` node, or of the first such."""
    if len(linked) == 0:
        raise ValueError("every edge has weight 0, so there is no component")
    has_edge = np.bincount(linked, minlength=len(labels)) > 0
    return labels == np.bincount(labels[has_edge]).argmax()
