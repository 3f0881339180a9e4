"""Files, and conversions to and from other libraries."""

from hyperjax.io import convert
from hyperjax.io._formats._json._hif_write import write_hif
from hyperjax.io._read_hypergraph import read_hypergraph
from hyperjax.io._read_multiplex import read_multiplex
from hyperjax.io._replace import replacing
from hyperjax.io.convert import *  # noqa: F403
lazy from hyperjax.io._store import load, save  # it needs every package with parameters

__all__ = ["load", "read_hypergraph", "read_multiplex", "save", "write_hif", *convert.__all__]
