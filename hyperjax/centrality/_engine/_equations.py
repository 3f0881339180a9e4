"""The node and edge equations.

    λ x = g(H W f(y))        μ y = ψ(Hᵀ N φ(x))

The second gives y from x, so the iterate is log x alone, with its largest entry at 0.
"""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import jax.numpy as jnp
from jaxtyping import Array, Float

from hyperjax.centrality._engine._half_step import half_step, prepare, scale_degree
from hyperjax.centrality._engine._logs import log_total, top_at_zero
from hyperjax.centrality._maps import Inner, Maps, Power
from hyperjax.centrality._result import Scores
from hyperjax.networks import PaddedHypergraph
from hyperjax.solvers import Problem, Vector


class Sweep(NamedTuple):
    """What one step finds beside the new x: logarithms, which their offsets bring to true scale."""

    y: Float[Array, " m"]
    y_offset: Float[Array, ""]
    x_offset: Float[Array, ""]


@dataclass(frozen=True)
class Equations(Problem):
    h: PaddedHypergraph
    maps: Maps

    logarithms = True

    def to_edges(self, x: Vector) -> tuple[Vector, Array]:
        """log ψ(Hᵀ N φ(x)), as a vector and an offset."""
        h, (f, _, phi, psi) = self.h, self.maps
        floor = self._negligible(f)
        return half_step(x, h.real_nodes, h.node_weights, phi, psi, h.nodes, h.edges, floor)

    def to_nodes(self, y: Vector) -> tuple[Vector, Array]:
        """log g(H W f(y)), as a vector and an offset."""
        h, (f, g, phi, _) = self.h, self.maps
        floor = self._negligible(phi)
        return half_step(y, h.present_edges, h.edge_weights, f, g, h.edges, h.nodes, floor)

    def step(self, x: Vector) -> tuple[Vector, Scores]:
        y, y_offset = self.to_edges(x)
        image, x_offset = self.to_nodes(y)
        scores = self.scores(x, image, Sweep(y, y_offset, x_offset))
        return top_at_zero(image, self.h.real_nodes)[0], scores

    def scores(self, x: Vector, image: Vector, sweep: Sweep) -> Scores:
        """What the step from x to `image` found, scaled to sum to 1."""
        real, present, (f, g, phi, psi) = self.h.real_nodes, self.h.present_edges, self.maps
        image_total, y_total = log_total(image, real), log_total(sweep.y, present)
        log_lambda = image_total + sweep.x_offset - scale_degree(f, g) * y_total
        log_mu = y_total + sweep.y_offset - scale_degree(phi, psi) * log_total(x, real)
        return Scores(
            nodes=jnp.exp(jnp.where(real, image - image_total, -jnp.inf)),
            others=jnp.exp(jnp.where(present, sweep.y - y_total, -jnp.inf)),
            eigenvalues=self.eigenvalues(log_lambda, log_mu),
        )

    def eigenvalues(self, log_lambda: Array, log_mu: Array) -> Array:
        return jnp.exp(jnp.stack([log_lambda, log_mu]))

    def prepared(self) -> Self:
        h, maps = self.h, self.maps
        f = prepare(maps.f, h.edge_weights, h.edges, h.nodes)
        phi = prepare(maps.phi, h.node_weights, h.nodes, h.edges)
        return replace(self, maps=maps._replace(f=f, phi=phi))

    def _negligible(self, next_map: Inner) -> Array:
        """Scores matter down to the smallest float, and further if a root is taken of them next.

        Without a guarantee, scores can fall to 0 faster than any scale follows, so those below the
        root of the smallest float are let go.
        """
        log_tiny = math.log(jnp.finfo(self.h.node_weights.values.dtype).tiny)
        floor = jnp.where(self.maps.unique, log_tiny, log_tiny / 2)
        return floor / jnp.minimum(next_map.exponent, 1) if isinstance(next_map, Power) else floor
