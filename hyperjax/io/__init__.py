"""Files, and conversions to and from other libraries."""

# ruff: noqa: F403, F405
from hyperjax.io._formats._json._hif_write import write_hif
from hyperjax.io._read_hypergraph import read_hypergraph
from hyperjax.io._read_multiplex import read_multiplex
from hyperjax.io._replace import replacing
from hyperjax.io.convert import *
lazy from hyperjax.io._store import load, save  # it needs every package with parameters

__all__ = ["load", "read_hypergraph", "read_multiplex", "save", "to_xgi", "write_hif"]
__all__ += ["from_hypergraphx", "from_hypernetx", "from_networkx", "from_pandas", "from_scipy"]
__all__ += ["from_xgi", "to_hypergraphx", "to_hypernetx", "to_networkx", "to_pandas", "to_scipy"]
