import itertools

import jax
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import entropy

import hyperjax as hj
from hyperjax.fitting import comparison_loss, label_loss, ranking_loss, score_loss

H = hj.Hypergraph.from_edges({"e": ["a", "b", ("c", 1)], "f": ["b", "d"]})
NAMES = list(H.node_names)
X = np.array([0.1, 0.4, 0.3, 0.2])
scores = st.lists(st.floats(0.05, 10), min_size=4, max_size=4).map(np.array)


@jax.jit
def value(loss, *args):
    return loss(*args)


def close(number):
    return pytest.approx(number, rel=1e-3, abs=1e-4)


@given(scores, scores)
def test_the_score_loss_is_the_divergence_at_any_scale(x, t):
    assert value(score_loss(H, t), x) == close(entropy(t, x))


def test_scores_may_be_few_by_name_and_zero():
    for given_scores in {"d": 0, "a": 3, "b": 1}, pd.Series([0, 3, 1], ["d", "a", "b"]):
        assert value(score_loss(H, given_scores), X) == close(entropy([0, 3, 1], X[[3, 0, 1]]))
    assert value(score_loss(H, {"f": 1, "e": 3}, "edges"), X[:2]) == close(entropy([3, 1], X[:2]))


@given(scores, st.floats(0.1, 3))
def test_the_chances_of_all_rankings_sum_to_one(x, sharpness):
    for top, orders in [
        (False, itertools.permutations(NAMES[1:])),
        (True, itertools.permutations(NAMES, 2)),
    ]:
        losses = [value(ranking_loss(H, order, top=top), x, sharpness) for order in orders]
        assert np.exp(np.negative(losses)).sum() == close(1)


def test_a_ranking_is_chosen_place_by_place():
    assert value(ranking_loss(H, [("c", 1), "a", "d"]), X, 1.0) == close(-np.log(3 / 6 * 1 / 3))
    for tie in ["a", "d"], {"d", "a"}:
        assert value(ranking_loss(H, ["b", tie]), X, 1.0) == close(-np.log(4 / 7 * 1 / 3 * 2 / 3))


def test_comparisons_follow_bradley_and_terry():
    pairs = [("a", "b"), ("b", "a"), ("d", ("c", 1))]
    for form in pairs, iter(pairs), pd.DataFrame(pairs):
        assert value(comparison_loss(H, form), X, 2.0) == close(-np.log(1 / 17 * 16 / 17 * 4 / 13))


def test_a_score_of_zero_gives_a_finite_loss_and_gradient():
    def total(x):
        losses = comparison_loss(H, [("a", "b")]), ranking_loss(H, NAMES), score_loss(H, X)
        return sum(loss(x) for loss in losses)

    found = jax.jit(jax.value_and_grad(total))(np.array([0, 0.5, 0.5, 0]))
    assert all(np.isfinite(each).all() for each in found)


def test_labels_are_columns_by_number_or_by_name():
    chances = np.column_stack([X, 1 - X])
    expected = close(-np.log(0.9 * 0.2))
    assert value(label_loss(H, {"a": 1, "d": 0}), chances) == expected
    assert value(label_loss(H, pd.Series({"a": "y", "d": "x"}), ["x", "y"]), chances) == expected


def test_a_result_must_have_the_same_names():
    r = hj.centrality.node_edge(H)
    assert value(score_loss(H, r), r) == close(0)
    other = hj.Hypergraph.from_edges([NAMES[::-1]])
    with pytest.raises(ValueError, match="other nodes, or another order"):
        ranking_loss(other, NAMES)(r)
    with pytest.raises(TypeError, match="a result with probabilities"):
        label_loss(H, {"a": 0})(r)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: ranking_loss(H, ["a", "z"]), KeyError, "no node is named 'z'"),
        (lambda: ranking_loss(H, ["a", "b", "a"]), ValueError, "'a' is in the ranking more than"),
        (lambda: ranking_loss(H, ["a"]), ValueError, "two places"),
        (lambda: ranking_loss(H, {"a", "b"}), TypeError, "list of names"),
        (lambda: ranking_loss(H, pd.Series({"a": 0.5, "b": 0.2})), TypeError, "pass its index"),
        (lambda: ranking_loss(H, pd.Series({"a": 1, "b": 2})), TypeError, "pass its index"),
        (lambda: ranking_loss(H, NAMES, "layers"), ValueError, "'nodes' or 'edges'"),
        (lambda: ranking_loss(H, NAMES)(X[:3]), ValueError, "each of the 4 nodes"),
        (lambda: comparison_loss(H, ["ab"]), ValueError, "pair"),
        (lambda: comparison_loss(H, [("a", "a")]), ValueError, "with itself"),
        (lambda: comparison_loss(H, []), ValueError, "no comparisons"),
        (lambda: score_loss(H, {"a": 1, "b": np.nan}), ValueError, "nonnegative and finite"),
        (lambda: score_loss(H, [1, 2]), ValueError, "each of the 4 nodes"),
        (lambda: label_loss(H, {"a": "x"}), ValueError, "groups="),
        (lambda: label_loss(H, {"a": 2})(np.ones((4, 2))), ValueError, "need 3 groups"),
    ],
)
def test_bad_data_is_refused(call, error, message):
    with pytest.raises(error, match=message):
        call()
