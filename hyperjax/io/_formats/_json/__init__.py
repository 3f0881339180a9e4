"""The formats in JSON: the Hypergraph Interchange Format, XGI's and HypergraphX's."""

from hyperjax.io._formats._json._hif import expect, hif_records
from hyperjax.io._formats._json._hypergraphx import hypergraphx_records
from hyperjax.io._formats._json._parse import parse
from hyperjax.io._formats._json._xgi import xgi_records
from hyperjax.io._records import Records
from hyperjax.io._source import File


def read_json(file: File) -> Records:
    document = parse(file.text, file.options.max_depth)
    first = document[0] if isinstance(document, list) and document else None
    if isinstance(first, dict) and {"hypergraph_type", "hypergraph_metadata"} & first.keys():
        return hypergraphx_records(document)
    if expect(document, dict, "the top level of HIF").get("type") == "collection":
        raise ValueError("this is the index of an XGI collection: read the files that it lists")
    if "edge-dict" in document and "incidences" not in document:
        return xgi_records(document, file.options.directed)
    return hif_records(document)
