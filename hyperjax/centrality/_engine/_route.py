"""How a solve of the node and edge equations gets to its answer.

Three things stand between it and simply repeating the step: the opening, where there may be several
solutions; the contest, where one component takes all; and a shortcut that takes no logarithms. The
exponents choose among them at run time, so one compiled program serves all exponents.
"""

import operator
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool

from hyperjax._kernels import incident_sum
from hyperjax._utilities import batched_cond, log, reduce_together, safe_log, update_if
from hyperjax.centrality._engine._damped_warmup import (
    Opening,
    begin_opening,
    continue_opening,
    damp,
)
from hyperjax.centrality._engine._dominant_component import Candidates, eliminate, resolution
from hyperjax.centrality._engine._equations import Equations, Sweep
from hyperjax.centrality._engine._half_step import scale_degree
from hyperjax.centrality._engine._logs import top_at_zero
from hyperjax.centrality._engine._start import Start
from hyperjax.centrality._maps import Exp, Function, Log, Power
from hyperjax.centrality._result import Notes, Scores
from hyperjax.solvers import RUNNING, Advice, Progress, Status, Vector


class Carry(NamedTuple):
    sweep: Sweep
    contest: Candidates
    opening: Opening


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Route(Equations):
    init: Start

    @property
    def memory(self) -> int:
        # A longer history saves steps, but costs time in proportion to the number of nodes.
        return 8 if self.h.nodes.places >= 16 * self.h.nodes.capacity else 5

    @property
    def amplification(self) -> Array | float:
        """y is a power γδ of x, or under log-exp a product of a few of its entries."""
        maps = self.maps
        if isinstance(maps.phi, Log):
            return 2.5 * jnp.maximum(self.h.node_weights.extent[1], 1)
        return jnp.maximum(scale_degree(maps.phi, maps.psi), 1) if maps.all_powers else 2.5

    @property
    def hidden_work(self) -> int:
        """A user's map goes through its parameters once for each entry."""
        maps = [each for each in self.maps if isinstance(each, Function)]
        parameters = sum(getattr(leaf, "size", 1) for leaf in jax.tree.leaves(maps))
        return parameters * max(self.h.nodes.capacity, self.h.edges.capacity)

    def start(self, tol: Array, max_iter: Array) -> tuple[Vector, Carry]:
        x = self.init.logs(self.h.real_nodes, tol)
        num_candidates = jnp.where(self.maps.homogeneous, self.h.census[1], 1)
        contest = Candidates(jnp.ones(len(x), bool), num_candidates, jnp.bool_(False))
        needed = self.init.cold & ~self.maps.unique
        opening = begin_opening(self.h.edges, self.init, needed, tol, max_iter)
        zero = jnp.zeros((), x.dtype)
        sweep = Sweep(jnp.zeros(self.h.edges.capacity, x.dtype), zero, zero)
        return x, Carry(sweep, contest, opening)

    def advance(self, x: Vector, carry: Carry, progress: Progress) -> tuple[Vector, Carry, Advice]:
        h, maps, contest, steps = self.h, self.maps, carry.contest, progress.steps
        opening = continue_opening(carry.opening, steps, progress.residual)

        def general(last: tuple[Vector, Sweep]) -> tuple[Vector, Sweep]:
            x, sweep = last
            y, y_offset = self.to_edges(x)
            # The opening updates x first, from uniform y.
            y = jnp.where(opening.active & (steps == 0), 0, damp(opening, sweep.y, y))
            image, x_offset = self.to_nodes(y)
            return damp(opening, x, image), Sweep(y, y_offset, x_offset)

        def shortcut(last: tuple[Vector, Sweep]) -> tuple[Vector, Sweep]:
            x, sweep = last
            sums = incident_sum(self._weighted_y(x), h.edges, h.nodes)
            top, g = jnp.max(sums), maps.exponents[1]
            return g * log(sums / top), sweep._replace(x_offset=g * jnp.log(top))

        if maps.all_powers or maps.uniform:
            direct = self._may_shortcut(x) & ~opening.active
            image, sweep = update_if(~direct, general, (x, carry.sweep))
            image, sweep = update_if(direct, shortcut, (image, sweep))
            g, phi = maps.exponents[1], 0 if maps.uniform else maps.exponents[2]
            accuracy = resolution(x) * jnp.maximum(g, 1) + 16 * abs(maps.rho - 1)
            weights = h.node_weights.values
            contest = eliminate(contest, h.components, x, image, weights, accuracy, phi + 1 / g)
        else:
            image, sweep = general((x, carry.sweep))

        image, top = top_at_zero(image, h.real_nodes & contest.alive)
        sweep = sweep._replace(x_offset=sweep.x_offset + top)
        image, on_trial = self.init.afresh_if_misled(image, progress, maps.unique)
        status = jnp.where(contest.tied, Status.TIE, RUNNING)
        advice = Advice(
            may_accelerate=~opening.active & ~on_trial,
            may_stop=~opening.active & (carry.contest.num_candidates <= 1),
            even_start=self.init.cold,
            unseen_step=self._step_of_y(x, image),
            status=jnp.where(self._valid, status, Status.INVALID_INPUT),
        )
        return image, Carry(sweep, contest, opening), advice

    def answer(self, x: Vector, image: Vector, carry: Carry) -> Scores:
        y = carry.sweep.y
        if self.maps.all_powers:
            y = batched_cond(self._linear, lambda: safe_log(self._linear_y(x)), y)
        return self.scores(x, image, carry.sweep._replace(y=y))

    def review(
        self, image: Vector, carry: Carry, answer: Scores, status: Array, tol: Array
    ) -> tuple[Array, Notes]:
        h, maps, contest = self.h, self.maps, carry.contest
        for inner, scores, counted in (
            (maps.phi, answer.nodes, h.real_nodes),
            (maps.f, answer.others, h.present_edges),
        ):
            if isinstance(inner, Function):
                lost = inner.mass_lost_to_underflow(scores, counted) > tol
                status = jnp.where(lost & (status == Status.CONVERGED), Status.UNDERFLOW, status)
        beaten = ~contest.alive | maps.homogeneous & (h.node_weights.values == 0)
        # A sum of floats compiles faster than one of integers.
        outside = jnp.sum(h.real_nodes & beaten & (image == -jnp.inf), dtype=image.dtype)
        unique = maps.unique & (status != Status.TIE)
        return status, Notes(unique, outside.astype(jnp.int32), contest.num_candidates)

    def _linear_y(self, x: Vector) -> Vector:
        """Hᵀ N x. Linear scores need no logarithms on the edges, often the larger side."""
        return incident_sum(self.h.node_weights.values * jnp.exp(x), self.h.nodes, self.h.edges)

    def _weighted_y(self, x: Vector) -> Vector:
        """W y, in the shortcut."""
        return self.h.edge_weights.values * self._linear_y(x)

    def _may_shortcut(self, x: Vector) -> Bool[Array, ""]:
        return self._linear

    def _step_of_y(self, x: Vector, image: Vector) -> Array | float:
        """About how far y moves. Roots and uneven weights make it depend on x's small entries."""
        h, (_, _, phi, psi) = self.h, self.maps
        if isinstance(phi, Log) and isinstance(psi, Exp):
            return 0.0
        gamma, delta = jnp.array(0.5), jnp.array(1.0)  # a guess, for maps with no exponents
        if isinstance(phi, Power) and isinstance(psi, Power):
            gamma, delta = phi.exponent, psi.exponent
        root = jnp.minimum(delta, 1)

        def measure() -> Array:
            terms = log(h.node_weights.values / h.node_weights.extent[1]) + gamma * image
            shares = jnp.where(x > -jnp.inf, h.edge_counts * jnp.exp(root * terms), 0)
            moves = jnp.where(shares > 0, shares * abs(image - x), 0)
            moved, total = reduce_together(sums=[moves, shares])
            return jnp.where(total > 0, gamma * delta * moved / total, 0)

        (node_low, node_high), (edge_low, edge_high) = h.node_weights.extent, h.edge_weights.extent
        uneven = (node_high > 2 * node_low) | (edge_high > 8 * edge_low)
        return batched_cond(uneven | (gamma * root < 0.99), measure, jnp.zeros((), x.dtype))

    @property
    def _linear(self) -> Bool[Array, ""]:
        """Whether plain products will do: every exponent is 1, and no weight is extreme."""
        checks = [exponent == 1 for exponent in self.maps.exponents]
        for _, (smallest, largest) in (self.h.node_weights, self.h.edge_weights):
            checks += [smallest >= 1e-6, largest <= 1e12]
        return reduce(operator.and_, checks)

    @property
    def _valid(self) -> Bool[Array, ""]:
        numbers = [self.h.node_weights.extent[1], self.h.edge_weights.extent[1]]
        checks = [(each > 0) & (each < jnp.inf) for each in numbers + self.maps.exponents]
        checks += [each.varies() for each in self.maps if isinstance(each, Function)]
        return reduce(operator.and_, checks)
