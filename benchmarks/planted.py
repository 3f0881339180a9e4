"""Hypergraphs with groups that were put there, or with none, to judge the clusterings on."""

import itertools

import numpy as np

import hyperjax as hj
from benchmarks.spectra import DEGREES, WITHIN, planted_model
from hyperjax.blockmodel import planted

type Sample = tuple[hj.Hypergraph, np.ndarray]

CLEAR = {
    "strong": planted(DEGREES, {2: 0.85, 3: 0.75}),
    "ten groups": planted(DEGREES, {2: 0.6, 3: 0.5}, 10),
    "large edges are noise": planted({3: 6, 12: 3}, {3: 0.7, 12: 0.0}, 5),
    "sizes disagree": planted_model(0.28, 0.49),
    "groups repel": planted_model(0.15, 0.05),
}
NEAR_THRESHOLD = {str(within): planted_model(*within) for within in [*WITHIN, (0.15, 0.05)]}
OTHER_MODELS = {
    "3 groups": planted(DEGREES, {2: 0.6, 3: 0.38}, 3),
    "5 groups": planted(DEGREES, {2: 0.5, 3: 0.3}, 5),
    "unequal": planted(DEGREES, {2: 0.85, 3: 0.7}, proportions=[0.8, 0.2]),
    "sizes 2 to 5": planted(dict.fromkeys(range(2, 6), 3), {2: 0.25, 3: 0.45, 4: 0.02, 5: 0.25}),
}


def many_groups(count: int, seed: int = 0) -> Sample:
    """Groups of about 30 nodes."""
    return planted(DEGREES, {2: 0.8, 3: 0.7}, count).sample(30 * count, seed)


def ring_of_cliques(count: int, size: int) -> Sample:
    n, pairs = count * size, np.array([*itertools.combinations(range(size), 2)])
    edges = [
        np.vstack([first + pairs, [first, (first + size + 1) % n]]) for first in range(0, n, size)
    ]
    return hj.Hypergraph.from_edges(np.vstack(edges), nodes=range(n)), np.arange(n) // size


def few_large_edges(num_nodes: int, seed: int = 0) -> Sample:
    """Documents on four topics, and a hundred words, each ten times as likely in one topic."""
    rng = np.random.default_rng(seed)
    labels, rates = rng.integers(4, size=num_nodes), rng.lognormal(-4.6, 0.7, 100)
    chances = rates[:, None] * np.where(np.arange(100)[:, None] % 4 == labels, 10, 1)
    edges = [np.flatnonzero(row) for row in rng.random(chances.shape) < chances]
    return hj.Hypergraph.from_edges(edges, nodes=range(num_nodes)), labels


def pareto_weights(num_nodes: int, seed: int = 0) -> Sample:
    """Four clear groups, whose edges have weights with a tail of index 1."""
    h, labels = planted(DEGREES, {2: 0.9, 3: 0.85}, 4).sample(num_nodes, seed)
    return h.with_weights(1 + np.random.default_rng(seed).pareto(1, h.num_edges)), labels


def chung_lu(num_nodes: int, num_edges: int, seed: int = 0, decay: float = 2) -> hj.Hypergraph:
    """No groups: Pareto(1.2) degrees, and sizes k from 2 to 40 in proportion to k^−decay."""
    rng, sizes = np.random.default_rng(seed), np.arange(2.0, 41)
    sizes = rng.choice(sizes, num_edges, p=sizes**-decay / np.sum(sizes**-decay)).astype(int)
    theta = 1 + rng.pareto(1.2, num_nodes)
    members = rng.choice(num_nodes, sizes.sum(), p=theta / theta.sum())
    return hj.Hypergraph.from_incidences(members, np.repeat(np.arange(num_edges), sizes))
