"""The network pytrees, their names, and the kernels that all methods share."""

from hyperjax.networks._by_size import BySize
from hyperjax.networks._hypergraph import Hypergraph
from hyperjax.networks._multiplex import Multiplex
from hyperjax.networks._names import Names
from hyperjax.networks._shard import shard
from hyperjax.networks._stack import stack, unstack
from hyperjax.networks._sunflower import sunflower

__all__ = ["BySize", "Hypergraph", "Multiplex", "Names", "shard", "stack", "sunflower", "unstack"]
