"""The gather and reduce kernels that every method shares.

Each carries values across the incidences, from a `source` side to a `target` side. From nodes to
edges that is the product with Hᵀ, and from edges to nodes the product with H. On `Sharded` sides,
each device runs the same kernel on its own block.
"""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir
from jaxtyping import Array, Float, Shaped

from hyperjax._kernels._devices._across import Over, combined
from hyperjax._kernels._devices._mesh import Sharded
from hyperjax._kernels._tables import NeighbourTable
from hyperjax._utilities import UNCHECKED, fold_rows

LARGEST_EXPONENT = 40.0  # only absent terms reach it; it keeps their product with 0 finite


def incident_sum(
    values: Float[Array, " s"],
    source: NeighbourTable,
    target: NeighbourTable,
    shifts: Sequence[Array] = (),
) -> Float[Array, " t"]:
    """For each target j, the sum of values[i] over its sources i.

    With `shifts` (a, b), which count as constants, each term is multiplied by exp(a[i] + b[j]).
    """
    shifts = lax.stop_gradient(tuple(shifts))
    if isinstance(target, Sharded):
        both = tuple(map(Over, shifts, (source, target)))
        return combined(target, incident_sum, Over(values, source), source, target, both)
    leaves, tree = jax.tree.flatten((values, shifts, source, target))
    return _sum_p.bind(*leaves, tree=tree)


def incident_max(
    values: Shaped[Array, " s"], source: NeighbourTable, target: NeighbourTable, initial: float
) -> Shaped[Array, " t"]:
    """For each target, the largest of its sources' values and `initial`."""
    if isinstance(target, Sharded):
        given = Over(values, source), source, target
        return combined(target, incident_max, *given, combine=jnp.max, initial=initial)
    values = blank(values, source, initial)
    maxima, chunks = (
        _scan_rows(lambda top, row: jnp.maximum(top, gather(values, row)), initial, values, table)
        for table in (target.head, target.chunks)
    )
    return maxima.at[target.owner].max(chunks, **UNCHECKED)


def incident_product(
    values: Float[Array, " s"],
    source: NeighbourTable,
    target: NeighbourTable,
    initial: Float[Array, " t"],
) -> Float[Array, " t"]:
    """For each target, `initial` times its sources' values. It has no derivatives."""
    if isinstance(target, Sharded):
        assert target.block is not None  # or `initial` would count once for each device
        given = Over(values, source), source, target, Over(initial, target)
        return combined(target, incident_product, *given)
    values = blank(values, source, 1)
    head, chunks = ([gather(values, row) for row in table] for table in target[:2])
    products = reduce(lax.mul, head, initial)
    return products.at[target.owner].multiply(reduce(lax.mul, chunks), **UNCHECKED)


def incident_excess(
    weights: Float[Array, " s"],
    values: Array,
    own: Float[Array, " t"],
    source: NeighbourTable,
    target: NeighbourTable,
) -> Float[Array, " t"]:
    """For each target j, Σ weights[i] (values[i] − own[j]), subtracted term by term."""
    if isinstance(target, Sharded):
        vectors = Over(weights, source), Over(values, source), Over(own, target)
        return combined(target, incident_excess, *vectors, source, target)
    weights, values = blank(weights, source, 0), blank(values, source, 0)

    def add_row(own: Array, total: Array, row: Array) -> Array:
        return total + gather(weights, row) * (gather(values, row) - own)

    sums = _scan_rows(partial(add_row, own), 0, values, target.head)
    chunks = _scan_rows(partial(add_row, gather(own, target.owner)), 0, values, target.chunks)
    return add_chunks(sums, chunks, target)


def gather(values: Array, index: Array) -> Array:
    return values.at[..., index].get(**UNCHECKED)


def _scan_rows(
    combine: Callable[[Array, Array], Array], initial: float, like: Array, table: Array
) -> Array:
    """Over a table's rows. A few are written out, which runs faster. A loop compiles faster."""
    start = jnp.full((*like.shape[:-1], table.shape[1]), initial, like.dtype)
    if len(table) <= 4:
        return reduce(combine, list(table), start)
    return lax.scan(lambda total, row: (combine(total, row), None), start, table)[0]


def blank(values: Array, side: NeighbourTable, fill: float) -> Array:
    """Fill the entries that the unused places of a table point to.

    This is a fence too. On a CPU, XLA fuses whatever computes the values into the next gather,
    and so repeats it for every incidence, but it does not fuse across a scatter.
    """
    return values.at[..., side.blanks].set(fill, unique_indices=True, **UNCHECKED)


def _sum(
    values: Array, shifts: Sequence[Array], source: NeighbourTable, target: NeighbourTable
) -> Array:
    # Where a user's jit closes over a hypergraph, XLA would spend seconds folding its constants.
    source, target = lax.optimization_barrier((source, target))
    values = blank(values, source, 0)
    if shifts:
        before = blank(shifts[0], source, 0)

        def add_row(after: Array, total: Array, row: Array) -> Array:
            exponents = jnp.minimum(gather(before, row) + after, LARGEST_EXPONENT)
            return total + gather(values, row) * jnp.exp(exponents)

        sums = _scan_rows(partial(add_row, shifts[1]), 0, values, target.head)
        after = gather(shifts[1], target.owner)
        chunks = _scan_rows(partial(add_row, after), 0, values, target.chunks)
    else:
        # Written out row by row, the sum is one loop, with no table of terms in between.
        sums, chunks = (
            fold_rows([gather(values, row) for row in table])
            for table in (target.head, target.chunks)
        )
    return add_chunks(sums, chunks, target)


def add_chunks(sums: Array, chunks: Array, target: NeighbourTable) -> Array:
    """Each target's total, from the sums over the columns of its two tables."""
    sums = sums.at[..., target.slot].add(chunks, **UNCHECKED)

    # One more scatter adds the spare slots to their owners, and empties them.
    first_spare = target.capacity - len(target.spare_owner)
    spare = jnp.arange(first_spare, target.capacity, dtype=np.int32)
    moved = jnp.concatenate([sums[..., first_spare:], -sums[..., first_spare:]], -1)
    return sums.at[..., jnp.concatenate([target.spare_owner, spare])].add(moved, **UNCHECKED)


# `_sum` is linear in the values, and its transpose is `_sum` with the sides exchanged. As a
# primitive it stays that under differentiation, with the same speed and the same accuracy on hubs.
_sum_p = Primitive("incident_sum")


def _flat_sum(*leaves: Array, tree: Any) -> Array:
    return _sum(*tree.unflatten(leaves))


def _shape(*leaves: Any, tree: Any) -> Any:
    values, _, _, target = tree.unflatten(leaves)
    return values.update(shape=(*values.shape[:-1], target.capacity), weak_type=False)


def _jvp(leaves: Sequence[Array], tangents: Sequence[Any], tree: Any) -> tuple[Array, Array]:
    tangent = ad.instantiate_zeros(tangents[0])
    return _sum_p.bind(*leaves, tree=tree), _sum_p.bind(tangent, *leaves[1:], tree=tree)


def _transpose(cotangent: Any, *leaves: Any, tree: Any) -> list[Array | None]:
    _, shifts, source, target = tree.unflatten(leaves)
    transposed = incident_sum(ad.instantiate_zeros(cotangent), target, source, shifts[::-1])
    return [transposed, *[None] * (len(leaves) - 1)]


def _batch(leaves: Sequence[Array], axes: Sequence[int | None], tree: Any) -> tuple[Array, int]:
    floats = 1 + len(tree.unflatten(leaves)[1])
    if any(axis is not None for axis in axes[floats:]):
        return jax.vmap(partial(_flat_sum, tree=tree), tuple(axes))(*leaves), 0
    pairs = list(zip(leaves, axes, strict=True))
    size = next(leaf.shape[axis] for leaf, axis in pairs if axis is not None)
    stacked = [batching.bdim_at_front(leaf, axis, size) for leaf, axis in pairs[:floats]]
    return _sum_p.bind(*stacked, *leaves[floats:], tree=tree), 0


_sum_p.def_impl(jax.jit(_flat_sum, static_argnames="tree"))
_sum_p.def_abstract_eval(_shape)
mlir.register_lowering(_sum_p, mlir.lower_fun(_flat_sum, multiple_results=False))
ad.primitive_jvps[_sum_p] = _jvp
ad.primitive_transposes[_sum_p] = _transpose
batching.primitive_batchers[_sum_p] = _batch
