"""Dense references, written straight from the definitions, in float64."""

import itertools

import numpy as np
from scipy.sparse.csgraph import connected_components

from tests.helpers import published


def edges_of(h):
    """The positions of each edge's members, and its weight."""
    members = [h.node_index(h.members(edge)) for edge in h.edge_names]
    return list(zip(members, np.asarray(h.edge_weights, float), strict=True))


def clique(h, per_pair=lambda weight, size: weight):
    matrix = np.zeros((h.num_nodes, h.num_nodes))
    for members, weight in edges_of(h):
        for i, j in itertools.permutations(members, 2):
            matrix[i, j] += per_pair(weight, len(members))
    return matrix


def connectivity(h):
    return clique(h, lambda weight, size: weight / (size - 1))


def clique_average(h, power=1.0):
    counts = clique(h, lambda weight, size: weight > 0)
    sums = clique(h, lambda weight, size: weight and (weight**power if power else np.log(weight)))
    means = np.where(counts > 0, sums / counts.clip(1), 1)
    return np.where(counts > 0, means ** (1 / power) if power else np.exp(means), 0)


def star(h):
    matrix = np.zeros((h.num_nodes + h.num_edges,) * 2)
    for edge, (members, weight) in enumerate(edges_of(h), h.num_nodes):
        matrix[members, edge] = matrix[edge, members] = weight
    return matrix


def tensor_of(m):
    """T[i, j, k], the weight of the link from j to i in layer k."""
    tensor = np.zeros((m.num_nodes, m.num_nodes, m.num_layers))
    for (source, target, layer), weight in zip(m.edge_list(), m.edge_weights.tolist(), strict=True):
        (j, i), k = m.node_index([source, target]), list(m.layer_names).index(layer)
        for ends in {(i, j)} if m.directed else {(i, j), (j, i)}:
            tensor[*ends, k] += weight
    return tensor * np.asarray(m.layer_weights, float)


def aggregate(m):
    return tensor_of(m).sum(2)


def supra(m, coupling=1.0):
    tensor, identity, layers = tensor_of(m), np.eye(m.num_nodes), range(m.num_layers)
    return np.block(
        [[tensor[..., k] if k == j else coupling * identity for j in layers] for k in layers]
    )


def perron(matrix):
    """The nonnegative eigenvector of the largest eigenvalue, and that; or None if it is not unique.

    A strong component has such an eigenvector if its eigenvalue exceeds all those downstream of it.
    """
    count, labels = connected_components(matrix > 0, connection="strong")
    parts = [labels == k for k in range(count)]
    values = np.array([np.linalg.eigvals(matrix[part][:, part]).real.max() for part in parts])
    reaches = (matrix > 0) | np.eye(len(matrix), dtype=bool)
    for _ in range(len(matrix).bit_length()):
        reaches = reaches @ reaches
    tied = np.flatnonzero(values > values.max() * (1 - 1e-9))
    reached = [reaches[:, parts[k]].any(1) for k in tied]
    final = [mask for mask in reached if np.isin(tied, labels[mask]).sum() == 1]
    if len(final) > 1:
        return None
    vector = np.zeros(len(matrix))
    singular = matrix[final[0]][:, final[0]] - values.max() * np.eye(final[0].sum())
    vector[final[0]] = abs(np.linalg.svd(singular)[2][-1])
    return vector / vector.sum(), values.max()


def iterate(step, *vectors):
    """Repeat a step on vectors that sum to 1, until they stop moving."""
    vectors = [shares(np.asarray(vector, float)) for vector in vectors]
    for _ in range(100_000):
        old, vectors = vectors, [*map(shares, step(*vectors))]
        if sum(abs(a - b).sum() for a, b in zip(old, vectors, strict=True)) < 1e-14:
            return vectors
    raise AssertionError("the reference did not converge")


def shares(vector):
    return vector / vector.sum()


def node_layer(m, p=2.0, q=2.1, init=None):
    tensor = tensor_of(m)

    def layers(x):
        return shares(np.einsum("ijk,i,j->k", tensor, x, x)) ** (1 / q)

    def step(x, y):
        x = shares(np.einsum("ijk,j,k->i", tensor, x, y)) ** (1 / p)
        return x, layers(x)

    if init is None:
        return iterate(step, np.ones(m.num_nodes), np.ones(m.num_layers))
    return iterate(step, init, layers(np.asarray(init, float)))


def multirank(m, s=1, a=1, gamma=1.0, damping=0.85):
    tensor = tensor_of(m)
    linked = shares(1.0 * (tensor.sum((0, 2)) + tensor.sum((1, 2)) > 0))
    received, totals = tensor.sum(1).T, tensor.sum((0, 1))

    def step(x, z):
        matrix = tensor @ z
        sent = matrix.sum(0)
        walk = np.where(sent > 0, matrix / np.where(sent > 0, sent, 1), linked[:, None])
        x = np.linalg.solve(np.eye(len(x)) - damping * walk, (1 - damping) * linked)
        z = [
            total and total**a * (row[row > 0] @ x[row > 0] ** (s * gamma) / total) ** s
            for row, total in zip(received, totals, strict=True)
        ]
        return x, np.array(z)

    return iterate(step, np.ones(m.num_nodes), np.ones(m.num_layers))


def tensor_product(h, x):
    """Σ over each node's edges of the weight times the product of the other members."""
    sums = np.zeros(h.num_nodes)
    for members, weight in edges_of(h):
        for position, node in enumerate(members):
            sums[node] += weight * np.delete(x[members], position).prod()
    return sums


def tensor(h, p):
    """Node and edge scores, from the published iteration."""
    return published(h, (lambda t: t, lambda t: t ** (1 / p), np.log, np.exp), 1e-14)


def eigenvector(name, network, *parameter):
    """Node scores, those of edges or layers or None, and the eigenvalue; or None on a tie."""
    if (found := perron(globals()[name](network, *parameter))) is None:
        return None
    (vector, value), count = found, network.num_nodes
    if name == "star":
        return shares(vector[:count]), shares(vector[count:]), value
    copies = vector.reshape(-1, count)
    return copies.sum(0), copies.sum(1) if name == "supra" else None, value


def walk(h, alpha):
    """The stationary distribution of a walk that restarts, and its flow through the edges."""
    incidence, weights = h.incidence_matrix().toarray(), np.asarray(h.edge_weights, float)
    degrees = incidence @ weights
    into_edges = weights[:, None] * incidence.T / np.where(degrees > 0, degrees, 1)
    steps = incidence / incidence.sum(0) @ into_edges
    x = np.linalg.solve(np.eye(h.num_nodes) - alpha * steps, degrees > 0)
    return x / x.sum(), into_edges @ x / x.sum()
