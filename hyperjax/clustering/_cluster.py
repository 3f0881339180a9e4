"""The best clustering that the library has, in one call."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from hyperjax._seeds import generator
from hyperjax.clustering._candidates import families, first_beliefs, trusted
from hyperjax.clustering._groups import Groups
from hyperjax.clustering._learning import learn
from hyperjax.clustering._louvain import louvain
from hyperjax.clustering._marginals import Marginals
from hyperjax.clustering._result import Clustering, checked_count, require_host
from hyperjax.clustering._spectral import bethe_hessian
from hyperjax.networks import Hypergraph, Names
from hyperjax.networks._names import distinct_names, encode

_TOL, _SWEEPS = 3e-3, 300  # labels settle long before their probabilities do
_MOST_GROUPS = 24  # that it will find unasked
_ENOUGH_KNOWN = 0.02, 10  # of the nodes, and in each group, to need no other start


class Trial(NamedTuple):
    unsettled: bool  # the free energy of such a run means little, so it comes last
    cost: float  # the free energy, less that of one group, plus the price of the parameters
    marginals: Marginals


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
      0: 25...; 1: 2...
      signal: size 3 attracts (5...%), size 2 repels (4...%)
    """
    require_host(h)
    count = None if num_groups is None else checked_count(h, num_groups)
    names, codes = _encoded(h, known, count)
    count, rng = count or (len(names) if len(names) > 1 else None), generator(seed)
    given = np.bincount(codes[codes >= 0], minlength=count or 1)
    supervised = given.sum() >= _ENOUGH_KNOWN[0] * h.num_nodes and given.mean() >= _ENOUGH_KNOWN[1]

    spectral = None
    if not (supervised and count == len(names)):
        spectral = bethe_hessian(h, count, seed=rng.integers(2**31))
        if spectral.num_groups > _MOST_GROUPS and count is None:
            spectral = bethe_hessian(h, _MOST_GROUPS, seed=rng.integers(2**31))
    simple = trusted(h, spectral.labels if spectral and spectral.detected else None)
    best = None
    if simple is not None and count != 1:
        trials = [
            trial
            for start, proven in _starts(simple, spectral, count, rng)
            for trial in _trials(simple, start, codes, count)
            if trial.marginals.detected and (proven or (trial.cost < 0 and not trial.unsettled))
        ]
        best = min(trials, key=lambda trial: trial[:2]).marginals if trials else None
    return _result(h, best, names, codes, np.zeros(0) if spectral is None else spectral.strengths)


def _encoded(h: Hypergraph, known: Any, count: int | None) -> tuple[Names, np.ndarray]:
    """The known labels, and each node's position among them, or −1."""
    if not (known is None or hasattr(known, "items")):
        raise TypeError("known must map nodes' names to labels, as in {'a': 'red', 'b': 'blue'}")
    pairs, codes = [] if known is None else list(known.items()), np.full(h.num_nodes, -1)
    names, positions = encode([label for _, label in pairs], "group")
    codes[[h.node_names.position(node, "node") for node, _ in pairs]] = positions
    if count is not None and count < len(names):
        raise ValueError(f"known has {len(names)} labels, but num_groups is {count}")
    return names, codes


def _starts(
    h: Hypergraph, spectral: Clustering | None, count: int | None, rng: np.random.Generator
) -> Iterator[tuple[Clustering | None, bool]]:
    """Each with whether it has already stood out from chance. None is the known labels alone."""
    if spectral is None or (count and not spectral.detected):
        yield None, False
    if spectral is None:
        return
    if spectral.detected:
        yield spectral, True
    if count is None or not spectral.detected:
        found = louvain(h, seed=rng.integers(2**31))
        # On sparse data Louvain splits noise into many groups, which are not worth a trial.
        if 1 < found.num_groups <= max(count or 0, spectral.num_groups, _MOST_GROUPS // 2):
            yield found, False


def _trials(
    h: Hypergraph, start: Clustering | None, codes: np.ndarray, count: int | None
) -> Iterator[Trial]:
    if start is None and not (codes >= 0).any():
        return
    groups = count or (start.num_groups if start else 0)
    beliefs = first_beliefs(start, codes, groups)
    known = dict(zip(h.node_names[codes >= 0], codes[codes >= 0].tolist(), strict=True))
    for model, parameters in families(h, beliefs):
        result = learn(h, model, known=known, init=beliefs, tol=_TOL, max_iter=_SWEEPS, throw=False)
        cost = float(result.free_energy) - h.num_edges + parameters * np.log(h.num_edges) / 2
        if np.isfinite(cost):
            yield Trial(not result.converged, cost, result)


def _result(
    h: Hypergraph, best: Marginals | None, names: Names, codes: np.ndarray, strengths: np.ndarray
) -> Groups:
    if best is None:
        commonest = np.bincount(codes[codes >= 0], minlength=1).argmax()
        groups, placed = np.where(codes >= 0, codes, commonest), np.ones(h.num_nodes, bool)
    else:
        groups, placed = np.asarray(best.labels), (np.asarray(best.model.theta) > 0) | (codes >= 0)
    total = max(len(names), 1) if best is None else best.model.num_groups
    # Groups without a known label are numbered by size, with numbers that no known label has.
    sizes = np.bincount(groups, minlength=total)[len(names) :]
    numbers = np.array([k for k in range(total + len(names)) if k not in names])
    rest = numbers[np.argsort(np.argsort(-sizes, kind="stable"))]
    all_names = distinct_names([*names, *rest.tolist()], "group")
    return Groups(np.asarray(all_names)[groups], placed, strengths, h, all_names, best)
