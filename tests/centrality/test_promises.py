"""What every centrality promises of a plain call."""

import equinox as eqx
import jax
import numpy as np
import pytest

import hyperjax as hj
from tests.centrality.cases import ISOLATED, edges_and_weights, every_centrality, triples
from tests.helpers import assert_scores, distance, promised


@every_centrality
def test_the_defaults_are_right(case):
    network = case.network()
    result, (nodes, others) = case(network), case.reference(network, case.parameter)
    assert_scores(result, nodes, others)
    assert result.nodes.dtype == network.edge_weights.dtype
    assert result.unique == case.unique
    assert result.error <= promised()
    np.testing.assert_array_equal(result.nodes == 0, nodes < 1e-11)
    assert result[ISOLATED] == 0


@every_centrality
def test_the_repr_explains_the_result(case):
    result = case(case.network())
    text = repr(result)
    assert f"nodes: {result.top(1).index[0]} " in text
    assert f"converged in {result.steps} steps" in text
    assert ("the solution is unique" if case.unique else "there may be other solutions") in text
    assert ("4 nodes lie outside the dominant component" in text) == (result[12] == 0)


@every_centrality
def test_running_out_of_steps(case):
    network = case.network()
    with pytest.raises(hj.ConvergenceError, match="max_iter"):
        case(network, max_iter=3)
    with pytest.raises(hj.ConvergenceError, match="max_iter"):
        jax.grad(lambda w: case(network.with_weights(w), max_iter=3)[0])(network.edge_weights)
    last = case(network, max_iter=3, throw=False)
    assert (last.converged, last.status) == (False, hj.Status.MAX_ITER)
    assert last.steps <= 3
    assert np.sum(np.asarray(last.nodes)) == pytest.approx(1)
    assert "NOT CONVERGED" in repr(last)


@every_centrality
def test_a_warm_start_is_shorter_and_a_bad_one_harmless(case):
    network = case.network()
    cold = case(network)
    assert case(network, init=cold).steps < cold.steps
    misplaced = case(network, init=np.arange(network.num_nodes) == 13)
    assert_scores(misplaced, *case.reference(network, case.parameter))


@every_centrality
def test_new_numbers_compile_nothing(case, compilations):
    network = case.network()
    first = case(network)
    del compilations[:]
    case.solve(network, case.parameter + 0.25, tol=1e-3, max_iter=500, init=first, throw=False)
    case(network.with_weights(np.arange(network.num_edges) % 7 + 1))
    assert not compilations


@every_centrality
def test_networks_of_about_one_size_share_their_programs(case, compilations):
    case(case.network())
    del compilations[:]
    for seed in range(12):
        network = case.build(triples(9 + seed % 4, 6 + seed, seed), None)
        assert case(network).nodes.shape == (network.num_nodes,)
    assert len(compilations) <= 2


@every_centrality
def test_a_weight_counts_as_copies_and_0_as_absent(case):
    (edges, weights), nodes = edges_and_weights(), range(ISOLATED + 1)
    expected = case(case.network()).nodes
    assert distance(case(case.build(edges[:-1], weights[:-1], nodes)).nodes, expected) <= promised()
    halves = case(case.build(edges[:2] + edges, [*weights[:2] / 2] * 2 + [*weights[2:]], nodes))
    assert (distance(halves.nodes, expected) <= promised()) == case.additive


@every_centrality
@pytest.mark.parametrize("scale", [1e-25, 1e25])
def test_the_unit_of_the_weights_does_not_matter(case, scale):
    network = case.network()
    parameter = case.parameter * (scale if case.name.startswith("supra") else 1)
    result = case.solve(network.with_weights(np.asarray(network.edge_weights) * scale), parameter)
    assert_scores(result, *case.reference(network, case.parameter))


@every_centrality
def test_bad_input_gets_the_cause(case):
    network = case.network()
    weights = np.array(network.edge_weights)
    with pytest.raises(TypeError, match="from_edges"):
        case([[0, 1, 2]])
    with pytest.raises(ValueError, match="has weight 0"):
        case(network.with_weights(0 * weights))
    weights[3] = np.nan
    with pytest.raises(ValueError, match="position 3"):
        case(eqx.tree_at(lambda network: network.edge_weights, network, weights))
    for options, message in [
        ({"tol": -1}, "tol"),
        ({"max_iter": 0}, "max_iter"),
        ({"init": [1, 2]}, "init needs 16 scores"),
        ({"init": np.zeros(16)}, "not all 0"),
        ({"init": -np.ones(16)}, "nonnegative"),
        ({"init": case(case.build(triples(9, 6, 0), None))}, "other nodes"),
    ]:
        with pytest.raises(ValueError, match=message):
            case(network, **options)
    if case.invalid is not None:
        with pytest.raises(ValueError, match="must be"):
            case.solve(network, case.invalid)
