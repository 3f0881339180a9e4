import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hyperjax as hj
from hyperjax.centrality import multirank, node_edge, node_layer


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), max_size=12))
def test_tau_counts_the_pairs_that_agree(rows):
    first, second = np.array([(0, 1), (1, 0), *rows]).T
    pairs = np.array(list(itertools.combinations(range(len(first)), 2))).T
    a, b = (np.sign(each[pairs[0]] - each[pairs[1]]) for each in (first, second))
    comparison = hj.compare([dict(enumerate(first)), pd.Series(second)[::-1]])
    assert comparison.tau[0][1] == pytest.approx(a @ b / np.sqrt((a @ a) * (b @ b)))


def test_the_tables_match_by_name():
    results = {
        "one": {"a": 4, "b": 3, "c": 2, "d": 1, "only here": 9},
        ("two", 2): {"d": 5, "c": 0, "b": 5, "a": 7},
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
