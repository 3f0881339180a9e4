"""Reading files."""

from hyperjax.io._edge_list import read_hypergraph
from hyperjax.io._multiplex import read_multiplex

__all__ = ["read_hypergraph", "read_multiplex"]
