"""Centralities: scores for the nodes and edges of a hypergraph."""

from hyperjax.centrality._models import Exponents
from hyperjax.centrality._node_edge import node_edge
from hyperjax.centrality._result import Centrality

__all__ = ["Centrality", "Exponents", "node_edge"]
