"""Networks with known groups, as plain arrays, so that a rival's process need not import hyperjax.

The real ones come from the folder in HYPERJAX_DATA. The tables are scikit-learn's.
"""

import gzip
import os
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
lazy from sklearn import datasets, neighbors, preprocessing

from benchmarks.baselines import incidence_matrix

FOLDER = Path(os.environ["HYPERJAX_DATA"]) if os.environ.get("HYPERJAX_DATA") else None
_PUBLISHED = [
    "contact-high-school-classes",
    "senate-committees",
    "SN-congress-bills",
    "walmart-trips",
]
_TABLES = ["iris", "wine", "breast_cancer", "digits"]


class Labelled(NamedTuple):
    """Edges, and each node's group or −1. A multiplex is flattened: each link is an edge."""

    edges: list[list[int]]
    labels: np.ndarray

    @property
    def incidence(self) -> sp.csr_array:
        return incidence_matrix(self.edges, len(self.labels))

    @property
    def scored(self) -> np.ndarray:
        """A mask of the nodes that have a label, and share an edge with another node."""
        matrix = self.incidence
        return (matrix @ (matrix.sum(0) > 1) > 0) & (self.labels >= 0)

    @property
    def count(self) -> int:
        return len(np.unique(self.labels[self.scored]))

    def tenth(self, seed: int) -> np.ndarray:
        """The labels of a tenth of each group's scored nodes, and at least one; −1 elsewhere."""
        rng, scored = np.random.default_rng(seed), self.scored
        known = np.full(len(self.labels), -1)
        for group in np.unique(self.labels[scored]):
            members = np.flatnonzero(scored & (self.labels == group))
            known[rng.choice(members, max(round(len(members) / 10), 1), replace=False)] = group
        return known


def real() -> list[str]:
    return [*sorted(os.listdir(FOLDER / "labelled")), *_PUBLISHED] if FOLDER else []


def derived() -> list[str]:
    """Hypergraphs that are built from tables of features, in the two usual ways."""
    words = ["cora-coauthors words", "acm-coauthors words"] if FOLDER else []
    return [f"{table} {kind}" for table in _TABLES for kind in ("neighbours", "traits")] + words


@cache
def load(name: str) -> Labelled:
    source, _, kind = name.partition(" ")
    if source in _TABLES:
        return _from_table(*getattr(datasets, f"load_{source}")(return_X_y=True), kind)
    if source in _PUBLISHED:
        lines = (FOLDER / name / f"hyperedges-{name}.txt").read_text().split()
        edges = [[int(node) - 1 for node in line.split(",")] for line in lines]
        return Labelled(edges, np.loadtxt(FOLDER / name / f"node-labels-{name}.txt", int) - 1)
    folder = FOLDER / "labelled" / source
    labels = np.ravel(_rows(folder / "labels.txt.gz"))
    if kind == "words":  # an edge for each of the hundred commonest words
        nodes, words = np.transpose(_rows(folder / "words.txt.gz"))
        commonest = np.argsort(-np.bincount(words), kind="stable")[:100]
        return Labelled([nodes[words == word].tolist() for word in commonest], labels)
    if (folder / "links.txt.gz").exists():
        return Labelled([link[1:] for link in _rows(folder / "links.txt.gz")], labels)
    return Labelled(_rows(folder / "edges.txt.gz"), labels)


def _rows(path: Path) -> list[list[int]]:
    with gzip.open(path, "rt") as file:
        return [[*map(int, line.split())] for line in file]


def _from_table(table: np.ndarray, labels: np.ndarray, kind: str) -> Labelled:
    """An edge for each row and its five nearest neighbours, or for each third of each column."""
    if kind == "neighbours":
        rows = preprocessing.minmax_scale(table)
        nearest = neighbors.NearestNeighbors().fit(rows).kneighbors(rows, 6, False)
        return Labelled(nearest.tolist(), labels)
    thirds = [np.searchsorted(np.quantile(each, [1 / 3, 2 / 3]), each) for each in table.T]
    edges = [np.flatnonzero(each == third).tolist() for each in thirds for third in np.unique(each)]
    return Labelled(edges, labels)
