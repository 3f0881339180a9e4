"""What a fresh process waits for: the import, each centrality's first call, and the compiler.

    python -m benchmarks.first [import calls compiling] [--bits 32|64] [--only NAME ...]

Each first call has a process of its own, which has imported hyperjax and built the network. Its
rival is told the converged answer, and stops as soon as it is as close to it as hyperjax is.
"""

import argparse
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial

import jax
import numpy as np

import hyperjax as hj
lazy from benchmarks import baselines, calls, datasets, methods, rivals
lazy from benchmarks.cold import in_fresh_process
lazy from benchmarks.every import seconds
lazy from benchmarks.timing import Rows, print_tables


def solve(network: object, method: str, **options: object) -> hj.centrality.Centrality:
    if method in ("linear", "log-exp", "max"):
        return hj.centrality.node_edge(network, method, **options)
    if method in ("H", "Z"):
        return hj.centrality.tensor(network, method, **options)
    if method in ("node_layer", "multirank"):
        return getattr(hj.centrality, method)(network, **options)
    return hj.centrality.eigenvector(getattr(hj.projection, method)(network), **options)


def first_call(build: Callable, method: str, bits: int) -> float:
    jax.config.update("jax_enable_x64", bits == 64)
    network, began = build(), time.perf_counter()
    jax.block_until_ready(solve(network, method))
    return time.perf_counter() - began


def builder(network: hj.Hypergraph | hj.Multiplex) -> Callable:
    """Return a call that builds the network again from plain arrays, in another process."""
    weights, nodes = np.asarray(network.edge_weights), range(network.num_nodes)
    if isinstance(network, hj.Hypergraph):
        columns = network.incidence_matrix().nonzero()
        return partial(hj.Hypergraph.from_incidences, *columns, weights, nodes)
    targets, sources, layers = network._columns
    links = np.column_stack([sources, targets, layers])
    return partial(hj.Multiplex.from_edges, links, weights, nodes, network.directed)


def cases(network: hj.Hypergraph | hj.Multiplex) -> Iterator[tuple[object, str, Callable | None]]:
    """Yield a network, a method, and a way to make the rival's call from ours."""
    if isinstance(network, hj.Multiplex):
        published = methods.published_node_layer
        yield network, "node_layer", lambda ours: published(network, methods.Solve(ours))
        yield network, "multirank", None
        assemblers = rivals.multiplex_assemblers(network)
    else:
        for preset, maps in baselines.PRESETS.items():
            yield network, preset, partial(calls.published, network, maps=maps)
        size = max(np.bincount(network.sizes).argmax(), 2)
        uniform = network.with_sizes(size, size).largest_component()
        for kind in "HZ":
            yield uniform, kind, partial(calls.power_iteration, uniform, kind=kind)
        assemblers = rivals.assemblers(network)
    for kind, assemble in assemblers.items():
        arpack = partial(methods.by_arpack, network, kind, assemble)
        yield network, kind, partial(calls.loosest, rival=arpack)


def first_calls(names: list[str], bits: int) -> Rows:
    ratios = []
    for name, whole in datasets.every_real(names):
        for network, method, rival in cases(whole):
            try:
                ours = in_fresh_process(first_call, builder(network), method, bits)
                theirs = seconds(rival(partial(solve, network, method))) if rival else np.nan
            except hj.ConvergenceError as error:
                print(f"{name}, {method}: {error}", file=sys.stderr)
                continue
            if method in baselines.PRESETS and network.num_incidences > 10_000:
                ratios.append(theirs / ours)
            row = {"ms": 1e3 * ours, "rival's ms": 1e3 * theirs, "ratio": theirs / ours}
            print(name, method, *(f"{value:.1f}" for value in row.values()), file=sys.stderr)
            yield (name, method), row
    if ratios:
        mean = statistics.geometric_mean(ratios)
        yield ("above 10,000 incidences", "node_edge's geometric mean"), {"ratio": mean}


def importing() -> Rows:
    code = (
        "from time import perf_counter as now; a = now(); import jax; b = now(); import hyperjax;"
        "print(b - a, now() - b)"
    )
    runs = [subprocess.check_output([sys.executable, "-c", code]).split() for _ in range(7)]
    theirs, ours = 1e3 * np.median(np.array(runs, float), 0)
    yield ("import hyperjax",), {"ms": ours, "import jax, ms": theirs, "ratio": theirs / ours}


def compile_time(preset: str, gradient: bool, bits: int) -> float:
    """Return the seconds to trace, lower and compile `node_edge` on 100,000 incidences."""
    jax.config.update("jax_enable_x64", bits == 64)
    h = hj.Hypergraph.from_incidences(*datasets.random_columns(10_000, 30_000, 0.7))

    def score(weights: jax.Array, h: hj.Hypergraph) -> jax.Array:
        return hj.centrality.node_edge(h.with_weights(weights), preset).nodes[0]

    began = time.perf_counter()
    jax.jit(jax.grad(score) if gradient else score).lower(h.edge_weights, h).compile()
    return time.perf_counter() - began


def compiling(bits: int) -> Rows:
    for preset in baselines.PRESETS:
        time_of = partial(in_fresh_process, compile_time, preset)
        yield (preset,), {"value, s": time_of(False, bits), "gradient, s": time_of(True, bits)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("tables", nargs="*", metavar="TABLE", help="import, calls or compiling")
    parser.add_argument("--bits", type=int, default=32, choices=[32, 64])
    parser.add_argument("--only", nargs="+", default=[], metavar="NAME", help="of the data sets")
    given = parser.parse_args()
    jax.config.update("jax_enable_x64", given.bits == 64)
    tables = {
        "import": importing,
        "calls": partial(first_calls, given.only, given.bits),
        "compiling": partial(compiling, given.bits),
    }
    print_tables(tables, given.tables, "%.2f")


if __name__ == "__main__":
    main()
