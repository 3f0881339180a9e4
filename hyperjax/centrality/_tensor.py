"""Tensor eigenvector centrality."""

from dataclasses import dataclass
from functools import partial
from typing import cast

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Bool

from hyperjax._kernels import incident_product
from hyperjax._utilities import concrete, default_float, is_traced, parameter, safe_depth, scalar
from hyperjax.centrality._engine._dominant_component import explain_tie
from hyperjax.centrality._engine._equations import Sweep
from hyperjax.centrality._engine._route import Carry, Route
from hyperjax.centrality._engine._start import Start
from hyperjax.centrality._maps import Exp, Log, Maps, Power
from hyperjax.centrality._result import Centrality, Notes, Scores
from hyperjax.networks import Hypergraph
from hyperjax.solvers import MAX_ITER, Status, Vector


def tensor(
    h: Hypergraph,
    kind: str | None = None,
    *,
    p: ArrayLike | None = None,
    tol: ArrayLike | None = None,
    max_iter: ArrayLike = MAX_ITER,
    init: Centrality | ArrayLike | None = None,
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
    p = parameter((2 if kind == "Z" else size) if p is None else p, "p", "above 1", lambda p: p > 1)
    g = 1 / p if is_traced(p) else _on_device(1 / float(p))
    maps = Maps(Power(_on_device(1)), Power(g), Log(size), Exp())
    view = h._weighted(with_node_weights=False)
    problem = _Uniform(view, maps, Start.of(init, h, view.nodes.capacity))
    return Centrality._solved(problem, h, "edges", tol, max_iter, throw, partial(_diagnose, h))


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class _Uniform(Route):
    """Times x_i, the equation is that of `node_edge` with g = t^(1/p), φ = log and ψ = exp."""

    def eigenvalues(self, log_lambda: Array, log_mu: Array) -> Array:
        return jnp.exp(log_mu + log_lambda / self.maps.exponents[1])[None]

    def answer(self, x: Vector, image: Vector, carry: Carry) -> Scores:
        return self.scores(x, image, Sweep(*self.to_edges(x), carry.sweep.x_offset))

    def _weighted_y(self, x: Vector) -> Vector:
        return incident_product(jnp.exp(x), self.h.nodes, self.h.edges, self.h.edge_weights.values)

    def _may_shortcut(self, x: Vector) -> Bool[Array, ""]:
        """Whether no product can underflow, and no sum overflow."""
        smallest, largest = jnp.log(self.h.edge_weights.extent)
        size = cast(Log, self.maps.phi).size
        lowest = size * jnp.min(jnp.where(x > -jnp.inf, x, 0))
        return jnp.maximum(largest, 0) - jnp.minimum(smallest, 0) - lowest < safe_depth(x.dtype)


def _on_device(value: float) -> Array:
    return scalar(value, default_float())


def _common_size(h: Hypergraph) -> Array:
    """Of the edges that are present. Where it is traced, mixed sizes give NaN."""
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
    return _on_device(int(sizes[0]))


def _diagnose(h: Hypergraph, status: Status, notes: Notes) -> str | None:
    h._check_weights()
    return explain_tie(
        status, notes.num_candidates, "or score them all, with p above the edges' size; "
    )
