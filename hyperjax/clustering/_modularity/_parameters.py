"""β_k and γ_k, from the forms that users give to one that is safe at any size."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import jax
import numpy as np
from jax import lax

from hyperjax._kernels import of_sizes
from hyperjax._utilities import array_module, concrete, is_traced, parameter
from hyperjax.blockmodel import require, working
from hyperjax.networks import BySize


@jax.tree_util.register_dataclass
@dataclass(frozen=True, eq=False)
class Penalty:
    """What `gamma=` takes in place of the γ_k: for each size, δ_k = β_k γ_k V^k. It is a pytree.

    V is the total volume, so the size's term in Q is δ_k Σ_s (vol_s / V)^k. Unlike γ_k, which
    underflows at large k and is undefined where β_k = 0, δ_k stays within float32's range.

    >>> import hyperjax as hj
    >>> h = hj.Hypergraph.from_edges([[0, 1], [2, 3]])
    >>> float(hj.clustering.modularity(h, [0, 0, 1, 1], 0, hj.clustering.Penalty({2: 3})))
    1.5
    """

    deltas: Mapping[int, Any]


def betas_at(beta: Any, sizes: Any, needed: Any = True) -> Any:
    """β_k for each of `sizes`, from None, one number or a mapping."""
    if not isinstance(beta, Mapping):
        wanted = "finite, or map each size to its value"
        xp, value = working(parameter(1 if beta is None else beta, "beta", wanted, lambda _: True))
        return value * xp.ones(sizes.shape)
    table = _numbers(beta, "beta")
    return look_up(np.array(table.sizes), working(table.stacked)[1], sizes, needed, "beta")


def penalty_terms(beta: Any, gamma: Any, total: Any) -> tuple[np.ndarray, Any, Any]:
    """The sizes k from 2 up, and c_k and u_k such that β_k γ_k vol^k = c_k (vol / u_k)^k."""
    table = _numbers(gamma.deltas if isinstance(gamma, Penalty) else gamma, "gamma")
    first = int(table.sizes[0] == 1)
    sizes = np.array(table.sizes[first:])
    if len(sizes) == 0:
        raise ValueError("gamma needs the sizes from 2 up: edges of size 1 do not count")
    if isinstance(gamma, Penalty):
        return sizes, working(table.stacked)[1][first:], total * np.ones(len(sizes))

    # A plain γ_k is often too small for float32, so it is read again before that rounds it.
    rounded = isinstance(gamma, BySize) or is_traced(list(gamma.values()))
    values = table.stacked if rounded else [gamma[size] for size in table.sizes]
    xp, values = working(values)
    magnitudes = abs(_constant(values[first:]))
    zero = magnitudes == 0
    magnitudes = xp.where(zero, 1, magnitudes)
    xp, signs, units, total = working(
        values[first:] / magnitudes, magnitudes ** (-1 / sizes), total
    )
    # Where γ_k is 0 the unit is V, and the factor V^k only serves the derivative.
    total = xp.maximum(_constant(total), 1)
    slopes = xp.exp(xp.minimum(sizes * xp.log(total), np.log(xp.finfo(total.dtype).max) - 1))
    signs = signs * xp.where(zero, slopes, 1)
    return sizes, betas_at(beta, sizes) * signs, xp.where(zero, total, units)


def look_up(keys: np.ndarray, values: Any, sizes: Any, needed: Any, name: str) -> Any:
    """The value for each of `sizes`. Those that are not `needed` may be missing, and get 0."""
    values, found = of_sizes(keys, values, sizes)
    lacking = array_module(sizes, needed).where(~found & needed, sizes, 0).max()
    message = (
        f"{name} has no value for size {concrete(lacking)}: give one for each size, or leave those "
        "edges out with with_sizes"
    )
    return require(values * found, lacking == 0, message)


def _constant(values: Any) -> Any:
    return lax.stop_gradient(values) if is_traced(values) else values


def _numbers(given: Any, name: str) -> BySize:
    table = BySize.of(given, name)
    if table.stacked.ndim != 1:
        raise ValueError(
            f"{name} must give one number for each size, but gives shape {table.stacked.shape[1:]}"
        )
    return table
