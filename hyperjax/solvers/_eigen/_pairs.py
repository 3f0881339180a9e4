"""Eigenpairs, checked against the matrix itself, and expanded from the basis to full length."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Float, Inexact

from hyperjax._utilities import array_module, batched_cond, matmul
from hyperjax.solvers._eigen._arnoldi import Decomposition, orthogonalise
from hyperjax.solvers._operator import Padded


class Pairs(NamedTuple):
    values: Inexact[Array, " k"]
    vectors: Inexact[Array, "k n"]  # padded vectors, or their coordinates in the basis

    def expanded(self, basis: Array) -> Pairs:
        """Turn coordinates into vectors of length 1, each with a real and positive pivot entry."""
        coordinates = self.vectors / jnp.linalg.norm(self.vectors, axis=1, keepdims=True)
        vectors = matmul(coordinates.real, basis)
        if jnp.iscomplexobj(coordinates):
            vectors = lax.complex(vectors, matmul(coordinates.imag, basis))
        phases = jax.vmap(lambda vector: jnp.sign(vector[pivot(vector)]))(vectors)
        return Pairs(self.values, vectors * phases.conj()[:, None])


class Checks(NamedTuple):
    """Each eigenpair's measured residual and estimated error, and the most that each may be."""

    residuals: Float[Array, " k"]
    allowed_residuals: Float[Array, " k"]
    errors: Float[Array, " k"]
    allowed_errors: Float[Array, " k"]

    @property
    def passed(self) -> Bool[Array, " k"]:
        return (self.residuals <= self.allowed_residuals) & (self.errors <= self.allowed_errors)


def measured(
    matrix: Padded, krylov: Decomposition, estimate: Array, modulus: Array, coordinates: Array
) -> tuple[Pairs, Array]:
    """Multiply one Ritz vector by the matrix, and return its eigenpair and its true residual.

    `estimate` is the Ritz value, which may belong to an odd power of the matrix. The eigenvalue
    returned is the Rayleigh quotient, rescaled to `modulus` unless that is NaN.
    """
    active = jnp.arange(len(coordinates)) < krylov.filled

    def image_of(part: Array) -> tuple[Array, Array]:
        """Return the product's coordinates, and the length of its part outside the basis."""
        return orthogonalise(matrix(matmul(part, krylov.basis)), krylov.basis, active)[1:]

    if jnp.iscomplexobj(coordinates):
        coordinates *= jnp.sign(coordinates[pivot(coordinates)]).conj()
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


def pivot(vector: Array) -> Array:
    """Return the first position of about the largest modulus, so that rounding breaks no ties."""
    squares = vector.real**2 + vector.imag**2
    return array_module(squares).argmax(squares >= 0.999 * squares.max())
