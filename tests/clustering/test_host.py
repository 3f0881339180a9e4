import itertools

import numpy as np
import pytest
from scipy.special import rel_entr
from scipy.stats import dirichlet_multinomial, multinomial

import hyperjax as hj
from hyperjax.clustering._host._distinct import DistinctEdges
from hyperjax.clustering._host._evidence import Partition
from tests.helpers import random_edges


def test_the_projection_multiplies_as_its_definition_does():
    rng = np.random.default_rng(0)
    h = hj.Hypergraph.from_edges(random_edges(30, 60, 0, (2, 9)), rng.uniform(1, 5, 60))
    edges = DistinctEdges.of(h)
    members = edges.matrix.toarray()
    dense = (members * edges.weights / (members.sum(0) - 1)) @ members.T
    np.fill_diagonal(dense, 0)
    left, right, x = (rng.random((len(dense), width), np.float32) for width in (1, 1, 3))
    found = edges.projection.scaled(left, right).affine(2, -3)(x)
    np.testing.assert_allclose(found, 2 * left * (dense @ (right * x)) - 3 * x, atol=1e-4)
    np.testing.assert_allclose(edges.degrees[:, 0], dense.sum(1), 1e-5)


def test_the_evidence_is_a_likelihood_ratio_less_the_price_of_the_labels():
    h, labels = hj.blockmodel.planted({3: 12}, {3: 0.6}, 3).sample(90)
    edges = DistinctEdges.of(h.merge_duplicates("one"))
    partition = Partition(edges, labels[edges.nodes])
    members = partition.labels[edges.matrix.indices.reshape(-1, 3)]
    price = edges.prices[0] - partition._saving(np.zeros(1), 1)

    within = np.mean([a == b for row in members for a, b in itertools.combinations(row, 2)])
    degrees = edges.matrix.sum(1)
    pairs = np.outer(degrees, degrees) * (1 - np.eye(90))
    chance = pairs[np.equal.outer(partition.labels, partition.labels)].sum() / pairs.sum()
    gain = members.size / 2 * rel_entr([within, 1 - within], [chance, 1 - chance]).sum()
    assert partition.planted == pytest.approx(gain - price, 1e-4)

    counts = np.eye(3)[members].sum(1)
    q, alpha = counts.mean(0) / 3, (1 - within) / (within - chance)
    ratios = dirichlet_multinomial.logpmf(counts, alpha * q, 3) - multinomial.logpmf(counts, 3, q)
    assert partition.polya == pytest.approx(ratios.sum() - price, 1e-4)
    assert not Partition(edges, np.arange(90) % 3).stands_out
