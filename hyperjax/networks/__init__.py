"""The network pytrees, their names, and the kernels that all methods share."""

from hyperjax.networks._attributes._attributes import Attributes, as_row, incidence_positions
from hyperjax.networks._attributes._columns import Columns, objects, own, same
from hyperjax.networks._by_size import BySize
from hyperjax.networks._hypergraph._duplicates import first_copies
from hyperjax.networks._hypergraph._hypergraph import Hypergraph
from hyperjax.networks._hypergraph._incidences import incidence_matrix
from hyperjax.networks._hypergraph._padded import PaddedHypergraph
from hyperjax.networks._hypergraph._subsets import check_subsets, distinct_subsets
from hyperjax.networks._hypergraph._sunflower import sunflower
from hyperjax.networks._multiplex._copies import Copies
from hyperjax.networks._multiplex._multiplex import Multiplex
from hyperjax.networks._multiplex._padded import Between, PaddedMultiplex
from hyperjax.networks._names import Names, distinct_names, encode, encode_in_order, encode_integers
from hyperjax.networks._network import Network
from hyperjax.networks._parts import own_matrix
from hyperjax.networks._shard import shard
from hyperjax.networks._stack import stack, unstack
from hyperjax.networks._weights import GivenWeights, as_weights

__all__ = ["BySize", "Hypergraph", "Multiplex", "Names", "shard", "stack", "sunflower", "unstack"]
