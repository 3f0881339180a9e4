"""NetworkX, pandas and SciPy."""

import jax
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st

import hyperjax as hj
from hyperjax.io.convert import (
    from_networkx,
    from_pandas,
    from_scipy,
    to_networkx,
    to_pandas,
    to_scipy,
)
from tests.helpers import link_lists, multiplex
from tests.io.records import contents, documents, example, read

ROWS = pd.DataFrame({" Edge": ["x", "x", "y"], "NODE": [1, 2, 2]})
LINKS = pd.DataFrame({"source": [*"abb"], "target": [*"bac"], "layer": 0})


@settings(max_examples=15)
@given(documents())
def test_the_round_trip_of_a_hypergraph(document):
    h = read(document)
    assert contents(from_networkx(to_networkx(h))) == contents(h)
    plain = h.without_attributes()
    tables = (to_pandas(plain, of) for of in (None, "nodes", "edges"))
    assert contents(from_pandas(*tables)) == contents(plain)
    back = from_scipy(to_scipy(h), h.edge_weights, h.node_names, h.edge_names)
    assert contents(back, ["node weights"]) == contents(plain, ["node weights"])


@settings(max_examples=12)
@given(link_lists, st.booleans())
def test_the_round_trip_of_a_multiplex(links, directed):
    m = multiplex(links, directed).with_weights(layers=[1, 0.5, 3])
    expected = np.zeros((3, 8, 8))
    for source, target, layer, weight in links:
        for ends in {(source, target), (source, target) if directed else (target, source)}:
            expected[layer, *ends] += weight * [1, 0.5, 3][layer]
    for layer, graph in to_networkx(m).items():
        np.testing.assert_allclose(nx.to_numpy_array(graph), expected[layer])
    for back in (
        from_networkx(to_networkx(m)),
        from_networkx(to_networkx(m, multigraph=True)),
        from_pandas(to_pandas(m), range(8)),
        from_scipy(to_scipy(m), directed=directed),
    ):
        assert (back.node_names, back.directed) == (m.node_names, directed)
        found = np.zeros((3, 8, 8))
        for layer in back.layer_names:
            found[layer] = back.adjacency_matrix(layer).toarray()
        np.testing.assert_allclose(found, expected)


def test_networkxs_own_bipartite_graphs():
    h = from_networkx(graph := nx.davis_southern_women_graph())
    assert (h.node_names, h.edge_names) == (graph.graph["top"], graph.graph["bottom"])
    matrix = nx.bipartite.biadjacency_matrix(graph, h.node_names, h.edge_names)
    assert (to_scipy(h) != matrix).nnz == 0
    assert from_networkx(graph, edges=h.node_names).members("Flora Price") == ("E9", "E11")
    directed = nx.DiGraph([("a", "r"), ("r", "b")])
    h = from_networkx(directed, edges=["r"], directed=False)
    assert [row["direction"] for row in h.incidence_attributes.values()] == ["tail", "head"]


def test_tables_keep_attributes():
    h = example()
    back = from_pandas(to_pandas(h), to_pandas(h, "nodes"), to_pandas(h, "edges").reset_index())
    assert contents(back, ["metadata"]) == contents(h, ["metadata"])
    h = from_pandas(ROWS.assign(weight=[2, 2, 3], role=["chair", None, None]))
    assert (h.degrees.tolist(), h.incidence_attributes) == ([2, 5], {(1, "x"): {"role": "chair"}})
    h = from_pandas(ROWS.assign(weight=[2, 4, 3]), incidence_weights=False)
    assert to_pandas(h)["incidence_weight"].tolist() == [2, 4, 3]
    assert from_pandas(to_pandas(h)).edge_weights.tolist() == [1, 1]


def test_titles_mean_what_they_do_in_a_file():
    h = from_pandas(ROWS.set_axis(["Edge ID", "Node ID"], axis=1).assign(weights=[2, 2, 3]))
    assert (h.members("x"), h.edge_weights.tolist()) == ((1, 2), [2, 3])
    m = from_pandas(LINKS[1:].set_axis(["from", "to", "type"], axis=1).assign(w=[2, 3]))
    assert m.edge_weights.tolist() == [2, 3]
    h = from_pandas(ROWS.assign(group=[*"abc"]))
    assert (h.edge_names, h.incidence_attributes[1, "x"]) == (["x", "y"], {"group": "a"})
    h = h.with_attributes(incidences={(1, "x"): {"w": 5}})
    assert from_pandas(to_pandas(h)).edge_weights.tolist() == [1, 1]


def test_large_ids_are_not_rounded():
    ids = [2**60 + 1, 2**60 + 2]
    table = pd.DataFrame({"source": np.uint64(ids), "target": [1, 1], "layer": 0})
    assert from_pandas(table).node_names == [1, *ids]


def test_a_link_listed_both_ways_counts_once():
    assert from_pandas(LINKS[:2]).num_edges == 1
    assert [from_pandas(LINKS, directed=way).num_edges for way in (False, True)] == [2, 3]


def test_matrices_of_every_kind():
    stored_zero = sp.coo_matrix(([1, 1, 0], ([0, 1, 1], [0, 0, 1])))
    for matrix in stored_zero, [[1, 0], [1, 0]], np.array([[True, False]] * 2):
        assert from_scipy(matrix).sizes.tolist() == [2, 0]
    assert from_scipy(pd.crosstab(ROWS["NODE"], ROWS[" Edge"])).members("x") == (1, 2)
    h = from_scipy([[2, 0], [1, -1]], incidence_weights=False)
    assert (h.sizes.tolist(), h.incidence_attributes[1, 1]) == ([2, 1], {"weight": -1})


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: from_networkx(nx.path_graph(3)), ValueError, "'bipartite' on every vertex"),
        (lambda: from_networkx(nx.path_graph(3), edges=[0]), ValueError, "1 and 2 are linked"),
        (lambda: from_networkx(nx.path_graph(3), edges=[7]), ValueError, "7, which is not in"),
        (lambda: from_networkx(nx.DiGraph([(0, 1), (1, 2)]), edges=[1]), ValueError, "directed="),
        (
            lambda: from_networkx(nx.Graph([(0, 1), (1, 2, {"weight": 2})]), edges=[1]),
            ValueError,
            "incidence_weights=False",
        ),
        (lambda: from_networkx([nx.Graph([(0, 1)]), nx.DiGraph()]), ValueError, "must agree"),
        (lambda: from_networkx([[0, 1]]), TypeError, "for each layer"),
        (lambda: from_pandas(ROWS.set_axis([0, 1], axis=1)), ValueError, "rename"),
        (lambda: from_pandas(ROWS.assign(node=1)), ValueError, "'node' is repeated"),
        (lambda: from_pandas(ROWS.assign(NODE=["a", None, "b"])), ValueError, "missing"),
        (lambda: from_pandas(ROWS, nodes=[2]), ValueError, "node 1 is missing"),
        (lambda: from_pandas(ROWS.assign(weight=[1, 2, 3])), ValueError, "node 2 in edge 'x'"),
        (lambda: from_pandas(ROWS.assign(weight=[1, 1, None])), ValueError, "'y' has the weight"),
        (lambda: from_pandas(ROWS.assign(direction=[*"aba"])), ValueError, "directed=False"),
        (
            lambda: from_pandas(ROWS.assign(weight=pd.array([1, None, 1], "Int64"))),
            ValueError,
            "has the weight nan",
        ),
        (lambda: from_pandas(ROWS.assign(direction=[[0], [1], [1]])), ValueError, "directed="),
        (lambda: from_pandas(LINKS), ValueError, "row 1 lists an earlier link.* row 2"),
        (lambda: from_pandas(LINKS.assign(weight=np.nan)), ValueError, "position 0.* nan"),
        (lambda: from_pandas(LINKS[1:].assign(Directed=True)), ValueError, "pass directed="),
        (lambda: from_pandas(LINKS, directed="no"), TypeError, "True, False or None"),
        (lambda: from_scipy([[1, 2]]), ValueError, "node 0 in edge 1 has the weight 2"),
        (lambda: from_scipy([[1, np.nan]]), ValueError, "NaN"),
        (lambda: from_scipy([1, 0]), TypeError, "1 dimensions"),
        (lambda: from_scipy([[1]], nodes=[1, 2]), ValueError, "2 names, but the matrix has 1"),
        (lambda: to_pandas(example(), "layers"), ValueError, "'nodes' or 'edges'"),
        (
            lambda: to_networkx(example().with_attributes(edges={7: {"weight": 9}})),
            ValueError,
            "one place for both",
        ),
        (lambda: jax.jit(to_scipy)(example()), TypeError, "on the host"),
    ],
)
def test_bad_input_gets_the_cause(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_nothing_is_shared_with_the_other_side():
    h = hj.Hypergraph.from_edges([["a"]]).with_attributes({"a": {"tags": [1]}})
    back = from_networkx(graph := to_networkx(h))
    graph.nodes["node", "a"]["tags"].append(2)
    to_pandas(h, "nodes").loc["a", "tags"].append(3)
    assert h.node_attributes["a"] == back.node_attributes["a"] == {"tags": [1]}
