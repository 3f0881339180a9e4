"""Belief propagation with a given model: its state, its sweep, its start and its free energy.

Messages from an edge are divided by its own Ω, which keeps them in range at any size, and makes
them the gradient of log Ω, moved onto the simplex.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from numbers import Integral
from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, ArrayLike, Float, Int

from hyperjax._kernels import IncidenceTables, MemberTable, Segments, member_table, pad_for
from hyperjax._utilities import (
    array_module,
    check_positions,
    concrete,
    default_float,
    fold_rows,
    interruptible,
    matmul,
    pad,
    placed,
    seed_words,
    softmax_down,
    trim,
)
from hyperjax.blockmodel import Affinity, Blockmodel
from hyperjax.clustering._propagation._marginals import Beliefs, Marginals, Messages, PerGroup
from hyperjax.networks import Hypergraph
from hyperjax.nonbacktracking import EdgeClasses
from hyperjax.solvers import PASSES, Problem, Report, Status, Vector, check_settings, solve

MAX_SWEEPS = 5000
_STARTS, _TRIAL_SWEEPS, _FREE_SWEEPS = 5, 60, 45  # see `_best_of_several`


@interruptible()
def belief_propagation(
    h: Hypergraph,
    model: Blockmodel,
    *,
    known: Mapping[Any, int] | None = None,
    init: Any = None,
    seed: Any = 0,
    tol: ArrayLike | None = None,
    max_iter: ArrayLike = MAX_SWEEPS,
    throw: bool = True,
) -> Marginals:
    """Each node's posterior over the groups of a blockmodel (Chodrow, Eikmeier and Haddock, 2023).

        χ_{e→i}(s) = Ω(e_s, ψ_{j→e} for the other members j)
        ψ_{i→e}(s) ∝ q_s exp(−θ_i h(s)) Π χ_{f→i}(s), over i's other edges f

    The field h stands for the absent edges. The probabilities and the free energy are
    differentiable in the model's parameters and the edges' weights.

    Args:
        h: An edge of weight w counts as w copies.
        model: With a value for every size from 2 up that `h` has. Its `degrees` are not used.
        known: The groups, from 0, of some nodes, by name.
        init: An earlier result on this structure; or labels, or a row of probabilities, for each
            node. By default the start is random, or the best of five such if the groups are
            unequal or the edges large.
        seed: For that random start.
        tol: The bound on the messages' mean estimated error: 1e-7, or 1e-4 in float32.
        max_iter: The most sweeps to take, here and in each derivative's solve.
        throw: If true, a failure raises `ConvergenceError`, or gives NaN under `jit` and `vmap`.
            If false, it returns the last iterate.

    >>> import hyperjax as hj
    >>> model = hj.blockmodel.planted({2: 5, 3: 5}, {2: 0.1, 3: 0.7})
    >>> h, labels = model.sample(500)
    >>> result = hj.clustering.belief_propagation(h, model, known={0: labels[0], 1: labels[1]})
    >>> result.converged, result.detected
    (True, True)
    """
    sweep = sweep_for(h, model, known)
    tol, max_iter = check_settings(tol, max_iter, default_float())
    problem = Propagation(sweep, start_for(h, sweep, init, seed))
    beliefs, _, report = solve(problem, tol, max_iter, throw, diagnose)
    return marginals_at(h, model, sweep, beliefs, report)


def diagnose(status: Status, notes: None) -> str | None:
    """Return the message for a solve that ran out of sweeps, or None to keep the solver's own."""
    if status != Status.MAX_ITER:
        return None
    return (
        "belief propagation did not settle. It is slow near the threshold, and can wander for ever "
        "if the model is much stronger than the data. Start from a clustering with init=, weaken "
        "the model, raise max_iter, or pass throw=False for the last iterate."
    )


# The sweep


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Sweep:
    """A hypergraph and a model, padded. Calling it updates every message once, damped by half."""

    edges: ObservedEdges
    affinity: Affinity
    proportions: PerGroup
    weights: Float[Array, " edges"]
    totals: Float[Array, " sizes"]  # m_k, the total weight of each size
    theta: Float[Array, " nodes"]  # scaled to sum to 1
    known: Int[Array, " nodes"]  # a group counted from 1; 0 if it is free, and −1 in the padding

    def __call__(self, old: Beliefs) -> Beliefs:
        received, logits = self.received(old.messages)[:2]
        slope, field = jax.jacfwd(lambda v: (self.field(v),) * 2, has_aux=True)(old.shares)
        field = _solve_field(logits, self.theta, old.shares, field, slope)
        marginals = softmax_down(logits - field[:, None] * self.theta) * (self.known >= 0)
        messages = (self.sent(received, marginals) + old.messages) / 2
        return Beliefs(messages, jnp.sum(self.theta * marginals, 1))

    def sent(self, received: Messages, marginals: Float[Array, "groups nodes"]) -> Messages:
        """Return the messages from the nodes to their edges, ψ_{i→e} ∝ ψ_i / χ_{e→i}."""
        odds = self.edges.tables.nodes.spread(marginals) / received
        return odds * (1 / jnp.maximum(fold_rows(odds), jnp.finfo(odds.dtype).tiny ** 0.25))

    def field(self, v: PerGroup) -> PerGroup:
        """Return the field h of the absent edges at the shares v, shifted so that h · v = 0."""
        slope = jax.grad(self._absent)(v)
        return slope - jnp.sum(slope * v)

    def outcome(self, beliefs: Beliefs) -> tuple[Float[Array, "groups nodes"], Array]:
        """Return the nodes' marginals and the Bethe free energy."""
        _, logits, present = self.received(beliefs.messages)
        logits -= self.field(beliefs.shares)[:, None] * self.theta
        nodes = jnp.sum(jnp.where(self.known >= 0, jax.nn.logsumexp(logits, 0), 0))
        absent = self._absent(beliefs.shares) + jnp.sum(self.totals)
        return jax.nn.softmax(logits, 0), absent - nodes - jnp.sum(self.weights * present)

    def flat(self, messages: Messages, rest: Vector) -> Vector:
        """Join the messages and a short vector of other unknowns into the solver's iterate."""
        return self.edges.tables.pack(messages, rest)

    def unflat(self, x: Vector, rest: int) -> tuple[Messages, Vector]:
        """Undo `flat`, given the length of the short vector."""
        return self.edges.tables.unpack(x, len(self.proportions), rest)

    @property
    def q(self) -> PerGroup:
        return self.proportions / jnp.sum(self.proportions)

    def _absent(self, v: PerGroup) -> Array:
        """Return the absent edges' term, Σ m_k log Ω_k(v, …, v), whose gradient is the field."""
        mean_field = MeanFieldEdges(self.edges.sizes)
        members = jnp.tile(lifted(v)[:, None], len(mean_field.sizes))
        return jnp.sum(self.totals * self.affinity.logarithms(mean_field, members, self.q))

    def received(self, messages: Messages) -> tuple[Messages, Array, Array]:
        """Return the edges' messages χ, the nodes' log-odds before the field, and each log Ω."""
        real, tables, messages = self.edges.classes > 0, self.edges.tables, lifted(messages)
        logs, pull_back = jax.vjp(
            lambda members: self.affinity.logarithms(self.edges, members, self.q), messages
        )
        (slopes,) = pull_back(real.astype(logs.dtype))
        received = jnp.maximum(1 + slopes - fold_rows(slopes * messages), _least(logs))
        groups = np.arange(1, len(messages) + 1)[:, None]
        prior = jnp.where(self.known == groups, 0, -jnp.inf)
        prior = jnp.where(self.known > 0, prior, jnp.log(self.q)[:, None])
        evidence = tables.nodes.total(tables.edges.spread(self.weights) * jnp.log(received))
        return received, prior + evidence, jnp.where(real, logs, 0)


def _solve_field(
    logits: Array, theta: Array, old: PerGroup, field: PerGroup, slope: Array
) -> PerGroup:
    """Return the new field h, given the old shares v_old, h(v_old) and the Jacobian of that.

    Recomputing h from the groups' shares v can oscillate, and solving h = h(v(h)) can put all the
    nodes of disassortative data in one group. So this solves h = h(v_old) + κ (v(h) − v_old), where
    κ exceeds the true slope. That is the minimum of a convex function, found by Newton's method.
    """
    centring = jnp.eye(len(old), dtype=old.dtype) - 1 / len(old)
    slope = lax.stop_gradient(matmul(centring, matmul(slope, centring)))
    stiffness = 2 * jnp.max(abs(jnp.linalg.eigvalsh(slope)))

    def newton(logits: Array, theta: Array, old: PerGroup, field: PerGroup, h: PerGroup) -> Any:
        """Return the Newton step from h, and the norm of the residual at h."""
        marginals = softmax_down(logits - h[:, None] * theta)
        residual = h - field - stiffness * (jnp.sum(theta * marginals, 1) - old)
        spread = lax.stop_gradient(theta * marginals)
        covariance = jnp.diag(matmul(spread, lax.stop_gradient(theta))) - matmul(spread, spread.T)
        jacobian = jnp.eye(len(h)) + stiffness * covariance
        return -jnp.linalg.solve(jacobian, residual), jnp.linalg.norm(residual)

    fixed = lax.stop_gradient((logits, theta, old, field))
    scale = jnp.max(fixed[1])

    def attempt(state: Any) -> Any:
        """Take the step if it lowers the residual, and otherwise halve it."""
        h, move, residual, tries = state
        new_move, new_residual = newton(*fixed, h + move)
        better = new_residual < residual
        return (
            jnp.where(better, h + move, h),
            jnp.where(better, new_move, move / 2),
            jnp.where(better, new_residual, residual),
            tries + 1,
        )

    # Once a move changes no logit by much, one more Newton step is as good as exact.
    start: Any = (fixed[3], jnp.zeros_like(field), jnp.full_like(scale, jnp.inf), 0)
    h, *_ = lax.while_loop(
        lambda state: (state[3] == 0) | (scale * jnp.max(abs(state[1])) > 0.1) & (state[3] <= 60),
        attempt,
        start,
    )
    return h + newton(logits, theta, old, field, h)[0]


def _least(like: Array) -> float:
    """Return the smallest message that is more than rounding error."""
    return 8 * float(jnp.finfo(like.dtype).eps)


def lifted(chances: Array) -> Array:
    """Raise probabilities to just above 0, without changing their derivatives.

    A known label makes some exactly 0, and acceleration can make some negative.
    """
    return chances + lax.stop_gradient(jnp.maximum(_least(chances) ** 2 - chances, 0))


# The edges, as an affinity takes them


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class ObservedEdges:
    """The hypergraph's own edges, as the blockmodel's `Edges`. The members are the incidences."""

    tables: IncidenceTables
    classes: Int[Array, " edges"]  # each edge's size class, from 1; 0 for size 1 and for padding
    by_size: list[MemberTable]  # only `each` needs these
    sizes: tuple[int, ...] = field(metadata={"static": True})

    @classmethod
    def of(cls, classes: EdgeClasses, with_each: bool) -> ObservedEdges:
        matrix, of_edge, sizes = classes.matrix, classes.of_edge + 1, classes.sizes.tolist()
        tables = IncidenceTables.build(matrix, of_edge, classes.devices)
        by_size = [
            member_table(matrix, of_edge == k, size, classes.devices)
            for k, size in enumerate(sizes if with_each else [], 1)
        ]
        return cls(tables, pad_for(tables.edges.groups, of_edge), by_size, tuple(sizes))

    def total(self, values: Array) -> Array:
        return self.tables.edges.total(values)

    def at_edges(self, values: Array) -> Array:
        return _spread_sizes(values, Segments(self.classes))

    def at_members(self, values: Array) -> Array:
        return _spread_sizes(values, Segments(self.tables.classes))

    def each(self, function: Callable[[Array], Array], members: Array) -> Array:
        return self.tables.map_edges(function, members, self.by_size)


def _spread_sizes(values: Float[Array, "sizes ..."], by_class: Segments) -> Array:
    """Return the value of each item's size. Class 0 gets the first size's, which is in range."""
    columns = jnp.moveaxis(jnp.concatenate([values[:1], values]), 0, -1)
    if columns.ndim == 2 and len(columns) <= 3:
        return jnp.stack([by_class.spread(row) for row in columns])
    return by_class.spread(columns)


@dataclass(frozen=True)
class MeanFieldEdges:
    """The absent edges, as the blockmodel's `Edges`: one edge of each size.

    All the members of such an edge have the same distribution, so one column stands for them all.
    """

    sizes: tuple[int, ...]

    def total(self, values: Array) -> Array:
        return values * np.array(self.sizes, values.dtype)

    def at_edges(self, values: Array) -> Array:
        return jnp.moveaxis(values, 0, -1)

    at_members = at_edges

    def each(self, function: Callable[[Array], Array], members: Array) -> Array:
        rows = (jnp.tile(members[:, k], (size, 1)) for k, size in enumerate(self.sizes))
        return jnp.stack([*map(function, rows)])


# The fixed point, and the result


class OnMessages(Problem):
    """The solver's settings for a fixed point whose iterate is mostly messages."""

    init: Beliefs

    @property
    def memory(self) -> int:
        return 4

    @property
    def hidden_work(self) -> int:
        return PASSES * self.init.messages.size


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Propagation(OnMessages):
    """The beliefs, as the fixed point of the sweep."""

    sweep: Sweep
    init: Beliefs

    def start(self, tol: Array, max_iter: Array) -> tuple[Vector, None]:
        return self.sweep.flat(*lax.stop_gradient(self.init)), None

    def step(self, x: Vector) -> tuple[Vector, Beliefs]:
        new = self.sweep(self._beliefs(x))
        return self.sweep.flat(*new), new

    def answer(self, x: Vector, image: Vector, carry: Any) -> Beliefs:
        return self._beliefs(image)

    def _beliefs(self, x: Vector) -> Beliefs:
        return Beliefs(*self.sweep.unflat(x, len(self.init.shares)))


def marginals_at(
    h: Hypergraph, model: Blockmodel, sweep: Sweep, beliefs: Beliefs, report: Report
) -> Marginals:
    """Return the result for the beliefs at which the sweeps ended."""
    marginals, energy = _outcome(sweep, beliefs)
    chances = array_module(marginals).asarray(trim(marginals, h.num_nodes))
    return Marginals(placed(chances.T), energy, model, beliefs, report, h.node_names)


@jax.jit
def _outcome(sweep: Sweep, beliefs: Beliefs) -> tuple[Array, Array]:
    return sweep.outcome(beliefs)[0], free_energy(sweep, beliefs)


@eqx.filter_custom_jvp
def free_energy(sweep: Sweep, beliefs: Beliefs) -> Array:
    """Return the Bethe free energy. Being stationary in the beliefs, it has no slope in them."""
    return sweep.outcome(beliefs)[1]


@free_energy.def_jvp
def _free_energy_jvp(primals: tuple[Any, ...], tangents: tuple[Any, ...]) -> tuple[Array, Array]:
    sweep, beliefs = primals
    if not jax.tree.leaves(tangents[0]):
        return (value := free_energy(*primals)), jnp.zeros_like(value)
    slope = eqx.filter_jvp(lambda sweep: sweep.outcome(beliefs)[1], (sweep,), tangents[:1])[1]
    return free_energy(*primals), slope


# From the arguments to a sweep, and to its start


def sweep_for(h: Hypergraph, model: Blockmodel, known: Mapping[Any, int] | None) -> Sweep:
    """Check the model against the hypergraph, and return their sweep."""
    classes = EdgeClasses.by_size(h)
    Blockmodel._require(model)
    if missing := {*classes.sizes.tolist()} - {*model.sizes}:
        raise ValueError(
            f"the model has no size {min(missing)}: add it, or drop those edges with with_sizes"
        )
    generic = type(model.affinity).logarithms is Affinity.logarithms
    edges = h._of_structure(f"observed {generic}", lambda: ObservedEdges.of(classes, generic))
    capacity, weights = edges.tables.nodes.groups.capacity, h._valid_edge_weights()
    check_positions(model.num_groups * max(edges.tables.capacity, capacity), "messages")
    totals = Segments(classes.of_edge + 1, len(classes.sizes) + 1).total(weights)[1:]

    theta = np.ones(h.num_nodes) if model.theta is None else model.theta
    if len(theta) != h.num_nodes:
        raise ValueError(
            f"the model has theta for {len(theta):,} nodes, but there are {h.num_nodes:,}"
        )
    theta = array_module(theta).asarray(theta)

    groups = np.full(capacity, -1, np.int32)
    groups[: h.num_nodes] = known_groups(h, known, model.num_groups) + 1
    return Sweep(
        edges,
        model.affinity,
        model.proportions,
        pad_for(edges.tables.edges.groups, weights),
        placed(totals),
        pad(theta / theta.sum(), capacity, default_float()),
        placed(groups),
    )


def known_groups(h: Hypergraph, known: Any, num_groups: int | None) -> np.ndarray:
    """Check `known`, and return each node's known group, or −1."""
    if not (known is None or hasattr(known, "items")):
        raise TypeError("known must map nodes' names to their groups, as in {'a': 0, 'b': 1}")
    groups, limit = np.full(h.num_nodes, -1, np.int32), num_groups or h.num_nodes
    for node, group in () if known is None else known.items():
        if not (isinstance(group, Integral) and 0 <= int(group) < limit):
            raise ValueError(
                f"a known group is a whole number from 0 to {limit - 1}, but that of {node!r} is "
                f"{group!r}"
            )
        groups[h.node_names.position(node, "node")] = int(group)
    return groups


def start_for(h: Hypergraph, sweep: Sweep, init: Any, seed: Any) -> Beliefs:
    """Check `init`, as `belief_propagation` takes it, and return the first beliefs."""
    shape = len(sweep.proportions), sweep.edges.tables.capacity
    if isinstance(init, Marginals):
        if init.node_names != h.node_names or init.beliefs.messages.shape != shape:
            raise ValueError("init is a result on other nodes, edges or groups: pass its labels")
        if sweep.edges.tables.on_other_devices(init.beliefs.messages):
            raise ValueError("init is a result on other devices: pass its labels")
        return init.beliefs
    if init is None:
        equal = (q := concrete(sweep.proportions)) is not None and np.ptp(q) < 0.02
        if equal and sweep.edges.sizes[-1] <= 10:
            return _random_start(sweep, seed_words(seed), 0)
        return _best_of_several(lax.stop_gradient(sweep), seed_words(seed))
    given = getattr(init, "labels", init)
    xp = array_module(given)
    given = xp.asarray(given)
    if given.shape == (h.num_nodes,) and given.dtype.kind in "biu":
        if (labels := concrete(given)) is not None and labels.max() >= shape[0]:
            raise ValueError(f"init has group {labels.max()}, but the model has {shape[0]} groups")
        given = (given[:, None] == np.arange(shape[0])) + 0.05
    if given.shape != (h.num_nodes, shape[0]):
        raise ValueError(
            f"init must be {h.num_nodes:,} integer labels, or that many rows of {shape[0]} "
            f"probabilities, but has shape {given.shape} and type {given.dtype}"
        )
    if (values := concrete(given)) is not None and not (values >= 0).all():
        raise ValueError("init's probabilities must not be negative or NaN")
    return _from_nodes(sweep, pad(given.T, len(sweep.known), default_float()))


@jax.jit
def _best_of_several(sweep: Sweep, seed: Array) -> Beliefs:
    """Sweep from several random starts, and return the beliefs with the lowest free energy.

    From one start, unequal groups can settle in each other's places, and large edges can all choose
    one group. So the proportions first follow the beliefs, and then the groups are matched by size.
    """
    ranks = jnp.argsort(jnp.argsort(sweep.proportions))

    def attempt(number: Array, best: tuple[Beliefs, Array]) -> tuple[Beliefs, Array]:
        led = (number == 0) & jnp.any(sweep.known > 0)  # then the known labels place the groups

        def step(turn: Array, beliefs: Beliefs) -> Beliefs:
            by_size = jnp.argsort(beliefs.shares)[ranks]
            order = jnp.where((turn == _FREE_SWEEPS) & ~led, by_size, jnp.arange(len(ranks)))
            beliefs = Beliefs(*(each[order] for each in beliefs))
            q = jnp.where(turn < _FREE_SWEEPS, 0.9 * beliefs.shares + 0.1 * sweep.q, sweep.q)
            return replace(sweep, proportions=q)(beliefs)

        beliefs = lax.fori_loop(0, _TRIAL_SWEEPS, step, _random_start(sweep, seed, number))
        new = beliefs, sweep.outcome(beliefs)[1]
        return jax.tree.map(partial(jnp.where, new[1] < best[1]), new, best)

    first = _random_start(sweep, seed, 0)
    return lax.fori_loop(0, _STARTS, attempt, (first, jnp.inf * first.shares.sum()))[0]


@jax.jit
def _random_start(sweep: Sweep, seed: Array, number: ArrayLike) -> Beliefs:
    """Return one of a seed's starts. In the first, the noise cannot outvote known labels."""
    key = jax.random.fold_in(jax.random.wrap_key_data(seed, impl="threefry2x32"), number)
    noise = jax.random.exponential(key, (len(sweep.q), len(sweep.known)), sweep.q.dtype)
    calm = 1000 * ((number == 0) & jnp.any(sweep.known > 0))
    return _from_nodes(sweep, sweep.q[:, None] * (noise + calm))


@jax.jit
def _from_nodes(sweep: Sweep, chances: Float[Array, "groups nodes"]) -> Beliefs:
    """Return the beliefs in which each node sends its own probabilities to all its edges."""
    groups = np.arange(1, len(chances) + 1)[:, None]
    chances = jnp.where(sweep.known > 0, sweep.known == groups, chances + 1e-9)
    chances *= (sweep.known >= 0) / chances.sum(0)
    return Beliefs(sweep.edges.tables.nodes.spread(chances), jnp.sum(sweep.theta * chances, 1))
