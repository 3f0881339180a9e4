from itertools import permutations

import jax
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hyperjax as hj
from hyperjax import blockmodel as bm
from hyperjax.blockmodel._estimate import pair_shares
from tests.blockmodel.cases import close

weighted_edges = st.lists(
    st.tuples(st.sets(st.integers(0, 7), min_size=1, max_size=5), st.sampled_from([0, 1, 2.5])),
    max_size=12,
).map(lambda edges: [({0, 1}, 1), *edges])
labellings = st.lists(st.integers(0, 3), min_size=8, max_size=8)

NAMED = hj.Hypergraph.from_edges([["a", "b"], ["b", "c", "d"], ["c", "d"]])


def listed_shares(edges, codes, groups):
    pairs = {}
    for members, weight in edges:
        for i, j in permutations(members if weight else (), 2):
            pairs.setdefault(len(members), np.zeros((groups, groups)))[codes[i], codes[j]] += weight
    return {size: pairs[size] / pairs[size].sum() for size in sorted(pairs)}


@given(weighted_edges, labellings)
def test_estimates_match_a_list_of_every_pair(edges, labels):
    h = hj.Hypergraph.from_edges(*zip(*edges, strict=True), nodes=range(8))
    names, codes = np.unique(labels, return_inverse=True)
    shares = listed_shares(edges, codes, len(names))
    plain, corrected = (bm.estimate_blocks(h, labels, each) for each in (False, True))
    model = bm.estimate(h, labels)
    assert plain.sizes == corrected.sizes == model.sizes == tuple(shares)
    for size, p in shares.items():
        q = np.bincount(codes) / 8
        close(plain[size], q[:, None] * (p / np.outer(q, q) - 1))
        present = np.ix_(*[p.any(1)] * 2)
        expected, q = np.zeros_like(p), p[present].sum(1)
        expected[present] = q[:, None] * (p[present] / np.outer(q, q) - 1)
        close(corrected[size], expected)
        close(np.poly(np.asarray(model.blocks()[size], float)), np.poly(expected))
        close(model.degrees[size], sum(w * size for e, w in edges if len(e) == size) / 8)
    degrees = np.array([sum(w for e, w in edges if i in e and len(e) > 1) for i in range(8)])
    close(model.theta, degrees / degrees.sum())
    assert model.balanced
    assert np.isfinite([model.snr(), model.plain_snr(), *np.hstack(model.spectrum("bp"))]).all()


def test_many_groups_and_huge_edges():
    rng = np.random.default_rng(0)
    edges = [(rng.choice(200, size, replace=False), rng.random()) for size in [2, 9, 9, 150]]
    h = hj.Hypergraph.from_edges(*zip(*edges, strict=True), nodes=range(200))
    codes, matrix = np.arange(200) % 50, h.incidence_matrix().tocsc()
    before = matrix.copy()
    sizes, shares = pair_shares(
        matrix, h.edge_weights, codes[matrix.indices], 50, np.asarray(h.sizes)
    )
    assert sizes.tolist() == [2, 9, 150]
    close(shares, list(listed_shares(edges, codes, 50).values()))
    assert np.array_equal(before.indptr, matrix.indptr)
    h = hj.Hypergraph.from_incidences(np.arange(200_000), np.zeros(200_000, int))
    close(bm.estimate_blocks(h, np.arange(200_000) % 2)[200_000], np.zeros((2, 2)), slack=1e5)


def test_labels_come_in_node_order_or_by_name():
    expected = bm.estimate_blocks(NAMED, np.array([0, 1, 1, 1])).stacked
    by_name = {"d": "x", "c": "x", "b": "x", "a": "y", "unused": "z"}
    for labels in [list("yxxx"), [(1, 2), 3, 3, 3], by_name, pd.Series(by_name)]:
        close(bm.estimate_blocks(NAMED, labels).stacked, expected)


def test_a_single_group_has_no_signal():
    model = bm.estimate(NAMED, [7] * 4)
    assert (model.num_groups, float(model.snr()), float(model.plain_snr())) == (1, 0, 0)
    assert model.spectrum("bp").informative.shape == (0,)
    assert model.sample(4)[0].num_edges == 3


def test_bad_input_is_refused():
    with pytest.raises(ValueError, match="expected 4 labels"):
        bm.estimate_blocks(NAMED, [0, 1])
    with pytest.raises(ValueError, match="node 'a' has no label"):
        bm.estimate_blocks(NAMED, pd.Series([0, 0, 1, 1]))
    with pytest.raises(ValueError, match="repeats a node"):
        bm.estimate_blocks(NAMED, pd.Series([0] * 5, list("abcdd")))
    with pytest.raises(ValueError, match="missing"):
        bm.estimate_blocks(NAMED, [0, 1, np.nan, 1])
    with pytest.raises(ValueError, match="2 or more members"):
        bm.estimate(hj.Hypergraph.from_edges([[0], [0, 1]], [1, 0]), [0, 1])
    with pytest.raises(TypeError, match="expected a Hypergraph"):
        bm.estimate([[0, 1]], [0, 1])
    with pytest.raises(TypeError, match="outside jit"):
        jax.jit(lambda labels: bm.estimate_blocks(NAMED, labels))(np.arange(4))
