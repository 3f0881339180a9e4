"""More than an index can hold is refused at once. No input here takes any real memory."""

import tracemalloc

import numpy as np
import pytest
import scipy.sparse as sp

import hyperjax as hj
from hyperjax._utilities import _arrays
from hyperjax.io.convert import from_scipy

WRAPS = 2**32 + 5  # as an int32 this is 5
MODEL = hj.blockmodel.planted({2: 5, 3: 5}, {2: 0.1, 3: 0.7})


def many(*shape):
    return np.broadcast_to(np.int8(7), shape)


def nearly_empty(*shape):
    return sp.coo_array(([1.0], ([0], [0])), shape=shape)


TOO_LARGE = {
    "columns": lambda: hj.Hypergraph.from_incidences(many(WRAPS), many(WRAPS)),
    "edge column": lambda: hj.Hypergraph.from_incidences([0], range(WRAPS)),
    "strings": lambda: hj.Hypergraph.from_incidences(np.broadcast_to("a", WRAPS), [0]),
    "rows": lambda: hj.Hypergraph.from_edges(many(WRAPS, 3)),
    "lists": lambda: hj.Hypergraph.from_edges([[0] * 70_000] * 70_000),
    "ranges": lambda: hj.Hypergraph.from_edges([range(WRAPS)]),
    "nodes": lambda: hj.Hypergraph.from_edges([[0]], nodes=range(WRAPS)),
    "tall matrix": lambda: from_scipy(nearly_empty(WRAPS, 1)),
    "wide matrix": lambda: from_scipy(nearly_empty(1, WRAPS)),
    "petals": lambda: hj.sunflower(WRAPS),
    "petal sizes": lambda: hj.sunflower([2**62, 2**62]),
    "links": lambda: hj.Multiplex.from_edges(many(WRAPS, 3)),
    "layers": lambda: hj.Multiplex.from_edges([(0, 1, 0)], layers=range(WRAPS)),
    "adjacency": lambda: hj.Multiplex.from_matrices([nearly_empty(WRAPS, WRAPS)]),
    "sample": lambda: MODEL.sample(2**30),
    "sparse sample": lambda: hj.blockmodel.planted({2: 1e-6}, {2: 0.5}).sample(WRAPS),
    "subsets": lambda: hj.sunflower(1, 3000).subsets(3),
    "pairs": lambda: hj.projection.clique_average(hj.sunflower(1, 70_000)),
    "groups": lambda: hj.cluster(hj.sunflower(1, 70_000), 70_000),
    "blocks": lambda: hj.blockmodel.estimate_blocks(hj.sunflower(1, 70_000), np.arange(70_000)),
    "supra": lambda: hj.solvers.eigsh(hj.projection.supra(wide_multiplex()), 1),
    "function": lambda: hj.solvers.eigs(lambda v: v, 1, size=WRAPS),
    "sparse operator": lambda: hj.solvers.eigs(nearly_empty(WRAPS, WRAPS), 1),
}


def wide_multiplex():
    return hj.Multiplex.from_edges([(0, 1, 0)], nodes=range(50_000), layers=range(50_000))


@pytest.mark.parametrize("case", TOO_LARGE)
def test_too_large_is_refused_before_it_is_made(case):
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match="than the limit"):
            TOO_LARGE[case]()
        assert tracemalloc.get_traced_memory()[1] < 100_000_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    "call",
    [
        lambda h: hj.clustering.belief_propagation(h, MODEL),
        lambda h: hj.clustering.learn(h, MODEL),
        lambda h: hj.solvers.eigs(hj.nonbacktracking.bp_operator(h, MODEL.blocks(), False), 1),
        lambda h: hj.solvers.eigs(hj.nonbacktracking.operator(h, reduced=True), 1),
    ],
)
def test_groups_times_incidences_count_too(call, monkeypatch):
    h = hj.sunflower(200)
    monkeypatch.setattr(_arrays, "MAX_POSITIONS", h.num_incidences * 4 // 3)
    with pytest.raises(ValueError, match="than the limit"):
        call(h)


@pytest.mark.slow
def test_products_of_positions_do_not_wrap():
    """Past 65,536 nodes, the product of two positions is out of the range of 32 bits."""
    h, _ = hj.blockmodel.planted({2: 8, 3: 8}, {2: 0.9, 3: 0.9}, 3).sample(150)
    edges, first = [h.members(edge) for edge in h.edge_names], 70_000
    late = hj.Hypergraph.from_edges(edges, nodes=[*range(-first, 0), *range(150)])
    assert (late.subsets(2).incidence_matrix()[first:] != h.subsets(2).incidence_matrix()).nnz == 0
    found, expected = hj.clustering.louvain(late).labels[first:], hj.clustering.louvain(h).labels
    assert hj.clustering.adjusted_rand_index(found, expected) == 1
