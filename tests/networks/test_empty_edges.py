"""Files and other libraries bring hypergraphs with empty edges, or with no edges."""

import jax
import numpy as np
import pytest

import hyperjax as hj
from hyperjax.io.convert import from_scipy
from tests.helpers import weighted_example

FULL = weighted_example()
PLACES = [0, 20, FULL.num_edges]
HOLLOW = from_scipy(
    np.insert(FULL.incidence_matrix().toarray(), PLACES, 0, axis=1),
    np.insert(np.asarray(FULL.edge_weights), PLACES, 7),
).with_weights(nodes=FULL.node_weights)
LABELS = np.arange(12) // 6


def scores(h):
    result = hj.centrality.node_edge(h, "log-exp")
    return result.nodes, result.eigenvalues, result.edges.max()


@pytest.mark.parametrize(
    "compute",
    [
        lambda h: h.largest_component().sizes,
        lambda h: h.with_sizes().edge_weights,
        lambda h: h.merge_duplicates().degrees,
        lambda h: h.subsets(2, "sum").edge_weights,
        lambda h: hj.projection.connectivity(h).to_scipy().toarray(),
        lambda h: hj.nonbacktracking.bethe_hessian(h, 0.3).to_scipy().toarray(),
        lambda h: hj.clustering.modularity(h, LABELS),
        lambda h: hj.blockmodel.estimate_blocks(h, LABELS)[3],
        pytest.param(scores, marks=pytest.mark.slow),
        jax.jit(lambda h: h._view().edge_weights.range),  # what a traced solve is given
    ],
)
def test_an_empty_edge_is_absent(compute):
    for found, expected in zip(*(jax.tree.leaves(compute(h)) for h in (HOLLOW, FULL)), strict=True):
        np.testing.assert_allclose(found, expected, 1e-4, equal_nan=False)


@pytest.mark.parametrize("shape", [(0, 0), (2, 0), (0, 1), (2, 1)])
def test_with_no_incidences_there_is_nothing_to_compute(shape):
    h = from_scipy(np.zeros(shape))
    assert (h.degrees.tolist(), h.sizes.tolist()) == ([0] * shape[0], [0] * shape[1])
    methods = hj.centrality.node_edge, hj.cluster, hj.projection.star, hj.nonbacktracking.operator
    for method in *methods, hj.Hypergraph.largest_component, hj.Hypergraph.with_sizes:
        with pytest.raises(ValueError, match="no edge with a member"):
            method(h)
