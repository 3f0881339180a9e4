"""A method's equation as a problem for the fixed-point solver.

The iterate is log x, with its largest entry at 0. Forward steps and derivatives both go through
`_update` and `_damped`. Around those, a forward solve warms up and finds the dominant component.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import jax
import numpy as np
from jaxtyping import Array

from hyperjax._kernels import Wide
from hyperjax._utilities import (
    all_of,
    array_module,
    batched_cond,
    branch,
    possibly,
    safe_log,
    select,
)
from hyperjax.centrality._engine._dominant_component import (
    Candidates,
    Stage,
    eliminate,
    is_contested,
)
from hyperjax.centrality._engine._finish import by_newton, without_fading_scores
from hyperjax.centrality._engine._method import Method, Scores, Theory
from hyperjax.centrality._engine._near_ties import Mixing, Search, mixing
from hyperjax.centrality._engine._start import Start
from hyperjax.centrality._engine._warmup import (
    Warming,
    damped_warmup,
    lanczos_warmup,
    plain_warmup,
    relative_step,
)
from hyperjax.centrality._result import Notes
from hyperjax.solvers import (
    RUNNING,
    Advice,
    Finish,
    Problem,
    Progress,
    Status,
    Vector,
    first_status,
)

_LONG_SOLVE = 100  # a derivative's solve is damped as this step of the forward one is


class Carry(NamedTuple):
    image: Wide  # the last update, before damping
    layers: Any  # the logarithms of the layers' scores that it came from, or None
    candidates: Candidates
    status: Array  # RUNNING, unless the input is invalid or an earlier stage failed
    rivals: Array  # the positions of two entries whose parts may nearly tie


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Ranking(Problem):
    method: Method
    init: Start
    num_nodes: Array
    stage: Stage | None = None
    resolution: float = field(default=0.0, metadata={"static": True})  # of the stored weights
    thorough: bool = field(default=True, metadata={"static": True})
    """If false, rare cases end as ties for the host to settle, which saves a third of compiling."""

    logarithms = True

    @cached_property
    def theory(self) -> Theory:
        theory: Any = self.method.theory  # Python's own booleans have no logical ~
        return Theory._make(np.bool_(each) if isinstance(each, bool) else each for each in theory)

    @property
    def memory(self) -> int:
        # A longer history saves steps, but costs time in proportion to the length of x.
        if self.method.contracting:
            return 3
        work = sum(getattr(leaf, "size", 1) for leaf in jax.tree.leaves(self.method.network))
        return 8 if work >= 48 * self.init.scores.size else 5

    @property
    def amplification(self) -> Any:
        return self.theory.amplification

    @property
    def caution(self) -> Any:
        return self.theory.caution

    @cached_property
    def rounding(self) -> Any:
        """A hub's sum of like terms rounds one way, which matters where parts nearly tie."""
        degree, xp = self.init.largest_degree, array_module(self.init.largest_degree)
        of_hubs = xp.minimum(xp.sqrt(degree.astype(self.init.scores.dtype)) / 16, 25)
        return select(self._has_degree_one, of_hubs, 0 * of_hubs)

    @property
    def hidden_work(self) -> int:
        return self.method.hidden_work

    def prepared(self) -> Ranking:
        prepared = replace(self, method=self.method.prepared())
        _ = prepared.rounding  # caches the theory too, outside loops whose tracers it must not hold
        return prepared

    def step(self, x: Vector) -> tuple[Vector, Scores]:
        given = self._given(x, plain=not possibly(~self.theory.linear))
        y = self.method.others(given)
        image = self._update(given, y)
        return _top_at_zero(self._damped(x, image, _LONG_SOLVE)), self._scores(given, y, image)

    def start(self, tol: Array, max_iter: Array) -> tuple[Vector, Carry]:
        method, theory, stage = self.method, self.theory, self.stage
        x = self.init.logs(method, method.support if stage is None else stage.seeds, tol)
        xp = array_module(x)
        count: Any
        status: Any
        if stage is not None:
            count, status = stage.num_candidates, stage.status
        else:
            contested = possibly(theory.homogeneous) and all_of(
                theory.homogeneous, is_contested(method.network.reach)
            )
            count, status = select(contested, np.int32(2), np.int32(1)), np.int32(RUNNING)
        status = select(self._valid, status, np.int32(Status.INVALID_INPUT))
        candidates = Candidates(xp.ones(len(x), bool), count, status != RUNNING)
        image = Wide(xp.zeros_like(x), x.dtype.type(0), logarithmic=method.wide)
        has_layers = method.wide and method.also_scores == "layers"
        layers = xp.zeros(method.network.others_capacity, x.dtype) if has_layers else None
        return x, Carry(image, layers, candidates, status, xp.zeros(2, np.int32))

    def warm_up(
        self, x: Vector, carry: Carry, tol: Any, max_iter: Any
    ) -> tuple[Vector, Carry, Any]:
        method, theory, init = self.method, self.theory, self.init
        on_host = isinstance(x, np.ndarray)
        if on_host and init.cold and self._has_degree_one and carry.status == RUNNING:
            multiply = method.chain.symmetric_product()
            x, steps = lanczos_warmup(multiply, x, tol, max_iter) if multiply else (x, 0)
            return x, carry, steps
        if theory.warmup is None:
            return x, carry, 0
        state, going = Warming.at(x, method.network.others_capacity), carry.status == RUNNING
        several = all_of(~theory.unique, ~theory.neutral)
        if possibly(needed := all_of(several, init.cold | theory.warmup.after_init, going)):
            state = damped_warmup(method, theory.warmup, state, needed, init, tol, max_iter)
        if method.contracting and possibly(needed := all_of(theory.unique, init.cold, going)):
            state = plain_warmup(method, state, needed, tol, max_iter)
        return (
            state.x,
            carry._replace(layers=None if carry.layers is None else state.y),
            state.steps,
        )

    def advance(self, x: Vector, old: Carry, progress: Progress) -> tuple[Vector, Carry, Advice]:
        method, theory, xp = self.method, self.theory, array_module(x)

        def apply(plain: bool) -> tuple[Wide, Any]:
            y = method.others(given := self._given(x, plain, progress.values))
            return self._update(given, y), None if old.layers is None else y.logs

        def decide() -> Candidates:
            labels = method.network.reach.components
            return eliminate(old.candidates, labels, x, new, theory.dominance, self.resolution)

        image, layers = branch(~theory.linear, partial(apply, False), partial(apply, True))
        new, candidates = self._damped(x, image, progress.steps, progress.values), old.candidates
        if possibly(self.theory.homogeneous):
            undecided = (candidates.number > 1) & ~candidates.tied
            candidates = batched_cond(undecided, decide, candidates)
            new = xp.where(candidates.alive, new, -np.inf)
        new, on_trial = self.init.afresh_if_misled(_top_at_zero(new), progress, theory.unique)

        may_stop, tied, on_decision = old.candidates.number <= 1, candidates.tied, RUNNING
        if theory.directed:
            # Score spreads by one link a step, so an entry may just have come alive.
            may_stop &= xp.max(xp.where(x > -np.inf, -np.inf, new)) == -np.inf
        if self.stage is not None:
            # The next stage starts from x, and a step that is taken back can bring beaten
            # components with it.
            clean = xp.max(xp.where(old.candidates.alive, -np.inf, x)) == -np.inf
            tied = clean & old.candidates.tied
            on_decision = select(
                clean & (old.candidates.number <= 1), self.stage.on_decision, RUNNING
            )
        if layers is None:
            others_step = method.others_step(x, new)
        else:
            others_step = relative_step(Wide(old.layers).shares(), Wide(layers).shares())
        advice = Advice(
            may_accelerate=~on_trial & (progress.steps != (theory.cycles_from or -1)),
            may_stop=may_stop,
            even_start=self.init.cold,
            unseen_step=others_step,
            since_last=layers is not None,
            status=first_status(
                (old.status != RUNNING, old.status), (tied, Status.TIE), (np.True_, on_decision)
            ),
        )
        return new, Carry(image, layers, candidates, old.status, old.rivals), advice

    def hidden_gain(
        self, x: Vector, carry: Carry, ending: Any, enough: Any, steps: Any, tol: Any
    ) -> tuple[Any, Carry]:
        if not possibly(needed := all_of(self._has_degree_one, ending)):
            return None, carry

        def measure() -> Mixing:
            counted = self.method.chain.recurrent(self._dominant(carry))
            laziness = self.theory.damping + 0.15 * self.theory.directed
            nobody = array_module(x).zeros(len(x), bool)
            sunken = batched_cond(~self.init.cold, partial(self._may_lead, x, carry), nobody)
            search = Search(enough, steps, tol, laziness, ~self.init.cold, self.thorough)
            return mixing(self.method.chain, x, carry.image, counted, counted & sunken, search)

        gain, rivals = batched_cond(needed, measure, Mixing(x.dtype.type(0), carry.rivals))
        return gain, carry._replace(rivals=rivals)

    def finish(self, x: Vector, carry: Carry, tol: Any, max_iter: int) -> Finish | None:
        if carry.candidates.tied or carry.status != RUNNING or tol == 0:
            return None
        if self._has_degree_one:
            end = by_newton(self, x, carry, self._dominant(carry), tol, max_iter)
        else:
            end = without_fading_scores(self, x, carry, tol, max_iter)
        if end is None:
            return None
        given = self._given(end.x, plain=bool(self.theory.linear))
        image = self._update(given, self.method.others(given))
        return end._replace(carry=end.carry._replace(image=image))

    def answer(self, x: Vector, image: Vector, carry: Carry) -> Scores:
        update = carry.image
        if possibly(self.theory.homogeneous):
            alive = carry.candidates.alive
            x, update = Wide(x).only(alive).logs, update.only(alive)
        given = self._given(x, plain=not possibly(~self.theory.linear))
        return self._scores(given, self.method.others(given), update)

    def review(
        self, x: Vector, carry: Carry, answer: Scores, status: Any, tol: Any
    ) -> tuple[Any, Notes]:
        method, theory, xp, count = self.method, self.theory, array_module(x), len(answer.nodes)
        lost = all_of(status == Status.CONVERGED, method.underflow(answer) > tol)
        status = select(lost, np.int32(Status.UNDERFLOW), status)
        outside: Any = np.int32(0)
        if possibly(self.theory.homogeneous):
            # A score in the dominant component may be 0 by underflow.
            dominant = self._dominant(carry)
            inside = xp.sum((answer.nodes > 0) | dominant[:count], dtype=x.dtype).astype(np.int32)
            outside = select(theory.homogeneous, self.num_nodes - inside, outside)
        beyond = None if self.init.beyond is None else xp.exp(x[count:] - xp.max(x[:count]))
        return status, Notes(
            theory.unique & (status != Status.TIE),
            outside,
            carry.candidates.number,
            carry.rivals,
            beyond,
        )

    @cached_property
    def _has_degree_one(self) -> Any:
        return ~all_of(~self.theory.homogeneous, ~self.theory.neutral)

    def _may_lead(self, x: Vector, carry: Carry) -> Any:
        """Return a mask of the entries that could be the highest of a part that ties or wins.

        From uniform scores, such an entry grows at least as fast as the solution does.
        """
        xp, even = array_module(x), self.init.uniform_logs(self.method, self.method.support)

        def growth(logs: Vector, image: Wide) -> Vector:
            return image.logs + image.offset - logs

        even += Wide(x).log_total() - Wide(even).log_total()  # an update may normalise its input
        given = self._given(even, plain=not possibly(~self.theory.linear))
        from_even = growth(even, self._update(given, self.method.others(given)))
        return from_even >= growth(x, carry.image)[xp.argmax(x)] - 0.01

    def _dominant(self, carry: Carry) -> Any:
        """Return a mask of the entries that lie on cycles, in the components that are still in."""
        voters = self.theory.dominance.weights > 0
        return carry.candidates.alive & self.method.network.reach.cyclic & voters

    def _given(self, x: Vector, plain: bool, values: Any = None) -> Any:
        """Return the iterate in the form that the method takes. `values` is exp(x), if known."""
        if self.method.wide and not plain:
            return Wide(x)
        values = array_module(x).exp(x) if values is None else values
        return Wide.of(values) if self.method.wide else values

    def _update(self, given: Any, y: Any) -> Wide:
        """Return the method's update on its support: as logarithms, if the method is wide."""
        image = Wide.of(self.method.update(given, y)).only(self.method.support)
        image = image.as_logarithms() if self.method.wide else image
        return replace(image, offset=image.entries.dtype.type(0) + image.offset)

    def _damped(self, x: Vector, image: Wide, steps: Any, values: Any = None) -> Vector:
        """Return the logarithms of the next iterate, which mixes the update with x."""
        theory, xp, kept = self.theory, array_module(x), self.theory.damping
        if theory.cycles_from is not None:
            kept = select(steps >= theory.cycles_from, 0.5, kept)
        if image.logarithmic:
            mixed = (1 - kept) * image.entries + kept * x if possibly(kept > 0) else x
            return select(kept > 0, mixed, image.entries)
        old, new, count = self._given(x, True, values), image.entries, self.method.node_entries
        mixed = (1 - kept) * old[:count].sum() / new[:count].sum() * new + kept * old
        # An entry that receives nothing is 0 at once, and not just in the limit.
        return safe_log(mixed if theory.symmetric else xp.where(new == 0, 0, mixed))

    def _scores(self, given: Any, y: Any, image: Wide) -> Scores:
        method, xp = self.method, array_module(image)
        nodes, others, eigenvalues = method.scores(
            given, y, image if method.wide else image.entries
        )
        others = None if method.also_scores is None else Wide.of(others).shares()
        return Scores(Wide.of(nodes).shares(), others, xp.asarray(eigenvalues, image.entries.dtype))

    @property
    def _valid(self) -> Any:
        """Whether the weights are valid, and every parameter. One out of range has become NaN."""
        method = self.method
        parameters = jax.tree.leaves(replace(method, network=None))
        finite = [each == each for each in parameters if np.ndim(each) == 0]
        return all_of(self.theory.valid, getattr(method.network, "valid", np.True_), *finite)


def _top_at_zero(logs: Vector) -> Vector:
    return logs - logs.max()
