"""The test that no eigenvalue larger than the converged ones is left.

Where moduli are crowded, a restart can purge the largest eigenvalue, and a neighbour converges in
its place. The power method cannot favour a smaller one. So it runs from a random vector, with the
converged vectors projected out and the last converged modulus as its unit. A larger eigenvalue has
a share of about 1/√n in that vector, which can only grow, so none exists if the vector falls far
below that. If the vector grows instead, the Krylov method goes on from it.
"""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Bool, Float, Int

from hyperjax.solvers._eigen._arnoldi import Decomposition, orthogonalise, random_vector
from hyperjax.solvers._operator import Padded

_MARGIN = 5e-4  # the unit exceeds the last modulus by this share, so that equal moduli fall too
_ODDS = 100  # against missing a larger eigenvalue
_GROWN = 1e3  # times what one product can do
_MOST_PRODUCTS = 25_000
_PRODUCTS_IN_A_STEP = 200


class Probe(NamedTuple):
    """The power method's progress. Its vector is the one that follows the locked basis."""

    running: Bool[Array, ""]
    level: Float[Array, ""]  # the logarithm of the vector's length
    products: Int[Array, ""]

    @classmethod
    def of(cls, running: Array, dtype: np.dtype) -> Probe:
        return cls(running, jnp.zeros((), dtype), jnp.int32(0))

    @property
    def passed(self) -> Array:
        return ~self.running & (self.level < 0)

    @property
    def failed(self) -> Array:
        return (self.products > 0) & ~self.running & ~self.passed

    def advanced(
        self,
        krylov: Decomposition,
        matrix: Padded,
        power: Array,
        modulus: Array,
        norm: Array,
        seed: Array,
        most: int,
    ) -> tuple[Probe, Decomposition]:
        """Take some steps with matrix ** power, whose last converged eigenvalue has this modulus.

        At most `most` vectors are locked.
        """
        dtype = krylov.basis.dtype
        locked, active = krylov.basis[:most], krylov.filled > np.arange(most)
        unit = jnp.log(modulus) + _MARGIN * power.astype(dtype)
        ceiling = jnp.maximum(jnp.log(norm) - unit, 0) + np.log(_GROWN)
        floor = -jnp.log(_ODDS * jnp.sqrt(matrix.size.astype(dtype)))

        def step(state: tuple[Probe, Array]) -> tuple[Probe, Array]:
            old, vector = state
            times = jnp.where(old.products == 0, 0, power)  # the first step only projects
            image = lax.fori_loop(0, times, lambda _, x: matrix(x), vector)
            image, _, length = orthogonalise(image, locked, active)
            level = old.level + jnp.where(times > 0, jnp.log(length) - unit, 0)
            products = old.products + jnp.maximum(times, 1)
            running = (level > floor) & (level < ceiling) & (products < _MOST_PRODUCTS)
            # Only a level below the floor counts as a pass.
            level = jnp.where(running | (level <= floor), level, 0)
            return Probe(running, level, products), image

        drawn = random_vector(matrix, seed, krylov.products, dtype)
        new, vector = lax.while_loop(
            lambda now: now[0].running & (now[0].products < self.products + _PRODUCTS_IN_A_STEP),
            step,
            (self, jnp.where(krylov.fresh, drawn, krylov.basis[krylov.filled])),
        )
        return new, krylov._replace(
            basis=krylov.basis.at[krylov.filled].set(jnp.nan_to_num(vector)),
            fresh=new.passed,
            products=krylov.products + new.products - self.products,
        )
