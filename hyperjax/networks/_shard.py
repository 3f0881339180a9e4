"""Spreading a network over devices."""

from dataclasses import replace
from typing import Any

import numpy as np
from jax.sharding import Mesh

from hyperjax._kernels import Devices, require_same, sides_on
from hyperjax._utilities import on_host, pad, refuse_tracers, to_device
from hyperjax.networks._hypergraph._hypergraph import Hypergraph
from hyperjax.networks._hypergraph._incidences import Incidences
from hyperjax.networks._multiplex._multiplex import Multiplex
from hyperjax.networks._multiplex._padded import Structure
from hyperjax.networks._parts import from_parts

_DIFFERENT = (
    "the processes gave different networks. Pass parts=True if each has its own edges. If all have "
    "the same data, build with nodes=: the order of a set of strings differs between processes"
)


def shard[N: (Hypergraph, Multiplex)](network: N, mesh: Mesh, *, parts: bool = False) -> N:
    """The same network, with its incidences or links spread over the devices of a mesh.

    Each device gets one run of the edges, or links, and all the nodes. Centralities, operators,
    belief propagation and their derivatives take the result as they take any network.

    Args:
        network: A hypergraph or a multiplex.
        mesh: A mesh of any shape and axis types. With several processes, each makes the same calls.
        parts: If true, `network` is a hypergraph with all the nodes, but only this process's own
            edges. The result has the edges of process 0, then those of process 1, and so on.

    >>> import jax
    >>> import hyperjax as hj
    >>> mesh = jax.make_mesh((jax.device_count(),), ("edges",))
    >>> hj.shard(hj.Hypergraph.from_edges([["a", "b", "c"], ["c", "d"]]), mesh).degrees.tolist()
    [1.0, 1.0, 2.0, 1.0]
    """
    if not isinstance(network, Hypergraph | Multiplex):
        raise TypeError(f"expected a Hypergraph or a Multiplex, but got {type(network).__name__}")
    refuse_tracers(network)
    devices = Devices.of(mesh)
    if np.ndim(network.edge_weights) != 1:
        raise ValueError("a batch of networks cannot be sharded: shard one, or vmap over the batch")
    if devices.span_processes and not parts:
        require_same(devices, _contents(network), _DIFFERENT)
    if isinstance(network, Multiplex):
        if parts:
            raise TypeError("only a hypergraph can come in parts: give each process every link")
        counts = network.num_nodes, network.num_layers
        links = Structure.of(network._columns, *counts, network.directed, devices)
        return replace(_movable(network), links=links)
    if parts and devices.span_processes:
        return from_parts(_movable(network), devices)

    Hypergraph._require(network)
    matrix, old = network._matrix, network.incidences
    nodes, edges = sides_on(devices, matrix)
    edges = replace(edges, hollow=not network._has_members.all())  # type: ignore[type-var]
    by_node = (pad(on_host(each)[: network.num_nodes], nodes.capacity) for each in old[2:])
    sharded = replace(_movable(network), incidences=Incidences(nodes, edges, *by_node))
    if devices.span_processes:  # this process's devices hold too little to rebuild the matrix
        sharded._of_structure("matrix", lambda: matrix)
    return sharded


def _contents(network: Hypergraph | Multiplex) -> list[np.ndarray]:
    """Return the arrays on which all processes must agree. Names play no part in a solve."""
    rest: list[Any]
    if isinstance(network, Multiplex):
        rest = [*network._columns, network.layer_weights, [network.num_nodes, network.directed]]
    else:
        rest = [network._matrix.indptr, network._matrix.indices, network.node_weights]
    return [*map(on_host, [network.edge_weights, *rest])]


def _movable[N: (Hypergraph, Multiplex)](network: N) -> N:
    """Return the network with weights that are tied to no device, and so work with any mesh."""
    names = "edge_weights", "layer_weights" if isinstance(network, Multiplex) else "node_weights"
    return network._reweighted(
        **{name: to_device(on_host(getattr(network, name))) for name in names}
    )
