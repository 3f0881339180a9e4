"""Hashes of each node's neighbours and weights, for colour refinement.

A hash goes through the ordinary sums as a small whole number. Those add exactly in any order, so
nodes that are alike get exactly the same signature.
"""

from dataclasses import replace
from typing import Any

import jax
import numpy as np
from jaxtyping import Array, UInt32

from hyperjax._kernels._host import HostTensor
from hyperjax._kernels._link_sum import Tensor, link_sum
from hyperjax._kernels._links import TARGETS
from hyperjax._kernels._sums import incident_sum
from hyperjax._kernels._tables import NeighbourTable
from hyperjax._utilities import array_module

Colours = UInt32[Array, " n"]


def scrambled(keys: Any) -> Any:
    """Return a hash of unsigned 32-bit integers. It is one to one."""
    keys = (keys ^ keys >> 16) * np.uint32(0x9E3779B1) + np.uint32(1)
    return (keys ^ keys >> 15) * np.uint32(0x85EBCA77)


def hash_of(values: Any) -> Any:
    """Return a hash of floats."""
    leading = values.astype(np.float32)
    rest = (values - leading).astype(np.float32)
    return scrambled(scrambled(leading.view(np.uint32)) + rest.view(np.uint32))


def incidence_signature(
    colours: Colours, nodes: NeighbourTable, edges: NeighbourTable, weights: Array
) -> Colours:
    """Return, for each node, a hash of its edges' weights and their members' colours."""
    members = incident_sum(as_digits(colours, weights.dtype), nodes, edges)
    of_edges = as_digits(hash_of(members) + scrambled(hash_of(weights)), weights.dtype)
    return hash_of(incident_sum(of_edges * (weights > 0), edges, nodes))


def link_signature(colours: Colours, tensor: Any, dtype: Any, salt: Any) -> Colours:
    """Return, for each node, a hash of its incoming links' weights and their sources' colours."""

    def hashed(weights: Any) -> Any:
        return as_digits(hash_of(weights) + salt, dtype) * (weights > 0)

    if isinstance(tensor, HostTensor):
        matrix = tensor.matrix.copy()
        matrix.data = hashed(matrix.data)
        tensor = replace(tensor, matrix=matrix)
    else:
        tensor = Tensor(tensor.axes, jax.tree.map(hashed, tensor.weights))
    return hash_of(link_sum(tensor, (None, as_digits(colours, dtype)), TARGETS))


def as_digits(keys: Any, dtype: Any) -> Any:
    """Return a hash as positive whole floats, with a quarter of the type's digits."""
    digits = (np.finfo(dtype).nmant + 1) // 4
    return array_module(keys).asarray(scrambled(keys) >> 32 - digits, dtype) + 1
