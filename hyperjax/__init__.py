"""Differentiable centrality and clustering for hypergraphs and multiplex networks, on JAX."""

from hyperjax import centrality, networks, projection, solvers
from hyperjax.centrality import compare
from hyperjax.networks import Hypergraph, Multiplex, shard, stack, sunflower, unstack
from hyperjax.solvers import ConvergenceError, Status
lazy from hyperjax import blockmodel, clustering, datasets, fitting, io, nonbacktracking, plot
lazy from hyperjax.clustering import cluster
lazy from hyperjax.fitting import sensitivity
lazy from hyperjax.io import load, read_hypergraph, read_multiplex, save, write_hif
lazy from hyperjax.solvers import fit

__version__ = "0.3.0"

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
    "load",
    "networks",
    "nonbacktracking",
    "plot",
    "projection",
    "read_hypergraph",
    "read_multiplex",
    "save",
    "sensitivity",
    "shard",
    "solvers",
    "stack",
    "sunflower",
    "unstack",
    "write_hif",
]
