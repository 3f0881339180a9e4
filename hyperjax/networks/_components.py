"""Connected components on the host. Each is labelled by one of its nodes."""

import numpy as np
import scipy.sparse as sp
from jaxtyping import Array, Int
from scipy.sparse.csgraph import connected_components

from hyperjax._arrays import array_module, placed


def host_components(matrix: sp.csc_array) -> np.ndarray:
    """For each row of an incidence matrix, the first node of its component."""
    num_nodes, num_edges = matrix.shape
    # The bipartite graph, with the edges as its last vertices.
    starts = np.concatenate([np.zeros(num_nodes, matrix.indptr.dtype), matrix.indptr])
    ones = np.broadcast_to(1.0, matrix.nnz)
    graph = sp.csr_array((ones, matrix.indices, starts), shape=(num_nodes + num_edges,) * 2)
    return by_first_member(connected_components(graph, directed=False)[1][:num_nodes])


def by_first_member(labels: np.ndarray) -> np.ndarray:
    first = np.empty(labels.max() + 1, np.int32)
    first[labels[::-1]] = np.arange(len(labels))[::-1]
    return first[labels]


def count_components(labels: Int[Array, " n"], num_nodes: int) -> Int[Array, "2"]:
    """The numbers of nodes and of components. Concrete labels are counted on the host."""
    xp = array_module(labels)
    count = xp.sum(xp.asarray(labels)[:num_nodes] == xp.arange(num_nodes))
    return placed(xp.asarray([num_nodes, count], np.int32))


def in_largest(labels: np.ndarray, linked: np.ndarray) -> np.ndarray:
    """Which nodes are in the largest, or the first, of the components with a `linked` node."""
    if len(linked) == 0:
        raise ValueError("every edge has weight 0, so there is no component")
    has_edge = np.bincount(linked, minlength=len(labels)) > 0
    return labels == np.bincount(labels[has_edge]).argmax()
