"""What `cluster` tries: the edges that it trusts, the starts, and the families."""

from collections.abc import Iterator
from typing import Any

import numpy as np
lazy from scipy.optimize import linear_sum_assignment
lazy from scipy.special import rel_entr

from hyperjax import blockmodel
from hyperjax.blockmodel import Blockmodel, in_symmetric_form, pair_shares
from hyperjax.clustering._result import Clustering
from hyperjax.clustering._spectral._pruning import distinct_edges, thirds
from hyperjax.networks import Hypergraph, Names
from hyperjax.nonbacktracking import EdgeClasses

_SURE = 0.8  # how much of a node's first belief is on its label
_PAIRWISE_WORK = 20_000_000  # incidences times ℓ², which a pairwise step holds at once


def trusted(h: Hypergraph, labels: np.ndarray | None) -> Hypergraph | None:
    """Return a hypergraph with each distinct edge once, at weight 1, or None if there is none.

    As copies, a heavy edge would only confirm itself. A tier of weights is dropped if its signal
    per edge, by these labels, is under half that of the heaviest tier.
    """
    matrix, weights = distinct_edges(h._matrix, np.asarray(h.edge_weights, float))
    if matrix.nnz == 0:
        return None
    tiers = thirds(weights, np.diff(matrix.indptr))
    if labels is not None and tiers.any():
        classes, count = EdgeClasses.of(matrix, tiers), labels.max() + 1
        shares = pair_shares(
            matrix, np.ones(len(weights)), labels[matrix.indices], count, classes.of_edge
        )
        blocks, amounts = in_symmetric_form(shares[1]), np.bincount(classes.of_edge)
        sizes = np.unique(classes.sizes, return_inverse=True)[1]
        tier_of_class = np.bincount(classes.of_edge, tiers).astype(int) // amounts
        top = np.zeros((sizes.max() + 1, count, count))
        top[sizes[tier_of_class == tiers.max()]] = blocks[tier_of_class == tiers.max()]
        said, most = (
            np.bincount(tier_of_class, amounts * (b * top[sizes]).sum((1, 2)))
            for b in (blocks, top[sizes])
        )
        # A few repeats are a tier too, but too small a one to judge the others by.
        if np.mean(tiers == tiers.max()) > 0.1:
            matrix = matrix[:, (said >= most / 2)[tiers]]
    edges = Names(np.arange(matrix.shape[1]))
    return Hypergraph._from_matrix(matrix, h.node_names, edges, None, None)


def first_beliefs(found: Clustering | None, known: np.ndarray, num_groups: int) -> np.ndarray:
    """Return each node's starting probabilities, with the found groups matched to the `known`."""
    counts = np.bincount(known[known >= 0], minlength=num_groups) + 1.0
    if found is None:
        return np.tile(counts / counts.sum(), (len(known), 1))
    used = found.placed & (found.labels < num_groups)
    agreement = np.zeros((num_groups, num_groups))
    np.add.at(agreement, (found.labels[used & (known >= 0)], known[used & (known >= 0)]), 1)
    labels = linear_sum_assignment(-agreement)[1][found.labels[used]]
    shares = np.bincount(labels, minlength=num_groups) + 1.0
    beliefs = np.tile(shares / shares.sum(), (len(known), 1))
    beliefs[used] = (1 - _SURE) * beliefs[used] + _SURE * np.eye(num_groups)[labels]
    return beliefs


def families(h: Hypergraph, beliefs: np.ndarray) -> Iterator[tuple[Blockmodel, int]]:
    """Yield a degree-corrected model of each suitable family, and its number of free parameters.

    On two groups and sizes up to 3, all-or-nothing can already be any affinity.
    """
    theta, groups = np.bincount(h._matrix.indices, minlength=h.num_nodes), beliefs.shape[1]
    sizes = EdgeClasses.by_size(h).sizes.tolist()
    q = theta @ beliefs / theta.sum()
    rest: dict[str, Any] = {"degrees": dict.fromkeys(sizes, 1), "proportions": q, "theta": theta}

    inside = {k: np.maximum(q ** (k - 1), 1e-6 * (k > 3)) for k in sizes}
    yield blockmodel.all_or_nothing(inside, **rest), len(sizes) * groups
    if sizes[-1] > 3:
        # For each group a type that is nearly pure and one that only leans to it; and one of noise.
        profiles = np.vstack([*(a * np.eye(groups) + (1 - a) * q for a in (0.9, 0.3)), q])
        shares = dict.fromkeys(sizes, np.concatenate([q, q, [1]]))
        parameters = 2 * groups * len(sizes) + len(profiles) * (groups - 1)
        yield blockmodel.mixture(shares, profiles, **rest), parameters
    parameters = len(sizes) * groups * (groups - 1) // 2
    affordable = groups > 2 and h.num_incidences * groups**2 <= _PAIRWISE_WORK
    if affordable and _preference(h, beliefs) > price(h, parameters) / 2:
        blocks = dict.fromkeys(sizes, np.zeros((groups, groups)))
        yield blockmodel.pairwise(blocks, **rest), parameters


def evened(model: Blockmodel) -> Blockmodel:
    """Return the planted model of equal groups that has the same mean eigenvalue at each size."""
    groups, within = model.num_groups, {}
    for k, block in model.blocks().items():
        chance = groups ** (1.0 - k)
        within[k] = np.clip(
            chance + (1 - chance) * np.trace(np.asarray(block)) / (groups - 1), 0, 1
        )
    return blockmodel.planted(model.degrees, within, groups, theta=model.theta)


def _preference(h: Hypergraph, beliefs: np.ndarray) -> float:
    """Return the log-likelihood gained by modelling which groups mix, or ∞ if that is unknown."""
    labels, groups, lengths = beliefs.argmax(1), beliefs.shape[1], np.diff(h._matrix.indptr)
    if not labels.std():
        return np.inf
    codes = labels[h._matrix.indices]
    sizes, shares = pair_shares(h._matrix, np.ones(len(lengths)), codes, groups, lengths)
    apart, own = shares * (1 - np.eye(groups)), shares.sum(2)
    chance = own[:, :, None] * own[:, None] * (1 - np.eye(groups)) + 1e-30
    chance *= (apart.sum((1, 2)) / chance.sum((1, 2)))[:, None, None]
    return np.bincount(lengths)[sizes] @ rel_entr(apart, chance).sum((1, 2))


def price(h: Hypergraph, parameters: int) -> float:
    """Return the BIC's penalty for this many parameters, in units of free energy."""
    return parameters * float(np.log(h.num_edges)) / 2


def by_name(h: Hypergraph, codes: np.ndarray) -> dict[Any, int]:
    return dict(zip(h.node_names[codes >= 0], codes[codes >= 0].tolist(), strict=True))
