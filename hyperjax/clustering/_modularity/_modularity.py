"""All-or-nothing modularity, of hard labels and of soft ones."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import scipy.sparse as sp
from jax import lax
from jaxtyping import Array, Float

from hyperjax._kernels import NeighbourTable, Segments, incident_sum, look_up
from hyperjax._utilities import (
    array_module,
    concrete,
    default_float,
    is_traced,
    pad,
    parameter,
    trim,
)
from hyperjax.blockmodel import in_node_order, nonnegative, real, require, stored, working
from hyperjax.clustering._result import Clustering
from hyperjax.networks import BySize, Hypergraph, encode


def modularity(h: Hypergraph, labels: Any, beta: Any = None, gamma: Any = None) -> Float[Array, ""]:
    """Q = Σ_k β_k (cut_k + γ_k Σ_s vol_s^k), to be minimised (Chodrow, Veldt and Benson, 2021).

    cut_k is the weight of the size-k edges whose members are not all in one group, and vol_s is the
    sum of the degrees in group s. Edges of size 1 count in neither. On a graph of total weight m,
    with the defaults, Newman's modularity is 1 − Q / m.

    With probabilities p, an edge is cut by 1 − Σ_s Π_{i∈e} p_i(s), and vol_s = Σ_i d_i p_i(s). That
    works under `jit`, `vmap`, `grad` and `jvp`, with derivatives in p, the weights, β and γ.

    Args:
        h: The hypergraph.
        labels: One for each node, in their order; a mapping, a Series or a `Clustering`, by node
            name; or an array of probabilities with a row for each node.
        beta: One number, or a mapping from sizes. The default is 1.
        gamma: A mapping from sizes, or a `Penalty`, which is safe at any size. The default is
            m_k / V^k, with m_k the weight of the size-k edges and V the total volume.

    >>> import hyperjax as hj
    >>> h = hj.Hypergraph.from_edges([[0, 1], [1, 2], [2, 3]])
    >>> float(hj.clustering.modularity(h, ["a", "a", "b", "b"]))
    2.5
    """
    Hypergraph._require(h)
    return stored(objective(h, labels, beta, gamma))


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


def objective(h: Hypergraph, labels: Any, beta: Any, gamma: Any) -> Any:
    """Return `modularity`'s Q, in float64 if nothing is traced."""
    sizes = array_module(h.incidences).asarray(h.sizes)
    weights = working(h._valid_edge_weights())[1] * (sizes > 1)
    traced = is_traced(h.incidences, weights)
    degrees = h.with_weights(weights).degrees if traced else h._matrix @ weights
    inside, volumes = (_soft if _is_soft(labels) else _hard)(h, labels, degrees)
    betas = betas_at(beta, sizes, weights > 0)
    total = volumes.sum()
    total = total + (total == 0)  # with no volume, there is no penalty
    if gamma is None:
        expected = _chance(volumes / total, sizes)
        return (weights * betas * (1 - inside + expected)).sum()
    keys, factors, units = penalty_terms(beta, gamma, total)
    # This is 0, unless gamma lacks a size: then it raises, or is NaN if the sizes are traced.
    lacking = values_at(keys, np.zeros(len(keys)), sizes, weights > 0, "gamma")
    penalty = factors * _power_sums(volumes / units[:, None], keys)
    return (weights * betas * (1 - inside) + lacking).sum() + penalty.sum()


def _chance(shares: Any, sizes: Any) -> Any:
    """Return Σ_s share_s^k for each edge: the probability that chance leaves it uncut."""
    if is_traced(sizes):
        return _power_sums(shares, sizes)
    distinct, codes = np.unique(sizes, return_inverse=True)
    return Segments(codes).spread(_power_sums(shares, distinct))


def _power_sums(bases: Any, sizes: Any) -> Any:
    """Return Σ_s bases_s^k for each k in `sizes`."""
    xp, bases, sizes = working(bases, sizes)
    with np.errstate(over="ignore"):
        return xp.sum(bases ** sizes[:, None], 1)


def _is_soft(labels: Any) -> bool:
    if isinstance(labels, list):  # tuples are names of groups, and lists are rows
        return bool(labels) and (isinstance(labels[0], list) or getattr(labels[0], "ndim", 0) == 1)
    return getattr(labels, "ndim", 1) == 2


def _hard(h: Hypergraph, labels: Any, degrees: Any) -> tuple[Any, Any]:
    """Return whether each edge is uncut, and each group's volume."""
    codes = hard_codes(h, labels)
    if is_traced(h.incidences):
        return _soft(h, jax.nn.one_hot(codes, codes.max() + 1), degrees)
    return uncut(h._matrix, codes), Segments(codes, int(codes.max()) + 1).total(degrees)


def _soft(h: Hypergraph, labels: Any, degrees: Any) -> tuple[Any, Any]:
    """Return the probability that each edge is uncut, and each group's expected volume."""
    p = real(labels, "probabilities")
    if len(p) != h.num_nodes:
        raise ValueError(f"expected {h.num_nodes:,} rows of probabilities, but got {len(p):,}")
    p = nonnegative(h._own(p.T, "nodes", 1 / max(p.shape[1], 1)).T, "probabilities")
    message = "each node's probabilities must sum to 1: pass scores through jax.nn.softmax"
    p = require(p, abs(p.sum(1) - 1) < 1e-2, message)
    nodes, edges = h.incidences.nodes, h.incidences.edges
    inside = _all_in_one(pad(p.T, nodes.capacity, default_float()), nodes, edges)
    return working(trim(inside, h.num_edges))[1], (p * degrees[:, None]).sum(0)


@jax.jit
def _all_in_one(
    p: Float[Array, "groups n"], nodes: NeighbourTable, edges: NeighbourTable
) -> Float[Array, " m"]:
    """Return Σ_s Π_{i∈e} p_i(s) for each edge.

    Factors near 0 stay out of the logarithms, and so keep their gradient.
    """
    small = p < np.sqrt(jnp.finfo(p.dtype).tiny)
    terms = jnp.stack([jnp.log(jnp.where(small, 1, p)), small, jnp.where(small, p, 0)])
    logs, count, least = incident_sum(terms, nodes, edges)
    return jnp.sum(jnp.exp(logs) * jnp.where(count == 0, 1, least * (count == 1)), 0)


def uncut(matrix: sp.csc_array, codes: np.ndarray) -> np.ndarray:
    """Return whether each edge lies within one group. An empty edge does not."""
    inside = np.diff(matrix.indptr) > 0
    groups, starts = codes[matrix.indices], matrix.indptr[:-1][inside]
    inside[inside] = np.minimum.reduceat(groups, starts) == np.maximum.reduceat(groups, starts)
    return inside


def hard_codes(h: Hypergraph, labels: Any) -> np.ndarray:
    """Check hard labels, and return each node's group, numbered from 0."""
    if hasattr(labels, "shape") and is_traced(labels):
        raise TypeError(
            "hard labels are read on the host, so they cannot be traced: under jit, grad and vmap, "
            "give modularity jax.nn.one_hot(labels, num_groups)"
        )
    if isinstance(labels, Clustering):
        same = labels.node_names == h.node_names
        labels = labels.labels if same else dict(zip(labels.node_names, labels.labels, strict=True))
    codes = encode(in_node_order(h, labels), "group")[1]
    if len(codes) != h.num_nodes:
        raise ValueError(f"expected {h.num_nodes:,} labels, one a node, but got {len(codes):,}")
    return codes


# β_k and γ_k, from the forms that users give to one that is safe at any size


def betas_at(beta: Any, sizes: Any, needed: Any = True) -> Any:
    """Return β_k for each of `sizes`, where `beta` is None, one number or a mapping."""
    if not isinstance(beta, Mapping):
        wanted = "finite, or map each size to its value"
        xp, value = working(parameter(1 if beta is None else beta, "beta", wanted, lambda _: True))
        return value * xp.ones(sizes.shape)
    table = _numbers(beta, "beta")
    return values_at(np.array(table.sizes), working(table.stacked)[1], sizes, needed, "beta")


def penalty_terms(beta: Any, gamma: Any, total: Any) -> tuple[np.ndarray, Any, Any]:
    """Return the sizes k from 2 up, and c_k and u_k such that β_k γ_k vol^k = c_k (vol / u_k)^k."""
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


def values_at(keys: np.ndarray, values: Any, sizes: Any, needed: Any, name: str) -> Any:
    """Return the value for each of `sizes`. One that is not `needed` may be missing, and gets 0."""
    values, found = look_up(keys, values, sizes)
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
