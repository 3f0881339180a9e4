"""All-or-nothing modularity, of hard labels and of soft ones."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from hyperjax._kernels import NeighbourTable, incident_sum, of_kinds, total_by_kind
from hyperjax._utilities import array_module, default_float, is_traced, pad, trim
from hyperjax.blockmodel import nonnegative, real, require, stored, working
from hyperjax.clustering._modularity._estimate import hard_codes, uncut
from hyperjax.clustering._modularity._parameters import betas_at, look_up, penalty_terms
from hyperjax.networks import Hypergraph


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


def objective(h: Hypergraph, labels: Any, beta: Any, gamma: Any) -> Any:
    """Q, in float64 if nothing is traced."""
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
    # This only raises, or is NaN, if gamma lacks a size.
    lacking = look_up(keys, np.zeros(len(keys)), sizes, weights > 0, "gamma")
    penalty = factors * _power_sums(volumes / units[:, None], keys)
    return (weights * betas * (1 - inside) + lacking).sum() + penalty.sum()


def _chance(shares: Any, sizes: Any) -> Any:
    """Σ_s share_s^k for each edge, worked out once for each size if the sizes are known."""
    if is_traced(sizes):
        return _power_sums(shares, sizes)
    distinct, kinds = np.unique(sizes, return_inverse=True)
    return of_kinds(_power_sums(shares, distinct), kinds)


def _power_sums(bases: Any, sizes: Any) -> Any:
    xp, bases, sizes = working(bases, sizes)
    with np.errstate(over="ignore"):
        return xp.sum(bases ** sizes[:, None], 1)


def _is_soft(labels: Any) -> bool:
    if isinstance(labels, list):  # tuples are names of groups, and lists are rows
        return bool(labels) and (isinstance(labels[0], list) or getattr(labels[0], "ndim", 0) == 1)
    return getattr(labels, "ndim", 1) == 2


def _hard(h: Hypergraph, labels: Any, degrees: Any) -> tuple[Any, Any]:
    """Whether each edge is uncut, and each group's volume."""
    codes = hard_codes(h, labels)
    if is_traced(h.incidences):
        return _soft(h, jax.nn.one_hot(codes, codes.max() + 1), degrees)
    if is_traced(degrees):
        return uncut(h._matrix, codes), total_by_kind(degrees, codes, int(codes.max()) + 1)
    return uncut(h._matrix, codes), np.bincount(codes, degrees)


def _soft(h: Hypergraph, labels: Any, degrees: Any) -> tuple[Any, Any]:
    """The probability that each edge is uncut, and each group's expected volume."""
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
    """Σ_s Π_{i∈e} p_i(s). Factors near 0 stay out of the logarithms, and so keep their gradient."""
    small = p < np.sqrt(jnp.finfo(p.dtype).tiny)
    terms = jnp.stack([jnp.log(jnp.where(small, 1, p)), small, jnp.where(small, p, 0)])
    logs, count, least = incident_sum(terms, nodes, edges)
    return jnp.sum(jnp.exp(logs) * jnp.where(count == 0, 1, least * (count == 1)), 0)
