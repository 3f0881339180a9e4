from itertools import permutations

import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components

import hyperjax as hj
from hyperjax import blockmodel as bm
from hyperjax._kernels._components import by_first_member, host_components
from tests.blockmodel import cases
from tests.blockmodel.cases import DEGREES, Q, edges_of


def one_group(degrees, theta=None):
    return bm.pairwise(dict.fromkeys(degrees, np.zeros((1, 1))), degrees, theta=theta)


@given(
    st.dictionaries(st.integers(2, 8), st.floats(0.5, 4), min_size=1),
    st.floats(0, 1),
    st.integers(24, 60),
    st.booleans(),
)
def test_a_sample_is_a_hypergraph_with_the_promised_counts(degrees, within, n, skewed):
    theta = 0.5 ** np.arange(n) if skewed else None
    h, labels = bm.planted(degrees, dict.fromkeys(degrees, within), 3, theta=theta).sample(n)
    sizes = [k for k in sorted(degrees) for _ in range(round(n * stored(degrees[k]) / k))]
    members = [h.members(edge) for edge in h.edge_names]
    assert [len(set(edge)) for edge in members] == sizes
    assert h.node_names == range(n)
    assert (abs(np.bincount(labels) - n / 3) < 1).all()
    rebuilt = hj.Hypergraph.from_edges(members, nodes=range(n))
    assert all(map(np.array_equal, jax.tree.leaves(h), jax.tree.leaves(rebuilt)))


def stored(value):
    return float(jax.dtypes.canonicalize_dtype(float).type(value))


def test_the_same_seed_gives_the_same_sample():
    def drawn(seed):
        h, labels = cases.model("planted").sample(200, seed)
        return np.concatenate([edges_of(h, 4).ravel(), labels]).tolist()

    assert drawn(3) == drawn(3) == drawn(jax.random.key(3)) != drawn(4)


@pytest.mark.parametrize("family", ["planted", "pairwise"])
@pytest.mark.parametrize("corrected", [False, True])
def test_degrees_and_blocks_match_the_model(family, corrected):
    n = 30_000
    theta = np.tile([0, 0.5, 2.5], n // 3) if corrected else np.ones(n)
    model = cases.model(family, theta if corrected else None)
    h, labels = model.sample(n)
    for size, c in DEGREES.items():
        degrees = np.bincount(edges_of(h, size).ravel(), minlength=n)
        for group in range(3):
            for value in np.unique(theta):
                found = degrees[(labels == group) & (theta == value)]
                assert [found.mean(), found.var()] == pytest.approx([c * value] * 2, rel=0.1)
    estimated = bm.estimate_blocks(h, labels, corrected)
    np.testing.assert_allclose(estimated.stacked, model.blocks().stacked, atol=0.02)
    fitted = bm.estimate(h, labels)
    np.testing.assert_allclose(fitted.blocks().stacked, model.blocks().stacked, atol=0.02)
    np.testing.assert_allclose(fitted.proportions, Q, atol=0.015)


@pytest.mark.parametrize("within", [0, 1])
def test_extreme_shares_are_exact(within):
    h, labels = bm.planted({2: 3, 3: 3}, {2: within, 3: within}, 3).sample(3000)
    for size in 2, 3:
        assert ((np.ptp(labels[edges_of(h, size)], axis=1) == 0) == within).all()


@pytest.mark.parametrize("rounds", [0, 16])
def test_members_are_drawn_in_turn_from_those_left(rounds, monkeypatch):
    monkeypatch.setattr("hyperjax.blockmodel._sampling._members._ROUNDS", rounds)
    theta, count = np.array([2, 1, 30, 4, 8]) / 45, 30_000 if rounds else 3000
    h, _ = one_group({3: 3 * count / 5}, theta).sample(5)
    expected = np.zeros(32)
    for a, b, c in permutations(range(5), 3):
        chance = theta[[a, b, c]].prod() / (1 - theta[a]) / (1 - theta[a] - theta[b])
        expected[2**a + 2**b + 2**c] += count * chance
    found = np.bincount((2 ** edges_of(h, 3)).sum(1), minlength=32)
    assert (abs(found - expected) <= 4 * np.sqrt(expected)).all()


def test_it_ends_when_one_node_has_nearly_all_of_theta():
    theta = np.r_[1, np.full(19_999, 1e-30)]
    h, _ = one_group({3: 3}, theta).sample(20_000)
    edges = edges_of(h, 3)
    assert (edges[:, 0] == 0).all()
    assert np.bincount(edges[:, 1:].ravel()).max() < 15


def test_it_ends_when_an_edge_takes_a_whole_group():
    h, labels = bm.planted({2000: 3}, {2000: 1}).sample(4000)
    edges = edges_of(h, 2000)
    assert len(edges) == 6
    assert (np.diff(edges) > 0).all()
    assert (np.diff(labels[edges]) == 0).all()


def test_it_ends_when_one_group_has_nearly_every_node():
    model = bm.all_or_nothing({2: [0, 0]}, {2: 1}, proportions=[9999, 1])
    h, labels = model.sample(20_000)
    assert (labels[edges_of(h, 2)].sum(1) == 1).all()


def test_sampling_refuses_what_it_cannot_do():
    model = bm.planted({6: 3}, {6: 1})
    with pytest.raises(ValueError, match="has 5 nodes, but an edge needs 6"):
        model.sample(10)
    with pytest.raises(ValueError, match="size 6 need num_nodes"):
        model.sample(4)
    with pytest.raises(ValueError, match="there are no edges"):
        bm.planted({2: 0}, {2: 1}).sample(10)
    with pytest.raises(ValueError, match="more than the limit"):
        model.sample(10**10)
    with pytest.raises(TypeError, match="num_nodes must be an integer"):
        model.sample(1e3)
    with pytest.raises(ValueError, match="num_nodes must be 3, as in theta"):
        one_group({2: 2}, [1, 1, 1]).sample(4)
    with pytest.raises(ValueError, match="has 2 nodes with theta above 0, but an edge needs 3"):
        one_group({3: 2}, [1, 0, 1, 0]).sample(4)
    with pytest.raises(ValueError, match="has 0 nodes with theta above 0"):
        bm.planted({2: 2}, {2: 0.5}, theta=[1, 0, 0, 0]).sample(4)
    with pytest.raises(ValueError, match="group 1 has 0 nodes"):
        bm.mixture({2: [1]}, [[1, 1]], {2: 9}, [1, 1e-9]).sample(10)
    with pytest.raises(TypeError, match="outside jit"):
        jax.jit(lambda m: m.sample(100))(model)


@pytest.mark.parametrize("degree", [0.4, 2])
def test_components_of_a_large_sample_match_scipy(degree):
    h, _ = bm.planted({2: degree, 5: degree}, {2: 1, 5: 1}, 7).sample(40_000)
    matrix = h.incidence_matrix()
    expected = by_first_member(connected_components(matrix @ matrix.T)[1])
    assert np.array_equal(host_components(matrix.tocsc()), expected)
