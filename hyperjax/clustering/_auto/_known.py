"""Filling in labels from known ones: the candidates, and the choice by held-out labels."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from scipy.special import log_softmax, softmax
lazy from scipy.optimize import linear_sum_assignment

from hyperjax.clustering._auto._found import Found
from hyperjax.clustering._auto._search import Search
from hyperjax.clustering._host._distinct import DistinctEdges
from hyperjax.clustering._propagation._planted import PlantedFit

_FOLDS = 4
_WIDTH = 64  # the least number of eigenvectors that the labels are regressed on


class Prediction(NamedTuple):
    """One candidate's scores, with a column for each group."""

    scores: np.ndarray  # a row for each node
    held_out: np.ndarray  # a row for each known node, computed without its label
    fit: PlantedFit | None = None


def with_known(search: Search, found: Found, known: np.ndarray, num_labels: int) -> Found:
    """Return the groups of the known labels, followed by any others that the count has room for.

    `found` has the groups that the edges show alone, and `known` each node's label, or −1. One of
    those groups stays if it is no label's main group, and has under a quarter of its share of them.
    """
    table = np.zeros((found.labels.max() + 1, num_labels))
    np.add.at(table, (found.labels[known >= 0], known[known >= 0]), 1)
    if num_labels > 1 and table.any():
        filled = _fill_in(search, found, known, table)
    else:
        filled = Found(np.zeros(len(known), int), found.detected)
    sizes = np.bincount(found.labels)
    unnamed = table.sum(1) <= sizes * np.mean(known >= 0) / 4
    unnamed[table.argmax(0)[table.any(0)]] = False
    room = None if search.count is None else max(search.count - num_labels, 0)
    others = np.flatnonzero(unnamed)[np.argsort(-sizes[unnamed], kind="stable")][:room]
    if len(others) == 0:
        return filled
    numbers = np.full(len(sizes), -1)
    numbers[others] = num_labels + np.arange(len(others))
    labels = np.where(numbers[found.labels] < 0, filled.labels, numbers[found.labels])
    return Found(labels, filled.detected)


def _fill_in(search: Search, found: Found, known: np.ndarray, table: np.ndarray) -> Found:
    """Return the candidate that best predicts the held-out known labels.

    The first candidate is kept unless another leads it by a standard error, since a few labels say
    little. `table` counts the known labels (columns) in each of the groups that were `found`.
    """
    num_groups = table.shape[1]
    told, counts = np.flatnonzero(known >= 0), np.bincount(known[known >= 0], minlength=num_groups)
    truth = known[told]
    diffusion, *regressions = _cross_validated(search, known, num_groups)
    blend = Prediction(
        (diffusion.scores + np.mean([each.scores for each in regressions], 0)) / 2,
        (diffusion.held_out + np.mean([each.held_out for each in regressions], 0)) / 2,
    )
    votes = table[found.labels] + counts / counts.sum()
    own = np.eye(num_groups)[truth]
    by_group = Prediction(_normalised(votes), _normalised(votes[told] - own))
    candidates = [blend, diffusion, *regressions, by_group]

    start = linear_sum_assignment(-table)[1][found.labels] if len(table) <= num_groups else None
    if start is None or not found.detected:
        start = blend.scores.argmax(1)
    if (fit := search.propagated(start, num_groups, known)) is not None:
        propagated = Prediction(fit.cavities, fit.cavities[told], fit)
        candidates.insert(0 if found.couplings else len(candidates), propagated)

    right = [each.held_out.argmax(1) == truth for each in candidates]
    best = max(range(len(right)), key=lambda each: _lead(right[each], right[0], 1))
    detected = found.detected or _lead(right[best], truth == counts.argmax(), 2) > 0
    if (chosen := candidates[best]).fit is not None:
        return Found.of_fit(search.edges, chosen.fit, detected)
    return Found(chosen.scores.argmax(1), detected, sp.csr_array(_calibrated(chosen, own)))


def _cross_validated(search: Search, known: np.ndarray, num_groups: int) -> list[Prediction]:
    """Return the labels' diffusion, and their regressions on the plain and diffused embeddings."""
    told = search.rng.permutation(np.flatnonzero(known >= 0))
    told = told[np.argsort(known[told], kind="stable")]  # so each fold has a share of each group
    given = (known[:, None] == np.arange(num_groups)).astype(np.float32)
    width, embedding = max(_WIDTH, 2 * num_groups), search.embedding

    def predict(labels: np.ndarray) -> list[np.ndarray]:
        return [
            _self_trained(search.edges, labels),
            _ridge(embedding.rows(width), labels, 1),
            _ridge(embedding.rows(width, 1), labels, 0.3),
        ]

    scores = predict(given)
    held_out = np.zeros((len(scores), *given.shape), np.float32)
    for fold in (told[first::_FOLDS] for first in range(min(_FOLDS, len(told)))):
        shown = given.copy()
        shown[fold] = 0
        held_out[:, fold] = [each[fold] for each in predict(shown)]
    return [*map(Prediction, scores, held_out[:, known >= 0])]


def _self_trained(edges: DistinctEdges, given: np.ndarray) -> np.ndarray:
    """Spread the labels far, and then spread every node's likeliest label a short way."""
    first = _spread(edges, given, given.sum(0), 0.9, 30)
    likeliest = first * (first == first.max(1, keepdims=True))
    sources = np.where(given.any(1, keepdims=True), 3 * given, likeliest)
    return (first + _spread(edges, sources, given.sum(0), 0.7, 6)) / 2


def _spread(
    edges: DistinctEdges, sources: np.ndarray, counts: np.ndarray, alpha: float, steps: int
) -> np.ndarray:
    """Return label spreading's scores (Zhou and others, 2004), with the groups' masses evened."""
    scale, scores, restart = edges.degrees**-0.5, sources, (1 - alpha) * sources
    step = edges.projection.scaled(alpha * scale, scale)
    for _ in range(steps):
        scores = (received := step(scores)) + restart
    masses = np.maximum(received.sum(0), 1e-30)
    return _normalised(np.maximum(received, 0) / masses * np.sqrt(counts) + 1e-30 * (counts + 1))


def _ridge(rows: np.ndarray, given: np.ndarray, penalty: float) -> np.ndarray:
    """Regress the known labels on the rows. A node weighs more if its group has few labels."""
    told = given.any(1)
    weights = given[told] @ np.maximum(given.sum(0), 1) ** -0.5
    weighted = rows[told].T * (weights * told.sum() / max(weights.sum(), 1))
    gram = weighted @ rows[told] + penalty * np.eye(rows.shape[1], dtype=np.float32)
    return rows @ np.linalg.solve(gram, weighted @ given[told])


def _lead(first: np.ndarray, second: np.ndarray, errors: float) -> float:
    """Return how many more labels `first` gets right, less this many standard errors."""
    return int(first.sum() - second.sum()) - errors * np.sqrt(np.sum(first != second))


def _calibrated(prediction: Prediction, truth: np.ndarray) -> np.ndarray:
    """Return a softmax of the scores, at the temperature that best fits the held-out labels."""
    smoothed = truth + 1 / truth.size  # so a few right answers do not make it certain
    sharpness = max(
        2.0 ** np.arange(0, 8, 0.5),
        key=lambda each: np.sum(smoothed * log_softmax(each * prediction.held_out, 1)),
    )
    return softmax(sharpness * prediction.scores, 1)


def _normalised(scores: np.ndarray) -> np.ndarray:
    return scores / scores.sum(1, keepdims=True)
