"""Reading files."""

from hyperjax.io._multiplex import read_multiplex
from hyperjax.io._read_hypergraph import read_hypergraph

__all__ = ["read_hypergraph", "read_multiplex"]
