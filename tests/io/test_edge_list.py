import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

import hyperjax as hj
from tests.helpers import edge_lists


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("files") / "edges.txt"

    def read(content, **options):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        h = hj.read_hypergraph(path, **options)
        assert h.edge_names == range(h.num_edges)
        return [set(h.members(edge)) for edge in h.edge_names]

    return read


@pytest.mark.parametrize(
    "text",
    [
        "1,2,3\n3,10\n",
        "\ufeff1,2,3\r\n3,10",
        "1;2;3\r3;10\r",
        "1\t2\t3\n3\t10\t\n",
        "1 2  3\n\n 3\t10 \n",
        "1 | 2 | 3\n3 | 10",
        '"1","2","3"\n"3", "10"\n',
        "1,2,3\n,,\n3,10,\n",
        "1,2,3.0\n3,10,\n",
        "1,\t2,\t3\n3,\t10\n",
        "# it's a title; with, marks\n####\n1,2,3,3\n#\n3,10\n",
        "sep=;\n1;2;3\n3;10\n",
    ],
)
def test_files_as_people_save_them(read, text):
    assert read(text) == [{1, 2, 3}, {3, 10}]


def test_names_stay_as_written(read):
    text = 'Ann Lee, "Li, Bo", Zoë\nNA,007,7,O\'Neil,C#\n'
    assert read(text) == [{"Ann Lee", "Li, Bo", "Zoë"}, {"NA", "007", "7", "O'Neil", "C#"}]
    assert read("007,7\n7,8") == [{"007", "7"}, {"7", "8"}]
    assert read(f"1,{10**12}\n1,{10**30}") == [{1, 10**12}, {1, 10**30}]


@pytest.mark.parametrize(
    ("content", "message", "options", "edges"),
    [
        ("a,b;c\nd;e", "',' on line 1 or by ';'", {"delimiter": ";"}, [{"a,b", "c"}, {"d", "e"}]),
        ("a b\nc d\ne,f", "pass delimiter=", {"delimiter": " "}, [{*"ab"}, {*"cd"}, {"e,f"}]),
        ("u,v\n1,2\n2,3", "line 1 has 'u'", {"nodetype": str}, [{*"uv"}, {*"12"}, {*"23"}]),
        ("Hi\n\na,b\nb,c", "line 1, 'Hi'", {"nodetype": str}, [{"Hi"}, {*"ab"}, {*"bc"}]),
        ("#ai,ml\nml,c", "line 1 has '#ai'", {"comments": None}, [{"#ai", "ml"}, {"ml", "c"}]),
        ("#note\n1,2", "comments='#'", {"comments": "#"}, [{1, 2}]),
        ("é,b".encode("cp1252"), "encoding=", {"encoding": "cp1252"}, [{"é", "b"}]),
        ("1,2".encode("utf-16-le"), "encoding=", {"encoding": "utf-16-le"}, [{1, 2}]),
    ],
)
def test_ambiguity_names_the_argument_that_settles_it(read, content, message, options, edges):
    with pytest.raises(ValueError, match=f"edges.txt.*{message}"):
        read(content)
    assert read(content, **options) == edges


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no edges"),
        ("# only\n\n", "no edges"),
        (",,\n,,", "no edges"),
        ('a,b\n"c,d\ne,f\n', "line 2: a quote is not closed"),
        ('a,b\nc,"d', "line 2: a quote is not closed"),
        ("1,2\n2,3 # note\n", "line 2 has '3 # note'"),
        ("[[1, 2], [2, 3]]", "another format"),
        (gzip.compress(b"1,2", mtime=0)[:-5], "cannot be unpacked"),
    ],
)
def test_bad_files_get_the_cause(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


def test_nodes_fixes_the_order(tmp_path):
    (tmp_path / "edges").write_text("3,1\n")
    assert hj.read_hypergraph(tmp_path / "edges", nodes=[3, 2, 1]).degrees.tolist() == [1, 0, 1]


@given(edge_lists, st.sampled_from([",", ", ", ";", "\t", " ", "|"]), st.sampled_from(["", "n"]))
def test_round_trip(read, edges, delimiter, prefix):
    named = [[f"{prefix}{node}" if prefix else node for node in edge] for edge in edges]
    assert read("\n".join(delimiter.join(map(str, e)) for e in named)) == [set(e) for e in named]


@given(st.text('12a ,;"#\t\n.', max_size=25))
def test_any_text_gives_edges_or_names_the_file(read, text):
    try:
        outcome = all(read(text))
    except ValueError as error:
        outcome = "edges.txt" in str(error)
    assert outcome
