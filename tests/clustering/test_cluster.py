import networkx as nx
import numpy as np
import pytest

import hyperjax as hj
from benchmarks import datasets
from benchmarks.spectra import DEGREES, planted_model
from hyperjax.blockmodel import pairwise
from hyperjax.clustering import Clustering, adjusted_rand_index, belief_propagation
from hyperjax.clustering._auto import _cluster

MODEL = planted_model(0.2, 0.52)
H, LABELS = MODEL.sample(600)
real_data = pytest.mark.skipif(datasets.FOLDER is None, reason="HYPERJAX_DATA is not set")


def told():
    return adjusted_rand_index(LABELS, belief_propagation(H, MODEL).labels)


def test_it_does_as_well_as_when_told_the_model_and_says_what_it_found():
    result = hj.cluster(H)
    assert result.num_groups == 2
    assert adjusted_rand_index(LABELS, result) >= told() - 0.03
    np.testing.assert_allclose(result.signal["coupling"], [-0.6, 0.36], atol=0.06)
    assert "size 2 repels" in repr(result)
    assert np.bincount(result.labels).argmax() == 0
    np.testing.assert_array_equal(result.probabilities.argmax(1), result.labels)
    assert result.model.proportions[0] > 0.48
    np.testing.assert_array_equal(hj.cluster(H).probabilities, result.probabilities)


def test_a_start_that_only_adds_tiny_groups_gets_no_trial(monkeypatch):
    crumbs = np.concatenate([[2, 3, 4], hj.cluster(H).labels[3:]])
    monkeypatch.setattr(_cluster, "louvain", lambda h, seed: Clustering.of(h, crumbs, np.zeros(0)))
    tried = []

    def learn(h, model, **options):
        tried.append(model.num_groups)
        return hj.clustering.learn(h, model, **options)

    monkeypatch.setattr(_cluster, "learn", learn)
    hj.cluster(H)
    assert tried == [2]


@pytest.mark.slow
def test_louvain_finds_a_group_that_the_spectrum_has_missed(monkeypatch):
    h, labels = hj.blockmodel.planted(DEGREES, {2: 0.85, 3: 0.75}, 3).sample(600)
    merged = Clustering.of(h, np.minimum(labels, 1), np.array([2.0]))
    monkeypatch.setattr(_cluster, "bethe_hessian", lambda *given, seed: merged)
    assert adjusted_rand_index(labels, hj.cluster(h)) > 0.9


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


@pytest.mark.slow
def test_known_labels_are_filled_in_where_nothing_is_proven():
    graph = nx.karate_club_graph()
    clubs = dict(graph.nodes("club"))
    result = hj.cluster(hj.Hypergraph.from_edges(graph.edges), known={0: clubs[0], 33: clubs[33]})
    assert np.mean([result[node] == club for node, club in clubs.items()]) > 0.9


@pytest.mark.slow
def test_known_labels_are_followed_across_a_stronger_structure():
    strong = hj.blockmodel.planted({2: 5, 3: 5}, {2: 1, 3: 1}).sample(600, seed=1)[0]
    weak, labels = hj.blockmodel.planted({2: 3, 3: 3}, {2: 0.95, 3: 0.9}).sample(600, seed=2)
    h = hj.Hypergraph.from_edges(datasets.edges_of(strong) + datasets.edges_of(weak))
    assert adjusted_rand_index(labels, hj.cluster(h, 2)) < 0.05
    assert np.mean(hj.cluster(h, known=dict(enumerate(labels[:90]))).labels == labels) > 0.75


@pytest.mark.slow
def test_weights_do_not_derail_it():
    noise = np.random.default_rng(0).pareto(0.7, H.num_edges) / 1000
    assert adjusted_rand_index(LABELS, hj.cluster(H.with_weights(noise), 2)) >= told() - 0.03

    groups, pairs = np.arange(60) % 2, np.transpose(np.triu_indices(60, 1))
    weights = np.random.default_rng(0).random(len(pairs)) + 0.5 * np.equal(*groups[pairs.T])
    assert adjusted_rand_index(groups, hj.cluster(hj.Hypergraph.from_edges(pairs, weights), 2)) == 1


@pytest.mark.slow
def test_no_structure_gives_one_group():
    for h in planted_model(0.5, 0.25).sample(600)[0], hj.Hypergraph.from_edges([[0], [1]]):
        result = hj.cluster(h)
        assert (result.detected, result.labels.any(), result.num_groups) == (False, False, 1)
    assert hj.cluster(h, known={0: "only"}).labels.tolist() == ["only", "only"]


@pytest.mark.slow
def test_groups_that_prefer_particular_others_get_the_pairwise_family():
    ring = np.roll(np.eye(5), 1, 0) + np.roll(np.eye(5), -1, 0)
    h, labels = pairwise({2: 0.45 * ring}, {2: DEGREES[2] * 3}).sample(600)
    result = hj.cluster(h, 5)
    assert type(result.model.affinity).__name__ == "Pairwise"
    assert adjusted_rand_index(labels, result) > 0.95


def test_bad_arguments_get_the_cause():
    with pytest.raises(ValueError, match="known has 3 labels, but num_groups is 2"):
        hj.cluster(H, 2, known={0: "a", 1: "b", 2: "c"})
    with pytest.raises(TypeError, match="must map"):
        hj.cluster(H, known=LABELS)
    with pytest.raises(KeyError, match="no node is named"):
        hj.cluster(H, known={"x": 0})


@real_data
@pytest.mark.slow
def test_the_high_schools_classes():
    h = datasets.load(name := "contact-high-school-classes")
    assert adjusted_rand_index(datasets.labels(name, h), hj.cluster(h, 9)) == 1
