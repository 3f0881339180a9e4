import json
import math
import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hyperjax as hj
from hyperjax.io._formats._json._parse import parse
from tests.io.records import DATA, contents, documents, hif, read, read_text, real_data

HEAD, TAIL = {"direction": "head"}, {"direction": "tail"}
RICH = hif(
    ("e", 1, {"weight": 1, "attrs": {"a": [1]}}),
    (2, "b", {"direction": "head"}),
    nodes=[{"node": 1, "weight": 2, "attrs": {"node_weight": 2}}, {"node": 1}],
    edges=[{"edge": 2, "attrs": {"weight": 3}}, {"edge": "e", "weight": 0.5}],
    metadata={"name": "x"},
) | {"network-type": "directed"}
XGI = {
    "hypergraph-data": {"name": "x"},
    "node-data": {"3": {"age": 5}, "1": {}, "20": {}},
    "edge-data": {"b": {"weight": 2, "year": 1999}},
    "edge-dict": {"b": ["1", 3], "a": ["1"], "none": []},
}


def test_a_complete_list_gives_the_order_and_a_partial_one_does_not():
    pairs = ("y", 5), ("x", 2), ("x", 5)
    h = read(hif(*pairs, nodes=[{"node": 9}, {"node": 5}], edges=[{"edge": "x"}]))
    assert (h.node_names, h.edge_names) == ([2, 5, 9], ["y", "x"])
    h = read(hif(*pairs, nodes=[{"node": n} for n in (9, 2, 5.0)]))
    assert (h.node_names, h.members("x"), h.degrees.tolist()) == ([9, 2, 5], (2, 5), [0, 1, 2])


def test_repeated_records_are_merged():
    nodes = [{"node": 1, "attrs": {"a": 1}}, {"node": 1, "weight": 2, "attrs": {"a": 1, "b": 2}}]
    h = read(hif((0, 1), (0, 1), nodes=nodes))
    assert (h.num_incidences, h.node_weights[0], h.node_attributes[1]) == (1, 2, {"a": 1, "b": 2})


def test_weights_among_the_attributes():
    def weights(*fields, **options):
        edges = [{"edge": k, **each} for k, each in enumerate(fields)]
        h = read(hif(edges=edges, nodes=[{"node": 0, "attrs": {"weight": 70}}]), **options)
        assert (h.node_weights[0], h.node_attributes[0]) == (1, {"weight": 70})
        return h.edge_weights.tolist(), [row.get("weight") for row in h.edge_attributes.values()]

    assert weights({"attrs": {"weight": 2}}, {}) == ([2, 1], [None, None])
    assert weights({"weight": 3, "attrs": {"weight": -2}}) == ([3], [-2])
    assert weights({"attrs": {"weight": "heavy"}}) == ([1], ["heavy"])
    assert weights({"weight": -3}, {"attrs": {"weight": 2}}, weighted=False) == ([1, 1], [-3, 2])


def test_directions_and_weighted_incidences_are_set_aside_only_when_asked():
    document = hif((0, "a", TAIL | {"weight": 2}), (0, "a", HEAD), (0, "b", HEAD))
    with pytest.raises(ValueError, match=r"node 'a' in edge 0.* directed=False and incidence_w"):
        read(document)
    with pytest.raises(ValueError, match="pass incidence_weights=False"):
        read(document, directed=False)
    with pytest.raises(ValueError, match="can only be False"):
        read(document, directed=True)
    h = read(document, directed=False, incidence_weights=False)
    assert h.members(0) == ("a", "b")
    assert h.incidence_attributes["a", 0] == {"direction": ["tail", "head"], "weight": [2, 1]}
    assert not read(hif((0, "a", {"weight": 1.0}), (0, "b"))).incidence_attributes


@pytest.mark.parametrize("field", [HEAD, {"weight": -2}])
def test_what_is_the_same_for_every_incidence_tells_none_apart(field):
    with pytest.warns(UserWarning, match="every incidence has"):
        h = read(hif((0, "a", field), (0, "b", field)))
    assert (h.members(0), h.incidence_attributes["b", 0]) == (("a", "b"), field)


def test_xgis_own_format():
    h = read(XGI)
    assert (h.node_names, h.edge_names) == ([3, 1, 20], ["b", "a", "none"])
    assert (h.degrees.tolist(), h.metadata) == ([2, 3, 0], {"name": "x"})
    assert (h.node_attributes[3], h.edge_attributes["b"]) == ({"age": 5}, {"year": 1999})
    assert read({"edge-dict": {"0": ["7", "007"]}}).members(0) == ("7", "007")


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("", "line 1, column 1: this is not valid JSON"),
        ('{"incidences":\n[{"edge": 1,]}', "line 2, column 1[23]: this is not valid JSON"),
        ('{"incidences": [], "incidences": [1]}', "'incidences' occurs twice"),
        ('{"incidences": [{"edge": 1, "node": ' + "9" * 5000 + "}]}", "too many digits"),
        ([[1, 2]], r"top level .* must be an object, but is \[\[1, 2\]\]"),
        ({}, "needs the field 'incidences'"),
        (hif(Nodes=[]), "top level has the field 'Nodes'"),
        (hif(metadata=None), "metadata must be an object, but is None"),
        (hif(nodes={}), "nodes must be an array"),
        (hif(nodes=[{"node": 1}, 2]), r"nodes\[1\] must be an object"),
        (hif(edges=[{"edge": 1}, {}]), r"edges\[1\] lacks the field 'edge'"),
        (hif((0, 1), (0, 2, {"role": 1})), r"incidences\[1\] has the field 'role'"),
        (hif((0, True)), r"incidences\[0\].node must be a string or an integer, but is True"),
        (hif((math.nan, 1)), r"incidences\[0\].edge must be"),
        (hif((0, 1e300)), r"incidences\[0\].node must be"),
        (hif((0, 1, {"direction": "up"})), r"direction must be 'head' or 'tail'"),
        (hif((0, 1, {"weight": None})), r"weight must be a number"),
        (hif(edges=[{"edge": "e", "weight": math.nan}]), "edge 'e' has the weight nan"),
        (hif(edges=[{"edge": "e", "weight": 10**400}]), "edge 'e' has the weight 1000"),
        (hif(nodes=[{"node": 4, "weight": -1}]), "node 4 has the weight -1.*weighted=False"),
        (
            hif(edges=[{"edge": k, "attrs": {"weight": w}} for k, w in enumerate([2, "3"])]),
            "edge 1 has the weight '3'",
        ),
        (XGI | {"edge-data": {"b": {"weight": "2,5"}}}, "edge 'b' has the weight '2,5'"),
        (
            hif(edges=[{"edge": 0, "weight": w} for w in (1, 2)]),
            r"edges\[0\] lists edge 0.* 2 there and 1 here",
        ),
        (hif(nodes=[{"node": 0, "attrs": {"a": a}} for a in (1, True)]), "attribute 'a' is True"),
        ({"edge-dict": {"e": "ab"}}, r"edge-dict\['e'\] must be an array"),
        ({"edge-dict": {"e": [None]}}, r"edge-dict\['e'\]\[0\] must be a string"),
        (XGI | {"type": "dihypergraph"}, "directed=False"),
        ({"type": "collection", "datasets": {}}, "index of an XGI collection"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_fault_is_named_with_its_place(given, message):
    with pytest.raises(ValueError, match=f"^a.json: .*{message}"):
        read_text(given if type(given) is str else json.dumps(given))


def test_the_limit_on_nesting():
    def nested(depth):
        return '{"incidences": [],\n"metadata": {"a": ' + "[" * depth + "]" * depth + "}}"

    assert read_text(nested(98)).metadata
    assert read_text(nested(99), max_depth=101).metadata
    for text in nested(99), nested(10**6):
        with pytest.raises(ValueError, match=r"line 2: .* more than 100 deep.*max_depth"):
            read_text(text)
    with pytest.raises(ValueError, match="more deeply than Python can read"):
        read_text(nested(10**5), max_depth=10**6)


def depth_of(value):
    inner = value.values() if isinstance(value, dict) else value
    return 1 + max(map(depth_of, inner), default=0) if isinstance(value, dict | list) else 0


@settings(max_examples=25)
@given(st.recursive(st.text('[]{}":\\é', max_size=4), st.lists, max_leaves=4))
def test_depth_is_counted_outside_strings(value):
    value = [{"\\": value}]
    text, depth = json.dumps(value, ensure_ascii=False), depth_of(value)
    assert parse(text, depth) == value
    with pytest.raises(ValueError, match="nested"):
        parse(text, depth - 1)


@settings(max_examples=20)
@given(documents())
def test_everything_in_a_file_is_read(document):
    h = read_text("\ufeff" + json.dumps(document, indent="\t").replace("\n", "\r\n"))
    for kind in "node", "edge":
        records = document[f"{kind}s"]
        assert dict(getattr(h, f"{kind}_attributes")) == {r[kind]: r["attrs"] for r in records}
        assert getattr(h, f"{kind}_names") == [r[kind] for r in records]
        expected = [r["weight"] for r in records]
        np.testing.assert_allclose(getattr(h, f"{kind}_weights"), expected, 1e-7)
    cells = {(r["node"], r["edge"]): r["attrs"] for r in document["incidences"]}
    assert {(node, edge) for edge in h.edge_names for node in h.members(edge)} == set(cells)
    assert h.incidence_attributes == {pair: row for pair, row in cells.items() if row}


def changed(value):
    """Every document that differs from this one in one value, or that lacks one."""
    yield from (None, True, -1, 1.5, 2.0, 10**400, math.nan, math.inf, "", "tail", [], [[]], {})
    if isinstance(value, dict):
        yield value | {"other": 1}
        for key, each in value.items():
            yield {k: v for k, v in value.items() if k != key}
            yield from (value | {key: new} for new in changed(each))
    elif isinstance(value, list):
        for k, each in enumerate(value):
            yield from ([*value[:k], new, *value[k + 1 :]] for new in changed(each))


def refusal(text):
    """The message, if there is one. It must be one of ours, and not a dependency's."""
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            contents(read_text(text, directed=False, incidence_weights=False))
    except ValueError as error:
        trace = error.__context__.__traceback__
        while trace.tb_next:
            trace = trace.tb_next
        assert trace.tb_frame.f_globals["__name__"].startswith("hyperjax.io")
        return str(error)


@pytest.mark.slow
@pytest.mark.parametrize("document", [RICH, XGI])
def test_any_changed_value_gives_a_result_or_a_clear_error(document):
    messages = [refusal(json.dumps(each)) for each in changed(document)]
    assert 0 < messages.count(None) < len(messages)


@given(
    st.sampled_from([RICH, XGI]), st.integers(0, 400), st.integers(0, 9), st.text('{}[]",:\\1e\0')
)
def test_mangled_text_gives_a_result_or_a_clear_error(document, start, length, new):
    text = json.dumps(document)
    assert refusal(text[:start] + new[:3] + text[start + length :]) != ""


@real_data
@pytest.mark.slow
def test_the_rules_are_those_of_the_standards_schema():
    jsonschema = pytest.importorskip("jsonschema")
    schema = jsonschema.Draft7Validator(json.loads((DATA / "hif/hif_schema.json").read_text()))
    for document in changed(RICH):
        message = refusal(json.dumps(document))
        if schema.is_valid(document):
            assert message is None or "weighted=False" in message
        else:
            assert message, document


@real_data
@pytest.mark.filterwarnings("ignore:every incidence has")
def test_the_standards_own_files():
    compliant, others = (sorted(DATA.glob(f"hif/{k}compliant/*")) for k in ("", "non-"))
    assert (len(compliant), len(others)) == (15, 16)
    for path in compliant:
        h, document = hj.read_hypergraph(path), json.loads(path.read_text())
        for kind in "node", "edge":
            records = document["incidences"] + document.get(f"{kind}s", [])
            assert set(getattr(h, f"{kind}_names")) == {record[kind] for record in records}
    for path in others:
        with pytest.raises(ValueError, match=f"{path.name}: .*(the field '|must be .*, but is)"):
            hj.read_hypergraph(path)


@real_data
@pytest.mark.parametrize(
    ("name", "option", "counts"),
    [("e-coli", "directed", (72, 141, 513)), ("lesmis.hif", "incidence_weights", (80, 402, 862))],
)
def test_the_standards_real_files(name, option, counts):
    path = DATA / f"hif/real/{name}.json"
    with pytest.raises(ValueError, match=f"pass {option}=False"):
        hj.read_hypergraph(path)
    h = hj.read_hypergraph(path, **{option: False})
    assert (h.num_nodes, h.num_edges, h.num_incidences) == counts


def test_a_directed_file_may_have_its_directions_among_the_attributes():
    document = hif((0, "a", {"attrs": TAIL}), (0, "b", {"attrs": HEAD}))
    document["network-type"] = "directed"
    with pytest.raises(ValueError, match="directed=False"):
        read(document)
    assert read(document, directed=False).incidence_attributes == {("a", 0): TAIL, ("b", 0): HEAD}


@settings(max_examples=60)
@given(
    st.lists(st.tuples(*[st.sampled_from([0, 7, -1, 1.0, "a", "a ]", '}, {"edge": ', "é:"])] * 2)),
    st.sampled_from([{}, {"weight": 1}, {"attrs": {"a": [1], "node": 2}}, {"attrs": {"b": {}}}]),
    st.sampled_from([{}, {"indent": 2}, {"separators": ",:", "ensure_ascii": False}]),
)
def test_regular_records_are_parsed_as_json_parses_them(pairs, extra, style):
    records = [{"edge": edge, "node": node} | extra for edge, node in pairs]
    document = {"metadata": {"nodes": records}, "incidences": records}
    for given_document in document, {"incidences": records}:
        parsed = parse(json.dumps(given_document, **style), 9)
        if isinstance(columns := parsed["incidences"], dict):
            rows = zip(*(column.tolist() for column in columns.values()), strict=True)
            parsed["incidences"] = [dict(zip(columns, row, strict=True)) for row in rows]
        assert parsed == given_document


def test_regular_records_need_no_dicts_and_hide_no_fault():
    text = json.dumps({"incidences": [{"edge": k, "node": "a"} for k in range(3)]})
    assert parse(text, 9)["incidences"]["edge"].tolist() == [0, 1, 2]
    for new, message in [
        ('"edge": 2, "edge": 3', "occurs twice"),
        ('"edge": 2, 3', "not valid JSON"),
        ('"edge": 2, "kind": 3', r"incidences\[2\] has the field 'kind'"),
        ('"edge": true', r"incidences\[2\].edge must be"),
    ]:
        with pytest.raises(ValueError, match=message):
            read_text(text.replace('"edge": 2', new))
