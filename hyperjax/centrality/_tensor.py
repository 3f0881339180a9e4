"""Tensor eigenvector centrality."""

from dataclasses import replace
from functools import partial
from typing import Any, Self

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Float

from hyperjax._kernels import Wide
from hyperjax._utilities import array_module, checked_number, concrete, is_traced
from hyperjax.centrality._engine import (
    Dominance,
    Init,
    Method,
    Scores,
    Theory,
    ThroughEdges,
    Warmup,
    rank,
)
from hyperjax.centrality._maps import is_homogeneous, is_unique, negligible
from hyperjax.centrality._result import Centrality
from hyperjax.networks import Hypergraph
from hyperjax.solvers import MAX_ITER


def tensor(
    h: Hypergraph,
    kind: str | None = None,
    *,
    p: ArrayLike | None = None,
    tol: ArrayLike | None = None,
    max_iter: ArrayLike = MAX_ITER,
    init: Init = None,
    throw: bool = True,
) -> Centrality:
    """Score the nodes of a hypergraph whose edges all have one size, k.

        Σ_{e ∋ i} w_e Π_{j ∈ e, j ≠ i} x_j = λ x_i^(p−1)

    The solution is unique for p ≥ k; at p = k only the component with the largest eigenvalue scores
    above 0. For p < k there can be several, and the solve chooses as `node_edge` does. An edge's
    score is the product of its members'. The scores are differentiable in p and the edge weights.
    Node weights play no part.

    Benson, "Three hypergraph eigenvector centralities", SIAM Journal on Mathematics of Data
    Science 1, 293 (2019).

    Args:
        h: The hypergraph. `h.with_sizes(k, k)` and `h.subsets(k)` give one of a single size.
        kind: "H", the default, for p = k; or "Z", for p = 2.
        p: Any exponent above 1, in place of a `kind`.
        tol, max_iter, init, throw: As for `node_edge`.

    >>> import hyperjax as hj
    >>> r = hj.centrality.tensor(hj.sunflower(8, size=3), "H")
    >>> print(f"{r[0] / r[1]:.3f}")  # the core over a petal's node: 8 petals, to the power 1/p
    2.000
    """
    Hypergraph._require(h)
    if kind not in (None, "H", "Z"):
        raise ValueError(f"kind must be 'H' or 'Z', but is {kind!r}; give an exponent as p=")
    if kind is not None and p is not None:
        raise ValueError("give a kind or an exponent p, but not both")
    size = h._of_weights("size", partial(_common_size, h))
    p = (2 if kind == "Z" else size) if p is None else p
    p = checked_number(p, "p", "above 1", lambda p: p > 1)
    return rank(_Tensor(h._without_node_weights(), size, p), tol, max_iter, init, throw)


class _Tensor(Method):
    """Times x_i, the equation reads λ x^p = H W y, where y_e is the product of e's members."""

    size: Float[Array, ""]
    p: Float[Array, ""]

    wide = True
    also_scores = "edges"
    tie_remedy = "or score them all, with p above the edges' size; "

    def others(self, x: Wide) -> Wide:
        return self.network.to_edges(x.log()).exp()

    def update(self, x: Wide, y: Wide) -> Wide:
        return self.network.to_nodes(y, self.network.edge_weights) ** (1 / self.p)

    def scores(self, x: Wide, y: Wide, image: Wide) -> Scores:
        log_lambda = self.p * image.log_total() - self.size * x.log_total()
        return Scores(image, y.only(self.network.present_edges), [array_module(x).exp(log_lambda)])

    @property
    def theory(self) -> Theory:
        rho = self.size / self.p
        return Theory(
            unique=is_unique(rho),
            homogeneous=is_homogeneous(rho),
            dominance=Dominance(power=self.p, inexactness=abs(rho - 1)),
            warmup=Warmup(0.5, after_init=False),
            amplification=2.5,
        )

    @property
    def chain(self) -> ThroughEdges:
        return ThroughEdges(self.network, None, self.p)

    def prepared(self) -> Self:
        floor = negligible(self.size / self.p, [1 / self.p], self.network.edge_weights.values.dtype)
        return replace(self, network=self.network._replace(negligible=floor))


def _common_size(h: Hypergraph) -> Any:
    """Return the size of the edges that are present. Where it is traced, mixed sizes give NaN."""
    weights = concrete(counted := h._if_present(h.edge_weights))
    if weights is None or is_traced(h.incidences):
        present = counted != 0
        smallest, largest = (
            end(jnp.where(present, h.sizes, jnp.nan)) for end in (jnp.nanmin, jnp.nanmax)
        )
        return jnp.where((smallest == largest) & (smallest > 1), smallest, jnp.nan)
    h._check_weights()
    sizes = np.asarray(h.sizes)[weights != 0]
    if sizes.min() != sizes.max():
        common = np.bincount(sizes)[2:].argmax() + 2
        raise ValueError(
            f"tensor centrality needs edges of one size, but the sizes run from {sizes.min()} to "
            f'{sizes.max()}. For mixed sizes use node_edge(h, "log-exp"), which extends Z. Or keep '
            f"the edges of one size, as h.with_sizes({common}, {common}) does, or take "
            f"h.subsets({common})."
        )
    if sizes[0] == 1:
        raise ValueError("tensor centrality needs edges of at least 2 members, but these have 1")
    return np.float64(sizes[0])
