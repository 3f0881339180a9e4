"""The hypergraph blockmodel: sampling it, estimating it, and whether its groups are detectable."""

from hyperjax.blockmodel._detectability import Spectrum
from hyperjax.blockmodel._estimate import (
    estimate,
    estimate_blocks,
    in_node_order,
    in_symmetric_form,
    pair_shares,
)
from hyperjax.blockmodel._families._affinity import Affinity
from hyperjax.blockmodel._families._all_or_nothing import AllOrNothing, all_or_nothing, planted
from hyperjax.blockmodel._families._mixture import Mixture, mixture
from hyperjax.blockmodel._families._pairwise import Pairwise, pairwise
from hyperjax.blockmodel._families._table import Table, table
from hyperjax.blockmodel._free import FreeModel
from hyperjax.blockmodel._model import Blockmodel
from hyperjax.blockmodel._numbers import nonnegative, real, require, stored, whole_number, working
from hyperjax.blockmodel._thresholds import Ellipsoid, Planes, ellipsoid, graph_snr, planes

__all__ = [
    "Affinity",
    "AllOrNothing",
    "Blockmodel",
    "Ellipsoid",
    "Mixture",
    "Pairwise",
    "Planes",
    "Spectrum",
    "Table",
    "all_or_nothing",
    "ellipsoid",
    "estimate",
    "estimate_blocks",
    "graph_snr",
    "mixture",
    "pairwise",
    "planes",
    "planted",
    "table",
]
