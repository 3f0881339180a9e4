"""One sharded hypergraph, from the part of its edges that each process has read."""

import json
from dataclasses import replace

import jax
import numpy as np
lazy import scipy.sparse as sp

from hyperjax._kernels import Devices, broadcast, check_count, in_turn, require_same, summed
from hyperjax._utilities import default_float, on_host, pad, to_device
from hyperjax.networks._attributes._attributes import NO_ATTRIBUTES
from hyperjax.networks._hypergraph._hypergraph import Hypergraph
from hyperjax.networks._hypergraph._incidences import Incidences
from hyperjax.networks._hypergraph._padded import components_on_device
from hyperjax.networks._names import Names, encode


def from_parts(part: Hypergraph, devices: Devices) -> Hypergraph:
    """Return the sharded hypergraph that has the edges of every process's `part`.

    Every check uses facts that all the processes share, so all raise together and none is left
    waiting.
    """
    _check_nodes(part, devices)
    names = _edge_names(part, devices)
    weights = np.concatenate([*in_turn(devices, np.asarray(part.edge_weights, default_float()))])
    sizes = [*in_turn(devices, np.diff(part._matrix.indptr).astype(np.int32))]
    if not any(each.any() for each in sizes):
        raise ValueError("no part has an edge with a member, so there is nothing to compute")
    nodes, edges = devices.sides(_blocks(part._matrix, sizes, devices))
    edges = replace(edges, hollow=not all(each.all() for each in sizes))  # type: ignore[type-var]
    degrees = summed(devices, np.bincount(part._matrix.indices, minlength=part.num_nodes))
    counts = pad(degrees, nodes.capacity, np.int32)
    sides = Incidences(nodes, edges, counts, counts)  # `counts` stands in for the components
    ones = pad(np.ones(len(names)), edges.capacity, np.float32, edges.sharding)
    labels = components_on_device(sides, np.ones(nodes.capacity, np.float32), ones, np.True_)
    sides = sides._replace(components=to_device(on_host(labels)))
    return Hypergraph(sides, to_device(weights), part.node_weights, part.node_names, names)


def _blocks(
    matrix: sp.csc_array, by_part: list[np.ndarray], devices: Devices
) -> dict[int, sp.csc_array]:
    """Return the incidence matrix's columns for each of this process's devices.

    `by_part` has the edges' sizes in each process. Columns that another process read are sent over.
    """
    firsts = np.cumsum([0, *map(len, by_part)])
    block = devices.block(int(firsts[-1]))
    padding = block * devices.count - firsts[-1]
    sizes = np.pad(np.concatenate(by_part), (0, padding)).reshape(-1, block)
    check_count(int(sizes.sum(1, np.int64).max()), "incidences on one device")
    blocks, here = {}, jax.process_index()
    for k, holder in enumerate(devices.processes):
        pieces = []
        cuts = np.clip([k * block, (k + 1) * block], firsts[:-1, None], firsts[1:, None])
        for reader in np.flatnonzero(cuts[:, 0] < cuts[:, 1]).tolist():
            start, stop = matrix.indptr[cuts[reader] - firsts[reader]] if reader == here else (0, 0)
            members = matrix.indices[start:stop].astype(np.int32, copy=False)
            pieces.append(members if reader == holder else broadcast(members, reader))
        if holder == here:
            members = np.concatenate([np.zeros(0, np.int32), *pieces])
            starts = np.concatenate([[0], np.cumsum(sizes[k])], dtype=np.int32)
            entries = np.ones(len(members), bool), members, starts
            blocks[k] = sp.csc_array(entries, shape=(matrix.shape[0], block))
    return blocks


def _check_nodes(part: Hypergraph, devices: Devices) -> None:
    names = np.asarray(part.node_names)
    if names.dtype == object:
        names = np.frombuffer(repr(names.tolist()).encode(), np.uint8)
    same = "the parts must all have the same"
    remedy = "pass the same nodes= in every process"
    require_same(devices, [names], f"{same} nodes, in the same order: {remedy}")
    require_same(devices, [np.asarray(part.node_weights)], f"{same} node weights")


def _edge_names(part: Hypergraph, devices: Devices) -> Names:
    """Return the names of all the parts' edges. If each part counts from 0, number them afresh."""
    own = np.asarray(part.edge_names)
    numbered = own.dtype != object and np.array_equal(own, np.arange(len(own)))
    plain = own.dtype != object or {*map(type, own)} <= {int, str}
    facts = np.array(
        [len(own), not numbered, own.dtype == object, not plain, part._attributes != NO_ATTRIBUTES]
    )
    count, named, objects, unsendable, attributes = summed(devices, facts).tolist()
    if attributes:
        raise ValueError("parts cannot carry attributes: pass part.without_attributes()")
    if unsendable:
        raise TypeError("the parts' edges must be named by integers or strings, or not at all")
    if not named:
        return Names(np.arange(count))
    if objects:
        texts = in_turn(devices, np.frombuffer(json.dumps(own.tolist()).encode(), np.uint8))
        given = [name for text in texts for name in json.loads(text.tobytes())]
    else:
        given = np.concatenate([*in_turn(devices, own)])  # type: ignore[assignment]
    names, codes = encode(given, "edge")
    if len(names) < count:
        raise ValueError(
            f"edge {names[np.bincount(codes).argmax()]!r} is in more than one part: give each "
            "process whole edges"
        )
    return names[codes]


def own_matrix(h: Hypergraph) -> sp.csc_array:
    """Return the incidence matrix, with empty columns for the edges on other processes' devices."""
    devices = h.incidences.devices
    if devices is None or not devices.span_processes:
        return h._matrix
    blocks = h.incidences.to_blocks(h.num_nodes)
    check_count(sum(block.nnz for block in blocks.values()), "incidences")
    absent = sp.csc_array(blocks[devices.own[0]].shape, dtype=bool)
    return sp.hstack([blocks.get(k, absent) for k in range(devices.count)], "csc")[:, : h.num_edges]
