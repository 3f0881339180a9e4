"""Lines with any number of cells each."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from hyperjax.io._cells import Cells
from hyperjax.io._integers import plain_integers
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


def _row_of(cell: int, sizes: np.ndarray | list[int]) -> int:
    return int(np.searchsorted(np.cumsum(sizes), cell, side="right"))
