"""Louvain, beside building the clique projection and running igraph's Leiden on it.

    python -m benchmarks.louvain [real planted]

Each cell has the adjusted Rand index, the number of groups, and the median time of a warm call.
"""

import random
import sys
from functools import partial

import igraph
import numpy as np
import scipy.sparse as sp

import hyperjax as hj
from benchmarks import datasets
from benchmarks.timing import Rows, median_times, print_tables

PLANTED = {  # degrees, the shares of edges within a group, and the number of groups
    "strong": ({2: 5, 3: 5}, {2: 0.85, 3: 0.75}, 2),
    "ten groups": ({2: 5, 3: 5}, {2: 0.6, 3: 0.5}, 10),
    "pairs are noise": ({2: 10, 4: 4}, {2: 0.2, 4: 0.8}, 5),
    "large edges are noise": ({3: 6, 12: 3}, {3: 0.7, 12: 0.0}, 5),
    "pairs repel": ({2: 5, 3: 5}, {2: 0.28, 3: 0.49}, 2),
}


def leiden(h: hj.Hypergraph) -> np.ndarray:
    """With igraph's default of two iterations."""
    random.seed(0)
    matrix = h.incidence_matrix()
    pairs = sp.triu((matrix * np.asarray(h.edge_weights)) @ matrix.T, 1)
    graph = igraph.Graph(h.num_nodes, np.column_stack([pairs.row, pairs.col]))
    return np.array(graph.community_leiden("modularity", pairs.data).membership)


METHODS = {
    "louvain": lambda h: hj.clustering.louvain(h).labels,
    "clique_louvain": lambda h: hj.clustering.clique_louvain(h).labels,
    "Leiden": leiden,
}


def compared(h: hj.Hypergraph, labels: np.ndarray) -> dict:
    found = {name: method(h) for name, method in METHODS.items()}
    times = median_times(**{name: partial(method, h) for name, method in METHODS.items()})
    row = {
        name: f"{hj.clustering.adjusted_rand_index(each, labels):.3f}, {len(set(each)):,} "
        f"in {1e3 * times[name]:,.0f} ms"
        for name, each in found.items()
    }
    return row | {"ratio": times["Leiden"] / times["louvain"]}


def real() -> Rows:
    for name in datasets.REAL[:4] if datasets.FOLDER else []:
        h = datasets.load(name)
        yield (name,), compared(h, datasets.labels(name, h))


def planted() -> Rows:
    """One sample of 5,000 nodes."""
    for name, parameters in PLANTED.items():
        yield (name,), compared(*hj.blockmodel.planted(*parameters).sample(5_000))


if __name__ == "__main__":
    print_tables({each.__name__: each for each in (real, planted)}, sys.argv[1:])
