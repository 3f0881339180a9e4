"""The files of this field's other tools, as those tools write them."""

import io
import json

import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st

import hyperjax as hj
from tests.io import files
from tests.io.files import LAYERS, SIMPLICES, edges, links, write, zipped

CLUBS = {"tea": {"Ann", "Bo"}, "talk": {"Bo"}}
NUMBERED = {1: {1, 2}, 2: {2}}
LINES = [("Ann", "Bo", "Bus", 5), ("Bo", "Cy", "Bus", 8), ("Cy", "Ann", "Tram", 2)]


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("x.gmt", files.GMT, {"UP": {"g1", "g2"}, "DOWN": {"g2", "g3", "g4"}}),
        ("x.GMT", "A\t\t7\t9\r\nB\tna\t9\r\nC\tna\r\n", {"A": {7, 9}, "B": {9}, "C": set()}),
        ("x.txt", "A\thttps://a.example\tg1\tg2", {"A": {"g1", "g2"}}),
        ("x.hgr", "2 3\n1 2\n3\n", {0: {1, 2}, 1: {3}}),
        ("x.hgr", files.HMETIS, {0: {1, 2}, 1: {2, 3}}),
        ("x.mtx", files.MTX, NUMBERED),
        ("x.txt", files.MTX, NUMBERED),
        ("out.tiny", files.KONECT, NUMBERED),
        ("x.tsv", "% bip positive\n1\t1\t1\t99\n2\t1\t1\t98\n2\t2\t1\t97\n2\t2\t1\t96", NUMBERED),
        ("x.csv", files.MATRIX, CLUBS),
        ("x.csv", "person;tea;talk\nAnn;x;\nBo;x;x\n", CLUBS),
        ("x.csv", "edge,Ann,Bo\ntea,True,True\ntalk,False,True\n", CLUBS),
        ("x.txt", '"tea" "talk"\n"Ann" 1 0\n"Bo" 1 1\n', CLUBS),
        ("x.net", files.TWO_MODE, CLUBS),
        ("x.net", files.TWO_MODE.partition("*Edges")[0] + "*Matrix\n1 0\n1 1", CLUBS),
        ("x.net", files.TWO_MODE.partition("*Edges")[0] + "*Edgeslist\n1 3\n2 3 4", CLUBS),
        ("x.net", files.TWO_MODE.replace("4 2", "4").replace("*Edges", "*Bipartite 3"), CLUBS),
    ],
)
def test_hypergraphs(tmp_path, name, text, expected):
    write(tmp_path, {name: text, "README": "about"})
    for source in tmp_path / name, tmp_path, io.BytesIO(zipped({name: text})):
        assert edges(hj.read_hypergraph(source)) == expected


def test_what_comes_with_the_edges(tmp_path):
    def read(given, **options):
        return hj.read_hypergraph(write(tmp_path, given), **options)

    assert read({"x.gmt": files.GMT}).edge_attributes["DOWN"] == {"description": "by hand, 2020"}
    assert read({"x.gmt": "A\t\tg\nA\t\th"}).edge_names == ["A (1)", "A (2)"]
    assert read({"x.csv": files.MATRIX}).node_names == ["Ann", "Bo", "Cy"]
    h = read({"x.hgr": files.HMETIS}, nodes=[4, 3, 2, 1])
    assert (h.edge_weights.tolist(), h.node_weights.tolist()) == ([5, 6], [4, 3, 2, 1])
    assert read({"x.hgr": "1 2 10\n1 2\n7\n8"}).node_weights.tolist() == [7, 8]
    h = read({"hyperedges.txt": "0 1\n1 2 3\n", "weights.txt": "40\n0.5\n"})
    assert (edges(h), h.edge_weights.tolist()) == ({0: {0, 1}, 1: {1, 2, 3}}, [40, 0.5])
    h = read(SIMPLICES | {"x-simplex-labels.txt": "aspirin, 5 mg\nsalt\n"})
    assert h.edge_attributes[0] == {"time": 20, "label": "aspirin, 5 mg"}


@settings(max_examples=15)
@given(st.integers(0, 99), st.sampled_from(["sparse", "dense", "pandas", "numpy", "titles"]))
def test_a_matrix_is_read_as_its_writer_meant(seed, writer):
    matrix = (np.random.default_rng(seed).random((5, 4)) < 0.5) | np.eye(5, 4, dtype=bool)
    matrix, stream, options = matrix.astype(int), io.BytesIO(), {}
    if writer in ("sparse", "dense"):
        scipy.io.mmwrite(stream, sp.coo_array(matrix) if writer == "sparse" else matrix)
    elif writer == "numpy":
        np.savetxt(stream, matrix)
        options = {"format": "matrix"}
    else:
        pd.DataFrame(matrix, list("abcde"), list("wxyz")).to_csv(stream, index=writer == "pandas")
        options = {} if writer == "pandas" else {"format": "matrix"}
    h = hj.read_hypergraph(io.BytesIO(stream.getvalue()), **options)
    assert h.incidence_matrix().toarray().tolist() == matrix.tolist()


def hypergraphx(kind, *edges):
    entries = [{"hypergraph_type": kind, "hypergraph_metadata": {"weighted": True, "name": "x"}}]
    entries += [{"type": "node", "idx": k, "metadata": {"age": 10 * k}} for k in (1, 2, 3)]
    entries += [{"type": "edge", "interaction": ends, "metadata": row} for ends, row in edges]
    return io.StringIO(json.dumps(entries))


def test_hypergraphx():
    h = hj.read_hypergraph(hypergraphx("Hypergraph", ([1, 2], {"weight": 4, "time": 7})))
    assert (edges(h), h.edge_weights.tolist(), h.num_nodes) == ({0: {1, 2}}, [4], 3)
    assert (h.edge_attributes[0], h.node_attributes[3]) == ({"time": 7}, {"age": 30})
    assert h.metadata == {"name": "x"}
    directed = "DirectedHypergraph", ([[1], [2, 3]], {})
    with pytest.raises(ValueError, match="directed=False"):
        hj.read_hypergraph(hypergraphx(*directed))
    assert edges(hj.read_hypergraph(hypergraphx(*directed), directed=False)) == {0: {1, 2, 3}}
    m = hj.read_multiplex(hypergraphx("MultiplexHypergraph", ([1, 2], {"layer": "a", "weight": 3})))
    assert (links(m), m.node_attributes[3]) == ([(1, 2, "a", 3)], {"age": 30})


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"config.txt": r"D:\x\bus.edges;Bus;D:\x\layout.txt" "\r\n../tram.edges;Tram;layout.txt"},
        {
            "config.txt": "x.edges;x_layers.txt;layout.txt",
            "x.edges": "1 1 2 1 5\n2 1 3 1 8\n3 2 1 2 2",
        }
        | {"x_layers.txt": "layerID layerLabel\n1 Bus\n2 Tram"},
        dict.fromkeys(["config.txt", "bus.edges", "tram.edges"])
        | {"Bus.edges": LAYERS["bus.edges"], "Tram.edges": LAYERS["tram.edges"]},
        dict.fromkeys(["config.txt", "bus.edges", "tram.edges"])
        | {"Bus.csv": "from,to,weight\n1,2,5\n2,3,8", "Tram.csv": "weight,from,to\n2,3,1"},
    ],
)
def test_a_file_for_each_layer(tmp_path, changes):
    given = {name: text for name, text in (LAYERS | changes).items() if text}
    sources = [write(tmp_path, given), io.BytesIO(zipped(given)), *tmp_path.glob("config.txt")]
    for m in map(hj.read_multiplex, sources):
        assert (links(m), m.node_attributes["Dee"]) == (LINES, {"nodeLat": 4})


def test_a_config_reaches_nothing_outside_its_folder(tmp_path):
    (inner := tmp_path / "inner").mkdir()
    (tmp_path / "bus.edges").write_text("1 2 5")
    for path in "../bus.edges", tmp_path / "bus.edges":
        write(inner, {"config.txt": f"{path};Bus;"})
        with pytest.raises(ValueError, match=r"its folder has no file 'bus\.edges'"):
            hj.read_multiplex(inner)
    (inner / "bus.edges").symlink_to(tmp_path / "bus.edges")
    with pytest.raises(ValueError, match="its folder has no file"):
        hj.read_multiplex(inner)
    (tmp_path / "bus.edges").replace(inner / "bus.edges")
    assert links(hj.read_multiplex(inner)) == [(1, 2, "Bus", 5)]


@pytest.mark.parametrize(
    ("text", "expected", "directed"),
    [
        ("1 1 2 1 3\n2 1 3 1 1\n1 2 3 2 4", [(1, 2, 1, 3), (2, 3, 1, 1), (1, 3, 2, 4)], False),
        ("node.from layer.from node.to layer.to\na x b x", [("a", "b", "x", 1)], False),
        (files.INTRA, [("Ann", "Bo", 1, 0.5), ("Bo", "Cy", 2, 1)], False),
        ("*Multilayer\n7 1 7 2 3\n", [(1, 2, 7, 3)], False),
        (
            '*Vertices 2\n*Arcs :1 "a b"\n1 2\n*Arcs :2 "c"\n2 1 4',
            [(1, 2, "a b", 1), (2, 1, "c", 4)],
            True,
        ),
        ("#EDGES\n1,2,x\n2,c,x\n2,1,x\n1,2,x", [("1", "2", "x", 1), ("2", "c", "x", 1)], False),
        ("#LAYERS\nx,DIRECTED\n#EDGES\na,b,x\na,b,x", [("a", "b", "x", 1)], True),
    ],
)
def test_multiplexes(text, expected, directed):
    m = hj.read_multiplex(io.StringIO(text))
    assert (links(m), m.directed) == (expected, directed)


def test_a_multiplex_keeps_its_nodes_attributes_through_other_libraries():
    declared = "#ACTOR ATTRIBUTES\nroom,STRING\nage,NUMERIC\n#ACTORS\na,12,31\nb,7,NA\n"
    m = hj.read_multiplex(io.StringIO(f"{declared}#EDGES\na,b,x\nb,c,y"))
    expected = {"a": {"room": "12", "age": 31}, "b": {"room": "7"}, "c": {}}
    graphs = (hj.io.to_networkx(m, multigraph=flag) for flag in (False, True))
    table = hj.io.from_pandas(hj.io.to_pandas(m), hj.io.to_pandas(m, of="nodes"))
    for each in m, *map(hj.io.from_networkx, graphs), table:
        assert dict(each.node_attributes) == expected


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("x.hgr", "3 5\n1 2\n", "line 1.*declares 3 lines, but 1 follow"),
        ("x.hgr", "1 2\n1 3\n", "line 2 has '3'.*from 1 to 2"),
        ("x.hgr", "1 2 7\n1 2\n", "another code"),
        ("x.hgr", f"1 {10**12}\n1 2\n", "declares 1,000,000,000,000 nodes"),
        ("x.mtx", files.MTX.replace("3 2 3", f"3 2 {10**12}"), "lacks the"),
        ("x.mtx", files.MTX.replace("3 2 3", f"{10**12} 2 3"), "declares"),
        ("x.net", files.TWO_MODE + "1 2", "line 10 has two vertices of one mode"),
        ("x.net", files.TWO_MODE + "1 9", r"line 10 has an id that \*Vertices lacks"),
        ("x.net", f"*Vertices {10**12} 2\n*Edges\n1 3", "declares"),
        ("x.csv", ",a,b\nx,1,0\nx,0,1", "line 3 has the id 'x', as line 2"),
    ],
)
def test_bad_files_get_the_cause(tmp_path, name, text, message):
    with pytest.raises(ValueError, match=f"{name}: .*{message}"):
        hj.read_hypergraph(write(tmp_path, {name: text}))


def test_a_long_file_is_read_as_a_short_one_is():
    """Long files take other paths: names are compared a word at a time, and layouts are sampled."""
    rng, count = np.random.default_rng(0), 35_000
    stems = np.array(["a", ",a", "a,", "é" * 4, "a long name, with a stem in common"], object)
    names = rng.choice(stems, (count, 2)) + rng.integers(0, 300, (count, 2)).astype(str)
    table = pd.DataFrame({"layer": rng.integers(1, 4, count), "u": names[:, 0], "v": names[:, 1]})
    table["weight"] = rng.random(count)
    m = hj.read_multiplex(io.StringIO(table.to_csv(header=False, index=False)), directed=True)
    assert m.edge_list() == list(zip(table["u"], table["v"], table["layer"], strict=True))
    assert np.array_equal(m.edge_weights, table["weight"].to_numpy(m.edge_weights.dtype))
    table.loc[9, "weight"] = -0.123456789
    with pytest.raises(ValueError, match=r"line 10 has the weight '-0\.123456789'"):
        hj.read_multiplex(io.StringIO(table.to_csv(header=False, index=False)), directed=True)
