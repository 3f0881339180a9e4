"""What several conversions need."""

import importlib
from collections.abc import Collection, Iterable, Mapping
from itertools import chain, repeat
from typing import Any

import numpy as np

from hyperjax._kernels import LAYERS
from hyperjax._utilities import refuse_tracers
from hyperjax.io._export import plain_weights
from hyperjax.io._records import Row
from hyperjax.networks import Multiplex, own

# HyperNetX asks for pandas 2, which has no build for Python 3.15, but it runs on pandas 3.
_HYPERNETX = (
    "hypernetx --no-deps && "
    "pip install bitsets decorator fastjsonschema heapdict matplotlib networkx requests"
)


def library(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if error.name != name:
            raise
        wanted = _HYPERNETX if name == "hypernetx" else name
        raise ModuleNotFoundError(
            f"this conversion needs {name}: pip install {wanted}", name=name
        ) from None


def require(given: Any, kinds: Any, wanted: str) -> None:
    if not isinstance(given, kinds):
        kind = type(given)
        raise TypeError(f"expected {wanted}, but got {kind.__module__}.{kind.__name__}")


def columns_of(edges: Mapping[Any, Collection[Any]]) -> tuple[list[Any], list[Any]]:
    """The member and the edge of each incidence."""
    owners = map(repeat, edges, map(len, edges.values()))
    return list(chain.from_iterable(edges.values())), list(chain.from_iterable(owners))


def directed_columns_of(edges: Mapping[Any, Any]) -> tuple[list[Any], list[Any], list[str]]:
    """Like `columns_of`, with the direction too, for edges that are pairs (tail, head)."""
    tails, heads = (columns_of({edge: ends[k] for edge, ends in edges.items()}) for k in (0, 1))
    directions = ["tail"] * len(tails[0]) + ["head"] * len(heads[0])
    return tails[0] + heads[0], tails[1] + heads[1], directions


def table_rows(table: Any, without: Iterable[Any] = ()) -> list[Row]:
    """Each row of a DataFrame as a dict, without these columns and without missing values."""
    rows: list[Row] = [{} for _ in range(len(table))]
    for key, column in table.drop(columns=list(without), errors="ignore").items():
        present = np.flatnonzero(column.notna())
        for k, value in zip(present.tolist(), column.iloc[present].tolist(), strict=True):
            rows[k][key] = own(value)
    return rows


def link_weights(m: Multiplex) -> np.ndarray:
    """What each link counts as. Other libraries have no place for a layer's weight."""
    refuse_tracers(m)
    return plain_weights(m.edge_weights) * plain_weights(m.layer_weights)[m._columns[LAYERS]]
