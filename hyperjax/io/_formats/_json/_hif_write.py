"""Writing the Hypergraph Interchange Format."""

import json
import math
import os
from collections.abc import Iterator, Mapping
from contextlib import nullcontext
from itertools import batched
from pathlib import Path
from typing import Any

import jax
import numpy as np

from hyperjax._utilities import interruptible
from hyperjax.io._export import incidences_of, plain_weights, require_host
from hyperjax.io._records import WEIGHT, brief
from hyperjax.io._replace import replacing
from hyperjax.io._text import MAX_DEPTH
from hyperjax.io._unpack import PACKERS
from hyperjax.networks import Hypergraph, Names, incidence_positions

_BLOCK = 2**16  # records that are held as text at once


@interruptible()
def write_hif(h: Hypergraph, path: str | os.PathLike[str]) -> None:
    """Write the Hypergraph Interchange Format, which `read_hypergraph`, XGI and HyperNetX read.

    Names, their order, weights, attributes, metadata, isolated nodes and empty edges are all kept.
    Names must be strings or integers. Among attributes, tuples and arrays become lists and NaN
    becomes null; anything else that JSON lacks is refused. A path that ends in .gz, .bz2, .xz or
    .zst is compressed. If the write fails or is interrupted, a file already at `path` stays whole.

    >>> import pathlib, tempfile
    >>> import hyperjax as hj
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_hif(hj.sunflower(3), path := pathlib.Path(folder, "flower.json"))
    ...     hj.read_hypergraph(path)
    Hypergraph(7 nodes, 3 edges)
    """
    require_host(h)
    if (suffix := Path(path).suffix.lower()) in (".zip", ".tar", ".tgz"):
        raise ValueError(f"cannot write {suffix} files: use .json, .gz, .bz2, .xz or .zst")
    nodes, edges = _name_texts(h.node_names, "node"), _name_texts(h.edge_names, "edge")
    metadata = _text(h._attributes.metadata, 2, "the metadata")
    parts = {"nodes": _listed(h, "node", nodes), "edges": _listed(h, "edge", edges)}
    parts["incidences"] = _incidences(h, nodes, edges)
    pack = PACKERS.get(suffix, lambda file, _: nullcontext(file))
    with replacing(path) as raw, pack(raw, "wb") as file:
        file.write(f'{{\n"network-type": "undirected",\n"metadata": {metadata}'.encode())
        for part, records in parts.items():
            file.write(f',\n"{part}": ['.encode())
            for k, block in enumerate(batched(records, _BLOCK, strict=False)):
                file.write(f"{',' * (k > 0)}\n  {',\n  '.join(block)}".encode())
            file.write(b"\n]")
        file.write(b"\n}\n")


def _name_texts(names: Names, kind: str) -> list[str]:
    is_text = np.asarray(names).dtype == object
    for name in names if is_text else ():
        if not isinstance(name, str | int) or isinstance(name, bool):
            raise TypeError(
                f"a name in HIF is a string or an integer, but one {kind} is named {brief(name)}: "
                "build the hypergraph with other names, such as str(name)"
            )
    return list(map(json.dumps if is_text else str, names))


def _listed(h: Hypergraph, kind: str, texts: list[str]) -> Iterator[str]:
    columns, key = getattr(h._attributes, f"{kind}s"), WEIGHT[kind]
    names, weights = getattr(h, f"{kind}_names"), plain_weights(getattr(h, f"{kind}_weights"))
    # XGI skips the field "weight" and keeps the attributes, so a weight is written in both.
    repeats = key not in columns.columns and (weights != 1).any()
    for position, (text, weight) in enumerate(zip(texts, weights.tolist(), strict=True)):
        attrs = ""
        if columns or repeats:
            row = columns.rows.get(position, {}) | ({key: weight} if repeats else {})
            attrs = f', "attrs": {_text(row, 4, kind, names[position])}'
        yield f'{{"{kind}": {text}, "weight": {weight}{attrs}}}'


def _incidences(h: Hypergraph, nodes: list[str], edges: list[str]) -> Iterator[str]:
    (members, owners), rows = incidences_of(h), h._attributes.incidences.rows
    columns = members, owners, incidence_positions(members, owners)
    for node, edge, position in zip(*(column.data for column in columns), strict=True):
        attrs = ""
        if rows:
            pair = h.node_names[node], h.edge_names[edge]
            attrs = f', "attrs": {_text(rows.get(position, {}), 4, "incidence", pair)}'
        yield f'{{"edge": {edges[edge]}, "node": {nodes[node]}{attrs}}}'


def _text(row: Mapping[Any, Any], depth: int, kind: str, *name: Any) -> str:
    """Return the JSON of the attributes of this kind and name, at this depth in the file."""
    try:
        return json.dumps(_plain(row, depth))
    except (TypeError, ValueError) as error:
        owner = " ".join([kind, *map(brief, name)])
        raise type(error)(f"HIF cannot hold the attributes of {owner}: {error}") from None


def _plain(value: Any, depth: int) -> Any:
    if isinstance(value, np.ndarray | np.generic | jax.Array) and value.dtype.kind not in "mM":
        value = value.tolist()
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        if math.isinf(value):
            raise ValueError(f"JSON has no {value}; use None or a string")
        return None if math.isnan(value) else value
    if not isinstance(value, Mapping | list | tuple):
        kind = type(value).__name__
        raise TypeError(f"JSON has no {kind}, such as {brief(value)}; use a string or a list")
    if depth > MAX_DEPTH:
        raise ValueError(f"the file would be nested more than {MAX_DEPTH} deep")
    if not isinstance(value, Mapping):
        return [_plain(each, depth + 1) for each in value]
    for key in value:
        if not isinstance(key, str):
            raise TypeError(f"a key in JSON is a string, but one is {brief(key)}")
    return {key: _plain(each, depth + 1) for key, each in value.items()}
