"""Differentiable centrality for hypergraphs, on JAX."""

from hyperjax import centrality, io, networks, solvers
from hyperjax.io import read_hypergraph
from hyperjax.networks import Hypergraph, sunflower
from hyperjax.solvers import ConvergenceError, Status

__version__ = "0.1.0"

__all__ = [
    "ConvergenceError",
    "Hypergraph",
    "Status",
    "centrality",
    "io",
    "networks",
    "read_hypergraph",
    "solvers",
    "sunflower",
]
