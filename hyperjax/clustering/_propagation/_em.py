"""Learning a blockmodel without labels, by expectation–maximisation (EM).

The E-step is one sweep of belief propagation. The M-step has a closed form for each built-in
family: it picks the parameters under which the edges' expected statistics are those of the
posterior. Other families are fitted by the gradient of the free energy.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.flatten_util import ravel_pytree
from jaxtyping import Array, ArrayLike, Float

from hyperjax._kernels import Segments
from hyperjax._utilities import default_float, interruptible, matmul, placed, scalar, softmax_down
from hyperjax.blockmodel import Affinity, AllOrNothing, Blockmodel, FreeModel, Mixture, Pairwise
from hyperjax.clustering._propagation._belief_propagation import (
    MAX_SWEEPS,
    OnMessages,
    Sweep,
    belief_propagation,
    diagnose,
    lifted,
    marginals_at,
    start_for,
    sweep_for,
)
from hyperjax.clustering._propagation._marginals import Beliefs, Marginals
from hyperjax.clustering._result import require_clusterable
from hyperjax.networks import BySize, Hypergraph
from hyperjax.nonbacktracking import EdgeClasses
from hyperjax.solvers import Vector, check_settings, fit, solve

_FIRST_M_STEPS = 3  # these fit the parameters to a given start, before its first sweep
_LEAST_SHARE = 1e-6  # the proportion that a group keeps once it has emptied


@interruptible()
def learn(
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
    """Belief propagation, with the model's parameters moved to a minimum of the free energy.

    `model` gives the family, θ and the starting point, and the result's `model` is the learned one.
    All-or-nothing, mixture and pairwise models are learned by EM, with an M-step after each sweep,
    proportions included. Any other affinity is fitted by gradient. The arguments are those of
    `belief_propagation`, but this runs on the host.

    The minimum is local, and a start with no structure can stay there. `hj.cluster` chooses starts.

    >>> import hyperjax as hj
    >>> h, _ = hj.blockmodel.planted({2: 5, 3: 5}, {2: 0.1, 3: 0.7}).sample(500)
    >>> guess = hj.blockmodel.planted({2: 5, 3: 5}, {2: 0.3, 3: 0.5})
    >>> print(hj.clustering.learn(h, guess).model.affinity.inside.stacked.mean(1).round(1))
    [0.1 0.7]
    """
    require_clusterable(h, model)
    options: dict[str, Any] = {"known": known, "tol": tol, "max_iter": max_iter}
    if type(model.affinity) not in _M_STEPS:
        first = belief_propagation(h, model, init=init, seed=seed, throw=throw, **options)
        return _by_gradient(h, first, throw, options) if first.converged else first

    problem = _problem(h, model, known, init, seed, _FIRST_M_STEPS * (init is not None))
    tol, max_iter = check_settings(tol, max_iter, default_float())
    (sweep, beliefs), _, report = solve(problem, tol, max_iter, throw, diagnose)
    return marginals_at(h, _learned(h, model, sweep), sweep, beliefs, report)


def _problem(
    h: Hypergraph, model: Blockmodel, known: Any, init: Any, seed: Any, first_m_steps: int
) -> EM:
    sweep = sweep_for(h, model, known)
    sizes, by_size = sweep.edges.sizes, h._of_structure("by size", lambda: _by_size(h, sweep))
    affinity = jax.tree.map(
        lambda node: _restricted(node, sizes),
        model.affinity,
        is_leaf=lambda n: isinstance(n, BySize),
    )
    start = start_for(h, sweep, init, seed)
    return EM(replace(sweep, affinity=affinity), start, by_size, scalar(first_m_steps, np.int32))


def _by_size(h: Hypergraph, sweep: Sweep) -> Segments:
    """Group the edges by size. Group 0 has those of size 1."""
    owners, count = EdgeClasses.by_size(h).of_edge + 1, len(sweep.edges.sizes) + 1
    return Segments.along(sweep.edges.tables.edges.groups, owners, count)


def _learned(h: Hypergraph, model: Blockmodel, sweep: Sweep) -> Blockmodel:
    """Return `model` with the sweep's parameters and the hypergraph's mean degrees.

    It bypasses the constructor, whose checks the last iterate of a failed solve may not pass.
    """
    sizes, q = sweep.edges.sizes, np.asarray(sweep.proportions)
    degrees = BySize(
        placed(np.asarray(sweep.totals) * np.array(sizes, np.float32) / h.num_nodes), sizes
    )
    parts = sweep.affinity, degrees, placed(q / q.sum())
    return eqx.tree_at(lambda m: (m.affinity, m.degrees, m.proportions), model, parts)


def _by_gradient(h: Hypergraph, first: Marginals, throw: bool, options: dict) -> Marginals:
    """Minimise the free energy by gradient, starting each solve from the one before."""

    def loss(free: FreeModel, last: Marginals) -> tuple[Any, Marginals]:
        result = belief_propagation(h, free.value, init=last, **options)
        return result.free_energy / h.num_edges, result

    return fit(loss, FreeModel(first.model), state=first, tol=1e-3, throw=throw).state


def _restricted(node: Any, sizes: tuple[int, ...]) -> Any:
    """Return a `BySize` with only these sizes, and any other node of a pytree unchanged."""
    is_by_size = isinstance(node, BySize)
    return BySize(placed(node.select(sizes, "the model")), sizes) if is_by_size else node


class Posterior(NamedTuple):
    """What an M-step takes from the E-step: the messages, and each edge's Ω under the old model."""

    sweep: Sweep
    by_size: Segments
    members: Float[Array, "groups incidences"]
    logs: Float[Array, " edges"]  # log Ω
    shares: Float[Array, " groups"]  # the new q

    @property
    def sizes(self) -> tuple[int, ...]:
        return self.sweep.edges.sizes

    def mean(self, values: Float[Array, "... edges"], by_chance: Any) -> Float[Array, "sizes ..."]:
        """Return each size's weighted mean, with one pseudo-edge whose value is `by_chance`."""
        real = self.sweep.edges.classes > 0
        totals = self.by_size.total(jnp.where(real, self.sweep.weights * values, 0))
        totals = jnp.moveaxis(totals[..., 1 : len(self.sizes) + 1], -1, 0)
        return (totals + by_chance) / jnp.expand_dims(self.sweep.totals + 1, range(1, totals.ndim))


def _all_or_nothing(old: AllOrNothing, posterior: Posterior) -> AllOrNothing:
    """Match the posterior share of each size's edges that lie wholly in each group."""
    edges, q, k = posterior.sweep.edges, posterior.sweep.q, np.array(posterior.sizes)[:, None]
    odds = jnp.log(old.inside.stacked + 1e-30) - (k - 1) * jnp.log(q)
    within = edges.total(jnp.log(posterior.members)) + edges.at_edges(odds) - posterior.logs
    shares = posterior.mean(jnp.exp(jnp.minimum(within, 0)), posterior.shares**k)
    return AllOrNothing(BySize(shares / posterior.shares, posterior.sizes))


def _mixture(old: Mixture, posterior: Posterior) -> Mixture:
    """Match the posterior shares of the types of edge, and of the groups among their members."""
    edges = posterior.sweep.edges
    shares, profiles, q = old._terms(posterior.sizes, posterior.sweep.q)
    fits = matmul(profiles / q, posterior.members)
    types = softmax_down(edges.total(jnp.log(fits)) + edges.at_edges(jnp.log(shares + 1e-30)))
    weights = edges.tables.edges.spread(types * posterior.sweep.weights * (edges.classes > 0))
    counts = matmul(weights / fits, posterior.members.T) * profiles / q + posterior.shares
    profiles = counts / counts.sum(1, keepdims=True)
    return Mixture(BySize(posterior.mean(types, 1 / len(types)), posterior.sizes), profiles)


def _pairwise(old: Pairwise, posterior: Posterior) -> Pairwise:
    """Match the posterior counts of pairs of groups, which is exact for size 2.

    Larger edges take a shorter step, and their blocks are scaled down to keep Ω nonnegative.
    """
    edges, members, q = posterior.sweep.edges, posterior.members, posterior.shares
    totals, count = (
        edges.total(members),
        np.array(posterior.sizes) * (np.array(posterior.sizes) - 1),
    )
    pairs = totals * totals[:, None] - edges.total(members * members[:, None])
    chance = count[:, None, None] * q * q[:, None]
    ratios = posterior.mean(pairs * jnp.exp(-posterior.logs), chance) / chance
    kernels = (1 + old._kernels(posterior.sizes, posterior.sweep.q)) * ratios - 1
    kernels = Pairwise(BySize(q[:, None] * kernels, posterior.sizes))._kernels(posterior.sizes, q)
    excess = jnp.maximum(-kernels.min((1, 2)) * count / 2, 1)
    return Pairwise(BySize(q[:, None] * kernels / excess[:, None, None], posterior.sizes))


_M_STEPS: dict[type, Callable[[Any, Posterior], Affinity]] = {
    AllOrNothing: _all_or_nothing,
    Mixture: _mixture,
    Pairwise: _pairwise,
}


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class EM(OnMessages):
    """Beliefs and parameters together, as the fixed point of a sweep and an M-step."""

    sweep: Sweep  # its affinity has just the hypergraph's sizes
    init: Beliefs
    by_size: Segments
    first_m_steps: Array  # how many M-steps fit the parameters to the first beliefs

    def fit_to_start(self) -> Sweep:
        """Return the sweep with its parameters fitted to the first beliefs."""

        def fitted(_: Array, sweep: Sweep) -> Sweep:
            return self._m_step(sweep, self.init, self.init.shares)

        return lax.fori_loop(0, self.first_m_steps, fitted, self.sweep)

    def start(self, tol: Array, max_iter: Array) -> tuple[Vector, None]:
        sweep = self.fit_to_start()
        return sweep.flat(self.init.messages, ravel_pytree((sweep.q, sweep.affinity))[0]), None

    def step(self, x: Vector) -> tuple[Vector, None]:
        sweep, old = self.answer(x, x, None)
        new = sweep(old)
        rest = new.shares, self._m_step(sweep, old, new.shares).affinity
        return sweep.flat(new.messages, ravel_pytree(rest)[0]), None

    def answer(self, x: Vector, image: Vector, carry: Any) -> tuple[Sweep, Beliefs]:
        """Unpack an iterate, and repair any probability that acceleration has taken below 0."""
        rest, unravel = ravel_pytree((self.init.shares, self.sweep.affinity))
        messages, rest = self.sweep.unflat(image, len(rest))
        shares, affinity = unravel(rest)
        beliefs = Beliefs(messages, shares)
        affinity = affinity if isinstance(affinity, Pairwise) else jax.tree.map(abs, affinity)
        q = jnp.maximum(beliefs.shares, _LEAST_SHARE)
        return replace(self.sweep, affinity=affinity, proportions=q), beliefs

    def _m_step(self, sweep: Sweep, beliefs: Beliefs, shares: Array) -> Sweep:
        shares, logs = jnp.maximum(shares, _LEAST_SHARE), sweep.received(beliefs.messages)[2]
        posterior = Posterior(sweep, self.by_size, lifted(beliefs.messages), logs, shares)
        affinity = _M_STEPS[type(sweep.affinity)](sweep.affinity, posterior)
        return replace(sweep, affinity=affinity, proportions=shares)
