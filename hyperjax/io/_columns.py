"""The cells of a table, in which every line has the same columns."""

import io
from dataclasses import replace

import numpy as np
lazy import pandas as pd

from hyperjax.io._cells import Cells
from hyperjax.io._header import Heading, describe
from hyperjax.io._integers import plain_integers
from hyperjax.io._text import Lines, is_number, split, tidy, untabbed

_DIRECTIONS = {"head", "tail", "in", "out", "input", "output", "source", "target", "from", "to"}
_DIRECTIONS |= {"sender", "receiver", "recipient", "reactant", "product", "directed"}


class Columns:
    def __init__(self, heading: Heading, comments: str | None) -> None:
        lines, delimiter, width, self.positions, others = heading
        if not delimiter.isascii():
            raise ValueError(f"delimiter must be ASCII in a table, but is {delimiter!r}")
        if not lines.head(1):
            raise ValueError("there are no edges below the header")
        # Spreadsheets save their empty rows and columns as bare delimiters.
        self._lines = replace(lines, padding=f"{delimiter} \t")
        self._delimiter, self._width, self._comments = delimiter, width, comments
        integers = self._as_integers()
        self._table = self._as_texts() if integers is None else integers
        for column, title in others:
            self._check_unread(column, title)

    def cells(self, *roles: str) -> Cells:
        """Of one column, or of several that hold the same kind of names."""
        columns = [self.positions[role] for role in roles]
        table = self._table[:, columns[0] if len(columns) == 1 else columns]
        if table.dtype != object:
            return Cells.of_integers(table, self.line_at)
        cells = Cells.of_texts(table.ravel(), self.line_at, *table.shape[1:])
        if "" in cells.texts:
            self._refuse_ragged()
        cells.refuse_comment_marks(self._comments)
        return cells

    def weights(self, decimal: str) -> np.ndarray | None:
        return self.cells("weight").weights(decimal) if "weight" in self.positions else None

    def line_at(self, row: int) -> int:
        return self._lines.numbers[row]

    def _check_unread(self, column: int, title: str) -> None:
        """A column with no role is left out, unless that could change the network."""
        value = str(next((cell for cell in self._table[:, column] if cell != ""), "")).strip()
        if "direct" in title.lower() or value.lower() in _DIRECTIONS:
            meaning, role = "directions", "direction" if "edge" in self.positions else None
        elif is_number(value) and "weight" not in self.positions:
            meaning, role = "weights", "weight"
        else:
            return
        chosen = f"; if so, pass columns={ {role: title} }" if role else ""
        raise ValueError(
            f"the column {title!r} could hold {meaning}, such as {value!r}{chosen}. To leave out "
            "the columns whose titles are not known, pass columns={}"
        )

    def _as_integers(self) -> np.ndarray | None:
        text, delimiter = self._lines.text, self._delimiter
        if (integers := plain_integers(text, delimiter)) is None:
            return None
        values, sizes = integers
        rows = np.count_nonzero(sizes)
        gapless = delimiter == " " or text.count(delimiter) == len(values) - rows
        full = np.count_nonzero(sizes == self._width) == rows
        return values.reshape(rows, self._width) if gapless and full else None

    def _as_texts(self) -> np.ndarray:
        """Short lines are filled with empty cells."""
        if self._width * len(self._lines.texts) > 8 * len(self._lines.text) + 10**6:
            raise ValueError(f"it has {self._width:,} columns, but most lines have far fewer cells")
        # A first row of the right width makes pandas refuse longer ones.
        text = "\n".join([self._delimiter.join(['""'] * self._width), *self._lines.texts])
        try:
            frame = pd.read_csv(
                io.BytesIO(untabbed(text, self._delimiter).encode()),
                sep=self._delimiter,
                header=None,
                dtype=object,
                na_filter=False,
                skipinitialspace=True,
                low_memory=False,  # in chunks, a long line that begins a chunk is cut silently
            )
        except pd.errors.ParserError as error:
            self._refuse_ragged()
            raise ValueError(f"it is not a table ({error})") from None
        table = frame.to_numpy()[1:]
        # Between spaces, a missing cell shifts the others.
        if len(table) != len(self._lines.texts) or (self._delimiter == " " and "" in table[:, -1]):
            self._refuse_ragged()
        return table

    def _refuse_ragged(self) -> None:
        """Find the line at fault, which pandas does not tell."""
        lines: Lines = self._lines
        needed = self._width if self._delimiter == " " else max(self.positions.values()) + 1
        for k, row in enumerate(split(lines, self._delimiter)):
            if not needed <= len(row) <= self._width:
                raise ValueError(
                    f"{describe(lines, k, len(row), self._delimiter)}, but the table has "
                    f"{self._width} columns. Fill every cell, with double quotes around names that "
                    "have the delimiter, and comments on lines of their own; or, if another "
                    "character separates cells, pass delimiter="
                )
            if not all(tidy(row[column]) for column in self.positions.values()):
                raise ValueError(f"{lines.shown(k)} has an empty cell")
