"""Matrices of words or counts, lists in a cell, and the free forms of GMT and Pajek."""

import io

import pandas as pd
import pytest

import hyperjax as hj
from tests.io.files import edges, links

ZOO = "name,wings,fur\nbat,{0},{0}\ncat,{1},{0}\nhen,{0},{1}\ndog,{1},{0}\nowl,{0},{1}"
TRAITS = {"wings": {"bat", "hen", "owl"}, "fur": {"bat", "cat", "dog"}}
WORDS = ["yes/no", "Yes/", "TRUE/FALSE", "True/False", "Y/N", "T/F", "WAHR/FALSCH", "✓/", "1.0/0.0"]
PAPERS = {"p1": {"A", "B"}, "p2": {"B", "C"}}
COLUMNS = {"edge": "paper", "node": "authors"}


def read(text, **options):
    return edges(hj.read_hypergraph(io.StringIO(text), **options))


def refusal(text, **options):
    with pytest.raises(ValueError, match=r"^the open file: ") as caught:
        read(text, **options)
    return str(caught.value)


@pytest.mark.parametrize("words", WORDS)
def test_a_matrix_of_words(words):
    text = ZOO.format(*words.split("/"))
    assert read(text) == read(text, format="matrix") == TRAITS
    assert read(text.removeprefix("name")) == TRAITS


@pytest.mark.parametrize("words", ["yes/no", "TRUE/FALSE", "Y/N"])
def test_a_matrix_of_words_without_a_header(words):
    text = ZOO.format(*words.split("/")).partition("\n")[2]
    assert read(text) == dict(enumerate(TRAITS.values()))


@pytest.mark.parametrize("header", [True, False])
def test_pandas_booleans_without_names(header):
    table = pd.DataFrame({"a": [True, False, True], "b": [True, True, False], "c": False})
    text = table.to_csv(index=False, header=header)
    assert "format='matrix'" in refusal(text)
    names = "abc" if header else range(3)
    assert read(text, format="matrix") == dict(zip(names, [{0, 2}, {0, 1}, set()], strict=True))


def test_a_matrix_of_one_column():
    text = "name,wings\nbat,yes\ncat,no\nhen,yes"
    assert "format='matrix'" in refusal(text)
    assert read(text, format="matrix") == {"wings": {"bat", "hen"}}


def test_a_matrix_with_a_repeated_title():
    text = "name,fur,wings,fur\nbat,yes,yes,no\ncat,yes,no,yes"
    assert "a title that repeats: rename one" in refusal(text)
    assert read(text.replace("fur\n", "tail\n"))["tail"] == {"cat"}


def test_a_matrix_with_the_row_numbers_of_r():
    text = '"","name","wings","fur"\n"1","bat",TRUE,TRUE\n"2","cat",FALSE,TRUE'
    assert "save without both (a matrix keeps its header)" in refusal(text)
    saved = "\n".join(line.partition(",")[2] for line in text.split("\n"))
    assert read(saved) == {"wings": {"bat"}, "fur": {"bat", "cat"}}


@pytest.mark.parametrize(("yes", "no"), [("kyllä", "ei"), ("TRUE", "NA"), ("x", "-"), ("1", "-1")])
def test_unknown_words_in_a_matrix_get_no_decimal_mark(yes, no):
    text, remedy = ZOO.format(yes, no), "write 1 for a member and 0 otherwise"
    assert f"{remedy}, and pass format='matrix'" in refusal(text)
    assert "decimal" not in refusal(text, format="matrix")
    assert read(text.replace(yes, "1").replace(f",{no}", ",0"), format="matrix") == TRAITS


@pytest.mark.parametrize("text", ["a,b,c\nd,x,y\ne,y,x", "a,b,c\nt,f,g\nx,y,n", "a,b\nc,no\nno,a"])
def test_names_that_resemble_bits_are_names(text):
    assert list(read(text).values()) == [set(line.split(",")) for line in text.split()]


@pytest.mark.parametrize("given", [{}, {"nodetype": str}, {"header": True}])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("name,e1,e2\na,2,0\nb,1,3\nc,4,1", {"e1": {*"abc"}, "e2": {*"bc"}}),
        ("name,tea,jam\na,2,5\nb,1,\nc,4,1", {"tea": {*"abc"}, "jam": {*"ac"}}),
        ("name;2019;2020\na;2;0\nb;1.5;3\nc;4;1", {2019: {*"abc"}, 2020: {*"bc"}}),
        ("name,x1,x2,x3\na,2,0,1\nb,1,3,0\nc,0,0,1", {"x1": {*"ab"}, "x2": {"b"}, "x3": {*"ac"}}),
    ],
)
def test_a_matrix_of_counts(text, expected, given):
    assert "format='matrix', incidence_weights=False" in refusal(text, **given)
    assert read(text, format="matrix", incidence_weights=False) == expected


def test_counts_after_ids_could_be_a_matrix_or_a_table():
    text, columns = "id,tea,jam\n7,2,0\n8,1,3", {"edge": ["id", "tea"], "node": "jam"}
    assert "format='matrix', incidence_weights=False" in refusal(text)
    assert read(text, format="matrix", incidence_weights=False) == {"tea": {7, 8}, "jam": {8}}
    assert f"columns={columns}" in refusal(text)
    assert read(text, columns=columns) == {(7, 2): {0}, (8, 1): {3}}


@pytest.mark.parametrize("mark", [";", "|", ",", "; ", ", "])
@pytest.mark.parametrize("top", ["paper,authors", "film,cast", "group,members"])
def test_a_list_in_a_cell_is_not_one_node(top, mark):
    text = f'{top}\np1,"A{mark}B"\np2,"B{mark}C"'
    columns = dict(zip(["edge", "node"], top.split(","), strict=True))
    for given in {}, {"columns": columns}, {"columns": {"edge": 0, "node": 1}, "header": True}:
        message = refusal(text, **given)
        assert f"'A{mark}B'. If it is several nodes, give each a line" in message
        assert "if one, pass format='table'" in message
    assert read(f"{top}\np1,A\np1,B\np2,B\np2,C", columns=columns) == PAPERS
    assert read(text, format="table", columns=columns)["p1"] == {f"A{mark}B"}


def test_lists_without_a_header_or_with_a_repeated_edge():
    assert "several nodes" in refusal('p1,"A;B"\np2,"B;C"')
    assert "several nodes" in refusal('paper,authors\np1,"A;B"\np2,C\np2,B', columns=COLUMNS)
    text = 'paper,authors\np1,"Li, Bo"\np1,Ann Lee\np2,"Li, Bo"'
    assert f"columns={COLUMNS}" in refusal(text)
    assert read(text, columns=COLUMNS) == {"p1": {"Li, Bo", "Ann Lee"}, "p2": {"Li, Bo"}}


@pytest.mark.parametrize(
    ("cell", "description"),
    [('"Warburg effect', '"Warburg effect'), ('"a, b"', "a, b"), ('5" end', '5" end'), ('"', '"')],
)
def test_a_description_in_gmt_is_free_text(cell, description):
    text = f'S1\t{cell}\tA\tB\nS2\t{cell}\t"B"\tC'
    h = hj.read_hypergraph(io.StringIO(text), format="gmt")
    assert edges(h) == {"S1": {"A", "B"}, "S2": {"B", "C"}}
    assert h.edge_attributes["S2"] == {"description": description}


def test_an_open_quote_has_a_remedy():
    text = 'S1\t"Warburg effect\tA\tB'
    assert "format='gmt'" in refusal(text)
    assert read(text, format="gmt") == {"S1": {"A", "B"}}
    text = 'S1\t"Warburg\neffect"\tA\tB'  # a cell of two lines would lose its members
    assert "line 1: a quote is not closed: close or remove it" in refusal(text, format="gmt")
    assert read('a,"b"\nb,c') == {0: {"a", "b"}, 1: {"b", "c"}}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("*Arcs\n1: 1 2 1\n2: 2 3 4", [(1, 2, 1, 1), (2, 3, 2, 4)]),
        (
            "*Vertices 3\n*Arcs :5\n 1:1 2\n2 3 4\n2 : 3 1",
            [(1, 2, 1, 1), (2, 3, 5, 4), (3, 1, 2, 1)],
        ),
        ("*Vertices 3\n*Arcslist\n2: 1 2 3\n2 3", [(1, 2, 2, 1), (1, 3, 2, 1), (2, 3, 1, 1)]),
        (
            '*Vertices 2\n*Arcs :1 "likes"\n*Arcs :2 "helps"\n*Arcs\n2: 1 2 3 [1-2]\n1: 2 1 1',
            [(1, 2, "helps", 3), (2, 1, "likes", 1)],
        ),
    ],
)
def test_a_link_in_pajek_may_begin_with_its_relation(text, expected):
    m = hj.read_multiplex(io.StringIO(text))
    assert (links(m), m.directed) == (expected, True)


def test_pajek_takes_the_arguments_that_it_advises():
    text = "*Vertices 3 2\n*Edges\n1: 1 3\n{}: 2 3"
    assert read(text.format(1)) == {3: {1, 2}}
    assert "use read_multiplex" in refusal(text.format(2))
    assert hj.read_multiplex(io.StringIO(text.format(2))).num_layers == 2
    with pytest.raises(ValueError, match="decimal=','"):
        hj.read_multiplex(io.StringIO("*Arcs\n1: 1 2 0,5"))
    assert links(hj.read_multiplex(io.StringIO("*Arcs\n1: 1 2 0,5"), decimal=","))[0][3] == 0.5
