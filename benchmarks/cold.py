"""The peak of memory, which only a fresh process can show.

python -m benchmarks.cold
"""

import multiprocessing
import resource
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import hyperjax as hj
lazy from benchmarks import datasets


def in_fresh_process(function: Callable, *args: object) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(function, *args).result()


def peak_bytes() -> int:
    """Of this process so far. macOS counts bytes, and Linux KiB."""
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit


def bytes_per_incidence(preset: str, skew: float) -> float:
    """The whole process's peak: Python, JAX, the input, building and solving, in float32."""
    h = hj.Hypergraph.from_incidences(*datasets.random_columns(1_000_000, 2_860_000, skew))
    hj.centrality.node_edge(h, preset)
    return peak_bytes() / h.num_incidences


def main() -> None:
    print("Peak bytes per incidence, at ten million:")
    for preset, skew in (("linear", 0.7), ("log-exp", 0.7), ("max", 0.7), ("linear", 0.0)):
        print(f"  {preset}, skew {skew}: {in_fresh_process(bytes_per_incidence, preset, skew):.0f}")


if __name__ == "__main__":
    main()
