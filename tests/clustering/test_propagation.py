import functools
import itertools

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import pytest

import hyperjax as hj
from hyperjax import blockmodel as bm
from hyperjax.clustering import adjusted_rand_index, belief_propagation, learn
from hyperjax.clustering._propagation._belief_propagation import sweep_for
from tests.helpers import central_difference, promised

TREE = hj.Hypergraph.from_edges([[0, 1, 2], [2, 3], [3, 4, 5], [1, 6], [4]], nodes=range(8))
DEGREES, Q, THETA = {2: 1, 3: 1}, [0.45, 0.55], np.linspace(1, 2, 8)
KNOWN = {0: 0, 5: 1}


class Hosted(bm.Affinity):
    bonus: jax.Array

    def __call__(self, members, q):
        absent, by_chance = jnp.prod(1 - members[:, 0]), (1 - q[0]) ** len(members)
        return (absent + self.bonus * (1 - absent)) / (by_chance + self.bonus * (1 - by_chance))


MODELS = {
    "all-or-nothing": bm.all_or_nothing({2: [0.2, 0.4], 3: [0.5, 0.6]}, DEGREES, Q, THETA),
    "pairwise": bm.pairwise({2: np.eye(2) / -2, 3: np.eye(2) / 5}, DEGREES, Q, THETA),
    "mixture": bm.mixture({2: [1, 2], 3: [2, 1]}, [[9, 1], [2, 8]], DEGREES, Q, THETA),
    "one's own": bm.Blockmodel(Hosted(np.float32(3)), DEGREES, Q, THETA),
}


@pytest.mark.parametrize("name", MODELS)
def test_on_a_tree_the_marginals_and_the_free_energy_are_exact(name):
    """With the field held at its final value, which comes from its definition here."""
    model, q, theta = MODELS[name], np.array(Q), THETA / THETA.sum()
    result = belief_propagation(TREE, model, known=KNOWN)
    v, units = theta @ np.asarray(result.probabilities), np.eye(2)

    @functools.cache
    def omega(*members):
        return float(model.affinity(np.array([v if s is None else units[s] for s in members]), q))

    means = {k: omega(*[None] * k) for k in (2, 3)}
    field = [
        sum(2 * k * (omega(s, *[None] * (k - 1)) / means[k] - 1) for k in means) for s in (0, 1)
    ]
    priors = q * np.exp(-np.outer(theta, field))
    for node, group in KNOWN.items():
        priors[node] = units[group] * priors[node] / q
    labellings = np.array(list(itertools.product((0, 1), repeat=8)))
    weights = priors[np.arange(8), labellings].prod(1)
    for edge in range(4):
        weights *= [omega(*z) for z in labellings[:, TREE.members(edge)].tolist()]
    expected = weights @ labellings / weights.sum()
    np.testing.assert_allclose(result.probabilities[:, 1], expected, atol=3 * promised())
    absent = sum(2 * (1 + np.log(mean)) for mean in means.values())
    assert result.free_energy == pytest.approx(absent - np.log(weights.sum()), abs=1e-4)


def test_the_sweeps_jacobian_is_j():
    model = bm.planted(DEGREES, {2: 0.2, 3: 0.6}, proportions=[0.3, 0.3, 0.4])
    h = TREE.with_weights([1, 2, 1, 3, 1])
    sweep, op = sweep_for(h, model, None), hj.nonbacktracking.bp_operator(h, model.blocks(), False)
    count, capacity = h.num_incidences, sweep.edges.tables.capacity

    def messages(change):
        padded = jnp.pad(change, [(0, 0), (0, capacity - count)])
        received, logits, _ = sweep.received(model.proportions[:, None] + padded)
        return sweep.sent(received, jax.nn.softmax(logits, 0))[:, :count]

    change = np.random.default_rng(0).normal(size=(3, count))
    change -= change.mean(0)
    found = jax.jit(lambda change: jax.jvp(messages, (0 * change,), (change,))[1])(change)
    np.testing.assert_allclose(found.ravel(), op @ change.ravel(), atol=promised())


@pytest.mark.slow
def test_derivatives_and_failure_under_jit_and_vmap():
    def outputs(p, weights, max_iter=999):
        model = bm.planted(DEGREES, {2: p[0], 3: p[1]})
        result = belief_propagation(
            TREE.with_weights(weights), model, known=KNOWN, max_iter=max_iter
        )
        return jnp.stack([result.probabilities[2, 0], result.free_energy]), result.labels

    point, direction = (
        (np.array([0.3, 0.5]), np.array([1, 2, 1, 1, 1.0])),
        ([1, -2], [1, 0, 2, -1, 3]),
    )
    direction = tuple(np.array(each, float) for each in direction)
    slopes = jax.jit(jax.vmap(jax.jacrev(outputs, (0, 1), has_aux=True), (None, None, 0)))
    (in_p, in_weights), labels = slopes(*point, np.array([999, 2]))
    with jax.enable_x64(True):
        expected = central_difference(lambda x: outputs(*x)[0], point, direction, 1e-3)
    found = in_p[0] @ direction[0] + in_weights[0] @ direction[1]
    np.testing.assert_allclose(found, expected, atol=max(20 * promised(), 2e-4))
    assert np.isnan(in_p[1]).all()
    assert (labels[1] == -1).all()
    lowered = slopes.trace(*point, np.array([999, 2])).lower(lowering_platforms=("cuda", "tpu"))
    assert "callback" not in lowered.as_text()


@pytest.mark.parametrize(
    ("model", "least"),
    [
        (bm.planted({2: 5, 3: 5}, {2: 0, 3: 0}), 0.98),
        (bm.planted({2: 5, 3: 5}, {2: 1, 3: 1}), 1),
        (bm.planted({2: 5, 3: 5}, {2: 0.9, 3: 0.8}, proportions=[0.2, 0.8]), 0.85),
        (bm.planted({2: 5, 3: 5}, {2: 0.9, 3: 0.8}, theta=1 / np.arange(1, 601) ** 0.8), 0.7),
        (bm.mixture({3: [1, 1], 150: [1, 1]}, [[9, 1], [1, 9]], {3: 2, 150: 5}), 0.95),
    ],
    ids=["repelling", "components", "unequal", "hubs", "large edges"],
)
@pytest.mark.slow
def test_it_is_stable_on_extreme_models(model, least):
    h, labels = model.sample(600)
    for known in None, {0: labels[0]}:
        result = belief_propagation(h, model, known=known)
        assert adjusted_rand_index(labels, result) >= least
    assert np.mean(result.labels == labels) > 0.9  # one label says which group is which


@pytest.mark.slow
def test_unequal_groups_take_their_own_places_from_any_seed():
    model = bm.planted({2: 5, 3: 5}, {2: 0.85, 3: 0.75}, proportions=[0.55, 0.15, 0.3])
    h, labels = model.sample(600)
    for seed in range(4):
        assert np.mean(belief_propagation(h, model, seed=seed).labels == labels) > 0.97


def test_below_the_threshold_it_says_that_it_found_nothing():
    model = bm.planted({2: 5, 3: 5}, {2: 0.55, 3: 0.3})
    h, _ = model.sample(600)
    result = belief_propagation(h, model)
    assert (result.detected, "no structure" in repr(result)) == (False, True)
    assert result.free_energy == pytest.approx(h.num_edges, rel=1e-4)
    assert belief_propagation(h, model, init=result).steps < result.steps
    with pytest.raises(hj.ConvergenceError, match="did not settle"):
        belief_propagation(h, model, max_iter=3)


TRUTH = bm.planted({2: 5, 3: 5}, {2: 0.15, 3: 0.45})


@pytest.mark.parametrize(
    "guess",
    [
        bm.planted({2: 5, 3: 5}, {2: 0.3, 3: 0.4}),
        pytest.param(
            bm.pairwise({2: -np.eye(2) / 3, 3: np.eye(2) / 9}, {2: 5, 3: 5}), marks=pytest.mark.slow
        ),
        pytest.param(
            bm.table({2: 3 - 2 * np.eye(2), 3: np.ones((2, 2, 2))}, {2: 5, 3: 5}),
            marks=pytest.mark.slow,
        ),
    ],
    ids=["all-or-nothing", "pairwise", "table, by gradient"],
)
def test_learning_recovers_the_blocks(guess):
    h, labels = TRUTH.sample(600)
    result = learn(h, guess)
    found, seen = result.model.blocks(), bm.estimate_blocks(h, labels)
    for size in 2, 3:
        assert np.trace(found[size]) == pytest.approx(np.trace(seen[size]), abs=0.04)
    assert result.free_energy <= belief_propagation(h, TRUTH).free_energy


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"model": bm.planted({2: 1}, {2: 0.5})}, ValueError, "no size 3"),
        ({"model": {2: 0.5}}, TypeError, "expected a Blockmodel"),
        (
            {"model": eqx.tree_at(lambda m: m.theta, MODELS["mixture"], THETA[:3])},
            ValueError,
            "theta",
        ),
        ({"known": {0: 2}}, ValueError, "from 0 to 1"),
        ({"known": [0, 1]}, TypeError, "must map"),
        ({"known": {"x": 0}}, KeyError, "no node is named"),
        ({"init": [0, 1]}, ValueError, "8 integer labels"),
        ({"init": np.arange(8)}, ValueError, "group 7"),
    ],
)
def test_bad_arguments_get_the_cause(options, error, message):
    with pytest.raises(error, match=message):
        belief_propagation(TREE, **{"model": MODELS["mixture"]} | options)
