"""The nonbacktracking operators B and J, in their full or reduced form."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import jax
import numpy as np
import scipy.sparse as sp
from jax.tree_util import Partial
from jaxtyping import Array, ArrayLike, Float
lazy from scipy.sparse.csgraph import connected_components

from hyperjax._kernels import require_one_process
from hyperjax._utilities import (
    array_module,
    concrete,
    default_float,
    frozen,
    on_host,
    pad,
    placed,
    refuse_tracers,
)
from hyperjax.networks import BySize, Hypergraph
from hyperjax.nonbacktracking._edge_classes import EdgeClasses, bulk_radius, for_each_row
from hyperjax.nonbacktracking._full import Full
from hyperjax.nonbacktracking._reduced import Reduced
from hyperjax.solvers import Entries, Layout, Operator

_MOST_ENTRIES = 30_000_000  # that the eigensolver may assemble
_FEW_CYCLES = 50


def operator(
    h: Hypergraph, reduced: bool | None = None, *, size: int | None = None
) -> Nonbacktracking:
    """The nonbacktracking matrix B (Chodrow, Eikmeier and Haddock, 2023), or its reduced form B′.

    B[(e, i), (f, j)] counts the copies of an edge f, other than e itself, that hold both i and
    j ≠ i. B′ has the same eigenvalues, apart from the uninformative 0, 1 and 1 − k for each size k.

    Args:
        h: Its weights may be traced. Its structure may not: pass the operator into `jit` instead.
        reduced: Whether to give B′. By default it does if that is smaller, unless some 1 − k would
            then lie outside the bulk.
        size: For B_k, which steps only along edges of this size.

    >>> import hyperjax as hj
    >>> k4 = hj.Hypergraph.from_edges([[i, j] for i in range(4) for j in range(i)])
    >>> op = hj.nonbacktracking.operator(k4)
    >>> op
    Nonbacktracking(8 × 8, reduced, 4 nodes)
    >>> print(hj.solvers.eigs(op, k=1).values.real.round(3))
    [2.]
    """
    classes = EdgeClasses.by_size(h)
    if size is not None and size not in classes.sizes:
        raise ValueError(f"size must be one of {classes.sizes.tolist()}, but is {size!r}")
    chosen = np.ones(len(classes.sizes)) if size is None else classes.sizes == size
    return Nonbacktracking.of(h, classes, chosen, reduced)


def bp_operator(
    h: Hypergraph, blocks: Mapping[int, ArrayLike], reduced: bool | None = None
) -> Nonbacktracking:
    """J = Σ_k C_k ⊗ B_k, the Jacobian of belief propagation, or its reduced form J′.

    `blocks` has the ℓ × ℓ matrix C_k, or a number, for each size from 2 up, as a blockmodel's
    `blocks()` does. The operator is differentiable in them. `reduced` is as in `operator`.

    >>> import hyperjax as hj
    >>> h = hj.Hypergraph.from_edges([[0, 1], [1, 2, 3]])
    >>> hj.nonbacktracking.bp_operator(h, {2: [[1, -1], [-1, 1]], 3: [[0, 0], [0, 0]]})
    Nonbacktracking(10 × 10, full, 4 nodes, 2 groups)
    """
    classes, stacked = EdgeClasses.by_size(h), BySize.of(blocks, "blocks")
    shape = stacked.stacked.shape[1:]
    if shape != () and not (len(shape) == 2 and shape[0] == shape[1] > 0):
        raise ValueError(f"each block must be a square matrix or a number, but has shape {shape}")
    return Nonbacktracking.of(h, classes, stacked.select(classes.sizes, "blocks"), reduced)


@jax.tree_util.register_dataclass
@dataclass(frozen=True, eq=False, repr=False)
class Nonbacktracking(Operator):
    """B, B′, J or J′. A product costs time in proportion to the incidences.

    A vector of the full form has an entry for each incidence: edge by edge, with the members in the
    order of `node_names`. One of the reduced form has a and then b, each with an entry for every
    node of every size that it has edges of, size by size. With ℓ groups, each of those runs is
    repeated ℓ times.
    """

    form: Full | Reduced
    weighed: Any  # the weights, as the form's products take them
    edge_weights: Float[Array, " edges"]
    blocks: Float[Array, "groups groups classes"]  # padded, and 0 for class 0, which is none
    classes: EdgeClasses = field(metadata={"static": True})
    grouped: bool = field(metadata={"static": True})  # whether the C_k are matrices

    @classmethod
    def of(
        cls, h: Hypergraph, classes: EdgeClasses, blocks: Any, reduced: bool | None
    ) -> Nonbacktracking:
        """Build the operator from `blocks`, which has a number or a matrix for each class."""
        if reduced is None:
            reduced = _favours_reduced(h, classes, blocks)
        build = Reduced.of if reduced else Full.of
        # The cache keeps `classes` alive, so that no other object can take its id.
        key = f"{build.__qualname__} {id(classes)}"
        form = h._of_structure(key, lambda: (build(classes), classes))[0]
        weighed = h._of_weights(key, lambda: form.weigh(h._valid_edge_weights()))
        return cls(form, weighed, h.edge_weights, _padded_blocks(blocks), classes, blocks.ndim == 3)

    @property
    def reduced(self) -> bool:
        return isinstance(self.form, Reduced)

    @property
    def bulk_radius(self) -> float:
        """The radius of the disc of uninformative eigenvalues, estimated from the degrees.

        It is right if edges form independently. Dense cores, as in real data, reach beyond it.
        """
        weights, blocks = self._on_host()
        stacked = blocks.transpose(2, 0, 1)[1 : len(self.classes.sizes) + 1]
        return bulk_radius(self.classes.branching(weights), stacked)

    def embed(self, vectors: ArrayLike) -> Array:
        """What each node receives from a vector, or from each column of a matrix.

        The nodes are on the first axis, then any columns, and last the groups, if the C_k are
        matrices. An uninformative eigenvector gives 0.
        """
        groups, num_nodes = len(self.blocks), self.classes.matrix.shape[0]
        layout = Layout.of(num_nodes, self.form.nodes.groups.capacity, groups)
        flat = self._on_columns(vectors, Partial(_embed, *self._arguments), layout)
        xp = array_module(flat)
        by_group = xp.asarray(flat).reshape(groups, num_nodes, *flat.shape[1:])
        return placed(xp.moveaxis(by_group, 0, -1) if self.grouped else by_group[0])

    @property
    def _details(self) -> str:
        groups = f", {len(self.blocks)} groups" * self.grouped
        form = "reduced" if self.reduced else "full"
        return f", {form}, {self.classes.matrix.shape[0]:,} nodes{groups}"

    @property
    def _symmetric(self) -> bool:
        return False

    @property
    def _disc(self) -> bool:
        return True

    @property
    def _layout(self) -> Any:
        return self.form.layout(self.classes, len(self.blocks))

    @property
    def _arguments(self) -> tuple[Any, ...]:
        return self.form, self.weighed, self.blocks

    def _product(self) -> Partial:
        return Partial(type(self.form).multiply, *self._arguments)

    def _assemble(self) -> sp.sparray:
        require_one_process(self.classes.devices)
        return self.form.assemble(self.classes, *self._on_host())

    def _entries(self) -> Entries | None:
        if self.classes.devices is not None or self._num_entries > _MOST_ENTRIES:
            return super()._entries()
        return Entries.of(frozen(self).to_scipy())

    @property
    def _may_be_acyclic(self) -> bool:
        if self.classes.devices is not None:
            return False
        matrix, weights = self.classes.matrix, on_host(frozen(self.edge_weights))
        # The independent cycles number the incidences and components, less the nodes and edges.
        excess = np.sum(np.diff(matrix.indptr)[weights != 0] - 1) - matrix.shape[0]
        if excess >= _FEW_CYCLES:
            return False
        present = matrix[:, weights != 0]
        bipartite = sp.block_array([[None, present], [present.T, None]])
        return excess + connected_components(bipartite, directed=False)[0] <= _FEW_CYCLES

    @property
    def _num_entries(self) -> float:
        """A bound on the entries of any matrix that `_assemble` forms."""
        matrix = self.classes.matrix
        sizes, degrees = np.diff(matrix.indptr), np.bincount(matrix.indices).astype(float)
        return float(np.repeat(sizes, sizes) @ degrees[matrix.indices]) * len(self.blocks) ** 2

    def _on_host(self) -> tuple[np.ndarray, np.ndarray]:
        refuse_tracers(self)
        return np.asarray(self.edge_weights, float), np.asarray(self.blocks, float)


def _favours_reduced(h: Hypergraph, classes: EdgeClasses, blocks: Any) -> bool:
    """Whether the reduced form is smaller, and adds no eigenvalue outside the bulk.

    Weights and blocks that `jit` or `vmap` hides are taken to be 1.
    """
    if not classes.reduces:
        return False
    weights, known = concrete(h._valid_edge_weights()), concrete(blocks)
    weights = np.ones(h.num_edges) if weights is None else weights
    known = np.ones(len(blocks)) if known is None else known.astype(float)
    branching = h._of_weights("branching", lambda: classes.branching(weights))
    return classes.adds_no_outlier(branching, known if known.ndim == 3 else known[:, None, None])


def _padded_blocks(blocks: Any) -> Array:
    """Move the classes to the last axis, after a class of zeros, and pad that axis."""
    xp = array_module(blocks)
    matrices = xp.moveaxis(blocks, 0, -1) if blocks.ndim == 3 else blocks[None, None]
    shifted = xp.pad(matrices, [(0, 0), (0, 0), (1, 0)])
    return pad(shifted, max(32, 1 << len(blocks).bit_length()), default_float())


def _embed(form: Full | Reduced, weighed: Any, blocks: Array, v: Array) -> Array:
    return for_each_row(lambda row: (form.embed(weighed, row, v),), blocks).ravel()
