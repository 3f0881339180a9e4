"""From signals to a label for every node."""

from functools import partial

import numpy as np
import scipy.sparse as sp
from scipy.special import rel_entr

from hyperjax.clustering._spectral._centres import Centres
from hyperjax.clustering._spectral._couplings import shares_by_kind
from hyperjax.clustering._spectral._pruning import Core
from hyperjax.clustering._spectral._signals import Signals
from hyperjax.networks import Hypergraph

# A low lift suits eigenvectors that crowd onto a few nodes, and a high one unequal groups.
_LIFTS = 0.25, 1, 8
_CLEAR = 2  # from this strength on, most labels are right, and so they can correct the others


def labels_for(
    h: Hypergraph, core: Core, signals: Signals, num_groups: int, rng: np.random.Generator
) -> np.ndarray:
    """With −1 for the nodes that nothing links to a group."""
    best = partial(max, key=partial(_information, core))
    labels = best(Centres(core, signals, num_groups, rng, lift).of_nodes() for lift in _LIFTS)
    if signals.strengths[: num_groups - 1].min() > _CLEAR:
        matrix, kinds = core.kinds.matrix, core.kinds.of_edge
        voted = _vote(matrix, kinds, np.ones(len(kinds)), labels, _evidence(core, labels))
        if len(np.unique(voted)) == len(np.unique(labels)):
            labels = best([labels, voted])
    return _extend(h, core, labels)


def _extend(h: Hypergraph, core: Core, labels: np.ndarray) -> np.ndarray:
    """To the nodes outside the core. An edge counts as the commonest kind of the nearest size."""
    matrix, weights = h._matrix, np.asarray(h.edge_weights, float)
    sizes, codes = np.unique(np.diff(matrix.indptr), return_inverse=True)
    distances = abs(sizes[:, None] - core.kinds.sizes) + 1 / (1 + core.incidences)
    kinds, evidence = distances.argmin(1)[codes], _evidence(core, labels)
    weights = weights / np.median(weights[weights > 0])
    for _ in range(3):  # hubs; what hangs on those; and what hangs on that
        edges = (matrix.T @ (labels < 0)) & (weights > 0)
        voted = _vote(matrix[:, edges], kinds[edges], weights[edges], labels, evidence)
        labels = np.where(labels < 0, voted, labels)
    return labels


def _vote(
    matrix: sp.csc_array,
    kinds: np.ndarray,
    weights: np.ndarray,
    labels: np.ndarray,
    evidence: np.ndarray,
) -> np.ndarray:
    """Each node's likeliest group given its neighbours' labels, or −1 if none of them has one."""
    groups = len(evidence[0])
    known = (labels[:, None] == np.arange(groups)).astype(float)
    scores = np.tile(np.log(known.sum(0) + 1e-9), (len(labels), 1))
    heard = np.zeros(len(labels))
    for kind in np.unique(kinds):
        members, copies = matrix[:, kinds == kind], weights[kinds == kind]
        neighbours = members @ (copies[:, None] * (members.T @ known))
        neighbours -= (members @ copies)[:, None] * known
        scores += neighbours @ evidence[kind]
        heard += neighbours.sum(1)
    return np.where(heard > 0, scores.argmax(1), -1)


def _evidence(core: Core, labels: np.ndarray) -> np.ndarray:
    """[k, t, s]: the log-odds for group s, from one fellow member in group t.

    An edge's members are not independent witnesses, so in a larger edge each counts for less.
    """
    shares, chance = _shares(core, labels)
    odds = (shares + 1e-12) / (chance + 1e-12)
    return np.log(0.999 * odds + 0.001) / np.sqrt(core.kinds.sizes - 1)[:, None, None]


def _information(core: Core, labels: np.ndarray) -> float:
    """How much a member's label says about a fellow member's."""
    return core.incidences @ rel_entr(*_shares(core, labels)).sum((1, 2))


def _shares(core: Core, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of the pairs of labels in each kind of edge: as they are, and if they were independent."""
    shares = shares_by_kind(core, labels[core.kinds.matrix.indices], labels.max() + 1)
    own = shares.sum(2)
    return shares, own[:, :, None] * own[:, None]
