"""A model's parameters, from a hypergraph and its nodes' labels."""

from collections.abc import Mapping
from typing import Any

import numpy as np
lazy import scipy.sparse as sp

from hyperjax._utilities import check_positions, require_host
from hyperjax.blockmodel._families._pairwise import pairwise
from hyperjax.blockmodel._model import Blockmodel
from hyperjax.blockmodel._numbers import stored
from hyperjax.networks import BySize, Hypergraph, encode

_FEW_GROUPS = 32  # up to here, an edge's counts by group are faster dense than sparse
_LEAST_SHARE = 1e-12  # given to a group with no edges, since a model's proportions are positive


def estimate_blocks(h: Hypergraph, labels: Any, degree_corrected: bool = False) -> BySize:
    """C_k[s, t] = q_s (P_k[s, t] / (q_s q_t) − 1), for each size from 2 up that has weight.

    P_k[s, t] is the share of ordered pairs of members, in size-k edges, with labels s and t. An
    edge of weight w counts as w copies. Groups follow their labels: integers in increasing order,
    and others as they first appear among the nodes.

    Args:
        h: The hypergraph.
        labels: One for each node, in their order; or a mapping or a Series, by node name.
        degree_corrected: Take for q the groups' shares of the size-k incidences, and not of the
            nodes, which removes what degrees reveal. A group absent from a size gets zeros.

    >>> import hyperjax as hj
    >>> h = hj.Hypergraph.from_edges([["a", "b"], ["b", "c"], ["c", "d"]], weights=[3, 2, 3])
    >>> hj.blockmodel.estimate_blocks(h, {"a": "x", "b": "x", "c": "y", "d": "y"})
    BySize({2: [[0.25, -0.25], [-0.25, 0.25]]})
    """
    codes, sizes, shares = _observe(h, labels)
    q = shares.sum(2) if degree_corrected else np.bincount(codes)[None] / len(codes)
    excess = shares - q[:, :, None] * q[:, None]
    return BySize(stored(excess / np.where(q > 0, q, 1)[:, None]), sizes)


def estimate(h: Hypergraph, labels: Any) -> Blockmodel:
    """The degree-corrected pairwise model of a hypergraph with these labels.

    c_k is the observed mean degree. θ and q are the nodes' and the groups' shares of the degrees.
    Each C_k has the eigenvalues that `estimate_blocks` finds with degree correction. Edges of
    size 1 are left out.

    >>> import hyperjax as hj
    >>> h, labels = hj.blockmodel.planted({2: 5, 3: 3}, {2: 0.8, 3: 0.5}).sample(1000)
    >>> hj.blockmodel.estimate(h, labels)
    Blockmodel(Pairwise, 2 groups, sizes 2, 3, degree-corrected)
    """
    codes, sizes, shares = _observe(h, labels)
    lengths = np.diff(h._matrix.indptr)
    weights = np.asarray(h.edge_weights, float) * (lengths > 1)
    degrees = np.bincount(lengths, weights * lengths)[list(sizes)] / h.num_nodes
    theta = np.bincount(h._matrix.indices, np.repeat(weights, lengths), h.num_nodes)
    q = np.maximum(np.bincount(codes, theta) / theta.sum(), _LEAST_SHARE)
    blocks = _for_proportions(shares, q / q.sum())
    return pairwise(BySize(stored(blocks), sizes), BySize(stored(degrees), sizes), q, theta)


def pair_shares(
    matrix: sp.csc_array, weights: np.ndarray, codes: np.ndarray, num_groups: int, kinds: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the kinds of edge that are present, and each kind's matrix P of pairs of groups.

    `kinds` puts each edge in a class, whose edges all have one size, and `codes` has the group of
    each stored incidence. Only edges with weight and 2 or more members count. With t_e an edge's
    counts by group, P is Σ_e w_e (t_e t_eᵀ − diag t_e), scaled to sum to 1.
    """
    lengths = np.diff(matrix.indptr)
    weights = np.asarray(weights, float) * (lengths > 1)
    totals = np.bincount(kinds, weights)
    present = np.flatnonzero(totals)
    if len(present) == 0:
        return present, np.zeros((0, num_groups, num_groups))
    sizes = np.bincount(kinds, weights * lengths)[present] / totals[present]

    def by_edge(values: np.ndarray, columns: np.ndarray, width: int) -> sp.csr_array:
        shape = len(lengths), width
        return sp.csr_array((values, columns, matrix.indptr.copy()), shape=shape)

    check_positions(len(sizes) * int(num_groups) ** 2, "pairs of groups")
    # An edge whose kind is not present has weight 0, so any offset will do for it.
    offsets = np.zeros(len(totals), np.int32)
    offsets[present] = num_groups * np.arange(len(sizes))
    codes = np.array(codes, np.int32)
    rows = np.repeat(offsets[kinds], lengths) + codes
    weighted = by_edge(np.repeat(weights, lengths), rows, len(sizes) * num_groups)
    counts = by_edge(np.ones(len(codes)), codes, num_groups)
    if num_groups <= _FEW_GROUPS:
        pairs = weighted.T @ counts.toarray()
    else:
        weighted.sum_duplicates()
        counts.sum_duplicates()
        pairs = (weighted.T @ counts).toarray()
    pairs = pairs.reshape(-1, num_groups, num_groups)
    # A member of a size-k edge has been paired k times, once with itself.
    groups = np.arange(num_groups)
    pairs[:, groups, groups] -= pairs.sum(2) / sizes[:, None]
    pairs = np.maximum(pairs, 0)
    return present, pairs / pairs.sum((1, 2), keepdims=True)


def in_symmetric_form(shares: np.ndarray) -> np.ndarray:
    """Return, for each matrix P, the symmetric matrix that is similar to its degree-corrected C."""
    own = np.sqrt(shares.sum(2))
    scales = own[:, :, None] * own[:, None]
    return shares / np.where(scales > 0, scales, 1) - scales


def _observe(h: Hypergraph, labels: Any) -> tuple[np.ndarray, tuple[int, ...], np.ndarray]:
    """Check the labels, and return each node's group, the sizes present, and P_k for each size."""
    Hypergraph._require(h)
    require_host("estimating", h, labels if hasattr(labels, "shape") else None)
    names, codes = encode(in_node_order(h, labels), "group")
    if len(codes) != h.num_nodes:
        raise ValueError(f"expected {h.num_nodes:,} labels, one a node, but got {len(codes):,}")
    matrix, weights = h._matrix, h._host_weights()[0]
    lengths = np.diff(matrix.indptr)
    sizes, shares = pair_shares(matrix, weights, codes[matrix.indices], len(names), lengths)
    if len(sizes) == 0:
        raise ValueError("no edge has both weight and 2 or more members, so nothing joins groups")
    return codes, tuple(sizes.tolist()), shares


def in_node_order(h: Hypergraph, labels: Any) -> Any:
    """Return labels that are given by name as a list in node order, and others unchanged."""
    if hasattr(labels, "iloc") and labels.ndim == 1:
        if not labels.index.is_unique:
            raise ValueError("the index of the labels repeats a node: give each node one label")
        labels = labels.to_dict()
    if not isinstance(labels, Mapping):
        return labels
    try:
        return [labels[name] for name in h.node_names]
    except KeyError as error:
        raise ValueError(
            f"node {error} has no label: give one for each node's name, or pass an array in the "
            "order of node_names"
        ) from None


def _for_proportions(shares: np.ndarray, q: np.ndarray) -> np.ndarray:
    """Return the degree-corrected C_k, moved from each size's own proportions to the common q.

    In symmetric form C_k sends the root of its own proportions to 0. A reflection makes that √q,
    and keeps the eigenvalues, which a projection would not.
    """
    own, root = np.sqrt(shares.sum(2)), np.sqrt(q)
    normals = own + root
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    reflections = np.eye(len(q)) - 2 * normals[:, :, None] * normals[:, None]
    return root[:, None] * (reflections @ in_symmetric_form(shares) @ reflections) / root
