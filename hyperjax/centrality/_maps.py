"""The four maps f, g, φ and ψ, and what theory says of them."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Bool, Float

from hyperjax._kernels import LOG_OF_ZERO, Shifted, Wide
from hyperjax._utilities import Staged, array_module, default_float, frozen, safe_log, select

_RHO_TOLERANCE = 5e-7  # 10 × 0.1 is 1, in either precision


def as_wide(vector: Any) -> Wide:
    """Return a nonnegative vector as a `Wide`. A plain array goes over to logarithms."""
    return vector if isinstance(vector, Wide) else Wide(safe_log(_as_plain(vector)))


def _as_plain(vector: Any) -> Any:
    return vector.values if isinstance(vector, Wide | Shifted) else vector


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Power:
    exponent: Float[Array, ""]

    def __call__(self, vector: Any) -> Wide:
        return as_wide(vector) ** self.exponent


@jax.tree_util.register_static
@dataclass(frozen=True)
class Log:
    """The logarithm, as f or φ."""

    def __call__(self, vector: Wide) -> Shifted:
        return vector.log()


@jax.tree_util.register_static
@dataclass(frozen=True)
class Exp:
    """The exponential, as g or ψ."""

    def __call__(self, vector: Any) -> Wide:
        return vector.exp() if isinstance(vector, Shifted) else Wide(_as_plain(vector))


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Function:
    """Any other map. Unlike the three above it sees the scores themselves, not their logarithms."""

    of_scalar: Staged

    def __call__(self, vector: Any) -> Float[Array, " n"]:
        # Many maps have an infinite slope at 0, which would turn a derivative of 0 into NaN. So
        # there the value is exact, and its derivatives in the parameters come from just above.
        values = _as_plain(vector)
        above = self.of_scalar(jnp.full((), jnp.finfo(values.dtype).tiny ** 0.25, values.dtype))
        at_zero = lax.stop_gradient(self.of_scalar(jnp.zeros((), values.dtype)))
        at_zero += jnp.where(jnp.isfinite(above), above - lax.stop_gradient(above), 0)
        zero = values == 0
        image = jnp.where(zero, at_zero, jax.vmap(self.of_scalar)(jnp.where(zero, 0.5, values)))
        return jnp.maximum(image, LOG_OF_ZERO)

    def varies(self) -> Bool[Array, ""]:
        """Return False for a map such as softmax, which is constant on one entry at a time.

        A Module passes, since training may flatten it for a while.
        """
        low, middle, high = self(jnp.array([2**-20, 0.5, 2**20], default_float()))
        return (low != middle) | (middle != high) | bool(self.of_scalar.parameters)

    def mass_lost_to_underflow(self, scores: Float[Array, " n"], counted: Array) -> Array:
        """Return a bound on the total of the scores that the map sends to 0 only by underflow."""
        probes = jnp.exp2(-jnp.arange(1024, dtype=scores.dtype) / 16)
        values = abs(self(probes))
        # A map that is meant to be 0 below some threshold does not fade through tiny values.
        fades = jnp.min(jnp.where(values > 0, values, 1)) < 1e6 * jnp.finfo(scores.dtype).tiny
        largest_lost = jnp.max(jnp.where(fades & (values == 0), probes, 0))
        return largest_lost * jnp.sum(counted & (scores <= largest_lost))


Inner = Power | Log | Function
Outer = Power | Exp | Function


def degree(inner: Inner, outer: Outer) -> Any:
    """Return the degree of outer(Σ inner(t)) in t, or None if the maps are not both powers."""
    both = isinstance(inner, Power) and isinstance(outer, Power)
    return inner.exponent * outer.exponent if both else None  # type: ignore[union-attr]


class Maps(NamedTuple):
    f: Inner
    g: Outer
    phi: Inner
    psi: Outer

    @property
    def exponents(self) -> list[Array]:
        """The exponents of those maps that are powers."""
        return [each.exponent for each in self if isinstance(each, Power)]

    @property
    def functions(self) -> list[Function]:
        return [each for each in self if isinstance(each, Function)]

    @property
    def all_powers(self) -> bool:
        return len(self.exponents) == 4

    @property
    def rho(self) -> Any:
        """The degree of the whole update. It is infinite, and so no guarantee, if there is none."""
        return math.prod(self.exponents) if self.all_powers else np.float32(np.inf)


def is_unique(rho: Any) -> Any:
    """Return whether an update of degree ρ has only one solution."""
    return rho <= 1 + _RHO_TOLERANCE


def is_homogeneous(rho: Any) -> Any:
    """Return whether ρ = 1, so that one component takes all the score."""
    return abs(rho - 1) <= _RHO_TOLERANCE


def negligible(rho: Any, exponents: list[Any], dtype: np.dtype) -> Any:
    """Return the logarithm of the least share of a sum that can still matter to the scores.

    Scores matter down to the smallest float, and further where roots are yet to be taken of them.
    Without a guarantee, scores can fall to 0 faster than any scale follows, so those below the root
    of the smallest float are let go.
    """
    xp, log_tiny = array_module(rho, exponents), math.log(np.finfo(dtype).tiny)
    roots = math.prod(xp.minimum(exponent, 1) for exponent in exponents)
    return frozen(select(is_unique(rho), log_tiny, log_tiny / 2) / roots)
