"""Centralities: scores for nodes, and for edges or layers."""

from hyperjax.centrality._compare import Comparison, compare, named_scores
from hyperjax.centrality._eigenvector import eigenvector
from hyperjax.centrality._models import make_maps
from hyperjax.centrality._multirank import multirank
from hyperjax.centrality._node_edge import node_edge
from hyperjax.centrality._node_layer import NodeLayerCentrality, node_layer
from hyperjax.centrality._result import Centrality, Of, highest, names_field
from hyperjax.centrality._solve import solve
from hyperjax.centrality._tensor import tensor
lazy from hyperjax.centrality._exponents import Exponents

__all__ = [
    "Centrality",
    "Comparison",
    "Exponents",
    "NodeLayerCentrality",
    "compare",
    "eigenvector",
    "multirank",
    "node_edge",
    "node_layer",
    "solve",
    "tensor",
]
