"""Warm times of node_layer, tensor and eigenvector under x64, beside their alternatives.

    python -m benchmarks.methods [node_layer tensor xgi flattenings multiplexes layers]

hyperjax runs with its defaults, through its public call. Each alternative is told the converged
answer, and stops at the first step, or the loosest tolerance, that puts its node scores as close to
it as hyperjax's are.
"""

import itertools
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial

import jax
import numpy as np

import hyperjax as hj
from benchmarks import baselines, datasets, rivals
from benchmarks.timing import Rows, median_times, print_tables

MULTIPLEXES = {  # nodes, layers, links, skew, directed
    "even, 10 layers": (100_000, 10, 1_000_000, 0.0, False),
    "heavy, 10 layers": (100_000, 10, 1_000_000, 0.6, False),
    "heavy, 40 layers": (10_000, 40, 100_000, 0.6, False),
    "even, directed": (50_000, 20, 1_000_000, 0.0, True),
    "heavy, directed": (200_000, 5, 1_000_000, 0.6, True),
}
UNIFORM = {  # nodes, edges, size, skew
    "even, size 3": (20_000, 200_000, 3, 0.0),
    "heavy, size 3": (50_000, 300_000, 3, 0.6),
    "heavy, size 5": (2_000, 20_000, 5, 0.5),
}


class Solve:
    """A call, its converged node scores, and how far from those it stops by default."""

    def __init__(self, call: Callable) -> None:
        self.call, self.result = call, call()
        with jax.enable_x64(True):
            self.exact = np.asarray(call(tol=1e-13, throw=False).nodes)
        # Closer than this, the converged answer's own error would count.
        self.error = max(abs(np.asarray(self.result.nodes) - self.exact).sum(), 1e-11)

    def reached_by(self, x: np.ndarray) -> bool:
        return abs(x / x.sum() - self.exact[: len(x)]).sum() <= self.error

    def loosest(self, rival: Callable[[float], np.ndarray]) -> Callable:
        """The rival, at the loosest tolerance that brings it as close."""
        tols = 0.1 ** np.arange(2, 17)
        return partial(rival, next((tol for tol in tols if self.reached_by(rival(tol))), 0))

    def against(self, rival: Callable) -> dict:
        times = median_times(ours=self.call, rival=rival)
        row = {"steps": self.result.steps, "error": f"{self.error:.0e}", "ms": 1e3 * times["ours"]}
        return row | {"ratio": times["rival"] / times["ours"]}


def multiplexes() -> Iterator[tuple[str, hj.Multiplex]]:
    if datasets.FOLDER:
        yield "eu-air", datasets.read_multiplex("eu-air")
    yield from ((name, datasets.random_multiplex(*each)) for name, each in MULTIPLEXES.items())


def uniform_hypergraphs() -> Iterator[tuple[str, hj.Hypergraph]]:
    for name, size in (
        ("contact-high-school-classes", 3),
        ("tags-ask-ubuntu", 3),
        ("tags-math-sx", 4),
    ):
        if datasets.FOLDER:
            yield f"{name}, {size}-subsets", datasets.load(name).subsets(size).largest_component()
    yield from ((name, datasets.random_uniform(*each)) for name, each in UNIFORM.items())


def node_layer() -> Rows:
    for name, m in multiplexes():
        solve = Solve(partial(hj.centrality.node_layer, m))
        yield (name,), solve.against(published_node_layer(m, solve))


def published_node_layer(m: hj.Multiplex, solve: Solve) -> Callable:
    iterate = partial(baselines.node_layer_iteration, *rivals.arcs(m), 2.0, 2.1)
    # Its steps shrink by less than a half, so these tolerances can stop it at any of them.
    tols = solve.error * 2.0 ** np.arange(6, -12, -0.5)
    return partial(iterate, next(tol for tol in tols if solve.reached_by(iterate(tol)[0])))


def tensor() -> Rows:
    for (name, h), kind in itertools.product(uniform_hypergraphs(), "HZ"):
        solve = Solve(partial(hj.centrality.tensor, h, kind))
        steps, rival = power_iteration(h, solve, kind)
        row = {"incidences": h.num_incidences, "rival's steps": steps}
        yield (name, kind), row | solve.against(rival)


def power_iteration(h: hj.Hypergraph, solve: Solve, kind: str) -> tuple[int, Callable]:
    """The steps that it needs, and a call that takes them."""
    members = h.incidence_matrix().tocsc().indices.reshape(h.num_edges, -1).T
    members, p = members.astype(np.int64, order="C"), 2 if kind == "Z" else len(members)
    iterates = partial(rivals.tensor_iterates, members, np.ones(h.num_edges), p)
    steps = next(k for k, x in enumerate(iterates(), 1) if solve.reached_by(x) or k == 5000)
    return steps, lambda: next(itertools.islice(iterates(), steps - 1, None))


def xgi() -> Rows:
    """XGI's iterations do not all reach the answer, so each is timed for a tolerance of 1e-6."""
    import xgi

    for name, h in uniform_hypergraphs():
        if h.num_incidences > 150_000:
            continue
        peer = xgi.Hypergraph()
        peer.add_nodes_from(h.node_names)
        peer.add_edges_from([list(h.members(edge)) for edge in h.edge_names])
        for kind, method in (
            ("H", xgi.uniform_h_eigenvector_centrality),
            ("H", xgi.h_eigenvector_centrality),
            ("Z", xgi.z_eigenvector_centrality),
        ):
            solve, began = Solve(partial(hj.centrality.tensor, h, kind)), time.perf_counter()
            with warnings.catch_warnings(action="ignore"):
                scores = method(peer)
            seconds = time.perf_counter() - began
            error = abs(np.array([scores[node] for node in h.node_names]) - solve.exact).sum()
            ours = median_times(ours=solve.call)["ours"]
            yield (
                (name, method.__name__),
                {"ms": 1e3 * ours, "ratio": seconds / ours, "XGI's error": f"{error:.0e}"},
            )


def eigenvector(network: object, kind: str, **options: object) -> hj.centrality.Centrality:
    return hj.centrality.eigenvector(getattr(hj.projection, kind)(network), **options)


def by_arpack(network: object, kind: str, assemble: Callable, tol: float) -> np.ndarray:
    vector = rivals.arpack(assemble(), not getattr(network, "directed", False), tol)
    count = network.num_nodes
    return vector.reshape(-1, count).sum(0) if kind == "supra" else vector[:count]


def against_arpack(network: object, kind: str, assemble: Callable) -> dict:
    def call(network: object = network, **options: object) -> hj.centrality.Centrality:
        return eigenvector(network, kind, **options)

    solve = Solve(call)
    row = solve.against(solve.loosest(partial(by_arpack, network, kind, assemble)))
    fresh = median_times(fresh=lambda: call(network.with_weights(network.edge_weights)))["fresh"]
    return row | {"with new weights": row["ratio"] * row["ms"] / (1e3 * fresh)}


def flattenings() -> Rows:
    for name in datasets.available():
        if (h := datasets.load(name)).num_incidences > 100_000:
            for kind, assemble in rivals.assemblers(h).items():
                yield (name, kind), against_arpack(h, kind, assemble)


def flattened_multiplexes() -> Rows:
    for name, m in multiplexes():
        for kind, assemble in rivals.multiplex_assemblers(m).items():
            yield (name, kind), against_arpack(m, kind, assemble)


def layers() -> Rows:
    """Supra-adjacency on 2,000 nodes, with 1,000 links in each layer."""
    for count in 10, 100, 1000:
        m = datasets.random_multiplex(2_000, count, 1_000 * count, 0.3, False)

        def call(m: hj.Multiplex = m) -> hj.centrality.Centrality:
            return hj.centrality.eigenvector(hj.projection.supra(m))

        memory = jax.jit(call).lower(m).compile().memory_analysis()
        held = sum(leaf.nbytes for leaf in jax.tree.leaves(m))
        yield (
            (count,),
            {
                "steps": call().steps,
                "ms": 1e3 * median_times(ours=call)["ours"],
                "MB": (held + memory.temp_size_in_bytes) / 1e6,
            },
        )


TABLES = {
    "node_layer": node_layer,
    "tensor": tensor,
    "xgi": xgi,
    "flattenings": flattenings,
    "multiplexes": flattened_multiplexes,
    "layers": layers,
}

if __name__ == "__main__":
    jax.config.update("jax_enable_x64", True)
    print_tables(TABLES, sys.argv[1:])
