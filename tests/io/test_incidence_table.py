import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

import hyperjax as hj
from tests.helpers import edge_lists
from tests.io.files import edges


def read(text, **options):
    return hj.read_hypergraph(io.StringIO(text), **options)


@pytest.mark.parametrize(
    "text",
    [
        "edge,node\n7,1\n7,2\n0,2\n",
        "\ufeffNODE;Edge\r\n1;7\r\n2;7\r\n\r\n2;0\r\n2;0",
        "Hyperedge ID\tNode ID\n7\t1\n7\t2\n0\t2\n",
        "edge node\n7 1\n 7\t2\n# note\n0  2\n",
        '"edge_id", "node_id"\n"7", "1"\n7,2.0\n0,2\n',
        "Members of clubs\nedge,node\n7,1\n7,2\n0,2\n",
        "Clubs, 2024\nSource: a; b\n,\nedges,nodes,\n7,1,\n,,\n7,2,\n0,2,\n",
        "# edge node\n7 1\n7 2\n0 2\n",
        "# Columns: Node ID, Edge ID\n1 7\n2 7\n2 0\n",
        ",edge,node\n0,7,1\n1,7,2\n2,0,2\n",
        "\tedge\tnode\n0\t7\t1\n1\t7\t2\n2\t0\t2\n",
        "edge,remark,node,more\n7,,1,x\n7,new,2\n0,,2,\n",
        "edge,node\n7,1\n7,2\n\ufeffedge,node\n0,2\n",
    ],
)
def test_files_as_people_save_them(text):
    h = read(text)
    assert edges(h) == {0: {2}, 7: {1, 2}}
    assert (h.node_names, h.edge_names, h.edge_weights.tolist()) == ([1, 2], [0, 7], [1, 1])


def test_names_and_weights():
    h = read('weight,edge,node\n2.5,NA,007\n0,e,"Li, Bo"\n2.50,NA,NA\n', nodes=None)
    assert edges(h) == {"NA": {"007", "NA"}, "e": {"Li, Bo"}}
    assert h.edge_weights.tolist() == [2.5, 0]
    assert read("edge,node\n1,9\n1,3", nodetype=str).node_names == ["9", "3"]
    assert read("edge,node\n1,9", nodes=[3, 9]).degrees.tolist() == [0, 1]
    assert read(f"edge,node\n{10**12},{10**12}\n0,0").edge_names == [0, 10**12]


@pytest.mark.parametrize(
    ("text", "message", "options", "weight"),
    [
        (
            "edge,node,weight\ne,a,2\ne,b,3",
            "'a' in edge 'e' has the weight 2",
            {"incidence_weights": False},
            1,
        ),
        ("edge,node,weight\ne,a,-2\ne,b,-2", "line 2.*nonnegative", {"weighted": False}, 1),
        ("edge,node,direction\ne,a,head\ne,b,tail", "directed=False", {"directed": False}, 1),
        ("edge,node,role\ne,a,head\ne,b,tail", "directions.*columns={}", {"columns": {}}, 1),
        ("edge,node,n\ne,a,2\ne,b,2", "{'weight': 'n'}", {"columns": {"weight": "n"}}, 2),
        ("edge;node;weight\ne;a;0,5\ne;b;0,5", "line 2.*decimal=','", {"decimal": ","}, 0.5),
        ("Paper,Author\ne,a\ne,b", "line 1", {"columns": {"edge": "paper", "node": "author"}}, 1),
        ("paper,author\ne,a\ne,b", "line 1.*header=True", {"format": "table", "header": True}, 1),
        ("edge,node,node2\ne,a,x\ne,b,y", "line 1.*other columns", {"columns": {}}, 1),
    ],
)
def test_ambiguity_names_the_argument_that_settles_it(text, message, options, weight):
    with pytest.raises(ValueError, match=f"the open file: .*{message}"):
        read(text)
    h = read(text, **options)
    assert (edges(h), h.edge_weights.tolist()) == ({"e": {"a", "b"}}, [weight])


def test_tables_without_a_header():
    with pytest.raises(ValueError, match=r"'node': 0, 'edge': 1.*XGI.*'edge': 0, 'node': 1"):
        read("5 1\n5 2", format="table")
    assert edges(read("5 1\n5 2", columns={"edge": 0, "node": 1})) == {5: {1, 2}}
    assert edges(read("5 1\n5 2", columns={"node": 0, "edge": 1})) == {1: {5}, 2: {5}}
    assert read("5 1 3", columns={"edge": 0, "node": 1, "weight": 2}).edge_weights.tolist() == [3]
    assert edges(read("edge,node\na,b", header=False)) == {0: {"edge", "node"}, 1: {"a", "b"}}


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("edge,node\n", {}, "no edges"),
        ("edge,node\n1,2\n1,2,3", {}, "line 3.*3 cells"),
        ("edge,node\n1,2\n,3", {}, "line 3.*empty cell"),
        ("edge,node\n1,,2\n", {}, "line 2.*3 cells"),
        ("edge node note\n1 2 x\n1 y", {}, "line 3.*2 cells"),
        ("edge,node\n1,2\n1,3\n1,NA", {}, "line 4.*nodetype=str"),
        ("1,2\nedge,node\n3,4", {}, "line 2.*header.*line 1.*row"),
        ('edge,members\ne,"a,b"\nf,c', {}, "line 2.*several nodes"),
        ("edge,members\ne,a b\nf,b c", {}, "line 2.*several nodes"),
        ("edge,node,node\n1,2,3", {}, "line 1.*other columns"),
        ("a,b\n1,2", {"columns": {"edge": "x", "node": "b"}}, "no header has the columns"),
        ("1,2", {"columns": {"edge": 0, "node": 2}}, "line 1.*too few"),
        ("1,2", {"columns": {"edge": 0}}, "columns must be"),
        ("1,2", {"columns": ["edge", "node"]}, "columns must be"),
        ("1,2", {"format": "csv"}, "format must be"),
        ("1,2", {"directed": True}, "directed must be"),
    ],
)
def test_bad_files_get_the_cause(text, options, message):
    with pytest.raises(ValueError, match=message):
        read(text, **options)


@given(edge_lists, st.sampled_from(",;\t |"), st.sampled_from(["", "n"]), st.booleans())
def test_round_trip(members, delimiter, prefix, swap):
    named = {k: {f"{prefix}{n}" if prefix else n for n in edge} for k, edge in enumerate(members)}
    rows = [("Edge", "Node", "Weight")] + [(k, n, k / 4) for k in named for n in named[k]]
    h = read("\n".join(delimiter.join(map(str, row[:: 1 - 2 * swap])) for row in rows))
    assert (edges(h), h.edge_weights.tolist()) == (named, [k / 4 for k in named])


def test_short_lines_below_a_wide_header_are_not_filled_out():
    with pytest.raises(ValueError, match="2,002 columns"):
        read("edge,node" + ",x" * 2_000 + "\na,b" * 2_000)
