"""A flattening's eigenvalue problem, as the solver takes it: with no names or exact lengths."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import jax
import numpy as np
from jaxtyping import Array, Bool, Float
lazy import scipy.sparse as sp

from hyperjax._kernels import (
    TARGETS,
    Colours,
    Range,
    Reach,
    Tensor,
    incidence_signature,
    link_signature,
    link_sum,
)


@dataclass(frozen=True)
class PerronMap:
    """A nonnegative map of degree 1, on padded vectors whose first entries are the nodes'.

    It takes the largest weight as 1.
    """

    reach: Reach  # among the entries: a cyclic one could dominate, and a fed one could score
    range: Range

    def multiply(self, x: Float[Array, " n"]) -> Float[Array, " n"]:
        raise NotImplementedError

    def recurrent(self, cyclic: Any) -> Any:
        """Return a mask of those `cyclic` entries whose own values the product feeds back."""
        return cyclic

    def linear_at(self, x: Array) -> Callable[[Array], Array]:
        """Return the linear map that agrees with this one at x."""
        return self.multiply

    def factors(self, x: np.ndarray) -> tuple[Any, Any]:
        """Return `linear_at(x)`, or a shift of it, as two nonnegative matrices to apply in turn."""
        raise NotImplementedError

    def signature(self, colours: Colours, salt: Any) -> Colours:
        """Return, for each entry, a hash of the weights and the colours that feed it."""
        raise NotImplementedError

    def scores(self, x: Array, product: Array, rate: Array) -> tuple[Array, Array | None, Array]:
        """Return the scores of the nodes, those of any edges or layers, and the eigenvalue.

        `x` is the map's eigenvector, and its `product` is `rate` times as large.
        """
        return product, None, self.range.unit * rate

    def from_nodes(self, scores: Array) -> Array:
        """Return a vector to start from, given node scores."""
        return scores

    @property
    def node_capacity(self) -> int:
        """How many of the vector's entries are the nodes', with their padding."""
        return self.reach.fed.shape[-1]

    @property
    def valid(self) -> Bool[Array, ""]:
        return (self.range.largest > 0) & self.reach.cyclic.any()

    @property
    def directed(self) -> bool:
        return False

    @property
    def symmetric(self) -> bool:
        return not self.directed

    @property
    def periodic(self) -> bool:
        """Whether it may have a second eigenvalue of about the largest modulus."""
        return True

    @property
    def amplification(self) -> float:
        """How many times the estimated error of the vector the scores' error can be."""
        return 2 if self.directed else 1

    @property
    def caution(self) -> Any:
        """How many times shorter than usual the last step must be."""
        return 1

    @property
    def slack(self) -> Any:
        """The bound that compares components if the map depends on its eigenvalue, or else None."""
        return None


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Adjacency(PerronMap):
    """The product with a weighted graph's adjacency matrix."""

    tensor: Tensor

    def multiply(self, x: Float[Array, " n"]) -> Float[Array, " n"]:
        return link_sum(self.tensor, (None, x), TARGETS)

    def factors(self, x: np.ndarray) -> tuple[Any, Any]:
        tensor: Any = self.tensor
        return tensor.matrix, sp.eye_array(tensor.matrix.shape[0])

    def signature(self, colours: Colours, salt: Any) -> Colours:
        return link_signature(colours, self.tensor, self.range.largest.dtype, salt)

    @property
    def directed(self) -> bool:
        return self.tensor.directed


@dataclass(frozen=True)
class AcrossEdges(PerronMap):
    """A map that carries values from a hypergraph's nodes to its weighted edges, and back."""

    nodes: Any
    edges: Any
    weights: Float[Array, " m"]

    def signature(self, colours: Colours, salt: Any) -> Colours:
        return incidence_signature(colours, self.nodes, self.edges, self.weights)
