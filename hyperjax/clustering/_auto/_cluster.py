"""The best clustering that the library has, in one call."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from hyperjax._utilities import generator, interruptible
from hyperjax.clustering._agreement import adjusted_rand_index
from hyperjax.clustering._auto._candidates import (
    by_name,
    evened,
    families,
    first_beliefs,
    price,
    trusted,
)
from hyperjax.clustering._auto._groups import Groups
from hyperjax.clustering._auto._supervised import Calibration
from hyperjax.clustering._modularity._estimate import ModularityEdges
from hyperjax.clustering._modularity._louvain import louvain
from hyperjax.clustering._propagation._belief_propagation import belief_propagation
from hyperjax.clustering._propagation._em import learn
from hyperjax.clustering._propagation._marginals import Marginals
from hyperjax.clustering._result import Clustering, checked_count, require_clusterable
from hyperjax.clustering._spectral._spectral import bethe_hessian
from hyperjax.networks import Hypergraph, Names, encode

_TOL = 3e-3  # labels settle long before their probabilities do
_SWEEPS, _WORK = (50, 300), 3e8  # fewest and most; between those, sweeps times message entries
_SAME = 0.98  # the adjusted Rand index from which two fits count as the same
_UNSURE = 0.8  # a fit is unsure if its nodes' likeliest groups have a lower mean probability
_MOST_GROUPS = 24  # the most that it finds when no count is given
_ENOUGH_KNOWN = 0.02, 5  # of the nodes, and in each group, to fit a model to them alone


class Trial(NamedTuple):
    """One affinity family, fitted from one starting partition."""

    unsettled: bool  # the free energy of such a run is rough, so it must win by a tenth
    cost: float  # the free energy, less that of one group, plus the price of the parameters
    proven: bool  # by the spectrum, or by costing less than one group
    marginals: Marginals
    network: Hypergraph  # of the edges that were trusted


@interruptible()
def cluster(
    h: Hypergraph,
    num_groups: int | None = None,
    known: Mapping[Any, Any] | None = None,
    seed: Any = 0,
) -> Groups:
    """Find the groups, by belief propagation with a blockmodel that it chooses and learns.

    It starts from `bethe_hessian` and `louvain`, learns each suitable family from each start, and
    keeps the lowest free energy, after a price for each parameter. Data with no structure gives one
    group. It runs on the host.

    Args:
        h: The hypergraph.
        num_groups: By default it chooses, up to 24, or takes the number of `known` labels.
        known: Labels for some nodes, by name. The other nodes get labels from among those.
        seed: An integer or a JAX key.

    >>> import hyperjax as hj
    >>> h, _ = hj.blockmodel.planted({2: 5, 3: 5}, {2: 0.1, 3: 0.7}).sample(500)
    >>> print(hj.cluster(h))
    Clustering of 500 nodes into 2 groups, by Blockmodel(AllOrNothing, ...)
      0: 2...; 1: 2...
      signal: size ... (5...%), size ... (4...%)
    """
    require_clusterable(h)
    count = None if num_groups is None else checked_count(h, num_groups)
    names, codes = _encoded(h, known, count)
    count, rng = count or (len(names) if len(names) > 1 else None), generator(seed)
    calibration = None
    if _plenty(codes) and count == len(names) and (distinct := trusted(h, None)) is not None:
        calibration = Calibration(distinct, codes, len(names), rng)

    found = None if calibration and calibration.doubts else best_trial(h, codes, count, rng)
    if calibration and (found is None or calibration.beats(found.network, found.marginals)):
        return Groups.named(h, names, calibration.probabilities(), calibration.model)
    if found is not None:
        best = found.marginals
        model = best.model if found.proven else None
        return Groups.named(h, names, np.asarray(best.probabilities), model, best.converged)
    given = np.bincount(codes[codes >= 0], minlength=1)
    shares = given / given.sum() if given.any() else np.ones(1)
    chances = np.where(codes[:, None] >= 0, codes[:, None] == np.arange(len(given)), shares)
    return Groups.named(h, names, chances, None)


def best_trial(
    h: Hypergraph, codes: np.ndarray, count: int | None, rng: np.random.Generator
) -> Trial | None:
    """Fit every affinity family from every starting partition, and return the best fit by BIC.

    `codes` has each node's known group, or −1. The result is None if no fit shows structure.
    """
    spectral = _spectral(h, count, codes.max() >= 0, rng)
    simple = trusted(h, spectral.labels if spectral.detected else None)
    if simple is None or count == 1:
        return None
    trials = [*_trials(simple, spectral, codes, count)] if spectral.detected else []
    if count and (_plenty(codes) or not spectral.detected):
        trials += _trials(simple, None, codes, count)
    if count is None or not spectral.detected:
        found = louvain(simple, seed=rng.integers(2**31))
        # On sparse data Louvain splits noise into many groups, which are not worth a trial.
        most = max(count or 0, spectral.num_groups, _MOST_GROUPS // 2)
        if 1 < found.num_groups <= most and _promises_more(simple, found, trials):
            trials += _trials(simple, found, codes, count)
    # Known labels are to be filled in even if the edges alone would prove nothing.
    trials = [trial for trial in trials if trial.proven] or (trials if codes.max() > 0 else [])
    return _choice(trials) if trials else None


def _plenty(codes: np.ndarray) -> bool:
    """Whether enough labels are known to fit a model to them alone."""
    given = np.bincount(codes[codes >= 0], minlength=1)
    return bool(given.sum() >= _ENOUGH_KNOWN[0] * len(codes) and given.min() >= _ENOUGH_KNOWN[1])


def _spectral(
    h: Hypergraph, count: int | None, whole: bool, rng: np.random.Generator
) -> Clustering:
    """Return the Bethe Hessian's clustering, with at most `count` or `_MOST_GROUPS` groups.

    With `whole`, return no more groups than the spectrum supports. Otherwise half of a true group
    could take another group's known label.
    """
    found = bethe_hessian(h, count, seed=rng.integers(2**31))
    most = min(count or _MOST_GROUPS, len(found.strengths) + 1 if whole else h.num_nodes)
    return found if found.num_groups <= most else bethe_hessian(h, most, seed=rng.integers(2**31))


def _encoded(h: Hypergraph, known: Any, count: int | None) -> tuple[Names, np.ndarray]:
    """Return the distinct known labels, and each node's position among them, or −1."""
    if not (known is None or hasattr(known, "items")):
        raise TypeError("known must map nodes' names to labels, as in {'a': 'red', 'b': 'blue'}")
    pairs, codes = [] if known is None else list(known.items()), np.full(h.num_nodes, -1)
    names, positions = encode([label for _, label in pairs], "group")
    codes[[h.node_names.position(node, "node") for node, _ in pairs]] = positions
    if count is not None and count < len(names):
        raise ValueError(f"known has {len(names)} labels, but num_groups is {count}")
    return names, codes


def _promises_more(h: Hypergraph, found: Clustering, trials: list[Trial]) -> bool:
    """Whether, even by Louvain's own measure, its labels beat those of every proven trial.

    It often adds a few tiny groups to the same ones, and a trial's cost grows with the groups.
    """
    edges = ModularityEdges.of(h)

    def worth(labels: np.ndarray) -> float:
        return edges.estimate(labels)[2] - price(h, len(edges.sizes) * len(np.unique(labels)))

    rivals = [worth(np.asarray(trial.marginals.labels)) for trial in trials if trial.proven]
    return worth(found.labels) > max(rivals, default=-np.inf)


def _trials(
    h: Hypergraph, start: Clustering | None, codes: np.ndarray, count: int | None
) -> Iterator[Trial]:
    """Yield a fit of each family from this start, or from the known labels if it is None."""
    if start is None and not (codes >= 0).any():
        return
    groups = count or (start.num_groups if start else 0)
    if start is not None and codes.max() >= 0:  # an empty group would take a known one's nodes
        groups = max(min(groups, start.num_groups), codes.max() + 1)
    beliefs, known = first_beliefs(start, codes, groups), by_name(h, codes)
    sweeps = int(np.clip(_WORK / (h.num_incidences * groups), *_SWEEPS))
    options: dict[str, Any] = {"known": known, "tol": _TOL, "max_iter": sweeps, "throw": False}
    runs = [(learn(h, m, init=beliefs, **options), free) for m, free in families(h, beliefs)]
    first = runs[0][0]
    # Near the threshold, learning each group's size and affinity can add more noise than it fits.
    if first.detected and np.asarray(first.probabilities).max(1).mean() < _UNSURE:
        tied = belief_propagation(h, evened(first.model), init=first, **options)
        runs.append((tied, len(first.model.sizes)))
    for result, parameters in runs:
        cost = float(result.free_energy) - h.num_edges + price(h, parameters)
        if np.isfinite(cost) and result.detected:
            by_spectrum = start is not None and len(start.strengths) > 0
            proven = by_spectrum or (cost < 0 and (result.converged or start is None))
            yield Trial(not result.converged, cost, proven, result, h)


def _choice(trials: list[Trial]) -> Trial:
    """Return the trial of lowest cost, or an earlier, simpler one with nearly the same groups."""
    best = min(trials, key=lambda trial: trial.cost + trial.unsettled * abs(trial.cost) / 10)
    return next(
        trial
        for trial in trials
        if trial.unsettled <= best.unsettled
        and adjusted_rand_index(trial.marginals.labels, best.marginals.labels) >= _SAME
    )
