"""Links as users give them: triples, or a matrix for each layer."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
lazy import scipy.sparse as sp

from hyperjax._kernels import check_count
from hyperjax._utilities import refuse_tracers
from hyperjax.networks._hypergraph._edges import flatten

_COLUMNS = ["source", "target", "layer"]
_ROLES = {"source": "source", "from": "source", "target": "target", "to": "target"}
_ROLES |= {"layer": "layer", "layerid": "layer", "weight": "weight", "weights": "weight"}


def split_triples(edges: Any) -> tuple[Any, Any]:
    """Return one column with each link's source and then its target, and one with the layers."""
    if hasattr(edges, "columns"):
        return _split_table(edges)
    if isinstance(edges, Mapping):
        raise TypeError("expected (source, target, layer) triples, but got a mapping")
    if getattr(edges, "ndim", None) == 2 and not sp.issparse(edges):
        refuse_tracers(edges)
        check_count(len(edges), "links", each=2)
        entries, sizes = np.asarray(edges).ravel(), np.full(len(edges), edges.shape[1])
    else:
        edges = list(edges) if isinstance(edges, Iterator) else edges
        _, entries, sizes = flatten(edges, reader="read_multiplex")
        if {set, frozenset} & {*map(type, edges)}:
            raise TypeError("a link is a triple (source, target, layer), but a set has no order")
    if (sizes != 3).any():
        first = int(np.argmax(sizes != 3))
        raise ValueError(
            f"a link is a triple (source, target, layer), but the one at position {first} has "
            f"{sizes[first]} entries. Weights go in weights=, and matrices in from_matrices"
        )
    if isinstance(entries, np.ndarray):
        return entries.reshape(-1, 3)[:, :2].ravel(), entries[2::3]
    layers = entries[2::3]
    del entries[2::3]
    return entries, layers


def _split_table(table: Any) -> tuple[Any, Any]:
    """Split a DataFrame as `split_triples` does. Columns go by known titles, and else by order."""
    roles = [_ROLES.get(str(title).strip().lower()) for title in table.columns]
    named = [role for role in roles if role is not None]
    if len(roles) != 3 or "weight" in named or len(set(named)) < len(named):
        raise ValueError(
            f"expected the columns source, target and layer, but got {list(table.columns)}: select "
            "those three, and pass any weights as weights="
        )
    untitled = (k for k, role in enumerate(roles) if role is None)
    *ends, layer = (roles.index(role) if role in roles else next(untitled) for role in _COLUMNS)
    return table.iloc[:, ends].to_numpy().ravel(), table.iloc[:, layer]


def align_tables(matrices: dict[Any, Any], nodes: Any) -> tuple[dict[Any, Any], Any]:
    """Return the matrices and the nodes, with each DataFrame's rows and columns in node order.

    If `nodes` is None, the index of the first DataFrame gives the nodes.
    """
    aligned = dict(matrices)
    for name, table in matrices.items():
        if hasattr(table, "columns"):
            nodes = list(table.index if nodes is None else nodes)
            for labels in table.index, table.columns:
                if len(labels) != len(nodes) or set(labels) != set(nodes):
                    raise ValueError(
                        f"the rows and columns of layer {name!r} are not labelled by the nodes, "
                        f"{nodes[:3]} and so on: relabel them, or pass to_numpy() to go by position"
                    )
            aligned[name] = table.reindex(index=nodes, columns=nodes)
    return aligned, nodes


def matrix_entries(matrices: dict[Any, Any], directed: bool) -> tuple[list[np.ndarray], int]:
    """Return the links' sources, targets, layers and weights; and the number of nodes."""
    if not matrices:
        raise ValueError("there are no matrices: a multiplex needs at least one layer")
    parts, shape = [], None
    for position, (name, given) in enumerate(matrices.items()):
        refuse_tracers(given)
        matrix = given if sp.issparse(given) else np.asarray(given)
        shape = shape or matrix.shape[:1] * 2
        if matrix.ndim != 2 or matrix.shape != shape:
            raise ValueError(
                "expected one square matrix for each layer, all of one shape, but that of layer "
                f"{name!r} has shape {matrix.shape}"
            )
        check_count(shape[0], "nodes")
        matrix = sp.csr_array(matrix, copy=True)
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
        _check_entries(matrix.tocoo(), name, directed)
        links = matrix.tocoo() if directed else sp.triu(matrix)
        parts.append((links.row, links.col, np.full(links.nnz, position), links.data))
    return [np.concatenate(each) for each in zip(*parts, strict=True)], matrix.shape[0]


def _check_entries(matrix: sp.coo_array, name: Any, directed: bool) -> None:
    if len(bad := np.flatnonzero(~np.isfinite(matrix.data) | (matrix.data < 0))):
        raise ValueError(
            f"weights must be nonnegative and finite, but entry [{matrix.row[bad[0]]}, "
            f"{matrix.col[bad[0]]}] of layer {name!r} is {matrix.data[bad[0]]}"
        )
    if directed:
        return
    matrix = matrix.astype(np.float64)
    # A matrix that was computed, such as a correlation, may be symmetric only up to rounding.
    rows, columns = (abs(matrix - matrix.T) > 1e-6 * (matrix + matrix.T)).nonzero()
    if len(rows):
        raise ValueError(
            f"layer {name!r} is not symmetric: entries [{rows[0]}, {columns[0]}] and "
            f"[{columns[0]}, {rows[0]}] differ. Pass directed=True, or add its transpose"
        )
