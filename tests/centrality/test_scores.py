"""The scores, against closed forms, dense linear algebra and the published iteration."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import hyperjax as hj
from hyperjax import Hypergraph
from hyperjax.centrality import Exponents, node_edge
from tests.helpers import (
    PRESETS,
    assert_scores,
    distance,
    edge_lists,
    path,
    powers,
    promised,
    published,
    random_edges,
    weighted_example,
)


def test_known_values():
    h = Hypergraph.from_edges([[0, 1, 2], [3, 4]])
    expected = [0.2107] * 3 + [0.1840] * 2
    np.testing.assert_allclose(node_edge(h, g=0.5, psi=0.5).nodes, expected, atol=5e-5)
    result = node_edge(h)
    assert_scores(result, [1, 1, 1, 0, 0], [1, 0])
    assert (result.nodes[3], result.edges[1], result.num_outside) == (0, 0, 2)


@pytest.mark.parametrize("preset", PRESETS)
def test_weights_isolated_nodes_and_zeros(preset):
    base = weighted_example()
    edges = [base.members(edge) for edge in base.edge_names] + [[0, 12], [12, 13], [5]]
    weights = np.append(base.edge_weights, [0, 0.01, 0.01]) * (np.arange(len(edges)) % 7 != 6)
    node_weights = np.append(base.node_weights, [1, 1, 1]) * (np.arange(15) != 3)
    h = Hypergraph.from_edges(edges, weights, range(15), node_weights=node_weights)
    result = node_edge(h, preset)
    assert_scores(result, *published(h, preset))
    assert result[14] == 0
    assert not np.asarray(result.edges)[weights == 0].any()


@pytest.mark.parametrize("preset", PRESETS)
def test_eigenvalues_satisfy_the_equations(preset):
    from benchmarks.baselines import PRESETS as MAPS

    h, (f, g, phi, psi) = weighted_example(), MAPS[preset]
    result, matrix = node_edge(h, preset), h.incidence_matrix()
    x, y = np.asarray(result.nodes, float), np.asarray(result.edges, float)
    images = g(matrix @ (h.edge_weights * f(y))), psi(matrix.T @ (h.node_weights * phi(x)))
    np.testing.assert_allclose(result.eigenvalues, [sum(v) for v in images], rtol=5 * promised())


@given(edge_lists)
def test_linear_scores_are_singular_vectors_or_a_tie(edges):
    h = Hypergraph.from_edges(edges)
    left, values, right = np.linalg.svd(h.incidence_matrix().toarray())
    gap = 1 - values[1] / values[0] if len(values) > 1 else 1
    assume(not 1e-12 < gap < 1e-3)
    if gap < 1e-3:
        with pytest.raises(hj.ConvergenceError, match="tie"):
            node_edge(h)
    else:
        assert_scores(node_edge(h), abs(left[:, 0]), abs(right[0]))


@given(edge_lists, st.lists(st.sampled_from([0.25, 0.5, 1, 2, 3]), min_size=3, max_size=3))
def test_any_contracting_exponents(edges, some):
    h, exponents = Hypergraph.from_edges(edges), (*some, 0.8 / np.prod(some))
    result = node_edge(h, Exponents(*exponents))
    assert_scores(result, *published(h, powers(*exponents)))
    assert result.unique


@pytest.mark.parametrize("seed", range(1, 25))
def test_without_a_guarantee_it_is_the_published_limit(seed):
    # Hypergraphs this sparse often have several solutions, or a continuum of them.
    h = Hypergraph.from_edges(random_edges(20, 12, seed, sizes=(3, 6)))
    assert_scores(node_edge(h, "log-exp"), *published(h, "log-exp"))
    result = node_edge(h, g=2)
    assert_scores(result, *published(h, powers(1, 2, 1, 1)))
    assert not result.unique


def test_a_continuum_reached_slowly_gives_a_solution_near_the_published_one():
    # The published iteration takes 8,000 steps here, far more than the solve follows it for.
    h = Hypergraph.from_edges(random_edges(20, 12, 0, sizes=(3, 6)))
    result, matrix = node_edge(h, "log-exp"), h.incidence_matrix()
    assert distance(result.nodes, published(h, "log-exp")[0]) < 0.01
    assert_scores(
        result, np.sqrt(matrix @ np.prod(np.float64(result.nodes) ** matrix.T.toarray(), 1))
    )


@pytest.mark.parametrize("preset", PRESETS)
def test_a_path_of_60_nodes(preset):
    h = Hypergraph.from_edges(path(60))
    assert_scores(node_edge(h, preset), *published(h, preset, tol=1e-13))


@pytest.mark.parametrize(("preset", "beta"), [("linear", 1), ("log-exp", 0.5), ("max", 1)])
@pytest.mark.parametrize("petals", [8, 10**6])
def test_a_sunflowers_core_over_its_petals(petals, preset, beta):
    result = node_edge(hj.sunflower(petals), preset)
    assert_scores(result, np.append(petals**beta, np.ones(2 * petals)), np.ones(petals))
    assert result[0] / result[1] == pytest.approx(petals**beta, rel=promised())


def test_unequal_petals():
    h = hj.sunflower([3, 4, 5, 6])
    assert (np.diff(node_edge(h).edges) > 0).all()
    np.testing.assert_allclose(node_edge(h, "max").edges, 0.25, rtol=1e-4)
    assert_scores(node_edge(h, "log-exp"), np.arange(h.num_nodes) < 3, [1, 0, 0, 0])


def test_an_edge_of_size_1_can_take_everything():
    h = Hypergraph.from_edges([[0], [0, 1, 2], [1, 2, 3]])
    assert_scores(node_edge(h, "log-exp"), [1, 0, 0, 0], [1, 0, 0])


def test_a_weight_counts_as_copies():
    edges = random_edges(6, 40, sizes=(2, 3))
    h = Hypergraph.from_edges(edges)
    for preset in PRESETS:
        assert_scores(node_edge(h.merge_duplicates(), preset), published(h, preset)[0])


@pytest.mark.parametrize(
    "exponents", [(1, 1, 10, 0.1), (100, 0.01, 1000, 0.001), (1, 50, 0.02, 0.9), (0.1, 10, 1, 0.5)]
)
def test_large_exponents_and_tiny_scores_in_float32(exponents, float32):
    h = Hypergraph.from_edges([[0, k] for k in range(1, 40)] + path(16, first=39))
    f, g, phi, psi = exponents
    logs = np.where(h.incidence_matrix().toarray() > 0, 0, -np.inf)
    x = np.zeros(h.num_nodes)
    for _ in range(3000):
        y = psi * np.logaddexp.reduce(logs + phi * x[:, None], axis=0)
        x = g * np.logaddexp.reduce(logs + f * y, axis=1)
        x -= np.logaddexp.reduce(x)
    result = node_edge(h, Exponents(*exponents))
    assert_scores(result, np.exp(x), np.exp(y - y.max()))
    assert (np.asarray(result.nodes)[x > -80] > 0).all()


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("scale", [1e-30, 1e30])
def test_the_scale_of_the_weights_does_not_matter(preset, scale):
    h = weighted_example()
    assert_scores(node_edge(h.with_weights(h.edge_weights * scale), preset), *published(h, preset))


def test_the_dominant_component_need_not_be_the_largest():
    cycle = [*path(50), [0, 49]]
    h = Hypergraph.from_edges([*cycle, [50, 51]], [1] * 50 + [2.01])
    assert_scores(node_edge(h), np.arange(52) >= 50)
    # The middle of a path grows exactly as a cycle does, for as many steps as it is long.
    assert_scores(node_edge(Hypergraph.from_edges(cycle + path(30, 50))), np.arange(80) < 50)


@pytest.mark.parametrize("preset", ["linear", "max"])
def test_ties_name_the_remedies_and_they_work(preset):
    half = random_edges(8, 12)
    h = Hypergraph.from_edges(half + [[15 - node for node in edge] for edge in half])
    with pytest.raises(hj.ConvergenceError, match=r"2 components tie.*largest_component.*g=0\.9"):
        node_edge(h, preset)
    assert node_edge(h, preset, throw=False).status == hj.Status.TIE
    assert node_edge(h.largest_component(), preset).converged
    assert distance(node_edge(h, preset, g=0.9).nodes[:8].sum(), 0.5) < promised()
    assert node_edge(h.with_weights({0: 1.5}), preset).num_outside == 8


def test_a_weight_of_0_joins_nothing_even_when_traced():
    h = Hypergraph.from_edges([[0, 1], [1, 2], [2, 3]])
    solve = jax.jit(lambda w: node_edge(h.with_weights(w)))
    for weights, status in ([1.0, 0, 1], hj.Status.TIE), ([1.0, 0, 2], hj.Status.CONVERGED):
        plain, traced = node_edge(h.with_weights(weights), throw=False), solve(jnp.array(weights))
        assert plain.status == traced.status == status
    assert traced.nodes.tolist()[:2] == [0, 0]
    assert_scores(traced, [0, 0, 1, 1], [0, 0, 1])


def test_a_warm_start_saves_steps_and_cannot_mislead():
    h = weighted_example()
    cold = node_edge(h)
    assert node_edge(h, init=cold).steps < cold.steps
    # The start is all on one end, where the step is tiny though the other end now dominates.
    ends = [[0, k] for k in range(20, 50)] + [[19, k] for k in range(50, 80)]
    for middle in path(20), path(10) + path(10, 10):
        two = Hypergraph.from_edges(ends + middle)
        left, right = (two.with_weights({edge: 3}) for edge in (0, 30))
        assert_scores(node_edge(right, init=node_edge(left)), published(right, "linear")[0])


@pytest.mark.parametrize("preset", ["linear", "max"])
def test_a_warm_start_follows_the_lead_when_it_barely_changes_hands(preset):
    h = Hypergraph.from_edges(path(30))
    left, right = h.with_weights({0: 3.003, 28: 3}), h.with_weights({0: 3, 28: 3.003})
    result = node_edge(right, preset, init=node_edge(left, preset))
    assert_scores(result, node_edge(left, preset).nodes[::-1])


@pytest.mark.parametrize(
    ("edges", "weights", "node_weights"),
    [
        ([[0], [0, 1], [1, 2]], [1e5, 1e-3, 1], [1e-4, 1, 1]),
        (path(3), [1e4, 1], [1e-3, 1e-3, 1]),
        ([[0], [0, 1], *[[1]] * 150], [1, 1e-6] + [0.005] * 150, [1, 1]),
    ],
)
def test_edge_scores_that_hang_on_small_node_scores(edges, weights, node_weights):
    h = Hypergraph.from_edges(edges, weights, node_weights=node_weights)
    assert_scores(node_edge(h), *published(h, "linear", tol=1e-14))


def test_two_hubs_that_nearly_tie(x64):
    # Under max, little passes between the hubs, and plain steps would need about a million.
    edges = [[0, k] for k in range(2, 6)] + [[1, k] for k in range(6, 10)] + [[5, 10], [10, 6]]
    result = node_edge(Hypergraph.from_edges(edges, [1.00001] + [1] * 9), "max")
    assert result[0] > result[1]
    assert result.steps < 5000
