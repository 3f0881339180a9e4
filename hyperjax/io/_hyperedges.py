"""A `hyperedges` file, and the files beside it in which line i describes id i."""

import re
from dataclasses import replace

import numpy as np

from hyperjax.io._cells import Cells
from hyperjax.io._contents import Contents
from hyperjax.io._edge_list import read_edge_list, read_edges
from hyperjax.io._integers import integer_or_string
from hyperjax.io._side_files import read_side_by_side
from hyperjax.io._source import File
from hyperjax.io._tables import TextTable
from hyperjax.io._text import Lines, Style
from hyperjax.networks import Names, objects

HYPEREDGES = r"hyperedges([-_.].*)?"


def companions(file: File) -> list[File | None]:
    """The files of the nodes' names, their labels, and the labels' names."""
    match = re.fullmatch(HYPEREDGES, file.name, re.IGNORECASE)
    parts = "node-names", "node-labels", "label-names"
    return [file.beside(part + (match[1] or "")) if match else None for part in parts]


def read_hyperedges(file: File, lines: Lines, style: Style) -> Contents:
    names, labels, label_names = companions(file)
    with file.blamed():
        if not (names or labels):
            return read_edge_list(lines, style, is_certain=False)
        rows = read_edges(lines, style)
        ids = rows.cells.integers("an id")
    first, listed = read_side_by_side([each for each in (names, labels) if each], ids, style)
    count = len(listed[0].codes)
    with file.blamed():
        if count != len(listed[-1].codes) and names and labels:
            raise ValueError(
                f"{names.name} has {count:,} lines, but {labels.name} has "
                f"{len(listed[-1].codes):,}: each needs one for every node, and no title"
            )
        _refuse_unlisted(rows.cells, ids - first, count, names or labels)
    all_ids = np.arange(first, first + count)
    node_names, columns = Names(all_ids), {}
    if names or style.nodetype not in (None, int):
        given = listed[0] if names else Cells.of_integers(all_ids, listed[0].line_at)
        with (names or file).blamed():
            node_names = _names(given, all_ids, style)
    if labels:
        columns["label"] = _labels(listed[-1], labels, label_names, style)
    if names:
        columns["id"] = all_ids
    members = (ids - first).astype(np.int32)[rows.cells.codes]
    return replace(Contents.of_sizes(node_names, members, rows.sizes), node_columns=columns)


def _refuse_unlisted(cells: Cells, rows: np.ndarray, count: int, table: File | None) -> None:
    if table and (unlisted := (rows < 0) | (rows >= count)).any():
        position = int(unlisted.argmax())
        raise ValueError(
            f"line {cells.line_of(position)} has the id {cells.distinct[position]}, but "
            f"{table.name} has only {count:,} lines, one for each id, and none for that"
        )


def _names(given: Cells, ids: np.ndarray, style: Style) -> Names:
    labels = list(map(given.texts.__getitem__, given.codes.tolist()))
    numbers = list(map(given.line_at, range(len(labels))))
    return TextTable.of(list(map(str, ids.tolist())), labels, numbers, style.nodetype).names


def _labels(cells: Cells, file: File, names_file: File | None, style: Style) -> np.ndarray:
    """Each node's label; or, if any line lists several, each node's list of them."""
    with file.blamed():
        numbered = names_file or all(re.fullmatch(r"[0-9,;.\s]*", text) for text in cells.texts)
        groups = [re.findall(r"[^\s,;]+" if numbered else ".+", text) for text in cells.texts]
        owners = np.repeat(np.arange(len(groups)), list(map(len, groups)))
        parts = Cells.of_texts(
            (part for group in groups for part in group), lambda k: cells.line_of(owners[k])
        )
        if names_file is None or not parts.texts:
            values = list(map(integer_or_string(parts.texts), parts.texts))
        else:
            rows = parts.integers("a label")
    if names_file and parts.texts:
        first, (names,) = read_side_by_side([names_file], rows, style)
        rows = rows - first
        with file.blamed():
            _refuse_unlisted(parts, rows, len(names.codes), names_file)
        values = [names.texts[code] for code in names.codes[rows]]
    flat = iter(parts.codes.tolist())
    lists = [[values[next(flat)] for _ in group] for group in groups]
    if max(map(len, lists)) > 1:
        return objects(lists)[cells.codes]
    return objects([each[0] if each else None for each in lists])[cells.codes]
