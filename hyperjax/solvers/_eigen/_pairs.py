"""Eigenpairs, checked against the matrix itself, and written out at full length."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float, Inexact

from hyperjax._utilities import batched_cond, matmul
from hyperjax.solvers._eigen._arnoldi import Decomposition, orthogonalise
from hyperjax.solvers._operator import Padded


class Pairs(NamedTuple):
    values: Inexact[Array, " k"]
    vectors: Inexact[Array, "k n"]  # padded, or as coordinates in the basis

    def written_out(self, basis: Array) -> "Pairs":
        """From coordinates. Each vector gets length 1, and a real and positive anchor."""
        coordinates = self.vectors / jnp.linalg.norm(self.vectors, axis=1, keepdims=True)
        vectors = matmul(coordinates.real, basis)
        if jnp.iscomplexobj(coordinates):
            vectors = lax.complex(vectors, matmul(coordinates.imag, basis))
        phases = jax.vmap(lambda vector: jnp.sign(vector[anchor(vector)]))(vectors)
        return Pairs(self.values, vectors * phases.conj()[:, None])


class Checks(NamedTuple):
    residuals: Float[Array, " k"]
    allowed: Float[Array, " k"]


def measured(
    matrix: Padded, krylov: Decomposition, estimate: Array, modulus: Array, coordinates: Array
) -> tuple[Pairs, Array]:
    """One eigenpair, and its residual.

    `estimate` is its value, or an odd power of that. The value is the Rayleigh quotient, but with
    this `modulus` unless that is NaN.
    """
    active = jnp.arange(len(coordinates)) < krylov.filled

    def image_of(part: Array) -> tuple[Array, Array]:
        """The product's coordinates, and the length of what lies outside the basis."""
        return orthogonalise(matrix(matmul(part, krylov.basis)), krylov.basis, active)[1:]

    if jnp.iscomplexobj(coordinates):
        coordinates *= jnp.sign(coordinates[anchor(coordinates)]).conj()
        coordinates = jnp.where(estimate.imag == 0, coordinates.real, coordinates)

        def if_nonzero(part: Array) -> tuple[Array, Array]:
            zeros = jnp.zeros_like(part)
            return batched_cond(jnp.any(part != 0), lambda: image_of(part), (zeros, zeros[0]))

        parts, lengths = lax.map(if_nonzero, jnp.stack([coordinates.real, coordinates.imag]))
        image, beyond = lax.complex(*parts), jnp.hypot(*lengths)
    else:
        image, beyond = image_of(coordinates)
    value = jnp.sum(coordinates.conj() * image) / jnp.linalg.norm(coordinates) ** 2
    value = jnp.where(jnp.isnan(modulus), value, jnp.sign(value) * modulus)
    unit = jnp.max(abs(image)) + jnp.finfo(beyond.dtype).tiny
    residual = jnp.hypot(unit * jnp.linalg.norm((image - value * coordinates) / unit), beyond)
    mirrored = value.imag * estimate.imag < 0  # so that the upper of a pair stays first
    return Pairs(*(jnp.where(mirrored, a.conj(), a) for a in (value, coordinates))), residual


def anchor(vector: Array) -> Array:
    """The first entry that is about the largest, so that rounding does not choose among equals."""
    squares = vector.real**2 + vector.imag**2
    return jnp.argmax(squares >= 0.999 * jnp.max(squares))
