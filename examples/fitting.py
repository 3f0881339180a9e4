"""Hide a model's parameters, and find them again from what a researcher might know.

python examples/fitting.py [exponents] [multiplex] [blocks] [sensitivity]
"""

import sys

import numpy as np
import pandas as pd

import hyperjax as hj
from hyperjax import fitting
from hyperjax.centrality import Exponents, node_edge, node_layer


def teams() -> hj.Hypergraph:
    rng = np.random.default_rng(0)
    return hj.Hypergraph.from_edges([rng.choice(60, rng.integers(2, 9), False) for _ in range(100)])


def exponents() -> fitting.Estimates:
    h, rng = teams(), np.random.default_rng(1)
    hidden = np.asarray(node_edge(h, Exponents(f=2, g=0.4, phi=1.5, psi=0.6)).nodes)
    pairs = np.array([rng.choice(60, 2, False) for _ in range(3000)])
    noisy = 10 * np.log(hidden[pairs]) + rng.gumbel(size=pairs.shape)
    winners_first = np.take_along_axis(pairs, np.argsort(-noisy), 1)

    fitted = fitting.fit_exponents(h, fitting.comparison_loss(h, winners_first))
    print("From 3,000 noisy comparisons; the truth is 1.2 and 0.6:", fitted.to_frame(), sep="\n")
    return fitted


def multiplex() -> list[fitting.Estimates]:
    rng = np.random.default_rng(0)
    m = hj.Multiplex.from_edges(rng.integers(0, [40, 40, 3], (150, 3)))

    pq = fitting.fit_pq(m, node_layer(m, p=3, q=1.5).top(40).index)
    print("From a ranking; the truth is 3 and 1.5:", pq.to_frame(), sep="\n")

    ranking = node_layer(m.with_weights(layers=[0.5, 1, 1.5])).top(40).index
    layers = fitting.fit_layer_weights(m, ranking)
    print("From a ranking; the truth is 0.5, 1 and 1.5:", layers.to_frame(), sep="\n")
    return [pq, layers]


def blocks(num_nodes: int = 20_000) -> list[fitting.Estimates]:
    h, labels = hj.blockmodel.planted({2: 5, 3: 5}, within={2: 0.28, 3: 0.49}).sample(num_nodes)
    few = {node: labels[node] for node in range(0, num_nodes, 20)}
    fits = [fitting.fit_blocks(h, few), fitting.fit_blocks(h)]
    for given, fitted in zip(["5% of the", "no"], fits, strict=True):
        print(f"From {given} labels; the truth is -0.44 and 0.32:", fitted.to_frame()[:2], sep="\n")
    return fits


def sensitivity() -> pd.DataFrame:
    def first_node(h: hj.Hypergraph) -> float:
        return node_edge(h, g=0.5)[0]

    table = hj.sensitivity(first_node, teams())
    print("The edges that matter most to node 0:", table.head(), sep="\n")
    return table


if __name__ == "__main__":
    for example in exponents, multiplex, blocks, sensitivity:
        if example.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            example()
