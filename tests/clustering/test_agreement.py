import numpy as np
import pandas as pd
import pytest

import hyperjax as hj
from hyperjax.clustering import Clustering, adjusted_rand_index

NAMES = list("abcdef")
FOUND = Clustering.of(hj.Hypergraph.from_edges([NAMES]), np.array([0, 0, 0, 1, 1, 1]), np.zeros(0))
TRUTH = dict(zip(NAMES[::-1], ["z", "z", ("y", 1), ("y", 1), 7, 7], strict=True))


@pytest.mark.parametrize("truth", [TRUTH, pd.Series(TRUTH), [TRUTH[name] for name in NAMES]])
def test_every_form_gives_the_index_from_counting_pairs(truth):
    chance = 6 * 3 / 15
    expected = pytest.approx((2 - chance) / ((6 + 3) / 2 - chance))
    assert adjusted_rand_index(FOUND, truth) == expected
    assert adjusted_rand_index(truth, FOUND) == expected


def test_names_are_matched_on_the_nodes_in_common():
    other = hj.Hypergraph.from_edges([["f", "a", "e", "b", "new"]])
    assert adjusted_rand_index(FOUND, Clustering.of(other, np.arange(5) % 2, np.zeros(0))) == 1


@pytest.mark.parametrize(
    ("first", "second", "error", "message"),
    [
        (FOUND, [0, 1], ValueError, "6 in the first and 2 in the second"),
        (FOUND, {1: 0, 2: 1}, ValueError, "no node's name in common"),
        (TRUTH, range(6), TypeError, "has no names"),
        (FOUND, pd.Series([0, 1], ["a", "a"]), ValueError, "repeats a node"),
        ([0, None], [0, 1], ValueError, "missing"),
    ],
)
def test_bad_input_is_refused(first, second, error, message):
    with pytest.raises(error, match=message):
        adjusted_rand_index(first, second)
