"""Tables in which each line says that one node is in one edge."""

from typing import NamedTuple

import numpy as np

from hyperjax.io._columns import Columns
from hyperjax.io._contents import Contents
from hyperjax.io._header import Heading
from hyperjax.io._not_members import refuse_lists
from hyperjax.io._text import Style


class LeaveOut(NamedTuple):
    """What the user has agreed to lose."""

    directions: bool
    incidence_weights: bool
    weights: bool


def read_incidences(
    heading: Heading, style: Style, is_certain: bool, leave_out: LeaveOut
) -> Contents:
    """`is_certain` says that the user asked for this format, and so that a cell is one node."""
    if "direction" in heading.positions and not leave_out.directions:
        raise ValueError(
            "it has a column of directions, but a Hypergraph is undirected: pass directed=False to "
            "make each edge the set of its heads and tails"
        )
    wanted = {role: k for role, k in heading.positions.items() if role != "direction"}
    table = Columns(heading._replace(positions=wanted), style.comments)
    nodes, edges = table.cells("node"), table.cells("edge")
    if not is_certain and len(edges.distinct) == len(edges.codes):
        refuse_lists(nodes, "Give each a line of its own", "table")
    edge_names, owners = edges.names("edge")
    weights = None
    if not leave_out.weights:
        weights = _edge_weights(table, owners, style.decimal, leave_out.incidence_weights)
    return Contents(*nodes.names("node", style.nodetype), edge_names, owners, weights)


def _edge_weights(
    table: Columns, owners: np.ndarray, decimal: str, may_drop: bool
) -> np.ndarray | None:
    """Weights that differ within an edge belong to the incidences."""
    if (rows := table.weights(decimal)) is None:
        return None
    weights = np.empty(owners.max() + 1)
    weights[owners] = rows
    if not (differs := weights[owners] != rows).any():
        return weights
    if may_drop:
        return None
    own = np.flatnonzero(owners == owners[differs.argmax()])
    one, other = own[0], own[np.argmax(rows[own] != rows[own[0]])]
    raise ValueError(
        f"line {table.line_at(one)} gives an edge the weight {rows[one]}, and line "
        f"{table.line_at(other)} gives it {rows[other]}. Those are weighted incidences, which a "
        "Hypergraph lacks: make them equal, or pass incidence_weights=False to leave them out"
    )
