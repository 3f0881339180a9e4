"""The kernel for links: a sparse tensor, contracted with a vector on all its axes but one."""

import operator
from collections.abc import Sequence
from functools import partial, reduce
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float

from hyperjax._kernels._devices._across import Held, across, combined
from hyperjax._kernels._host import HostTensor
from hyperjax._kernels._links import (
    LAYERS,
    SOURCES,
    TARGETS,
    Axes,
    Axis,
    Tables,
    devices_of,
    link_capacity,
)
from hyperjax._kernels._sums import add_chunks, blank, gather
from hyperjax._kernels._tables import NeighbourTable
from hyperjax._utilities import (
    SymbolicZero,
    batch_in_front,
    fold_rows,
    instantiate_zeros,
    is_undefined_primal,
    primitive,
    resize,
)

Vectors = Sequence[Array | None]


class Tensor(NamedTuple):
    """Weighted links, laid out for sums onto each axis."""

    axes: Axes
    weights: tuple[Any, ...]  # `Tables` for each axis that has any

    @classmethod
    def of(cls, axes: Axes, weights: Float[Array, " links"]) -> Tensor:
        """Lay the weights out. That takes about as long as two sums, so do it once for a solve."""
        if devices := devices_of(axes):
            stacked = across(_own_weights, devices, Held(axes), Held(weights))
            return cls(axes, jax.tree.map(lambda table: lax.collapse(table, 0, 2), stacked))

        def tables(position: int, axis: Axis) -> Tables:
            head, chunks = gather(weights, axis.side.head.T), gather(weights, axis.side.chunks.T)
            if position == LAYERS and axes[SOURCES] is None:  # `along` will count a loop twice
                pairs = zip((head, chunks), *axis.others, strict=True)
                head, chunks = (jnp.where(i == j, table / 2, table) for table, i, j in pairs)
            return head, chunks

        opaque = lax.optimization_barrier(axes)
        return cls(axes, tuple(axis and tables(k, axis) for k, axis in enumerate(opaque)))

    @property
    def directed(self) -> bool:
        return self.axes[SOURCES] is not None

    def side(self, position: int) -> NeighbourTable:
        axis = self.axes[position] or self.axes[TARGETS]
        assert axis is not None
        return axis.side

    def capacity(self, position: int) -> int:
        """Return the length of a vector on one axis."""
        return self.side(position).capacity

    def along(self, position: int) -> tuple[Axis, Tables]:
        """Return the tables that sum onto one axis, with each link each way, and their weights."""
        stored = position if self.axes[position] else TARGETS
        axis, weights = self.axes[stored], self.weights[stored]
        assert axis is not None
        if position == LAYERS and self.axes[SOURCES] is None:
            targets, sources = axis.others
            others = _beside(targets, sources), _beside(sources, targets)
            return axis._replace(others=others), _beside(weights, weights)
        return axis, weights


def _own_weights(axes: Axes, weights: Array) -> tuple[Any, ...]:
    return Tensor.of(axes, resize(weights, link_capacity(len(weights)))).weights


def _beside(left: Tables, right: Tables) -> Tables:
    return jnp.append(left[0], right[0], -1), jnp.append(left[1], right[1], -1)


def without(vectors: Vectors, position: int) -> list[Array | None]:
    return [vector for k, vector in enumerate(vectors) if k != position]


def link_sum(tensor: Tensor, vectors: Vectors, onto: int) -> Any:
    """Return, for each entry of the axis `onto`, Σ over its links of weight × vectors' entries.

    There is a vector for each axis. None stands for all ones, and the one at `onto` is ignored.
    """
    if isinstance(tensor, HostTensor):
        return tensor.sum(vectors, onto)
    vectors = tuple(None if k == onto else vector for k, vector in enumerate(vectors))
    if devices_of(tensor.axes):
        return combined(tensor.side(onto), link_sum, Held(tensor), vectors, onto=onto)
    leaves, tree = jax.tree.flatten((vectors, tensor.weights, tensor.axes))
    return _bind_sum(*leaves, tree=tree, onto=onto)


def primal_link_sum(tensor: Tensor, vectors: Vectors, onto: int) -> Any:
    """Return `link_sum` without its rules for derivatives, which allows a shortcut.

    If the targets and the sources have the same vector, an undirected link is read only once.
    """
    same = onto == LAYERS and vectors[TARGETS] is vectors[SOURCES] is not None
    if not same or tensor.directed or isinstance(tensor, HostTensor):
        return link_sum(tensor, vectors, onto)
    return _square_sum(tensor, vectors[TARGETS])


def _square_sum(tensor: Tensor, x: Any) -> Array:
    if devices_of(tensor.axes):
        return combined(tensor.side(LAYERS), _square_sum, Held(tensor), x)
    nodes, _, layers = tensor.axes
    return 2 * _sum(tensor._replace(axes=(nodes, nodes, layers)), (x, x, None), LAYERS)


def _sum(tensor: Tensor, vectors: Vectors, onto: int, by_rows: bool = True) -> Array:
    """Contract the tensor: by rows in one loop, or else by whole tables, which transpose faster."""
    vectors = [v if v is None else blank(v, tensor.side(k), 0) for k, v in enumerate(vectors)]
    (axis, weights), factors = tensor.along(onto), without(vectors, onto)

    def term(part: int, row: int | slice) -> Array:
        pairs = zip(factors, axis.others, strict=True)
        entries = [gather(v, tables[part][:, row]) for v, tables in pairs if v is not None]
        return reduce(operator.mul, entries, weights[part][..., row])

    sums, chunks = (
        fold_rows(term(part, row) for row in range(table.shape[-1]))
        if by_rows
        else term(part, slice(None)).sum(-1)
        for part, table in enumerate(weights)
    )
    return add_chunks(sums, chunks, axis.side)


# `_sum` is linear in each vector, and its transpose is `_sum` onto that vector's axis. As a
# primitive it stays that under differentiation, with the same speed and the same accuracy on hubs.
def _flat_sum(*leaves: Array, tree: Any, onto: int) -> Array:
    vectors, weights, axes = tree.unflatten(leaves)
    return _sum(Tensor(axes, weights), vectors, onto)


def _num_floats(tree: Any) -> int:
    vectors, weights, _ = tree.children()
    return vectors.num_leaves + weights.num_leaves


def _shape(*leaves: Any, tree: Any, onto: int) -> Any:
    vectors, weights, axes = tree.unflatten(leaves)
    head = weights[TARGETS][0]
    batch = jnp.broadcast_shapes(head.shape[:-2], *(v.shape[:-1] for v in vectors if v is not None))
    return head.update(shape=(*batch, Tensor(axes, weights).capacity(onto)), weak_type=False)


def _jvp(leaves: Sequence[Array], tangents: Sequence[Any], tree: Any, onto: int) -> Any:
    """Apply the product rule. All the tables of weights together are one factor."""
    count = tree.children()[0].num_leaves
    terms = []
    for start, stop in (*((k, k + 1) for k in range(count)), (count, _num_floats(tree))):
        if not all(isinstance(each, SymbolicZero) for each in tangents[start:stop]):
            moved = map(instantiate_zeros, tangents[start:stop])
            terms.append(_bind_sum(*leaves[:start], *moved, *leaves[stop:], tree=tree, onto=onto))
    return _bind_sum(*leaves, tree=tree, onto=onto), fold_rows(terms)


def _transpose(cotangent: Any, *leaves: Any, tree: Any, onto: int) -> list[Array | None]:
    cotangent = instantiate_zeros(cotangent)
    vectors, weights, axes = tree.unflatten(leaves)
    result: list[Array | None] = [None] * len(leaves)
    for k, vector in enumerate(vectors):
        if is_undefined_primal(vector):
            given = [*vectors[:onto], cotangent, *vectors[onto + 1 :]]
            sums = link_sum(Tensor(axes, weights), given, k)
            shared = [d for d, size in enumerate(vector.aval.shape) if size == 1]
            result[sum(v is not None for v in vectors[:k])] = sums.sum(shared, keepdims=True)
            return result

    own = onto if weights[onto] else TARGETS
    shapes = [getattr(table, "aval", table) for table in weights[own]]

    def of_weights(*tables: Array) -> Array:
        return _sum(Tensor(axes, (tables,) * len(axes)), vectors, onto, by_rows=False)

    first = len(jax.tree.leaves((vectors, [w and (0, 0) for w in weights[:own]])))
    result[first : first + 2] = jax.linear_transpose(of_weights, *shapes)(cotangent)
    return result


def _batch(leaves: Sequence[Array], dims: Sequence[int | None], tree: Any, onto: int) -> Any:
    floats = _num_floats(tree)
    if any(dim is not None for dim in dims[floats:]):
        return jax.vmap(partial(_flat_sum, tree=tree, onto=onto), tuple(dims))(*leaves), 0
    # What the batch shares keeps a length of 1, so the weights are not copied.
    stacked = [batch_in_front(*pair, 1) for pair in zip(leaves[:floats], dims, strict=False)]
    return _bind_sum(*stacked, *leaves[floats:], tree=tree, onto=onto), 0


_bind_sum = primitive(
    "link_sum",
    compiled=_flat_sum,
    eager=jax.jit(_flat_sum, static_argnames=("tree", "onto")),
    shape=_shape,
    batch=_batch,
    jvp=_jvp,
    transpose=_transpose,
)
