"""Eigenpairs at full length, checked against the matrix itself."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float, Inexact

from hyperjax._arrays import matmul, only_if
from hyperjax.solvers._operator import Padded


class Pairs(NamedTuple):
    values: Inexact[Array, " k"]
    vectors: Inexact[Array, "k capacity"]


class Checks(NamedTuple):
    residuals: Float[Array, " k"]
    allowed: Float[Array, " k"]


def measured(
    matrix: Padded, basis: Array, estimate: Array, modulus: Array, coordinates: Array
) -> tuple[Pairs, Array]:
    """One eigenpair, and its residual.

    `estimate` is its value, or an odd power of that. The value is the Rayleigh quotient, but with
    this `modulus` unless that is NaN.
    """
    if jnp.iscomplexobj(coordinates):
        coordinates *= jnp.sign(coordinates[anchor(coordinates)]).conj()
        real = matmul(coordinates.real, basis)

        def imaginary_parts() -> tuple[Array, Array]:
            return (part := matmul(coordinates.imag, basis)), matrix(part)

        parts = only_if(estimate.imag != 0, imaginary_parts, (jnp.zeros_like(real),) * 2)
        vector, image = map(lax.complex, (real, matrix(real)), parts)
    else:
        image = matrix(vector := matmul(coordinates, basis))
    length = jnp.linalg.norm(vector)
    value = jnp.sum(vector.conj() * image) / length**2
    value = jnp.where(jnp.isnan(modulus), value, jnp.sign(value) * modulus)
    scale = jnp.max(abs(image.real)) + jnp.finfo(length.dtype).tiny  # or squares could underflow
    residual = jnp.linalg.norm((image - value * vector) * (1 / scale)) * scale / length
    vector *= jnp.sign(vector[anchor(vector)]).conj() / length
    mirrored = value.imag * estimate.imag < 0  # so that the upper of a pair stays first
    return Pairs(*(jnp.where(mirrored, each.conj(), each) for each in (value, vector))), residual


def anchor(vector: Array) -> Array:
    """The first entry that is about the largest, so that rounding does not choose among equals."""
    squares = (vector * vector.conj()).real
    return jnp.argmax(squares >= 0.999 * jnp.max(squares))
