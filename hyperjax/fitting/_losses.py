"""Losses from what people know, by name: scores, a ranking, comparisons or labels."""

from collections.abc import Hashable, Iterable, Mapping, Set
from numbers import Integral
from typing import Any

import numpy as np
from jaxtyping import ArrayLike

from hyperjax._utilities import to_device
from hyperjax.blockmodel import nonnegative, real, stored
from hyperjax.centrality import Of
from hyperjax.fitting._misfit import Comparisons, Labels, Loss, Ranking, Scores
from hyperjax.fitting._named import distinct_positions, names_of, split_items
from hyperjax.networks import Hypergraph, Multiplex, distinct_names


def score_loss(
    network: Hypergraph | Multiplex, scores: Mapping[Any, float] | ArrayLike, of: Of = "nodes"
) -> Loss:
    """The Kullback–Leibler divergence Σ t log(t / x), of given scores t from a result's x.

    Both are scaled to sum to 1 over the names that are given, so counts will do.

    Args:
        network: The network whose names the data uses.
        scores: Nonnegative numbers: a mapping or a Series by name, an array with all, or a result.
        of: What is scored.

    >>> import hyperjax as hj
    >>> h = hj.Hypergraph.from_edges([["a", "b"], ["b", "c"]])
    >>> print(f"{hj.fitting.score_loss(h, {'a': 10, 'b': 20})([0.25, 0.5, 0.25]):.3f}")
    0.000
    """
    names = names_of(network, of)
    given: Any = scores.to_frame(of)["score"] if hasattr(scores, "node_names") else scores  # type: ignore[union-attr]
    if hasattr(given, "items"):
        positions, given = split_items(names, of, given, "scores")
    else:
        positions = np.arange(len(names), dtype=np.int32)
    values = nonnegative(real(given, "scores"), "scores")
    if values.shape != positions.shape:
        raise ValueError(
            f"expected a score for each of the {len(names):,} {of}, or a mapping from some of "
            f"their names, but got shape {values.shape}"
        )
    if len(values) < 2 or not values.any():
        raise ValueError("scores needs at least two numbers, and not all 0: only ratios count")
    return Scores(names, of, to_device(positions), stored(values / values.mean()))


def ranking_loss(
    network: Hypergraph | Multiplex, names: Iterable[Any], of: Of = "nodes", *, top: bool = False
) -> Loss:
    """Minus the Plackett–Luce log-likelihood of a ranking.

    Each place goes to one of those left, with chance in proportion to its score to the power
    `sharpness`. Call it as `loss(result, sharpness=1.0)`.

    Args:
        network: The network whose names the data uses.
        names: Some or all of the names, the best first. A list or a set among them is a tie.
        of: What is ranked.
        top: If true, all that are not listed come after those that are.

    >>> import hyperjax as hj
    >>> h = hj.Hypergraph.from_edges([["a", "b"], ["b", "c"]])
    >>> print(f"{hj.fitting.ranking_loss(h, ['b'], top=True)([0.25, 0.5, 0.25]):.3f}")  # log 2
    0.693
    """
    known = names_of(network, of)
    if isinstance(names, str | Set | Mapping) or _holds_scores(names):
        raise TypeError(
            "a ranking is a list of names, the best first: of a sorted Series pass its index, "
            "and for scores use score_loss"
        )
    places = [
        list(each) if isinstance(each, list | Set) and each not in known else [each]
        for each in (names.tolist() if hasattr(names, "tolist") else names)
    ]
    listed = [name for place in places for name in place]
    positions = distinct_positions(known, of, listed, "the ranking")
    unlisted = np.setdiff1d(np.arange(len(known) * top, dtype=np.int32), positions)
    lengths = [len(place) for place in places if place]
    if len(lengths) + (len(unlisted) > 0) < 2:
        raise ValueError("a ranking needs at least two places, or one with top=True")
    first_tied = np.repeat(np.cumsum(lengths) - lengths, lengths).astype(np.int32)
    return Ranking(known, of, *map(to_device, (positions, first_tied, unlisted)))


def comparison_loss(
    network: Hypergraph | Multiplex, pairs: Iterable[Iterable[Hashable]], of: Of = "nodes"
) -> Loss:
    """Minus the Bradley–Terry log-likelihood of (winner, loser) pairs of names.

    i beats j with odds (x_i / x_j) to the power `sharpness`. Call it as
    `loss(result, sharpness=1.0)`. Pairs may repeat or disagree, and may be a table's two columns.

    >>> import hyperjax as hj
    >>> h = hj.Hypergraph.from_edges([["a", "b"], ["b", "c"]])
    >>> print(f"{hj.fitting.comparison_loss(h, [('b', 'a')])([0.25, 0.5, 0.25]):.3f}")  # log 3/2
    0.405
    """
    names, positions = names_of(network, of), []
    for pair in np.asarray(pairs, object).tolist() if hasattr(pairs, "shape") else pairs:
        if isinstance(pair, str | Set) or not np.iterable(pair) or len(both := list(pair)) != 2:
            raise ValueError(f"each comparison is a (winner, loser) pair, but one is {pair!r}")
        positions.append([names.position(name, of[:-1]) for name in both])
        if positions[-1][0] == positions[-1][1]:
            raise ValueError(f"{both[0]!r} is compared with itself")
    if not positions:
        raise ValueError("there are no comparisons")
    return Comparisons(names, of, to_device(np.array(positions, np.int32).T))


def label_loss(
    network: Hypergraph, labels: Mapping[Any, Any], groups: Iterable[Hashable] | None = None
) -> Loss:
    """Minus the log-probability that a result gives to these nodes' labels.

    Leave them out of belief propagation's `known`, or it will only repeat them.

    Args:
        network: The network whose names the data uses.
        labels: A mapping or a Series, by node name.
        groups: The label of each column of the probabilities. By default they are 0, 1, ...

    >>> import hyperjax as hj
    >>> loss = hj.fitting.label_loss(hj.Hypergraph.from_edges([[0, 1]]), {1: "x"}, ["x", "y"])
    >>> print(f"{loss([[0.9, 0.1], [0.5, 0.5]]):.3f}")
    0.693
    """
    if not hasattr(labels, "items"):
        raise TypeError("labels must map nodes' names to their groups, as in {'a': 0, 'b': 1}")
    names = names_of(network, "nodes")
    positions, given = split_items(names, "nodes", labels, "labels")
    if groups is not None:
        columns = distinct_names(groups, "group")
        given = [columns.position(label, "group") for label in given]
    for label in given:
        if not (isinstance(label, Integral) and label >= 0):  # type: ignore[operator]
            raise ValueError(f"the label {label!r} is not a group's number: list them in groups=")
    numbers = to_device(np.array(given, np.int32))
    return Labels(names, "nodes", to_device(positions), numbers, int(max(given)) + 1)


def _holds_scores(given: Any) -> bool:
    """Return whether this is a pandas object of scores by name, and not a column of names."""
    if not hasattr(given, "iloc"):
        return False
    by_name = given.index.dtype.kind not in "iu" or given.index.name in ("node", "edge", "layer")
    return given.ndim > 1 or given.dtype.kind == "f" or (given.dtype.kind in "iu" and by_name)
