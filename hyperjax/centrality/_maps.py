"""The four maps f, g, φ and ψ, and what theory says of them."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Float

from hyperjax._utilities import Staged, default_float

_RHO_TOLERANCE = 5e-7  # 10 × 0.1 is 1, in either precision


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Power:
    exponent: Float[Array, ""]


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Log:
    """The logarithm, as f or φ. A solve fills in the rest: see `_half_step.prepare`."""

    size: Any = None  # of every edge, if they are known to have one size, and nodes no weights
    least_weight: Any = None
    extra_weights: Any = None


@jax.tree_util.register_static
@dataclass(frozen=True)
class Exp:
    """The exponential, as g or ψ."""


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Function:
    """Any other map. Unlike the three above it sees the scores themselves, not their logarithms."""

    of_scalar: Staged

    def __call__(self, values: Float[Array, " n"]) -> Float[Array, " n"]:
        # Many maps have an infinite slope at 0, which would turn a derivative of 0 into NaN. So
        # there the value is exact, and its derivatives in the parameters come from just above.
        above = self.of_scalar(jnp.full((), jnp.finfo(values.dtype).tiny ** 0.25, values.dtype))
        at_zero = lax.stop_gradient(self.of_scalar(jnp.zeros((), values.dtype)))
        at_zero += jnp.where(jnp.isfinite(above), above - lax.stop_gradient(above), 0)
        zero = values == 0
        return jnp.where(zero, at_zero, jax.vmap(self.of_scalar)(jnp.where(zero, 0.5, values)))

    def varies(self) -> Bool[Array, ""]:
        """False for a map such as softmax, which is constant when it is given one entry at a time.

        A Module passes, since training may flatten it for a while.
        """
        low, middle, high = self(jnp.array([2**-20, 0.5, 2**20], default_float()))
        return (low != middle) | (middle != high) | bool(self.of_scalar.parameters)

    def mass_lost_to_underflow(self, scores: Float[Array, " n"], counted: Array) -> Array:
        """A bound on the total of the scores that the map sends to 0 only by underflow."""
        probes = jnp.exp2(-jnp.arange(1024, dtype=scores.dtype) / 16)
        values = abs(self(probes))
        # A map that is meant to be 0 below some threshold does not fade through tiny values.
        fades = jnp.min(jnp.where(values > 0, values, 1)) < 1e6 * jnp.finfo(scores.dtype).tiny
        largest_lost = jnp.max(jnp.where(fades & (values == 0), probes, 0))
        return largest_lost * jnp.sum(counted & (scores <= largest_lost))


Inner = Power | Log | Function
Outer = Power | Exp | Function


class Maps(NamedTuple):
    f: Inner
    g: Outer
    phi: Inner
    psi: Outer

    @property
    def exponents(self) -> list[Array]:
        """Of those maps that are powers."""
        return [each.exponent for each in self if isinstance(each, Power)]

    @property
    def all_powers(self) -> bool:
        return len(self.exponents) == 4

    @property
    def uniform(self) -> bool:
        """Whether an edge counts as the product of a known number of members."""
        return isinstance(self.phi, Log) and self.phi.size is not None

    @property
    def rho(self) -> Array:
        """The degree of the whole map. Where it has none there is no guarantee."""
        if isinstance(self.phi, Log) and self.uniform:
            return math.prod(self.exponents, start=self.phi.size)
        return jnp.asarray(math.prod(self.exponents) if self.all_powers else jnp.inf)

    @property
    def unique(self) -> Bool[Array, ""]:
        return self.rho <= 1 + _RHO_TOLERANCE

    @property
    def homogeneous(self) -> Bool[Array, ""]:
        """Whether ρ = 1, so that one component takes all the score."""
        return abs(self.rho - 1) <= _RHO_TOLERANCE
