"""Edges as users give them."""

import itertools
import operator
from collections.abc import Hashable, ItemsView, Mapping, Sequence, Set
from typing import Any

import numpy as np
lazy import scipy.sparse as sp

from hyperjax._kernels import check_count
from hyperjax._utilities import refuse_tracers


def flatten(edges: Any, reader: str = "read_hypergraph") -> tuple[Sequence[Any], Any, np.ndarray]:
    """Return the edges' names, all their members in one column, and the length of each edge."""
    is_series = hasattr(edges, "iloc") and edges.ndim == 1 and edges.index.is_unique
    # NetworkX's view of a graph's edges is a set of them, as well as a mapping to their attributes.
    if is_series or (isinstance(edges, Mapping) and not isinstance(edges, Set)):
        pairs = list(edges.items())
        return [name for name, _ in pairs], *flatten([edge for _, edge in pairs])[1:]
    if getattr(edges, "ndim", None) == 2:
        refuse_tracers(edges)
        rows = np.asarray(edges)
        check_count(rows.size, "members of edges")
        if sp.issparse(edges) or (rows.shape[1] > 2 and _is_binary(rows)):
            raise TypeError(
                "this looks like an incidence matrix, and not like one edge's members a row: "
                "use Hypergraph.from_incidences(*matrix.nonzero())"
            )
        return range(len(rows)), rows.ravel(), np.full(len(rows), rows.shape[1])
    if isinstance(edges, str | bytes) or not np.iterable(edges):
        raise TypeError(f"expected edges, but got {edges!r}; for a file, use {reader}")
    check_count(operator.length_hint(edges), "edges")
    edges = list(edges)
    if not set(map(type, edges)) <= {list, tuple, set, frozenset}:
        check_count(sum(map(operator.length_hint, edges)), "members of edges")
        edges = [_as_members(edge, position) for position, edge in enumerate(edges)]
    sizes = np.fromiter(map(len, edges), np.int64, len(edges))
    check_count(int(sizes.sum()), "members of edges")
    return range(len(edges)), list(itertools.chain.from_iterable(edges)), sizes


def refuse_directed(members: Any, sizes: np.ndarray, nodes_given: bool) -> None:
    """Raise if the flattened edges are (tail, head) pairs, each a collection of members.

    A tuple or a frozenset can also be one node's name, as in a grid. Those count as names if they
    all have one length, or if the user has listed the nodes.
    """
    if not isinstance(members, list) or not members or (sizes != 2).any():
        return
    unhashable = any(np.iterable(end) and not isinstance(end, Hashable) for end in members[:2])
    if unhashable or (
        not nodes_given
        and all(isinstance(end, tuple | frozenset) for end in members)
        and len(set(map(len, members))) > 1
    ):
        raise TypeError(
            f"the edges look like (tail, head) pairs, such as {tuple(members[:2])!r:.80}, but a "
            "hypergraph has no direction. To drop it, pass [[*tail, *head] for tail, head in edges]"
            + ". If those are the names of two nodes, list the nodes in nodes="
            * (not unhashable)
        )


def _is_binary(rows: np.ndarray) -> bool:
    return rows.size > 0 and rows.dtype.kind in "biuf" and rows.min() >= 0 and rows.max() <= 1


def _has_values(edge: Any) -> bool:
    """Return whether an edge maps its members to values, such as weights, and is no plain list."""
    if hasattr(edge, "iloc") and edge.ndim == 1:
        return edge.dtype.kind in "fb" and edge.index.dtype.kind not in "iu"
    return isinstance(edge, ItemsView) or (isinstance(edge, Mapping) and not isinstance(edge, Set))


def _as_members(edge: Any, position: int) -> list[Any]:
    if isinstance(edge, str | bytes) or not np.iterable(edge):
        raise TypeError(
            f"an edge is a collection of node names, but the one at position {position} is {edge!r}"
        )
    if _has_values(edge):
        raise TypeError(
            f"the edge at position {position} gives each member a value, but a hypergraph has no "
            "incidence weights. To drop the values, pass a list of the members' names, without "
            "any whose weight of 0 means that they are absent"
        )
    if hasattr(edge, "tolist"):
        refuse_tracers(edge)
        return edge.tolist()
    return list(edge)
