"""The gather and reduce kernels that every method shares.

Each carries values across the incidences, from a `source` side to a `target` side. From nodes to
edges that is the product with Hᵀ, and from edges to nodes the product with H.
"""

from collections.abc import Sequence
from functools import partial, reduce
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir
from jaxtyping import Array, Float, Shaped

from hyperjax._arrays import UNCHECKED, reduce_together, safe_log
from hyperjax.networks._incidences import Side

_LARGEST_EXPONENT = 40.0  # only absent terms reach it; it keeps their product with 0 finite


class Weights(NamedTuple):
    values: Float[Array, " capacity"]  # 0 in the padding
    extent: Float[Array, "2"]  # the smallest above 0, and the largest: NaN if any is invalid


def incident_sum(values: Float[Array, " s"], source: Side, target: Side) -> Float[Array, " t"]:
    """For each target, the sum of its sources' values."""
    return _bind(values, (), source, target)


def incident_max(
    values: Shaped[Array, " s"], source: Side, target: Side, initial: float
) -> Shaped[Array, " t"]:
    """For each target, the largest of its sources' values and `initial`."""
    values = _blank(values, source, initial)
    maxima = jnp.max(_gather(values, target.head), axis=0, initial=initial)
    chunks = jnp.max(_gather(values, target.chunks), axis=0)
    return maxima.at[target.owner].max(chunks, **UNCHECKED)


@jax.jit
def incident_log_sum(
    logs: Float[Array, " s"],
    weights: Weights,
    source: Side,
    target: Side,
    negligible: Float[Array, ""] | float = -jnp.inf,
) -> tuple[Float[Array, " t"], Float[Array, ""]]:
    """For each target, log Σ weights · exp(logs) over its sources, over any range of magnitudes.

    The result comes as a vector and a common offset, which keeps the vector small and so precise.
    One scale serves all the sums when it can. When that could lose a term that is within
    `negligible` of the largest logarithm, each target gets its own scale, at some 3 times the cost.
    """
    info = jnp.finfo(logs.dtype)
    present = (weights.values > 0) & (logs > -jnp.inf)
    top, depth = reduce_together(
        maxima=[jnp.where(present, logs, -jnp.inf), jnp.where(present, -logs, -jnp.inf)]
    )
    smallest, largest = lax.stop_gradient(weights.extent)

    def one_scale() -> tuple[Array, Array]:
        terms = weights.values / largest * jnp.exp(jnp.minimum(logs - top, _LARGEST_EXPONENT))
        sums = incident_sum(terms, source, target)
        unit = jnp.max(lax.stop_gradient(sums))
        return safe_log(sums / unit), unit

    def many_scales() -> tuple[Array, Array]:
        sizes = lax.stop_gradient(jnp.where(weights.values > 0, weights.values, largest))
        levels = lax.stop_gradient(logs)
        shifts = levels - top + (jnp.log(sizes) - jnp.log(largest))
        peaks = incident_max(jnp.where(present, shifts, -jnp.inf), source, target, info.min)
        # These are ones, or zeros for absent terms. They are here to carry the derivatives.
        ones = weights.values / sizes * jnp.exp(jnp.where(levels > -jnp.inf, logs - levels, 0))
        sums = _bind(ones, (shifts, -peaks), source, target)
        return safe_log(sums) + peaks, jnp.ones_like(top)

    lowest = jnp.maximum(-depth - top, negligible) + jnp.log(smallest / largest)
    sums, unit = lax.cond(lowest < np.log(info.tiny) - 1, many_scales, one_scale)
    return sums, top + jnp.log(unit) + jnp.log(largest)


def _gather(values: Array, index: Array) -> Array:
    return values.at[..., index].get(**UNCHECKED)


def _blank(values: Array, side: Side, fill: float) -> Array:
    """Fill the entries that the unused places of a table point to.

    This is a fence too. On a CPU, XLA fuses whatever computes the values into a gather that follows,
    and so repeats it for every incidence, but it does not fuse across a scatter.
    """
    return values.at[..., side.blanks].set(fill, **UNCHECKED)


def _sum(values: Array, shifts: Sequence[Array], source: Side, target: Side) -> Array:
    """Σ values[i] over the sources i of each target j; with shifts (a, b), times exp(a_i + b_j)."""
    # Where a user's jit closes over a hypergraph, XLA would spend seconds folding its constants.
    source, target = lax.optimization_barrier((source, target))
    values = _blank(values, source, 0)
    if shifts:
        before, after = _blank(shifts[0], source, 0), shifts[1]

        def scaled(table: Array, own_shifts: Array) -> Array:
            exponents = _gather(before, table) + own_shifts[..., None, :]
            factors = jnp.exp(jnp.minimum(exponents, _LARGEST_EXPONENT))
            return jnp.sum(_gather(values, table) * factors, axis=-2)

        sums, chunks = (
            scaled(target.head, after),
            scaled(target.chunks, _gather(after, target.owner)),
        )
    else:
        # Written out row by row, the sum is one loop with no table of terms in between.
        sums, chunks = (
            reduce(lax.add, [_gather(values, row) for row in table])
            for table in (target.head, target.chunks)
        )
    sums = sums.at[..., target.slot].add(chunks, **UNCHECKED)

    # One more scatter adds the spare slots to their owners, and empties them.
    first_spare = target.capacity - len(target.spare_owner)
    spare = jnp.arange(first_spare, target.capacity, dtype=np.int32)
    moved = jnp.concatenate([sums[..., first_spare:], -sums[..., first_spare:]], -1)
    return sums.at[..., jnp.concatenate([target.spare_owner, spare])].add(moved, **UNCHECKED)


# `_sum` is linear in the values, and its transpose is `_sum` with the sides exchanged. As a
# primitive it stays that under differentiation, with the same speed and the same accuracy on hubs.
_sum_p = Primitive("incident_sum")


def _bind(values: Array, shifts: Sequence[Array], source: Side, target: Side) -> Array:
    leaves, tree = jax.tree.flatten((values, tuple(shifts), source, target))
    return _sum_p.bind(*leaves, tree=tree)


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
    transposed = _bind(ad.instantiate_zeros(cotangent), shifts[::-1], target, source)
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
