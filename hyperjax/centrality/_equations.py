"""The node and edge equations, as a problem for the fixed-point solver.

    λ x = g(H W f(y))        μ y = ψ(Hᵀ N φ(x))

The second equation gives y from x, so the iterate is log x alone, with its largest entry at 0.
"""

import math
import operator
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from equinox.internal import unvmap_any
from jax import lax
from jaxtyping import Array, Bool, Float, Int

from hyperjax._arrays import reduce_together, safe_log, when
from hyperjax.centrality._contest import Contest, judge
from hyperjax.centrality._half_step import half_step, log_total, prepare, scale_degree
from hyperjax.centrality._maps import Exp, Function, Log, Maps, Power
from hyperjax.centrality._opening import Opening, begin_opening, continue_opening, damp
from hyperjax.networks._kernels import incident_sum
from hyperjax.networks._weighted import Weighted
from hyperjax.solvers._iteration import least_score
from hyperjax.solvers._problem import Advice, Problem, Vector
from hyperjax.solvers._status import RUNNING, Status

_RHO_TOLERANCE = 5e-7  # 10 × 0.1 is 1, in either precision


class Scores(NamedTuple):
    nodes: Float[Array, " n"]
    edges: Float[Array, " m"]
    eigenvalues: Float[Array, "2"]


class Notes(NamedTuple):
    unique: Bool[Array, ""]
    outside: Int[Array, ""]  # nodes outside the dominant component
    rivals: Int[Array, ""]  # components that were still in the contest at the end


class Sweep(NamedTuple):
    """What one step finds beside the new x: logarithms, which their offsets bring to true scale."""

    y: Float[Array, " m"]
    y_offset: Float[Array, ""]
    x_offset: Float[Array, ""]


class Carry(NamedTuple):
    sweep: Sweep
    contest: Contest
    opening: Opening


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class NodeEdge(Problem):
    h: Weighted
    maps: Maps
    init: Float[Array, " n"]
    cold: Bool[Array, ""]  # whether to ignore `init`, and start from uniform scores

    logarithms = True

    @property
    def memory(self) -> int:
        # A longer history saves steps, but costs time in proportion to the number of nodes.
        return 8 if self.h.nodes.places >= 16 * self.h.nodes.capacity else 5

    @property
    def amplification(self) -> Array | float:
        """y is a power γδ of x, or under log-exp a product of a few of its entries."""
        return 2.5 if self._exponents is None else jnp.maximum(scale_degree(*self.maps[2:]), 1)

    def prepared(self) -> "NodeEdge":
        h, maps = self.h, self.maps
        f = prepare(maps.f, h.edge_weights, h.edges, h.nodes)
        phi = prepare(maps.phi, h.node_weights, h.nodes, h.edges)
        return replace(self, maps=maps._replace(f=f, phi=phi))

    def to_edges(self, x: Vector) -> tuple[Vector, Any]:
        """log ψ(Hᵀ N φ(x)), as a vector and an offset."""
        h, (f, _, phi, psi) = self.h, self.maps
        floor = self._negligible(f)
        return half_step(x, h.real_nodes, h.node_weights, phi, psi, h.nodes, h.edges, floor)

    def to_nodes(self, y: Vector) -> tuple[Vector, Any]:
        """log g(H W f(y)), as a vector and an offset."""
        h, (f, g, phi, _) = self.h, self.maps
        floor = self._negligible(phi)
        return half_step(y, self._present, h.edge_weights, f, g, h.edges, h.nodes, floor)

    def step(self, x: Vector) -> tuple[Vector, Scores]:
        y, y_offset = self.to_edges(x)
        image, x_offset = self.to_nodes(y)
        scores = self._scores(x, image, Sweep(y, y_offset, x_offset))
        return _top_at_zero(image, self.h.real_nodes)[0], scores

    def answer(self, x: Vector, image: Vector, carry: Carry) -> Scores:
        sweep = carry.sweep
        if self._exponents is not None:
            y = lax.cond(self._linear, lambda: safe_log(self._linear_y(x)), lambda: carry.sweep.y)
            sweep = sweep._replace(y=y)
        return self._scores(x, image, sweep)

    def start(self, tol: Array, max_iter: Array) -> tuple[Vector, Carry]:
        # A start at exactly 0 could keep a component, or a node under log-exp, there for ever.
        given = jnp.maximum(self.init / jnp.max(self.init), 2 * least_score(tol, len(self.init)))
        x = jnp.where(self.h.real_nodes, jnp.where(self.cold, 0, jnp.log(given)), -jnp.inf)
        rivals = jnp.where(self._homogeneous, self.h.counts[1], 1)
        contest = Contest(jnp.ones(len(x), bool), rivals, jnp.bool_(False))
        opening = begin_opening(self.h.edges, self.cold & ~self._unique, tol, max_iter)
        zero = jnp.zeros((), x.dtype)
        sweep = Sweep(jnp.zeros(self.h.edges.capacity, x.dtype), zero, zero)
        return x, Carry(sweep, contest, opening)

    def advance(
        self, x: Vector, carry: Carry, steps: Array, residual: Array
    ) -> tuple[Vector, Carry, Advice]:
        h, contest = self.h, carry.contest
        opening = continue_opening(carry.opening, steps, residual)

        def general(last: tuple[Vector, Sweep]) -> tuple[Vector, Sweep]:
            x = last[0]
            y, y_offset = self.to_edges(x)
            # The opening updates x first, from uniform y.
            y = jnp.where(opening.active & (steps == 0), 0, damp(opening, last[1].y, y))
            image, x_offset = self.to_nodes(y)
            return damp(opening, x, image), Sweep(y, y_offset, x_offset)

        def linear(last: tuple[Vector, Sweep]) -> tuple[Vector, Sweep]:
            sums = incident_sum(h.edge_weights.values * self._linear_y(last[0]), h.edges, h.nodes)
            top = jnp.max(sums)
            return safe_log(sums / top), last[1]._replace(x_offset=jnp.log(top))

        if self._exponents is None:
            image, sweep = general((x, carry.sweep))
        else:
            image, sweep = when(
                self._linear, linear, when(~self._linear, general, (x, carry.sweep))
            )
            _, g, phi, _ = self._exponents
            accuracy = jnp.finfo(x.dtype).eps ** 0.75 * jnp.maximum(g, 1) + 16 * abs(self._rho - 1)
            contest = judge(
                contest, h.components, x, image, h.node_weights.values, phi + 1 / g, accuracy
            )

        image, top = _top_at_zero(image, h.real_nodes & contest.alive)
        sweep = sweep._replace(x_offset=sweep.x_offset + top)
        status = jnp.where(contest.tied, Status.TIE, RUNNING)
        advice = Advice(
            may_accelerate=~opening.active,
            may_stop=~opening.active & (carry.contest.rivals <= 1),
            unseen_step=self._step_of_y(x, image),
            status=jnp.where(self._valid, status, Status.INVALID_INPUT),
        )
        return image, Carry(sweep, contest, opening), advice

    def review(
        self, image: Vector, carry: Carry, answer: Scores, status: Array, tol: Array
    ) -> tuple[Array, Notes]:
        for inner, scores, counted in (
            (self.maps.phi, answer.nodes, self.h.real_nodes),
            (self.maps.f, answer.edges, self._present),
        ):
            if isinstance(inner, Function):
                lost = inner.mass_lost_to_underflow(scores, counted) > tol
                status = jnp.where(lost & (status == Status.CONVERGED), Status.UNDERFLOW, status)
        contest = carry.contest
        beaten = ~contest.alive | self._homogeneous & (self.h.node_weights.values == 0)
        outside = self.h.real_nodes & beaten & (image == -jnp.inf)
        unique = self._unique & (status != Status.TIE)
        return status, Notes(
            unique, jnp.sum(outside, dtype=image.dtype).astype(jnp.int32), contest.rivals
        )

    def _linear_y(self, x: Vector) -> Vector:
        """Hᵀ N x. Linear scores need no logarithms on the edges, which are often the larger side."""
        return incident_sum(self.h.node_weights.values * jnp.exp(x), self.h.nodes, self.h.edges)

    def _step_of_y(self, x: Vector, image: Vector) -> Array | float:
        """About how far y moves, if it takes a root of x and so depends on x's small entries."""
        _, _, phi, psi = self.maps
        if isinstance(phi, Log) and isinstance(psi, Exp):
            return 0.0
        degree, root = 1.0, 0.5  # a guess for other maps, whose exponents are unknown
        if isinstance(phi, Power) and isinstance(psi, Power):
            degree = phi.exponent * psi.exponent
            root = jnp.minimum(degree, phi.exponent)

        def measure() -> Array:
            weights = jnp.where(x > -jnp.inf, jnp.exp(root * image), 0)
            moves = jnp.where(weights > 0, weights * abs(image - x), 0)
            moved, total = reduce_together(sums=[moves, weights])
            return jnp.where(root < 0.99, degree * moved / total, 0)

        return lax.cond(unvmap_any(root < 0.99), measure, lambda: jnp.zeros((), x.dtype))

    def _scores(self, x: Vector, image: Vector, sweep: Sweep) -> Scores:
        real, (f, g, phi, psi) = self.h.real_nodes, self.maps
        image_total, y_total = log_total(image, real), log_total(sweep.y, self._present)
        log_lambda = image_total + sweep.x_offset - scale_degree(f, g) * y_total
        log_mu = y_total + sweep.y_offset - scale_degree(phi, psi) * log_total(x, real)
        return Scores(
            nodes=jnp.exp(jnp.where(real, image - image_total, -jnp.inf)),
            edges=jnp.exp(jnp.where(self._present, sweep.y - y_total, -jnp.inf)),
            eigenvalues=jnp.exp(jnp.stack([log_lambda, log_mu])),
        )

    @property
    def _present(self) -> Bool[Array, " m"]:
        return self.h.edge_weights.values > 0

    @property
    def _exponents(self) -> list[Array] | None:
        """α, β, γ and δ, if all four maps are powers."""
        exponents = [each.exponent for each in self.maps if isinstance(each, Power)]
        return exponents if len(exponents) == 4 else None

    @property
    def _rho(self) -> Array:
        """The product of the exponents. Other maps have none, and so no guarantee."""
        return jnp.asarray(math.prod(self._exponents or [jnp.inf]))

    @property
    def _homogeneous(self) -> Bool[Array, ""]:
        return abs(self._rho - 1) <= _RHO_TOLERANCE

    @property
    def _unique(self) -> Bool[Array, ""]:
        return self._rho <= 1 + _RHO_TOLERANCE

    @property
    def _linear(self) -> Bool[Array, ""]:
        """Whether plain products will do: every exponent is 1, and no weight is extreme."""
        checks = [exponent == 1 for exponent in self._exponents or [0]]
        for _, (smallest, largest) in (self.h.node_weights, self.h.edge_weights):
            checks += [smallest >= 1e-6, largest <= 1e12]
        return reduce(operator.and_, checks)

    @property
    def _valid(self) -> Bool[Array, ""]:
        numbers = [each.exponent for each in self.maps if isinstance(each, Power)]
        numbers += [self.h.node_weights.extent[1], self.h.edge_weights.extent[1]]
        return reduce(operator.and_, [(each > 0) & (each < jnp.inf) for each in numbers])

    def _negligible(self, next_map: Any) -> Any:
        """Scores matter down to the smallest float, and further if a root is taken of them next.

        Without a guarantee, scores can fall to 0 faster than any scale follows, so those below the
        root of the smallest float are let go.
        """
        log_tiny = math.log(jnp.finfo(self.init.dtype).tiny)
        floor = jnp.where(self._unique, log_tiny, log_tiny / 2)
        return floor / jnp.minimum(next_map.exponent, 1) if isinstance(next_map, Power) else floor


def _top_at_zero(logs: Vector, kept: Bool[Array, " n"]) -> tuple[Vector, Array]:
    logs = jnp.where(kept, logs, -jnp.inf)
    top = jnp.max(logs)
    return logs - top, top
