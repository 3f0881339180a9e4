"""The largest problems: peak memory and time, each measured in a process of its own.

    python -m benchmarks.scale                        # all four rows: 100 and 10 million incidences
    python -m benchmarks.scale centrality --share 0.1 # a tenth of the size

The peak is that of the whole process, with Python, JAX and the two input columns in it.
"""

import argparse
import time

import numpy as np
import pandas as pd

import hyperjax as hj
from benchmarks.cold import in_fresh_process, peak_bytes
from hyperjax.clustering import adjusted_rand_index

SKEWS = {"even": 0.0, "heavy-tailed": 0.7}  # node i is drawn in proportion to i^−skew
_BLOCK = 2**20


def timed(row: dict, stage: str, call):
    wall, cpu = time.perf_counter(), time.process_time()
    value = call()
    row[f"{stage} wall s"] = time.perf_counter() - wall
    row[f"{stage} CPU s"] = time.process_time() - cpu
    row[f"{stage} peak GiB"] = peak_bytes() / 2**30
    return value


def columns(count: int, skew: float) -> tuple[np.ndarray, np.ndarray]:
    """Edges of 2 to 5 members and 10 incidences a node, in int64 as pandas would hold them."""
    rng, num_nodes = np.random.default_rng(0), count // 10
    sizes = rng.integers(2, 6, round(count / 3.5), np.int8)
    edges = np.repeat(np.arange(len(sizes)), sizes)
    nodes, shuffled = np.empty_like(edges), rng.permutation(num_nodes)
    for block in np.array_split(nodes, len(nodes) // _BLOCK + 1):
        block[:] = shuffled[(num_nodes * rng.random(len(block)) ** (1 / (1 - skew))).astype(int)]
    return nodes, edges


def centrality(count: int, skew: float, model: str = "linear") -> dict:
    row: dict = {}
    inputs = columns(count, skew)
    h = timed(row, "build", lambda: hj.Hypergraph.from_incidences(*inputs))
    result = timed(row, "solve", lambda: hj.centrality.node_edge(h, model))
    timed(row, "solve again", lambda: hj.centrality.node_edge(h, model).nodes.block_until_ready())
    return {"incidences": len(inputs[0]), **row, "steps": result.steps}


def cluster(count: int, skew: float, model: str = "") -> dict:
    """Four planted groups, whose number `hj.cluster` is not told."""
    row: dict = {}
    num_nodes = count // 10
    theta = np.random.default_rng(0).permutation(np.arange(10, num_nodes + 10) ** -skew)
    planted = hj.blockmodel.planted({2: 5, 3: 5}, {2: 0.7, 3: 0.6}, 4, theta=theta / theta.mean())
    h, labels = timed(row, "build", lambda: planted.sample(num_nodes, seed=0))
    found = timed(row, "solve", lambda: hj.cluster(h))
    agreement = adjusted_rand_index(labels, found.labels)
    return {"incidences": h.num_incidences, **row, "groups": found.num_groups, "ARI": agreement}


JOBS = {"centrality": (centrality, 100_000_000), "cluster": (cluster, 10_000_000)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", default=list(JOBS), help=" or ".join(JOBS))
    parser.add_argument("--share", type=float, default=1, help="of the full size")
    parser.add_argument("--degrees", choices=SKEWS, help="by default, both")
    parser.add_argument("--model", default="linear", help="the preset of node_edge")
    options = parser.parse_args()
    for name in options.jobs:
        (job, count), rows = JOBS[name], {}
        for degrees in [options.degrees] if options.degrees else SKEWS:
            arguments = int(count * options.share), SKEWS[degrees], options.model
            rows[degrees] = in_fresh_process(job, *arguments)
        table = pd.DataFrame(rows).to_string(float_format=lambda value: f"{value:,.2f}")
        print(f"\n{name}\n{table}", flush=True)


if __name__ == "__main__":
    main()
