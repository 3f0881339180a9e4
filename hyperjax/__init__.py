"""Differentiable centrality and clustering for hypergraphs and multiplex networks, on JAX."""

from hyperjax import (
    blockmodel,
    centrality,
    clustering,
    datasets,
    fitting,
    io,
    networks,
    nonbacktracking,
    plot,
    projection,
    solvers,
)
from hyperjax.centrality import compare
from hyperjax.clustering import cluster
from hyperjax.io import read_hypergraph, read_multiplex
from hyperjax.networks import Hypergraph, Multiplex, sunflower
from hyperjax.solvers import ConvergenceError, Status, fit

__version__ = "0.2.0"

__all__ = [
    "ConvergenceError",
    "Hypergraph",
    "Multiplex",
    "Status",
    "blockmodel",
    "centrality",
    "cluster",
    "clustering",
    "compare",
    "datasets",
    "fit",
    "fitting",
    "io",
    "networks",
    "nonbacktracking",
    "plot",
    "projection",
    "read_hypergraph",
    "read_multiplex",
    "solvers",
    "sunflower",
]
