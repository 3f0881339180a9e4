"""The hyperedges files, and the nverts and simplices files."""

import pytest

import hyperjax as hj
from tests.io.files import HYPEREDGES, SIMPLICES, edges, write

EDGES = {0: {"Ann", "Cy"}, 1: {"Ann", "Li, Bo", "Cy"}}
NAMES = ["Ann", "Li, Bo", "Cy", "Dee"]


@pytest.fixture
def read(tmp_path):
    return lambda files, **options: hj.read_hypergraph(write(tmp_path, files), **options)


def labels(h):
    return [h.node_attributes[name]["label"] for name in h.node_names]


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"hyperedges-x.txt": "# from 0\r\n2 0\r\n\r\n0 1 2.0 2"},
        {"node-names-x.txt": '\ufeffname\n"Ann",,\n"Li, Bo",,\nCy,,\nDee,,\n\n'},
        {"node-names-x.txt": 'id,name\n1,Ann\n2,"Li, Bo"\n3,Cy\n4,Dee'},
        {"node-labels-x.txt": "# groups\n2\n\n1\n2.0\n1"},
        {"node-labels-x.txt": "Label\n1\n0\n1\n0"},
        {"node-labels-x.txt": "1 2\n2 1\n3 2\n4 1"},
        {"node-labels-x.txt": "blue\nred, dark\nblue\nred, dark", "label-names-x.txt": None},
        {"README.txt": "about", "._hyperedges-x.txt": "twin"},
    ],
)
def test_line_i_belongs_to_id_i(read, changes):
    h = read(HYPEREDGES | changes)
    assert (edges(h), h.node_names, labels(h)) == (EDGES, NAMES, ["blue", "red, dark"] * 2)


def test_what_is_missing_or_repeated(read):
    h = read(HYPEREDGES | {"node-names-x.txt": 'a\n""\na\nb'})
    assert h.node_names == ["a (1)", "2", "a (3)", "b"]
    assert h.node_attributes["a (3)"] == {"label": "blue", "id": 3}
    h = read(HYPEREDGES | {"node-names-x.txt": None, "label-names-x.txt": None})
    assert (h.node_names, labels(h)) == ([1, 2, 3, 4], [2, 1, 2, 1])
    h = read(HYPEREDGES | {"node-labels-x.txt": '2\n""\n1,2\n2'})
    assert labels(h) == [["blue"], [], ["red, dark", "blue"], ["blue"]]
    assert labels(read(HYPEREDGES, nodes=NAMES[::-1])) == ["red, dark", "blue"] * 2
    assert read(HYPEREDGES | {"node-names-x.txt": None}, nodetype=str).node_names == [*"1234"]


def test_a_file_is_read_alone_unless_the_format_says_otherwise(tmp_path):
    path = write(tmp_path, HYPEREDGES | SIMPLICES) / "hyperedges-x.txt"
    assert hj.read_hypergraph(path).node_names == [1, 2, 3]
    assert hj.read_hypergraph(path, format="hyperedges").node_names == NAMES
    for name in "x-nverts.txt", "x-simplices.txt":
        assert edges(hj.read_hypergraph(tmp_path / name)) == EDGES


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"x-nverts.txt": "# sizes\r\n2.000000000000000000e+00\r\n\r\n3"},
        {"x-simplices.txt": "3 1\n1 2 3"},
        {"x-node-labels.txt": 'Tags\nid,name\n1,Ann\n2,"Li, Bo"\n3,Cy\n4,Dee'},
        {"x-node-labels.txt": '"1 Ann";\n"2 Li, Bo";\n"3 Cy";\n"4 Dee";'},
        {"x-node-labels.txt": "0\tAnn\n5\tLi, Bo\n9\tCy\n7\tDee", "x-simplices.txt": "9 0 0 5 9"},
    ],
)
def test_sizes_cut_the_run_of_members(read, changes):
    h = read(SIMPLICES | changes)
    assert (edges(h), h.node_names) == (EDGES, NAMES)
    assert [h.edge_attributes[k] for k in (0, 1)] == [{"time": 20}, {"time": 10}]


def test_simplices_without_names(read):
    files = {"x-nverts.txt": "2", "x-simplices.txt": f"{10**12}\n0", "x-times.txt": "0.5"}
    h = read(files)
    assert (h.node_names, h.edge_attributes[0]) == ([0, 10**12], {"time": 0.5})
    assert read(files | {"x-node-labels.txt": f"{10**12} a\n0 b"}).node_names == ["a", "b"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("hyperedges-x.txt", f"1\n{10**12}", "hyperedges-x.txt: line 2.*only 4 lines"),
        ("hyperedges-x.txt", f"1\n{10**30}", "hyperedges-x.txt: line 2.*whole number"),
        ("hyperedges-x.txt", "0,4", "line 1 has the id '4'"),
        ("hyperedges-x.txt", "1,2\n1,-1", "line 2.*whole number"),
        ("node-names-x.txt", "Title\na\nb\nc\nd", "has 5 lines.*has 4"),
        ("node-names-x.txt", "a\n\nc\nd\ne\nf", "node-names-x.txt: line 2 is empty"),
        ("node-labels-x.txt", f"1\n1\n{10**12}\n1", "node-labels-x.txt: line 3.*only 2 lines"),
        ("node-labels-x.txt", "1\nNA\n1\n1", "node-labels-x.txt: line 2 has 'NA'"),
        ("label-names-x.txt", "Teams,\nred,dark\nblue", "label-names-x.txt: line 1.*a title"),
        ("label-names-x.txt", "Teams,\n,\nred,\nblue,", "label-names-x.txt: line 2 is empty"),
        ("node-names-x.txt", "id,name\n2,b\n1,a\n3,c\n4,d", "line 2.*should have the id 1"),
        ("node-labels-x.txt", "0 1\n1 1\n2 2", "has 4 lines.*has 3"),
        ("label-names-x.txt", "Team\nred\nblue", "label-names-x.txt: line 1.*be a header"),
        ("hyperedges-y.txt", "1", "several files.*hyperedges-x.txt, hyperedges-y.txt"),
        ("x-nverts.txt", f"2\n{10**12}", "x-nverts.txt: line 2 has the size '1000000000000'"),
        ("x-nverts.txt", "5\n0", "x-nverts.txt: line 2 has the size '0'"),
        ("x-nverts.txt", "2\n2", "add up to 4.*lists 5"),
        ("x-simplices.txt", None, "side by side"),
        ("x-simplices.txt", f"1\n1\n1\n1\n{10**12}", "simplices.txt: line 5.*missing from"),
        ("x-node-labels.txt", "1 a\n2 b\n2 c", "labels.txt: line 3 has the id 2, as line 2"),
        ("x-node-labels.txt", "1,a,x\n2,b,y", "labels.txt: line 1.*more than an id and a name"),
        ("x-times.txt", "1", "times.txt: it has 1 times, for 2 edges"),
    ],
)
def test_bad_files_get_the_cause(read, name, text, message):
    with pytest.raises(ValueError, match=message):
        read((SIMPLICES if name in SIMPLICES else HYPEREDGES) | {name: text})


def test_simplices_alone_are_not_edges_of_size_one(read):
    with pytest.raises(ValueError, match="no nverts file"):
        read({"x-simplices.txt": "1\n2"})
    assert edges(read({"x-simplices.txt": "1,2\n2"})) == {0: {1, 2}, 1: {2}}


@pytest.mark.parametrize(
    ("name", "text"), [("node-names-x.txt", "Pupil\na\nb"), ("node-labels-x.txt", "party\n1\n1")]
)
def test_a_header_of_any_word_shifts_nothing_silently(read, name, text):
    files = {"hyperedges-x.txt": "1,2", name: text}
    with pytest.raises(ValueError, match=f"{name}: line 1.*header=False"):
        read(files)
    assert read(files, header=False).degrees.tolist() == [1, 1, 0]


def test_ids_that_a_file_states_are_the_ids(read):
    files = {"hyperedges-x.txt": "1,2", "node-names-x.txt": "id,name\n0,z\n1,a\n2,b"}
    assert edges(read(files)) == {0: {"a", "b"}}
    files["node-names-x.txt"] = "id,name\n1,a\n2,b"
    assert edges(read(files)) == {0: {"a", "b"}}
    with pytest.raises(ValueError, match="line 1 has the id '0'"):
        read(files | {"hyperedges-x.txt": "0,1"})
