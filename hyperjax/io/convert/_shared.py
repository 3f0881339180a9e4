"""What several conversions need."""

import importlib
from collections.abc import Iterable
from typing import Any

import numpy as np

from hyperjax._kernels import LAYERS
from hyperjax._utilities import refuse_tracers
from hyperjax.io._export import plain_weights
from hyperjax.io._records import Row
from hyperjax.networks import Multiplex, own

# HyperNetX asks for pandas 2, which has no build for Python 3.15, but it runs on pandas 3.
_HYPERNETX = "hypernetx --no-deps && pip install bitsets decorator fastjsonschema heapdict "
_HYPERNETX += "matplotlib networkx requests"


def library(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if error.name != name:
            raise
        wanted = _HYPERNETX if name == "hypernetx" else name
        message = f"this conversion needs {name}: pip install {wanted}"
        raise ModuleNotFoundError(message, name=name) from None


def require(given: Any, kinds: Any, wanted: str) -> None:
    if not isinstance(given, kinds):
        kind = type(given)
        raise TypeError(f"expected {wanted}, but got {kind.__module__}.{kind.__name__}")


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
