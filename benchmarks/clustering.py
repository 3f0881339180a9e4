"""The yardstick of the clusterings: every method and its rivals, on labelled and planted data.

    python -m benchmarks.clustering [TABLE ...] [--sets NAME ...] [--seeds N]

A score is an adjusted Rand index on the nodes that have a label and share an edge, as a mean over
the seeds. A method that takes a number of groups is given the true one, unless it is called open.
"""

import argparse
import contextlib
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial

import jax
import numpy as np
import pandas as pd
import scipy.sparse as sp
import scipy.sparse.linalg as arpack

import hyperjax as hj
from benchmarks import baselines, labelled, planted
from benchmarks.datasets import edges_of
from benchmarks.inputs import Inputs
from benchmarks.planted import NEAR_THRESHOLD, OTHER_MODELS
from benchmarks.spectra import DEGREES, planted_model, told_the_parameters
from benchmarks.timing import Rows, median_times, print_tables
from hyperjax import clustering
from hyperjax.clustering import adjusted_rand_index
from hyperjax.clustering._propagation._belief_propagation import start_for, sweep_for

PEER_SECONDS, PEER_NODES = 10, 10_000  # XGI and HyperNetX get no more than this
SLOW_SECONDS = 10  # a method that takes longer gets only one seed
options = argparse.Namespace(sets=None, seeds=3)


def leiden(h: hj.Hypergraph, count: int, seed: int = 0) -> np.ndarray:
    """On the clique projection, with igraph's default of two iterations."""
    import igraph

    random.seed(seed)
    matrix = h.incidence_matrix()
    pairs = sp.triu((matrix * np.asarray(h.edge_weights)) @ matrix.T, 1)
    graph = igraph.Graph(h.num_nodes, np.column_stack([pairs.row, pairs.col]))
    return np.array(graph.community_leiden("modularity", pairs.data).membership)


def spectral(h: hj.Hypergraph, count: int, seed: int = 0) -> np.ndarray:
    return baselines.regularised_spectral(h.incidence_matrix().astype(float), count, seed)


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


MAIN = {
    "cluster": hj.cluster,
    "cluster, open": lambda h, count, seed: hj.cluster(h, seed=seed),
    "spectral": spectral,
    "Leiden": leiden,
}
SPECTRAL = {
    "bethe_hessian": clustering.bethe_hessian,
    "bp_spectral": clustering.bp_spectral,
    "nb_spectral": clustering.nb_spectral,
}
LOUVAINS = {
    "louvain": lambda h, count, seed: clustering.louvain(h, seed=seed),
    "clique_louvain": lambda h, count, seed: clustering.clique_louvain(h, seed=seed),
}

type Sets = Iterator[tuple[str, hj.Hypergraph, np.ndarray]]  # a label of −1 is not scored


def chosen(names: list[str]) -> list[str]:
    return [name for name in names if name in (options.sets or names)]


def loaded(names: list[str]) -> Sets:
    for name in chosen(names):
        data = labelled.load(name)
        h = hj.Hypergraph.from_edges(data.edges, nodes=range(len(data.labels)))
        yield name, h, np.where(data.scored, data.labels, -1)


def sampled() -> Sets:
    makers = {name: partial(model.sample, 5_000) for name, model in planted.CLEAR.items()} | {
        "50 groups": partial(planted.many_groups, 50),
        "200 groups": partial(planted.many_groups, 200),
        "ring of cliques": partial(planted.ring_of_cliques, 20, 5),
        "few large edges": partial(planted.few_large_edges, 4_000),
        "Pareto weights": partial(planted.pareto_weights, 2_000),
    }
    for name in chosen([*makers]):
        h, labels = makers[name]()
        yield name, h, np.where(np.asarray(h.degrees) > 0, labels, -1)


def scored(method: Callable, h: hj.Hypergraph, labels: np.ndarray) -> dict[str, float]:
    """The mean score, the seconds of the first call on this data, and those of the quickest."""
    kept, scores, times = labels >= 0, [], []
    for seed in range(options.seeds):
        afresh, began = h.with_weights(h.edge_weights), time.perf_counter()
        found = method(afresh, len(np.unique(labels[kept])), seed=seed)
        times.append(time.perf_counter() - began)
        scores.append(adjusted_rand_index(labels[kept], getattr(found, "labels", found)[kept]))
        if times[-1] > SLOW_SECONDS:
            break
    return {"score": np.mean(scores), "first": times[0], "warm": min(times)}


def with_mean(rows: Rows, mean: Callable = np.mean) -> Rows:
    table = dict(rows)
    yield from table.items()
    yield ("mean",), pd.DataFrame(table.values()).apply(mean).to_dict()


def compared(methods: dict[str, Callable], sets: Sets) -> Rows:
    for name, h, labels in sets:
        results = {title: scored(method, h, labels) for title, method in methods.items()}
        parts = "score", "first", "warm"
        yield (name,), {(part, title): results[title][part] for part in parts for title in methods}


def every_set() -> Sets:
    yield from loaded(labelled.real() + labelled.derived())
    yield from sampled()


def known(names: list[str]) -> Rows:
    """Accuracy on the other nodes, with a tenth of the labels known."""
    for name, h, labels in loaded(names):
        data, runs = labelled.load(name), []
        for seed in range(options.seeds):
            told, began = data.tenth(seed), time.perf_counter()
            found = hj.cluster(h, known=pd.Series(told)[told >= 0], seed=seed).labels
            seconds, hidden = time.perf_counter() - began, (labels >= 0) & (told < 0)
            both = found, baselines.label_spreading(data.incidence, told)
            runs.append([*(np.mean((each == labels)[hidden]) for each in both), seconds])
        yield (name,), dict(zip(["cluster", "spreading", "s"], np.mean(runs, 0), strict=True))


def noise() -> Rows:
    """Count the Chung–Lu hypergraphs, of 20, in which each method detects groups."""
    methods = {"cluster": hj.cluster, "cluster, 2": partial(hj.cluster, num_groups=2)}
    methods |= {"bethe_hessian": clustering.bethe_hessian, "louvain": clustering.louvain}
    for nodes, edges, decay in (2000, 2000, 2), (2000, 1000, 0), (500, 1500, 2), (5000, 4000, 3):
        samples = [planted.chung_lu(nodes, edges, seed, decay) for seed in range(100, 120)]
        row = {title: sum(call(h).detected for h in samples) for title, call in methods.items()}
        yield (f"{nodes} nodes, {edges} edges, sizes as k^-{decay}",), row


def in_a_fresh_process(name: str, call: str, **environment: str) -> float:
    """The seconds to start Python, import, read a set, build and cluster."""
    code = f"from benchmarks import baselines, labelled; d = labelled.load({name!r}); {call}"
    began = time.perf_counter()
    subprocess.run([sys.executable, "-c", code], check=True, env=os.environ | environment)
    return time.perf_counter() - began


def fresh(installed: bool) -> Rows:
    """`cluster`'s time over regularised spectral's. If just `installed`, numba has no cache."""
    ours = "import hyperjax as hj; hj.cluster(hj.Hypergraph.from_edges(d.edges), {})"
    for name in chosen(labelled.real()):
        count = labelled.load(name).count
        rival = in_a_fresh_process(name, f"baselines.regularised_spectral(d.incidence, {count})")
        row = {"spectral, s": rival}
        for title, argument in ("given", count), ("open", None):
            with tempfile.TemporaryDirectory() as empty:
                environment = {"NUMBA_CACHE_DIR": empty} if installed else {}
                row[title] = in_a_fresh_process(name, ours.format(argument), **environment) / rival
        yield (name,), row


def geometric_mean(values: pd.Series) -> float:
    return np.exp(np.log(values).mean())


def million() -> Rows:
    """Warm seconds at a million incidences."""
    makers = {
        "2 groups": lambda: Inputs(10**6, False, 0, None).sample,
        "2 groups, heavy tails": lambda: Inputs(10**6, True, 0, None).sample,
    }
    for count in 4, 20:
        model = hj.blockmodel.planted(DEGREES, {2: 0.7, 3: 0.6}, count)
        makers[f"{count} groups"] = partial(model.sample, 10**5)
    hj.cluster(planted.many_groups(200)[0])  # this loads everything
    for name in chosen([*makers]):
        h, labels = makers[name]()
        methods = {title: MAIN[title] for title in ("cluster", "cluster, open", "Leiden")}
        yield (name,), {title: scored(call, h, labels)["warm"] for title, call in methods.items()}


@contextlib.contextmanager
def limited() -> Iterator[None]:
    def stop(*_: object) -> None:
        raise TimeoutError

    signal.signal(signal.SIGALRM, stop)
    signal.alarm(PEER_SECONDS)
    with contextlib.suppress(TimeoutError), warnings.catch_warnings(action="ignore"):
        yield
    signal.alarm(0)


def peers() -> Rows:
    """XGI's and HyperNetX's clusterings, where they finish in time."""
    import hypernetx  # noqa: F401 (so that no call is timed with its import)
    import xgi  # noqa: F401

    for name, h, labels in every_set():
        row, kept = {}, labels >= 0
        for peer in (xgi_spectral, hypernetx_kumar) if h.num_nodes <= PEER_NODES else ():
            with limited():
                found = peer(h, len(np.unique(labels[kept])))
                row[peer.__name__] = adjusted_rand_index(labels[kept], found[kept])
        yield (name,), row


def threshold() -> Rows:
    """Means over three samples of 20,000 nodes, and the largest shortfall from the told method."""
    for name, model in (NEAR_THRESHOLD | OTHER_MODELS).items():
        runs = []
        for h, labels in (model.sample(20_000, seed) for seed in range(100, 103)):
            found = [clustering.belief_propagation(h, model), hj.cluster(h, model.num_groups)]
            found += [method(h, 2) for method in SPECTRAL.values() if name not in OTHER_MODELS]
            runs.append([adjusted_rand_index(labels, each.labels) for each in found])
            runs[-1] += [] if name in OTHER_MODELS else [told_the_parameters(model, h, labels)]
        titles, scores = ["told BP", "cluster", *SPECTRAL, "told BH"], np.array(runs)
        row = dict(zip(titles, scores.mean(0), strict=False))
        row["cluster's gap"] = np.max(scores[:, 0] - scores[:, 1])
        if name not in OTHER_MODELS:
            row["spectral gap"] = np.max(scores[:, 5:] - scores[:, 2:4])
        yield (name,), {title: f"{value:.3f}" for title, value in row.items()}


def counts() -> Rows:
    """In how many of ten samples of 5,000 nodes, at SNR 3, `cluster` finds the number of groups."""
    for count in 2, 3, 5:
        chance = {k: count ** (1.0 - k) for k in DEGREES}
        model = hj.blockmodel.planted(
            DEGREES, {k: u + (1 - u) * 0.2**0.5 for k, u in chance.items()}, count
        )
        found = [hj.cluster(model.sample(5_000, seed)[0]).num_groups for seed in range(10)]
        yield (count,), {"right": found.count(count)}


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


TABLES = {
    "real": lambda: with_mean(compared(MAIN, loaded(labelled.real()))),
    "derived": lambda: with_mean(compared(MAIN, loaded(labelled.derived()))),
    "planted": lambda: compared(MAIN, sampled()),
    "others": lambda: compared(SPECTRAL | LOUVAINS, every_set()),
    "known": lambda: with_mean(known(labelled.real())),
    "known-derived": lambda: with_mean(known(labelled.derived())),
    "fresh": lambda: with_mean(fresh(installed=False), geometric_mean),
    "installed": lambda: with_mean(fresh(installed=True), geometric_mean),
} | {each.__name__: each for each in (million, noise, threshold, counts, peers, speed)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", choices=TABLES)
    parser.add_argument("--sets", nargs="+")
    parser.add_argument("--seeds", type=int, default=options.seeds)
    print_tables(TABLES, parser.parse_args(namespace=options).tables, "%.3f")
