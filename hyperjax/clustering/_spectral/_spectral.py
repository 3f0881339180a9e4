"""The three spectral clusterings, and their loop: eigenpairs, embedding, k-means, new couplings."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from hyperjax._utilities import generator, interruptible
from hyperjax.clustering._result import Clustering, checked_count, require_clusterable
from hyperjax.clustering._spectral import _couplings
from hyperjax.clustering._spectral._labels import Centres, labels_for
from hyperjax.clustering._spectral._outliers import (
    Finder,
    Outliers,
    Signals,
    of_hessian,
    of_jacobian,
    spreads,
)
from hyperjax.clustering._spectral._pruning import Pruned
from hyperjax.networks import Hypergraph

_MOST_ROUNDS = 5  # of estimating the couplings again, from one start
_MOST_RETURNS = 2  # with no count given, stop once this many starts in a row find nothing new
_CHANCE, _WIDEST_MARGIN = 1.9, 0.4  # a few in a hundred random hypergraphs exceed this margin
_MOST_GROUPS = 64  # the largest count of groups that can be found
_MOST_LOCALISED = 32  # the most eigenpairs to compute, when localised ones hide the signals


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
    rng, pruned = generator(seed), h._of_weights("pruned", lambda: Pruned.of(h))
    if pruned is not None and num_groups != 1:
        starts = (
            _couplings.starts(pruned, find is of_hessian) if learn else [_couplings.plain(pruned)]
        )
        signals = SpectralSearch(pruned, find, num_groups, learn, rng).run(list(starts))
        if signals.width:
            labels = labels_for(h, pruned, signals, num_groups or signals.width + 1, rng)
            return Clustering.of(h, labels, signals.strengths)
    return Clustering.of(h, np.zeros(h.num_nodes, int), np.zeros(0))


@dataclass
class SpectralSearch:
    """The search, over couplings, for enough informative eigenvectors to split the nodes."""

    pruned: Pruned
    find: Finder
    num_groups: int | None
    learn: bool  # whether to estimate the couplings again from the labels
    rng: np.random.Generator
    # An eigenvector on fewer nodes than this is localised, as on a clique that hangs on the rest.
    least_spread: float = field(init=False)
    found: dict[bytes, Outliers] = field(default_factory=dict)  # by the couplings' bytes

    def run(self, starts: Sequence[np.ndarray]) -> Signals:
        """Return the signals. Localised eigenvectors count only if there are too few others."""
        self.least_spread = len(self.pruned.inside) / (10 * (self.num_groups or 10))
        signals = self._try(starts)
        localised = [self._localised_spreads(self.found.get(start.tobytes())) for start in starts]
        missing = self._wanted - signals.width if self.num_groups else signals.width == 0
        if missing <= 0 or not any(map(len, localised)):
            return signals
        widest = max(range(len(starts)), key=lambda k: localised[k].max(initial=0))
        # Admit twice as many as are missing, and any that are half as wide as those.
        self.least_spread = np.sort(localised[widest])[-2 * missing :].min() / 2
        return self._try([starts[widest], *starts[:widest], *starts[widest + 1 :]])

    @property
    def _wanted(self) -> int:
        """How many signals it takes to tell the groups apart."""
        return (self.num_groups or _MOST_GROUPS) - 1

    @property
    def _most(self) -> int:
        """How many signals to keep.

        It is more than are wanted, since in real data a split within one group can be stronger than
        that between two others.
        """
        return 2 * self._wanted if self.num_groups else self._wanted

    def _margin(self, spreads: np.ndarray | float = np.inf) -> Any:
        """Return the share of the bulk's radius by which chance can put an eigenvalue beyond it.

        The fewer nodes there are, or an eigenvector lies on, the farther chance can take it.
        """
        nodes = np.minimum(
            len(self.pruned.inside), 4 * spreads
        )  # noise spreads over about a quarter
        return np.minimum(_CHANCE * nodes ** (-1 / 3), _WIDEST_MARGIN)

    def _try(self, starts: Sequence[np.ndarray]) -> Signals:
        """Try the starts in turn, until the signals are enough or localised ones hide any more.

        On real data most starts seem to show something new, and then refine to the same signals.
        """
        total, returns = Signals.none(self.pruned), 0
        for couplings in starts:
            signals, before = self._signals(couplings), total.width
            if total.joined(signals).width > before:
                signals = self._refined(signals, couplings) if self.learn else signals
                total = total.joined(clear := self._beyond_chance(signals))
                returns = 0 if total.width > before else returns + (clear.width > 0)
            crowded = self.found[couplings.tobytes()].more
            exhausted = returns == _MOST_RETURNS and not self.num_groups
            if total.width >= self._wanted or crowded or exhausted:
                break
        return total.take(slice(self._most))

    def _beyond_chance(self, signals: Signals) -> Signals:
        """Return the signals that are too strong for chance, or for overlapping edges, to explain.

        If the count is given and one signal passes, keep those that overlap could explain as well.
        They prove no group, but may help to place one.
        """
        excess = signals.strengths / (1 + self._margin(spreads(signals.nodes)))
        proven = excess > self.pruned.widening
        return signals.take(excess > 1 if self.num_groups and proven.any() else proven)

    def _refined(self, signals: Signals, couplings: np.ndarray) -> Signals:
        """Estimate the couplings from the signals' labels, and find new signals, until settled.

        Each edge is judged by its members' cavity labels, which they would have without it. Labels
        that the edge had helped to choose would only confirm the couplings that were used.
        """
        used = [couplings]
        for _ in range(_MOST_ROUNDS):
            signals = signals.take(slice(self._most))
            num_groups = min(signals.width, self._wanted) + 1
            labels = Centres(self.pruned, signals, num_groups, self.rng).of_incidences()
            new = _couplings.estimated(self.pruned, labels, num_groups)
            # Near the threshold every part of the SNR counts, and far above it little does.
            settled = max(1 - 0.001 * signals.strengths.min() ** 3, 0.95)
            if all(max(_couplings.cosine(self.pruned, a, b) for b in used) > settled for a in new):
                break
            better = Signals.none(self.pruned)
            for each in new:
                better = better.joined(self._signals(each))
            if better.width == 0:
                break
            signals, used = better, new
        return signals

    def _signals(self, couplings: np.ndarray) -> Signals:
        """Return the signals for these couplings, without the localised eigenvectors."""
        key = couplings.tobytes()
        # `slots` takes few values, since for J each compiles a program.
        slots = 4 * -(-(self.num_groups or 2) // 2)
        most = _MOST_LOCALISED if self.num_groups else _MOST_GROUPS
        # Better couplings may lift an outlier that is only a third of the way through the margin.
        least = (1 + self._margin() / 3) * (1 if self.num_groups else self.pruned.widening)
        while key not in self.found:
            seed = self.rng.integers(2**31)
            outliers = self.find(self.pruned, couplings, slots, least, seed)
            enough = np.sum(outliers.spreads >= self.least_spread) > self._wanted
            if enough or not outliers.more or 2 * slots > most:
                self.found[key] = outliers
            slots = min(4 * slots, most)
        outliers = self.found[key]
        return Signals.of(self.pruned, outliers, outliers.spreads >= self.least_spread)

    def _localised_spreads(self, outliers: Outliers | None) -> np.ndarray:
        """Return the spreads of the localised eigenvectors that stand out from the bulk."""
        if outliers is None:
            return np.zeros(0)
        clear = abs(outliers.strengths) > 1 + self._margin(outliers.spreads)
        return outliers.spreads[clear & (outliers.spreads < self.least_spread)]
