"""The eigenvalues that a model predicts for the nonbacktracking operators."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float
lazy from scipy.sparse.linalg import LinearOperator, eigsh

from hyperjax._utilities import array_module
from hyperjax.blockmodel._numbers import rounding, stored

_FEW_GROUPS = 20  # above this the SNR comes from Lanczos: a dense solve takes time of order ℓ⁶


class Spectrum(NamedTuple):
    """The predicted eigenvalues of an operator. One shows only if it lies outside the bulk.

    Attributes:
        informative: The eigenvalues whose eigenvectors carry the groups, largest modulus first.
        decoys: The eigenvalues whose eigenvectors do not, in the same order.
        radius: The radius of the bulk.
    """

    informative: Float[Array, " informative"]
    decoys: Float[Array, " decoys"]
    radius: Float[Array, ""]


class Branching(NamedTuple):
    """The branching process by which a signal spreads from a node to its neighbours."""

    rates: Float[Array, " sizes"]  # (k − 1) c_k n Σ θ²
    blocks: Float[Array, "sizes groups groups"]  # √q K_k √q: symmetric, and similar to C_k
    root: Float[Array, " groups"]  # √q

    def snr(self) -> Array:
        # The map X ↦ Σ_k rate_k C_k X C_k keeps matrices positive semidefinite, so its largest
        # eigenvalue is its spectral radius.
        if self.blocks.shape[1] > _FEW_GROUPS and array_module(self) is np:
            return self._snr_by_lanczos()
        return largest_eigenvalue(self._squares())

    def plain_snr(self) -> Array:
        mean, total = self._mean(), self.rates.sum()
        return largest_eigenvalue(mean @ mean) / (total + (total == 0))

    def spectrum(self, operator: str) -> Spectrum:
        """Return the predicted eigenvalues of B ("plain") or J ("bp"), for a balanced model."""
        # Each block sends √q to 0, which is no signal. A Householder reflection gives a basis of
        # the vectors that are orthogonal to it.
        xp = array_module(self)
        identity = xp.eye(len(self.root))
        normal = self.root + identity[0]
        basis = (identity - xp.outer(normal, normal) / normal[0])[1:]
        signal = self._replace(blocks=basis @ self.blocks @ basis.T)
        plain, total = _by_modulus(signal._mean()), self.rates.sum()
        if operator == "plain":
            return Spectrum(plain, stored(total[None]), _root(total))
        return Spectrum(_by_modulus(signal._squares()), plain, _root(signal.snr()))

    def _snr_by_lanczos(self) -> Any:
        identity = np.eye(self.blocks.shape[1])
        weighted = self.rates[:, None, None] * self.blocks
        if not weighted.any():
            return 0.0

        def apply(x: np.ndarray) -> Any:
            return (weighted @ x.reshape(identity.shape) @ self.blocks).sum(0).ravel()

        operator = LinearOperator((identity.size,) * 2, apply, dtype=float)
        return eigsh(operator, 1, which="LA", v0=identity.ravel(), tol=1e-12)[0][0]

    def _mean(self) -> Any:
        return (self.rates[:, None, None] * self.blocks).sum(0)

    def _squares(self) -> Any:
        """Return Σ_k rate_k C_k ⊗ C_k."""
        sizes, groups, _ = self.blocks.shape
        flat = self.blocks.reshape(sizes, groups**2)
        products = ((flat.T * self.rates) @ flat).reshape((groups,) * 4)
        return products.swapaxes(1, 2).reshape(groups**2, groups**2)


def _by_modulus(matrix: Any) -> Array:
    values = _eigenvalues(matrix)
    return stored(values[array_module(values).argsort(-abs(values))])


def _root(value: Any) -> Array:
    """Return the square root, with a derivative of 0 rather than NaN at 0."""
    zero = value <= 0
    return stored((value + zero) ** 0.5 * ~zero)


def largest_eigenvalue(matrix: Any) -> Any:
    """Return the largest eigenvalue of a symmetric matrix, or 0 if the matrix is empty."""
    return _eigenvalues(matrix)[-1] if matrix.size else np.float64(0)


def _eigenvalues(matrix: Any) -> Any:
    """Return a symmetric matrix's eigenvalues, in increasing order.

    Equal groups repeat eigenvalues. The derivatives of `eigvalsh` would then favour an arbitrary
    copy, and its second derivatives divide by 0. Here each copy has those of the copies' mean.
    """
    return np.linalg.eigvalsh(matrix) if array_module(matrix) is np else _eigenpairs(matrix)[0]


@jax.custom_jvp
def _eigenpairs(matrix: Array) -> tuple[Array, Array]:
    """Return the eigenvalues, and eigenvectors whose derivatives leave their own eigenspace."""
    values, vectors = jnp.linalg.eigh(matrix)
    return values, vectors


@_eigenpairs.defjvp
def _eigenpairs_jvp(primals: tuple[Array], tangents: tuple[Array]) -> tuple[Any, Any]:
    values, vectors = _eigenpairs(*primals)
    copies, change = _copies(values), vectors.T @ tangents[0] @ vectors
    turn = jnp.where(copies, 0, change / jnp.where(copies, 1, values - values[:, None]))
    slopes = jnp.where(copies, jnp.diag(change), 0).sum(1) / copies.sum(1, dtype=values.dtype)
    return (values, vectors), (slopes, vectors @ turn)


def _copies(values: Array) -> Array:
    """Return, for each pair of eigenvalues, whether they are equal up to rounding."""
    return abs(values[:, None] - values) <= rounding() * abs(values).max(initial=0)
