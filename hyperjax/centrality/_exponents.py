"""The four exponents of `node_edge`, as one pytree."""

import numbers
from typing import Any

import equinox as eqx
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Float

from hyperjax._utilities import default_float, to_device


def _as_leaf(value: Any) -> Any:
    return (
        to_device(np.asarray(value, default_float())) if isinstance(value, numbers.Real) else value
    )


class Exponents(eqx.Module):
    """The powers f(t) = t^f, g(t) = t^g, φ(t) = t^phi and ψ(t) = t^psi, as one pytree.

    >>> import hyperjax as hj, jax
    >>> h = hj.sunflower(4)
    >>> def core(exponents):
    ...     return hj.centrality.node_edge(h, exponents)[0]
    >>> print(f"{jax.grad(core)(hj.centrality.Exponents(g=0.5)).g:.3f}")
    0.222
    """

    f: Float[ArrayLike, ""] = eqx.field(default=1.0, converter=_as_leaf)
    g: Float[ArrayLike, ""] = eqx.field(default=1.0, converter=_as_leaf)
    phi: Float[ArrayLike, ""] = eqx.field(default=1.0, converter=_as_leaf)
    psi: Float[ArrayLike, ""] = eqx.field(default=1.0, converter=_as_leaf)

    @property
    def rho(self) -> Array:
        """The product of the four. Up to 1, the scores are unique."""
        return jnp.asarray(self.f) * self.g * self.phi * self.psi
