"""Inputs and independent references. Most inputs are small enough to share one compiled program."""

import jax
import numpy as np
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

import hyperjax as hj
from benchmarks import baselines

PRESETS = list(baselines.PRESETS)

edge_lists = st.lists(st.lists(st.integers(0, 11), min_size=1, max_size=5), min_size=1, max_size=15)
link_lists = st.lists(
    st.tuples(
        st.integers(0, 7), st.integers(0, 7), st.integers(0, 2), st.sampled_from([0, 1, 1, 2.5])
    ),
    min_size=1,
    max_size=20,
).filter(lambda links: any(link[3] for link in links))


def multiplex(links, directed=False):
    """From links with their weights, on 8 nodes and 3 layers."""
    triples, weights = [link[:3] for link in links], [link[3] for link in links]
    return hj.Multiplex.from_edges(triples, weights, range(8), directed, layers=range(3))


def graph(pairs, weights=None, directed=False):
    """A multiplex of one layer."""
    return hj.Multiplex.from_edges([(*pair, 0) for pair in pairs], weights, directed=directed)


def promised():
    """The default bound on the error, in the 1-norm."""
    return 1e-7 if jax.config.jax_enable_x64 else 1e-4


def distance(a, b):
    return np.abs(np.asarray(a, float) - np.asarray(b, float)).sum()


def others_of(result):
    """The scores of the edges or the layers, if it has either."""
    return result.layers if result.edges is None else result.edges


def assert_scores(result, nodes, others=None):
    assert result.converged
    assert distance(result.nodes, np.divide(nodes, np.sum(nodes))) <= promised()
    if others is not None:
        assert distance(others_of(result), np.divide(others, np.sum(others))) <= promised()


def assert_same_values(first, second, tolerance):
    """In any order."""
    distances = abs(np.asarray(first)[:, None] - second)
    assert len(first) == len(second)
    assert distances[linear_sum_assignment(distances)].max() <= tolerance


def random_edges(num_nodes, num_edges, seed=0, sizes=(2, 4)):
    rng = np.random.default_rng(seed)
    lengths = rng.integers(sizes[0], sizes[1] + 1, num_edges)
    return [rng.choice(num_nodes, length, replace=False).tolist() for length in lengths]


def path(length, first=0):
    return [[node, node + 1] for node in range(first, first + length - 1)]


def weighted_example(seed=0):
    """Connected, and dense enough that every node scores above 0 under log-exp."""
    rng = np.random.default_rng(seed)
    edges = path(12) + random_edges(12, 30, seed, sizes=(2, 3))
    weights, node_weights = rng.uniform(0.5, 2, len(edges)), rng.uniform(0.8, 1.1, 12)
    return hj.Hypergraph.from_edges(edges, weights, node_weights=node_weights)


def powers(*exponents):
    return tuple((lambda t, p=p: t**p) for p in exponents)


def published(h, maps, tol=1e-12):
    """Node and edge scores from the published iteration, without the edges of weight 0."""
    f, g, phi, psi = baselines.PRESETS[maps] if isinstance(maps, str) else maps
    weights, node_weights = np.asarray(h.edge_weights, float), np.asarray(h.node_weights, float)
    present = weights > 0

    def weighted_phi(x):
        return np.where(node_weights > 0, phi(x), 0) * node_weights

    x, y, _ = baselines.published_iteration(
        h.incidence_matrix()[:, present], weights[present], (f, g, weighted_phi, psi), tol
    )
    edges = np.zeros(h.num_edges)
    edges[present] = y
    return x, edges


def central_difference(function, x, direction, step=1e-5):
    forward, backward = (
        function(jax.tree.map(lambda a, d, s=s: a + s * d, x, direction)) for s in (step, -step)
    )
    return jax.tree.map(lambda a, b: (a - b) / (2 * step), forward, backward)
