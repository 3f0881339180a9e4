"""Each remedy that a refusal offers is in its message, and gives the network that was meant.

The remedies of a spreadsheet's quirks are followed in the tests of their formats.
"""

import networkx as nx
import pytest
import scipy.io

import hyperjax as hj
from tests.io import files
from tests.io.files import HYPEREDGES, LAYERS, LINKS, MPX, SIMPLICES, edges, links, write

PURCHASES = "Buyer_number,Day,itemName\n5,1-2-21,tea\n5,1-2-21,jam\n5,2-2-21,tea\n6,2-2-21,nuts\n"
BASKETS = {(5, "1-2-21"): {"tea", "jam"}, (5, "2-2-21"): {"tea"}, (6, "2-2-21"): {"nuts"}}
PAIRS, AB, BC = "1 D1\n2 D1\n2 D2\n", {"a", "b"}, {"b", "c"}
NODE_FIRST, EDGE_FIRST = "columns={'node': 0, 'edge': 1}", "columns={'edge': 0, 'node': 1}"
SYMMETRIC = "%%MatrixMarket matrix coordinate pattern symmetric\n2 2 1\n2 1\n"
TEN = "10 2\n" + "1 2\n" * 10
HYPERGRAPHS = [
    (PURCHASES, "columns={'edge': ['Buyer_number', 'Day'], 'node': 'itemName'}", BASKETS),
    (
        "userId,filmId,rating\n1,7,2.5\n1,8,4",
        "columns={'edge': 'userId', 'node': 'filmId'}",
        {1: {7, 8}},
    ),
    (
        "film_title,star\nJaws,Roy",
        "columns={'edge': 'film_title', 'node': 'star'}",
        {"Jaws": {"Roy"}},
    ),
    ("from,to\na,b\nb,c", "format='edges', header=True", {0: AB, 1: BC}),
    ("from,to\na,b", "header=False", {0: {"from", "to"}, 1: AB}),
    ("a,b\nedge,node\nb,c", "header=False", {0: AB, 1: {"edge", "node"}, 2: BC}),
    (PAIRS, NODE_FIRST, {"D1": {1, 2}, "D2": {2}}),
    (PAIRS, EDGE_FIRST, {1: {"D1"}, 2: {"D1", "D2"}}),
    ("a D1\nb D1\nb D2", "format='edges'", {0: {"a", "D1"}, 1: {"b", "D1"}, 2: {"b", "D2"}}),
    ("4 0\n5 0\n6 0\n4 1\n6 1", NODE_FIRST, {0: {4, 5, 6}, 1: {4, 6}}),
    ("1,0,1\n0,1,1", "format='matrix'", {0: {0}, 1: {1}, 2: {0, 1}}),
    ("x,y,z\n1,0,1\n0,1,1", "format='matrix'", {"x": {0}, "y": {1}, "z": {0, 1}}),
    ("who,7,8\na,1,0\nb,1,1\nc,0,1", "format='matrix'", {7: AB, 8: BC}),
    (",a,b\na,0,1\nb,1,1", "format='matrix'", {"a": {"b"}, "b": AB}),
    (",x,y\na,2,0\nb,1,3", "incidence_weights=False", {"x": AB, "y": {"b"}}),
    (SYMMETRIC, "format='mtx'", {1: {2}, 2: {1}}),
    (
        files.MTX.replace("pattern", "real").split("3 2")[0] + "1 1 1\n1 1 2.5",
        "incidence_weights=False",
        {1: {1}},
    ),
    ("% bip weighted\n1 1 -1\n2 1 5", "incidence_weights=False", {1: {1, 2}}),
    ("% bip weighted\n1 1 2\n2 1 5", "incidence_weights=False", {1: {1, 2}}),
    ("*Vertices 3 2\n*Arcs\n1 3\n3 2", "directed=False", {3: {1, 2}}),
    (TEN, "format='hmetis'", {k: {1, 2} for k in range(10)}),
    (TEN, "format='edges'", {0: {10, 2}} | {k: {1, 2} for k in range(1, 11)}),
    ("X\tna\ta\tb\nY\tna\tb\tc", "format='gmt'", {"X": AB, "Y": BC}),
    ("X\tset\ta\nY\tset\tb\nZ\tset\tc", "format='gmt'", {"X": {"a"}, "Y": {"b"}, "Z": {"c"}}),
    ("% note\na b", "comments='%'", {0: AB}),
    ("# a\n# b", "comments=None", {0: {"#", "a"}, 1: {"#", "b"}}),
    ("edge,node\ne,a b\nf,c", "format='table'", {"e": {"a b"}, "f": {"c"}}),
    ("edge,node,role\ne,a,head\ne,b,tail", "columns={}", {"e": AB}),
    (
        "edge,node,node2\ne,a,x\ne,b,y",
        "header=False",
        {0: {"edge", "node", "node2"}, 1: {*"eax"}, 2: {*"eby"}},
    ),
    ('{"type": "dihypergraph", "edge-dict": {"e": ["a", "b"]}}', "directed=False", {"e": AB}),
]
BETWEEN = "1 1 2 1 3\n2 2 3 2 4\n1 1 1 2 5\n2 1 3 2 6\n"
WITHIN = [(1, 2, 1, 3), (2, 3, 2, 4)]
LAYER, EXTENDED = "1 2 4\n2 3 7\n", "1 1 2 1\n3 2 4 2\n"
MULTIPLEXES = [
    (LAYER, "format='layers'", [(1, 2, "x", 4), (2, 3, "x", 7)]),
    (LAYER, "format='table'", [(2, 4, 1, 1), (3, 7, 2, 1)]),
    (LAYER, "columns={'source': 0, 'target': 1, 'layer': 2}", [(1, 2, 4, 1), (2, 3, 7, 1)]),
    ("1 2\n2 3", "format='layers'", [(1, 2, "x", 1), (2, 3, "x", 1)]),
    ("source,target,weight\na,b,2", "format='layers'", [("a", "b", "x", 2)]),
    (
        "Source,Target,Type\na,b,Undirected",
        "format='layers', columns={'layer': None}",
        [("a", "b", "x", 1)],
    ),
    (EXTENDED, "format='extended'", [(1, 2, 1, 1), (3, 4, 2, 1)]),
    (EXTENDED, "format='table'", [(1, 2, 1, 1), (2, 4, 3, 2)]),
    ("a x b x\nb y c y", "format='extended'", [("a", "b", "x", 1), ("b", "c", "y", 1)]),
    (BETWEEN, "interlayer=False", WITHIN),
    (f"node layer node layer weight\n{BETWEEN}", "interlayer=False", WITHIN),
    ("*Intra\n1 1 2 3\n2 2 3 4\n*Inter\n1 1 2 5", "interlayer=False", WITHIN),
    ("*Multilayer\n1 1 1 2 3\n1 2 2 3 6\n2 2 2 3 4", "interlayer=False", WITHIN),
    ("#TYPE multilayer\n#EDGES\na,x,b,x\na,x,b,y", "interlayer=False", [("a", "b", "x", 1)]),
    ("#EDGES\nfrom,to,layer\na,b,x", "format='table'", [("a", "b", "x", 1)]),
    ("x a b 1\nx b a 2", "directed=True", [("a", "b", "x", 1), ("b", "a", "x", 2)]),
    ("x a b\nx b a\nx b c", "directed=False", [("a", "b", "x", 1), ("b", "c", "x", 1)]),
    ("x a b\nx b a\nx b c", "directed=True", [(*ends, "x", 1) for ends in ("ab", "ba", "bc")]),
]


def refusal(read, source, **options):
    with pytest.raises(ValueError, match=r"^/") as caught:
        read(source, **options)
    return str(caught.value)


@pytest.mark.parametrize(
    ("read", "view", "text", "remedy", "expected"),
    [(hj.read_hypergraph, edges, *case) for case in HYPERGRAPHS]
    + [(hj.read_multiplex, links, *case) for case in MULTIPLEXES],
)
def test_the_arguments_in_a_message_work(tmp_path, read, view, text, remedy, expected):
    path = write(tmp_path, {"x.txt": text}) / "x.txt"
    assert remedy in refusal(read, path)
    assert view(read(path, **eval(f"dict({remedy})"))) == expected


@pytest.mark.parametrize(
    ("read", "before", "message", "after"),
    [
        (hj.read_hypergraph, {"x": "a,b,NA\na,b,c"}, "na=''", {"x": "a,b,\na,b,c"}),
        (hj.read_hypergraph, {"x": "a b 0.5\nb c 2"}, "remove that column", {"x": "a b\nb c"}),
        (hj.read_hypergraph, {"x": '"a,b"\n"b,c"'}, "remove the quotes", {"x": "a,b\nb,c"}),
        (hj.read_hypergraph, {"x": ",0,1\n0,a,b\n1,b,c"}, "save without", {"x": "a,b\nb,c"}),
    ],
)
def test_an_edit_in_a_message_works(tmp_path, read, before, message, after):
    assert message in refusal(read, write(tmp_path, before))
    assert edges(read(write(tmp_path, after)))[0] == AB


@pytest.mark.parametrize(
    ("good", "name", "bad", "message"),
    [
        (HYPEREDGES, "node-names-x.txt", "Ann\n\nCy\nDee\nEd\nFlo", 'write "" for a missing'),
        (HYPEREDGES, "node-names-x.txt", "id,name\n2,b\n1,a\n3,c\n4,d", "sort the lines"),
        (HYPEREDGES, "label-names-x.txt", "Teams,\nred,dark\nblue", "comment it out"),
        (SIMPLICES, "x-node-labels.txt", "1,Ann\n2,Li, Bo\n3,Cy", "quote a name"),
        (SIMPLICES, "x-simplices.txt", None, "side by side"),
        (LINKS, "x_nodes.txt", "1 Ann 5\n2 Bo 6\n3 Cy 7", "begin the table with"),
        (LINKS, "x_nodes.txt", "id label\n1 Ann\n2 Bo", "add it there"),
        (LAYERS, "tram.edges", None, "put it there"),
        ({"x.mpx": MPX}, "x.mpx", MPX + "Cy,Bo,lunch,2", "keep one"),
    ],
)
def test_a_mended_file_is_read(tmp_path, good, name, bad, message):
    is_hypergraph = good in (HYPEREDGES, SIMPLICES)
    read, view = (hj.read_hypergraph, edges) if is_hypergraph else (hj.read_multiplex, links)
    assert message in refusal(read, write(tmp_path, good | {name: bad}))
    assert "Ann" in view(read(write(tmp_path, good)))[0]


def test_a_header_of_unknown_words_is_not_skipped_into_edges(tmp_path):
    message = refusal(hj.read_hypergraph, write(tmp_path, {"x": PURCHASES}), header=True)
    assert "'Buyer_number', 'Day', 'itemName'" in message
    assert "columns=" in message


def test_the_other_arguments(tmp_path):
    path = write(tmp_path, {"x.gmt": "X,na,a,b"})
    assert "delimiter=" in refusal(hj.read_hypergraph, path)
    assert edges(hj.read_hypergraph(path, delimiter=",")) == {"X": AB}
    path = write(tmp_path, {"x": "(a),b"})
    assert "delimiter=" in refusal(hj.read_hypergraph, path)
    assert edges(hj.read_hypergraph(path, delimiter=",")) == {0: {"(a)", "b"}}
    path = write(tmp_path, {"x": "1 D1 5\n2 D1 5"})
    assert f"{NODE_FIRST} if the node" in refusal(hj.read_hypergraph, path, format="table")
    h = hj.read_hypergraph(path, columns={"node": 0, "edge": 1, "weight": 2})
    assert (edges(h), h.edge_weights.tolist()) == ({"D1": {1, 2}}, [5])
    path = write(tmp_path, dict.fromkeys(["x.csv", "y.csv"], "from,to,layer\na,b,z"))
    assert "columns={'layer': None}" in refusal(hj.read_multiplex, path)
    assert hj.read_multiplex(path, columns={"layer": None}).layer_names == ["x", "y"]


def test_chosen_columns_do_not_hide_links_between_layers(tmp_path):
    path, columns = write(tmp_path, {"x": BETWEEN}), {"source": 0, "layer": 1, "target": 2}
    assert "lines 3 and 4 link the layers" in refusal(hj.read_multiplex, path, columns=columns)
    m = hj.read_multiplex(path, columns=columns | {"weight": 4}, interlayer=False)
    assert links(m) == WITHIN


@pytest.mark.parametrize("given", [{"x.mpx": MPX}, {"x.net": files.INTRA}, LINKS])
def test_a_multiplex_is_sent_to_its_reader(tmp_path, given):
    path = write(tmp_path, given) / next(iter(given))
    assert "use read_multiplex" in refusal(hj.read_hypergraph, path)
    assert links(hj.read_multiplex(path))[0][:2] == ("Ann", "Bo")


@pytest.mark.parametrize("given", [{"x.gmt": files.GMT}, {"x.hgr": files.HMETIS}])
def test_a_hypergraph_is_sent_to_its_reader(tmp_path, given):
    assert "use read_hypergraph" in refusal(hj.read_multiplex, write(tmp_path, given))
    assert hj.read_hypergraph(tmp_path).num_edges == 2


@pytest.mark.parametrize("name", ["x.{}", "x.txt"])
@pytest.mark.parametrize("format", ["GML", "GraphML"])
def test_the_way_through_networkx(tmp_path, format, name):
    path, kind = tmp_path / name.format(format.lower()), format.lower()
    getattr(nx, f"write_{kind}")(nx.Graph([("a", "b", {"layer": "work"})]), path)
    for read in hj.read_hypergraph, hj.read_multiplex:
        message = refusal(read, path)
        assert all(text in message for text in (format, f"read_{kind}(path)", "from_networkx"))
    graph = getattr(nx, f"read_{kind}")(path)
    assert hj.io.from_networkx(graph).edge_list() == [("a", "b", "work")]
    assert edges(hj.Hypergraph.from_edges(graph.edges())) == {0: AB}


@pytest.mark.parametrize(
    ("text", "call"),
    [
        ("% sym unweighted\na b 1 99\n", "networkx.read_edgelist(path, '%', data=False)"),
        ('*Vertices 2\n1 "a"\n2 "b"\n*Edges\n1 2\n', "networkx.read_pajek(path)"),
    ],
)
def test_other_graphs_go_through_networkx_too(tmp_path, text, call):
    path = write(tmp_path, {"x": text}) / "x"
    assert call in refusal(hj.read_hypergraph, path)
    graph = eval(call, {"networkx": nx, "path": path})
    assert edges(hj.Hypergraph.from_edges(graph.edges())) == {0: AB}


def test_an_adjacency_matrix_becomes_a_layer(tmp_path):
    path = write(tmp_path, {"x": SYMMETRIC}) / "x"
    assert "from_scipy([scipy.io.mmread(path)])" in refusal(hj.read_hypergraph, path)
    assert links(hj.io.from_scipy([scipy.io.mmread(path, spmatrix=False)])) == [(0, 1, 0, 1)]
