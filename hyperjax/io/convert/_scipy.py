"""SciPy's sparse matrices."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np
lazy import scipy.sparse as sp

from hyperjax._kernels import check_count
from hyperjax._utilities import refuse_tracers
from hyperjax.io._export import require_host
from hyperjax.io._records import Records
from hyperjax.networks import Attributes, GivenWeights, Hypergraph, Multiplex, Names, distinct_names


def to_scipy(network: Hypergraph | Multiplex) -> Any:
    """A hypergraph's incidence matrix, or a dict with each layer's adjacency matrix.

    The incidence matrix has a row for each node and a column for each edge, and no weights. In a
    layer's matrix, entry [i, j] is the weight from node i to node j, times the layer's weight.

    >>> import hyperjax as hj
    >>> to_scipy(hj.Hypergraph.from_edges([[0, 1], [1]])).toarray().tolist()
    [[1.0, 0.0], [1.0, 1.0]]
    """
    if isinstance(network, Multiplex):
        refuse_tracers(network)
        layers = zip(network.layer_names, network.layer_weights.tolist(), strict=True)
        return {layer: network.adjacency_matrix(layer) * weight for layer, weight in layers}
    require_host(network)
    return network.incidence_matrix()


def from_scipy(
    matrix: Any,
    weights: GivenWeights = None,
    nodes: Iterable[Hashable] | None = None,
    edges: Iterable[Hashable] | None = None,
    *,
    directed: bool | None = None,
    incidence_weights: bool | None = None,
) -> Hypergraph | Multiplex:
    """A `Hypergraph` from an incidence matrix, or a `Multiplex` from adjacency matrices.

    Args:
        matrix: Sparse or dense, with a row for each node and a column for each edge. Or a mapping
            from layer names to matrices, or a list of them, as `Multiplex.from_matrices` takes.
        weights: Of a hypergraph's edges.
        nodes, edges: The names of the rows and of the columns. By default they are a DataFrame's
            labels, or else count from 0.
        directed: For a multiplex.
        incidence_weights: False takes every entry but 0 as 1. Otherwise they are refused.

    >>> from_scipy([[1, 0], [1, 1]], nodes=["a", "b"]).members(0)
    ('a', 'b')
    """
    is_list = isinstance(matrix, list | tuple) and len(matrix) > 0 and np.ndim(matrix[0]) == 2
    if is_list or isinstance(matrix, Mapping):
        if not (weights is None and edges is None):
            raise ValueError("`weights` and `edges` are for a hypergraph, but these are layers")
        return Multiplex.from_matrices(matrix, nodes, bool(directed))
    entries = _entries(matrix)
    labels = matrix.axes if hasattr(matrix, "columns") else list(map(range, entries.shape))
    names = _names(nodes, labels[0], "node"), _names(edges, labels[1], "edge")
    stated = entries.data.tolist() if (entries.data != 1).any() else None
    records = Records(names[0][entries.row], names[1][entries.col], weights=stated)
    cells = records.cells(entries.row, entries.col, directed, incidence_weights)
    h = Hypergraph._of(entries.tocsc().astype(bool), *names, weights, None)
    return h._carrying(Attributes(incidences=cells))


def _entries(matrix: Any) -> sp.coo_array:
    refuse_tracers(matrix)
    matrix = matrix if sp.issparse(matrix) else np.asarray(matrix)
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
        raise TypeError(f"expected a real matrix, not {matrix.ndim} dimensions of {matrix.dtype}")
    check_count(matrix.shape[0], "nodes")
    check_count(matrix.shape[1], "edges")
    matrix = sp.csc_array(matrix, copy=True)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    if np.isnan(matrix.data).any():
        raise ValueError("the incidence matrix has NaN: put 0 where a node is not in an edge")
    return matrix.tocoo()


def _names(given: Iterable[Hashable] | None, own: Any, kind: str) -> Names:
    names = distinct_names(own if given is None else given, kind)
    if len(names) != len(own):
        raise ValueError(f"`{kind}s` has {len(names):,} names, but the matrix has {len(own):,}")
    return names
