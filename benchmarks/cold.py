"""What only a fresh process can show: the time of the first call, and the peak of memory.

python -m benchmarks.cold [NAME ...]
"""

import multiprocessing
import resource
import statistics
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import jax
import numpy as np

import hyperjax as hj
from benchmarks import datasets


def in_fresh_process(function: Callable, *args: object) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(function, *args).result()


def peak_bytes() -> int:
    """Of this process so far. macOS counts bytes, and Linux KiB."""
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit


def first_call(name: str, what: str) -> float:
    """Seconds under x64, compilation included, for a preset or for a plain JAX loop."""
    jax.config.update("jax_enable_x64", True)
    h = datasets.load(name)
    matrix = h.incidence_matrix().tocoo()
    arrays = jax.device_put((np.ones(h.num_nodes), matrix.row, matrix.col))

    @jax.jit
    def loop(x: jax.Array, nodes: jax.Array, edges: jax.Array) -> jax.Array:
        def product(_: int, x: jax.Array) -> jax.Array:
            y = jax.ops.segment_sum(x[nodes], edges, h.num_edges)
            x = jax.ops.segment_sum(y[edges], nodes, h.num_nodes)
            return x / x.sum()

        return jax.lax.fori_loop(0, 20, product, x)

    calls = {
        "loop": lambda: loop(*arrays),
        "closed over": jax.jit(lambda: hj.centrality.node_edge(h).nodes),
    }
    call = calls.get(what, lambda: hj.centrality.node_edge(h, what))
    start = time.perf_counter()
    jax.block_until_ready(call())
    return time.perf_counter() - start


def bytes_per_incidence(preset: str, skew: float) -> float:
    """The whole process's peak: Python, JAX, the input, building and solving, in float32."""
    h = hj.Hypergraph.from_incidences(*datasets.random_columns(1_000_000, 2_860_000, skew))
    hj.centrality.node_edge(h, preset)
    return peak_bytes() / h.num_incidences


def main() -> None:
    print(f"jax {jax.__version__}. First call, and its ratio to a first jitted loop of H(Hᵀx):")
    for name in sys.argv[1:] or datasets.available():
        kinds = "loop", "linear", "log-exp", "closed over"
        runs = [[in_fresh_process(first_call, name, what) for what in kinds] for _ in range(3)]
        loop, *ours = map(statistics.median, zip(*runs, strict=True))
        cells = (f"{k} {t:.2f} s ({t / loop:.1f})" for k, t in zip(kinds[1:], ours, strict=True))
        print(f"  {name:28} loop {loop:.2f} s,", ", ".join(cells), flush=True)
    print("Peak bytes per incidence, at ten million:")
    for preset, skew in (("linear", 0.7), ("log-exp", 0.7), ("max", 0.7), ("linear", 0.0)):
        print(f"  {preset}, skew {skew}: {in_fresh_process(bytes_per_incidence, preset, skew):.0f}")


if __name__ == "__main__":
    main()
