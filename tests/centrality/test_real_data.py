"""These run when HYPERJAX_DATA names the folder of real data."""

import functools
import gzip

import numpy as np
import pandas as pd
import pytest

from benchmarks import datasets, rivals
from hyperjax import projection
from hyperjax.centrality import eigenvector, multirank, node_edge, node_layer, tensor
from tests import dense
from tests.helpers import PRESETS, assert_scores, distance, promised, published

pytestmark = pytest.mark.skipif(datasets.FOLDER is None, reason="HYPERJAX_DATA is not set")

load = functools.cache(datasets.load)


@functools.cache
def limit_of_published(name, preset):
    return published(load(name), preset, tol=1e-10)


def tag_names(name):
    with gzip.open(datasets.FOLDER / f"{name}/{name}-node-labels.txt.gz", "rt") as file:
        return {int(number): label for number, label in map(str.split, file)}


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("name", datasets.REAL + datasets.REAL_IN_HIF)
def test_agreement_with_the_published_iteration(name, preset):
    assert_scores(node_edge(load(name), preset), *limit_of_published(name, preset))


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, {"calculus": 1, "real-analysis": 0.8176, "integration": 0.3725}),
        (
            {"model": "log-exp", "g": 0.1},
            {"linear-algebra": 1, "probability": 0.9754, "calculus": 0.9650},
        ),
    ],
)
def test_known_values_on_the_mathematics_tags(options, expected):
    top = node_edge(load("tags-math-sx"), **options).top(3).rename(tag_names("tags-math-sx"))
    assert (top / top.max()).to_dict() == pytest.approx(expected, abs=1e-4)


def test_walmart_has_exact_zeros_and_tiny_scores():
    h = load("walmart-trips")
    result = node_edge(h, "max")
    scores = np.asarray(result.nodes)
    assert result.num_outside == (scores == 0).sum() == h.num_nodes - 87_380
    assert scores[scores > 0].min() == pytest.approx(3.95e-27, rel=0.01, abs=0)


def test_bensons_published_vectors():
    h = load("tags-ask-ubuntu").subsets(3).largest_component()
    table = pd.read_csv(datasets.FOLDER / "published/tags-ask-ubuntu-3.csv", na_filter=False)
    table = table.set_index("tag").loc[[*map(tag_names("tags-ask-ubuntu").get, h.node_names)]]
    results = eigenvector(projection.clique(h)), tensor(h, "Z"), tensor(h, "H")
    for column, result in zip(["clique", "Z", "H"], results, strict=True):
        assert distance(result.nodes, table[column]) < max(1e-6, promised())


def test_known_values_on_the_airports():
    result = node_layer(datasets.read_multiplex("eu-air"))
    airports = {"LEMD": 0.009600, "EGSS": 0.009252, "EDDM": 0.009199}
    airlines = {"Ryanair": 0.07135, "Easyjet": 0.05991, "Lufthansa": 0.05559}
    assert result.top(3).to_dict() == pytest.approx(airports, abs=1e-6)
    assert result.top(3, of="layers").to_dict() == pytest.approx(airlines, abs=1e-5)
    assert (np.asarray(result.nodes) == 0).sum() == 33
    assert result.error_bound(1150) > 1e-6 > result.error_bound(1200)


@pytest.mark.slow
@pytest.mark.parametrize("name", datasets.REAL_MULTIPLEXES)
def test_real_multiplexes(name):
    m = datasets.read_multiplex(name)
    assert_scores(node_layer(m), *dense.node_layer(m))
    for options in (1, 1, 1), (-1, 0, 0.5):
        assert_scores(multirank(m, *options), *dense.multirank(m, *options))
    for kind, assemble in rivals.multiplex_assemblers(m).items():
        copies = rivals.arpack(assemble(), not m.directed, 0).reshape(-1, m.num_nodes)
        result = eigenvector(getattr(projection, kind)(m))
        assert_scores(result, copies.sum(0), copies.sum(1) if kind == "supra" else None)
