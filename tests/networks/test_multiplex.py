import copy

import jax
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st

from hyperjax import Multiplex
from tests import dense
from tests.helpers import link_lists, multiplex

LINKS = [("b", "a", "rail"), ("a", "c", "air"), ("c", "c", "rail")]


def test_names_and_their_order():
    m = Multiplex.from_edges(iter(LINKS))
    assert (m.node_names, m.layer_names, m.edge_list()) == (["b", "a", "c"], ["rail", "air"], LINKS)
    assert (m.num_nodes, m.num_layers, m.num_edges, m.directed) == (3, 2, 3, False)
    m = Multiplex.from_edges(LINKS, [1, 2, 4], list("zabc"), True, layers=["sea", "air", "rail"])
    assert (m.edge_list(), m.node_index("a"), m.degrees.tolist()) == (LINKS, 1, [0, 1, 0, 6])
    assert repr(m) == "Multiplex(4 nodes, 3 layers, 3 directed links)"


def test_arrays_and_tables():
    rows = np.array([[7, 3, 1], [3, 5, 0]])
    table = pd.DataFrame(rows[:, ::-1], columns=["kind", "Target", "from"])
    for edges in rows, table, pd.DataFrame(rows):
        assert Multiplex.from_edges(edges).edge_list() == [(7, 3, 1), (3, 5, 0)]
    assert Multiplex.from_edges(np.array([[0, 1, 0]])).edge_list() == [(0, 1, 0)]


def test_labelled_matrices_are_matched_by_name():
    table = pd.DataFrame([[0, 1], [0, 0]], ["a", "b"], ["a", "b"])
    m = Multiplex.from_matrices([table, table.iloc[::-1]], directed=True)
    assert m.edge_list() == [("a", "b", 0), ("a", "b", 1)]


@given(link_lists, st.booleans())
def test_matrices_make_a_round_trip(links, directed):
    m = multiplex(links, directed)
    matrices = [m.adjacency_matrix(layer) for layer in m.layer_names]
    tensor = dense.tensor_of(m)
    np.testing.assert_array_equal([matrix.toarray() for matrix in matrices], tensor.T)
    np.testing.assert_array_equal(m.degrees, tensor.sum((1, 2)))
    for given_matrices in matrices, tensor.T, dict(enumerate(map(sp.coo_matrix, matrices))):
        again = Multiplex.from_matrices(given_matrices, directed=directed)
        np.testing.assert_array_equal(dense.tensor_of(again), tensor)


@pytest.mark.parametrize("directed", [False, True])
def test_what_reaches_what_is_the_same_under_jit(directed):
    find = jax.jit(lambda m: m._weighted().reach)
    rng = np.random.default_rng(0)
    for _ in range(30):
        links = np.column_stack([rng.integers(0, 8, (14, 2)), rng.integers(0, 3, (14, 2))])
        m = multiplex(links.tolist(), directed).with_weights(layers=rng.permutation([0, 1, 1]))
        walks = np.linalg.matrix_power((dense.aggregate(m) > 0) | np.eye(8, dtype=bool), 8)
        cyclic = ((dense.aggregate(m) > 0) @ walks).diagonal()
        for reach in m._weighted().reach, find(m):
            labels, on_cycle, fed = (np.asarray(each)[:8] for each in reach)
            np.testing.assert_array_equal(labels == labels[:, None], walks & walks.T)
            np.testing.assert_array_equal([on_cycle, fed], [cyclic, walks @ cyclic])


def test_weights_and_the_pytree():
    m = Multiplex.from_edges(LINKS).with_weights({1: 2}, layers={"rail": 3})
    assert m.degrees.tolist() == [3, 5, 5]
    assert jax.grad(lambda z: m.with_weights(layers=z).degrees.sum())(np.ones(2)).tolist() == [3, 4]
    again = jax.jit(lambda m: m)(copy.deepcopy(m))
    assert (again.edge_list(), again.degrees.tolist()) == (LINKS, [3, 5, 5])
    with pytest.raises(TypeError, match="on the host"):
        jax.jit(Multiplex.largest_component)(m)


def test_the_largest_component():
    links = [(0, 1, "a"), (2, 3, "b"), (4, 3, "b"), (1, 2, "c")]
    m = Multiplex.from_edges(links, [1, 2, 3, 1], directed=True).with_weights(layers={"c": 0})
    part = m.largest_component()
    assert (part.edge_list(), part.edge_weights.tolist()) == (links[1:3], [2, 3])
    assert (part.node_names, part.layer_weights.tolist()) == ([2, 3, 4], [1, 1, 0])
    assert part.directed


@pytest.mark.parametrize(
    ("build", "error", "message"),
    [
        (lambda: Multiplex(LINKS), TypeError, "Multiplex.from_edges"),
        (lambda: Multiplex.from_edges([]), ValueError, "no links"),
        (lambda: Multiplex.from_edges("a.edges"), TypeError, "read_multiplex"),
        (lambda: Multiplex.from_edges([(0, 1, 0), (0, 1, 0, 2.0)]), ValueError, "position 1 has 4"),
        (lambda: Multiplex.from_edges([{0, 1, 2}]), TypeError, "no order"),
        (lambda: Multiplex.from_edges(LINKS, [1, -1, 1]), ValueError, "position 1"),
        (lambda: Multiplex.from_edges(LINKS, layers=["air"]), ValueError, "'rail' is missing"),
        (lambda: Multiplex.from_edges([(0, None, 0)]), ValueError, "name is missing"),
        (
            lambda: Multiplex.from_matrices([pd.DataFrame(np.eye(2), index=["a", "b"])]),
            ValueError,
            "not labelled by the nodes",
        ),
        (
            lambda: Multiplex.from_edges(pd.DataFrame(LINKS, columns=["from", "to", "weight"])),
            ValueError,
            "source, target and layer",
        ),
        (lambda: Multiplex.from_edges(LINKS).with_weights(layers=[1]), ValueError, "2 layer"),
        (lambda: Multiplex.from_matrices([[[0, 1], [0, 0]]]), ValueError, "directed=True"),
        (lambda: Multiplex.from_matrices([np.eye(2), np.eye(3)]), ValueError, "layer 1 has shape"),
        (lambda: Multiplex.from_matrices(np.eye(2)), ValueError, "for each layer"),
        (lambda: Multiplex.from_matrices(sp.eye_array(2).tocsr()), ValueError, "for each layer"),
        (lambda: Multiplex.from_matrices({"x": -np.eye(2)}), ValueError, r"\[0, 0\] of layer 'x'"),
        (lambda: Multiplex.from_matrices([np.eye(2)], nodes=["a"]), ValueError, "for 2 rows"),
    ],
)
def test_bad_input(build, error, message):
    with pytest.raises(error, match=message):
        build()


def test_attributes_follow_their_nodes_and_change_no_result():
    plain = Multiplex.from_edges([("a", "b", "x"), ("c", "d", "x"), ("d", "e", "y")])
    m = plain.with_attributes({"age": [1, 2, 3, 4, 5]}).with_attributes({"e": {"guest": True}})
    expected = {"c": {"age": 3}, "d": {"age": 4}, "e": {"age": 5, "guest": True}}
    assert dict(m.with_weights([1, 2, 3]).largest_component().node_attributes) == expected
    assert jax.jit(lambda m: m)(m).node_attributes == m.node_attributes
    assert jax.tree.structure(m.without_attributes()) == jax.tree.structure(plain)
    assert m.degrees.tolist() == plain.degrees.tolist()
