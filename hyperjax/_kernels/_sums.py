"""The gather and reduce kernels that every method shares.

Each carries values across the incidences, from a `source` side to a `target` side. From nodes to
edges that is the product with Hᵀ, and from edges to nodes the product with H. On `Sharded` tables,
each device runs the same kernel on its own block, and on a `HostTable` SciPy does the work.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array

from hyperjax._kernels._devices._across import Over, combined
from hyperjax._kernels._devices._mesh import Sharded
from hyperjax._kernels._host import HostTable
from hyperjax._kernels._tables import NeighbourTable
from hyperjax._utilities import (
    UNCHECKED,
    batch_in_front,
    fold_rows,
    frozen,
    instantiate_zeros,
    primitive,
)

LARGEST_EXPONENT = 40.0  # only absent terms reach it; it keeps their product with 0 finite


def incident_sum(
    values: Any, source: NeighbourTable, target: NeighbourTable, shifts: Sequence[Any] = ()
) -> Any:
    """Return, for each target j, the sum of values[..., i] over its sources i.

    With `shifts` (a, b), which count as constants, each term is multiplied by exp(a[i] + b[j]).
    """
    if isinstance(target, HostTable):
        return target.sum(values, shifts)
    shifts = frozen(tuple(shifts))
    if isinstance(target, Sharded):
        both = tuple(map(Over, shifts, (source, target)))
        return combined(target, incident_sum, Over(values, source), source, target, both)
    leaves, tree = jax.tree.flatten((values, shifts, source, target))
    return _bind_sum(*leaves, tree=tree)


def incident_max(
    values: Any, source: NeighbourTable, target: NeighbourTable, initial: float
) -> Any:
    """Return, for each target, the largest of its sources' values and `initial`."""
    if isinstance(target, HostTable):
        return target.max(values, initial)
    if isinstance(target, Sharded):
        given = Over(values, source), source, target
        return combined(target, incident_max, *given, combine=jnp.max, initial=initial)
    values = blank(values, source, initial)
    maxima, chunks = (gather(values, table).max(-2, initial=initial) for table in target[:2])
    return maxima.at[..., target.owner].max(chunks, **UNCHECKED)


def incident_excess(
    weights: Array, values: Array, own: Array, source: NeighbourTable, target: NeighbourTable
) -> Array:
    """Return, for each target j, Σ weights[i] (values[i] − own[j]), subtracted term by term."""
    if isinstance(target, Sharded):
        vectors = Over(weights, source), Over(values, source), Over(own, target)
        return combined(target, incident_excess, *vectors, source, target)
    weights, values = blank(weights, source, 0), blank(values, source, 0)
    sums, chunks = (
        jnp.sum(gather(weights, table) * (gather(values, table) - each), -2)
        for table, each in _beside_tables(own, target)
    )
    return add_chunks(sums, chunks, target)


def scatter_max(initial: Any, positions: Any, values: Any) -> Any:
    """Return `initial`, with each entry raised to the largest of the values sent to it."""
    if not isinstance(values, np.ndarray):
        return jnp.asarray(initial).at[positions].max(values, **UNCHECKED)
    np.maximum.at(maxima := initial.copy(), positions, values)
    return maxima


def gather(values: Any, index: Any) -> Any:
    """Return values[..., index], for positions that are known to be in range."""
    if isinstance(values, np.ndarray):
        return values.take(index, -1)
    return values.at[..., index].get(**UNCHECKED)


def blank(values: Array, side: NeighbourTable, fill: float) -> Array:
    """Fill the entries that the unused places of a table point to.

    This is a fence too. On a CPU, XLA fuses whatever computes the values into the next gather,
    and so repeats it for every incidence, but it does not fuse across a scatter.
    """
    return values.at[..., side.blanks].set(fill, unique_indices=True, **UNCHECKED)


def _beside_tables(own: Array, target: NeighbourTable) -> list[tuple[Array, Array]]:
    """Pair each of the target's two tables with a row that has its columns' entries of `own`."""
    of_chunks = gather(own, target.owner)
    return [(target.head, own[..., None, :]), (target.chunks, of_chunks[..., None, :])]


def _sum(
    values: Array, shifts: Sequence[Array], source: NeighbourTable, target: NeighbourTable
) -> Array:
    # Where a user's jit closes over a hypergraph, XLA would spend seconds folding its constants.
    source, target = lax.optimization_barrier((source, target))
    values = blank(values, source, 0)
    if shifts:
        before = blank(shifts[0], source, 0)

        def total(table: Array, after: Array) -> Array:
            exponents = jnp.minimum(gather(before, table) + after, LARGEST_EXPONENT)
            return jnp.sum(gather(values, table) * jnp.exp(exponents), -2)

        sums, chunks = (total(*each) for each in _beside_tables(shifts[1], target))
    else:
        # Written out row by row, the sum is one loop, with no table of terms in between.
        sums, chunks = (fold_rows(gather(values, row) for row in table) for table in target[:2])
    return add_chunks(sums, chunks, target)


def add_chunks(sums: Array, chunks: Array, target: NeighbourTable) -> Array:
    """Return each target's total, from the sums over the columns of its two tables."""
    sums = sums.at[..., target.slot].add(chunks, **UNCHECKED)

    # One more scatter adds the spare slots to their owners, and empties them.
    spare = sums[..., target.capacity - len(target.spare_owner) // 2 :]
    return sums.at[..., target.spare_owner].add(jnp.concatenate([spare, -spare], -1), **UNCHECKED)


# `_sum` is linear in the values, and its transpose is `_sum` with the sides exchanged. As a
# primitive it stays that under differentiation, with the same speed and the same accuracy on hubs.
def _flat_sum(*leaves: Array, tree: Any) -> Array:
    return _sum(*tree.unflatten(leaves))


def _shape(*leaves: Any, tree: Any) -> Any:
    values, _, _, target = tree.unflatten(leaves)
    return values.update(shape=(*values.shape[:-1], target.capacity), weak_type=False)


def _jvp(leaves: Sequence[Array], tangents: Sequence[Any], tree: Any) -> tuple[Array, Array]:
    tangent = instantiate_zeros(tangents[0])
    return _bind_sum(*leaves, tree=tree), _bind_sum(tangent, *leaves[1:], tree=tree)


def _transpose(cotangent: Any, *leaves: Any, tree: Any) -> list[Array | None]:
    _, shifts, source, target = tree.unflatten(leaves)
    transposed = incident_sum(instantiate_zeros(cotangent), target, source, shifts[::-1])
    return [transposed, *[None] * (len(leaves) - 1)]


def _batch(leaves: Sequence[Array], axes: Sequence[int | None], tree: Any) -> tuple[Array, int]:
    floats = 1 + len(tree.unflatten(leaves)[1])
    if any(axis is not None for axis in axes[floats:]):
        return jax.vmap(partial(_flat_sum, tree=tree), tuple(axes))(*leaves), 0
    pairs = list(zip(leaves, axes, strict=True))
    size = next(leaf.shape[axis] for leaf, axis in pairs if axis is not None)
    stacked = [batch_in_front(leaf, axis, size) for leaf, axis in pairs[:floats]]
    return _bind_sum(*stacked, *leaves[floats:], tree=tree), 0


_bind_sum = primitive(
    "incident_sum",
    compiled=_flat_sum,
    eager=jax.jit(_flat_sum, static_argnames="tree"),
    shape=_shape,
    batch=_batch,
    jvp=_jvp,
    transpose=_transpose,
)
