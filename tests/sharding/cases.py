"""Calls whose results must not depend on the devices, and the networks that they are made on.

There are far more edges than nodes, so that the size of an array says which of them it is over.
"""

from dataclasses import replace

import jax
import numpy as np

import hyperjax as hj
from hyperjax import centrality, nonbacktracking
from hyperjax.clustering import belief_propagation, learn
from hyperjax.clustering._propagation._belief_propagation import Sweep, start_for, sweep_for
from hyperjax.clustering._propagation._em import _by_size

NUM_NODES, NUM_EDGES = 301, 20_003
LABELS = np.arange(NUM_NODES) % 2


def planted():
    """It is no constant, since an array made on import would fix JAX's devices."""
    return hj.blockmodel.planted({2: 70, 3: 100}, {2: 0.1, 3: 0.1})


class Alike(hj.blockmodel.Affinity):
    """Only a function of one edge, and so evaluated size by size."""

    def __call__(self, members, q):
        return 0.5 + 0.5 * (q * (members / q).prod(0)).sum()


def edges_and_weights():
    """An eighth of the edges lie within a group. The last joins two lone nodes, with weight 0."""
    rng = np.random.default_rng(0)
    members = rng.integers(2, NUM_NODES - 1, (NUM_EDGES - 1, 3))
    members[::8] += (members[::8, :1] - members[::8]) % 2
    members[::11, 0] = 2  # a hub
    edges = [row[: 2 + k % 3 % 2] for k, row in enumerate(members.tolist())] + [[0, 1, 2]]
    return edges, np.append(rng.uniform(0.8, 1.2, NUM_EDGES - 1), 0)


def hypergraph(part=slice(None)):
    edges, weights = edges_and_weights()
    return hj.Hypergraph.from_edges(edges[part], weights[part], range(NUM_NODES))


def triples(part=slice(None)):
    """With fewer edges than devices."""
    edges, weights = [[0, 1, 2], [1, 2, 3], [2, 3, 4]], [1.0, 2.0, 0.5]
    return hj.Hypergraph.from_edges(edges[part], weights[part], range(6))


def multiplex():
    edges, weights = edges_and_weights()
    return hj.Multiplex.from_edges([(*e[:2], k % 3) for k, e in enumerate(edges)], weights)


def few_links():
    """A device has none, and the weights' range is too wide for one scale in float32."""
    links = [(0, 1, 0), (1, 0, 1), (1, 2, 0)]
    return hj.Multiplex.from_edges(links, [1.0, 1e-30, 0.5], directed=True)


def with_gradient(solve, network):
    """The result, and the gradient in the weights of a sum over its first array."""

    def total(weights):
        result = solve(network.with_weights(weights))
        first = jax.tree.leaves(result)[0].ravel()
        return first @ np.cos(np.arange(len(first))), result

    return jax.grad(total, has_aux=True)(network.edge_weights)


def under_jit(solve):
    return jax.jit(lambda network: with_gradient(solve, network))


def scores(result):
    return result.nodes, result.edges, result.layers, result.num_outside


def eigenvalue(h):
    """With its derivative in the blocks."""

    def value(blocks, op):
        return hj.solvers.eigs(replace(op, blocks=blocks), 1).values[0].real

    op = nonbacktracking.bp_operator(h, planted().blocks(), reduced=False)
    return jax.jit(jax.value_and_grad(value))(op.blocks, op)


def operators(h):
    results = []
    for reduced in False, True:
        op = nonbacktracking.bp_operator(h, planted().blocks(), reduced)
        v = np.cos(np.arange(op.shape[0]))
        results += [op @ v, op.embed(v), op.bulk_radius]
    return results


def beliefs(h):
    result = belief_propagation(h, planted(), init=LABELS)
    return result.probabilities, result.free_energy


def one_sweep(h):
    """Of a user's own affinity; and the sums by size that learning takes."""
    sweep = sweep_for(h, hj.blockmodel.Blockmodel(Alike(), {3: 2}, [0.5, 0.5]), {0: 1})
    start = start_for(h, sweep, LABELS[:6], 0)
    marginals, energy = jax.jit(Sweep.outcome)(sweep, start)
    return marginals[:, :6], energy, _by_size(h, sweep).total(sweep.weights)[:2]


def learned(h):
    return learn(h, planted(), init=LABELS, max_iter=3, throw=False).probabilities


def own_update(x, h):
    return h.to_nodes(h.edge_weights * h.to_edges(x, "logsumexp")) + h.to_nodes(
        h.to_edges(x), "max"
    )


CASES = {
    "solve": (triples, lambda h: with_gradient(lambda h: centrality.solve(own_update, h).nodes, h)),
    "node_edge": (hypergraph, under_jit(lambda h: scores(centrality.node_edge(h, "max")))),
    "plain": (hypergraph, lambda h: scores(centrality.node_edge(h))),
    "eigs": (hypergraph, eigenvalue),
    "operators": (hypergraph, operators),
    "beliefs": (hypergraph, lambda h: with_gradient(beliefs, h)),
    "node_layer": (multiplex, under_jit(lambda m: scores(centrality.node_layer(m)))),
    "multirank": (few_links, lambda m: scores(centrality.multirank(m))),
    "tensor": (triples, lambda h: scores(centrality.tensor(h))),
    "one sweep": (triples, one_sweep),
    "learn": (hypergraph, learned),
}
