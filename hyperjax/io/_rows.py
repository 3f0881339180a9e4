"""Lines with any number of cells each."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from hyperjax.io._cells import Cells
from hyperjax.io._text import Lines, find_delimiter, split


class Rows(NamedTuple):
    """The cells that are not empty, and how many of them each row has. No row is empty."""

    cells: Cells
    sizes: np.ndarray


def read_rows(lines: Lines, delimiter: str | None) -> Rows:
    delimiter = delimiter or find_delimiter(lines)
    if (integers := plain_integers(lines.text, delimiter)) is not None:
        values, by_line = integers

        def line_at(cell: int) -> int:
            return lines.start + _row_of(cell, by_line)

        return Rows(Cells.of_integers(values, line_at), by_line[by_line > 0])
    counts: list[int] = []

    def filled_cells() -> Iterator[str]:
        for row in split(lines, delimiter):
            counts.append(len(kept := list(filter(str.strip, row))))
            yield from kept

    cells = Cells.of_texts(filled_cells(), lambda cell: lines.numbers[_row_of(cell, counts)])
    sizes = np.array(counts, np.int64)
    return Rows(cells, sizes[sizes > 0])


def plain_integers(text: str, delimiter: str) -> tuple[np.ndarray, np.ndarray] | None:
    """The numbers, and how many each line has, blank lines too, with no Python object for either.

    It is None unless every cell is empty, or digits that int64 gives back as they were written.
    """
    if not (text.isascii() and delimiter.isascii()) or delimiter.isdigit():
        return None
    marks = f"{delimiter} \t".encode()
    data = text.encode()
    if data.translate(None, b"0123456789\n" + marks):
        return None
    blanks = {" ": b"", "\t": b" "}.get(delimiter, b" \t")
    if any(blank in data for blank in blanks) and re.search(rb"\d[%b]+\d" % blanks, data):
        return None
    spaced = data.translate(bytes.maketrans(marks, b"   ")).replace(b"\n", b" -1 ")
    data = b" %b -1" % spaced  # so −1 ends each line
    del spaced
    if re.search(rb" 0\d", data):
        return None
    values = np.fromstring(data, np.int64, sep=" ")
    if values.max() >= 10**18:  # NumPy clips what does not fit
        return None
    return values[values >= 0], np.diff(np.flatnonzero(values < 0), prepend=-1) - 1


def _row_of(cell: int, sizes: np.ndarray | list[int]) -> int:
    return int(np.searchsorted(np.cumsum(sizes), cell, side="right"))
