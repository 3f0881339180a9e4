"""Weights as the kernels take them: padded, and with their range."""

from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float

from hyperjax._utilities import concrete, default_float, pad, placed


class Weights(NamedTuple):
    values: Float[Array, " capacity"]  # 0 in the padding
    extent: Float[Array, "2"]  # the smallest above 0, and the largest: NaN if any is invalid

    @classmethod
    def of(cls, weights: Any, capacity: int, sharding: Any = None) -> "Weights":
        dtype, known = default_float(), concrete(weights)
        xp, values = (jnp, lax.stop_gradient(weights)) if known is None else (np, known)
        smallest = xp.min(xp.where(values > 0, values, np.inf))
        largest = xp.where(xp.all(usable(values)), xp.max(values), np.nan)
        extent = placed(xp.asarray([smallest, largest], dtype))
        return cls(pad(weights, capacity, dtype, sharding), extent)


def unit(extent: Float[Array, "2"]) -> Float[Array, ""]:
    """What to divide weights by, so that the largest is 1. It counts as a constant."""
    return lax.stop_gradient(jnp.where(extent[1] == 0, 1, extent[1]))


def usable(weights: Any) -> Any:
    return (weights >= 0) & (weights < np.inf)
