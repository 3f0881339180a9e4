"""Files, and conversions to and from other libraries."""

from hyperjax.io._hif_write import write_hif
from hyperjax.io._multiplex import read_multiplex
from hyperjax.io._read_hypergraph import read_hypergraph
from hyperjax.io._replace import replacing
from hyperjax.io._store import load, save
from hyperjax.io.convert import (
    from_hypergraphx,
    from_hypernetx,
    from_networkx,
    from_pandas,
    from_scipy,
    from_xgi,
    to_hypergraphx,
    to_hypernetx,
    to_networkx,
    to_pandas,
    to_scipy,
    to_xgi,
)

__all__ = [
    "from_hypergraphx",
    "from_hypernetx",
    "from_networkx",
    "from_pandas",
    "from_scipy",
    "from_xgi",
    "load",
    "read_hypergraph",
    "read_multiplex",
    "save",
    "to_hypergraphx",
    "to_hypernetx",
    "to_networkx",
    "to_pandas",
    "to_scipy",
    "to_xgi",
    "write_hif",
]
