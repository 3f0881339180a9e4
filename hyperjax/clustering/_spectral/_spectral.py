"""The three spectral clusterings."""

from typing import Any

import numpy as np

from hyperjax._utilities import generator, interruptible
from hyperjax.clustering._result import Clustering, checked_count, require_clusterable
from hyperjax.clustering._spectral import _couplings
from hyperjax.clustering._spectral._labels import labels_for
from hyperjax.clustering._spectral._outliers import Finder, of_hessian, of_jacobian
from hyperjax.clustering._spectral._pruning import Core
from hyperjax.clustering._spectral._search import SpectralSearch
from hyperjax.networks import Hypergraph


def nb_spectral(h: Hypergraph, num_groups: int, *, seed: Any = 0) -> Clustering:
    """Cluster by the real eigenvalues of B outside its bulk (Chodrow, Eikmeier and Haddock, 2023).

    It counts all sizes alike, so it is blind where they pull in opposite directions.

    >>> import hyperjax as hj
    >>> h, _ = hj.blockmodel.planted({2: 5, 3: 5}, {2: 0.2, 3: 0.55}).sample(600)
    >>> hj.clustering.nb_spectral(h, 2)
    Clustering of 600 nodes: no structure was detected, so they are all in one group
    """
    return _cluster(h, checked_count(h, num_groups), of_jacobian, seed, learn=False)


def bp_spectral(h: Hypergraph, num_groups: int, *, seed: Any = 0) -> Clustering:
    """Cluster by the real eigenvalues of J outside its bulk (Chodrow, Eikmeier and Haddock, 2023).

    It guesses the C_k, trying each size's sign, and then repeats: eigenpairs, embedding, k-means,
    and new C_k from the labels. On the blockmodel it works down to the threshold, SNR = 1.

    >>> import hyperjax as hj
    >>> h, _ = hj.blockmodel.planted({2: 5, 3: 5}, {2: 0.2, 3: 0.55}).sample(600)
    >>> hj.clustering.bp_spectral(h, 2).detected
    True
    """
    return _cluster(h, checked_count(h, num_groups), of_jacobian, seed, learn=True)


def bethe_hessian(h: Hypergraph, num_groups: int | None = None, *, seed: Any = 0) -> Clustering:
    """Cluster by the Bethe Hessian's negative eigenvalues (Saade, Krzakala and Zdeborová, 2014).

    It learns the t_k as `bp_spectral` learns the C_k. Without `num_groups`, there is one group more
    than there are informative eigenvalues, and at most 64.

    >>> import hyperjax as hj
    >>> h, _ = hj.blockmodel.planted({2: 5, 3: 5}, {2: 0.8, 3: 0.6}, 3).sample(600)
    >>> hj.clustering.bethe_hessian(h).num_groups
    3
    """
    count = None if num_groups is None else checked_count(h, num_groups)
    return _cluster(h, count, of_hessian, seed, learn=True)


@interruptible()
def _cluster(
    h: Hypergraph, num_groups: int | None, find: Finder, seed: Any, learn: bool
) -> Clustering:
    require_clusterable(h)
    rng, core = generator(seed), h._of_weights("core", lambda: Core.of(h))
    if core is not None and num_groups != 1:
        starts = _couplings.starts(core, find is of_hessian) if learn else [_couplings.plain(core)]
        signals = SpectralSearch(core, find, num_groups, learn, rng).run(list(starts))
        if signals.width:
            labels = labels_for(h, core, signals, num_groups or signals.width + 1, rng)
            return Clustering.of(h, labels, signals.strengths)
    return Clustering.of(h, np.zeros(h.num_nodes, int), np.zeros(0))
