"""What every centrality promises under jit, vmap, grad and jvp."""

import functools

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import hyperjax as hj
from tests.centrality.cases import CASES, ISOLATED, every_centrality
from tests.helpers import assert_scores, central_difference, others_of, promised

pytestmark = [pytest.mark.slow, pytest.mark.one_path]


def summary(nodes, others):
    """One number that depends on every score."""
    return sum(np.cos(np.arange(len(s))) @ s for s in (nodes, others) if s is not None)


def parameters_of(case):
    network = case.network()
    weights = {"edges": np.asarray(network.edge_weights)}
    if isinstance(network, hj.Multiplex):
        weights["layers"] = np.array([1, 0.5, 2, 1], weights["edges"].dtype)
    return weights, np.asarray(case.parameter, weights["edges"].dtype)


def exact_slope(case, parameters, direction):
    """By finite differences of the dense reference."""

    def exact(parameters):
        network = case.network().with_weights(**parameters[0])
        return summary(*case.reference(network, float(parameters[1])))

    with jax.enable_x64(True):
        return central_difference(exact, *jax.tree.map(np.float64, (parameters, direction)), 1e-4)


def some_direction(parameters, seed):
    """Each moves in proportion to its size, so weights of 0 stay."""
    rng = np.random.default_rng(seed)
    return jax.tree.map(lambda a: (a * rng.normal(size=a.shape)).astype(a.dtype), parameters)


def dot(first, second):
    return sum(map(np.vdot, *map(jax.tree.leaves, (first, second))))


@functools.cache
def batch(case):
    """One program, and its results for a batch in which all but the first two fail."""

    def loss(parameters, max_iter, isolated_only):
        result = case.solve(network.with_weights(**parameters[0]), parameters[1], max_iter=max_iter)
        value = summary(result.nodes, others_of(result))
        return jnp.where(isolated_only, result[ISOLATED], value), result

    network, good = case.network(), parameters_of(case)
    negative = {**good[0], "edges": good[0]["edges"] - 9 * (np.arange(network.num_edges) == 3)}
    invalid = (negative, good[1]) if case.invalid is None else (good[0], case.invalid)
    rows = [
        (good, 999, 0),
        (good, 999, 1),
        ((negative, good[1]), 999, 0),
        (invalid, 999, 0),
        (good, 3, 0),
    ]
    arguments = jax.tree.map(lambda *each: jnp.asarray(np.stack(each)), *rows)
    function = jax.jit(jax.vmap(jax.grad(loss, has_aux=True)))
    return function, arguments, jax.device_get(function(*arguments))


def row(tree, k):
    return jax.tree.map(lambda a: a[k], tree)


@every_centrality
def test_traced_scores_are_right_and_weight_0_still_joins_nothing(case):
    weights, parameter = parameters_of(case)
    nodes, others = case.reference(case.network().with_weights(**weights), float(parameter))
    result = row(batch(case)[2][1], 0)
    assert_scores(result, nodes, others)
    np.testing.assert_array_equal(result.nodes == 0, nodes < 1e-11)


@every_centrality
def test_gradients_match_finite_differences(case):
    parameters, gradients = parameters_of(case), batch(case)[2][0]
    for seed in range(2):
        direction = some_direction(parameters, seed)
        expected = exact_slope(case, parameters, direction)
        assert abs(expected) > 1e-4
        assert dot(row(gradients, 0), direction) == pytest.approx(expected, abs=2 * promised())
    assert not any(leaf.any() for leaf in jax.tree.leaves(row(gradients, 1)))  # of a score of 0


@every_centrality
def test_traced_failures_are_nan_with_a_status(case):
    (gradients, _), results = batch(case)[2]
    expected = ["CONVERGED", "CONVERGED", "INVALID_INPUT", "INVALID_INPUT", "MAX_ITER"]
    assert [hj.Status(code).name for code in results.status.tolist()] == expected
    for values in jax.tree.leaves([gradients["edges"][:, :-1], results.nodes, others_of(results)]):
        assert np.isfinite(values[:2]).all()
        assert np.isnan(values[2:]).all()


@every_centrality
def test_export_for_every_platform(case):
    function, arguments, _ = batch(case)
    lowered = function.trace(*arguments).lower(lowering_platforms=("cpu", "cuda", "tpu"))
    assert "callback" not in lowered.as_text()


@pytest.mark.parametrize(
    "case", [CASES[k] for k in (2, -1)], ids=lambda case: case.name
)  # the two that between them use every kernel for links
def test_forward_over_reverse_over_a_batch_with_the_network_traced(case):
    network, parameters = case.network(), parameters_of(case)
    first, second = (some_direction(parameters, seed) for seed in range(2))

    def slope(parameters, network):
        def loss(parameters):
            result = case.solve(network.with_weights(**parameters[0]), parameters[1])
            return summary(result.nodes, others_of(result))

        twice = jax.tree.map(lambda a: jnp.stack([a, a]), parameters)
        gradients = jax.grad(lambda twice: jax.vmap(loss)(twice).sum())(twice)
        return sum(map(jnp.vdot, jax.tree.leaves(row(gradients, 1)), jax.tree.leaves(first)))

    @jax.jit
    def both(parameters, network):
        return jax.jvp(lambda parameters: slope(parameters, network), (parameters,), (second,))

    value, curvature = both(parameters, network)
    assert value == pytest.approx(exact_slope(case, parameters, first), abs=2 * promised())
    start, direction = jax.tree.map(np.float64, (parameters, second))
    expected = central_difference(lambda p: exact_slope(case, p, first), start, direction, 3e-4)
    assert curvature == pytest.approx(expected, abs=max(5 * promised(), 1e-5))
