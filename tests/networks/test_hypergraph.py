import collections
import copy
import itertools

import jax
import jax.numpy as jnp
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hyperjax as hj
from hyperjax import Hypergraph
from tests.helpers import edge_lists, random_edges

EDGES = [["a", "b", "c"], ["c", "d"]]


def edges_of(h):
    return [set(h.members(edge)) for edge in h.edge_names]


@given(edge_lists)
def test_building_keeps_the_data(edges):
    h = Hypergraph.from_edges(edges)
    assert h.node_names == sorted({node for edge in edges for node in edge})
    assert edges_of(h) == [set(edge) for edge in edges]
    assert h.sizes.tolist() == [len(set(edge)) for edge in edges]
    assert h.degrees.tolist() == [sum(node in edge for edge in edges) for node in h.node_names]
    rows = [(node, k) for k, edge in enumerate(edges) for node in edge][::-1]
    assert edges_of(Hypergraph.from_incidences(*np.transpose(rows))) == edges_of(h)


def test_large_edges_and_hubs_survive_the_tables():
    edges = [[0, *edge] for edge in random_edges(3000, 5000)] + [list(range(2500))]
    assert edges_of(Hypergraph.from_edges(edges)) == [set(edge) for edge in edges]


def test_names_are_any_hashables():
    names = ["1", 1, (0, 1), 2.5, frozenset("x"), 10**30]
    h = Hypergraph.from_edges({("e", 1): names[:4], 7: names[3:]})
    assert (h.node_names, h.edge_names) == (names, [("e", 1), 7])
    assert h.node_index((0, 1)) == 2
    assert h.node_index([1, "1"]).tolist() == [1, 0]
    assert h.members(7) == tuple(names[3:])
    with pytest.raises(KeyError, match="no node is named 'zz'"):
        h.node_index("zz")


def test_every_kind_of_input_gives_the_same():
    expected = [{5, 10**12}, {5, -3}]
    table = pd.DataFrame({"node": [5, 10**12, -3, 5], "edge": list("xxyy")})
    for h in (
        Hypergraph.from_edges(np.array([[5, 10**12], [5, -3]])),
        Hypergraph.from_edges(iter(edge) for edge in expected),
        Hypergraph.from_edges([np.array(list(edge)) for edge in expected]),
        Hypergraph.from_incidences(table["node"], table["edge"]),
    ):
        assert (h.node_names, edges_of(h)) == ([-3, 5, 10**12], expected)


def test_order_isolated_nodes_and_weights_by_name():
    h = Hypergraph.from_edges({9: ["c"], 2: ["a", "c"]}, [2, 3], nodes=list("cza"))
    assert h.degrees.tolist() == [5, 0, 3]
    changed = h.with_weights(edges={2: 7}, nodes={"z": 0})
    assert (changed.edge_weights.tolist(), changed.node_weights.tolist()) == ([2, 7], [1, 0, 1])
    assert h.edge_weights.tolist() == [2, 3]


def test_pandas_indexes_are_respected():
    h = Hypergraph.from_edges(pd.Series({"y": [0, 1], "x": [1, 2]}), pd.Series({"x": 1, "y": 9}))
    assert (h.edge_names, h.degrees.tolist()) == (["y", "x"], [9, 10, 1])
    assert h.with_weights(pd.Series([4, 5])).edge_weights.tolist() == [4, 5]
    assert h.with_weights({"a": 6, "b": 7}.values()).edge_weights.tolist() == [6, 7]
    assert h.node_index(jnp.argmax(h.degrees)) == 1
    with pytest.raises(ValueError, match="to_dict"):
        h.with_weights(nodes=pd.Series([1, 2, 3], index=[2, 1, 0]))


def test_it_does_not_share_the_users_arrays():
    weights, nodes = np.ones(2, jnp.ones(1).dtype), np.array([3, 1, 2])
    h = Hypergraph.from_incidences(nodes, [0, 0, 1], weights, nodes=nodes)
    weights[:], nodes[:] = 9, 9
    assert (h.edge_weights.tolist(), h.node_names) == ([1, 1], [3, 1, 2])


@given(edge_lists)
def test_transformations(edges):
    weights = np.arange(len(edges)) % 3 + (np.arange(len(edges)) == 0)
    h = Hypergraph.from_edges(edges, weights)

    totals = {}
    for edge, weight in zip(edges, weights, strict=True):
        totals[frozenset(edge)] = totals.get(frozenset(edge), 0) + weight
    merged = h.merge_duplicates()
    assert (edges_of(merged), merged.edge_weights.tolist()) == ([*totals], [*totals.values()])
    assert h.merge_duplicates("one").edge_weights.tolist() == [min(w, 1) for w in totals.values()]

    size = len(set(edges[0]))
    sized = h.with_sizes(size, size + 1)
    assert sized.node_names == h.node_names
    assert sized.edge_names == [k for k, e in enumerate(edges) if len(set(e)) - size in (0, 1)]
    assert sized.edge_weights.tolist() == weights[list(sized.edge_names)].tolist()

    graph = nx.Graph((e[0], v) for e, w in zip(edges, weights, strict=True) if w for v in e)
    nodes = min(nx.connected_components(graph), key=lambda c: (-len(c), min(c)))
    largest = h.largest_component()
    assert set(largest.node_names) == nodes
    assert edges_of(largest) == [set(edge) for edge in edges if set(edge) <= nodes]


def test_it_is_a_pytree_with_its_own_names():
    h, traces = Hypergraph.from_edges(EDGES, [1, 2]), []
    double = jax.jit(lambda h: traces.append(h) or h.with_weights(edges=2 * h.edge_weights))
    assert double(h).degrees.tolist() == [2, 2, 6, 4]
    double(Hypergraph.from_edges(EDGES))
    assert len(traces) == 1
    assert double(Hypergraph.from_edges([["w", "x", "y"], ["y", "z"]])).node_names == list("wxyz")
    assert jax.tree.map(jnp.maximum, h, copy.deepcopy(h)).members(1) == ("c", "d")
    assert jax.jit(lambda h: h.sizes)(h).tolist() == [3, 2]
    assert jax.grad(lambda w: h.with_weights(w).degrees.sum())(h.edge_weights).tolist() == [3, 2]


@pytest.mark.parametrize(
    ("build", "error", "message"),
    [
        (lambda h: Hypergraph.from_edges([]), ValueError, "no edges"),
        (lambda h: Hypergraph.from_incidences([], []), ValueError, "no edges"),
        (lambda h: Hypergraph.from_edges([[1], []]), ValueError, "edge 1 is empty"),
        (lambda h: Hypergraph(EDGES), TypeError, "from_edges"),
        (lambda h: Hypergraph.from_edges(h.incidence_matrix()), TypeError, "nonzero"),
        (lambda h: Hypergraph.from_edges(np.eye(3)), TypeError, "nonzero"),
        (lambda h: Hypergraph.from_edges(["ab"]), TypeError, "position 0 is 'ab'"),
        (lambda h: Hypergraph.from_edges([1, 2]), TypeError, "position 0 is 1"),
        (lambda h: Hypergraph.from_edges([[[1]]]), TypeError, "hashable"),
        (lambda h: Hypergraph.from_edges([[1, np.nan]]), ValueError, "missing"),
        (lambda h: Hypergraph.from_edges([["a", pd.NA]]), ValueError, "missing"),
        (lambda h: Hypergraph.from_edges(EDGES, nodes=[*"abc"]), ValueError, "'d' is missing"),
        (lambda h: Hypergraph.from_edges(EDGES, nodes=[*"abcdb"]), ValueError, "'b' more than"),
        (lambda h: Hypergraph.from_incidences([1, 2], [0]), ValueError, "same length"),
        (lambda h: Hypergraph.from_edges(EDGES, [1]), ValueError, "expected 2 edge weights"),
        (lambda h: h.with_weights(nodes=[1, 2]), ValueError, "expected 4 node weights"),
        (lambda h: h.with_weights([1, -1]), ValueError, "position 1"),
        (lambda h: h.with_weights([np.inf, 1]), ValueError, "position 0"),
        (lambda h: h.with_weights(nodes=[1, 1, np.nan, 1]), ValueError, "2, of node 'c'"),
        (lambda h: h.with_weights(["a", "b"]), TypeError, "real numbers"),
        (lambda h: jax.grad(h.with_weights)(-h.edge_weights), ValueError, "position 0"),
        (lambda h: h.with_sizes(4, 9), ValueError, "sizes run from 2 to 3"),
        (lambda h: h.merge_duplicates("max"), ValueError, "'sum' or 'one'"),
        (lambda h: h.with_weights([0, 0]).largest_component(), ValueError, "weight 0"),
        (lambda h: jax.jit(Hypergraph.largest_component)(h), TypeError, "on the host"),
        (lambda h: jax.jit(Hypergraph.from_edges)(jnp.eye(2, dtype=int)), TypeError, "on the host"),
        (lambda h: hj.sunflower(0), ValueError, "at least 1"),
        (lambda h: hj.sunflower([2, 3], size=3), ValueError, "sizes alone"),
    ],
)
def test_bad_input_gets_the_cause(build, error, message):
    with pytest.raises(error, match=message):
        build(Hypergraph.from_edges(EDGES))


@pytest.mark.parametrize(
    "edge",
    [
        {"ann": 5.0, "bo": 0.0},
        collections.Counter(["ann", "ann", "bo"]),
        {"ann": 5.0}.items(),
        pd.Series({"ann": 5.0, "bo": 1.0}),
    ],
    ids=lambda edge: type(edge).__name__,
)
def test_incidence_weights_are_refused(edge):
    for edges in {"p": ["cy"], "q": edge}, [["cy"], edge]:
        with pytest.raises(TypeError, match=r"position 1.*no incidence weights"):
            Hypergraph.from_edges(edges)


@pytest.mark.parametrize("kind", [list, set, tuple, frozenset, np.array])
def test_tails_and_heads_are_refused_and_the_remedy_works(kind):
    edges = [(kind([1]), kind([2, 3])), (kind([2, 3]), kind([4]))]
    for each in edges, dict(enumerate(edges)), iter(edges):
        with pytest.raises(TypeError, match=r"\(tail, head\) pairs"):
            Hypergraph.from_edges(each)
    h = Hypergraph.from_edges([[*tail, *head] for tail, head in edges])
    assert edges_of(h) == [{1, 2, 3}, {2, 3, 4}]


def test_tuples_can_still_name_nodes():
    assert Hypergraph.from_edges([((0, 0), (0, 1)), ((0, 1), (1, 1))]).num_nodes == 3
    assert Hypergraph.from_edges([((0,), (0, 1))], nodes=[(0,), (0, 1)]).num_nodes == 2


def test_sunflowers():
    assert edges_of(hj.sunflower(2)) == [{0, 1, 2}, {0, 3, 4}]
    assert edges_of(hj.sunflower([1, 4, 2])) == [{0}, {0, 1, 2, 3}, {0, 4}]


@given(edge_lists, st.integers(1, 4))
def test_subsets(edges, size):
    edges, weights = [list(range(4)), *edges], np.arange(1, len(edges) + 2) % 3
    expected = collections.Counter()
    for edge, weight in zip(edges, weights, strict=True):
        expected += dict.fromkeys(itertools.combinations(sorted(set(edge)), size), weight)
    h = Hypergraph.from_edges(edges, weights)
    summed, distinct = h.subsets(size, "sum"), h.subsets(size)
    found = zip(map(summed.members, summed.edge_names), summed.edge_weights.tolist(), strict=True)
    assert list(found) == sorted(expected.items())
    assert (distinct.node_names, distinct.edge_weights.tolist()) == (
        h.node_names,
        [1] * len(expected),
    )


@pytest.mark.parametrize(
    ("size", "message"), [(0, "at least 1"), (3000, "3000 members"), (3, "limit")]
)
def test_subsets_that_cannot_be_listed(size, message):
    with pytest.raises(ValueError, match=message):
        Hypergraph.from_edges([range(2000)]).subsets(size)


def test_a_networkx_graphs_edges_are_pairs_whatever_their_attributes():
    graph = nx.Graph([("a", "b", {"weight": 2}), ("b", "c", {})])
    h = hj.Hypergraph.from_edges(graph.edges)
    assert [*map(h.members, h.edge_names)] == [("a", "b"), ("b", "c")]
