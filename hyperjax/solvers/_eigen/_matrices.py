"""Users' matrices and functions, as operators."""

import operator
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.tree_util import Partial
from jaxtyping import Array
lazy import scipy.sparse as sp

from hyperjax._utilities import (
    UNCHECKED,
    Staged,
    array_module,
    concrete,
    default_float,
    matmul,
    placed,
    stage,
)
from hyperjax.solvers._operator import Entries, Layout, Operator


def as_operator(given: Any, size: int | None) -> Operator:
    """Check whatever `eigs` was given as its matrix, and return it as an operator."""
    if isinstance(given, Operator):
        given._check_spectrum()
        return given
    if sp.issparse(given):
        entries = sp.coo_array(given)
        values = _real(entries.data, _side(given.shape))
        positions = (placed(index.astype(np.int32)) for index in entries.coords)
        return _Given(Partial(_sparse, values, *positions), given.shape[0], entries)
    if isinstance(given, list | tuple) or hasattr(given, "__array__"):
        matrix = array_module(given).asarray(given)
        return _Given(Partial(matmul, _real(matrix, _side(matrix.shape))), len(matrix), matrix)
    if hasattr(given, "shape"):
        return _from_function(Partial(operator.matmul, given), _side(given.shape))
    if not callable(given):
        raise TypeError(f"expected a matrix, an operator or a function, but got {given!r}")
    if not (isinstance(size, Integral) and size >= 1):
        raise ValueError(f"a function needs `size`, the length of its vectors, but that is {size}")
    return _from_function(given, int(size))


@dataclass(frozen=True, eq=False, repr=False)
class _Given(Operator):
    multiply: Partial  # takes a vector of this length, without padding
    length: int
    stored: Any = None  # the array or the sparse matrix, in the precision that it was given in

    @property
    def _layout(self) -> Layout:
        return Layout.of(self.length, self.length)

    def _product(self) -> Partial:
        return Partial(_on_one_row, self.multiply)

    def _entries(self) -> Entries | None:
        if self.stored is None:
            return super()._entries()
        return Entries.of(self.stored if sp.issparse(self.stored) else concrete(self.stored))

    @property
    def _may_be_acyclic(self) -> bool:
        return sp.issparse(self.stored)


def _side(shape: tuple[int, ...]) -> int:
    if len(shape) != 2 or shape[0] != shape[1] or shape[0] == 0:
        raise ValueError(f"expected a square matrix, but got shape {shape}")
    return shape[0]


def _real(values: Any, size: int) -> Array:
    if values.dtype.kind not in "biuf":
        raise TypeError(f"the matrix must be real, but has values of type {values.dtype}")
    with np.errstate(over="ignore"):
        values = values.astype(default_float())
    if (known := concrete(values)) is not None and not np.isfinite(known).all():
        raise ValueError(f"the {size:,} × {size:,} matrix has NaN or infinity in {values.dtype}")
    return placed(values)


def _from_function(function: Any, size: int) -> Operator:
    def checked(x: Array, function: Any) -> Array:
        image = jnp.asarray(function(x))
        if image.shape != x.shape or jnp.iscomplexobj(image):
            raise ValueError(
                f"the product with a vector of length {size:,} must be a real vector of that "
                f"length, but has shape {image.shape} and type {image.dtype}"
            )
        return image.astype(x.dtype)

    example = jax.ShapeDtypeStruct((size,), default_float())
    try:
        staged = stage(checked, example, extra=(function,))
    except jax.errors.TracerArrayConversionError as error:
        raise TypeError(
            "the product must be written in JAX, but it converts its vector to NumPy: use "
            "jax.numpy, or pass an array or a sparse matrix"
        ) from error
    return _Given(Partial(Staged.__call__, staged), size)


def _sparse(values: Array, rows: Array, columns: Array, x: Array) -> Array:
    terms = values * x.at[columns].get(**UNCHECKED)
    return jnp.zeros_like(x).at[rows].add(terms, **UNCHECKED)


def _on_one_row(multiply: Partial, grid: Array) -> Array:
    return multiply(grid[0])[None]
