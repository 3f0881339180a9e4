"""Every centrality, with a network and an independent reference, for the tests that they share.

Each network has 12 linked nodes, then a lesser component of 3 that hangs on by a last edge of
weight 0, and then an isolated node.
"""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

import hyperjax as hj
from hyperjax import projection
from hyperjax.centrality import eigenvector, multirank, node_edge, node_layer, tensor
from tests import dense
from tests.helpers import powers, published

ISOLATED = 15


def triples(num_nodes, num_edges, seed):
    """Connected, and every node is both a first and a second member."""
    rng = np.random.default_rng(seed)
    ring = [[k, (k + 1) % num_nodes, (k + 2) % num_nodes] for k in range(num_nodes)]
    return ring + [rng.choice(num_nodes, 3, replace=False).tolist() for _ in range(num_edges)]


def edges_and_weights():
    edges = [*triples(12, 14, seed=0), [12, 13, 14], [13, 12, 14], [12, 0, 1]]
    return edges, np.append(np.random.default_rng(1).uniform(0.5, 2, 26), [0.3, 0.4, 0])


def uniform(edges, weights, nodes=None):
    return hj.Hypergraph.from_edges(edges, weights, nodes)


def mixed(edges, weights, nodes=None):
    return uniform([edge[: 3 if edge[2] % 3 else 2] for edge in edges], weights, nodes)


def undirected(edges, weights, nodes=None, directed=False):
    links = [(i, j, k % 3) for i, j, k in edges]
    return hj.Multiplex.from_edges(links, weights, nodes, directed, layers=range(4))


def directed(edges, weights, nodes=None):
    return undirected(edges, weights, nodes, directed=True)


class Case(NamedTuple):
    name: str
    build: Callable
    solve: Callable  # of a network and one parameter
    reference: Callable  # likewise; it gives node scores, and those of edges or layers or None
    parameter: float
    invalid: float | None  # a value of the parameter that is out of range
    unique: bool = True
    additive: bool = True  # whether two copies of an edge count as one of twice the weight

    def network(self):
        return self.build(*edges_and_weights(), range(ISOLATED + 1))

    def __call__(self, network, **options):
        return self.solve(network, self.parameter, **options)


def flattening(name, build, parameter=None, invalid=None, additive=True):
    def arguments(network, value):
        return (network,) if parameter is None else (network, value)

    def solve(network, value, **options):
        return eigenvector(getattr(projection, name)(*arguments(network, value)), **options)

    def reference(network, value):
        return dense.eigenvector(name, *arguments(network, value))[:2]

    title = f"{name}, {build.__name__}"
    return Case(title, build, solve, reference, parameter or 1.0, invalid, additive=additive)


def documented_code():
    """The example of a new centrality in the manual."""
    page = (Path(__file__).parents[2] / "docs/architecture.md").read_text("utf-8")
    return page.partition("```python\n")[2].partition("```")[0]


exec(documented_code(), documented := {"__name__": __name__})

CASES = [
    Case(
        "node_edge",
        mixed,
        lambda h, phi, **options: node_edge(h, phi=phi, psi=1 / phi, **options),
        lambda h, phi: published(h, powers(1, 1, phi, 1 / phi), 1e-14),
        parameter=2.0,
        invalid=-1.0,
    ),
    Case(
        "tensor",
        uniform,
        lambda h, p, **options: tensor(h, p=p, **options),
        dense.tensor,
        parameter=4.5,
        invalid=0.5,
    ),
    *(
        Case(
            f"node_layer, {build.__name__}",
            build,
            lambda m, p, **options: node_layer(m, p, q=p, **options),
            lambda m, p: dense.node_layer(m, p, p),
            parameter=2.5,
            invalid=-2.0,
        )
        for build in (undirected, directed)
    ),
    Case(
        "multirank",
        directed,
        lambda m, gamma, **options: multirank(m, gamma=gamma, **options),
        lambda m, gamma: dense.multirank(m, gamma=gamma),
        parameter=1.5,
        invalid=0.0,
        unique=False,
    ),
    Case("the manual's walk", mixed, documented["walk"], dense.walk, parameter=0.6, invalid=1.0),
    flattening("clique", mixed),
    flattening("connectivity", mixed),
    flattening("clique_average", mixed, 2.0, invalid=np.inf, additive=False),
    flattening("star", mixed, additive=False),
    flattening("aggregate", undirected),
    flattening("supra", directed, 0.7, invalid=-1.0),
]

every_centrality = pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
