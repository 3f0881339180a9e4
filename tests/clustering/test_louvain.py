import itertools
import subprocess
import sys

import jax
import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hyperjax as hj
from benchmarks import datasets
from benchmarks.planted import chung_lu, pareto_weights
from hyperjax.blockmodel import planted
from hyperjax.clustering import Penalty, clique_louvain, louvain, modularity
from hyperjax.clustering import adjusted_rand_index as ari
from hyperjax.clustering._modularity import _moves_sweep
from tests.clustering.test_modularity import by_definition
from tests.helpers import edge_lists, random_edges

both = pytest.mark.parametrize("method", [louvain, clique_louvain])


def sample():
    return planted({2: 8, 3: 8}, {2: 0.8, 3: 0.8}, 3).sample(300)


def newman(h, labels, resolution=1):
    matrix = h.incidence_matrix().toarray()
    pairs = (matrix * np.asarray(h.edge_weights, float)) @ matrix.T
    np.fill_diagonal(pairs, 0)
    same, degrees = labels[:, None] == labels, pairs.sum(0)
    return (
        np.sum((pairs - resolution * np.outer(degrees, degrees) / pairs.sum())[same]) / pairs.sum()
    )


@given(edge_lists, st.integers(0, 999))
def test_no_move_of_a_node_or_a_group_lowers_q(edges, seed):
    rng, edges = np.random.default_rng(seed), [*edges, [0, 1]]
    weights = [*rng.choice([0, 0.25, 1, 64], len(edges) - 1).tolist(), 1]
    h = hj.Hypergraph.from_edges(edges, weights, range(12))
    beta = {k: float(rng.choice([-1, 0, 0.5, 1, 2])) for k in range(2, 6)}
    volume = float(h.degrees.sum())
    gamma = {k: rng.choice([0, 0.3, 3]) * volume ** (1 - k) for k in beta}
    result = louvain(h, beta=beta, gamma=gamma, seed=seed)
    labels = result.labels
    q = by_definition(edges, weights, labels, beta, gamma)
    assert result.objective == pytest.approx(q, 1e-9, 1e-9)
    movers = [*np.eye(12, dtype=bool), *(labels == group for group in set(labels))]
    for mover, group in itertools.product(movers, range(result.num_groups + 1)):
        moved = np.where(mover, group, labels)
        assert by_definition(edges, weights, moved, beta, gamma) > q - 1e-8 * volume


@both
def test_it_finds_planted_groups_whatever_the_weights_scale(method):
    h, labels = sample()
    for scale in 1, 1e-20, 1e20:
        assert ari(method(h.with_weights(scale * h.edge_weights)), labels) > 0.95
    heavy = h.with_weights(np.random.default_rng(0).lognormal(0, 1, h.num_edges))
    assert ari(method(heavy), labels) > 0.85


@pytest.mark.parametrize(
    ("degrees", "within"), [({3: 6, 12: 3}, {3: 0.7, 12: 0}), ({2: 10, 4: 4}, {2: 0.2, 4: 0.8})]
)
def test_it_learns_which_sizes_matter(degrees, within):
    h, labels = planted(degrees, within, 5).sample(1000)
    result, noise = louvain(h), min(within, key=within.get)
    assert ari(result, labels) > max(0.85, ari(clique_louvain(h), labels))
    assert abs(result.beta[noise]) < 0.3
    assert modularity(h, result, result.beta, result.gamma) == pytest.approx(result.objective, 1e-5)


def test_heavy_tailed_weights_do_not_derail_it():
    h, labels = pareto_weights(1000)
    assert ari(louvain(h), labels) > 0.95


@both
def test_it_says_whether_the_groups_stand_out(method):
    assert method(sample()[0]).detected
    for noise in planted({2: 5, 3: 5}, {2: 0.5, 3: 0.25}).sample(600)[0], chung_lu(500, 500):
        result = method(noise)
        assert (result.num_groups > 1, result.detected) == (True, False)
        assert "do not stand out" in repr(result)


@both
def test_the_moves_are_the_same_interpreted_and_compiled(method, monkeypatch):
    h = hj.Hypergraph.from_edges([*random_edges(140, 120), range(130)], np.linspace(1, 3, 121))
    monkeypatch.setattr(_moves_sweep, "_SMALL", np.inf)
    found = []
    for patience in np.inf, 0:
        monkeypatch.setattr(_moves_sweep, "_PATIENCE", patience)
        found.append(method(h).labels)
    np.testing.assert_array_equal(*found)


def test_a_negative_beta_finds_groups_that_repel():
    h, labels = planted({2: 12}, {2: 0.02}).sample(200)
    assert ari(louvain(h, beta=-1), labels) > 0.95


@both
def test_a_weight_is_that_many_copies_and_a_seed_fixes_the_result(method):
    edges = random_edges(60, 150)
    copies = np.random.default_rng(0).integers(0, 4, 150)
    weighted = hj.Hypergraph.from_edges(edges, copies, range(60))
    repeated = [edge for edge, count in zip(edges, copies, strict=True) for _ in range(count)]
    first, second = (
        method(weighted, seed=3),
        method(hj.Hypergraph.from_edges(repeated, None, range(60)), seed=jax.random.key(3)),
    )
    np.testing.assert_array_equal(first.labels, second.labels)
    assert first.objective == pytest.approx(second.objective)
    assert ari(first, method(weighted, seed=4)) < 1


@both
def test_nodes_that_nothing_joins_are_not_placed(method):
    edges = [*itertools.combinations(range(5), 2), *itertools.combinations(range(5, 9), 2)]
    h = hj.Hypergraph.from_edges([*edges, [9], [0], [0, 10]], [1] * 18 + [0], range(12))
    result = method(h)
    assert result.labels[:9].tolist() == [0] * 5 + [1] * 4
    assert result.placed.tolist() == [True] * 9 + [False] * 3
    assert "3 of the nodes" in repr(result)


@both
def test_it_ends_on_ties(method):
    ring, complete = [[i, (i + 1) % 24] for i in range(24)], itertools.combinations(range(7), 3)
    for edges in ring, list(complete), [[0, 1]]:
        h = hj.Hypergraph.from_edges(edges, np.full(len(edges), 0.1))
        assert np.isfinite(method(h).objective)
        assert louvain(h, beta=0).objective == 0


@both
def test_giant_edges_and_hundreds_of_sizes(method):
    rng = np.random.default_rng(0)
    sizes = [*range(2, 300), 2000, 2001]
    edges = [2200 * (k % 2) + rng.choice(2200, k, replace=False) for k in sizes]
    edges += [[i, i + 1] for i in range(4399) if i != 2199]
    result = method(hj.Hypergraph.from_edges(edges))
    assert not {*result.labels[:2200]} & {*result.labels[2200:]}
    assert ari(result, np.arange(4400) // 2200) > 0.9


@pytest.mark.parametrize("resolution", [0.5, 1, 2])
def test_the_projection_is_clustered_as_well_as_by_networkx(resolution):
    rng = np.random.default_rng(0)
    edges = random_edges(300, 400) + random_edges(300, 6, 1, (130, 200))
    h = hj.Hypergraph.from_edges(edges, [*rng.uniform(1, 3, 400), *[0.01] * 6], range(300))
    result = clique_louvain(h, resolution=resolution)
    assert 1 - result.objective == pytest.approx(newman(h, result.labels, resolution))
    graph = nx.from_scipy_sparse_array(hj.projection.clique(h).to_scipy())
    groups = nx.community.louvain_communities(graph, resolution=resolution, seed=0)
    theirs = nx.community.modularity(graph, groups, resolution=resolution)
    assert 1 - result.objective > theirs - 0.015


@pytest.mark.skipif(datasets.FOLDER is None, reason="needs HYPERJAX_DATA")
def test_the_classes_of_the_high_school():
    h = datasets.load(name := "contact-high-school-classes")
    assert min(ari(louvain(h, seed=seed), datasets.labels(name, h)) for seed in range(10)) >= 0.99


@both
def test_bad_hypergraphs_and_tracers_are_refused(method):
    h = hj.Hypergraph.from_edges([[0, 1], [2]])
    with pytest.raises(TypeError, match="expected a Hypergraph"):
        method([[0, 1]])
    with pytest.raises(ValueError, match="nothing joins"):
        method(h.with_weights([0, 1]))
    with pytest.raises(TypeError, match="outside jit"):
        jax.jit(method)(h)
    name = "beta" if method is louvain else "resolution"
    with pytest.raises(TypeError, match="outside jit"):
        jax.grad(lambda value: method(h, **{name: value}).objective)(1.0)


def test_bad_parameters_are_refused():
    h = hj.Hypergraph.from_edges([[0, 1], range(300)])
    with pytest.raises(ValueError, match="beta has no value for size 300"):
        louvain(h, beta={2: 1})
    with pytest.raises(ValueError, match="gamma has no value for size 2"):
        louvain(h, gamma=Penalty({300: 1}))
    with pytest.raises(ValueError, match="overflows for size 300"):
        louvain(h, gamma={2: 1, 300: 1})
    with pytest.raises(ValueError, match="resolution must be positive"):
        clique_louvain(h, resolution=0)


def test_the_moves_compile_where_no_cache_can_be_written(monkeypatch):
    from numba.core.caching import CacheImpl

    monkeypatch.setattr(CacheImpl, "_locator_classes", [])
    assert _moves_sweep.compiled(lambda x: x + 1)(1) == 2


@pytest.mark.slow
def test_importing_the_package_does_not_import_numba():
    code = "import sys, hyperjax; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_network_that_outgrows_the_cache_has_every_node_visited():
    h, labels = hj.blockmodel.planted({2: 8, 3: 8}, {2: 0.9, 3: 0.9}, 3).sample(20_003)
    for method in hj.clustering.louvain, hj.clustering.clique_louvain:
        assert hj.clustering.adjusted_rand_index(labels, method(h)) > 0.99
