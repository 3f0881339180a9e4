"""Nonnegative vectors whose entries, or their powers, may lie outside the range of a float."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import jax
import numpy as np
from jaxtyping import Array, Float

from hyperjax._utilities import array_module, branch, frozen, safe_log, update_if

LOG_OF_ZERO = -1e9  # finite, so that a weight of 0 cancels it


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Wide:
    """A vector with a common scale, exp(offset), which keeps its entries small and so precise.

    The entries are logarithms, in which a 0 is −∞ and has derivatives of 0. Or else they are plain
    values, whose arithmetic is several times as fast, and may underflow.
    """

    entries: Float[Array, " n"]
    offset: Any = 0.0
    logarithmic: bool = field(default=True, metadata={"static": True})

    @classmethod
    def of(cls, vector: Any) -> Wide:
        """Wrap a plain array. A `Wide` is returned as it is."""
        return vector if isinstance(vector, Wide) else cls(vector, logarithmic=False)

    @property
    def logs(self) -> Float[Array, " n"]:
        """The logarithms, without the offset."""
        return self.entries if self.logarithmic else safe_log(self.entries)

    @property
    def values(self) -> Float[Array, " n"]:
        """The vector itself, as a plain array."""
        return array_module(self.entries).exp(self.logs + self.offset)

    def __pow__(self, exponent: Any) -> Wide:
        """Raise each entry to a power. A 0 stays 0, whatever the power's sign."""
        if not self.logarithmic:
            vector = replace(self, offset=self.entries.dtype.type(0) + self.offset)
            return update_if(exponent != 1, lambda old: old._plain_power(exponent), vector)
        xp, zero = array_module(self.entries), self.entries == -np.inf
        logs = xp.where(zero, -np.inf, exponent * xp.where(zero, 0, self.entries))
        return Wide(logs, exponent * self.offset)

    def __mul__(self, other: Wide) -> Wide:
        return Wide(self.logs + other.logs, self.offset + other.offset)

    def log(self) -> Shifted:
        return Shifted(array_module(self.entries).maximum(self.logs, LOG_OF_ZERO), self.offset)

    def as_logarithms(self) -> Wide:
        """Return the same vector with logarithms for entries."""
        if self.logarithmic:
            return self
        xp = array_module(self.entries)
        top = xp.max(frozen(self.entries))
        return Wide(safe_log(self.entries / top), self.offset + xp.log(top))

    def only(self, kept: Any) -> Wide:
        """Return the vector with 0 for the entries that the mask does not keep."""
        zero = -np.inf if self.logarithmic else 0
        return replace(self, entries=array_module(self.entries).where(kept, self.entries, zero))

    def log_total(self) -> Any:
        """Return the logarithm of the entries' sum."""
        return self.offset + self._log_total_of_entries()

    def normalised(self, over: Any = None) -> Wide:
        """Return the vector at the scale where it sums to 1, or where a mask's entries do.

        The entries outside the mask are held below e, so that a function of them stays finite.
        """
        if over is None:
            return replace(self, offset=-self._log_total_of_entries())
        total = self.only(over)._log_total_of_entries()
        return Wide(array_module(self.entries).minimum(self.logs, total + 1), -total)

    def shares(self) -> Float[Array, " n"]:
        """Return the vector as a plain array that sums to 1. A share of 0 has derivatives of 0."""
        xp = array_module(self.entries)
        if self.logarithmic:
            values = xp.exp(self.entries - xp.max(frozen(self.entries)))
        else:
            values = xp.where(self.entries <= 0, 0, self.entries)
        return values / xp.sum(values)

    def _log_total_of_entries(self) -> Any:
        xp = array_module(self.entries)
        if not self.logarithmic:
            return xp.log(xp.sum(self.entries))
        top = xp.max(frozen(self.entries))
        return top + xp.log(xp.sum(xp.exp(self.entries - top)))

    def _plain_power(self, exponent: Any) -> Wide:
        xp = array_module(self.entries)
        top = xp.max(self.entries)
        entries = branch(
            exponent != 0.5,
            lambda: xp.exp(exponent * xp.log(self.entries / top)),
            lambda: xp.sqrt(self.entries / top),
        )
        return Wide(entries, exponent * (self.offset + xp.log(top)), logarithmic=False)


class Shifted(NamedTuple):
    """A real vector, as entries plus a common shift: the logarithm of a `Wide`, or sums of it.

    With the shift in them the entries would be large, and lose digits that an exponential needs.
    """

    entries: Float[Array, " n"]
    shift: Any

    @property
    def values(self) -> Float[Array, " n"]:
        """The vector itself, as a plain array."""
        return self.entries + self.shift

    def exp(self) -> Wide:
        xp = array_module(self.entries)
        return Wide(xp.where(self.entries > LOG_OF_ZERO, self.entries, -np.inf), self.shift)
