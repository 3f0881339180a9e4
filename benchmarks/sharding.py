"""What one device holds, as a hypergraph is spread over more.

    python -m benchmarks.sharding

It compiles for CPU devices and runs no solve. Sizes are in float32, and come from XLA's analysis.
"""

import jax
import numpy as np

import hyperjax as hj
from hyperjax.clustering._propagation._belief_propagation import Propagation, start_for, sweep_for
from hyperjax.solvers._driver import drive
from hyperjax.solvers._fixed_point._iteration import Iteration

NUM_EDGES, SIZE = 1_000_003, 4


def held(function, *args):
    """In bytes, on each device: the arguments, the results and the working memory."""
    used = jax.jit(function).lower(*args).compile().memory_analysis()
    return used.argument_size_in_bytes + used.output_size_in_bytes + used.temp_size_in_bytes


def tables(h):
    return sum(leaf.addressable_shards[0].data.nbytes for leaf in jax.tree.leaves(h.incidences))


def gradient(weights, h):
    return jax.grad(lambda w: hj.centrality.node_edge(h.with_weights(w)).nodes[0])(weights)


def propagation(h):
    sweep = sweep_for(h, hj.blockmodel.planted({SIZE: 5}, {SIZE: 0.5}), None)
    problem = Propagation(sweep, start_for(h, sweep, np.arange(h.num_nodes) % 2, 0))
    solver = Iteration(problem, np.float32(1e-4), np.int32(100))
    return held(lambda solver: drive(solver)[1], solver)


def main():
    jax.config.update("jax_num_cpu_devices", 8)
    print("| nodes | devices | MB: tables | `node_edge` | its gradient | belief propagation |")
    for num_nodes, counts in (10_000, (1, 2, 4, 8)), (1_000_000, (8,)):
        steps = np.random.default_rng(0).integers(1, num_nodes // SIZE, (NUM_EDGES, SIZE))
        first = np.random.default_rng(1).integers(0, num_nodes, (NUM_EDGES, 1))
        whole = hj.Hypergraph.from_edges(
            (first + steps.cumsum(1)) % num_nodes, None, range(num_nodes)
        )
        for count in counts:
            mesh = jax.make_mesh((count,), ("edges",), devices=jax.devices()[:count])
            h = hj.shard(whole, mesh) if count > 1 else whole
            sizes = (
                tables(h),
                held(lambda h: hj.centrality.node_edge(h).nodes, h),
                held(gradient, h.edge_weights, h),
                propagation(h),
            )
            cells = [f"{num_nodes:,}", str(count), *(f"{size / 1e6:.1f}" for size in sizes)]
            print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
