"""Closed-form steps: the parameters whose expected edges are the ones that the beliefs see."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.flatten_util import ravel_pytree
from jaxtyping import Array, Float

from hyperjax._kernels import Segments
from hyperjax._utilities import log, matmul, softmax_down
from hyperjax.blockmodel import Affinity, AllOrNothing, Mixture, Pairwise
from hyperjax.clustering._propagation._sweep import Beliefs, OnMessages, Sweep, lifted
from hyperjax.networks import BySize
from hyperjax.solvers import Vector

_LEAST_SHARE = 1e-6  # of a group that has emptied


class Seen(NamedTuple):
    """The edges, as the beliefs and the old parameters see them."""

    sweep: Sweep
    by_size: Segments
    members: Float[Array, "groups incidences"]
    logs: Float[Array, " edges"]  # of Ω
    shares: Float[Array, " groups"]  # the new q

    @property
    def sizes(self) -> tuple[int, ...]:
        return self.sweep.edges.sizes

    def mean(self, values: Float[Array, "... edges"], by_chance: Any) -> Float[Array, "sizes ..."]:
        """For each size, with one more edge that has the value `by_chance`."""
        real = self.sweep.edges.kinds > 0
        totals = self.by_size.total(jnp.where(real, self.sweep.weights * values, 0))
        totals = jnp.moveaxis(totals[..., 1 : len(self.sizes) + 1], -1, 0)
        return (totals + by_chance) / jnp.expand_dims(self.sweep.totals + 1, range(1, totals.ndim))


def _all_or_nothing(old: AllOrNothing, seen: Seen) -> AllOrNothing:
    edges, q, k = seen.sweep.edges, seen.sweep.q, np.array(seen.sizes)[:, None]
    odds = jnp.log(old.inside.stacked + 1e-30) - (k - 1) * jnp.log(q)
    within = edges.total(log(seen.members)) + edges.at_edges(odds) - seen.logs
    shares = seen.mean(jnp.exp(jnp.minimum(within, 0)), seen.shares**k)
    return AllOrNothing(BySize(shares / seen.shares, seen.sizes))


def _mixture(old: Mixture, seen: Seen) -> Mixture:
    edges = seen.sweep.edges
    shares, profiles, q = old._terms(seen.sizes, seen.sweep.q)
    fits = matmul(profiles / q, seen.members)
    types = softmax_down(edges.total(log(fits)) + edges.at_edges(jnp.log(shares + 1e-30)))
    weights = edges.tables.edges.spread(types * seen.sweep.weights * (edges.kinds > 0))
    counts = matmul(weights / fits, seen.members.T) * profiles / q + seen.shares
    profiles = counts / counts.sum(1, keepdims=True)
    return Mixture(BySize(seen.mean(types, 1 / len(types)), seen.sizes), profiles)


def _pairwise(old: Pairwise, seen: Seen) -> Pairwise:
    """Exact for size 2. Larger edges take a shorter step, and keep Ω from going below 0."""
    edges, members, q = seen.sweep.edges, seen.members, seen.shares
    totals, count = edges.total(members), np.array(seen.sizes) * (np.array(seen.sizes) - 1)
    pairs = totals * totals[:, None] - edges.total(members * members[:, None])
    chance = count[:, None, None] * q * q[:, None]
    ratios = seen.mean(pairs * jnp.exp(-seen.logs), chance) / chance
    kernels = (1 + old._kernels(seen.sizes, seen.sweep.q)) * ratios - 1
    kernels = Pairwise(BySize(q[:, None] * kernels, seen.sizes))._kernels(seen.sizes, q)
    excess = jnp.maximum(-kernels.min((1, 2)) * count / 2, 1)
    return Pairwise(BySize(q[:, None] * kernels / excess[:, None, None], seen.sizes))


STEPS: dict[type, Callable[[Any, Seen], Affinity]] = {
    AllOrNothing: _all_or_nothing,
    Mixture: _mixture,
    Pairwise: _pairwise,
}


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Expectation(OnMessages):
    """Beliefs and parameters together, as the fixed point of a sweep and a closed-form step."""

    sweep: Sweep  # its affinity has just the hypergraph's sizes
    init: Beliefs
    by_size: Segments
    opening: Array  # how many steps to fit the parameters to the first beliefs

    def opened(self) -> Sweep:
        def fitted(_: Array, sweep: Sweep) -> Sweep:
            return self._fitted(sweep, self.init, self.init.shares)

        return lax.fori_loop(0, self.opening, fitted, self.sweep)

    def start(self, tol: Array, max_iter: Array) -> tuple[Vector, None]:
        sweep = self.opened()
        return sweep.flat(self.init.messages, ravel_pytree((sweep.q, sweep.affinity))[0]), None

    def step(self, x: Vector) -> tuple[Vector, None]:
        sweep, old = self.answer(x, x, None)
        new = sweep(old)
        rest = new.shares, self._fitted(sweep, old, new.shares).affinity
        return sweep.flat(new.messages, ravel_pytree(rest)[0]), None

    def answer(self, x: Vector, image: Vector, carry: Any) -> tuple[Sweep, Beliefs]:
        """Acceleration can take a chance below 0."""
        rest, unravel = ravel_pytree((self.init.shares, self.sweep.affinity))
        messages, rest = self.sweep.unflat(image, len(rest))
        shares, affinity = unravel(rest)
        beliefs = Beliefs(messages, shares)
        affinity = affinity if isinstance(affinity, Pairwise) else jax.tree.map(abs, affinity)
        q = jnp.maximum(beliefs.shares, _LEAST_SHARE)
        return replace(self.sweep, affinity=affinity, proportions=q), beliefs

    def _fitted(self, sweep: Sweep, beliefs: Beliefs, shares: Array) -> Sweep:
        shares, logs = jnp.maximum(shares, _LEAST_SHARE), sweep.received(beliefs.messages)[2]
        seen = Seen(sweep, self.by_size, lifted(beliefs.messages), logs, shares)
        affinity = STEPS[type(sweep.affinity)](sweep.affinity, seen)
        return replace(sweep, affinity=affinity, proportions=shares)
