"""A `hyperedges` file, and the files beside it in which line i describes id i."""

import re
from dataclasses import replace

import numpy as np

from hyperjax.io._cells import Cells
from hyperjax.io._contents import Contents
from hyperjax.io._edge_list import read_edge_list, read_edges
from hyperjax.io._integers import integer_or_string, plain_integers
from hyperjax.io._source import File
from hyperjax.io._tables import Table
from hyperjax.io._text import MAX_TITLE_LINES, Lines, Style, unquote, whole_lines
from hyperjax.networks._columns import objects
from hyperjax.networks._names import Names

HYPEREDGES = r"hyperedges([-_.].*)?"
_HEADER = re.compile(r"(?:[\W_]*+(?:node|id|name|label)s?)++\W*", re.IGNORECASE)
_WITH_ID = re.compile(r"([0-9]+)(?: *[,;|\t]| ) *(.*)")


def companions(file: File) -> list[File | None]:
    """The files of the nodes' names, their labels, and the labels' names."""
    match = re.fullmatch(HYPEREDGES, file.name, re.IGNORECASE)
    parts = "node-names", "node-labels", "label-names"
    return [file.beside(part + (match[1] or "")) if match else None for part in parts]


def read_hyperedges(file: File, lines: Lines, style: Style) -> Contents:
    names, labels, label_names = companions(file)
    with file.blamed():
        if not (names or labels):
            return read_edge_list(lines, style)
        rows = read_edges(lines, style)
        ids = rows.cells.integers("an id")
    first = int(ids.min() > 0)
    listed = _read_side_by_side([each for each in (names, labels) if each], ids + 1 - first, style)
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


def _read_side_by_side(files: list[File], used: np.ndarray, style: Style) -> list[Cells]:
    """An empty line may be a missing entry, and skipping it would then shift all those below.

    So it is skipped only if the rest match the last line that is `used`, or a file without any.
    """
    read = [_read_lines(file, style) for file in files]
    counts = {used.max(), *(len(cells.codes) for cells, empty in read if not empty)}
    for file, (cells, empty) in zip(files, read, strict=True):
        if len(cells.codes) not in counts:
            raise ValueError(
                f"{file.path}: line {empty} is empty, but line i belongs to id i. Remove it, or "
                'fill it in: "" stands for a missing entry'
            )
    return [cells for cells, _ in read]


def _read_lines(file: File, style: Style) -> tuple[Cells, int | None]:
    """One cell a line; and the first empty line, if there is one above a cell."""
    with file.blamed():
        text = file.text()
        if "," in text or ";" in text:  # a spreadsheet's empty rows
            text = re.sub(r"(?m)^[,;]+$", "", text)
        lines = Lines.of(text, style.comments, "lines")
        if _HEADER.fullmatch((first := lines.head(1)[0]).text):
            lines = lines.without(first)
        _refuse_title(lines)
    if (integers := plain_integers(lines.text, " ")) and integers[1].max() == 1:
        numbers = np.flatnonzero(integers[1]) + lines.start
        cells = Cells.of_integers(integers[0], numbers.item)
    else:
        numbers = np.array(lines.numbers, int)
        cells = Cells.of_texts(_without_ids(whole_lines(lines)), numbers.item)
    last = numbers.max(initial=0)
    above = text.split("\n")[:last] if last > len(numbers) else []
    return cells, next((k for k, line in enumerate(above, 1) if not line.strip()), None)


def _refuse_title(lines: Lines) -> None:
    """A spreadsheet pads a title, which is narrower than the rows below it, with delimiters."""
    ends = [line.text.rstrip()[-1] in ",;" for line in lines.head(MAX_TITLE_LINES)]
    if ends[1:] and ends[0] and not ends[-1]:
        raise ValueError(
            f"{lines.shown()} looks like a title, but line i belongs to id i: comment it out; or, "
            "if it is an entry, put it in double quotes"
        )


def _without_ids(texts: list[str]) -> list[str]:
    """Lines that all begin by counting, from 0 or 1, have an id before their entry."""
    entries = []
    for count, text in enumerate(texts, int(not "".join(texts[:1]).startswith("0"))):
        if not ((match := _WITH_ID.fullmatch(text)) and match[1] == str(count)):
            return texts
        entries.append(unquote(match[2]))
    return entries if len(texts) > 2 else texts


def _refuse_unlisted(cells: Cells, rows: np.ndarray, count: int, table: File | None) -> None:
    if table and (rows >= count).any():
        position = int(np.argmax(rows >= count))
        raise ValueError(
            f"line {cells.line_of(position)} has the id {cells.distinct[position]}, but "
            f"{table.name} has only {count:,} lines, one for each id"
        )


def _names(given: Cells, ids: np.ndarray, style: Style) -> Names:
    labels = list(map(given.texts.__getitem__, given.codes.tolist()))
    numbers = list(map(given.line_at, range(len(labels))))
    return Table.of(list(map(str, ids.tolist())), labels, numbers, style.nodetype).names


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
            rows = rows - int(rows.min() > 0)
    if names_file and parts.texts:
        (names,) = _read_side_by_side([names_file], rows + 1, style)
        with file.blamed():
            _refuse_unlisted(parts, rows, len(names.codes), names_file)
        values = [names.texts[code] for code in names.codes[rows]]
    flat = iter(parts.codes.tolist())
    lists = [[values[next(flat)] for _ in group] for group in groups]
    if max(map(len, lists)) > 1:
        return objects(lists)[cells.codes]
    return objects([each[0] if each else None for each in lists])[cells.codes]
