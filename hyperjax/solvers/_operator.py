"""Matrices that are applied and not stored."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.tree_util import Partial
from jaxtyping import Array, ArrayLike, Bool, Float, Int
lazy import scipy.sparse as sp

from hyperjax._utilities import (
    array_module,
    check_positions,
    default_float,
    frozen,
    is_traced,
    on_host,
    placed,
    refuse_tracers,
    scalar,
)

MOST_DENSE_ROWS = 2000
"""Up to this size, a matrix that the Krylov method fails on is solved whole, in half a minute."""


class Entries(NamedTuple):
    """A matrix on the host."""

    matrix: Any  # a SciPy CSR array in float64, with no zeros stored
    rounding: float  # the relative error of its entries

    @classmethod
    def of(cls, given: Any) -> Entries:
        """Take a NumPy array or a SciPy sparse matrix, in the precision that it has."""
        matrix = sp.csr_array(given, dtype=float, copy=True)
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
        return cls(matrix, float(np.finfo(given.dtype).eps) if given.dtype.kind == "f" else 0)


class Layout(NamedTuple):
    """How a vector is padded: its entries fill the top left corner of a grid, row by row."""

    used: tuple[int, int]  # the shape of that corner
    room: tuple[int, int]  # the shape of the grid

    @classmethod
    def of(cls, length: int, capacity: int, rows: int = 1) -> Layout:
        return cls((rows, length), (rows, capacity))

    @property
    def corner(self) -> tuple[Array, ...]:
        """The numbers of rows and columns in use, as scalars on the device."""
        return tuple(scalar(count, np.int32) for count in self.used)

    def pad(self, vectors: Any) -> Any:
        batch = vectors.shape[:-1]
        ends = [(0, 0)] * len(batch) + [(0, b - a) for a, b in zip(*self, strict=True)]
        grid = array_module(vectors).pad(vectors.reshape(*batch, *self.used), ends)
        return grid.reshape(*batch, self.room[0] * self.room[1])

    def trim(self, vectors: Any) -> Any:
        batch, (rows, columns) = vectors.shape[:-1], self.used
        grid = (vectors if is_traced(vectors) else on_host(vectors)).reshape(*batch, *self.room)
        return grid[..., :rows, :columns].reshape(*batch, rows * columns)


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Padded:
    """An operator as compiled code takes it. Operators of about one size look alike to `jit`."""

    product: Partial  # maps a grid to a grid, and keeps the padding at 0
    rows: Int[Array, ""]  # how many rows of the grid are in use
    columns: Int[Array, "..."]  # how many columns are: one number, or one for each row
    room: tuple[int, int] = field(metadata={"static": True})

    @classmethod
    def of(cls, product: Partial, layout: Layout) -> Padded:
        check_positions(layout.room[0] * layout.room[1], "operator's rows")
        rows, columns = layout.corner
        return cls(product, rows, columns, layout.room)

    def __call__(self, x: Float[Array, " capacity"]) -> Float[Array, " capacity"]:
        return self.product(x.reshape(self.room)).ravel()

    @property
    def capacity(self) -> int:
        return self.room[0] * self.room[1]

    @property
    def work(self) -> int:
        """About how many array entries a product reads."""
        return sum(leaf.size for leaf in jax.tree.leaves(self))

    @property
    def size(self) -> Int[Array, ""]:
        return self.columns.sum(dtype=np.int32) if self.columns.ndim else self.rows * self.columns

    @property
    def support(self) -> Bool[Array, " capacity"]:
        """Which entries of a padded vector are not padding."""
        rows, columns = jnp.indices(self.room, np.int32, sparse=True)
        return ((rows < self.rows) & (columns < self.columns)).ravel()


class Operator:
    """A real square matrix that is applied, as `operator @ v`, and not stored. It is a pytree.

    `v` is a vector, or a matrix with one vector a column. The product is differentiable in `v` and
    in the operator's parameters. `eigs` and `eigsh` take any operator.
    """

    __array_ufunc__ = None  # so NumPy does not take it for an array of one object

    @property
    def shape(self) -> tuple[int, int]:
        return (self._size,) * 2

    @property
    def T(self) -> Operator:
        """The transpose."""
        return self if self._symmetric else Transposed(self)

    def __matmul__(self, v: ArrayLike) -> Array:
        return self._on_columns(v, Partial(Padded.__call__, self._padded()), self._layout)

    def to_scipy(self) -> sp.csr_array:
        """The matrix itself, in float64. It can be far larger than the network."""
        refuse_tracers(self)
        matrix = sp.csr_array(self._assemble())
        matrix.eliminate_zeros()
        matrix.sort_indices()
        return matrix

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._size:,} × {self._size:,}{self._details})"

    def _on_columns(self, v: Any, linear: Partial, results: Layout) -> Array:
        """Apply a real linear map on padded vectors to a vector, or to each column of a matrix."""
        vectors = array_module(v).asarray(v)
        if vectors.dtype.kind not in "biufc":
            raise TypeError(f"expected numbers, but got values of type {vectors.dtype}")
        if vectors.ndim not in (1, 2) or len(vectors) != self._size:
            raise ValueError(
                f"expected a vector of length {self._size:,}, or a matrix with such columns, "
                f"but got shape {vectors.shape}"
            )
        dtype = np.result_type(default_float(), 1j if vectors.dtype.kind == "c" else 1.0)
        rows = self._layout.pad(vectors.T.astype(dtype, copy=False))
        return placed(results.trim(on_rows(linear, rows)).T)

    def _padded(self) -> Padded:
        return Padded.of(self._product(), self._layout)

    @property
    def _size(self) -> int:
        return self._layout.used[0] * self._layout.used[1]

    @property
    def _details(self) -> str:
        return ""

    @property
    def _symmetric(self) -> bool | None:
        """Whether the matrix is symmetric, or None if that is not known."""
        return None

    @property
    def _disc(self) -> bool:
        """Whether all but a few eigenvalues fill a disc, where a long Krylov basis is no help."""
        return False

    @property
    def _layout(self) -> Layout:
        raise NotImplementedError

    def _product(self) -> Partial:
        raise NotImplementedError

    def _assemble(self) -> sp.sparray:
        raise NotImplementedError

    def _entries(self) -> Entries | None:
        """Return the matrix, or None if it is too large, or if the products are not a matrix's."""
        if self._size > MOST_DENSE_ROWS:
            return None
        product = Partial(Padded.__call__, frozen(self._padded()))
        trial = np.random.default_rng(0).normal(size=self._size)
        columns = np.column_stack([trial, np.eye(self._size)])
        image, matrix = np.split(on_host(self._on_columns(columns, product, self._layout)), [1], 1)
        with np.errstate(invalid="ignore"):
            misfit = np.max(abs(matrix @ trial - image[:, 0])) - 1e-4 * np.max(
                abs(matrix) @ abs(trial)
            )
        return Entries.of(matrix) if misfit <= 0 else None

    @property
    def _may_be_acyclic(self) -> bool:
        """Whether `_entries` is cheap, and may well fall apart into small strong components."""
        return False

    def _check_spectrum(self) -> None:
        """Raise if the operator can be applied, but its eigenvalues would mislead."""


@jax.tree_util.register_dataclass
@dataclass(frozen=True, eq=False, repr=False)
class Transposed(Operator):
    operator: Operator

    @property
    def T(self) -> Operator:
        return self.operator

    @property
    def _symmetric(self) -> bool | None:
        return self.operator._symmetric

    @property
    def _disc(self) -> bool:
        return self.operator._disc

    @property
    def _layout(self) -> Layout:
        return self.operator._layout

    def _product(self) -> Partial:
        return Partial(_transposed, self.operator._padded())

    def _assemble(self) -> sp.sparray:
        return self.operator._assemble().T

    def _entries(self) -> Entries | None:
        entries = self.operator._entries()
        return entries and entries._replace(matrix=entries.matrix.T.tocsr())

    @property
    def _may_be_acyclic(self) -> bool:
        return self.operator._may_be_acyclic

    def _check_spectrum(self) -> None:
        self.operator._check_spectrum()


def _transposed(matrix: Padded, grid: Array) -> Array:
    product = jax.vjp(matrix, jnp.zeros(grid.size, grid.dtype))[1](grid.ravel())[0]
    return jnp.where(matrix.support, product, 0).reshape(grid.shape)


@jax.jit
def on_rows(linear: Partial, rows: Array) -> Array:
    """Apply a real linear map to each real or complex vector along the last axis."""
    each = jnp.vectorize(linear, signature="(n)->(m)")
    if not jnp.iscomplexobj(rows):
        return each(rows)
    return jax.lax.complex(*each(jnp.stack([rows.real, rows.imag])))
