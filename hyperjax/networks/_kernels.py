"""The gather and reduce kernels that every method shares.

Each carries values across the incidences, from a `source` side to a `target` side. From nodes to
edges that is the product with Hᵀ, and from edges to nodes the product with H.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir
from jaxtyping import Array, Float, Shaped

from hyperjax._arrays import safe_log
from hyperjax.networks._incidences import Side

_UNCHECKED: dict[str, Any] = {"mode": "promise_in_bounds", "wrap_negative_indices": False}
_LARGEST_EXPONENT = 40.0  # only absent terms reach it; it keeps their product with 0 finite


def incident_sum(values: Float[Array, " s"], source: Side, target: Side) -> Float[Array, " t"]:
    """For each target, the sum of its sources' values."""
    return _bind(values, (), source, target)


def incident_max(
    values: Shaped[Array, " s"], source: Side, target: Side, initial: float = -jnp.inf
) -> Shaped[Array, " t"]:
    """For each target, the largest of its sources' values and `initial`."""
    return _collect("max", initial, _gather(values, source.index), target)


def incident_log_sum(
    logs: Float[Array, " s"],
    weights: Float[Array, " s"],
    source: Side,
    target: Side,
    negligible: Float[Array, ""] | float = -jnp.inf,
) -> tuple[Float[Array, " t"], Float[Array, ""]]:
    """For each target, log Σ weights · exp(logs) over its sources, over any range of magnitudes.

    The result comes as a vector and a common offset, which keeps the vector small and so precise.
    One scale serves all the sums when it can. When that would lose a term that is within
    `negligible` of the largest logarithm, each target gets its own scale, at some 3 times the cost.
    """
    present = (weights > 0) & (logs > -jnp.inf)
    offset = jnp.max(lax.stop_gradient(jnp.where(present, logs, -jnp.inf)))
    offset = jnp.where(offset == -jnp.inf, 0, offset)
    logs = logs - offset
    terms = weights * jnp.exp(jnp.minimum(logs, _LARGEST_EXPONENT))
    fixed = lax.stop_gradient(terms)
    total = jnp.maximum(jnp.sum(fixed), jnp.finfo(terms.dtype).tiny)
    unit = total / len(terms)
    smallest = jnp.min(jnp.where(present & (logs > negligible), fixed, jnp.inf))

    def one_scale() -> Array:
        return safe_log(incident_sum(terms, source, target) / unit)

    def many_scales() -> Array:
        sizes = lax.stop_gradient(jnp.where(weights > 0, weights, unit))
        levels = lax.stop_gradient(logs)
        shifts = levels + jnp.log(sizes) - jnp.log(unit)
        peaks = incident_max(jnp.where(present, shifts, -jnp.inf), source, target)
        peaks = jnp.where(peaks == -jnp.inf, 0, peaks)
        # These are ones, or zeros for absent terms. They are here to carry the derivatives.
        ones = weights / sizes * jnp.exp(jnp.where(levels > -jnp.inf, logs - levels, 0))
        return safe_log(_bind(ones, (shifts, -peaks), source, target)) + peaks

    underflows = smallest < jnp.finfo(terms.dtype).tiny * jnp.maximum(unit, 1)
    return lax.cond(underflows, many_scales, one_scale), offset + jnp.log(unit)


def _gather(values: Array, index: Array) -> Array:
    return values.at[..., index].get(**_UNCHECKED)


def _collect(reduction: str, initial: float, terms: Array, side: Side) -> Array:
    slots = jnp.full((*terms.shape[:-1], side.capacity + len(side.owner)), initial, terms.dtype)
    slots = getattr(slots.at[..., side.slot], reduction)(terms, **_UNCHECKED)
    fold = getattr(slots.at[..., side.owner], reduction)
    folded = fold(slots[..., side.capacity :], mode="drop", wrap_negative_indices=False)
    return folded[..., : side.capacity]


def _sum(values: Array, shifts: Sequence[Array], source: Side, target: Side) -> Array:
    """Σ values[i] over the sources i of each target j; with shifts (a, b), times exp(a_i + b_j)."""
    # Where a user's jit closes over a hypergraph, XLA would spend seconds folding its constants.
    source, target = lax.optimization_barrier((source, target))

    def across(values: Array, *shifts: Array) -> Array:
        terms = _gather(values, source.index)
        if shifts:
            exponents = _gather(shifts[0], source.index) + _gather(shifts[1], target.index)
            terms = terms * jnp.exp(jnp.minimum(exponents, _LARGEST_EXPONENT))
        return _collect("add", 0, terms, target)

    def never(*_: Array) -> Array:
        return jnp.zeros((*values.shape[:-1], target.capacity), values.dtype)

    # XLA fuses whatever computes `values` into the gather, and so repeats it for every incidence.
    # It cannot fuse across a condition.
    return lax.platform_dependent(
        values, *shifts, cpu=partial(lax.cond, source.index[0] >= 0, across, never), default=across
    )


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


def _jvp(tangent: Array, _: Array, *constants: Array, tree: Any) -> Array:
    return _sum_p.bind(tangent, *constants, tree=tree)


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
ad.defjvp(_sum_p, _jvp, *[None] * 8)
ad.primitive_transposes[_sum_p] = _transpose
batching.primitive_batchers[_sum_p] = _batch
