"""These run when HYPERJAX_DATA names the folder of real data."""

import functools
import gzip

import numpy as np
import pytest

from benchmarks import datasets
from hyperjax.centrality import node_edge
from tests.helpers import PRESETS, assert_scores, published

pytestmark = pytest.mark.skipif(datasets.FOLDER is None, reason="HYPERJAX_DATA is not set")

load = functools.cache(datasets.load)


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("name", datasets.REAL + datasets.REAL_IN_HIF)
def test_agreement_with_the_published_iteration(name, preset):
    h = load(name)
    assert_scores(node_edge(h, preset), *published(h, preset, tol=1e-10))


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
    with gzip.open(datasets.FOLDER / "tags-math-sx/tags-math-sx-node-labels.txt.gz", "rt") as file:
        labels = {int(number): label for number, label in map(str.split, file)}
    top = node_edge(load("tags-math-sx"), **options).top(3).rename(labels)
    assert (top / top.max()).to_dict() == pytest.approx(expected, abs=1e-4)


def test_walmart_has_exact_zeros_and_tiny_scores():
    h = load("walmart-trips")
    result = node_edge(h, "max")
    scores = np.asarray(result.nodes)
    assert result.num_outside == (scores == 0).sum() == h.num_nodes - 87_380
    assert scores[scores > 0].min() == pytest.approx(3.95e-27, rel=0.01, abs=0)
