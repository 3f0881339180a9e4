"""Sparse networks on which scores are slow to settle, and every centrality of degree 1 on them."""

import networkx as nx
import numpy as np

import hyperjax as hj
from hyperjax.centrality import eigenvector, node_edge, tensor
from tests import precise


def sparse_edges(seed):
    """Connected, with nodes numbered from 0. A third of them have a node hanging on somewhere."""
    rng = np.random.default_rng(seed)
    a, b = rng.integers(3, 8), rng.integers(3, 8)
    if seed % 7 == 6:
        edges = [[2 * k, 2 * k + 1, 2 * k + 2] for k in range(rng.integers(2, 20))]
    else:
        graph = [
            lambda: nx.random_labeled_tree(int(rng.integers(10, 50)), seed=seed),
            lambda: nx.grid_2d_graph(a, b),
            lambda: nx.random_geometric_graph(40, 0.2, seed=seed),
            lambda: nx.connected_watts_strogatz_graph(int(5 * a), 2 + b % 2 * 2, 0.15, seed=seed),
            lambda: nx.ring_of_cliques(a, b - (b > 5)),
            lambda: nx.barbell_graph(a + 2, b * (1 + seed % 2)),
        ][seed % 7]()
        graph = graph.subgraph(max(nx.connected_components(graph), key=len))
        edges = [list(edge) for edge in nx.convert_node_labels_to_integers(graph).edges]
    if seed // 7 % 3 == 1 or (seed % 7 == 5 and seed // 7 % 3 == 2):
        count = np.max(edges) + 1
        edges.append([int(rng.integers(count)), *range(count, count + len(edges[0]) - 1)])
    return edges


def centralities(edges):
    """Yield each equation in high precision, with the calls that solve it, by name."""
    h, size = hj.Hypergraph.from_edges(edges), len(edges[0])
    incidence = h.incidence_matrix().toarray()
    pairs = incidence @ incidence.T - np.diag(incidence.sum(1))

    def flattened(name, network=h):
        return lambda **options: eigenvector(getattr(hj.projection, name)(network), **options)

    def preset(name):
        return lambda **options: node_edge(h, name, **options)

    yield (
        precise.through_edges(edges, 1, 1),
        {"linear": preset("linear"), "star": flattened("star")},
    )
    yield precise.through_edges(edges, 10, 1), {"max": preset("max")}
    on_pairs = {name: flattened(name) for name in ("clique", "connectivity", "clique_average")}
    products = {"H": lambda **options: tensor(h, **options)}
    if size > 2:
        yield precise.of_matrix(pairs), on_pairs
        yield precise.through_edges(edges, 0, size), products
        return
    m = hj.Multiplex.from_edges([(*edge, k % 2) for k, edge in enumerate(edges)])
    others = {"log-exp": preset("log-exp"), "aggregate": flattened("aggregate", m)}
    yield precise.of_matrix(pairs), on_pairs | products | others
    yield (
        precise.of_matrix(hj.projection.supra(m).to_scipy().toarray()),
        {"supra": flattened("supra", m)},
    )
