"""A blockmodel in coordinates where every value is valid."""

from collections.abc import Callable
from math import comb
from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, PyTree

from hyperjax._utilities import require_host
from hyperjax.blockmodel._detectability import largest_eigenvalue
from hyperjax.blockmodel._families._all_or_nothing import AllOrNothing
from hyperjax.blockmodel._families._mixture import Mixture
from hyperjax.blockmodel._families._pairwise import Pairwise, compositions
from hyperjax.blockmodel._families._table import Table
from hyperjax.blockmodel._model import Blockmodel
from hyperjax.blockmodel._numbers import stored, working
from hyperjax.networks import BySize
from hyperjax.solvers import Fixed, released

_LEAST = 1e-6  # a start on the boundary would have no gradient, so it is moved this far inside
_DEEPEST = 0.98  # for the same reason, a pairwise affinity starts at most this far below 1
_MOST_COMPOSITIONS = 512  # a size with more ways to split among the groups gets a bound instead


class FreeModel(eqx.Module):
    """A blockmodel whose affinity stays nonnegative and symmetric, with a mean of 1.

    A pairwise model's parameters are the C_k themselves. In a family of your own, the floats and
    float arrays are fitted, and those that start positive stay so; the rest is up to its formula.
    The degrees and θ are never fitted.

    Args:
        start: The model that gives the family and the starting point.
        proportions: Whether to fit q too.

    >>> import hyperjax as hj
    >>> free = hj.fitting.FreeModel(hj.blockmodel.planted({2: 5, 3: 5}, {2: 0.28, 3: 0.49}))
    >>> print(f"{free.value.snr():.2f}")
    1.99
    """

    coordinates: PyTree
    log_odds: Float[Array, " others"] | Fixed  # of each group against the last
    start: Fixed

    def __init__(self, start: Blockmodel, proportions: bool = False) -> None:
        Blockmodel._require(start)
        require_host("building a FreeModel", start)
        _, q = working(start.proportions)
        free = _family(start)[0](start.affinity, q / q.sum())
        self.coordinates, odds = jax.tree.map(stored, free), stored(_log_odds(q))
        self.log_odds, self.start = odds if proportions else Fixed(odds), Fixed(start)

    @property
    def value(self) -> Blockmodel:
        """The `Blockmodel` at these coordinates."""
        start, q = self.start.value, _shares(released(self.log_odds))
        affinity = _family(start)[1](self.coordinates, start.affinity, q)
        return eqx.tree_at(lambda model: (model.affinity, model.proportions), start, (affinity, q))


def _family(model: Blockmodel) -> tuple[Callable[..., Any], Callable[..., Any]]:
    """Return the function from the model's affinity to free coordinates, and its inverse."""
    families: dict[type, Any] = {
        AllOrNothing: (_from_all_or_nothing, _to_all_or_nothing),
        Mixture: (_from_mixture, _to_mixture),
        Pairwise: (_from_pairwise, _to_pairwise),
        Table: (_from_table, _to_table),
    }
    return families.get(type(model.affinity), (_from_any, _to_any))


def _log_odds(shares: Any) -> np.ndarray:
    logs = np.log(np.maximum(shares / np.sum(shares, -1, keepdims=True), _LEAST))
    return logs[..., :-1] - logs[..., -1:]


def _shares(log_odds: Array) -> Array:
    return jax.nn.softmax(jnp.concatenate([log_odds, jnp.zeros((*log_odds.shape[:-1], 1))], -1))


def _from_all_or_nothing(affinity: AllOrNothing, q: np.ndarray) -> np.ndarray:
    """Return the log-odds that an edge lies inside each group, against its lying inside none."""
    inside = q * np.asarray(affinity.inside.stacked)
    return _log_odds(np.column_stack([inside, 1 - inside.sum(1)]))


def _to_all_or_nothing(free: Array, like: AllOrNothing, q: Array) -> AllOrNothing:
    return AllOrNothing(BySize(_shares(free)[:, :-1] / q, like.inside.sizes))


def _from_mixture(affinity: Mixture, q: np.ndarray) -> list[np.ndarray]:
    return [_log_odds(np.asarray(each)) for each in (affinity.shares.stacked, affinity.profiles)]


def _to_mixture(free: list[Array], like: Mixture, q: Array) -> Mixture:
    return Mixture(BySize(_shares(free[0]), like.shares.sizes), _shares(free[1]))


def _from_table(affinity: Table, q: np.ndarray) -> list[np.ndarray]:
    tables = map(np.asarray, affinity.tables)
    return [_log_odds(table.ravel()[_multisets(table.shape)[0]]) for table in tables]


def _to_table(free: list[Array], like: Table, q: Array) -> Table:
    pairs = zip(free, like.tables, strict=True)
    return Table(tuple(_shares(a)[_multisets(old.shape)[1]] for a, old in pairs), like.sizes)


def _multisets(shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """Return the flat positions of a table's sorted index tuples, and each entry's among those."""
    positions = np.ravel_multi_index(tuple(np.sort(np.indices(shape), 0)), shape)
    distinct, codes = np.unique(positions, return_inverse=True)
    return distinct, codes.reshape(shape)


def _from_pairwise(affinity: Pairwise, q: np.ndarray) -> np.ndarray:
    sizes, (rows, columns) = affinity.blocks.sizes, np.triu_indices(len(q) - 1)
    kernels = affinity._kernels(sizes, q)
    depths = np.maximum(_depths(np, kernels, sizes), _LEAST)
    stretch = np.arctanh(np.minimum(depths, _DEEPEST)) / depths
    against_last = kernels - kernels[:, -1:] - kernels[:, :, -1:] + kernels[:, -1:, -1:]
    return against_last[:, rows, columns] * (stretch * _scales(sizes))[:, None]


def _to_pairwise(free: Array, like: Pairwise, q: Array) -> Pairwise:
    """Build a symmetric K with K q = 0, and shrink it by tanh until no affinity is negative."""
    sizes, (rows, columns) = like.blocks.sizes, np.triu_indices(len(q) - 1)
    free = free / stored(_scales(sizes))[:, None]
    matrices = jnp.zeros((len(sizes), len(q), len(q)), free.dtype)
    matrices = matrices.at[:, rows, columns].set(free).at[:, columns, rows].set(free)
    kernels = Pairwise(BySize(q[:, None] * matrices, sizes))._kernels(sizes, q)
    depths = jnp.maximum(_depths(jnp, kernels, sizes), _LEAST)
    kernels *= (jnp.tanh(depths) / depths)[:, None, None]
    return Pairwise(BySize(q[:, None] * kernels, sizes))


def _scales(sizes: tuple[int, ...]) -> np.ndarray:
    """Return factors for K that make a step of 1 moderate, though larger edges leave less room."""
    return np.array(sizes) / 8


def _depths(xp: Any, kernels: Any, sizes: tuple[int, ...]) -> Any:
    """Return how far below 1 each Ω_k falls at its least; or a bound, if that is costly to find."""
    groups, k = kernels.shape[1], np.array(sizes)
    few = np.array([comb(size + groups - 1, size) <= _MOST_COMPOSITIONS for size in sizes])
    ways = [compositions(size if ok else 1, groups) for size, ok in zip(sizes, few, strict=True)]
    counts = np.stack([np.resize(each, (max(map(len, ways)), groups)) for each in ways])
    own = xp.diagonal(kernels, axis1=1, axis2=2)
    pulls = (counts[..., None] * kernels[:, None]).sum(2) - own[:, None]
    depths = -(pulls * counts).sum(2).min(1) / 2
    if few.all():
        return depths
    least = -xp.vectorize(largest_eigenvalue, signature="(n,n)->()")(-kernels)
    return xp.where(few, depths, (k * own.max(1) - k**2 * least) / 2)


def _from_any(affinity: Any, q: np.ndarray) -> list[dict[str, np.ndarray]]:
    arrays = map(np.asarray, jax.tree.leaves(eqx.filter(affinity, eqx.is_inexact_array_like)))
    return [{"logs": np.log(a)} if (a > 0).all() else {"values": a} for a in arrays]


def _to_any(free: list[dict[str, Array]], like: Any, q: Array) -> Any:
    arrays, rest = eqx.partition(like, eqx.is_inexact_array_like)
    leaves = [jnp.exp(each["logs"]) if "logs" in each else each["values"] for each in free]
    return eqx.combine(jax.tree.unflatten(jax.tree.structure(arrays), leaves), rest)
