"""The machinery that solves every centrality's equation."""

from hyperjax.centrality._engine._chain import OfMatrix, ThroughEdges
from hyperjax.centrality._engine._method import Dominance, Method, Scores, Theory, Warmup
from hyperjax.centrality._engine._rank import Init, rank
