"""HypergraphX's JSON: a list of a header, the nodes and the edges."""

from collections import defaultdict
from typing import Any

from hyperjax.io._formats._json._hif import expect, expect_names
from hyperjax.io._records import Listing, Records, columns_of, directed_columns_of
from hyperjax.networks import Multiplex


def hypergraphx_records(document: list[Any]) -> Records:
    """Edges are numbered from 0. A weight, a time or a layer is among an edge's attributes."""
    kinds = [entry.get("hypergraph_type") for entry in document[:2] if isinstance(entry, dict)]
    is_directed, listings = "DirectedHypergraph" in kinds, (Listing("node"), Listing("edge"))
    header, edges = dict[str, Any](), dict[int, Any]()
    for k, entry in enumerate(document):
        row = expect(expect(entry, dict, f"[{k}]").get("metadata") or {}, dict, f"[{k}].metadata")
        if entry.get("type") == "node":
            listings[0].rows[expect_names([entry.get("idx")], f"[{k}].idx")[0]] = row
        elif entry.get("type") == "edge":
            listings[1].rows[len(edges)] = row
            edges[len(edges)] = ends = expect(entry.get("interaction"), list, f"[{k}].interaction")
            for end in (*ends, None, None)[:2] if is_directed else [ends]:
                expect_names(end, f"[{k}].interaction")
        else:
            header |= entry
    metadata = expect(header.get("hypergraph_metadata", {}), dict, "hypergraph_metadata")
    return records_of(edges, is_directed, listings, metadata)


def records_of(edges: Any, is_directed: bool, listings: Any, about: Any) -> Records:
    """Return the records of HypergraphX's edges, without what it writes into the metadata."""
    members, owners, *ways = directed_columns_of(edges) if is_directed else columns_of(edges)
    metadata = {key: value for key, value in about.items() if key not in ("weighted", "type")}
    return Records(members, owners, listings[0], listings[1], metadata, {}, *ways)


def multiplex_of(records: Records) -> Multiplex:
    """Return the multiplex whose links are these edges, each with the attribute "layer"."""
    ends, rows = defaultdict(list), records.edges.rows
    for member, owner in zip(records.members, records.owners, strict=True):
        ends[owner].append(member)
    if any("layer" not in rows.get(k, ()) or not 0 < len(ends[k]) <= 2 for k in {*ends, *rows}):
        raise ValueError(
            "a multiplex's links join two nodes in a layer, but these edges do not: use "
            "read_hypergraph on a file, or convert the aggregated_hypergraph()"
        )
    links = [(ends[k][0], ends[k][-1], row["layer"]) for k, row in rows.items()]
    weights, nodes = [row.get("weight", 1) for row in rows.values()], records.nodes.rows
    return Multiplex.from_edges(links, weights, nodes or None).with_attributes(nodes)
