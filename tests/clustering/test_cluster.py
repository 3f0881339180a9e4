import subprocess
import sys

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hyperjax as hj
from benchmarks import baselines, labelled, planted
from benchmarks.spectra import DEGREES, planted_model
from hyperjax.blockmodel import pairwise
from hyperjax.clustering import adjusted_rand_index as ari
from hyperjax.clustering import belief_propagation
from tests.helpers import edge_lists

MODEL = planted_model(0.2, 0.52)
H, LABELS = MODEL.sample(600)
STRONG, HALVES = planted_model(0.9, 0.8).sample(400)
KARATE = nx.karate_club_graph()
real_data = pytest.mark.skipif(labelled.FOLDER is None, reason="HYPERJAX_DATA is not set")
from_edges = hj.Hypergraph.from_edges


def told():
    return ari(LABELS, belief_propagation(H, MODEL).labels)


def edges_of(h):
    return [*map(h.members, h.edge_names)]


def from_graph(graph):
    return from_edges(list(graph.edges), nodes=list(graph))


def side_by_side(graphs, hung=False):
    """Return the graphs' union and its labels. If `hung`, one edge ties each to the first."""
    union, sizes = nx.disjoint_union_all(graphs), [*map(len, graphs)]
    union.add_edges_from(enumerate(np.cumsum(sizes)[:-1].tolist()) if hung else [])
    return from_graph(union), np.repeat(range(len(sizes)), sizes)


def test_it_does_as_well_as_when_told_the_model_and_says_what_it_found():
    result = hj.cluster(H)
    assert result.num_groups == 2
    assert ari(LABELS, result) >= told() - 0.03
    np.testing.assert_allclose(result.signal["coupling"], [-0.6, 0.36], atol=0.06)
    assert "size 2 repels" in repr(result)
    assert np.bincount(result.labels).argmax() == 0
    np.testing.assert_array_equal(result.probabilities.argmax(1), result.labels)
    assert result.model.proportions[0] > 0.48
    np.testing.assert_array_equal(hj.cluster(H).probabilities, result.probabilities)


@pytest.mark.slow
@pytest.mark.parametrize("model", [planted_model(0.32, 0.44), planted.OTHER_MODELS["5 groups"]])
def test_near_the_threshold_it_does_as_well_as_when_told_the_model(model):
    h, labels = model.sample(20_000, 100)
    best = belief_propagation(h, model, tol=1e-3, max_iter=300, throw=False).labels
    assert ari(labels, hj.cluster(h, model.num_groups)) >= ari(labels, best) - 0.02 > 0.1


@pytest.mark.parametrize("count", [2, None])
def test_small_networks_get_their_obvious_groups(count):
    result = hj.cluster(from_edges(KARATE.edges, nodes=KARATE), count)
    assert result.detected
    assert ari(result, dict(KARATE.nodes("club"))) > 0.85
    triples = hj.cluster(from_edges([[*"abc"], [*"def"]]), count)
    assert (triples.labels.tolist(), triples.detected) == ([0, 0, 0, 1, 1, 1], False)
    assert "do not stand out" in repr(triples)


@pytest.mark.parametrize(("count", "size"), [(3, 3), (5, 4), (20, 4), (20, 5), (100, 4)])
def test_each_clique_of_a_ring_is_a_group(count, size):
    h, labels = planted.ring_of_cliques(count, size)
    assert ari(labels, hj.cluster(h)) == ari(labels, hj.cluster(h, count)) == 1


@pytest.mark.parametrize("count", [50, pytest.param(200, marks=pytest.mark.slow)])
def test_the_count_has_no_cap(count):
    h, labels = planted.many_groups(count)
    assert min(ari(labels, hj.cluster(h)), ari(labels, hj.cluster(h, count))) > 0.98


def test_few_large_edges():
    h, labels = planted.few_large_edges(4000)
    matrix, placed = h.incidence_matrix().astype(float), np.asarray(h.degrees) > 0
    rival = ari(labels[placed], baselines.regularised_spectral(matrix, 4)[placed])
    for count in 4, None:
        assert ari(labels[placed], hj.cluster(h, count).labels[placed]) > rival - 0.05 > 0.6


def test_a_table_of_traits_with_a_tenth_known():
    data = labelled.load("wine traits")
    known = {node: label for node, label in enumerate(data.tenth(0)) if label >= 0}
    result = hj.cluster(from_edges(data.edges, nodes=range(178)), known=known)
    assert np.mean(result.labels == data.labels) > 0.88


def test_large_edges_that_are_noise_are_discounted():
    h, labels = planted.CLEAR["large edges are noise"].sample(1000)
    result = hj.cluster(h)
    assert ari(labels, result) > 0.88
    assert result.signal["share"][3] > 0.99


def test_spare_groups_are_not_empty_and_the_model_has_them():
    result = hj.cluster(STRONG, 4)
    assert np.bincount(result.labels).astype(bool).sum() == 4
    assert result.num_groups == result.model.num_groups == result.probabilities.shape[1] == 4
    assert result.detected


@settings(max_examples=40)
@given(edge_lists, st.integers(0, 12), st.integers(0, 3))
def test_any_hypergraph_gets_the_groups_that_were_asked_for(edges, count, num_known):
    h = from_edges([*edges, [0]], nodes=range(12))
    known = {node: "xyz"[node] for node in range(min(num_known, count or 3))}
    result = hj.cluster(h, count or None, known)
    assert len(set(result.labels.tolist())) == result.num_groups == (count or result.num_groups)
    assert all(result[node] == label for node, label in known.items())
    np.testing.assert_allclose(result.probabilities.sum(1), 1, atol=1e-5)
    joined = {node for edge in edges if len(set(edge)) > 1 for node in edge}
    assert set(np.flatnonzero(result.placed)) == joined | known.keys()
    if not (count or known):
        graph = nx.Graph((edge[0], node) for edge in edges for node in edge)
        parts = [part & joined for part in nx.connected_components(graph)]
        groups = [{result[node] for node in part} for part in parts]
        assert sum(map(len, groups)) == len(set().union(*groups))


@pytest.mark.parametrize("method", [hj.cluster, hj.clustering.louvain])
@pytest.mark.parametrize("heavy", [3, 1e6])
@pytest.mark.parametrize("group", [0, 1])
def test_a_node_with_only_light_edges_is_placed_by_them(method, heavy, group):
    friends = np.flatnonzero(group == HALVES)[:10].tolist()
    edges = edges_of(STRONG) + [["new", friend] for friend in friends]
    result = method(from_edges(edges, [heavy] * STRONG.num_edges + [1] * 10))
    assert result["new"] == np.median([result[friend] for friend in friends])


def test_small_components_are_groups_of_their_own():
    small = [[400 + 3 * part + k for k in range(3)] for part in range(5)]
    result = hj.cluster(from_edges(edges_of(STRONG) + small, nodes=range(415)))
    assert ari(result.labels[:400], HALVES) > 0.95
    assert result.labels[400:].tolist() == np.repeat(range(2, 7), 3).tolist()


@pytest.mark.parametrize("count", [3, None])
@pytest.mark.parametrize(("seed", "between"), [*((seed, 0.002) for seed in range(4)), (1, 0.01)])
def test_a_group_with_nearly_all_the_volume_stays_whole(seed, between, count):
    sizes, rates = [200, 10, 10], np.where(np.eye(3), [0.3, 1, 1], between).tolist()
    result = hj.cluster(from_graph(nx.stochastic_block_model(sizes, rates, seed=seed)), count)
    assert ari(np.repeat(range(3), sizes), result) == 1
    assert result.detected


@pytest.mark.parametrize(
    ("rate", "path", "leaves", "hung", "count"),
    [
        (0.1, 30, 9, False, 3),
        (0.1, 30, 9, False, None),
        (0.1, 30, 9, True, 3),  # the messages never settle
        (0.06, 10, 5, False, 3),  # they settle near a tie
        (0.06, 10, 5, False, None),
    ],
)
def test_a_hub_stays_with_its_leaves(rate, path, leaves, hung, count):
    graphs = [nx.gnp_random_graph(100, rate, seed=1), nx.path_graph(path), nx.star_graph(leaves)]
    h, labels = side_by_side(graphs, hung)
    result = hj.cluster(h, count)
    assert ari(labels[result.placed], result.labels[result.placed]) == 1
    np.testing.assert_array_equal(result.probabilities.argmax(1), result.labels)


@pytest.mark.parametrize("sizes", [(100, 8, 8), (100, 5, 6, 8, 8, 8, 12)])
def test_small_cliques_that_hang_on_a_large_one_are_told_apart(sizes):
    h, labels = side_by_side([*map(nx.complete_graph, sizes)], hung=True)
    assert ari(labels, hj.cluster(h)) == ari(labels, hj.cluster(h, len(sizes))) == 1


@pytest.mark.parametrize("size", [200, 1500])
def test_a_barbell_beside_a_large_component_is_two_groups(size):
    h, _ = side_by_side([nx.fast_gnp_random_graph(size, 10 / size, 1), nx.barbell_graph(10, 0)])
    assert ari(np.repeat(range(3), [size, 10, 10]), hj.cluster(h)) == 1


def test_small_groups_of_triples_are_told_apart_and_not_split():
    rng, sizes = np.random.default_rng(0), [200, 15, 15]
    labels = np.repeat(range(3), sizes)
    edges = [
        rng.choice(np.flatnonzero(labels == group), 3, replace=False).tolist()
        for group in np.repeat(range(3), [3000, 40, 40])
    ]
    h = from_edges([*edges, [0, 1, 200], [2, 201, 215]], nodes=range(230))
    assert ari(labels, hj.cluster(h)) == 1


def test_a_single_known_label_names_only_the_groups_of_its_nodes():
    h = from_edges([[0, 1, 2], [3, 4, 5]])
    assert hj.cluster(h, known={0: "a"}).labels.tolist() == ["a", "a", "a", 0, 0, 0]
    assert hj.cluster(h, known={0: "a", 3: "a"}).labels.tolist() == ["a"] * 6
    assert hj.cluster(h, 1, known={0: "a"}).labels.tolist() == ["a"] * 6
    assert set(hj.cluster(h, known={0: "a", 1: "b"}).labels.tolist()) == {"a", "b"}


@pytest.mark.parametrize("count", [8, 60])
def test_known_labels_name_the_groups(count):
    names = np.array(["red", "blue"])[LABELS]
    result = hj.cluster(H, known=dict(enumerate(names[:count].tolist())))
    assert np.mean(result.labels == names) > 0.88
    assert (result[0], result.to_frame()["probability"][0]) == (names[0], 1)


@pytest.mark.parametrize(("counts", "groups"), [((60, 1), 2), ((5, 5), 3)], ids=["skewed", "spare"])
def test_known_labels_keep_their_own_groups(counts, groups):
    h, labels = planted_model(0.9, 0.8).sample(600)
    known = {int(i): "xy"[s] for s in (0, 1) for i in np.flatnonzero(labels == s)[: counts[s]]}
    assert np.mean(hj.cluster(h, groups, known).labels == np.array([*"xy"], object)[labels]) > 0.9


def test_a_group_with_no_known_label_is_kept_if_the_count_has_room():
    h, labels = hj.blockmodel.planted(DEGREES, {2: 0.9, 3: 0.8}, 3).sample(600)
    known = {node: "xy"[labels[node]] for node in range(30) if labels[node] < 2}
    assert np.mean(hj.cluster(h, 3, known).labels == np.array(["x", "y", 0], object)[labels]) > 0.95


def test_one_known_label_in_each_club_is_enough():
    clubs = dict(KARATE.nodes("club"))
    result = hj.cluster(from_edges(KARATE.edges), known={0: clubs[0], 33: clubs[33]})
    assert np.mean([result[node] == club for node, club in clubs.items()]) > 0.9


def test_known_labels_are_followed_across_a_stronger_structure():
    strong = hj.blockmodel.planted({2: 5, 3: 5}, {2: 1, 3: 1}).sample(600, seed=1)[0]
    weak, labels = hj.blockmodel.planted({2: 3, 3: 3}, {2: 0.95, 3: 0.9}).sample(600, seed=2)
    h = from_edges(edges_of(strong) + edges_of(weak))
    assert ari(labels, hj.cluster(h, 2)) < 0.05
    assert np.mean(hj.cluster(h, known=dict(enumerate(labels[:90]))).labels == labels) > 0.75


def test_weights_do_not_derail_it():
    noise = np.random.default_rng(0).pareto(0.7, H.num_edges) / 1000
    assert ari(LABELS, hj.cluster(H.with_weights(noise), 2)) >= told() - 0.03

    groups, pairs = np.arange(60) % 2, np.transpose(np.triu_indices(60, 1))
    weights = np.random.default_rng(0).random(len(pairs)) + 0.5 * np.equal(*groups[pairs.T])
    assert ari(groups, hj.cluster(from_edges(pairs, weights), 2)) == 1


def test_no_structure_gives_one_group():
    for h in planted_model(0.5, 0.25).sample(600)[0], from_edges([[0], [1]]):
        result = hj.cluster(h)
        assert (result.detected, result.labels.any(), result.num_groups) == (False, False, 1)
    assert hj.cluster(h, known={0: "only"}).labels.tolist() == ["only", "only"]


@pytest.mark.slow
@pytest.mark.parametrize("method", [hj.cluster, hj.clustering.bethe_hessian])
def test_hubs_and_many_sizes_are_no_structure(method):
    assert sum(method(planted.chung_lu(1000, 500, seed, 0)).detected for seed in range(20)) <= 1


def test_groups_that_prefer_particular_others():
    ring = np.roll(np.eye(5), 1, 0) + np.roll(np.eye(5), -1, 0)
    h, labels = pairwise({2: 0.45 * ring}, {2: DEGREES[2] * 3}).sample(600)
    result = hj.cluster(h, 5)
    assert type(result.model.affinity).__name__ == "Pairwise"
    assert ari(labels, result) > 0.95
    h = from_edges(nx.complete_multipartite_graph(20, 20, 20).edges, nodes=range(60))
    assert ari(np.arange(60) // 20, hj.cluster(h)) == 1


@pytest.mark.slow
def test_a_first_call_on_small_data_waits_for_no_compiler():
    code = """
import sys, jax, hyperjax as hj
from benchmarks import planted
inputs = planted.ring_of_cliques(20, 5)[0], planted.CLEAR["sizes disagree"].sample(600)[0]
events = []
jax.monitoring.register_event_duration_secs_listener(lambda name, *_, **__: events.append(name))
assert [hj.cluster(h).num_groups for h in inputs] == [20, 2]
assert "numba" not in sys.modules and not any("backend_compile" in name for name in events)
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_bad_arguments_get_the_cause():
    with pytest.raises(ValueError, match="known has 3 labels, but num_groups is 2"):
        hj.cluster(H, 2, known={0: "a", 1: "b", 2: "c"})
    with pytest.raises(TypeError, match="must map"):
        hj.cluster(H, known=LABELS)
    with pytest.raises(KeyError, match="no node is named"):
        hj.cluster(H, known={"x": 0})


@real_data
@pytest.mark.parametrize(
    ("name", "least"),
    [
        ("contact-high-school-classes", 1),
        ("football", 0.92),
        ("bbc", 0.7),
        ("pubmed-cocitation", 0.3),
    ],
)
def test_real_groups(name, least):
    data = labelled.load(name)
    result = hj.cluster(from_edges(data.edges, nodes=range(len(data.labels))), data.count)
    assert ari(data.labels[data.scored], result.labels[data.scored]) >= least
