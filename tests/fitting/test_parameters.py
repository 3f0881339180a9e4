import itertools

import equinox as eqx
import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hyperjax as hj
from hyperjax import blockmodel
from hyperjax.centrality import Exponents
from hyperjax.fitting import FreeExponents, FreeModel, FreePQ, Monotone, Positive
from hyperjax.solvers._optimize._fixed import is_fixed

seeds = st.integers(0, 2**32 - 1)
value = eqx.filter_jit(lambda free: free.value)
Q = np.array([0.5, 0.3, 0.2])
DEGREES = {2: 1, 3: 1, 4: 1}


def moved(free, seed, spread=4):
    """To any point that an optimiser could reach."""
    rng = np.random.default_rng(seed)

    def move(leaf):
        return leaf if is_fixed(leaf) else rng.normal(0, spread, leaf.shape).astype(leaf.dtype)

    return jax.tree.map(move, free, is_leaf=is_fixed)


@given(seeds)
def test_exponents_keep_the_guarantees(seed):
    e, pq = value(moved(FreeExponents(), seed)), value(moved(FreePQ(), seed))
    assert 0 < np.prod([float(each) for each in (e.f, e.g, e.phi, e.psi)]) <= 1 + 4e-7
    assert float(pq["q"]) * (float(pq["p"]) - 1) > 2


def test_a_start_keeps_what_nodes_can_identify():
    e = value(FreeExponents(Exponents(0.5, 0.8, 3, 0.4)))
    np.testing.assert_allclose([e.f * e.psi, e.g, e.phi], [0.2, 0.8, 3], rtol=1e-5)
    assert value(moved(FreeExponents(Exponents(g=0.5), ranking_only=True), 0)).g == pytest.approx(
        0.5
    )
    assert float(FreeExponents("max").slack) > 0  # on the bound, it could never leave


@given(seeds)
def test_a_monotone_map_rises_no_faster_than_its_bound(seed):
    t = np.geomspace(1e-9, 100, 45)
    values = np.asarray(apply(moved(Monotone(steepest=2), seed, 2), np.append(t, [0, 1])))
    slopes = np.diff(np.log(values[:-2])) / np.diff(np.log(t))
    assert -1e-4 < slopes.min() <= slopes.max() < 2 + 1e-4
    assert values[-2:].tolist() == pytest.approx([0, 1], rel=1e-5)


@eqx.filter_jit
def apply(function, t):
    return function(t)


def models():
    kernel = np.array([[0.4, -0.4, -0.4], [-0.4, 0.8, -0.2], [-0.4, -0.2, 1.3]]) / 4
    tables = {k: np.indices((3,) * k).std(0) + 1 for k in DEGREES}
    return [
        blockmodel.all_or_nothing({k: [0.5, 0.2, 0.4] for k in DEGREES}, DEGREES, Q),
        blockmodel.pairwise(dict.fromkeys(DEGREES, Q[:, None] * kernel), DEGREES, Q),
        blockmodel.mixture({k: [1, k] for k in DEGREES}, [[1, 2, 3], [4, 1, 1]], DEGREES, Q),
        blockmodel.table(tables, DEGREES, Q),
    ]


@eqx.filter_jit
def affinities(model):
    """Of every tuple of 4 groups."""
    tuples = np.eye(3)[list(itertools.product(range(3), repeat=4))]
    found = jax.vmap(lambda members: model.affinity(members, model.proportions))(tuples)
    return found.reshape(3, 3, 3, 3)


@pytest.mark.parametrize("model", models(), ids=lambda model: type(model.affinity).__name__)
def test_a_free_model_starts_as_given_and_stays_a_model(model):
    free = FreeModel(model, proportions=True)
    np.testing.assert_allclose(affinities(value(free)), affinities(model), rtol=1e-4)
    for seed in range(20):
        other = value(moved(free, seed, spread=1 + seed / 10))
        table, q = np.asarray(affinities(other), float), np.asarray(other.proportions, float)
        assert table.min() >= -1e-5 * table.max()
        assert table @ q @ q @ q @ q == pytest.approx(1, abs=2e-3)
        np.testing.assert_allclose(table, table.transpose(1, 2, 3, 0), rtol=1e-3, atol=1e-4)


class Cohesive(blockmodel.Affinity):
    bonus: float

    def __call__(self, members, q):
        return (1 + self.bonus * members.prod(0).sum()) / (
            1 + self.bonus * (q ** len(members)).sum()
        )


def test_a_python_float_of_a_user_s_family_is_fitted_and_saved(tmp_path):
    def free(bonus):
        return FreeModel(blockmodel.Blockmodel(Cohesive(bonus), DEGREES, Q))

    doubled = eqx.tree_at(lambda f: f.coordinates[0]["logs"], free(3.0), np.log(np.float32(6)))
    hj.save(tmp_path / "model", doubled)
    assert value(hj.load(tmp_path / "model", free(1.0))).affinity.bonus == pytest.approx(6, 1e-5)


def test_free_blocks_reach_the_limits_and_stay_inside_them_at_any_size():
    sizes = {3: 1, 1000: 1}  # the second has too many compositions to try
    free = FreeModel(blockmodel.pairwise(dict.fromkeys(sizes, np.zeros((2, 2))), sizes))
    for far, limits in (1e3, [1, 2 / 1000]), (-1e3, [-1 / 3, -2 / 1000 / 999]):
        model = value(eqx.tree_at(lambda f: f.coordinates, free, free.coordinates + far))
        couplings = np.trace(np.asarray(model.affinity.blocks.stacked), axis1=1, axis2=2)
        assert couplings[0] == pytest.approx(limits[0], rel=1e-4)
        assert 0.4 < couplings[1] / limits[1] <= 1 + 1e-4


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: FreeExponents(Exponents(g=2)), "multiply to at most 1"),
        (lambda: FreeExponents("log-exp"), "no exponents to fit"),
        (lambda: FreePQ(2, 2), r"q \(p − 1\) > 2"),
        (lambda: Positive([1, 0]), "must be positive"),
        (lambda: Monotone(1.0), "between 0 and steepest"),
    ],
)
def test_a_start_outside_the_range_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()
