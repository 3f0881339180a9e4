"""Weights as the kernels take them: padded, and with their range."""

from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from hyperjax._utilities import (
    concrete,
    default_float,
    frozen,
    pad,
    placed,
    reduce_together,
    select,
)


class Range(NamedTuple):
    """The range of some weights. It counts as a constant in derivatives."""

    smallest: Float[Array, ""]  # of those above 0
    largest: Float[Array, ""]  # NaN if any weight is invalid

    @property
    def unit(self) -> Float[Array, ""]:
        """The number to divide the weights by, so that the largest is 1."""
        return select(self.largest == 0, self.largest + 1, self.largest)


class Weights(NamedTuple):
    values: Float[Array, " capacity"]  # 0 in the padding
    range: Range
    totals: Any = None  # each target's total weight, as a `Shifted`, if a sum needs that

    @classmethod
    def of(cls, weights: Any, capacity: int, sharding: Any = None) -> Weights:
        dtype, known = default_float(), concrete(weights)
        xp, values = (jnp, frozen(weights)) if known is None else (np, known)
        least, largest = reduce_together(
            maxima=[xp.where(values > 0, -values, -np.inf), xp.where(values >= 0, values, np.inf)]
        )
        ends = -least, xp.where(largest < np.inf, largest, np.nan)
        span = Range(*(placed(xp.asarray(end, dtype)) for end in ends))
        return cls(pad(weights, capacity, dtype, sharding), span)

    @property
    def relative(self) -> Float[Array, " capacity"]:
        """The weights, with the largest taken as 1."""
        return self.values / self.range.unit


def usable(weights: Any) -> Any:
    return (weights >= 0) & (weights < np.inf)
