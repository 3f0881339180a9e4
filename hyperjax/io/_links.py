"""The columns of a file with one link a line."""

import io
import itertools
from typing import NamedTuple

import numpy as np

from hyperjax._arrays import default_float
from hyperjax.io._header import read_header
from hyperjax.io._text import Lines, find_delimiter, refuse_stray_comment_marks, split
from hyperjax.networks._weights import usable


class Cells(NamedTuple):
    """The distinct texts in some columns, and each cell's position among them, a row a link."""

    texts: list[str]
    codes: np.ndarray
    numbers: list[int]

    def line_of(self, position: int) -> int:
        return self.numbers[np.argmax((self.codes == position).any(axis=1))]


class Links(NamedTuple):
    layers: Cells
    nodes: Cells
    weights: np.ndarray | None


def read_links(
    lines: Lines, delimiter: str | None, header: bool | None, decimal: str, comments: str | None
) -> Links:
    delimiter = delimiter or _find_delimiter(lines)
    if not delimiter.isascii() or delimiter in '"\r\n':
        raise ValueError(f"delimiter must be ASCII, and no quote or line end, but is {delimiter!r}")
    lines = _without_empty_ends(lines, delimiter)
    first = list(map(tidy, split(lines.first(), delimiter)[0]))
    refuse_stray_comment_marks(first, comments, lambda _: lines.numbers[0])
    _check_width(len(first), lines, delimiter)
    has_header, order = read_header(first, lines, header)
    if has_header and len(lines.texts) == 1:
        raise ValueError("there are no edges below the header")
    table = _parse(lines, delimiter, len(first))[int(has_header) :]
    numbers = lines.numbers[int(has_header) :]
    layers, nodes = _cells(table[:, order[:1]], numbers), _cells(table[:, order[1:3]], numbers)
    weights = table[:, order[3]] if len(order) == 4 else None
    if "" in layers.texts or "" in nodes.texts or (weights is not None and "" in weights):
        _refuse_ragged(lines, delimiter)
    for cells in layers, nodes:
        refuse_stray_comment_marks(cells.texts, comments, cells.line_of)
    return Links(layers, nodes, None if weights is None else _weights(weights, numbers, decimal))


def tidy(cell: str) -> str:
    """No-break spaces, and the byte-order marks of joined files, must not make a second name."""
    return cell.replace("\xa0", " ").replace("\ufeff", "").strip()


def _find_delimiter(lines: Lines) -> str:
    """All lines have the same columns, so the first decides; and one comma cannot make three."""
    line = lines.texts[0]
    if line.count(",") == 1:
        line = line.replace(",", ".")
    return find_delimiter(Lines([line], lines.numbers[:1]))


def _without_empty_ends(lines: Lines, delimiter: str) -> Lines:
    """Spreadsheets save their empty rows and columns as bare delimiters."""
    if delimiter.isspace():
        return lines
    padding = delimiter + " \t"
    texts = [line.rstrip(padding) for line in lines.texts]
    if not any(texts):
        raise ValueError("there are no edges")
    numbers = list(itertools.compress(lines.numbers, texts))
    return Lines(list(filter(None, texts)), numbers, lines.preface)


def _check_width(width: int, lines: Lines, delimiter: str) -> None:
    if width in (3, 4):
        return
    hint = "If it is a title, comment it out; if another character separates cells, pass delimiter="
    if width > 4:
        hint = "Remove any other columns, and put double quotes around names with the delimiter"
    if width == 5:
        hint += ". The format `node layer node layer weight` is not supported"
        hint += ", nor are decimal commas between commas" if delimiter == "," else ""
    raise ValueError(
        f"{_describe(lines, 0, width, delimiter)}, but a link is `layer node node weight`, with "
        f"or without the weight. {hint}"
    )


def _describe(lines: Lines, row: int, width: int, delimiter: str) -> str:
    cells = "1 cell" if width == 1 else f"{width} cells"
    text = lines.texts[row][:80]
    return f"line {lines.numbers[row]}, {text!r}, has {cells} when split at {delimiter!r}"


def _parse(lines: Lines, delimiter: str, width: int) -> np.ndarray:
    """The text of each cell. Short lines are filled with empty cells."""
    import pandas as pd

    text = "\n" + "\n".join(lines.texts)  # pandas would drop a byte-order mark at the very start
    try:
        frame = pd.read_csv(
            io.BytesIO((text.replace("\t", " ") if delimiter == " " else text).encode()),
            sep=delimiter,
            header=None,
            dtype=object,
            na_filter=False,
            skipinitialspace=True,
            low_memory=False,  # in chunks, a long line that begins a chunk is cut short silently
        )
    except pd.errors.ParserError:
        _refuse_ragged(lines, delimiter)
        raise
    if frame.shape != (len(lines.texts), width):
        _refuse_ragged(lines, delimiter)
    return frame.to_numpy()


def _refuse_ragged(lines: Lines, delimiter: str) -> None:
    """Find the line at fault, which pandas does not tell."""
    rows = split(lines, delimiter)
    for k, row in enumerate(rows):
        if len(row) != len(rows[0]):
            raise ValueError(
                f"{_describe(lines, k, len(row), delimiter)}, but line {lines.numbers[0]} has "
                f"{len(rows[0])}. Give every line the same columns, with double quotes around "
                "names that have the delimiter, and comments on lines of their own; or, if "
                "another character separates cells, pass delimiter="
            )
        if not all(map(tidy, row)):
            raise ValueError(f"line {lines.numbers[k]}, {lines.texts[k]!r}, has an empty cell")


def _cells(columns: np.ndarray, numbers: list[int]) -> Cells:
    import pandas as pd

    codes, texts = pd.factorize(columns.ravel())
    return Cells(list(map(tidy, texts)), codes.reshape(columns.shape), numbers)


def _weights(cells: np.ndarray, numbers: list[int], decimal: str) -> np.ndarray:
    texts: np.ndarray | list[str] = cells
    if decimal == ",":
        # Swapped, so that a point, which would group thousands, is refused.
        swap = str.maketrans(",.", ".,")
        texts = [cell.translate(swap) for cell in cells]
    remaining = iter(texts)
    try:
        weights = np.fromiter(map(float, remaining), np.float64, len(texts))
    except ValueError:
        row = len(texts) - sum(1 for _ in remaining) - 1
        other = "." if decimal == "," else ","
        hint = f"; if {other!r} is its decimal mark, pass decimal={other!r}"
        raise ValueError(
            f"line {numbers[row]} has the weight {cells[row]!r}, which is not a number"
            f"{hint if other in cells[row] and decimal not in cells[row] else ''}"
        ) from None
    with np.errstate(over="ignore"):
        rounded = weights.astype(default_float())
    if len(bad := np.flatnonzero(~usable(rounded) | (weights < 0))):
        raise ValueError(
            f"line {numbers[bad[0]]} has the weight {cells[bad[0]]!r}, but weights must be "
            f"nonnegative and finite in {rounded.dtype}"
        )
    return weights
