"""Drawing a hypergraph: the nodes' groups, the edges' groups, and then their members."""

import numpy as np
lazy import scipy.sparse as sp

from hyperjax._kernels import check_count
from hyperjax.blockmodel._families._affinity import Affinity
from hyperjax.blockmodel._sampling._categorical import label_type
from hyperjax.blockmodel._sampling._members import Groups
from hyperjax.networks import Hypergraph, Names


def sample(
    rng: np.random.Generator,
    num_nodes: int,
    affinity: Affinity,
    degrees: dict[int, float],
    q: np.ndarray,
    theta: np.ndarray | None,
) -> tuple[Hypergraph, np.ndarray]:
    if theta is not None and len(theta) != num_nodes:
        raise ValueError(f"num_nodes must be {len(theta):,}, as in theta, but is {num_nodes:,}")
    counts = _edge_counts(num_nodes, degrees)
    affinity.check(tuple(counts), q)
    labels = _node_labels(rng, num_nodes, q)
    groups = Groups(labels, len(q), theta)
    shares = q if theta is None else groups.shares()

    wanted = [affinity.draw(rng, size, count, shares).T for size, count in counts.items()]
    flat = np.concatenate(wanted, axis=None, dtype=label_type(len(q)), casting="unsafe")
    members = groups.draw(rng, flat)
    stop = 0
    for size, count in counts.items():
        start, stop = stop, stop + size * count
        edges = groups.distinct(rng, members[start:stop].reshape(size, count).T)
        members[start:stop].reshape(count, size)[:] = edges

    starts = np.zeros(sum(counts.values()) + 1, np.int32)
    np.cumsum(np.repeat(np.array(list(counts), np.int32), list(counts.values())), out=starts[1:])
    shape = num_nodes, len(starts) - 1
    matrix = sp.csc_array((np.ones(len(members), bool), members, starts), shape=shape)
    nodes, edge_names = (Names(np.arange(length)) for length in shape)
    return Hypergraph._from_matrix(matrix, nodes, edge_names, None, None), labels


def _edge_counts(num_nodes: int, degrees: dict[int, float]) -> dict[int, int]:
    """Return the number of edges, round(n c_k / k), of each size that gets at least one."""
    counts = {size: count for size, c in degrees.items() if (count := round(num_nodes * c / size))}
    if not counts:
        raise ValueError(f"on {num_nodes:,} nodes there are no edges: raise num_nodes or degrees")
    if max(counts) > num_nodes:
        raise ValueError(f"edges of size {max(counts):,} need num_nodes to be at least that")
    check_count(sum(size * count for size, count in counts.items()), "incidences")
    check_count(num_nodes, "nodes")
    return counts


def _node_labels(rng: np.random.Generator, num_nodes: int, q: np.ndarray) -> np.ndarray:
    """Draw each node's group from q, jointly, so that a group's count is within 1 of n q_s."""
    ends = np.floor(num_nodes * np.cumsum(q)[:-1] + rng.random()).astype(int)
    counts = np.diff(np.minimum(ends, num_nodes), prepend=0, append=num_nodes)
    return rng.permutation(np.repeat(np.arange(len(q), dtype=np.int32), counts))
