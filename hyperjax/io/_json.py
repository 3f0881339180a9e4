"""Hypergraphs in JSON: the Hypergraph Interchange Format, and XGI's own."""

from typing import Any

from hyperjax.io._hif import expect, hif_records
from hyperjax.io._json_text import MAX_DEPTH, parse
from hyperjax.io._records import Records
from hyperjax.io._xgi_json import xgi_records
from hyperjax.networks import Hypergraph


def hypergraph_from_json(
    text: str,
    *,
    source: str = "",
    max_depth: int = MAX_DEPTH,
    directed: bool | None = None,
    incidence_weights: bool | None = None,
    weighted: bool = True,
) -> Hypergraph:
    """Read HIF, or XGI's JSON. Every fault of the text is a ValueError with its cause and place.

    Args:
        source: What messages begin with, such as the file's name.
        max_depth: How deeply arrays and objects may nest.
        directed: False reads a directed hypergraph as undirected, which is otherwise refused.
        incidence_weights: False reads weighted incidences as plain ones, which is otherwise
            refused. Directions and such weights stay in `incidence_attributes`.
        weighted: False keeps every weight as a plain attribute, so that it may be negative.

    >>> hypergraph_from_json('{"incidences": [{"edge": "e", "node": 1}]}').members("e")
    (1,)
    """
    try:
        records = _records(parse(text.removeprefix("\ufeff"), max_depth), directed)
        return records.build(directed, incidence_weights, weighted)
    except ValueError as error:
        raise ValueError(f"{source}: {error}" if source else str(error)) from None


def _records(document: Any, directed: bool | None) -> Records:
    expect(document, dict, "the top level of HIF, or of XGI's JSON,")
    if document.get("type") == "collection":
        raise ValueError("this is the index of an XGI collection: read the files that it lists")
    if "edge-dict" in document and "incidences" not in document:
        return xgi_records(document, directed)
    return hif_records(document)
