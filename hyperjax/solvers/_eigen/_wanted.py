"""Which eigenvalues a solve is after, and how well it must know them."""

from dataclasses import dataclass, field, replace

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float

# Two real eigenvalues that are close look like a complex pair until they have converged.
_NEARLY_REAL = 0.05


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Wanted:
    sign: Float[Array, ""] | None  # 1 for the largest, −1 for the smallest; None goes by modulus
    bulk: Float[Array, ""]  # what lies within it need not converge; NaN if there is none
    tol: Float[Array, ""]
    count: int = field(metadata={"static": True})

    @property
    def symmetric(self) -> bool:
        return self.sign is not None

    def raised(self, power: Array | int) -> "Wanted":
        """The same, among the eigenvalues of an odd power of the matrix."""
        return replace(self, bulk=self.bulk**power)

    def height(self, values: Array) -> Array:
        """Results come from the highest down."""
        if self.sign is not None:
            return self.sign * values
        # Among equal moduli, the one farthest right comes first, and then the upper of a pair.
        nudge = jnp.minimum(2 * self.tol + 100 * jnp.finfo(values.dtype).eps, 1e-4)
        return abs(values) + nudge * (values.real + values.imag / 8)

    def matters(self, values: Array) -> Bool[Array, "..."]:
        if self.sign is not None:
            return ~(self.sign * values <= self.sign * self.bulk)
        real = abs(values.imag) <= _NEARLY_REAL * abs(values)
        return jnp.isnan(self.bulk) | (real & (abs(values) > self.bulk))

    def priority(self, values: Array, norm: Array) -> Array:
        """Slots go first to the eigenvalues that matter."""
        heights = self.height(values)
        return jnp.where(self.matters(values), heights, heights - 4 * norm)

    def residual(self, values: Array, norm: Array, roundings: float) -> Array:
        """What `tol` allows, or so many roundings of the matrix if that is more."""
        return jnp.maximum(self.tol * abs(values), roundings * jnp.finfo(norm.dtype).eps * norm)
