"""One sweep of belief propagation, and the Bethe free energy.

Messages from an edge are divided by its own Ω, which keeps them in range at any size, and makes
them the gradient of log Ω, moved onto the simplex.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float, Int

from hyperjax._kernels import from_runs, to_runs
from hyperjax._utilities import check_positions, fold_rows, log, resize, softmax_down
from hyperjax.blockmodel import Affinity
from hyperjax.clustering._propagation._edges import MeanFieldEdges, ObservedEdges
from hyperjax.clustering._propagation._field import Groups, settled
from hyperjax.solvers import PASSES, Problem, Vector

Messages = Float[Array, "groups incidences"]


class Beliefs(NamedTuple):
    messages: Messages  # ψ from each node to each of its edges
    shares: Groups  # v


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Sweep:
    """A hypergraph and a model, padded."""

    edges: ObservedEdges
    affinity: Affinity
    proportions: Groups
    weights: Float[Array, " edges"]
    totals: Float[Array, " sizes"]  # m_k
    theta: Float[Array, " nodes"]  # it sums to 1
    known: Int[Array, " nodes"]  # a group counted from 1; 0 if it is free, and −1 in the padding

    def __call__(self, old: Beliefs) -> Beliefs:
        received, logits = self.received(old.messages)[:2]
        slope, field = jax.jacfwd(lambda v: (self.field(v),) * 2, has_aux=True)(old.shares)
        field = settled(logits, self.theta, old.shares, field, slope)
        marginals = softmax_down(logits - field[:, None] * self.theta) * (self.known >= 0)
        messages = (self.sent(received, marginals) + old.messages) / 2
        return Beliefs(messages, jnp.sum(self.theta * marginals, 1))

    def sent(self, received: Messages, marginals: Float[Array, "groups nodes"]) -> Messages:
        """ψ_{i→e} ∝ ψ_i / χ_{e→i}."""
        odds = self.edges.tables.nodes.spread(marginals) / received
        return odds * (1 / jnp.maximum(fold_rows(odds), jnp.finfo(odds.dtype).tiny ** 0.25))

    def field(self, v: Groups) -> Groups:
        """h, less the constant that makes h · v = 0."""
        slope = jax.grad(self._absent)(v)
        return slope - jnp.sum(slope * v)

    def outcome(self, beliefs: Beliefs) -> tuple[Float[Array, "groups nodes"], Array]:
        """The marginals, and the free energy."""
        _, logits, present = self.received(beliefs.messages)
        logits -= self.field(beliefs.shares)[:, None] * self.theta
        nodes = jnp.sum(jnp.where(self.known >= 0, jax.nn.logsumexp(logits, 0), 0))
        absent = self._absent(beliefs.shares) + jnp.sum(self.totals)
        return jax.nn.softmax(logits, 0), absent - nodes - jnp.sum(self.weights * present)

    def flat(self, messages: Messages, rest: Vector) -> Vector:
        """One vector for the solver. A device has its own messages, and a share of the rest."""
        count = self.edges.tables.num_devices
        if count == 1:
            return jnp.concatenate([messages.ravel(), rest])
        # Stretches of whole rows of 128 stay in place when the solver sums them by rows.
        shares = jnp.tile(resize(rest / count, -(-len(rest) // 128) * 128), (count, 1))
        x = jnp.hstack([to_runs(messages, count).reshape(count, -1), shares])
        check_positions(x.size, "messages")
        return x.ravel()

    def unflat(self, x: Vector, rest: int) -> tuple[Messages, Vector]:
        count, groups = self.edges.tables.num_devices, len(self.proportions)
        if count == 1:
            return x[:-rest].reshape(groups, -1), x[-rest:]
        x, end = x.reshape(count, -1), groups * len(self.edges.tables.kinds) // count
        runs = x[:, :end].reshape(count * groups, -1)
        return from_runs(runs, count), x[:, end : end + rest].sum(0)

    @property
    def q(self) -> Groups:
        return self.proportions / jnp.sum(self.proportions)

    def _absent(self, v: Groups) -> Array:
        """Σ m_k log Ω_k(v, …, v)."""
        alike = MeanFieldEdges(self.edges.sizes)
        members = jnp.tile(lifted(v)[:, None], len(alike.sizes))
        return jnp.sum(self.totals * self.affinity.logarithms(alike, members, self.q))

    def received(self, messages: Messages) -> tuple[Messages, Array, Array]:
        """χ from each edge; each node's log-odds before the field; and each edge's log Ω."""
        real, tables, messages = self.edges.kinds > 0, self.edges.tables, lifted(messages)
        logs, pull_back = jax.vjp(
            lambda members: self.affinity.logarithms(self.edges, members, self.q), messages
        )
        (slopes,) = pull_back(real.astype(logs.dtype))
        received = jnp.maximum(1 + slopes - fold_rows(slopes * messages), _least(logs))
        groups = np.arange(1, len(messages) + 1)[:, None]
        prior = jnp.where(self.known == groups, 0, -jnp.inf)
        prior = jnp.where(self.known > 0, prior, jnp.log(self.q)[:, None])
        evidence = tables.nodes.total(tables.edges.spread(self.weights) * log(received))
        return received, prior + evidence, jnp.where(real, logs, 0)


class OnMessages(Problem):
    """A problem whose iterate is mostly messages."""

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


@eqx.filter_custom_jvp
def free_energy(sweep: Sweep, beliefs: Beliefs) -> Array:
    """It is stationary in the beliefs, so its first derivative needs no linear solve."""
    return sweep.outcome(beliefs)[1]


@free_energy.def_jvp
def _free_energy_jvp(primals: tuple[Any, ...], tangents: tuple[Any, ...]) -> tuple[Array, Array]:
    sweep, beliefs = primals
    if not jax.tree.leaves(tangents[0]):
        return (value := free_energy(*primals)), jnp.zeros_like(value)
    slope = eqx.filter_jvp(lambda sweep: sweep.outcome(beliefs)[1], (sweep,), tangents[:1])[1]
    return free_energy(*primals), slope


def _least(like: Array) -> float:
    """The smallest message that is more than rounding error."""
    return 8 * float(jnp.finfo(like.dtype).eps)


def lifted(chances: Array) -> Array:
    """Above 0, as a known label's and an extrapolated one's may not be. The slope stays."""
    return chances + lax.stop_gradient(jnp.maximum(_least(chances) ** 2 - chances, 0))
