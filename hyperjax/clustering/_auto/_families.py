"""Choosing the family of a blockmodel for the groups that `cluster` finds."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from hyperjax import blockmodel
from hyperjax.blockmodel import Blockmodel
from hyperjax.clustering._auto._cluster import cluster
from hyperjax.clustering._host._distinct import DistinctEdges
from hyperjax.clustering._host._evidence import Partition
from hyperjax.clustering._propagation._em import learn
from hyperjax.clustering._propagation._marginals import Marginals
from hyperjax.clustering._spectral._pruning import SMALL_COMPONENT
from hyperjax.networks import Hypergraph
from hyperjax.nonbacktracking import EdgeClasses


def best_blockmodel(h: Hypergraph, known: Any, count: int | None, seed: Any) -> Marginals | None:
    """Learn each suitable family from `cluster`'s groups, and return the fit with the lowest BIC.

    `known` numbers its groups from 0. The result is None if there are no groups to start from.
    """
    found = cluster(h, count, known, seed)
    if count is None:  # small components are groups of their own, but say nothing of a model
        sizes = np.bincount(found._codes[found.placed])
        count = int(np.sum(sizes >= SMALL_COMPONENT * sizes.max(initial=0)))
        found = found if count == found.num_groups else cluster(h, max(count, 1), known, seed)
    edges = DistinctEdges.of(h)
    informed = found.detected or (known is not None and len(known) > 0)
    if edges is None or found.num_groups == 1 or not informed:
        return None
    beliefs = found.probabilities[:, np.argsort(np.asarray(found.group_names))]
    beliefs = 0.8 * beliefs + 0.2 * beliefs.mean(0)
    groups = Partition(edges, found._codes[edges.nodes])
    fits = [
        (learn(h, model, known=known, init=beliefs, tol=3e-3, max_iter=300, throw=False), free)
        for model, free in _families(h, beliefs, groups.pairwise > groups.planted)
    ]
    price = np.log(h.num_edges) / 2
    costs = [float(fit.free_energy) + price * free for fit, free in fits]
    return fits[np.argmin(np.nan_to_num(costs, nan=np.inf))][0]


def _families(
    h: Hypergraph, beliefs: np.ndarray, with_pairwise: bool
) -> Iterator[tuple[Blockmodel, int]]:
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
    if with_pairwise:
        blocks = dict.fromkeys(sizes, np.zeros((groups, groups)))
        yield blockmodel.pairwise(blocks, **rest), len(sizes) * groups * (groups - 1) // 2
