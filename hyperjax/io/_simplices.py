"""Edges' sizes in an `nverts` file, and their members, in one run, in a `simplices` file."""

import re
from dataclasses import replace

import numpy as np

from hyperjax.io._cells import Cells
from hyperjax.io._contents import Contents
from hyperjax.io._rows import read_rows
from hyperjax.io._source import File
from hyperjax.io._tables import TextTable
from hyperjax.io._text import Lines, Style, is_number, unquote, whole_lines

NVERTS = r"(.*[-_])?nverts(\.\w+)?"
_PART = re.compile(r"(.*[-_]|)(nverts|simplices)(\.\w+|)", re.IGNORECASE)
_LABEL_ROW = re.compile(r'"?([^\s,;|"]+)"? *([,;|\t]?)(.*)')


def part_beside(file: File, part: str) -> File | None:
    match = _PART.fullmatch(file.name)
    if match and match[2].lower() == part:
        return file
    return file.beside(match[1] + part + match[3]) if match else None


def read_simplices(file: File, style: Style) -> Contents:
    nverts, simplices = part_beside(file, "nverts"), part_beside(file, "simplices")
    if not (nverts and simplices):
        raise ValueError(
            f"{file.path}: this format needs X-nverts.txt and X-simplices.txt side by side, so "
            "pass the path of their folder or archive; or, if it lists one edge a line, "
            "format='edges'"
        )
    members, counts = _read_run(simplices, style), _read_run(nverts, style)
    with nverts.blamed():
        sizes = _sizes(counts, len(members.codes), simplices)
    if labels := part_beside(file, "node-labels"):
        with labels.blamed():
            table = _read_labels(Lines.of(labels.text(), style.comments, "rows"), style)
    with simplices.blamed():
        if labels:
            codes = table.locate(members, labels.name)[members.codes]
            contents = Contents.of_sizes(table.names, codes, sizes)
            contents = replace(contents, node_columns={"id": np.array(table.ids, object)})
        else:
            contents = Contents.of_sizes(*members.names("node", style.nodetype), sizes)
    if times := part_beside(file, "times"):
        return replace(contents, edge_columns={"time": _read_times(times, len(sizes), style)})
    return contents


def _read_run(file: File, style: Style) -> Cells:
    with file.blamed():
        lines = Lines.of(file.text(), style.comments, "numbers")
        cells = read_rows(lines, style.delimiter).cells
        cells.refuse_comment_marks(style.comments)
        return cells


def _sizes(counts: Cells, total: int, simplices: File) -> np.ndarray:
    """They are checked before anything of their size is made."""
    distinct = counts.integers("a size")
    if (bad := (distinct < 1) | (distinct > total)).any():
        raise ValueError(
            f"line {counts.line_of(int(bad.argmax()))} has the size {distinct[bad][0]}, but an "
            f"edge has from 1 to the {total:,} members that {simplices.name} lists"
        )
    sizes = distinct[counts.codes]
    if sizes.sum() != total or total == 0:
        raise ValueError(
            f"the sizes add up to {sizes.sum():,}, but {simplices.name} lists {total:,} members: "
            "one of the two is incomplete, or has a title or a header"
        )
    return sizes


def _read_labels(lines: Lines, style: Style) -> TextTable:
    """Each line has an id, and then a name, which after a space may have any marks."""
    rows = {}
    for number, text in zip(lines.numbers, whole_lines(lines), strict=True):
        if not text.strip(",;|"):
            continue
        match = _LABEL_ROW.fullmatch(text)
        if match and is_number(match[1]):
            mark, name = match[2], match[3].strip()
            if mark and mark in name and unquote(name) == name:
                raise ValueError(
                    f"line {number}, {text[:80]!r}, has more than an id and a name: remove other "
                    f"columns, and put double quotes around names that have {mark!r}"
                )
            rows[number] = match[1], unquote(name)
        elif rows:  # above the first row it is a title or a header
            raise ValueError(f"line {number}, {text[:80]!r}, does not begin with an id")
    if not rows:
        raise ValueError("no line begins with an id: each needs an id, and then a name")
    ids, labels = map(list, zip(*rows.values(), strict=True))
    return TextTable.of(ids, labels, list(rows), style.nodetype)


def _read_times(file: File, count: int, style: Style) -> np.ndarray:
    cells = _read_run(file, style)
    with file.blamed():
        if len(cells.codes) != count:
            raise ValueError(f"it has {len(cells.codes):,} times, for {count:,} edges")
        is_real = not cells.are_integers and all(map(is_number, cells.texts))
        real = is_real and any("." in text for text in cells.texts)
        names, codes = cells.names("time", float if real else None)
    return np.asarray(names)[codes]
