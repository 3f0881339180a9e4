"""Guessing, and then estimating, how each kind of edge couples its members' groups.

Where the C_k share their eigenvectors, J splits into one operator for each of those, with a number
for each C_k. These are the couplings. Eigenvectors whose couplings are in proportion share one.
"""

import itertools
from collections.abc import Iterator

import numpy as np

from hyperjax.blockmodel import in_symmetric_form, pair_shares
from hyperjax.clustering._spectral._pruning import Core, thirds

_ALIKE = 0.9  # the cosine above which two sets of couplings get one operator
_MOST_OPERATORS = 3


def plain(core: Core) -> np.ndarray:
    """Those of B: 1, or the weight, within a range that lets no class drown the others."""
    median = np.quantile(core.weights, 0.5, weights=core.incidences, method="inverted_cdf")
    return np.clip(core.weights / median, 1 / 3, 3)


def starts(core: Core, both_signs: bool) -> Iterator[np.ndarray]:
    """The likeliest first. Each class of sizes, and then of weights, takes each sign, or 0."""
    base = plain(core) / (core.kinds.sizes - 1)
    guesses = [base]
    for classes in thirds(core.kinds.sizes, core.incidences), core.classes.round():
        parts = [base * (classes == each) for each in np.unique(classes)]
        parts = [
            part / np.sqrt(part**2 @ core.steps) for part in parts if _can_detect(core, part, 0.1)
        ]
        for signs in sorted(
            itertools.product((1, -1, 0), repeat=len(parts)), key=lambda s: s.count(0)
        ):
            guesses += [np.array(signs) @ parts] * bool(parts)
    guesses += [base * (core.kinds.sizes == size) for size in np.unique(core.kinds.sizes)[:6]]

    tried: list[np.ndarray] = []
    for guess in guesses:
        cosines = np.array([cosine(core, guess, other) for other in tried])
        if _can_detect(core, guess, 1) and not np.any(
            (cosines if both_signs else abs(cosines)) > 0.97
        ):
            tried.append(guess)
            yield guess


def estimated(core: Core, labels: np.ndarray, num_groups: int) -> list[np.ndarray]:
    """Those of the eigenvectors of the C_k, strongest first, from a label for each incidence."""
    blocks = in_symmetric_form(shares_by_kind(core, labels, num_groups))
    vectors = np.linalg.eigh(np.tensordot(core.steps, blocks @ blocks, 1))[1][:, :0:-1]
    rest = list(np.einsum("sa,kst,ta->ak", vectors, blocks, vectors, optimize=True))
    merged: list[np.ndarray] = []
    while rest and len(merged) < _MOST_OPERATORS:
        alike = [k == 0 or cosine(core, rest[0], each) > _ALIKE for k, each in enumerate(rest)]
        merged.append(np.mean(list(itertools.compress(rest, alike)), 0))
        rest = [each for each, taken in zip(rest, alike, strict=True) if not taken]
    return merged


def shares_by_kind(core: Core, labels: np.ndarray, num_groups: int) -> np.ndarray:
    matrix, kinds = core.kinds.matrix, core.kinds.of_edge
    return pair_shares(matrix, np.ones(len(kinds)), labels, num_groups, kinds)[1]


def cosine(core: Core, first: np.ndarray, second: np.ndarray) -> float:
    """Its square is the share of the SNR that is left, if one is used where the other is true."""
    lengths = np.sqrt((first**2 @ core.steps) * (second**2 @ core.steps))
    return float(first * second @ core.steps / lengths) if lengths else 0.0


def _can_detect(core: Core, couplings: np.ndarray, least: float) -> bool:
    """Whether walks along the kinds that they use branch at more than this rate."""
    return core.radius(np.sign(couplings)) ** 2 > least
