"""The Jacobian of an update of degree 1, on logarithms.

Its entries are nonnegative and each row sums to 1, so it is a Markov chain. From each entry the
chain steps to those that feed it, in proportion to what they give. The more slowly it mixes, the
further from the solution an iterate with a small residual can be.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
from jaxtyping import Array
lazy import scipy.sparse as sp

from hyperjax._kernels import LOG_OF_ZERO, Colours, Wide, hash_of, incidence_signature
from hyperjax._utilities import all_of, array_module, branch
from hyperjax.networks import PaddedHypergraph
from hyperjax.projection import PerronMap

_STEEPEST = 16  # of the powers that the higher scores survive in float32


class Factors(NamedTuple):
    """An update as two nonnegative matrices: x ↦ (second (first x^p)^(q/p))^(1/q).

    With p = 0, each row of `first` takes a weighted geometric mean.
    """

    first: Any
    second: Any
    p: float = 1
    q: float = 1


class Chain(Protocol):
    def recurrent(self, cyclic: Any) -> Any:
        """Return a mask of the entries on cycles that the chain keeps returning to."""

    def averaging(self, logs: Array, image: Wide, deep: Any) -> Callable[[Array], Array]:
        """Return the product with a multiple of the Jacobian, at these logs and their update.

        `deep` says whether flows among low scores matter. With None, any may be lost to underflow.
        """

    def signature(self, colours: Colours, salt: Any) -> Colours:
        """Return, for each entry, a hash of the weights and the colours that feed it."""

    def factors(self, logs: np.ndarray) -> Factors:
        """Return the update's matrices, on the host."""

    def symmetric_product(self) -> Callable[[Any], Any] | None:
        """Return the product with any symmetric matrix whose Perron vector is the solution."""


@dataclass(frozen=True)
class ThroughEdges:
    """An edge takes its members' p-norm, or with None their product, and a node a q-norm."""

    h: PaddedHypergraph
    p: Any
    q: Any

    def recurrent(self, cyclic: Any) -> Any:
        return cyclic

    def averaging(self, logs: Array, image: Wide, deep: Any) -> Callable[[Array], Array]:
        h, xp, of_nodes = self.h, array_module(logs), self.h.node_weights.relative
        if self.p is None:  # every edge has the same total of node weights
            sums = h.to_edges(of_nodes * xp.maximum(logs, LOG_OF_ZERO))
            slopes = xp.exp(self.q * sums / xp.max(h.to_edges(of_nodes) * h.present_edges))
        else:
            of_nodes, power = of_nodes * xp.exp(self.p * logs), self.q / self.p

            def of_norms() -> Array:
                totals = h.to_edges(of_nodes)
                return (totals / totals.max()) ** power * _inverse(totals)

            slopes = branch(power != 1, of_norms, lambda: xp.ones_like(h.edge_weights.values))
        inward = slopes * h.edge_weights.relative
        outward = _inverse(xp.exp(self.q * (image.logs - image.logs.max())))

        def product(values: Array) -> Array:
            def plainly() -> Array:
                return outward * h.to_nodes(inward * h.to_edges(of_nodes * values))

            if self.p is None or deep is None:
                return plainly()
            steep = (self.p > _STEEPEST) | (self.q > _STEEPEST) | all_of(deep, self.p * self.q > 1)
            return branch(steep, lambda: self._on_logarithms(Wide(logs), image, values), plainly)

        return product

    def _on_logarithms(self, x: Wide, image: Wide, values: Array) -> Array:
        """Return the product with the Jacobian where plain powers of the scores would underflow."""
        h, terms = self.h, x**self.p
        totals, sums = (h.to_edges(t, h.node_weights) for t in (terms, terms * Wide.of(values)))
        received = h.to_nodes(sums * totals ** (self.q / self.p - 1), h.edge_weights)
        return (received * image**-self.q).shares()

    def signature(self, colours: Colours, salt: Any) -> Colours:
        h = self.h
        colours += hash_of(h.node_weights.relative)
        return colours + incidence_signature(colours, h.nodes, h.edges, h.edge_weights.relative)

    def factors(self, logs: np.ndarray) -> Factors:
        h: Any = self.h
        first = h.edges.matrix @ sp.diags_array(h.node_weights.relative)
        second = h.nodes.matrix @ sp.diags_array(h.edge_weights.relative)
        return Factors(first, second, self.p or 0, self.q)

    def symmetric_product(self) -> Callable[[Any], Any] | None:
        h: Any = self.h
        weights = h.edge_weights.relative
        if not np.all(h.node_weights.relative == 1):
            return None
        if self.p == self.q == 1:
            return lambda x: h.to_nodes(weights * h.to_edges(x))
        if self.p is None and self.q == 2 and np.all(np.diff(h.edges.matrix.indptr) == 2):
            degrees = h.to_nodes(weights)  # products over pairs give the adjacency matrix
            return lambda x: h.to_nodes(weights * h.to_edges(x)) - degrees * x
        return None


@dataclass(frozen=True)
class OfMatrix:
    """The update multiplies by a flattening's matrix."""

    matrix: PerronMap

    def recurrent(self, cyclic: Any) -> Any:
        return self.matrix.recurrent(cyclic)

    def averaging(self, logs: Array, image: Wide, deep: Any) -> Callable[[Array], Array]:
        multiply = self.matrix.linear_at(x := array_module(logs).exp(logs))
        outward = _inverse(image.entries)
        return lambda values: outward * multiply(x * values)

    def signature(self, colours: Colours, salt: Any) -> Colours:
        return self.matrix.signature(colours, salt)

    def factors(self, logs: np.ndarray) -> Factors:
        return Factors(*self.matrix.factors(np.exp(logs)))

    def symmetric_product(self) -> Callable[[Any], Any] | None:
        return self.matrix.multiply if self.matrix.symmetric else None


def _inverse(totals: Array) -> Array:
    """Return reciprocals, with 0 for a total that is too small to divide by."""
    xp = array_module(totals)
    return xp.where(totals > 1e4 * np.finfo(totals.dtype).tiny, 1 / totals, 0)
