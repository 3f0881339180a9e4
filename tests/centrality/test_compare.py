import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hyperjax as hj
from hyperjax.centrality import multirank, node_edge, node_layer
from tests.helpers import random_edges


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), max_size=12))
def test_tau_counts_the_pairs_that_agree(rows):
    first, second = np.array([(2, 1), (1, 2), *rows]).T
    scored = np.flatnonzero(first * second)
    pairs = np.array(list(itertools.combinations(scored, 2))).T
    a, b = (np.sign(each[pairs[0]] - each[pairs[1]]) for each in (first, second))
    comparison = hj.compare([dict(enumerate(first)), pd.Series(second)[::-1]])
    assert comparison.tau[0][1] == pytest.approx(a @ b / np.sqrt((a @ a) * (b @ b)))
    assert comparison.counts[0][1] == len(scored)


def test_nodes_outside_the_dominant_component_are_not_agreement():
    giant = random_edges(30, 60)
    h = hj.Hypergraph.from_edges([*giant, *([k, k + 1] for k in range(100, 200, 2))])
    models = {"linear": {}, "max": {"model": "max"}, "damped": {"g": 0.5}}  # the last scores all
    whole, alone = (
        hj.compare({name: node_edge(each, **model) for name, model in models.items()}, k=40)
        for each in (h, hj.Hypergraph.from_edges(giant))
    )
    np.testing.assert_allclose(whole.tau, alone.tau, atol=0.01)
    assert whole.counts.to_numpy().tolist() == [[30, 30, 30], [30, 30, 30], [30, 30, 130]]
    assert whole.overlap["linear"].tolist() == pytest.approx([1, 1, 30 / 40])
    assert "both score above 0" in repr(whole)
    assert "How many of the 130" in repr(whole)
    assert "τ, on all 30 nodes" in repr(alone)


def test_0_is_a_score_like_any_other_among_negative_ones():
    assert hj.compare([{"a": 1, "b": 0, "c": -1}, {"a": 3, "b": 2, "c": 1}]).counts[0][1] == 3
    assert np.isnan(hj.compare([{"a": 1, "b": 0}, {"a": 0, "b": 1}]).tau[0][1])


def test_scores_that_differ_by_rounding_share_a_rank():
    scores = {"a": 0.1 + 0.2, "b": 0.3, "c": 0.3 - 1e-9, "d": -0.3, "e": -0.1 - 0.2, "f": np.inf}
    assert hj.compare([scores]).ranks[0].tolist() == [1, 2, 2, 4, 5, 5]


def test_the_tables_match_by_name():
    results = {
        "one": {"a": 4, "b": 3, "c": 2, "d": 1, "only here": 9},
        ("two", 2): {"d": 5, "c": 1, "b": 5, "a": 7},
    }
    comparison = hj.compare(results, k=2)
    assert comparison.ranks.to_dict("list") == {"one": [1, 2, 4, 3], ("two", 2): [1, 2, 2, 4]}
    assert comparison.ranks.index.tolist() == ["a", "b", "d", "c"]
    assert comparison.overlap.to_numpy().tolist() == [[1, 0.75], [0.75, 1]]  # b holds half a place
    assert comparison.to_frame().loc["d"].tolist() == [1, 4, 5, 2]
    assert "Ranks of the top 2 of 4" in repr(comparison)
    assert hj.compare(results).overlap.to_numpy().min() == 1


def test_centralities_and_their_layers():
    m = hj.Multiplex.from_edges([((0, 0), "b", "rail"), ("b", "c", "rail"), ("b", "d", "air")])
    results = {"node_layer": node_layer(m), "multirank": multirank(m)}
    assert hj.compare(results).scores["multirank"].to_dict() == results["multirank"].top().to_dict()
    assert hj.compare(results, of="layers").ranks.index.tolist() == ["rail", "air"]
    with pytest.raises(ValueError, match=r"'node_layer': this result scores 'nodes' or 'layers'"):
        hj.compare(results, of="edges")
    with pytest.raises(ValueError, match="no nodes in common"):
        hj.compare([node_layer(m), node_edge(hj.sunflower(3))])
    with pytest.raises(TypeError, match="several results"):
        hj.compare(node_layer(m))


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        (({},), ValueError, "no results"),
        (([{"a": 1}], 0), ValueError, "k must be"),
        (([np.ones(3)],), TypeError, "node_names"),
        (([{"a": 1, "b": np.nan}],), ValueError, "NaN, for 'b'"),
        (([pd.Series([1, 2], ["a", "a"])],), ValueError, "'a' twice"),
    ],
)
def test_bad_arguments(arguments, error, message):
    with pytest.raises(error, match=message):
        hj.compare(*arguments)
