import copy
import pickle

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings

import hyperjax as hj
from tests.helpers import edge_lists

PLAIN = hj.Hypergraph.from_edges([["a", "b", "c"], ["c", "d"]])


def tagged(value):
    return PLAIN.with_attributes({"a": {"x": value}})


def test_every_form_gives_the_same():
    expected = {name: {"age": age} for name, age in zip("abcd", range(4), strict=True)}
    frame = pd.DataFrame({"age": [3, 1, 2, 0]}, index=list("dbca"))
    for given_as in expected, {"age": np.arange(4)}, {"age": jnp.arange(4)}, frame, frame["age"]:
        view = PLAIN.with_attributes(given_as).node_attributes
        assert repr(dict(view)) == repr(expected)
        assert view.to_frame()["age"].to_dict() == frame["age"].to_dict()


def test_they_are_added_and_gaps_stay_gaps():
    h = PLAIN.with_attributes({"x": [1, 2, 3, 4]}, {1: {"n": 2**62 + 1}}, {"k": 1, "j": 2})
    h = h.with_attributes(pd.DataFrame({"x": [0.5, None]}, ["b", "c"]), metadata={"k": 3})
    assert repr([row["x"] for row in h.node_attributes.values()]) == "[1, 0.5, 3, 4]"
    assert h.edge_attributes.to_frame()["n"].tolist() == [pd.NA, 2**62 + 1]
    assert (h.metadata, h.edge_attributes[0], "z" in h.node_attributes) == ({"k": 3, "j": 2}, {}, 0)
    assert jax.tree.structure(h.without_attributes()) == jax.tree.structure(PLAIN)


def test_nothing_that_the_user_holds_can_change_them():
    tags, ages = [1], np.arange(4)
    h = PLAIN.with_attributes({"age": ages, "tags": [tags] * 4}, {0: {"t": tags}}, {"t": tags})
    tags.append(2)
    ages[:] = 9
    h.node_attributes["a"]["tags"].append(3)
    h.metadata["t"].append(4)
    assert h.node_attributes["a"] == {"age": 0, "tags": [1]}
    assert h.edge_attributes[0] == h.metadata == {"t": [1]}
    for view in h.node_attributes, h.metadata, h.incidence_attributes:
        with pytest.raises(TypeError):
            view["a"] = {}


@settings(max_examples=10)
@given(edge_lists)
def test_they_follow_their_nodes_and_edges(edges):
    h = hj.Hypergraph.from_edges(edges)

    def cells(h):
        return {(n, e): {"of": (n, e)} for e in h.edge_names for n in h.members(e) if (n + e) % 2}

    h = h.with_attributes(
        {"of": h.node_names}, {"of": h.edge_names}, {"name": "h"}, incidences=cells(h)
    )
    for each in (
        h.with_weights(2 * np.ones(len(edges))),
        h.with_sizes(len(set(edges[-1]))).largest_component(),
        h.merge_duplicates(),
        copy.deepcopy(h),
        pickle.loads(pickle.dumps(h)),
        jax.tree.map(np.maximum, h, copy.deepcopy(h)),
    ):
        for view in each.node_attributes, each.edge_attributes:
            assert all(row == {"of": name} for name, row in view.items())
        assert (each.incidence_attributes, each.metadata) == (cells(each), {"name": "h"})
    parts = h.subsets(1)
    assert (parts.node_attributes, parts.edge_attributes.columns) == (h.node_attributes, [])


def test_jit_never_hands_back_anothers():
    traces = []

    def same(h):
        return jax.eval_shape(traced, h)

    traced = jax.jit(lambda h: traces.append(1) or h)
    values = [1, True, 1.0, "1", 0.0, -0.0, np.nan, [1], [True], np.ones(2), np.ones(2, int), {1}]
    for value in values:
        for h in tagged(value), tagged(copy.deepcopy(value)):
            assert repr(same(h).node_attributes["a"]["x"]) == repr(value)
    assert len(traces) == len(values)
    assert same(PLAIN.with_attributes({"b": {"x": 1}})).node_attributes["a"] == {}
    assert same(PLAIN.with_attributes(metadata={"x": 1})).metadata == {"x": 1}
    assert same(PLAIN).metadata == {}
    odd = tagged(object())
    assert jax.tree.structure(odd) == jax.tree.structure(copy.deepcopy(odd))


@pytest.mark.slow
def test_a_plain_call_compiles_nothing_for_them(compilations):
    def calls(h):
        scores = hj.centrality.node_edge(h).nodes
        return scores, h.degrees, hj.projection.clique(h) @ scores

    first = calls(PLAIN)
    compilations.clear()
    np.testing.assert_array_equal(calls(tagged(1)), first)
    assert compilations == []


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"nodes": {"z": {"x": 1}}}, KeyError, "no node is named 'z'"),
        ({"nodes": {"x": [1, 2]}}, ValueError, "a sequence of 4 values"),
        ({"nodes": {"a": "four"}}, ValueError, "a dict of attributes"),
        ({"nodes": [1, 2, 3, 4]}, TypeError, "a mapping or a DataFrame"),
        ({"nodes": {"x": pd.Series(range(4))}}, TypeError, "is a Series"),
        ({"nodes": pd.DataFrame({"x": range(4)})}, KeyError, "matched by its index"),
        ({"nodes": pd.DataFrame({"x": 1}, ["a", "a"])}, ValueError, "repeats"),
        ({"metadata": "name"}, TypeError, "expected a mapping"),
        ({"incidences": {("a", 1): {}}}, KeyError, "not a member of edge 1"),
        ({"incidences": {"a": {}}}, TypeError, "a pair"),
    ],
)
def test_bad_input_gets_the_cause(options, error, message):
    with pytest.raises(error, match=message):
        PLAIN.with_attributes(**options)


def test_a_tracer_is_no_attribute():
    for build in tagged, lambda w: PLAIN.with_attributes(edges={"x": w}):
        with pytest.raises(TypeError, match="on the host"):
            jax.eval_shape(build, jnp.ones(2))


@pytest.mark.parametrize("wrap", [lambda x: x, lambda x: (x, 2), lambda x: frozenset([x])])
def test_jit_never_hands_back_names_of_another_type(wrap):
    def structure(name):
        return jax.tree.structure(hj.Hypergraph.from_edges([[wrap(name), "a"]]))

    assert structure(1) != structure(True) != structure(1.0) != structure(1)
    assert structure(True) == structure(True)
