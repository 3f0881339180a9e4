"""Which lines of an undirected file only repeat an earlier link the other way round."""

from collections.abc import Callable

import numpy as np
lazy import pandas as pd


def find_mirrors(
    ends: np.ndarray,
    layers: np.ndarray,
    weights: np.ndarray | None,
    line_at: Callable[[int], int],
    known_undirected: bool | np.ndarray,
) -> np.ndarray:
    """A mask of the lines to drop. Each line pairs off with at most one of the opposite way."""
    sources, targets = ends.T
    ways = np.sign(targets - sources)  # 0 for a loop
    links = _groups(_groups(np.minimum(sources, targets), np.maximum(sources, targets)), layers)
    if not _has_both(links, ways).any():
        return np.zeros(len(ways), bool)
    alike = links if weights is None else _groups(links, _factorize(weights))
    mirrors = _closes_a_pair(alike, ways)
    # Read backwards, the lines that close a pair are the ones that opened it.
    single = (ways != 0) & ~mirrors & ~_closes_a_pair(alike[::-1], ways[::-1])[::-1]
    unequal = single & _has_both(links, ways * single)
    if weights is not None and unequal.any():
        one = int(unequal.argmax())
        other = int((unequal & (links == links[one]) & (ways != ways[one])).argmax())
        raise ValueError(
            f"line {line_at(one)} gives a link the weight {weights[one]}, and line "
            f"{line_at(other)} gives it {weights[other]} the other way: make them equal, or pass "
            "directed=True"
        )
    unknown = np.logical_not(known_undirected)
    if (single & unknown).any() and (mirrors & unknown).any():
        twice, once = (line_at(int((each & unknown).argmax())) for each in (mirrors, single))
        raise ValueError(
            f"line {twice} lists an earlier link the other way, but line {once} has no such "
            "counterpart: pass directed=True, or directed=False to count a link listed both ways "
            "once"
        )
    return mirrors


def _factorize(values: np.ndarray) -> np.ndarray:
    return pd.factorize(values)[0]


def _groups(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """One code for each distinct pair of codes."""
    return _factorize(first.astype(np.int64) * (int(second.max()) + 1) + second)


def _has_both(groups: np.ndarray, ways: np.ndarray) -> np.ndarray:
    """Whether each line's group has lines of both ways."""
    return ((np.bincount(groups, ways > 0) > 0) & (np.bincount(groups, ways < 0) > 0))[groups]


def _closes_a_pair(groups: np.ndarray, ways: np.ndarray) -> np.ndarray:
    """Whether the earlier lines of each line's group have a surplus of the opposite way."""
    order = np.argsort(groups * len(groups) + np.arange(len(groups)))  # quicker than a stable sort
    totals = np.bincount(groups, ways)
    surplus = np.empty(len(ways))
    surplus[order] = np.cumsum(ways[order])
    surplus -= ways + (np.cumsum(totals) - totals)[groups]
    return surplus * ways < 0
