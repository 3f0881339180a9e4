"""With the real XGI, HyperNetX and HypergraphX, where they are installed."""

import json
import sys
from functools import partial
from types import SimpleNamespace

import pandas as pd
import pytest
from hypothesis import given, settings

import hyperjax as hj
from hyperjax.io import convert
from hyperjax.io._formats._json._hif_write import write_hif
from tests.io.records import DATA, contents, documents, example, read, unordered

pytestmark = pytest.mark.filterwarnings(
    "ignore::FutureWarning:hypernetx", "ignore::DeprecationWarning:hypernetx"
)

EDGES = {"x": ["c", "a", "b"], "y": ["c", "d"]}
SETS = {"x": ({"a", "b", "c"}, 1), "y": ({"c", "d"}, 2.5)}


@pytest.fixture(scope="module")
def xgi():
    return pytest.importorskip("xgi")


@pytest.fixture(scope="module")
def hgx():
    return pytest.importorskip("hypergraphx")


@pytest.fixture
def hnx(monkeypatch):
    """HyperNetX downloads HIF's schema on each use. It gets a local one, or one that allows all."""
    hnx, schema = pytest.importorskip("hypernetx"), DATA / "hif/hif_schema.json"
    reply = SimpleNamespace(text=schema.read_text() if schema.exists() else "{}")
    monkeypatch.setattr(hnx.hif, "requests", SimpleNamespace(get=lambda *_, **__: reply))
    return hnx


def without_loose_ends(h):
    """As `unordered`, less what HyperNetX leaves out."""
    edges, nodes = unordered(h)
    del edges["empty"], nodes["alone"]
    return edges, nodes


@pytest.mark.parametrize("name", ["xgi", "hypernetx", "hypergraphx"])
def test_a_missing_library_is_named(name, monkeypatch):
    monkeypatch.setitem(sys.modules, name, None)
    with pytest.raises(ModuleNotFoundError, match=f"pip install {name}"):
        getattr(convert, f"to_{name}")(example())


def test_the_advice_for_installing_hypernetx_leaves_pandas_alone(monkeypatch):
    monkeypatch.setitem(sys.modules, "hypernetx", None)
    with pytest.raises(ModuleNotFoundError, match="pip install hypernetx --no-deps && pip install"):
        convert.to_hypernetx(example())


@settings(max_examples=15)
@given(document=documents())
def test_the_round_trip_through_xgi(xgi, document):
    h, lost = read(document), ["incidence attributes"]
    assert contents(convert.from_xgi(convert.to_xgi(h)), lost) == contents(h, lost)


def test_xgi_agrees_on_what_it_is_given(xgi, tmp_path):
    write_hif(h := example(), tmp_path / "a.json")
    for theirs in convert.to_xgi(h), xgi.read_hif(tmp_path / "a.json"):
        degrees = dict(zip(h.node_names, h.degrees.tolist(), strict=True))
        assert theirs.nodes.degree(weight="weight").asdict() == degrees
        assert (theirs["name"], theirs.edges[7]["year"]) == ("example", 2020)
        assert theirs.nodes["Zoë"]["tags"] == ["a", {"b": None}]
        xgi.write_hif(theirs, tmp_path / "b.json")
        back = hj.read_hypergraph(tmp_path / "b.json")
        assert (unordered(back), back.node_attributes) == (unordered(h), h.node_attributes)
    tuples = hj.Hypergraph.from_edges({(0, 1): [(1, 2), (3, 4)]})
    assert contents(convert.from_xgi(convert.to_xgi(tuples))) == contents(tuples)


def test_xgis_files_and_other_classes(xgi, tmp_path):
    theirs = xgi.Hypergraph({5: [3, 1], 2: [1, 10]})
    theirs.set_edge_attributes({2: 4}, "weight")
    (tmp_path / "a.json").write_text(json.dumps(xgi.to_hypergraph_dict(theirs)))
    assert contents(hj.read_hypergraph(tmp_path / "a.json")) == contents(convert.from_xgi(theirs))
    assert convert.from_xgi(theirs).edge_weights.tolist() == [1, 4]
    assert sorted(convert.from_xgi(xgi.SimplicialComplex([[1, 2, 3]])).sizes) == [2, 2, 2, 3]
    xgi.write_hif(directed := xgi.DiHypergraph([([1, 2], [2, 3])]), tmp_path / "a.json")
    for take, source in (convert.from_xgi, directed), (hj.read_hypergraph, tmp_path / "a.json"):
        with pytest.raises(ValueError, match="directed=False"):
            take(source)
        h = take(source, directed=False)
        assert (h.members(0), h.incidence_attributes[3, 0]) == ((1, 2, 3), {"direction": "head"})
    with pytest.raises(TypeError, match="a hypergraph of XGI's"):
        convert.from_xgi(EDGES)


def test_hypernetx_agrees_on_what_it_is_given(hnx, tmp_path):
    write_hif(h := example(), tmp_path / "a.json")
    for theirs in convert.to_hypernetx(h), hnx.from_hif(filename=tmp_path / "a.json"):
        members = {edge: set(nodes) for edge, nodes in theirs.incidence_dict.items()}
        assert members == {"e": {1, "1", "Zoë"}, 7: {1, "Zoë"}, "again": {1, "Zoë"}}
        hnx.to_hif(theirs, tmp_path / "b.json")
        assert (theirs.name, theirs.edges[7].weight, theirs.edges[7].year) == ("example", 2.5, 2020)
        for back in convert.from_hypernetx(theirs), hj.read_hypergraph(tmp_path / "b.json"):
            assert unordered(back) == without_loose_ends(h)
            assert back.node_attributes["Zoë"] == h.node_attributes["Zoë"]
            assert back.edge_attributes[7] == h.edge_attributes[7]
            assert back.incidence_attributes == h.incidence_attributes
        assert convert.from_hypernetx(theirs).node_names == ["Zoë", "1", 1]
    with pytest.raises(TypeError, match="tuples"):
        convert.to_hypernetx(hj.Hypergraph.from_edges({(0, 1): [(1, 2), (3, 4)]}))


def test_what_hypernetx_builds(hnx, tmp_path):
    # On pandas 3, HyperNetX takes a dict only if this column is named, as the manual says.
    build = partial(hnx.Hypergraph, EDGES, misc_cell_properties_col="misc_properties")
    rooms = {"y": {"weight": 2.5, "room": "B"}}
    assert convert.from_hypernetx(build(edge_properties=rooms)).edge_attributes["y"] == {
        "room": "B"
    }
    theirs = build(edge_properties=rooms, misc_properties_col="misc_properties")
    hnx.to_hif(theirs, tmp_path / "a.json")
    assert json.loads((tmp_path / "a.json").read_text())["incidences"][0]["weight"] == 1
    for h in convert.from_hypernetx(theirs), hj.read_hypergraph(tmp_path / "a.json"):
        assert (unordered(h)[0], h.edge_attributes["y"]) == (SETS, {"room": "B"})
    assert convert.from_hypernetx(build()).node_names == list("cabd")
    assert convert.from_hypernetx(theirs.restrict_to_edges(["x"])).edge_names == ["x"]
    assert convert.from_hypernetx(hnx.Hypergraph()).num_edges == 0
    cells = hnx.Hypergraph(pd.DataFrame({"e": [0, 0], "n": ["a", "b"], "weight": [1, 0.5]}))
    with pytest.raises(ValueError, match="incidence_weights=False"):
        convert.from_hypernetx(cells)
    h = convert.from_hypernetx(cells, incidence_weights=False)
    assert h.incidence_attributes["b", 0] == {"weight": 0.5}


def test_hypergraphx_both_ways(hgx):
    h = hj.Hypergraph.from_edges(EDGES, [1, 2.5], list("dzcba"), node_weights=[1, 2, 3, 4, 5])
    h = h.with_attributes(
        {"z": {"a": 1}}, {"y": {"b": 2}}, {"name": "n"}, incidences={("d", "y"): {"c": 3}}
    )
    theirs = convert.to_hypergraphx(h)
    assert theirs.get_weights(asdict=True) == {("a", "b", "c"): 1, ("c", "d"): 2.5}
    back, renamed = convert.from_hypergraphx(theirs), ["edges", "incidence attributes"]
    assert contents(back, renamed) == contents(h, renamed)
    assert back.incidence_attributes == {("d", 1): {"c": 3}}
    with pytest.raises(TypeError, match="names of one type"):
        convert.to_hypergraphx(example())


def test_hypergraphxs_other_classes(hgx):
    directed = hgx.DirectedHypergraph([((1, 2), (3,))], weights=[2])
    with pytest.raises(ValueError, match="directed=False"):
        convert.from_hypergraphx(directed)
    assert convert.from_hypergraphx(directed, directed=False).degrees.tolist() == [2, 2, 2]
    (hollow := hgx.Hypergraph([(1, 2)])).add_empty_edge("none", {"a": 1})
    assert convert.from_hypergraphx(hollow).edge_attributes[1] == {"a": 1}
    h = convert.from_hypergraphx(hgx.TemporalHypergraph([(1, 2), (1, 2)], [5, 8]))
    assert (h.members(1), h.edge_attributes[1]) == ((1, 2), {"time": 8})
    m = hj.Multiplex.from_edges([(1, 2, "a"), (2, 2, "b")], [2, 3], [9, 2, 1])
    back = convert.from_hypergraphx(theirs := convert.to_hypergraphx(m))
    assert (back.edge_list(), back.degrees.tolist()) == (m.edge_list(), m.degrees.tolist())
    theirs.add_edge((1, 2, 9), "a")
    with pytest.raises(ValueError, match="join two nodes"):
        convert.from_hypergraphx(theirs)
