"""The loop that the spectral methods share: eigenpairs, embedding, k-means, new couplings."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from hyperjax.clustering._spectral import _couplings
from hyperjax.clustering._spectral._centres import Centres
from hyperjax.clustering._spectral._outliers import Finder, Outliers, spreads
from hyperjax.clustering._spectral._pruning import Core
from hyperjax.clustering._spectral._signals import Signals

_MOST_ROUNDS = 5
_MOST_RETURNS = 2  # starts in a row that lead back to what is known, if the count is open
_CHANCE, _WIDEST_MARGIN = 1.9, 0.4  # a few in a hundred random hypergraphs exceed these
_MOST_GROUPS = 64  # that it will count
_MOST_KNOTS = 32  # that it will look past


@dataclass
class SpectralSearch:
    core: Core
    find: Finder
    num_groups: int | None
    learn: bool
    rng: np.random.Generator
    # An eigenvector on fewer nodes than this is a knot, such as a clique that hangs on the rest.
    least_spread: float = field(init=False)
    found: dict[bytes, Outliers] = field(default_factory=dict)

    def run(self, starts: Sequence[np.ndarray]) -> Signals:
        """Knots are structure too, but they count only if there is too little else."""
        self.least_spread = len(self.core.inside) / (10 * (self.num_groups or 10))
        signals = self._try(starts)
        knots = [self._knots(self.found.get(start.tobytes())) for start in starts]
        missing = self._wanted - signals.width if self.num_groups else signals.width == 0
        if missing <= 0 or not any(map(len, knots)):
            return signals
        widest = max(range(len(starts)), key=lambda k: knots[k].max(initial=0))
        # Admit twice as many as are missing, and any that are half as wide as those.
        self.least_spread = np.sort(knots[widest])[-2 * missing :].min() / 2
        return self._try([starts[widest], *starts[:widest], *starts[widest + 1 :]])

    @property
    def _wanted(self) -> int:
        return (self.num_groups or _MOST_GROUPS) - 1

    @property
    def _most(self) -> int:
        """In real data, a split within one group can be stronger than that between two others."""
        return 2 * self._wanted if self.num_groups else self._wanted

    def _margin(self, spreads: np.ndarray | float = np.inf) -> Any:
        """Random hypergraphs have real eigenvalues up to about this far outside the bulk.

        The fewer nodes there are, or an eigenvector lies on, the farther chance can take it.
        """
        nodes = np.minimum(len(self.core.inside), 4 * spreads)  # noise spreads over about a quarter
        return np.minimum(_CHANCE * nodes ** (-1 / 3), _WIDEST_MARGIN)

    def _try(self, starts: Sequence[np.ndarray]) -> Signals:
        """One after another, until there are signals enough, or too many knots to see past.

        On real data most starts seem to show something new, and then refine to the same signals.
        """
        total, returns = Signals.none(self.core), 0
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
        """Overlapping edges add outliers. Those prove no group, but may help to place one."""
        excess = signals.strengths / (1 + self._margin(spreads(signals.nodes)))
        proven = excess > self.core.widening
        return signals.take(excess > 1 if self.num_groups and proven.any() else proven)

    def _refined(self, signals: Signals, couplings: np.ndarray) -> Signals:
        """Each edge is judged by the labels that its members would have without it.

        Labels that it had helped to choose would only confirm the couplings that were used.
        """
        used = [couplings]
        for _ in range(_MOST_ROUNDS):
            signals = signals.take(slice(self._most))
            num_groups = min(signals.width, self._wanted) + 1
            labels = Centres(self.core, signals, num_groups, self.rng).of_incidences()
            new = _couplings.estimated(self.core, labels, num_groups)
            # Near the threshold every part of the SNR counts, and far above it little does.
            settled = max(1 - 0.001 * signals.strengths.min() ** 3, 0.95)
            if all(max(_couplings.cosine(self.core, a, b) for b in used) > settled for a in new):
                break
            better = Signals.none(self.core)
            for each in new:
                better = better.joined(self._signals(each))
            if better.width == 0:
                break
            signals, used = better, new
        return signals

    def _signals(self, couplings: np.ndarray) -> Signals:
        key = couplings.tobytes()
        # Few values of `slots`, since each compiles a program.
        slots = 4 * -(-(self.num_groups or 6) // 2)
        most = _MOST_KNOTS if self.num_groups else _MOST_GROUPS
        # Better couplings may lift one that is only a third of the way through the margin.
        least = (1 + self._margin() / 3) * (1 if self.num_groups else self.core.widening)
        while key not in self.found:
            seed = self.rng.integers(2**31)
            outliers = self.find(self.core, couplings, slots, least, seed)
            enough = np.sum(outliers.spreads >= self.least_spread) > self._wanted
            if enough or not outliers.more or 2 * slots > most:
                self.found[key] = outliers
            slots = most
        outliers = self.found[key]
        return Signals.of(self.core, outliers, outliers.spreads >= self.least_spread)

    def _knots(self, outliers: Outliers | None) -> np.ndarray:
        """The spreads of those that stand out from the bulk."""
        if outliers is None:
            return np.zeros(0)
        clear = abs(outliers.strengths) > 1 + self._margin(outliers.spreads)
        return outliers.spreads[clear & (outliers.spreads < self.least_spread)]
