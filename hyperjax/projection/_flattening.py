"""What every flattening offers."""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import jax
import jax.numpy as jnp
import scipy.sparse as sp
from jaxtyping import Array, ArrayLike

from hyperjax._arrays import array_module, default_float, pad, placed, refuse_tracers, trim
from hyperjax.networks._reach import Arcs
from hyperjax.networks._weights import unit
from hyperjax.projection._form import Form


@dataclass(frozen=True, eq=False, repr=False)
class Flattening:
    """A square matrix that is applied, as `operator @ v`, and not stored. It is a pytree.

    `v` is a vector, or a matrix with one vector a column. The product is differentiable in `v`, in
    the network's weights and in the flattening's own parameter. With directed links, entry [i, j]
    is the weight from j to i, so the product gives what each node receives.

    Attributes:
        network: The hypergraph or the multiplex.
    """

    network: Any

    __array_ufunc__ = None  # so NumPy does not take it for an array of one object
    _also_scores: ClassVar[Literal["edges", "layers"] | None] = None

    @property
    def shape(self) -> tuple[int, int]:
        return (self._size,) * 2

    def __matmul__(self, v: ArrayLike) -> Array:
        vectors = array_module(v).asarray(v)
        if vectors.dtype.kind not in "biuf":
            raise TypeError(f"expected real numbers, but got values of type {vectors.dtype}")
        if vectors.ndim not in (1, 2) or len(vectors) != self._size:
            raise ValueError(
                f"expected a vector of length {self._size:,}, or a matrix with such columns, "
                f"but got shape {vectors.shape}"
            )
        products = self._apply(vectors.T.astype(default_float()))
        return products if vectors.ndim == 1 else placed(array_module(products).asarray(products).T)

    def to_scipy(self) -> sp.csr_array:
        """The matrix itself, in float64. It can be far larger than the network."""
        refuse_tracers(self)
        matrix = sp.csr_array(self._assemble())
        matrix.eliminate_zeros()
        matrix.sort_indices()
        return matrix

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._size:,} × {self._size:,}, of {self.network!r})"

    @property
    def _size(self) -> int:
        return self.network.num_nodes

    def _apply(self, rows: Any) -> Array:
        """The product with each vector along the last axis."""
        form = self._form()
        return trim(_multiply(form, pad(rows, form.node_capacity)), self._size)

    def _assemble(self) -> sp.sparray:
        raise NotImplementedError

    def _form(self) -> Form:
        raise NotImplementedError

    def _within_components(self) -> tuple[Form, Arcs]:
        """If it is directed: its form without the links between strong components, and all arcs."""
        raise NotImplementedError

    def _check_nonzero(self) -> None:
        """Raise the reason why a solve found no eigenvalue above 0."""
        raise ValueError("no edge of weight above 0 has two members, so nothing can score")


@jax.jit
def _multiply(form: Form, rows: Array) -> Array:
    def product(x: Array) -> Array:
        return unit(form.extent) * form.multiply(x).vector

    return jnp.vectorize(product, signature="(n)->(n)")(rows)
