"""The node and edge equations, as a problem for the fixed-point solver.

    λ x = g(H W f(y))        μ y = ψ(Hᵀ N φ(x))

The second equation gives y from x, so the iterate is log x alone, with its largest entry at 0.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Float, Int

from hyperjax._arrays import safe_log
from hyperjax.centrality._contest import Contest, judge, open_contest
from hyperjax.centrality._half_step import half_step, log_total
from hyperjax.centrality._maps import Function, Maps, Power
from hyperjax.centrality._opening import Opening, begin_opening, continue_opening, damp
from hyperjax.networks._connectivity import components_without
from hyperjax.networks._incidences import Incidences
from hyperjax.networks._kernels import incident_sum
from hyperjax.networks._weights import usable
from hyperjax.solvers._iteration import least_score
from hyperjax.solvers._problem import Advice, Problem, Vector
from hyperjax.solvers._status import RUNNING, Status

_RHO_TOLERANCE = 5e-7  # 10 × 0.1 is 1, in either precision
_INVALID, _ABSENT, _EXTREME = 1, 2, 4  # flags for what the weights include


class Scores(NamedTuple):
    nodes: Float[Array, " n"]
    edges: Float[Array, " m"]
    eigenvalues: Float[Array, "2"]


class Notes(NamedTuple):
    unique: Bool[Array, ""]
    outside: Int[Array, ""]  # nodes outside the dominant component
    rivals: Int[Array, ""]  # components that were still in the contest at the end


class Carry(NamedTuple):
    contest: Contest
    opening: Opening
    valid: Bool[Array, ""]
    linear: Bool[Array, ""]  # whether plain products will do


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class NodeEdge(Problem):
    incidences: Incidences
    edge_weights: Float[Array, " m"]
    node_weights: Float[Array, " n"]
    maps: Maps
    counts: Int[Array, "2"]  # of nodes and of edges, without the padding
    init: Float[Array, " n"]
    warm: Bool[Array, ""]  # whether to use `init`

    logarithms = True

    @property
    def memory(self) -> int:
        # A longer history saves steps, but costs time in proportion to the number of nodes.
        return 8 if len(self.incidences.nodes.index) >= 16 * len(self.init) else 5

    def to_edges(self, x: Vector) -> tuple[Vector, Any]:
        """log ψ(Hᵀ N φ(x)), as a vector and an offset."""
        maps, sides = self.maps, self.incidences
        return half_step(
            x, self._real, self.node_weights, maps.phi, maps.psi,
            sides.nodes, sides.edges, self._negligible(maps.f),
        )  # fmt: skip

    def to_nodes(self, y: Vector) -> tuple[Vector, Any]:
        """log g(H W f(y)), as a vector and an offset."""
        maps, sides = self.maps, self.incidences
        return half_step(
            y, self.edge_weights > 0, self.edge_weights, maps.f, maps.g,
            sides.edges, sides.nodes, self._negligible(maps.phi),
        )  # fmt: skip

    def step(self, x: Vector) -> Vector:
        return _top_at_zero(self.to_nodes(self.to_edges(x)[0])[0], self._real)

    def finish(self, x: Vector) -> Scores:
        present = self.edge_weights > 0
        x = x - log_total(x, self._real)
        y, y_offset = self.to_edges(x)
        y_total = log_total(y, present)
        y = y - y_total
        image, x_offset = self.to_nodes(y)
        eigenvalues = jnp.stack([log_total(image, self._real) + x_offset, y_total + y_offset])
        return Scores(jnp.exp(x), jnp.exp(jnp.where(present, y, -jnp.inf)), jnp.exp(eigenvalues))

    def start(self, tol: Array, max_iter: Array) -> tuple[Vector, Carry]:
        # A start at exactly 0 could keep a component, or a node under log-exp, there for ever.
        given = jnp.maximum(self.init / jnp.max(self.init), 2 * least_score(tol, len(self.init)))
        x = jnp.where(self._real, jnp.where(self.warm, jnp.log(given), 0), -jnp.inf)

        flags = _survey(self.node_weights, self.counts[0]) | _survey(
            self.edge_weights, self.counts[1]
        )
        valid, linear = flags & _INVALID == 0, flags & _EXTREME == 0
        for power in self.maps:
            valid &= not isinstance(power, Power) or usable(power.exponent) & (power.exponent > 0)
            linear &= isinstance(power, Power) and power.exponent == 1

        homogeneous = abs(self._rho - 1) <= _RHO_TOLERANCE
        labels = self.incidences.components
        if self._all_powers:
            absent = self.node_weights == 0, self.edge_weights == 0
            labels = components_without(
                self.incidences, *absent, homogeneous & (flags & _ABSENT > 0)
            )
        opening = begin_opening(self.incidences, ~self._unique & ~self.warm, tol, max_iter)
        return x, Carry(open_contest(labels, homogeneous), opening, valid, linear)

    def advance(
        self, x: Vector, carry: Carry, steps: Array, residual: Array
    ) -> tuple[Vector, Carry, Advice]:
        opening = continue_opening(carry.opening, steps, residual)

        def general(last_y: Vector) -> tuple[Vector, Vector]:
            y = jnp.where(
                opening.active & (steps == 0), 0, damp(opening, last_y, self.to_edges(x)[0])
            )
            return damp(opening, x, self.to_nodes(y)[0]), y

        def linear(last_y: Vector) -> tuple[Vector, Vector]:
            nodes, edges = self.incidences.nodes, self.incidences.edges
            y = incident_sum(self.node_weights * jnp.exp(x), nodes, edges)
            sums = incident_sum(self.edge_weights * y, edges, nodes)
            return safe_log(sums / jnp.mean(sums)), last_y

        contest = carry.contest
        if self._all_powers:
            image, y = lax.cond(carry.linear, linear, general, opening.y)
            g, phi = self.maps.g.exponent, self.maps.phi.exponent
            accuracy = jnp.finfo(x.dtype).eps ** 0.75 * jnp.maximum(g, 1) + 16 * abs(self._rho - 1)
            contest = judge(contest, x, image, self.node_weights, phi + 1 / g, accuracy)
        else:
            image, y = general(opening.y)

        status = jnp.where(contest.tied, Status.TIE, RUNNING)
        advice = Advice(
            may_accelerate=~opening.active & (contest.rivals == carry.contest.rivals),
            may_stop=~opening.active & (contest.rivals <= 1),
            status=jnp.where(carry.valid, status, Status.INVALID_INPUT),
        )
        carry = carry._replace(contest=contest, opening=opening._replace(y=y))
        return _top_at_zero(image, self._real & contest.alive), carry, advice

    def review(
        self, x: Vector, carry: Carry, answer: Scores, status: Array, tol: Array
    ) -> tuple[Array, Notes]:
        for inner, scores, counted in (
            (self.maps.phi, answer.nodes, self._real),
            (self.maps.f, answer.edges, self.edge_weights > 0),
        ):
            if isinstance(inner, Function):
                lost = inner.mass_lost_to_underflow(scores, counted) > tol
                status = jnp.where(lost & (status == Status.CONVERGED), Status.UNDERFLOW, status)
        contest = carry.contest
        beaten = ~contest.alive | (self.node_weights == 0) & (abs(self._rho - 1) <= _RHO_TOLERANCE)
        outside = jnp.sum(self._real & beaten & (x == -jnp.inf), dtype=jnp.int32)
        return status, Notes(self._unique & (status != Status.TIE), outside, contest.rivals)

    @property
    def _real(self) -> Bool[Array, " n"]:
        return jnp.arange(len(self.init)) < self.counts[0]

    @property
    def _all_powers(self) -> bool:
        return all(isinstance(each, Power) for each in self.maps)

    @property
    def _rho(self) -> Array:
        """The product of the exponents. Other maps have none, and so no guarantee."""
        if not self._all_powers:
            return jnp.asarray(jnp.inf)
        f, g, phi, psi = (power.exponent for power in self.maps)
        return f * g * phi * psi

    @property
    def _unique(self) -> Bool[Array, ""]:
        return self._rho <= 1 + _RHO_TOLERANCE

    def _negligible(self, next_map: Any) -> Any:
        """Scores matter down to the smallest float, and further if a root is taken of them next.

        Without a guarantee, scores can fall to 0 faster than any scale follows, so those below the
        root of the smallest float are let go.
        """
        log_tiny = jnp.log(jnp.finfo(self.init.dtype).tiny)
        floor = jnp.where(self._unique, log_tiny, log_tiny / 2)
        return floor / jnp.minimum(next_map.exponent, 1) if isinstance(next_map, Power) else floor


def _top_at_zero(logs: Vector, kept: Bool[Array, " n"]) -> Vector:
    logs = jnp.where(kept, logs, -jnp.inf)
    return logs - jnp.max(logs)


def _survey(weights: Vector, count: Array) -> Int[Array, ""]:
    weights = jnp.where(jnp.arange(len(weights)) < count, weights, 1)
    flags = (
        jnp.where(usable(weights), 0, _INVALID)
        | jnp.where(weights == 0, _ABSENT, 0)
        | jnp.where((weights > 0) & ((weights < 1e-6) | (weights > 1e12)), _EXTREME, 0)
    )
    return jnp.bitwise_or.reduce(flags.astype(jnp.int32))
