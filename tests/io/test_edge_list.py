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
        "1.000000000000000000e+00 2 3\n3 1e+01\n",
    ],
)
def test_files_as_people_save_them(read, text):
    assert read(text) == [{1, 2, 3}, {3, 10}]


def test_names_stay_as_written(read):
    text = 'Ann Lee, "Li, Bo", Zoë\nNA,007,7,O\'Neil,C#\n'
    assert read(text) == [{"Ann Lee", "Li, Bo", "Zoë"}, {"NA", "007", "7", "O'Neil", "C#"}]
    assert read("007,7\n7,8") == [{"007", "7"}, {"7", "8"}]
    assert read("Zoe\u0308,a\tb\nZoë,a b", delimiter=",") == [{"Zoë", "a\tb"}, {"Zoë", "a b"}]
    assert read("1 2,3\n3,4", nodetype=str) == [{"1 2", "3"}, {"3", "4"}]
    assert read(f"1,{10**12}\n1,{2**63 - 1}") == [{1, 10**12}, {1, 2**63 - 1}]
    assert read(f"1,{10**12}\n1,{10**30}") == [{1, 10**12}, {1, 10**30}]


@pytest.mark.parametrize(
    ("content", "message", "options", "edges"),
    [
        ("a,b;c\nd;e", "',' on line 1 or by ';'", {"delimiter": ";"}, [{"a,b", "c"}, {"d", "e"}]),
        ("a b\nc d\ne,f", "pass delimiter=", {"delimiter": " "}, [{*"ab"}, {*"cd"}, {"e,f"}]),
        ("u,v\n1,2\n2,3", "line 1 has 'u'", {"nodetype": str}, [{*"uv"}, {*"12"}, {*"23"}]),
        ("Hi\n\na,b\nb,c", "line 1 has 'Hi'", {"nodetype": str}, [{"Hi"}, {*"ab"}, {*"bc"}]),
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


@pytest.mark.parametrize(
    "top",
    [
        "source,target",
        "Member 1,Member 2,Member 3",
        "V1,V2,V3",
        "0,1,2",
        "members",
        "Friends of mine",
        "Friends, 2024\n",
    ],
)
def test_a_header_or_a_title_is_not_silently_an_edge(read, top):
    text, below = f"{top}\na,b\nb,c,d\nd,a\n", [{*"ab"}, {*"bcd"}, {*"ad"}]
    with pytest.raises(ValueError, match=r"line 1.*looks like a.*header=False"):
        read(text)
    assert read(text, header=True) == read(text, header=False)[1:] == below


def test_other_headers(read):
    with pytest.raises(ValueError, match=r"line 1.*header=True"):
        read("club,pupil\nc1,p1\nc1,p2\nc2,p2")
    for options, line in ({}, 2), ({"header": True}, 1), ({"header": True, "format": "edges"}, 2):
        with pytest.raises(ValueError, match=f"txt: line {line} "):
            read("Friends, 2024\nfrom,to\na,b", **options)
    with pytest.raises(ValueError, match="column 'Weight'"):
        read("from,to,Weight\na,b,2", header=True)
    assert read("from,to\na,b\nfrom,to\nb,c", header=True) == [{*"ab"}, {*"bc"}]


@pytest.mark.parametrize(
    "text",
    [
        "node1,node2\nnode3,node4",
        "user,name\nname,x",
        "David,Madrid\nEnid,Rome",
        "a1,a2\nb1,b2",
        "a,b,c\nd,x\ne,x",
    ],
)
def test_names_that_resemble_titles_are_names(read, text):
    assert read(text) == [set(line.split(",")) for line in text.split()]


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


@pytest.mark.parametrize(
    ("text", "message", "first"),
    [
        ("a b 0.5\nb c 2", "line 1 ends in '0.5'.*weight", {"a", "b", "0.5"}),
        ("1 2 1.0\n2 3 4 2.0", "line 1 ends in '1.0'.*weight", {1, 2}),
        ("a b {}\nb c {'weight': 2}", "line 1 ends in '{}'", {"a", "b", "{}"}),
        ("1,0,1\n0,1,1", "incidence matrix", {0, 1}),
        ("1.0e+00 0.0e+00 1.0e+00\n0.0e+00 1.0e+00 1.0e+00", "incidence matrix", {0, 1}),
        (",0,1\n0,5,6\n1,6,7", "numbered rows", {0, 1}),
        ('"a,b,c"\n"b,c"', "line 1 has 'a,b,c'.*several nodes", {"a,b,c"}),
        ("% note\na b\nb c", "comments='%'", {"%", "note"}),
    ],
)
def test_cells_that_are_not_members_are_not_silently_nodes(read, text, message, first):
    with pytest.raises(ValueError, match=f"{message}.*format='edges'"):
        read(text)
    assert read(text, format="edges")[0] == first


@pytest.mark.parametrize(
    "text",
    [
        "a,b\nb,c\n\nd,e\ne,f",
        "a,b\n# later\nc,d\nd,e",
        "a,b\n\nc,d\nd,e\ne,f\nf,g\n\ng,h",
        "# node node\na,b\nb,c",
        "a,b,7\nb,7,c\nc,d,e",
    ],
)
def test_sections_and_comments_are_no_sign_of_a_title(read, text):
    lines = [line for line in text.split("\n") if "," in line]
    assert read(text) == [set(line.split(",")) for line in lines]


def test_nodes_may_be_spelt_as_the_file_has_them(read):
    names = ["Zoe\u0308", "a\xa0b"]
    assert read(",".join(names), nodes=names) == [set(names)]
    assert read(",".join(names), nodes=["a b", "Zo\xeb"]) == [{"a b", "Zo\xeb"}]
