"""XGI's own JSON, in which its collection of data sets is kept."""

from collections.abc import Callable
from itertools import chain, repeat
from typing import Any

from hyperjax.io._hif import expect, wrong
from hyperjax.io._records import Listing, Records, brief


def xgi_records(document: dict[str, Any], directed: bool | None) -> Records:
    if document.get("type") == "dihypergraph" and directed is None:
        raise ValueError(
            "the hypergraph is directed, but here an edge is a plain set of nodes: pass "
            "directed=False to take it so"
        )
    edges = _objects(document, "edge-dict", list)
    members = list(chain.from_iterable(edges.values()))
    if not (types := set(map(type, members))) <= {str, int}:
        for name, listed in edges.items():
            for k, member in enumerate(listed):
                if type(member) not in (str, int):
                    raise wrong(f"edge-dict[{brief(name)}][{k}]", "a string or an integer", member)
    if int in types:
        members = list(map(str, members))  # as they are among the keys of node-data
    node_rows = _objects(document, "node-data", dict)
    edge_rows: dict[str, Any] = {name: {} for name in edges}
    edge_rows |= _objects(document, "edge-data", dict)
    node, edge = _restorer({*members, *node_rows}), _restorer(set(edge_rows))
    owners = map(repeat, map(edge, edges), map(len, edges.values()))
    return Records(
        list(map(node, members)),
        list(chain.from_iterable(owners)),
        Listing("node", {node(name): row for name, row in node_rows.items()}),
        Listing("edge", {edge(name): row for name, row in edge_rows.items()}),
        expect(document.get("hypergraph-data", {}), dict, "hypergraph-data"),
    )


def _objects(document: dict[str, Any], part: str, kind: type) -> dict[str, Any]:
    entries = expect(document.get(part, {}), dict, part)
    if set(map(type, entries.values())) - {kind}:
        for name, value in entries.items():
            expect(value, kind, f"{part}[{brief(name)}]")
    return entries


def _restorer(names: set[str]) -> Callable[[str], Any]:
    """XGI writes every name as a string. They were integers if each is written as one."""
    try:
        return int if all(str(int(name)) == name for name in names) else str
    except ValueError:
        return str
