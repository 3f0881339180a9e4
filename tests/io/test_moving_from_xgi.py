"""What docs/from-xgi.md says, against the real XGI."""

import copyreg
from itertools import count

import numpy as np
import pytest

import hyperjax as hj
from hyperjax.centrality import eigenvector, node_edge, tensor
from tests.helpers import distance, random_edges

xgi = pytest.importorskip("xgi")


def test_the_structure_agrees():
    theirs = xgi.Hypergraph([[4, 1, 2], [2, 1, 4], [2, 3], [8, 9], [3]])
    h = hj.io.from_xgi(theirs)
    assert h.sizes.tolist() == theirs.edges.size.aslist()
    assert h.with_sizes(2, 5).edge_names == list(theirs.edges.filterby("size", (2, 5), "between"))
    largest = xgi.Hypergraph(theirs)  # `theirs.copy()` fails on Python 3.15, as the manual says
    xgi.largest_connected_hypergraph(largest, in_place=True)
    assert set(h.largest_component().node_names) == set(largest) == {1, 2, 3, 4}
    assert (h.incidence_matrix() != xgi.incidence_matrix(theirs)).nnz == 0
    assert (hj.projection.clique(h).to_scipy() != xgi.clique_motif_matrix(theirs)).nnz == 0
    assert np.isnan(list(xgi.clique_eigenvector_centrality(theirs).values())).all()
    theirs.merge_duplicate_edges()
    assert h.merge_duplicates("one").degrees.tolist() == theirs.nodes.degree.aslist()
    assert hj.io.to_xgi(hj.sunflower(4, size=3)).edges.members() == [
        *xgi.sunflower(4, 1, 3).edges.members()
    ]


@pytest.mark.slow
def test_the_centralities_agree(monkeypatch):
    # XGI copies its counter of edges, which Python no longer does by itself.
    monkeypatch.setitem(copyreg.dispatch_table, count, lambda old: (count, (next(old),)))
    theirs = xgi.Hypergraph(random_edges(8, 30, sizes=(3, 3)))
    theirs.set_edge_attributes({0: 9}, "weight")
    h = hj.io.from_xgi(theirs, weighted=False)
    for ours, scores in [
        (node_edge(h, f=2, g=0.5, phi=2, psi=0.5), xgi.node_edge_centrality(theirs)[0]),
        (eigenvector(hj.projection.clique(h)), xgi.clique_eigenvector_centrality(theirs)),
        (tensor(h, "H"), xgi.h_eigenvector_centrality(theirs, seed=0)),
        (tensor(h, "H"), xgi.uniform_h_eigenvector_centrality(theirs, seed=0)),
        (tensor(h, "Z"), xgi.z_eigenvector_centrality(theirs)),
    ]:
        assert distance(ours.nodes, [scores[name] for name in h.node_names]) < 2e-4
