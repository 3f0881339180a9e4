"""A hypergraph as plain Python values, for files and for other libraries."""

from itertools import pairwise
from typing import Any

import numpy as np

from hyperjax._utilities import refuse_tracers
from hyperjax.io._records import WEIGHT, Row, brief, is_number
from hyperjax.networks import Hypergraph


def require_host(h: Hypergraph) -> None:
    Hypergraph._require(h, allow_empty=True)
    h._refuse_stack()
    refuse_tracers(h)


def plain_weights(weights: Any) -> np.ndarray:
    """In float64, by their shortest decimals: float32's 0.1 is 0.1, and not 0.10000000149."""
    distinct, codes = np.unique(np.asarray(weights), return_inverse=True)
    short = distinct.astype(str).astype(np.float64)
    return np.where(short.astype(distinct.dtype) == distinct, short, distinct)[codes]


def rows_of(h: Hypergraph, kind: str) -> dict[Any, Row]:
    """Each node's or edge's attributes, and among them its weight, unless every weight is 1."""
    rows = dict(getattr(h, f"{kind}_attributes"))
    key, weights = WEIGHT[kind], plain_weights(getattr(h, f"{kind}_weights"))
    if (weights != 1).any():
        for (name, row), weight in zip(rows.items(), weights.tolist(), strict=True):
            if not (is_number(old := row.get(key, weight)) and old == weight):
                raise ValueError(
                    f"{kind} {brief(name)} has the weight {weight} and also an attribute {key!r} "
                    f"of {brief(old)}, and there is one place for both: use h.without_attributes()"
                )
            row[key] = weight
    return rows


def incidences_of(h: Hypergraph) -> tuple[np.ndarray, np.ndarray]:
    """The position of each incidence's node, and of its edge, edge by edge."""
    return h._matrix.indices, np.repeat(np.arange(h.num_edges), np.diff(h._matrix.indptr))


def members_of(h: Hypergraph) -> list[list[Any]]:
    """The names in each edge."""
    names, starts = list(h.node_names[h._matrix.indices]), h._matrix.indptr.tolist()
    return [names[start:stop] for start, stop in pairwise(starts)]
