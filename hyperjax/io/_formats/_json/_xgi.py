"""XGI's own JSON, in which its collection of data sets is kept."""

import re
from typing import Any

from hyperjax.io._formats._json._hif import expect, expect_names
from hyperjax.io._records import Listing, Records, brief, columns_of, refuse_extras

_INTEGER = re.compile("0|-?[1-9][0-9]{0,4000}")


def xgi_records(document: dict[str, Any], directed: bool | None) -> Records:
    if document.get("type") == "dihypergraph" and directed is None:
        refuse_extras(directed="")
    edges = _objects(document, "edge-dict", list)
    members, owners = columns_of(edges)
    if not set(map(type, members)) <= {str, int}:
        for name, listed in edges.items():
            expect_names(listed, f"edge-dict[{brief(name)}]")
    members = list(map(str, members))  # as they are among the keys of node-data
    node_rows = _objects(document, "node-data", dict)
    edge_rows: dict[str, Any] = {name: {} for name in edges}
    edge_rows |= _objects(document, "edge-data", dict)
    # XGI writes every name as a string. They were integers if each is written as one.
    kinds = {*members, *node_rows}, edge_rows
    node, edge = (int if all(map(_INTEGER.fullmatch, names)) else str for names in kinds)
    return Records(
        list(map(node, members)),
        list(map(edge, owners)),
        Listing("node", {node(name): row for name, row in node_rows.items()}),
        Listing("edge", {edge(name): row for name, row in edge_rows.items()}),
        expect(document.get("hypergraph-data", {}), dict, "hypergraph-data"),
    )


def _objects(document: dict[str, Any], part: str, kind: type) -> dict[str, Any]:
    entries = expect(document.get(part, {}), dict, part)
    for name in (name for name, value in entries.items() if type(value) is not kind):
        expect(entries[name], kind, f"{part}[{brief(name)}]")
    return entries
