"""The leading eigenvector of a nonnegative operator, as a fixed point."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Int

from hyperjax._utilities import reduce_together, safe_log
from hyperjax.centrality._engine._dominant_component import Candidates, eliminate, resolution
from hyperjax.centrality._engine._logs import top_at_zero
from hyperjax.centrality._engine._start import Start
from hyperjax.centrality._result import Notes, Scores
from hyperjax.projection import PerronMap, Product
from hyperjax.solvers import RUNNING, Advice, Problem, Progress, Status, Vector

_KEPT = 0.15
_KEPT_IN_CYCLES = 0.5  # the best for long directed cycles, which a slow solve may be going round
_CYCLES_FROM = 24  # the step at which directed links switch to that


class Stage(NamedTuple):
    """With directed links, one solve finds the dominant component and a second gives the scores."""

    seeds: Bool[Array, " n"]  # where the iterate starts above 0
    num_candidates: Int[Array, ""]  # 1 if the dominant component is known, and otherwise more
    on_decision: Int[Array, ""]  # the status once it is known: CONVERGED ends the first solve
    status: Int[Array, ""]  # how the first solve failed, or RUNNING


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Perron(Problem):
    """x ← (1 − c) A x / λ + c x, on logarithms. With c = 0 periodic links would oscillate."""

    form: PerronMap
    init: Start
    stage: Stage
    num_nodes: Int[Array, ""]

    logarithms = True

    @property
    def memory(self) -> int:
        return 5

    @property
    def amplification(self) -> float:
        return self.form.amplification

    @property
    def least_gain(self) -> Array | float:
        return super().least_gain * self.form.caution

    def step(self, x: Vector) -> tuple[Vector, Scores]:
        product = self.form.multiply(scores := jnp.exp(x))
        image = self._image(scores, product, _KEPT_IN_CYCLES if self.form.directed else _KEPT)
        return top_at_zero(image)[0], self._scores(scores, product)

    def start(self, tol: Array, max_iter: Array) -> tuple[Vector, tuple[Product, Candidates]]:
        form, stage = self.form, self.stage
        x = top_at_zero(form.from_nodes(self.init.logs(jnp.bool_(True), tol)), stage.seeds)[0]
        product = jax.tree.map(jnp.zeros_like, jax.eval_shape(form.multiply, x))
        return x, (
            product,
            Candidates(jnp.ones(len(x), bool), stage.num_candidates, stage.status != RUNNING),
        )

    def advance(
        self, x: Vector, carry: tuple[Product, Candidates], progress: Progress
    ) -> tuple[Vector, tuple[Product, Candidates], Advice]:
        form, stage, (_, old), steps = self.form, self.stage, carry, progress.steps
        product = form.multiply(scores := jnp.exp(x))
        kept = jnp.where(form.directed & (steps >= _CYCLES_FROM), _KEPT_IN_CYCLES, _KEPT)
        image, power = self._image(scores, product, kept), 2 if form.symmetric else None
        contest = eliminate(
            old, form.reach.components, x, image, form.voters, resolution(x), power, form.slack
        )
        image = top_at_zero(image, contest.alive)[0]
        image, on_trial = self.init.afresh_if_misled(image, progress)

        # A step that is taken back can bring beaten components with it. And directed scores spread
        # from the dominant component, by one link a step.
        beaten, newcomer = reduce_together(
            maxima=[jnp.where(old.alive, -jnp.inf, x), jnp.where(x > -jnp.inf, -jnp.inf, image)]
        )
        decided = (beaten == -jnp.inf) & (old.num_candidates <= 1)
        status = jnp.where(decided, stage.on_decision, RUNNING)
        status = jnp.where((beaten == -jnp.inf) & old.tied, Status.TIE, status)
        status = jnp.where(stage.status == RUNNING, status, stage.status)
        valid = form.valid & ((steps > 0) | (product.rate > 0))
        advice = Advice(
            may_accelerate=~on_trial & ~(form.directed & (steps == _CYCLES_FROM)),
            may_stop=decided & ((newcomer == -jnp.inf) | (not form.directed)),
            even_start=self.init.cold,
            status=jnp.where(valid, status, Status.INVALID_INPUT),
        )
        return image, (product, contest), advice

    def answer(self, x: Vector, image: Vector, carry: tuple[Product, Candidates]) -> Scores:
        return self._scores(jnp.exp(x), carry[0])

    def review(
        self, image: Vector, carry: Any, answer: Scores, status: Array, tol: Array
    ) -> tuple[Array, Notes]:
        count = len(answer.nodes)
        labels, seeds = self.form.reach.components[:count], self.stage.seeds[:count]
        inside = (answer.nodes > 0) | seeds & (labels == labels[jnp.argmax(answer.nodes)])
        outside = self.num_nodes - jnp.sum(inside, dtype=jnp.int32)
        return status, Notes(status != Status.TIE, outside, carry[1].num_candidates)

    def _image(self, x: Array, product: Product, kept: Array | float) -> Vector:
        # An entry that receives nothing is 0 at once, and not just in the limit. But with symmetric
        # links, one that has any receives something, whatever rounding makes of it.
        receives = self.form.reach.fed if self.form.symmetric else product.vector > 0
        mixed = (1 - kept) / product.rate * jnp.where(
            product.vector > 0, product.vector, 0
        ) + kept * x
        return safe_log(jnp.where(receives, mixed, 0))

    def _scores(self, x: Array, product: Product) -> Scores:
        # The eigenvalue is the dominant component's own, however little of the score that keeps.
        probe = jnp.where(self.form.reach.cyclic & self.stage.seeds, lax.stop_gradient(x), 0)
        probe /= jnp.max(probe)
        rate = jnp.sum(probe * product.vector) / jnp.sum(probe * x)
        nodes, others, eigenvalue = self.form.scores(product._replace(rate=rate))
        nodes, others = jax.tree.map(_shares, (nodes, others))
        return Scores(nodes, others, eigenvalue[None])


def _shares(values: Array) -> Array:
    values = jnp.where(values > 0, values, 0)
    return values / jnp.sum(values)
