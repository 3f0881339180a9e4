"""Reading files."""

from hyperjax.io._edge_list import read_hypergraph

__all__ = ["read_hypergraph"]
