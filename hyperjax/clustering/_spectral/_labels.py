"""From signals to a label for every node: k-means on the embeddings, and then neighbours' votes."""

import warnings
from functools import partial

import numpy as np
import scipy.sparse as sp
lazy from scipy.special import rel_entr
lazy from sklearn.cluster import KMeans
lazy from sklearn.exceptions import ConvergenceWarning

from hyperjax.clustering._spectral._couplings import shares_by_class
from hyperjax.clustering._spectral._outliers import Signals
from hyperjax.clustering._spectral._pruning import Pruned
from hyperjax.networks import Hypergraph

_SAMPLE = 5000  # k-means is fitted to this many nodes, or to a hundred for each group
# In `Centres`, a low lift suits localised eigenvectors, and a high one suits unequal groups.
_LIFTS = 0.25, 1, 8
_CLEAR = 2  # from this strength on, most labels are right, and so they can correct the others


def labels_for(
    h: Hypergraph, pruned: Pruned, signals: Signals, num_groups: int, rng: np.random.Generator
) -> np.ndarray:
    """Return each node's group, or −1 if nothing links the node to a group."""
    best = partial(max, key=partial(_information, pruned))
    labels = best(Centres(pruned, signals, num_groups, rng, lift).of_nodes() for lift in _LIFTS)
    if signals.strengths[: num_groups - 1].min() > _CLEAR:
        matrix, classes = pruned.classes.matrix, pruned.classes.of_edge
        voted = _vote(matrix, classes, np.ones(len(classes)), labels, _evidence(pruned, labels))
        if len(np.unique(voted)) == len(np.unique(labels)):
            labels = best([labels, voted])
    return _extend(h, pruned, labels)


class Centres:
    """The k-means of the nodes' embeddings, each scaled by how far its eigenvalue stands out.

    A length mostly reflects a degree, so each point gets its degree as one more coordinate, and is
    then moved onto the unit sphere. `lift` is that coordinate's typical size beside the others.
    """

    def __init__(
        self,
        pruned: Pruned,
        signals: Signals,
        num_groups: int,
        rng: np.random.Generator,
        lift: float = 1,
    ) -> None:
        self.pruned, self.signals = pruned, signals
        self.scales = (signals.strengths - 1 / signals.strengths).astype(np.float32)
        count = min(len(pruned.inside), max(_SAMPLE, 100 * num_groups))
        sample = rng.choice(pruned.inside, count, replace=False)
        lengths = np.linalg.norm(signals.nodes[sample] * self.scales, axis=1)
        self.unit = lift * max(float(np.median(lengths / pruned.degrees[sample])), 1e-15)
        self.model = KMeans(min(num_groups, count), n_init=10, random_state=rng.integers(2**31))
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # equal points
            self.model.fit(self._directions(signals.nodes[sample], sample))

    def of_nodes(self) -> np.ndarray:
        """Return each node's label, or −1 if the node was pruned."""
        inside, labels = self.pruned.inside, np.full(len(self.signals.nodes), -1)
        labels[inside] = self.model.predict(self._directions(self.signals.nodes[inside], inside))
        return labels

    def of_incidences(self) -> np.ndarray:
        """Return the label that each member of each edge would have without that edge."""
        members = self.pruned.classes.matrix.indices
        return self.model.predict(self._directions(self.signals.cavities, members))

    def _directions(self, embeddings: np.ndarray, nodes: np.ndarray) -> np.ndarray:
        degrees = self.pruned.degrees[nodes].astype(np.float32)
        scaled = embeddings * (self.scales / self.unit)
        points = np.column_stack([scaled, degrees]).astype(np.float32)
        return points / np.sqrt(np.einsum("ij,ij->i", points, points))[:, None]


def _extend(h: Hypergraph, pruned: Pruned, labels: np.ndarray) -> np.ndarray:
    """Label the pruned nodes by their neighbours' votes.

    A pruned edge may be in no class, so each counts as the commonest class of the nearest size.
    """
    matrix, weights = h._matrix, np.asarray(h.edge_weights, float)
    sizes, codes = np.unique(np.diff(matrix.indptr), return_inverse=True)
    distances = abs(sizes[:, None] - pruned.classes.sizes) + 1 / (1 + pruned.incidences)
    classes, evidence = distances.argmin(1)[codes], _evidence(pruned, labels)
    weights = weights / np.median(weights[weights > 0])
    for _ in range(3):  # this reaches the hubs, their neighbours, and the neighbours of those
        edges = (matrix.T @ (labels < 0)) & (weights > 0)
        voted = _vote(matrix[:, edges], classes[edges], weights[edges], labels, evidence)
        labels = np.where(labels < 0, voted, labels)
    return labels


def _vote(
    matrix: sp.csc_array,
    classes: np.ndarray,
    weights: np.ndarray,
    labels: np.ndarray,
    evidence: np.ndarray,
) -> np.ndarray:
    """Return each node's likeliest group given its neighbours' labels, or −1 if they have none."""
    groups = len(evidence[0])
    known = (labels[:, None] == np.arange(groups)).astype(float)
    scores = np.tile(np.log(known.sum(0) + 1e-9), (len(labels), 1))
    heard = np.zeros(len(labels))
    for k in np.unique(classes):
        members, copies = matrix[:, classes == k], weights[classes == k]
        neighbours = members @ (copies[:, None] * (members.T @ known))
        neighbours -= (members @ copies)[:, None] * known
        scores += neighbours @ evidence[k]
        heard += neighbours.sum(1)
    return np.where(heard > 0, scores.argmax(1), -1)


def _evidence(pruned: Pruned, labels: np.ndarray) -> np.ndarray:
    """Return at [k, t, s] the log-odds for group s, from a fellow member in group t in class k.

    An edge's members are not independent witnesses, so in a larger edge each counts for less.
    """
    shares, chance = _shares(pruned, labels)
    odds = (shares + 1e-12) / (chance + 1e-12)
    return np.log(0.999 * odds + 0.001) / np.sqrt(pruned.classes.sizes - 1)[:, None, None]


def _information(pruned: Pruned, labels: np.ndarray) -> float:
    """Return the mutual information of fellow members' labels, summed over the incidences."""
    return pruned.incidences @ rel_entr(*_shares(pruned, labels)).sum((1, 2))


def _shares(pruned: Pruned, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each class's shares of the pairs of labels: as observed, and under independence."""
    shares = shares_by_class(pruned, labels[pruned.classes.matrix.indices], labels.max() + 1)
    own = shares.sum(2)
    return shares, own[:, :, None] * own[:, None]
