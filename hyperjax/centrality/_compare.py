"""Several rankings, side by side."""

import itertools
import numbers
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
lazy import pandas as pd
lazy from scipy.stats import kendalltau

from hyperjax._utilities import Summarised, Summary, SummaryTable
from hyperjax.centrality._result import Centrality, Of

type DataFrame = pd.DataFrame  # a dataclass would look the name itself up, and import pandas

_ROWS = 60


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Summarised):
    """Rankings of the same things. Each table is a pandas DataFrame, with a column a ranking.

    Attributes:
        scores: By name, with the best mean rank first.
        ranks: Likewise, from 1. Scores that are equal, up to rounding, share the better rank.
        k: How many of the top places `overlap` compares, and the repr shows.
    """

    scores: DataFrame
    ranks: DataFrame
    k: int

    @cached_property
    def scored(self) -> pd.DataFrame:
        """Whether each ranking places each name. A score of 0 does not, unless some are negative.

        A centrality gives 0 to whatever lies outside its dominant component, and so says nothing of
        where that belongs.
        """
        return (self.scores != 0) | (self.scores < 0).any()

    @cached_property
    def counts(self) -> pd.DataFrame:
        """For each pair of rankings, how many names both score. `tau` compares those."""
        scored = self.scored.astype(np.int64)
        return scored.T @ scored

    @cached_property
    def tau(self) -> pd.DataFrame:
        """Kendall's τ-b for each pair of rankings, on the names that both score.

        It is NaN if there are fewer than two of those, or if one ranking ties them all.
        """

        def on_scored(a: np.ndarray, b: np.ndarray) -> float:
            both = (a > 0) & (b > 0)
            return kendalltau(a[both], b[both]).statistic if both.sum() > 1 else np.nan

        return self._pairwise(self.ranks.to_numpy().T * self.scored.to_numpy().T, on_scored)

    @cached_property
    def overlap(self) -> pd.DataFrame:
        """For each pair of rankings, the share of the top k that they have in common.

        Those that tie for the last of the k places hold equal parts of them, and a name that is not
        scored holds none. If both rankings score fewer than k, the share is of the longer list.
        """

        def shared(a: np.ndarray, b: np.ndarray) -> float:
            places = round(max(a.sum(), b.sum()))
            return np.minimum(a, b).sum() / places if places else np.nan

        first, last = (self.ranks.rank(method=end).to_numpy().T for end in ("min", "max"))
        held = np.clip((self.k + 1 - first) / (last + 1 - first), 0, 1)
        return self._pairwise(held * self.scored.to_numpy().T, shared)

    def to_frame(self) -> pd.DataFrame:
        """One table, with a `score` and a `rank` column under each ranking's label."""
        parts = {
            label: pd.DataFrame({"score": self.scores[label], "rank": self.ranks[label]})
            for label in self.scores
        }
        return pd.concat(parts.values(), axis=1, keys=_labels(parts))

    def __repr__(self) -> str:
        return "\n\n".join(table.text for table in self._summary().tables)

    def _summary(self) -> Summary:
        count, kind = len(self.ranks), f"{self.ranks.index.name}s"
        everything = self.scored.all(axis=None)
        among = f"all {count:,} {kind}" if everything else f"the {kind} that both score above 0"
        tables = [
            _table(f"Ranks of the top {self.k:,} of {count:,}", self.ranks.head(self.k), "{:,}"),
            _table(f"Kendall's τ, on {among}", self.tau, "{:.2f}"),
            _table(f"Overlap of the top {self.k:,}", self.overlap, "{:.2f}"),
        ]
        if not everything:
            tables.insert(2, _table(f"How many of the {count:,} those are", self.counts, "{:,}"))
        return Summary("Comparison of rankings", tables)

    def _pairwise(self, rows: np.ndarray, measure: Callable[..., float]) -> pd.DataFrame:
        table = np.ones((len(rows), len(rows)))
        for i, j in itertools.combinations(range(len(rows)), 2):
            table[i, j] = table[j, i] = measure(rows[i], rows[j])
        return pd.DataFrame(table, self.ranks.columns, self.ranks.columns)


def compare(
    results: Mapping[Any, Any] | Iterable[Any], k: int = 10, of: Of = "nodes"
) -> Comparison:
    """Set rankings side by side: their ranks, Kendall's τ, and the overlap of their top k.

    They are matched by name, and compared on the names that all of them have. Each τ leaves out the
    names to which either of its two rankings gives a score of 0, and `counts` says how many remain.

    Args:
        results: A mapping from labels to centralities, or a sequence of them. A pandas Series or a
            mapping of scores by name will do in place of a centrality.
        k: How many of the top places to compare.
        of: "nodes", "edges" or "layers".

    >>> import hyperjax as hj
    >>> h = hj.Hypergraph.from_edges([["a", "b", "c"], ["c", "d"], ["a", "c"]])
    >>> linear = hj.centrality.node_edge(h)
    >>> c = hj.compare({"linear": linear, "mine": {"a": 3, "b": 2, "c": 4, "d": 2.5}}, k=3)
    >>> c.ranks
          linear  mine
    node
    c          1     1
    a          2     2
    b          3     4
    d          4     3
    >>> print(f"{c.tau.linear.mine:.2f} {c.overlap.linear.mine:.2f}")
    0.67 0.67
    """
    if isinstance(results, Centrality):
        raise TypeError('compare takes several results, such as {"linear": one, "max": another}')
    if not isinstance(k, numbers.Integral) or k < 1:
        raise ValueError(f"k must be a whole number of at least 1, but is {k!r}")
    labelled = dict(results.items() if hasattr(results, "items") else enumerate(results))
    if not labelled:
        raise ValueError("there are no results to compare")
    columns = [named_scores(label, result, of) for label, result in labelled.items()]
    scores = pd.concat(columns, axis=1, join="inner").set_axis(_labels(labelled), axis=1)
    if scores.empty:
        examples = " and ".join(repr(column.index[:2].tolist()) for column in columns)
        raise ValueError(f"the results have no {of} in common: their names begin {examples}")
    scores = scores.rename_axis(of.removesuffix("s"))
    places = np.column_stack([_ranks(column.to_numpy()) for _, column in scores.items()])
    ranks = pd.DataFrame(places, scores.index, scores.columns)
    order = np.argsort(places.sum(1), kind="stable")
    return Comparison(scores.iloc[order], ranks.iloc[order], min(k, len(scores)))


def named_scores(label: Any, result: Any, of: Of) -> pd.Series:
    """Return the scores of a centrality, a mapping or a Series by name. Errors use the `label`."""
    if isinstance(result, Centrality):
        try:
            scores = result._series(of)
        except ValueError as error:
            raise ValueError(f"{label!r}: {error}") from None
    elif isinstance(result, Mapping | pd.Series):
        pairs = list(result.items())
        scores = pd.Series([float(score) for _, score in pairs], _labels(name for name, _ in pairs))
    else:
        raise TypeError(
            f"{label!r} must be a centrality, or scores by name, but is {type(result).__name__}; "
            "name an array with dict(zip(network.node_names, array))"
        )
    if scores.isna().any():
        raise ValueError(f"{label!r} has a score of NaN, for {scores.isna().idxmax()!r}")
    if not scores.index.is_unique:
        raise ValueError(f"{label!r} scores {scores.index[scores.index.duplicated()][0]!r} twice")
    return scores


def _ranks(scores: np.ndarray) -> np.ndarray:
    """Return, for each score, one more than the number that exceed it by more than rounding."""
    rounding = 1e-6 if scores.dtype == np.float32 else 1e-13
    order, ranks = np.argsort(scores), np.empty(len(scores), np.int64)
    rising = scores[order].astype(float)
    reach = rising * (1 + rounding * np.sign(rising))
    ranks[order] = len(scores) + 1 - np.searchsorted(rising, reach, "right")
    return ranks


def _table(caption: str, frame: pd.DataFrame, pattern: str) -> SummaryTable:
    rows = [[name, *map(pattern.format, row)] for name, *row in frame.head(_ROWS).itertuples()]
    text = f"{caption}\n{frame.to_string(float_format=pattern.format, max_rows=_ROWS)}"
    return SummaryTable([frame.index.name or "", *frame.columns], rows, len(frame), text, caption)


def _labels(labels: Iterable[Any]) -> pd.Index:
    return pd.Index(list(labels), tupleize_cols=False)
