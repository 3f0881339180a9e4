"""Rank one hypergraph with two processes, each of which reads only its own file of edges.

    python examples/distributed.py

Both run on this machine, with two CPU devices each, and talk over 127.0.0.1. On a cluster the
scheduler starts the processes, and `jax.distributed.initialize()` takes the place of `connect`.
"""

import os
import socket
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import jax
import numpy as np
from jaxlib import _jax

import hyperjax as hj

NUM_PROCESSES, NUM_NODES, LOOPBACK = 2, 2_000, "127.0.0.1"


def rank(folder: Path) -> None:
    """What every process does. They all make the same calls, and only one prints."""
    path = folder / f"part-{jax.process_index()}.txt"
    part = hj.read_hypergraph(path, nodetype=int, nodes=range(NUM_NODES))
    mesh = jax.make_mesh((jax.device_count(),), ("edges",))
    h = hj.shard(part, mesh, parts=True)

    result = hj.centrality.node_edge(h)
    leader = int(np.argmax(result.nodes))

    def score(weights: jax.Array, h: hj.Hypergraph) -> jax.Array:
        return hj.centrality.node_edge(h.with_weights(weights)).nodes[leader]

    gradient = np.asarray(jax.jit(jax.grad(score))(h.edge_weights, h))
    if jax.process_index() == 0:
        print(f"{h} on {mesh.size} devices; this process read {part.num_edges:,} edges")
        print(result)
        print(f"Edge {gradient.argmax()} does the most for node {leader}")


def connect(port: int, process: int, patience: int = 60) -> None:
    """Join the other processes. If one is silent for `patience` seconds, the rest stop."""
    jax.config.update("jax_platforms", "cpu")
    jax.config.update("jax_num_cpu_devices", 2)
    # JAX has no setting for gloo's address, and would listen on that of the machine's name.
    _jax.make_gloo_tcp_collectives = partial(_jax.make_gloo_tcp_collectives, hostname=LOOPBACK)
    jax.distributed.initialize(
        coordinator_address=f"{LOOPBACK}:{port}",
        coordinator_bind_address=f"{LOOPBACK}:{port}",
        num_processes=NUM_PROCESSES,
        process_id=process,
        cluster_detection_method="deactivate",
        initialization_timeout=120,
        heartbeat_timeout_seconds=patience,
        shutdown_timeout_seconds=patience,
    )


def start(*arguments: str | Path, **options: object) -> list[subprocess.Popen]:
    """Run Python with these arguments, and then a port and a number, once for each process."""
    with socket.create_server((LOOPBACK, 0)) as free:
        port = free.getsockname()[1]
    direct = {name: value for name, value in os.environ.items() if "_proxy" not in name.lower()}
    return [
        subprocess.Popen([sys.executable, *arguments, str(port), str(k)], env=direct, **options)
        for k in range(NUM_PROCESSES)
    ]


def main() -> int:
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        for k in range(NUM_PROCESSES):
            edges = (NUM_NODES * rng.random((5_001 + 1_000 * k, 3)) ** 2).astype(int)
            np.savetxt(Path(folder, f"part-{k}.txt"), edges, "%d", ",")
        codes = [process.wait() for process in start(__file__, folder)]
    return int(any(codes))


if __name__ == "__main__":
    if len(sys.argv) == 1:
        sys.exit(main())
    connect(int(sys.argv[2]), int(sys.argv[3]))
    rank(Path(sys.argv[1]))
