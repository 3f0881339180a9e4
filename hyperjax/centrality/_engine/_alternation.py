"""What the multiplex centralities share: nodes are scored from layers, then layers from nodes."""

from dataclasses import dataclass
from typing import NamedTuple

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Float

from hyperjax._kernels import LAYERS, TARGETS, Vectors, link_log_sum
from hyperjax.centrality._engine._damped_warmup import Opening, begin_opening, continue_opening
from hyperjax.centrality._engine._logs import Logs, log_total, top_at_zero
from hyperjax.centrality._engine._start import Start
from hyperjax.centrality._result import Notes, Scores
from hyperjax.networks import Graph
from hyperjax.solvers import RUNNING, Advice, Problem, Progress, Status, Vector, relative_step

_MOST_WHOLE_STEPS = 200  # a solve that takes more may be going round in a cycle


class Halves(NamedTuple):
    """The new logarithms, the largest of each kind at 0, and the offsets of their sums."""

    x: Logs
    x_offset: Float[Array, ""]
    y: Logs
    y_offset: Float[Array, ""]


@dataclass(frozen=True)
class Alternation(Problem):
    """The iterate is log x and then log y. A subclass gives the two half steps, and its theory."""

    graph: Graph
    support: Bool[Array, " n"]  # the nodes that score above 0
    init: Start

    logarithms = True

    def to_nodes(self, x: Logs, y: Logs) -> tuple[Logs, Array]:
        raise NotImplementedError

    def to_layers(self, x: Logs) -> tuple[Logs, Array]:
        raise NotImplementedError

    def eigenvalues(self, x: Logs, y: Logs, halves: Halves) -> Array:
        return jnp.zeros(0, x.dtype)

    @property
    def valid(self) -> Bool[Array, ""]:
        """Whether the parameters are in range."""
        raise NotImplementedError

    @property
    def unique(self) -> Bool[Array, ""]:
        return jnp.bool_(False)

    @property
    def damped(self) -> Bool[Array, ""] | bool:
        """Whether a step goes only half way."""
        return False

    @property
    def memory(self) -> int:
        return 3

    def log_sum(self, logs: Vectors, onto: int) -> tuple[Logs, Array]:
        """log Σ weight · exp(logs) over the links, with the largest weight taken as 1."""
        return link_log_sum(self.graph.tensor, logs, onto, self._least_weight)

    def step(self, vector: Vector) -> tuple[Vector, Scores]:
        halves = self._halves(vector)
        parts = self._split(_image(vector, halves, self.damped))
        image = jnp.concatenate([top_at_zero(part)[0] for part in parts])
        return image, self._scores(vector, halves)

    def start(self, tol: Array, max_iter: Array) -> tuple[Vector, tuple[Halves, Opening]]:
        tensor, x = self.graph.tensor, self.init.logs(self.support, tol)
        y, zero = jnp.zeros(tensor.side(LAYERS).capacity, x.dtype), jnp.zeros((), x.dtype)
        opening = begin_opening(tensor.side(TARGETS), self.init, ~self.unique, tol, max_iter)
        return jnp.concatenate([x, y]), (Halves(x, zero, y, zero), opening)

    def advance(
        self, vector: Vector, carry: tuple[Halves, Opening], progress: Progress
    ) -> tuple[Vector, tuple[Halves, Opening], Advice]:
        first = progress.steps == 0
        opening = continue_opening(carry[1], progress.steps, progress.residual)
        # A warm start has only node scores, so its first step just finds the layers'.
        halves = self._halves(vector, keep_nodes=first & ~self.init.cold)
        image = _image(
            vector, halves, ~first & (self.damped | (progress.steps > _MOST_WHOLE_STEPS))
        )
        old, new = self._split(jnp.exp(vector)), self._split(jnp.exp(image))
        valid = self.valid & (self._least_weight > 0) & (jnp.max(old[0]) > 0)
        advice = Advice(
            may_accelerate=~opening.active & (progress.steps > 1),
            may_stop=~opening.active & ~first,
            even_start=self.init.cold,
            # Either part may be a small share of the whole vector.
            unseen_step=jnp.add(*map(relative_step, old, new)),
            status=jnp.where(valid, RUNNING, Status.INVALID_INPUT),
        )
        return image, (halves, opening), advice

    def answer(self, vector: Vector, image: Vector, carry: tuple[Halves, Opening]) -> Scores:
        return self._scores(vector, carry[0])

    def review(
        self, image: Vector, carry: object, answer: Scores, status: Array, tol: Array
    ) -> tuple[Array, Notes]:
        return status, Notes(self.unique, outside=jnp.int32(0), num_candidates=jnp.int32(1))

    @property
    def _least_weight(self) -> Array:
        """Relative to the largest. It is 0 or NaN if the weights are invalid."""
        smallest, largest = lax.stop_gradient(self.graph.extent)
        return jnp.where(largest > 0, smallest / largest, 0)

    def _split(self, vector: Vector) -> tuple[Logs, Logs]:
        return vector[: len(self.support)], vector[len(self.support) :]

    def _halves(self, vector: Vector, keep_nodes: Array | bool = False) -> Halves:
        old_x, old_y = self._split(vector)
        x, x_offset = self.to_nodes(old_x, old_y)
        x = jnp.where(keep_nodes, old_x, x)
        return Halves(x, x_offset, *self.to_layers(x))

    def _scores(self, vector: Vector, halves: Halves) -> Scores:
        nodes, layers = (jnp.exp(logs - log_total(logs)) for logs in (halves.x, halves.y))
        return Scores(nodes, layers, self.eigenvalues(*self._split(vector), halves))


def _image(vector: Vector, halves: Halves, damped: Array | bool) -> Vector:
    new = jnp.concatenate([halves.x, halves.y])
    return jnp.where(damped, (vector + new) / 2, new)
