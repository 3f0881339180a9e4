import pytest
from hypothesis import given
from hypothesis import strategies as st

from hyperjax.io import read_multiplex


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")

    def read(links, nodes=None, layers=None, **options):
        for name, content in (
            ("multiplex.edges", links),
            ("nodes.txt", nodes),
            ("layers.txt", layers),
        ):
            path = folder / f"x_{name}"
            path.unlink(missing_ok=True)
            if content is not None:
                path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_multiplex(folder / "x_multiplex.edges", **options)

    return read


def rows(m):
    """The links as the file has them."""
    links = zip(m.edge_list(), m.edge_weights.tolist(), strict=True)
    return [(layer, source, target, weight) for (source, target, layer), weight in links]


@pytest.mark.parametrize(
    "text",
    [
        "2 10 3 0.5\n1 3 4 2\n",
        "\ufeff2,10,3,0.5\r\n1,3,4,2",
        "\ufeff2,10,3,0.5\n\ufeff1,3,4,2",
        "2;10;3;.5\r1;3;4;2e0\r",
        "2\t10\t3\t0.5\t\n1\t3\t4\t2\n",
        " 2  10 3   0.5 \n\n1\t3 4 2\n",
        "2 | 10 | 3 | 0.5\n1 | 3 | 4 | 2",
        '"2","10","3","0.5"\n"1", "3", "4", "2"\n',
        ",,,,\n2,10,3,0.5,\n,,,,\n1,3.0,4,2,\n",
        "# it's a title; with, marks\n2 10 3 0.5\n#\n1 3 4 2\n",
        "sep=;\n2;10;3;0.5\n1;3;4;2\n",
        "layerID nodeID nodeID weight\n2 10 3 0.5\n1 3 4 2\n",
        "Layer ID,Node 1,Node 2,Weight\n2,10,3,0.5\n1,3,4,2\n",
        "layer u v w\n2 10 3 0.5\n1 3 4 2\n",
        "source,target,layer,weight\n10,3,2,0.5\n3,4,1,2\n",
        "weight,to,from,layer\n0.5,3,10,2\n2,4,3,1\n",
        "# source target layer weight\n10 3 2 0.5\n3 4 1 2\n",
        "Ties, 2024\nSOURCE;TARGET;LAYER;WEIGHT\n10;3;2;0.5\n3;4;1;2\n",
        ",source,target,layer,weight,year,note\n0,10,3,2,0.5,1999,x\n1,3,4,1,2,,\n",
    ],
)
def test_files_as_people_save_them(read, text):
    m = read(text)
    assert rows(m) == [(2, 10, 3, 0.5), (1, 3, 4, 2)]
    assert (m.node_names, m.layer_names, m.directed) == ([3, 4, 10], [1, 2], False)


def test_names_stay_as_written(read):
    m = read('by air, "Li, Bo", Zoë\n7,NA,007\n7,7,C#\n')
    assert rows(m) == [("by air", "Li, Bo", "Zoë", 1), ("7", "NA", "007", 1), ("7", "7", "C#", 1)]
    assert read("x,a b,c\nx,c,a\xa0b", directed=True).node_names == ["a b", "c"]
    assert read("1 007 7\n1 7 8").node_names == ["007", "7", "8"]
    assert read(f"1 1 {10**30}").node_names == [1, 10**30]
    assert read("layer1 node1 node2").edge_list() == [("node1", "node2", "layer1")]


@pytest.mark.parametrize(
    ("content", "message", "options", "first"),
    [
        ("x;a,b,c;d", "line 1.*delimiter=", {"delimiter": ";"}, ("x", "a,b,c", "d", 1)),
        ("1;2;3;0,5", "line 1.*decimal=','", {"decimal": ","}, (1, 2, 3, 0.5)),
        ("1 2 3 0,5", "line 1.*decimal=','", {"decimal": ","}, (1, 2, 3, 0.5)),
        ('1,2,3,"0,5"', "line 1.*decimal=','", {"decimal": ","}, (1, 2, 3, 0.5)),
        ("line from to\nx a b", "line 1.*header=True", {"header": True}, ("x", "a", "b", 1)),
        ("aa bb cc dd\nx a b 2", "line 1.*header=True", {"header": True}, ("x", "a", "b", 2)),
        ("from,to,by\na,b,x", "columns=", {"columns": {"layer": "by"}}, ("x", "a", "b", 1)),
        ("i,j,layer,n\na,b,x,2", "'n'", {"columns": {"weight": "n"}}, ("x", "a", "b", 2)),
        ("x to b", "line 1.*header=False", {"header": False}, ("x", "to", "b", 1)),
        ("1 2 NA\n1 2 3", "line 1.*nodetype=str", {"nodetype": str}, (1, "2", "NA", 1)),
        ("#ai a b", "line 1.*comments=None", {"comments": None}, ("#ai", "a", "b", 1)),
        ("#note\n1 2 3", "line 1.*comments='#'", {"comments": "#"}, (1, 2, 3, 1)),
        ("x é b".encode("cp1252"), "encoding=", {"encoding": "cp1252"}, ("x", "é", "b", 1)),
    ],
)
def test_ambiguity_names_the_argument_that_settles_it(read, content, message, options, first):
    with pytest.raises(ValueError, match=f"x_multiplex.edges.*{message}"):
        read(content)
    assert rows(read(content, **options))[0] == first


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no edges"),
        (",,\n,,", "no edges"),
        ("layer source target\n", "no edges"),
        ("1,2\n", "line 1.*2 cells"),
        ("1 2\n", "line 1.*2 cells"),
        ("1 2 3 1\n\n1 2 4\n", "line 3.*3 cells"),
        ("1 2 3\n1 2 4 1\n", "line 2.*4 cells"),
        ("1,2,3,1\n1,2,4,0,5\n", "line 2.*5 cells"),
        ("1,2,3,0,5\n", "line 1.*decimal commas"),
        ("1 1 2 2 1\n", "line 1.*node layer node layer weight"),
        ("node layer node layer\n1 1 2 2\n", "line 2 links the layers"),
        ("source,layer,target,target_layer\n1,1,2,2\n", "line 2 links the layers"),
        ("source,target,weight\n1,2,3\n", "line 1.*other columns"),
        ("source,target,airline\na,b,x\n", "line 1.*another order"),
        ("1,2,3\n1,,3\n", "line 2.*empty cell"),
        ('x,a,b\nx,"c,d\nx,e",f\n', "line 2: a quote is not closed"),
        ('x,a,b\nx,c,"d', "line 2: a quote is not closed"),
        ("x a b\nx c #note", "line 2 has '#note'"),
        *(
            (f"# a\n1 2 3 1\n1 2 4 {w}\n1 2 5 1", f"line 3 has the weight '{w}'")
            for w in ["-1", "nan", "inf", "1e999", "NA", "True"]
        ),
    ],
)
def test_bad_files_get_the_cause(read, content, message):
    with pytest.raises(ValueError, match=f"x_multiplex.edges.*{message}"):
        read(content)


def test_decimal_comma_refuses_points(read):
    with pytest.raises(ValueError, match=r"line 2 has the weight '1\.000'"):
        read("1;2;3;0,5\n1;2;4;1.000", decimal=",")


@pytest.mark.parametrize("options", [{"directed": "no"}, {"decimal": ";"}, {"delimiter": "::"}])
def test_bad_arguments_are_named(read, options):
    with pytest.raises((TypeError, ValueError), match=f"{next(iter(options))} must be"):
        read("1 2 3", **options)


@pytest.mark.parametrize(
    ("text", "directed", "kept"),
    [
        ("x b a 1/y a b 2/x b a 1", None, [0, 1, 2]),
        ("x b a 1/x c c 1/x a c 2/x a b 1/x c a 2/x c c 1", None, [0, 1, 2, 5]),
        ("x a b 1/x a b 2/x b a 2/x b a 1", None, [0, 1]),
        ("x a b 1/x b a 1/x b a 1/x a b 1", None, [0, 2]),
        ("x a b 1/x b c 1/x b a 1", False, [0, 1]),
        ("x a b 1/x a b 1/x b a 1", False, [0, 1]),
        ("x a b 1/x b a 2/x a b 1", True, [0, 1, 2]),
    ],
)
def test_direction(read, text, directed, kept):
    lines = [line.split() for line in text.split("/")]
    m = read(text.replace("/", "\n"), directed=directed)
    assert rows(m) == [(*lines[k][:3], int(lines[k][3])) for k in kept]
    assert m.directed is bool(directed)


@pytest.mark.parametrize(
    ("text", "directed", "message"),
    [
        ("x a b\nx b c\nx b a", None, "line 3.*line 2.*directed="),
        ("x a b\nx a b\nx b a", None, "line 3.*directed="),
        ("x a b 1\nx b a 2", None, "line 1.*line 2.*directed=True"),
        ("x a c 1\nx a b 1\nx b a 2", False, "line 2.*line 3.*directed=True"),
    ],
)
def test_unclear_direction(read, text, directed, message):
    with pytest.raises(ValueError, match=f"x_multiplex.edges: {message}"):
        read(text, directed=directed)


@pytest.mark.parametrize(
    "table",
    [
        "nodeID nodeLabel\n2 Cy Lee\n0 NA\n1 Bo, Jr\n",
        '\ufeffnodeID nodeLabel nodeLat \r\n2 "Cy Lee" 1.5\r\n0 NA 2\r\n1 "Bo, Jr" 3',
        "sep=;\nage;name;id;\n7;Cy Lee;2;\n;;;\n;NA;0.0;\n9;Bo, Jr;1;",
        "# people\n2\tCy Lee\n\n0\tNA\n1\tBo, Jr",
        'The people\n\nid,label\n2,Cy Lee\n0,NA\n1,"Bo, Jr"',
        "# nodeID nodeLabel\n2 Cy Lee\n0 NA\n1 Bo, Jr",
    ],
)
def test_tables_give_the_names_and_their_order(read, table):
    m = read("0 1 0", table, table)
    assert m.node_names == m.layer_names == ["Cy Lee", "NA", "Bo, Jr"]
    assert m.edge_list() == [("Bo, Jr", "NA", "NA")]


@pytest.mark.parametrize(
    ("table", "names"),
    [
        ("nodeID nodeAge\n2 30\n1 30\n3 41", [2, 1, 3]),
        ("2\n1\n3", [2, 1, 3]),
        ("id,label\n1,a\n2,", ["a", "2"]),
        ("id label\n1 a\n2 b\n3 a", ["a (1)", "b", "a (3)"]),
        ("id label\n1 a\n2 a\n3 a (1)", ["a (1) (1)", "a (2)", "a (1) (3)"]),
    ],
)
def test_ids_stand_in_for_labels(read, table, names):
    assert read("1 1 2", table).node_names == names


def test_ids_may_be_strings(read):
    assert read("x b a", "a Ann\nb Bo").edge_list() == [("Bo", "Ann", "x")]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("id label\n1 a\n2 b", "edges: line 2 has the id '3'.*x_nodes.txt.*node_table=False"),
        ("id label\n1 a\n2 b\n1 c", "nodes.txt: line 4 has the id 1, as line 2"),
        ("1 a 0.5\n2 b 0.5\n3 c 0.5", "nodes.txt: line 1 is not a header"),
        ("p a\nq b", "nodes.txt: line 1.*a header or a row"),
        ("id label lat\n1 New York 40", "nodes.txt: line 2.*New York.*4 cells"),
        ("id label lat\n1 40", "nodes.txt: line 2.*fill any gaps"),
        ("id,label\n,a", "nodes.txt: line 2.*has no id"),
        ("id label\n1 a\n2 b\n3 c\nTotal 3", "nodes.txt: line 5.*Total.*a word for an id"),
        ("id label\n", "nodes.txt: .*no rows"),
    ],
)
def test_bad_tables_get_the_cause(read, table, message):
    with pytest.raises(ValueError, match=message):
        read("1 1 2\n1 2 3", table)
    assert read("1 1 2\n1 2 3", table, node_table=False).node_names == [1, 2, 3]


def test_finding_the_files(tmp_path):
    with pytest.raises(ValueError, match="holds no data"):
        read_multiplex(tmp_path)
    (tmp_path / "a.edges").write_text("1,1,2")
    (tmp_path / "a_layers.txt").write_text("1 work")
    (tmp_path / "people").write_text("1 ann\n2 bo")
    m = read_multiplex(tmp_path, node_table=tmp_path / "people", delimiter=",")
    assert m.edge_list() == [("ann", "bo", "work")]
    with pytest.raises(FileNotFoundError):
        read_multiplex(tmp_path, layer_table=tmp_path / "absent")
    (tmp_path / "b.edges").touch()
    with pytest.raises(ValueError, match=r"a\.edges, b\.edges"):
        read_multiplex(tmp_path)


ids = st.integers(0, 3)
links = st.lists(st.tuples(ids, ids, ids, st.sampled_from([0, 0.25, 3])), min_size=1, max_size=12)


@given(links, st.sampled_from([",", ", ", ";", "\t", " ", "|"]), st.sampled_from(["", "n"]))
def test_round_trip(read, links, delimiter, prefix):
    def text(links):
        return "\n".join(delimiter.join(map(str, link)) for link in links)

    if prefix:
        links = [(*(f"{prefix}{name}" for name in link[:3]), link[3]) for link in links]
    assert rows(read(text(links), directed=True)) == links
    one_way = [(layer, *sorted(ends), weight) for layer, *ends, weight in links]
    other_way = [(layer, b, a, weight) for layer, a, b, weight in one_way if a != b]
    assert rows(read(text(one_way))) == rows(read(text(one_way + other_way[::-1]))) == one_way


@given(*[st.text('12a ,;"#\t\n.', max_size=20)] * 2)
def test_any_text_gives_links_or_names_the_file(read, text, table):
    for files in [f"1,2,1\n{text}"], [text], ["1 1 2", table]:
        try:
            outcome = read(*files).num_edges > 0
        except ValueError as error:
            outcome = "x_" in str(error)
        assert outcome


def test_layers_in_the_last_column_are_not_silently_nodes(read):
    with pytest.raises(ValueError, match=r"line 1.*columns=\{'source': 0"):
        read("a,b,work\nb,c,work")
    m = read("a,b,work\nb,c,work", columns={"source": 0, "target": 1, "layer": 2})
    assert m.edge_list() == [("a", "b", "work"), ("b", "c", "work")]
    for comment in "# columns: source target layer", "# Node A, Node B, Layer":
        assert read(f"{comment}\n1 2 7").edge_list() == [(1, 2, 7)]


def test_gephis_type_is_not_a_layer(read):
    with pytest.raises(ValueError, match=r"line 2 has 'Directed'.*directed="):
        read("Source,Target,Type\na,b,Directed")
    m = read("Source,Target,Type,Kind\na,b,Directed,x", columns={"layer": "Kind"}, directed=True)
    assert (m.edge_list(), m.directed) == ([("a", "b", "x")], True)
