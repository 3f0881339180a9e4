"""Parameters of the centralities, in coordinates where every value is valid."""

from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Float, PyTree

from hyperjax._utilities import array_module, positive
from hyperjax.blockmodel import real, require, stored, whole_number
from hyperjax.centrality import Exponents, make_maps
from hyperjax.solvers import Fixed, released

# A quantity that must be at least 1 is written as cosh(slack). Unlike a sigmoid, cosh reaches its
# bound, so a fit can end there. The slack has no gradient at 0, so it starts at least this far off.
_LEAST_SLACK = 0.2
_LEAST_PRODUCT = 2.0002  # the least q (p − 1), which exceeds 2 by more than rounding


class FreeExponents(eqx.Module):
    """Exponents with ρ ≤ 1, in the combinations that node data can identify.

    Node scores depend only on f·psi, g and phi, and their ranking only on f·psi and g·phi. Of the
    exponents that share those, `value` has psi = 1/phi, so an edge scores a norm of its members.

    Args:
        start: A preset or an `Exponents`. One with ρ above 0.98 starts at 0.98.
        ranking_only: Hold g fixed, since a ranking cannot tell it.

    >>> import hyperjax as hj
    >>> free = hj.fitting.FreeExponents(hj.centrality.Exponents(f=0.5, phi=4, psi=0.25))
    >>> print(f"{free.value.phi:.3f} {free.value.rho:.3f}")
    4.000 0.500
    """

    slack: Float[Array, ""] | Fixed
    log_g_phi: Float[Array, ""]
    log_g: Float[Array, ""] | Fixed

    def __init__(self, start: str | Exponents | None = None, ranking_only: bool = False) -> None:
        maps = make_maps(Exponents(f=0.5) if start is None else start, None, None, None, None)
        if not maps.all_powers:
            raise ValueError(f"{start!r} has no exponents to fit: start from an Exponents")
        xp = array_module(maps)
        f, g, phi, psi = map(xp.asarray, maps.exponents)
        rho = f * g * phi * psi
        rho = require(rho, rho <= 1.001, "the starting exponents must multiply to at most 1")
        self.slack, self.log_g_phi = _slack(1 / rho), stored(xp.log(g * phi))
        self.log_g = Fixed(stored(xp.log(g))) if ranking_only else stored(xp.log(g))

    @property
    def value(self) -> Exponents:
        """The four exponents."""
        g = jnp.exp(released(self.log_g))
        phi = jnp.exp(self.log_g_phi) / g
        return Exponents(1 / (jnp.cosh(released(self.slack)) * g), g, phi, 1 / phi)


class FreePQ(eqx.Module):
    """The exponents of `node_layer`, with ρ(M) < 1: that is, q (p − 1) > 2.

    >>> import hyperjax as hj
    >>> print("{p:.3f} {q:.3f}".format(**hj.fitting.FreePQ(p=3, q=2).value))
    3.000 2.000
    """

    slack: Float[Array, ""] | Fixed
    log_excess: Float[Array, ""]  # log(p − 1)

    def __init__(self, p: ArrayLike = 2.0, q: ArrayLike = 3.0) -> None:
        xp = array_module(p, q)
        excess = xp.asarray(positive(p, "p")) - 1
        product = excess * xp.asarray(positive(q, "q"))
        product = require(product, product > 2, "the starting p and q must have q (p − 1) > 2")
        self.slack, self.log_excess = _slack(product / _LEAST_PRODUCT), stored(xp.log(excess))

    @property
    def value(self) -> dict[str, Array]:
        """p and q by name, for `node_layer(m, **value)`."""
        p = 1 + jnp.maximum(jnp.exp(self.log_excess), jnp.finfo(self.log_excess.dtype).eps)
        return {"p": p, "q": _LEAST_PRODUCT * jnp.cosh(released(self.slack)) / (p - 1)}


class Positive(eqx.Module):
    """Positive numbers, such as weights, fitted by their logarithms.

    >>> import hyperjax as hj
    >>> hj.fitting.Positive([1, 2]).value.round(3).tolist()
    [1.0, 2.0]
    """

    logs: Float[Array, "..."]

    def __init__(self, start: ArrayLike) -> None:
        values = real(start, "start")
        message = "start must be positive and finite: 0 has no logarithm, so use a small number"
        values = require(values, (values > 0) & (values < np.inf), message)
        self.logs = stored(array_module(values).log(values))

    @property
    def value(self) -> Array:
        """The numbers."""
        return jnp.exp(self.logs)


class Monotone(eqx.Module):
    """A learnable increasing map, to pass as f, g, phi or psi. It sends 0 to 0, and 1 to 1.

    It is a power whose exponent changes smoothly with log t, and stays between 0 and `steepest`.

    Args:
        exponent: The power that the map starts as.
        pieces: How many exponents the map has.
        span: The arguments over which they are spread. Scores sum to 1.
        steepest: The bound on each exponent.

    >>> import hyperjax as hj
    >>> print(f"{hj.fitting.Monotone(0.5)(0.04):.3f}")
    0.200
    """

    logits: Float[Array, " pieces"]
    span: tuple[float, float] = eqx.field(static=True)
    steepest: float = eqx.field(static=True)

    def __init__(
        self,
        exponent: float = 0.5,
        pieces: int = 6,
        span: tuple[float, float] = (1e-6, 1.0),
        steepest: float = 1.0,
    ) -> None:
        if not 0 < exponent < steepest < np.inf:
            raise ValueError(
                f"exponent must lie between 0 and steepest, {steepest}, but is {exponent}"
            )
        if not 0 < span[0] < span[1] < np.inf:
            raise ValueError(f"span must be two positive numbers, the smaller first, but is {span}")
        logit = np.log(exponent / (steepest - exponent))
        self.logits = stored(np.full(whole_number(pieces, "pieces", 1), logit))
        self.span, self.steepest = (float(span[0]), float(span[1])), float(steepest)

    @property
    def exponents(self) -> Float[Array, " pieces"]:
        """The pieces' exponents, from the smallest arguments to the largest."""
        return self.steepest * jax.nn.sigmoid(self.logits)

    def __call__(self, t: ArrayLike) -> Array:
        """The map, entry by entry."""
        ends = np.log(np.geomspace(self.span[0], self.span[1], len(self.logits) + 1))
        exponents, softness = self.exponents, float(ends[1] - ends[0]) / 4

        def log_map(u: Array) -> Array:
            bends = jnp.logaddexp(0, (u[..., None] - stored(ends[1:-1])) / softness)
            return exponents[0] * u + softness * jnp.sum(jnp.diff(exponents) * bends, -1)

        zero = jnp.asarray(t) == 0
        logs = log_map(jnp.log(jnp.where(zero, 1, t))) - log_map(jnp.zeros(()))
        return jnp.where(zero, 0, jnp.exp(logs))


def slacks(tree: PyTree) -> list[Any]:
    """Return the tree's slacks: the leaves whose cosh is a quantity that must be at least 1."""

    def bounded(node: PyTree) -> bool:
        return isinstance(node, FreeExponents | FreePQ)

    return [node.slack for node in jax.tree.leaves(tree, is_leaf=bounded) if bounded(node)]


def _slack(ratio: Array) -> Array:
    xp = array_module(ratio)
    return stored(xp.arccosh(xp.maximum(ratio, np.cosh(_LEAST_SLACK))))
