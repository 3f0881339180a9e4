"""A `hyperedges` file, its `weights`, and the files beside it in which line i describes id i."""

import re
from itertools import chain

import numpy as np

from hyperjax.io._contents import Contents
from hyperjax.io._formats._hypergraphs._edge_list import read_edge_list, read_edges
from hyperjax.io._formats._hypergraphs._side_files import read_of_edges, read_side_by_side
from hyperjax.io._formats._name_table import NameTable
from hyperjax.io._source import File
from hyperjax.io._text import Cells, name_type
from hyperjax.networks import Names, objects


def companions(file: File) -> list[File | None]:
    match = re.fullmatch(r"(?i)hyperedges([-_.].*|)", file.name)
    parts = "node-names", "node-labels", "label-names", "weights"
    return [match and file.beside(part + match[1]) for part in parts]


def read_hyperedges(file: File) -> Contents:
    (names, labels, label_names, weights), options = companions(file), file.options
    if listings := [each for each in (names, labels) if each]:
        cells, owners = read_edges(file, is_certain=True)
        first, members, listed = _look_up(cells, listings, "id")
        node_names = Names(ids := np.arange(first, first + len(listed[0].codes)))
        with listings[0].blamed():
            if names or options.nodetype not in (None, int):
                given = listed[0].tolist() if names else [""] * len(ids)
                node_names = NameTable.of(ids, given, listed[0].line_at, options.nodetype).names
        with listings[-1].blamed():
            columns = {"label": _labels(listed[-1], label_names)} if labels else {}
        columns |= {"id": ids} if names else {}
        contents = Contents.numbered(node_names, members, owners, node_columns=columns)
    else:
        contents = read_edge_list(file, is_certain=bool(weights))
    if not (weights and options.weighted):
        return contents
    with weights.blamed():
        entries = read_of_edges(weights, len(contents.edge_names), "weights")
        return contents._replace(weights=entries.weights(options.decimal))


def _look_up(cells: Cells, files: list[File], what: str) -> tuple[int, np.ndarray, list[Cells]]:
    """Return the first id, the line that each cell's id stands for, and the files' entries."""
    ids = cells.integers(f"the {what}")
    first, listed = read_side_by_side(files, ids.min(), ids.max())
    if (count := len(listed[0].codes)) != (other := len(listed[-1].codes)):
        raise ValueError(f"{files[0].name} has {count:,} lines, but {files[1].name} has {other:,}")
    problem = f", but {files[0].name} has only {count:,} lines, one for each, and none for that"
    cells.refuse((ids < first) | (ids >= first + count), problem, f"the {what} ")
    return first, ids - first, listed


def _labels(cells: Cells, listing: File | None) -> np.ndarray:
    """Return each node's label; or, if any line lists several, each node's list of them."""
    numbered = listing or all(re.fullmatch(r"[0-9,;.\s]*", text) for text in cells.texts)
    groups = [re.findall(r"[^\s,;]+" if numbered else ".+", text) for text in cells.texts]
    owners = np.repeat(np.arange(len(groups)), list(map(len, groups)))
    firsts = np.unique(cells.codes, return_index=True)[1]
    parts = Cells.of_texts(chain(*groups), lambda k: cells.line_at(firsts[owners[k]]))
    values = map(name_type(parts.texts), parts.tolist())
    if listing and parts.texts:
        _, rows, (names,) = _look_up(parts, [listing], "label")
        values = map(names.texts.__getitem__, names.codes[rows])
    lists = [[next(values) for _ in group] for group in groups]
    are_single = max(map(len, lists)) <= 1
    return objects([next(iter(each), None) if are_single else each for each in lists])[cells.codes]
