"""Flattenings: the graphs that stand for a hypergraph or a multiplex, as linear operators."""

from hyperjax.projection._aggregate import aggregate
from hyperjax.projection._average import clique_average
from hyperjax.projection._clique import clique, connectivity
from hyperjax.projection._flattening import Flattening
from hyperjax.projection._perron_map import PerronMap
from hyperjax.projection._star import star
from hyperjax.projection._supra import supra

__all__ = ["Flattening", "aggregate", "clique", "clique_average", "connectivity", "star", "supra"]
