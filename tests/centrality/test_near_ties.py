"""Sparse networks, where parts barely touch and iterating crawls, against high precision."""

import functools

import jax
import networkx as nx
import numpy as np
import pytest
from scipy.sparse.linalg import eigsh

import hyperjax as hj
from hyperjax import projection
from hyperjax.centrality import eigenvector, node_edge, tensor
from hyperjax.centrality._engine import _placement
from tests import precise
from tests.centrality.sparse import centralities, sparse_edges
from tests.helpers import assert_scores, distance, graph, path, promised, random_edges

pytestmark = pytest.mark.one_path


@pytest.fixture(autouse=True)
def on_host(monkeypatch):
    monkeypatch.setattr(_placement, "COMPILING_WORK", np.inf)


def hypergraph(g):
    return hj.Hypergraph.from_edges([list(edge) for edge in g.edges])


def tree():
    return hypergraph(nx.random_labeled_tree(30, seed=18))


def barbell(length, pendant=None):
    g = nx.barbell_graph(20, length)
    g.add_edges_from([] if pendant is None else [(pendant, len(g))])
    return hypergraph(g)


def check_sparse_inputs(seeds, monkeypatch):
    """Check every centrality in both precisions. In float32, a third of the inputs are compiled."""
    for seed in seeds:
        exact = {}
        for x64 in True, False:
            work = np.inf if x64 or seed % 3 or seed < 14 else 0
            monkeypatch.setattr(_placement, "COMPILING_WORK", work)
            with jax.enable_x64(x64):
                for k, (equation, calls) in enumerate(centralities(sparse_edges(seed))):
                    for name, call in calls.items():
                        result, case = call(throw=False), (seed, name, x64)
                        if k not in exact:
                            start = np.tile(result.nodes, 2 if name == "supra" else 1)
                            exact[k] = precise.perron(equation, start)
                        scores, time = exact[k]
                        scores = scores.reshape(-1, len(result.nodes)).sum(0)
                        if result.converged:
                            assert distance(result.nodes, scores) <= promised(), case
                        else:
                            assert result.status == hj.Status.TIE, case
                            assert time * np.finfo(float).eps > promised() / 10, case


def test_a_few_sparse_inputs_are_right_or_tie_beyond_float64(monkeypatch):
    check_sparse_inputs(range(14), monkeypatch)


@pytest.mark.slow
@pytest.mark.parametrize("first", range(14, 504, 70))
def test_500_sparse_inputs_are_right_or_tie_beyond_float64(first, monkeypatch):
    check_sparse_inputs(range(first, first + 70), monkeypatch)


@pytest.mark.parametrize("compiling_work", [np.inf, pytest.param(0, marks=pytest.mark.slow)])
def test_distant_hubs_and_cliques_get_their_true_shares(compiling_work, monkeypatch):
    monkeypatch.setattr(_placement, "COMPILING_WORK", compiling_work)
    result = node_edge(tree(), "max")
    assert [result[15], result[5]] == pytest.approx([0.3711, 0.0013], abs=1e-4)
    assert node_edge(barbell(4, pendant=20)).nodes[:20].sum() == pytest.approx(0.998, abs=5e-4)


def test_a_tie_beyond_float64_names_the_rivals_and_its_remedies_work():
    h = barbell(40, pendant=39)
    with pytest.raises(hj.ConvergenceError, match=r"nodes (19 and 60|60 and 19) .*g=0\.9"):
        node_edge(h)
    assert node_edge(h.with_weights({0: 1.01})).nodes[:20].sum() > 0.99
    assert node_edge(h, g=0.9).converged
    joined = [*(h.members(edge) for edge in h.edge_names), (19, 60)]
    assert node_edge(hj.Hypergraph.from_edges(joined)).converged


@pytest.mark.slow
@pytest.mark.parametrize(
    "solve",
    [
        functools.partial(node_edge, model="max"),
        functools.partial(node_edge, model="log-exp"),
        tensor,
        lambda h: eigenvector(projection.clique(h)),
        lambda h: eigenvector(projection.star(h)),
    ],
)
def test_under_jit_a_tie_has_its_status_and_symmetric_parts_share(solve):
    members = [barbell(40), barbell(40, pendant=39)]
    results = jax.jit(jax.vmap(solve))(hj.stack(members))
    assert results.status.tolist() == [hj.Status.CONVERGED, hj.Status.TIE]
    assert np.isnan(results.nodes[1]).all()
    assert distance(results.nodes[0, :80], solve(members[0]).nodes) <= promised()
    assert distance(results.nodes[0, :80], results.nodes[0, 79::-1]) <= promised()


@pytest.mark.slow
@pytest.mark.parametrize("directed", [False, True])
def test_under_jit_equal_layers_share_and_nearly_equal_ones_tie(directed):
    links = [(*pair, k) for pair in [(0, 1), (1, 2), (2, 0), (0, 3), (3, 1)] for k in range(2)]
    m = hj.Multiplex.from_edges(links, directed=directed)
    solve = jax.jit(lambda m: eigenvector(projection.supra(m, 1e-14)))
    assert distance(solve(m).layers, [0.5, 0.5]) <= promised()
    other = m.with_weights({0: 1 + 2 * float(np.finfo(m.edge_weights.dtype).eps)})
    assert solve(other).status == hj.Status.TIE


def test_two_large_parts_that_share_one_edge():
    """Neither has small separators, and one has an edge more."""
    edges = np.random.default_rng(0).integers(0, 3000, (15_000, 3))
    h = hj.Hypergraph.from_edges([*edges.tolist(), *(edges + 3000).tolist(), [0, 3001], [5, 6]])
    incidence = h.incidence_matrix()
    exact = abs(eigsh(incidence @ incidence.T, 2, tol=0, v0=np.ones(h.num_nodes))[1][:, 1])
    assert_scores(node_edge(h), exact)


@pytest.mark.parametrize("length", [300, 3000])
def test_long_paths(length):
    h, angles = hj.Hypergraph.from_edges(path(length)), np.pi * np.arange(1, length + 1)
    assert_scores(node_edge(h), np.sin((angles - np.pi / 2) / length))
    assert_scores(eigenvector(projection.clique(h)), np.sin(angles / (length + 1)))
    assert_scores(node_edge(h, "log-exp"), np.sin(angles / (length + 1)))


def test_the_longer_of_two_long_paths_takes_all():
    result = node_edge(hj.Hypergraph.from_edges(path(300) + path(301, first=300)))
    assert_scores(result, np.append(np.zeros(300), np.sin(np.pi * (np.arange(301) + 0.5) / 301)))
    assert result.num_outside == 300


def test_a_long_directed_cycle():
    weights = np.random.default_rng(0).integers(2, 8, 100) / 4
    m = graph([(k, (k + 1) % 100) for k in range(100)], weights, directed=True)
    exact = np.exp(np.cumsum([0, *(np.log(weights) - np.log(weights).mean())[:-1]]))
    assert_scores(eigenvector(projection.aggregate(m)), exact)
    links = [(k, (k + 1) % 100, k % 2) for k in range(100)]
    supra = projection.supra(hj.Multiplex.from_edges(links, weights, directed=True))
    values, vectors = np.linalg.eig(supra.to_scipy().toarray())
    assert_scores(eigenvector(supra), abs(vectors[:, values.real.argmax()]).reshape(2, -1).sum(0))


@pytest.mark.parametrize("compiling_work", [np.inf, 0])
@pytest.mark.parametrize("count", [3, 5, 13, 19])
def test_scores_that_fade_slowly_under_log_exp_reach_0(count, compiling_work, monkeypatch):
    monkeypatch.setattr(_placement, "COMPILING_WORK", compiling_work)
    h = hj.Hypergraph.from_edges([[2 * k, 2 * k + 1, 2 * k + 2] for k in range(count)])
    assert_scores(node_edge(h, "log-exp"), abs(np.arange(h.num_nodes) - count) <= 1)


@pytest.mark.slow
def test_large_hubs_that_nearly_tie_are_right_in_float32(float32, monkeypatch):
    monkeypatch.setattr(_placement, "COMPILING_WORK", 0)
    first, second, shared = 100_000, 99_900, 1000
    leaves = np.append(np.arange(first), first - shared + np.arange(second)) + 2
    h = hj.Hypergraph.from_edges(np.column_stack([np.repeat([0, 1], [first, second]), leaves]))
    squares, vectors = np.linalg.eigh([[first, shared], [shared, second]])
    hubs = abs(vectors[:, -1])
    of_leaves = np.bincount(leaves, np.repeat(hubs, [first, second]))[2:] / squares[-1] ** 0.5
    assert_scores(eigenvector(projection.clique(h)), np.append(hubs, of_leaves))


@pytest.mark.slow
def test_where_there_are_several_solutions_a_stack_reaches_the_plain_one():
    members = [hj.Hypergraph.from_edges(random_edges(500, 1000, k, (2, 5))) for k in range(6)]
    members.append(hj.Hypergraph.from_edges(random_edges(4000, 30_000)))
    results = jax.vmap(functools.partial(node_edge, model="log-exp"))(hj.stack(members))
    for h, result in zip(members, hj.unstack(results, members), strict=True):
        assert_scores(result, node_edge(h, "log-exp", tol=promised() / 10).nodes)


@pytest.mark.slow
def test_under_jit_steep_powers_are_no_tie():
    h = hj.Hypergraph.from_edges([[0, k] for k in range(1, 40)] + path(16, first=39))
    exponents = hj.centrality.Exponents(100, 0.01, 1000, 0.001)
    assert_scores(jax.jit(node_edge)(h, exponents), node_edge(h, exponents).nodes)


@pytest.mark.parametrize("compiling_work", [np.inf, pytest.param(0, marks=pytest.mark.slow)])
@pytest.mark.parametrize("shape", [(5, 3), (8, 12), (20, 10)])
def test_a_start_on_the_losing_part_does_not_hide_the_winner(shape, compiling_work, monkeypatch):
    monkeypatch.setattr(_placement, "COMPILING_WORK", compiling_work)
    even = hypergraph(nx.barbell_graph(*shape))
    right = np.arange(even.num_nodes) >= sum(shape)
    for h in even, even.with_weights({0: 1.01}):
        for solve in (
            *(functools.partial(node_edge, h, preset) for preset in ("linear", "max", "log-exp")),
            functools.partial(eigenvector, projection.clique(h)),
        ):
            assert_scores(solve(init=right), solve(tol=promised() / 10).nodes)


@pytest.mark.parametrize("digit", [20, 27, 34])
def test_a_tiny_lead_is_not_lost_to_rounding_in_float64(digit, x64):
    h = hypergraph(nx.barbell_graph(8, 12)).with_weights({0: 1 + 2.0**-digit})
    incidence = h.incidence_matrix().toarray()
    result = node_edge(h)
    matrix = incidence * np.asarray(h.edge_weights) @ incidence.T
    assert_scores(result, precise.perron(precise.of_matrix(matrix), result.nodes)[0])
