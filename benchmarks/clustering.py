"""The clusterings, beside other libraries' and beside methods that are told the true model.

    python -m benchmarks.clustering [peers threshold counts known speed]

A cell has the adjusted Rand index, and the seconds that a second call takes, or on Walmart a first.
A method that takes a
number of groups is given the true one.
"""

import contextlib
import random
import signal
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial

import jax
import numpy as np
import scipy.sparse as sp
import scipy.sparse.linalg as arpack

import hyperjax as hj
from benchmarks import baselines, datasets
from benchmarks.datasets import edges_of
from benchmarks.spectra import DEGREES, WITHIN, planted_model, told_the_parameters
from benchmarks.timing import Rows, median_times, print_tables
from hyperjax import clustering
from hyperjax.blockmodel import planted
from hyperjax.clustering import adjusted_rand_index
from hyperjax.clustering._propagation._belief_propagation import start_for, sweep_for

PLANTED = {
    "strong": planted(DEGREES, {2: 0.85, 3: 0.75}),
    "ten groups": planted(DEGREES, {2: 0.6, 3: 0.5}, 10),
    "large edges are noise": planted({3: 6, 12: 3}, {3: 0.7, 12: 0.0}, 5),
    "sizes disagree": planted_model(0.28, 0.49),
    "groups repel": planted_model(0.15, 0.05),
}
OTHER_MODELS = {
    "3 groups": planted(DEGREES, {2: 0.6, 3: 0.38}, 3),
    "5 groups": planted(DEGREES, {2: 0.5, 3: 0.3}, 5),
    "unequal": planted(DEGREES, {2: 0.85, 3: 0.7}, proportions=[0.8, 0.2]),
    "sizes 2 to 5": planted(dict.fromkeys(range(2, 6), 3), {2: 0.25, 3: 0.45, 4: 0.02, 5: 0.25}),
}
PEER_SECONDS, PEER_NODES = 10, 10_000  # XGI and HyperNetX get no more than this


def leiden(h: hj.Hypergraph, count: int) -> np.ndarray:
    """On the clique projection, with igraph's default of two iterations."""
    import igraph

    random.seed(0)
    matrix = h.incidence_matrix()
    pairs = sp.triu((matrix * np.asarray(h.edge_weights)) @ matrix.T, 1)
    graph = igraph.Graph(h.num_nodes, np.column_stack([pairs.row, pairs.col]))
    return np.array(graph.community_leiden("modularity", pairs.data).membership)


def xgi_spectral(h: hj.Hypergraph, count: int) -> np.ndarray:
    import xgi

    found = xgi.spectral_clustering(xgi.Hypergraph(edges_of(h)), count, seed=0)
    return np.array([found.get(node, 0) for node in range(h.num_nodes)])


def hypernetx_kumar(h: hj.Hypergraph, count: int) -> np.ndarray:
    import hypernetx
    from hypernetx.algorithms import kumar

    labels = np.zeros(h.num_nodes, int)
    for label, group in enumerate(kumar(hypernetx.Hypergraph(dict(enumerate(edges_of(h)))))):
        labels[[*group]] = label
    return labels


OURS = {
    "cluster": hj.cluster,
    "bethe_hessian": clustering.bethe_hessian,
    "bp_spectral": clustering.bp_spectral,
    "nb_spectral": clustering.nb_spectral,
    "louvain": lambda h, count: clustering.louvain(h),
    "clique_louvain": lambda h, count: clustering.clique_louvain(h),
}


def scored(method: Callable, h: hj.Hypergraph, labels: np.ndarray, warm: bool = True) -> str:
    count = len(np.unique(labels))
    if warm:
        method(h, count)
    began = time.perf_counter()
    found = method(h.with_weights(h.edge_weights), count)  # so it remembers nothing of the first
    return f"{adjusted_rand_index(labels, found):.3f}, {time.perf_counter() - began:.2g} s"


@contextlib.contextmanager
def limited() -> Iterator[None]:
    def stop(*_: object) -> None:
        raise TimeoutError

    signal.signal(signal.SIGALRM, stop)
    signal.alarm(PEER_SECONDS)
    with contextlib.suppress(TimeoutError), warnings.catch_warnings(action="ignore"):
        yield
    signal.alarm(0)


def labelled() -> Iterator[tuple[str, hj.Hypergraph, np.ndarray]]:
    for name in datasets.REAL[:4] if datasets.FOLDER else []:
        yield name, (h := datasets.load(name)), datasets.labels(name, h)
    yield from ((name, *model.sample(5_000)) for name, model in PLANTED.items())


def peers() -> Rows:
    import hypernetx  # noqa: F401 (so that no call is timed with its import)
    import xgi  # noqa: F401

    for name, h, labels in labelled():
        small = h.num_nodes <= PEER_NODES
        row = {title: scored(method, h, labels, small) for title, method in OURS.items()}
        row["Leiden"] = scored(leiden, h, labels)
        for peer in (xgi_spectral, hypernetx_kumar) if small else ():
            with limited():
                row[peer.__name__] = scored(peer, h, labels, warm=False)
        yield (name,), row


def threshold() -> Rows:
    """Means over three samples of 20,000 nodes, and the largest shortfall from the told method."""
    models = {within: planted_model(*within) for within in [*WITHIN, (0.15, 0.05)]} | OTHER_MODELS
    for name, model in models.items():
        runs = []
        for h, labels in (model.sample(20_000, seed) for seed in range(100, 103)):
            found = [clustering.belief_propagation(h, model), hj.cluster(h, model.num_groups)]
            found += [OURS[title](h, 2) for title in list(OURS)[1:4] if name not in OTHER_MODELS]
            runs.append([adjusted_rand_index(labels, each.labels) for each in found])
            runs[-1] += [] if name in OTHER_MODELS else [told_the_parameters(model, h, labels)]
        titles, scores = ["told BP", *list(OURS)[:4], "told BH"], np.array(runs)
        row = dict(zip(titles, scores.mean(0), strict=False))
        row["cluster's gap"] = np.max(scores[:, 0] - scores[:, 1])
        if name not in OTHER_MODELS:
            row["spectral gap"] = np.max(scores[:, 5:] - scores[:, 2:4])
        yield (str(name),), {title: f"{value:.3f}" for title, value in row.items()}


def counts() -> Rows:
    """In how many of ten samples of 5,000 nodes, at SNR 3, `cluster` finds the number of groups."""
    for count in 2, 3, 5:
        chance = {k: count ** (1.0 - k) for k in DEGREES}
        model = planted(DEGREES, {k: u + (1 - u) * 0.2**0.5 for k, u in chance.items()}, count)
        found = [hj.cluster(model.sample(5_000, seed)[0]).num_groups for seed in range(10)]
        yield (count,), {"right": found.count(count)}


def known() -> Rows:
    """Accuracy on the other nodes, with a tenth of the labels known."""
    for name in datasets.REAL[:4] if datasets.FOLDER else []:
        labels = datasets.labels(name, h := datasets.load(name))
        told, began = np.random.default_rng(1).random(h.num_nodes) < 0.1, time.perf_counter()
        found = hj.cluster(h, known=dict(zip(h.node_names[told], labels[told], strict=True)))
        accuracy = f"{np.mean((found.labels == labels)[~told]):.3f}"
        yield (name,), {"accuracy": accuracy, "first call, s": time.perf_counter() - began}


def speed() -> Rows:
    """On 100,000 planted nodes."""
    model = planted_model(0.72, 0.49)
    h, _ = model.sample(100_000)
    blocks = {k: np.asarray(block, float) for k, block in model.blocks().items()}
    matrix = baselines.assembled_reduced_jacobian(edges_of(h), h.num_nodes, blocks)
    sweep, apply = sweep_for(h, model, None), jax.jit(lambda function, x: function(x))
    calls = {
        "sweep": partial(apply, sweep, start_for(h, sweep, None, 0)),
        "cluster": lambda: hj.cluster(h.with_weights(h.edge_weights), 2).labels,
        "ARPACK on J′": partial(arpack.eigs, matrix, 2, tol=1e-8),
    }
    for title, reduced in ("product with J", False), ("product with J′", True):
        op = hj.nonbacktracking.bp_operator(h, blocks, reduced)._padded()
        calls[title] = partial(apply, op, jax.numpy.ones(op.capacity))
    for call in calls.values():
        call()
    yield from (((title,), {"ms": 1e3 * each}) for title, each in median_times(**calls).items())


if __name__ == "__main__":
    tables = peers, threshold, counts, known, speed
    print_tables({each.__name__: each for each in tables}, sys.argv[1:])
