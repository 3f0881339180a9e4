"""Tables in which each line says that one node is in one edge."""

import re

import numpy as np

from hyperjax.io._contents import Contents
from hyperjax.io._formats._hypergraphs._edge_list import BOTH_WAYS, SEVERAL
from hyperjax.io._source import File
from hyperjax.io._text import INCIDENCES, role
from hyperjax.networks import encode


def read_incidence_table(file: File) -> Contents:
    table = INCIDENCES.read(file.lines, options := file.options)
    holds_nodes = [bool(role(title, "members")) for title in table.dialect.cells[:2]]
    if not (table.positions or (options.header and holds_nodes == [False, True])):
        raise ValueError(f"no header names the nodes: {BOTH_WAYS}; add 'weight': 2 for weights")
    table = table.in_order(INCIDENCES)
    nodes, (edge_names, owners) = table.cells("node"), table.cells("edge").names("edge")
    if others := table.positions["edge"][1:]:  # an edge's name is then the tuple of its cells
        parts = [(edge_names, owners), *(table.rows.column(k).names("edge") for k in others)]
        edge_names, owners = encode(zip(*(each[k] for each, k in parts), strict=True), "edge")
    # Cells may be lists where few edges have a second line. Names have commas and spaces too.
    if options.format is None and (share := len(edge_names) / len(owners)) > 0.5:
        marks = ";|" + "," * (share > 0.9) + r"\s" * (share == 1 < len(owners))
        nodes.refuse(re.compile(f"[{marks}]").search, f". {SEVERAL}")
    given, weights = table.weights(), np.empty(len(edge_names))
    weights[owners] = given
    contents = Contents(*nodes.names("node", options.nodetype), edge_names, owners)
    contents = contents._replace(is_directed="direction" in table.positions)
    if (weights[owners] == given).all():  # weights that differ within an edge are the incidences'
        return contents._replace(weights=weights)
    return contents._replace(incidence_weights=given)
