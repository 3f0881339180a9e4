"""The tokenizer, which finds every cell of a text at once and makes no Python object for any."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice, pairwise
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from hyperjax.io._text._cells import PADDING, Cells, are_weights
from hyperjax.io._text._lines import Lines


@dataclass(frozen=True)
class Rows:
    """The lines that have content, each up to its last cell that is not empty."""

    data: bytes  # a NUL stands for a delimiter that was in quotes
    delimiter: str
    start: int  # the number of the text's first line
    begins: np.ndarray  # the first byte of each cell; a position in this array is a "place"
    lengths: np.ndarray
    firsts: np.ndarray  # for each row, the place of its first cell
    sizes: np.ndarray

    def __len__(self) -> int:
        return len(self.sizes)

    def __getitem__(self, rows: slice | np.ndarray) -> Rows:
        return replace(self, firsts=self.firsts[rows], sizes=self.sizes[rows])

    def line_at(self, row: Any) -> int:
        return self.start + self.data.count(b"\n", 0, self.begins[self.firsts[row]])

    def cells(self, places: Any) -> Cells:
        spans = self.begins[places], self.lengths[places]
        return Cells.of_bytes(self.data, *spans, self.delimiter, self.start)

    def column(self, *columns: int) -> Cells:
        """Return one column, or several that hold one kind of name. Every row must reach them."""
        places = [self.firsts + column for column in columns]
        return self.cells(np.stack(places, 1) if places[1:] else places[0])

    def spread(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the place, the row and the column of every cell."""
        rows = np.repeat(np.arange(len(self), dtype=np.int32), self.sizes)
        columns = np.arange(len(rows)) - (np.cumsum(self.sizes) - self.sizes)[rows]
        return self.firsts[rows] + columns, rows, columns

    def members(self, skip: int = 0) -> tuple[Cells, np.ndarray]:
        """Return the filled cells, after the first `skip` of each row, and the row of each."""
        if not skip and self.sizes.sum() == np.count_nonzero(self.lengths) == len(self.lengths):
            return self.cells(slice(None)), np.arange(len(self), dtype=np.int32).repeat(self.sizes)
        places, rows, columns = self.spread()
        kept = (columns >= skip) & (self.lengths[places] > 0)
        return self.cells(places[kept]), rows[kept]

    def weights(self, column: int, decimal: str) -> np.ndarray:
        """Return the numbers in a column, and 1 for each row that ends before it."""
        weights, reaches = np.ones(len(self)), self.sizes > column
        lengths = self.lengths[places := self.firsts[reaches] + column]
        if decimal == "." and 8 < lengths.max(initial=0) <= PADDING:  # long numbers seldom repeat
            codes = sliding_window_view(np.frombuffer(self.data, np.uint8), width := lengths.max())
            texts = codes[self.begins[places]] * (np.arange(width) < lengths[:, None])
            with suppress(ValueError):
                weights[reaches] = texts.view(f"S{width}").ravel()
                if are_weights(weights).all():
                    return weights
        weights[reaches] = self.cells(places).weights(decimal)
        return weights

    def lists(self, count: int | None = None) -> list[list[str]]:
        """Return the first rows as lists of texts, which is for rows that are few."""
        texts = iter(self.cells(self[:count].spread()[0]).tolist())
        return [list(islice(texts, size)) for size in self.sizes[:count].tolist()]

    def sections(self, mark: str) -> Iterator[tuple[Rows, Rows]]:
        """Yield each row that begins with `mark`, and those below it. The first has no such row."""
        initials = np.frombuffer(self.data, np.uint8)[self.begins[self.firsts]]
        for heading, following in pairwise([-1, *np.flatnonzero(initials == ord(mark)), len(self)]):
            yield self[max(heading, 0) : heading + 1], self[heading + 1 : following]

    def refuse(self, are_bad: Any, problem: str) -> None:
        """Raise for the first row in a mask."""
        if row := self[np.flatnonzero(are_bad)[:1]]:
            text = self.delimiter.join(cells := row.lists()[0])[:80]
            raise ValueError(f"line {row.line_at(0)}, {text!r} in {len(cells)} cells, {problem}")

    def require(self, form: str, widest: float = np.inf) -> Rows:
        """Refuse a row that lacks a cell for each word of `form`, or that has over `widest`."""
        least = len(re.split("[ ,]", form))
        self.refuse((self.sizes < least) | (self.sizes > widest), f"is not `{form[:80]}`")
        return self


def tokenize(lines: Lines, delimiter: str) -> Rows:
    """Split lines at a delimiter, less the blanks around cells. " " splits at any run of blanks."""
    text = _unquoted(lines, delimiter) if '"' in lines.text else lines.text
    mark = delimiter if delimiter.isascii() else "\x1f"  # ASCII's own separator of cells
    text = text.replace("\t" if mark == " " else delimiter, mark)
    data = b"%b\n%b" % (text.encode().rstrip(b"\n"), bytes(PADDING))
    codes = np.frombuffer(data, np.uint8)[:-PADDING]
    ends = np.flatnonzero(is_end := (codes == ord("\n")) | (codes == ord(mark)))
    begins, stops = np.append(0, ends[:-1] + 1), np.flatnonzero(codes[ends] == ord("\n")) + 1
    if any(blank in text for blank in " \t" if blank != mark):
        # The bounds of the runs of other characters alternate: a beginning, and then an end.
        runs = np.flatnonzero(np.diff(is_end | np.isin(codes, list(b" \t")), prepend=True))
        first, last = np.searchsorted(runs, begins), np.searchsorted(runs, ends, "right") - 1
        filled, ends = first < last, begins.copy()
        begins[filled], ends[filled] = runs[first[filled]], runs[last[filled]]
    lengths = np.subtract(ends, begins, out=ends)
    if mark == " " and not lengths.all():
        stops = np.cumsum(filled := lengths > 0)[stops - 1]
        begins, lengths = begins[filled], lengths[filled]
    firsts = np.append(0, stops[:-1])
    if not lengths.all():  # spreadsheets fill out short rows
        stops = np.maximum.accumulate((lengths > 0) * np.arange(1, len(lengths) + 1))[stops - 1]
    rows = Rows(data, delimiter, lines.start, begins, lengths, firsts, stops - firsts)
    return rows if rows.sizes.min() > 0 else rows[rows.sizes > 0]


def _unquoted(lines: Lines, delimiter: str) -> str:
    """Return the text without the quotes around its cells, and with NUL for delimiters in them."""
    marks = " \t" if delimiter == " " else delimiter
    blanks = {" ": "", "\t": " *+"}.get(delimiter, "[ \t]*+")
    quoted = rf'([\n{re.escape(marks)}]){blanks}"((?:[^"\n]++|"")*+)("?)'
    parts = re.split(quoted, f"\n{lines.text}")
    if "" in (closings := parts[3::4]):
        number = lines.start + "".join(parts[: 4 * closings.index("") + 2]).count("\n") - 1
        hint = "; for gene sets, pass format='gmt' to read_hypergraph" * (delimiter == "\t")
        raise ValueError(f"line {number}: a quote is not closed: close or remove it{hint}")
    inside = "\n".join(parts[2::4]).replace('""', '"').translate(dict.fromkeys(map(ord, marks), 0))
    empty = "\0" * (delimiter == " ")  # between spaces, something must hold an empty cell's place
    parts[2::4] = [cell or empty for cell in inside.split("\n")[: len(closings)]]
    del parts[3::4]
    return "".join(parts)[1:]
