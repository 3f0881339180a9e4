"""Guessing, and then estimating, how each class of edges couples its members' groups.

Where the C_k share their eigenvectors, J splits into one operator for each of those, with a number
for each C_k. These are the couplings. Eigenvectors whose couplings are in proportion share one.
"""

import itertools
from collections.abc import Iterator

import numpy as np

from hyperjax.blockmodel import in_symmetric_form, pair_shares
from hyperjax.clustering._host._distinct import thirds
from hyperjax.clustering._spectral._pruning import Pruned

_ALIKE = 0.9  # the cosine above which two sets of couplings get one operator
_MOST_OPERATORS = 3


def plain(pruned: Pruned) -> np.ndarray:
    """Return B's couplings: each class's relative weight, clipped so that none drowns the rest."""
    median = np.quantile(pruned.weights, 0.5, weights=pruned.incidences, method="inverted_cdf")
    return np.clip(pruned.weights / median, 1 / 3, 3)


def starts(pruned: Pruned, both_signs: bool) -> Iterator[np.ndarray]:
    """Yield distinct guesses at the couplings, the likeliest first.

    Each tier of sizes, and then each tier of weights, is tried as positive, negative and 0. Unless
    `both_signs`, a guess and its negative count as the same.
    """
    base = plain(pruned) / (pruned.classes.sizes - 1)
    guesses = [base]
    for tiers in thirds(pruned.classes.sizes, pruned.incidences), pruned.tiers.round():
        parts = [base * (tiers == each) for each in np.unique(tiers)]
        parts = [
            part / np.sqrt(part**2 @ pruned.steps)
            for part in parts
            if _can_detect(pruned, part, 0.1)
        ]
        for signs in sorted(
            itertools.product((1, -1, 0), repeat=len(parts)), key=lambda s: s.count(0)
        ):
            guesses += [np.array(signs) @ parts] * bool(parts)
    guesses += [
        base * (pruned.classes.sizes == size) for size in np.unique(pruned.classes.sizes)[:6]
    ]

    tried: list[np.ndarray] = []
    for guess in guesses:
        cosines = np.array([cosine(pruned, guess, other) for other in tried])
        repeats = np.any((cosines if both_signs else abs(cosines)) > 0.97)
        if _can_detect(pruned, guess, 1) and not repeats:
            tried.append(guess)
            yield guess


def estimated(pruned: Pruned, labels: np.ndarray, num_groups: int) -> list[np.ndarray]:
    """Estimate the C_k from a label for each incidence, and return their eigenvectors' couplings.

    The strongest come first, and those that are nearly in proportion are averaged into one.
    """
    blocks = in_symmetric_form(shares_by_class(pruned, labels, num_groups))
    vectors = np.linalg.eigh(np.tensordot(pruned.steps, blocks @ blocks, 1))[1][:, :0:-1]
    rest = list(np.einsum("sa,kst,ta->ak", vectors, blocks, vectors, optimize=True))
    merged: list[np.ndarray] = []
    while rest and len(merged) < _MOST_OPERATORS:
        alike = [k == 0 or cosine(pruned, rest[0], each) > _ALIKE for k, each in enumerate(rest)]
        merged.append(np.mean(list(itertools.compress(rest, alike)), 0))
        rest = [each for each, taken in zip(rest, alike, strict=True) if not taken]
    return merged


def shares_by_class(pruned: Pruned, labels: np.ndarray, num_groups: int) -> np.ndarray:
    """Return, for each class, the share of its pairs of members that has each pair of labels."""
    matrix, classes = pruned.classes.matrix, pruned.classes.of_edge
    return pair_shares(matrix, np.ones(len(classes)), labels, num_groups, classes)[1]


def cosine(pruned: Pruned, first: np.ndarray, second: np.ndarray) -> float:
    """Return the cosine between two sets of couplings, with each class weighted by its steps.

    Its square is the share of the SNR that is left if one set is used where the other is true.
    """
    lengths = np.sqrt((first**2 @ pruned.steps) * (second**2 @ pruned.steps))
    return float(first * second @ pruned.steps / lengths) if lengths else 0.0


def _can_detect(pruned: Pruned, couplings: np.ndarray, least: float) -> bool:
    """Whether walks along the classes with a nonzero coupling branch at a rate above `least`."""
    return pruned.radius(np.sign(couplings)) ** 2 > least
