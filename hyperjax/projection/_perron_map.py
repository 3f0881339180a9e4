"""A flattening's eigenvalue problem, as the solver takes it: with no names or exact lengths."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float

from hyperjax._kernels import SOURCES, TARGETS, Reach, Tensor, link_sum, unit


class Product(NamedTuple):
    vector: Float[Array, " n"]
    rate: Float[Array, ""]  # how many times x that is, if x is the eigenvector
    partial: Any = None  # a result on the way, which the scores need

    @classmethod
    def of(cls, x: Array, vector: Array, partial: Any = None) -> "Product":
        return cls(vector, jnp.sum(vector) / jnp.sum(x), partial)


@dataclass(frozen=True)
class PerronMap:
    """A nonnegative map of degree 1, on padded vectors whose first entries are the nodes'.

    It takes the largest weight as 1.
    """

    reach: Reach  # among the entries: a cyclic one could dominate, and a fed one could score
    extent: Float[Array, "2"]  # as in `Weights`

    def multiply(self, x: Float[Array, " n"]) -> Product:
        raise NotImplementedError

    def scores(self, product: Product) -> tuple[Array, Array | None, Array]:
        """Of the nodes, and of any edges or layers, at any scale; and the eigenvalue."""
        return product.vector, None, unit(self.extent) * product.rate

    def from_nodes(self, logs: Array) -> Array:
        """The logarithms of a vector to start from, given those of node scores."""
        return logs

    @property
    def amplification(self) -> float:
        """How many times the estimated error of the vector the scores' can be."""
        return 2 if self.directed else 1

    @property
    def caution(self) -> Array | float:
        """How many times shorter than usual the last step must be."""
        return 1

    @property
    def node_capacity(self) -> int:
        return self.reach.fed.shape[-1]

    @property
    def directed(self) -> bool:
        return False

    @property
    def symmetric(self) -> bool:
        return not self.directed

    @property
    def valid(self) -> Bool[Array, ""]:
        return self.extent[1] > 0

    @property
    def voters(self) -> Array:
        """1 for the entries that decide which component dominates, and 0 for the rest."""
        return jnp.ones((), self.extent.dtype)

    @property
    def slack(self) -> Array | None:
        """For a map that is not linear: see `centrality._contest.judge`."""
        return None


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Adjacency(PerronMap):
    """That of a weighted graph."""

    tensor: Tensor

    def multiply(self, x: Float[Array, " n"]) -> Product:
        return Product.of(x, link_sum(self.tensor, (None, x), TARGETS))

    @property
    def directed(self) -> bool:
        return self.tensor.axes[SOURCES] is not None
