"""Cells that would be read as nodes, but hold weights, row numbers, a matrix or whole edges."""

import re

import numpy as np

from hyperjax.io._cells import Cells
from hyperjax.io._rows import Rows
from hyperjax.io._text import Lines, Style, is_number

_OR_ELSE = "or, if every cell is a node, pass format='edges'"
_WORD, _INTEGER, _DECIMAL, _DICT = range(4)


def refuse_other_shapes(lines: Lines, rows: Rows, style: Style) -> None:
    cells, sizes = rows
    first = lines.head(1)[0]
    if mark := re.match(r"\s*(%|//)+\s", first.text):
        raise ValueError(
            f"{first.shown()} looks like a comment: pass comments={mark[1]!r}; {_OR_ELSE}"
        )
    if len(sizes) == 1:
        return
    _refuse_row_numbers(lines)
    if sizes.max() == 1:
        refuse_lists(cells, "Remove the quotes around each line, or pass delimiter=", "edges")
    elif sizes.min() == sizes.max() > 2 and _is_binary(cells):
        raise ValueError(
            f"{first.shown()} looks like a row of an incidence matrix: use "
            f"hj.io.from_scipy(numpy.loadtxt(path, delimiter=...)); {_OR_ELSE}"
        )
    elif sizes.min() > 1 and not cells.are_integers and style.nodetype is None:
        _refuse_weights(cells, np.cumsum(sizes) - 1)


def refuse_lists(nodes: Cells, remedy: str, format: str) -> None:
    """Where every edge has one cell, one such as "a,b,c" is likely to be all of its members."""
    spaces = format == "table" and len(nodes.codes) > 1
    marks = re.compile(r"[,;|\s]" if spaces else r"[,;|]|^[0-9]+ +[0-9 ]+$")
    for position, text in enumerate(() if nodes.are_integers else nodes.texts):
        if marks.search(text):
            raise ValueError(
                f"line {nodes.line_of(position)} has {text[:80]!r}, which looks like several "
                f"nodes. {remedy}; or, if it is one name, pass format={format!r}"
            )


def _refuse_row_numbers(lines: Lines) -> None:
    """pandas and R number the rows, in a first column that has no title."""
    first, *below = lines.head(5)
    starts = [re.match(r'"?([0-9]+)"?[,;\t]', line.text) for line in below]
    numbers = "".join(start[1] if start else "-" for start in starts)
    counted = numbers in ("0123"[: len(below)], "1234"[: len(below)])
    if len(below) > 1 and counted and re.match(r'("")?[,;\t]"?\w', first.text):
        raise ValueError(
            f"{first.shown()} looks like a header above numbered rows. Save the file without "
            f"either, as pandas does with header=False and index=False; {_OR_ELSE}"
        )


def _is_binary(cells: Cells) -> bool:
    texts = cells.texts if len(cells.distinct) == 2 else ["?"]
    return all(map(is_number, texts)) and {float(t.replace(",", ".")) for t in texts} == {0, 1}


def _refuse_weights(cells: Cells, ends: np.ndarray) -> None:
    """Every line ends in a number or a dict, as in NetworkX's files, and unlike all other cells."""
    last = cells.codes[ends]
    if _kind(cells.texts[last[0]]) == _WORD:
        return
    kinds = np.fromiter(map(_kind, cells.texts), np.int8)
    at_ends, elsewhere = kinds[last], kinds[np.delete(cells.codes, ends)]
    if at_ends.min() > elsewhere.max() or (at_ends == _DICT).all():
        raise ValueError(
            f"line {cells.line_at(int(ends[0]))} ends in {cells.texts[last[0]]!r}, and so do the "
            "others in what looks like a weight or attributes, but with one edge a line every cell "
            f"is a node. Remove that column, and give any weights to h.with_weights; {_OR_ELSE}"
        )


def _kind(text: str) -> int:
    if text.endswith("}"):
        return _DICT
    return _WORD if not is_number(text) else _INTEGER if text.isdecimal() else _DECIMAL
