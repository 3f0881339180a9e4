"""The node and edge equations, as a problem for the fixed-point solver.

    λ x = g(H W f(y))        μ y = ψ(Hᵀ N φ(x))

The second equation gives y from x, so the iterate is log x alone, with its largest entry at 0.
"""

import math
import operator
from dataclasses import dataclass
from functools import reduce
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Float, Int

from hyperjax._arrays import reduce_together, safe_log
from hyperjax.centrality._contest import Contest, judge
from hyperjax.centrality._half_step import half_step, log_total
from hyperjax.centrality._maps import Function, Maps, Power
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


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class NodeEdge(Problem):
    h: Weighted
    maps: Maps
    init: Float[Array, " n"]  # all 0 for a cold start

    logarithms = True

    @property
    def memory(self) -> int:
        # A longer history saves steps, but costs time in proportion to the number of nodes.
        return 8 if self.h.nodes.places >= 16 * self.h.nodes.capacity else 5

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

    def step(self, x: Vector) -> Vector:
        return _top_at_zero(self.to_nodes(self.to_edges(x)[0])[0], self.h.real_nodes)

    def finish(self, x: Vector) -> Scores:
        x = x - log_total(x, self.h.real_nodes)
        y, y_offset = self.to_edges(x)
        y_total = log_total(y, self._present)
        y = y - y_total
        image, x_offset = self.to_nodes(y)
        logs = jnp.stack([log_total(image, self.h.real_nodes) + x_offset, y_total + y_offset])
        return Scores(jnp.exp(x), jnp.exp(jnp.where(self._present, y, -jnp.inf)), jnp.exp(logs))

    def start(self, tol: Array, max_iter: Array) -> tuple[Vector, tuple[Contest, Opening]]:
        top = jnp.max(self.init)
        cold = top == 0
        # A start at exactly 0 could keep a component, or a node under log-exp, there for ever.
        given = jnp.maximum(self.init / top, 2 * least_score(tol, len(self.init)))
        x = jnp.where(self.h.real_nodes, jnp.where(cold, 0, jnp.log(given)), -jnp.inf)
        rivals = jnp.where(self._homogeneous, self.h.counts[1], 1)
        contest = Contest(jnp.ones(len(x), bool), rivals, jnp.bool_(False))
        return x, (contest, begin_opening(self.h.edges, cold & ~self._unique, tol, max_iter))

    def advance(
        self, x: Vector, carry: tuple[Contest, Opening], steps: Array, residual: Array
    ) -> tuple[Vector, tuple[Contest, Opening], Advice]:
        h, contest, opening = self.h, carry[0], continue_opening(carry[1], steps, residual)

        def general() -> tuple[Vector, Vector]:
            y = damp(opening, opening.y, self.to_edges(x)[0])
            y = jnp.where(opening.active & (steps == 0), 0, y)  # the opening updates x first
            return damp(opening, x, self.to_nodes(y)[0]), y

        def linear() -> tuple[Vector, Vector]:
            y = incident_sum(h.node_weights.values * jnp.exp(x), h.nodes, h.edges)
            sums = incident_sum(h.edge_weights.values * y, h.edges, h.nodes)
            return safe_log(sums / jnp.max(sums)), opening.y

        if self._exponents is None:
            image, y = general()
        else:
            image, y = lax.cond(self._linear, linear, general)
            _, g, phi, _ = self._exponents
            accuracy = jnp.finfo(x.dtype).eps ** 0.75 * jnp.maximum(g, 1) + 16 * abs(self._rho - 1)
            contest = judge(
                contest, h.components, x, image, h.node_weights.values, phi + 1 / g, accuracy
            )

        status = jnp.where(contest.tied, Status.TIE, RUNNING)
        advice = Advice(
            may_accelerate=~opening.active & (contest.rivals == carry[0].rivals),
            may_stop=~opening.active & (contest.rivals <= 1),
            status=jnp.where(self._valid, status, Status.INVALID_INPUT),
        )
        image = _top_at_zero(image, h.real_nodes & contest.alive)
        return image, (contest, opening._replace(y=y)), advice

    def review(
        self, x: Vector, carry: tuple[Contest, Opening], answer: Scores, status: Array, tol: Array
    ) -> tuple[Array, Notes]:
        for inner, scores, counted in (
            (self.maps.phi, answer.nodes, self.h.real_nodes),
            (self.maps.f, answer.edges, self._present),
        ):
            if isinstance(inner, Function):
                lost = inner.mass_lost_to_underflow(scores, counted) > tol
                status = jnp.where(lost & (status == Status.CONVERGED), Status.UNDERFLOW, status)
        contest = carry[0]
        beaten = ~contest.alive | self._homogeneous & (self.h.node_weights.values == 0)
        outside = self.h.real_nodes & beaten & (x == -jnp.inf)
        (num_outside,) = reduce_together(sums=[outside.astype(jnp.int32)])
        return status, Notes(self._unique & (status != Status.TIE), num_outside, contest.rivals)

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


def _top_at_zero(logs: Vector, kept: Bool[Array, " n"]) -> Vector:
    logs = jnp.where(kept, logs, -jnp.inf)
    return logs - jnp.max(logs)
