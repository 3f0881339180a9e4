"""Hypergraphs with everything that a file can hold, and what must survive a round trip."""

import io
import json
import os
from pathlib import Path

import pytest
from hypothesis import strategies as st

import hyperjax as hj

DATA = Path(os.environ.get("HYPERJAX_DATA", ""))
real_data = pytest.mark.skipif(not os.environ.get("HYPERJAX_DATA"), reason="needs HYPERJAX_DATA")

texts = st.sampled_from(["1", "", "NA", "007", "é\n", '"]\\', "\ud800", "😀", "a", "b"])
names = st.integers(-2, 9) | st.sampled_from([10**12, 10**30]) | texts
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.sampled_from([0.1, 1.0, -1e300]) | texts,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(texts, inner, max_size=2),
    max_leaves=3,
)
rows = st.dictionaries(texts, values, max_size=2)
weights = st.sampled_from([0, 1, 1, 0.1, 2.5, 1e-20, 123456.0])


@st.composite
def documents(draw, names=names):
    """HIF that lists each node, edge and incidence once, in any order."""
    document = {"metadata": draw(rows), "incidences": []}
    for kind in "node", "edge":
        listed = draw(st.lists(names, unique=True, max_size=4))
        document[f"{kind}s"] = [
            {kind: name, "weight": draw(weights), "attrs": draw(rows)} for name in listed
        ]
    for edge in document["edges"]:
        for node in document["nodes"]:
            if draw(st.booleans()):
                record = {"edge": edge["edge"], "node": node["node"], "attrs": draw(rows)}
                document["incidences"].append(record)
    return document


def read_text(text, **options):
    file = io.StringIO(text)
    file.name = "a.json"
    return hj.read_hypergraph(file, **options)


def read(document, **options):
    return read_text(json.dumps(document), **options)


def hif(*incidences, **parts):
    """Each incidence is an edge, a node, and perhaps a dict of further fields."""
    records = [{"edge": e, "node": n, **(more[0] if more else {})} for e, n, *more in incidences]
    return {"incidences": records, **parts}


def example():
    """It has an isolated node, an empty edge, a repeated edge, and names in no sorted order."""
    return read(
        hif(
            *[("e", 1), ("e", "1", {"attrs": {"role": "chair"}}), ("e", "Zoë")],
            *[(7, 1), (7, "Zoë"), ("again", "Zoë"), ("again", 1)],
            nodes=[
                {"node": "Zoë", "weight": 0.1, "attrs": {"tags": ["a", {"b": None}], "weight": 61}},
                {"node": "alone"},
                {"node": "1"},
                {"node": 1, "weight": 0},
            ],
            edges=[
                {"edge": 7, "weight": 2.5, "attrs": {"year": 2020}},
                {"edge": "e"},
                {"edge": "again"},
                {"edge": "empty", "weight": 3},
            ],
            metadata={"name": "example", "open": True},
        )
    )


def contents(h, without=()):
    """As text, so that 1, 1.0, True and "1" all differ. Only the order of a dict's keys is free."""

    def text(value):
        return json.dumps(value, sort_keys=True, default=dict)

    found = {
        "nodes": list(h.node_names),
        "edges": list(h.edge_names),
        "members": [h.members(edge) for edge in h.edge_names],
        "node weights": h.node_weights.tolist(),
        "edge weights": h.edge_weights.tolist(),
        "node attributes": list(h.node_attributes.values()),
        "edge attributes": list(h.edge_attributes.values()),
        "incidence attributes": list(h.incidence_attributes.items()),
        "metadata": h.metadata,
    }
    return {key: text(value) for key, value in found.items() if key not in without}


def unordered(h):
    """The members and weights by name, for libraries that keep no order."""
    edges = zip(h.edge_names, h.edge_weights.tolist(), strict=True)
    nodes = dict(zip(h.node_names, h.node_weights.tolist(), strict=True))
    return {edge: (set(h.members(edge)), weight) for edge, weight in edges}, nodes
