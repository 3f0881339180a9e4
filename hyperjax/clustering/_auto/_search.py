"""The search for groups that no label is known of: the candidates, and the choice among them."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import scipy.sparse as sp

from hyperjax.clustering._auto._found import Found
from hyperjax.clustering._auto._small import separate_parts
from hyperjax.clustering._host._distinct import DistinctEdges
from hyperjax.clustering._host._evidence import Partition
from hyperjax.clustering._modularity._louvain import louvain_labels
from hyperjax.clustering._modularity._moves import clumps, cluster_projection
from hyperjax.clustering._propagation._planted import PlantedFit, propagate
from hyperjax.clustering._spectral._embedding import Embedding, k_means, voted
from hyperjax.clustering._spectral._pruning import SMALL_COMPONENT
from hyperjax.clustering._spectral._spectral import bethe_hessian
from hyperjax.networks import Hypergraph

_COUNTS = 2, 3, 4, 6, 8, 12, 16, 24, 32  # an open count climbs these, and Louvain goes beyond
_MANY = 10  # from about this many groups on, k-means misses some that Louvain finds
_SURCHARGE = 0.3  # in clumped data a label costs more by this share, times √(links for each node)
_TINY = 50  # on fewer nodes, even obvious groups may not stand out from chance
_MOST_ENTRIES = 10**8  # of an array with a row for each incidence and a column for each group


@dataclass
class Search:
    """The search on one hypergraph. `edges` are its distinct edges, or those of some components."""

    h: Hypergraph
    edges: DistinctEdges
    rng: np.random.Generator
    count: int | None
    embedding: Embedding = field(init=False)

    def __post_init__(self) -> None:
        self.embedding = Embedding(self.edges, self.rng)

    def run(self) -> Found:
        """Return the groups. With the count open, none of them spans two components."""
        if self.count == 1:
            return Found(np.zeros(self.edges.num_nodes, int), False)
        if self.count:
            return self._choose()
        components = self.edges.components
        populations = np.bincount(components)
        large = populations[components] >= SMALL_COMPONENT * populations.max()
        found = Search(self.h, self.edges.within(large), self.rng, None)._choose()
        if len(populations) > 1:
            found = found.split(components, large)
        if (parts := separate_parts(self.edges, found.labels, self.rng)).any():
            found = found.split(parts, np.ones_like(large))
        detected = found.detected or Partition(self.edges, found.labels).stands_out
        return found._replace(detected=detected)

    def _choose(self) -> Found:
        """Try the candidates that the data calls for, and improve the best by propagation."""
        best, many = self._spectral(self.embedding)
        if (reweighted := self._reweighted(best)) is not None:
            best = max(best, self._spectral(Embedding(reweighted, self.rng))[0], key=self._merit)
        if many or not (self.count or self.tree_like or best.stands_out):
            best = max([*self._louvain(), best], key=self._merit)
        detected = best.stands_out
        if not detected and (self.count or 0) > 2:
            detected = self._first(self.embedding, 2).stands_out  # then fewer groups do

        # Those candidates see only attraction, so a size that seems idle may hold another split.
        partial = self.tree_like and (reweighted is not None or best.pairwise > best.planted)
        attracts = best.polya > 0 or (detected and self.clumped)
        if (partial or not attracts) and (weak := self._bethe_hessian()) is not None:
            if self.clumped and self.count not in (None, 2):
                return Found(best.labels, True)
            if weak.evidence > best.evidence or (self.tree_like and not detected):
                best = weak
            detected = True

        if detected or self.count:
            fit = self.propagated(best.labels, best.num_groups)
            if fit is not None and self._improves(fit := _keeping_closed_groups(fit, best), best):
                return Found.of_fit(self.edges, fit, detected)
            return Found(best.labels, detected)
        if self.edges.num_nodes >= _TINY:
            return Found(np.zeros_like(best.labels), False)
        return Found(cluster_projection(*self._pairs, self.rng), False)

    # The criterion

    def _merit(self, partition: Partition, surcharge: float = _SURCHARGE) -> tuple[bool, float]:
        """Return the nats that a partition saves, as a key to sort by.

        The Pólya urn is the better judge of where nodes belong. But it would spend a group on every
        clump, so the plainer planted affinity sets an open count wherever it saves anything. Even
        that counts a triangle's sides as independent evidence, which the surcharge offsets. A
        clique is a group at any scale, so it pays none.
        """
        if self.count:
            return True, partition.polya
        scale = np.sqrt(self.edges.num_nodes * self.edges.matrix.nnz / 2)
        extra = (
            surcharge * scale * partition.entropy * (1 - partition.density**2)
            if self.clumped
            else 0
        )
        plain = partition.planted > extra
        return plain, (partition.planted if plain else partition.polya) - extra

    def _improves(self, fit: PlantedFit, best: Partition) -> bool:
        """Return whether belief propagation's fit should replace the partition that it began at.

        Its gain estimates a likelihood only at a fixed point. Messages that still swing can part a
        hub from all its neighbours, so their labels must then save as much as those they replace.
        """
        if fit.gain <= max(best.evidence, 1):
            return False
        if fit.settled or not best.stands_out:
            return True
        return self._partition(fit.cavities.argmax(1)).evidence >= best.evidence

    @cached_property
    def _closure(self) -> tuple[float, float]:
        return self.edges.closure(self.rng)

    @property
    def clumped(self) -> bool:
        """Whether triangles are far commoner than by chance. A few large groups add only some."""
        observed, by_chance = self._closure
        return observed > 4 * by_chance + 0.003

    @property
    def tree_like(self) -> bool:
        """Whether short loops are as rare as belief propagation assumes."""
        return not self.clumped and self._closure[0] <= 0.25

    # The candidates

    def _spectral(self, embedding: Embedding) -> tuple[Partition, bool]:
        """Return the best k-means or the components, and whether there may be many groups."""
        tried = (
            {self.count: self._first(embedding, self.count)}
            if self.count
            else self._climb(embedding)
        )
        count = max(tried, key=lambda count: self._merit(tried[count]))
        if not self.tree_like:
            points = [embedding.leading(count), embedding.smoothed(count, 2)]
        else:
            points = (
                [embedding.smoothed(count)] if self.count and not tried[count].stands_out else []
            )
        others = (self._k_means(embedding, each, count) for each in points)
        best = max([tried[count], *others], key=lambda each: each.polya)
        components = Partition(self.edges, self.edges.components)
        if components.num_groups > 1 and self.count in (None, components.num_groups):
            best = max(components, best, key=self._merit)
        # On a tree the eigenvectors are clean, so there Louvain only goes where the climb cannot.
        return best, self._finest(tried) >= (_COUNTS[-2] if self.tree_like else _MANY)

    def _climb(self, embedding: Embedding) -> dict[int, Partition]:
        """Raise the count until it has twice failed to help, and then bisect around the best."""
        tried: dict[int, Partition] = {}
        for count in sorted({min(count, self.edges.num_nodes) for count in _COUNTS}):
            tried[count] = self._first(embedding, count)
            if self._finest(tried) in [*tried][:-2]:
                break
        while True:
            best = max(tried, key=lambda count: self._merit(tried[count]))
            below = max((count for count in tried if count < best), default=best)
            above = min((count for count in tried if count > best), default=best)
            if not (middles := {(below + best) // 2, (best + above) // 2} - tried.keys()):
                return tried
            tried |= {count: self._first(embedding, count) for count in sorted(middles)}

    def _finest(self, tried: dict[int, Partition]) -> int:
        """Return the best count without the surcharge, which can hide a rise that comes later."""
        return max(tried, key=lambda count: self._merit(tried[count], 0))

    def _first(self, embedding: Embedding, count: int) -> Partition:
        """Return the first candidate. Where there are no loops, there are no clumps to smooth."""
        points = embedding.leading(count) if self.tree_like else embedding.smoothed(count)
        return self._k_means(embedding, points, count)

    def _k_means(self, embedding: Embedding, points: np.ndarray, count: int) -> Partition:
        labels = k_means(points, count, self.rng)
        return self._partition(voted(embedding.edges, labels) if self._affords(count) else labels)

    def _reweighted(self, partition: Partition) -> DistinctEdges | None:
        """Weight each class by its coupling. Return None if that would change little."""
        factors = np.maximum(partition.couplings, 0.01)
        volumes = np.bincount(self.edges.classes, self.edges.weights * self.edges.sizes)
        squared_cosine = (volumes @ factors) ** 2 / (volumes @ factors**2 * volumes.sum())
        return self.edges.scaled(factors / factors.max()) if squared_cosine < 0.9 else None

    def _louvain(self) -> list[Partition]:
        """Return Louvain's groups: merged by k-means to a given count, or else with its clumps."""
        labels = louvain_labels(self.edges, self.rng)
        if not self.count:
            return [self._partition(labels), self._partition(clumps(*self._pairs, self.rng))]
        if labels.max() >= self.count:
            points = self.embedding.smoothed(self.count)
            means = np.array([np.bincount(labels, column) for column in points.T], np.float32).T
            labels = k_means((means / np.bincount(labels)[:, None])[labels], self.count, self.rng)
        return [self._partition(labels)] if labels.max() + 1 == self.count else []

    @property
    def _pairs(self) -> tuple[sp.csc_array, np.ndarray]:
        """The projection as Louvain's moves take it: the incidences, and the weight of a pair."""
        return self.edges.matrix.astype(float), self.edges.weights / (self.edges.sizes - 1)

    def _bethe_hessian(self) -> Partition | None:
        """Return weak or repelling groups: just two in clumped data, where each clump counts."""
        if (count := 2 if self.clumped else self.count) and count > _COUNTS[-1]:
            return None
        found = bethe_hessian(self.h, count, seed=self.rng.integers(2**31))
        return self._partition(found.labels[self.edges.nodes]) if found.detected else None

    def propagated(
        self, labels: np.ndarray, num_groups: int, known: np.ndarray | None = None
    ) -> PlantedFit | None:
        """Run belief propagation from these labels. Return None where it does not apply."""
        if num_groups == 1 or not self._affords(num_groups) or not self.tree_like:
            return None
        shares = np.bincount(labels, minlength=num_groups) / len(labels)
        start = 0.95 * np.eye(num_groups)[labels] + 0.05 * shares
        return propagate(self.edges, start, np.full(len(labels), -1) if known is None else known)

    def _partition(self, labels: np.ndarray) -> Partition:
        """Return these labels' partition. With the count open, no group spans two components."""
        apart = 0 if self.count else self.edges.components.astype(np.int64) * (labels.max() + 1)
        return Partition(self.edges, labels + apart)

    def _affords(self, num_groups: int) -> bool:
        return self.edges.matrix.nnz * num_groups <= _MOST_ENTRIES


def _keeping_closed_groups(fit: PlantedFit, start: Partition) -> PlantedFit:
    """Return the fit, with each group that no edge leaves as it was at the start.

    No message says which label such a group has. So its marginals can drift to a tie between
    labels, and neighbours then fall on different sides of the tie.
    """
    closed, cavities = start.closed[start.labels], fit.cavities.copy()
    cavities[closed] = start.labels[closed, None] == np.arange(start.num_groups)
    return fit._replace(cavities=cavities)
