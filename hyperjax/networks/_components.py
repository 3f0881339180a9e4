"""Connected components on the host."""

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components


def host_components(matrix: sp.csc_array) -> np.ndarray:
    """For each row of an incidence matrix, the first node of its component."""
    num_nodes, num_edges = matrix.shape
    # The bipartite graph, with the edges as its last vertices.
    starts = np.concatenate([np.zeros(num_nodes, matrix.indptr.dtype), matrix.indptr])
    ones = np.broadcast_to(1.0, matrix.nnz)
    graph = sp.csr_array((ones, matrix.indices, starts), shape=(num_nodes + num_edges,) * 2)
    labels = connected_components(graph, directed=False)[1][:num_nodes]
    first = np.empty(labels.max() + 1, np.int32)
    first[labels[::-1]] = np.arange(num_nodes)[::-1]
    return first[labels]
