"""Text files with one edge a line."""

import csv
import itertools
import os
import re
from collections.abc import Callable, Hashable, Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hyperjax.networks import Hypergraph
from hyperjax.networks._names import encode

_QUOTED = re.compile(r'"[^"\n]*"')
_TAB_BETWEEN_NAMES = re.compile(r"[^\s,;|] *\t\s*[^\s,;|]")
_INTEGER = re.compile(r"(0|-?[1-9][0-9]*)(\.0+)?")  # a table with gaps is saved as floats


def read_hypergraph(
    path: str | os.PathLike[str],
    *,
    delimiter: str | None = None,
    nodetype: Callable[[str], Hashable] | None = None,
    nodes: Iterable[Hashable] | None = None,
    comments: str | None = "# ",
    encoding: str = "utf-8-sig",
) -> Hypergraph:
    """Read a text file in which each line lists the members of one edge.

    There is no header. Blank lines and empty cells are skipped, spaces around a name are dropped,
    and a name may be in double quotes. The edges are numbered from 0.

    Args:
        path: The file.
        delimiter: What separates the names. By default it is whichever of comma, semicolon, tab
            and "|" the file uses, or else spaces.
        nodetype: Converts each name, as `str` or `int` do. By default names are integers if all of
            them are written as such, and otherwise strings. "007" is a string.
        nodes: All the node names, in order, as for `Hypergraph.from_edges`.
        comments: Lines that begin with this are skipped. By default "#text" is refused, as it could
            be a comment or a name: "#" makes it a comment, and None makes it a name.
        encoding: The default is UTF-8, with or without a byte-order mark.

    >>> import hyperjax as hj, pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "edges.txt")
    ...     _ = path.write_text("ann, bo, cy\\ncy, dee\\n")
    ...     hj.read_hypergraph(path).members(1)
    ('cy', 'dee')
    """
    try:
        lines = _Lines.of(Path(path).read_text(encoding), comments)
        rows = _split(lines, delimiter or _find_delimiter(lines))
        if nodetype is None:
            _refuse_title(rows, lines.numbers)
        cells, codes = encode(list(itertools.chain.from_iterable(rows)), "node")
        owners = np.repeat(np.arange(len(rows), dtype=np.int32), list(map(len, rows)))
        texts = [cell.strip() for cell in cells]

        def line_of(position: int) -> int:
            return lines.numbers[owners[np.argmax(codes == position)]]

        _refuse_stray_comment_marks(texts, comments, line_of)
        convert = nodetype or _find_nodetype(texts, np.bincount(codes), line_of)
        names, name_codes = encode(_convert(texts, convert, line_of), "node")
        filled = np.array([bool(text) for text in texts])
        kept = filled[codes]
        members = np.asarray(names)[name_codes][(np.cumsum(filled) - 1)[codes[kept]]]
        return Hypergraph.from_incidences(members, encode(owners[kept], "edge")[1], nodes=nodes)
    except UnicodeError as error:
        raise ValueError(
            f"{path} is not text in {encoding}: unpack it if it is compressed, or pass encoding=, "
            f'such as "utf-16" or "cp1252" ({error})'
        ) from None
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


class _Lines(NamedTuple):
    """The lines that are neither blank nor comments."""

    texts: list[str]
    numbers: list[int]

    @classmethod
    def of(cls, text: str, comments: str | None) -> "_Lines":
        if "\0" in text:
            raise UnicodeError("it has NUL characters")
        texts = [line.strip() for line in text.split("\n")]
        if re.fullmatch("sep=.?", texts[0]):  # Excel's note of the delimiter
            texts[0] = ""
        mark = (comments or "").strip()
        ending = r"(\s|$)" if comments != mark else ""
        comment = re.compile(f"({re.escape(mark)})+{ending}" if mark else "(?!)")
        numbers = [k for k, line in enumerate(texts, 1) if line and not comment.match(line)]
        if not numbers:
            hint = f"; if names begin with {comments!r}, pass comments=None" if any(texts) else ""
            raise ValueError(f"there are no edges{hint}")
        return cls([texts[k - 1] for k in numbers], numbers)


def _find_delimiter(lines: _Lines) -> str:
    text = _QUOTED.sub("q", "\n".join(lines.texts))
    if text[0] in "{[(<`":
        raise ValueError(
            f"line {lines.numbers[0]} begins with {text[0]!r}, which looks like another format "
            "than one edge a line; if it begins a name, pass delimiter="
        )
    if re.fullmatch(r"[0-9\s]*", text):
        return " "
    rows = text.split("\n")
    found = [mark for mark in ",;|" if mark in text]
    if "\t" in text and any(map(_TAB_BETWEEN_NAMES.search, rows)):
        found.append("\t")
    if len(found) == 1:
        spaced = sum(" " in row and found[0] not in row for row in rows)
        if 2 * spaced > len(rows):
            found.append(" ")
    if len(found) > 1:
        starts = (text.count("\n", 0, text.index(mark)) for mark in found)
        places = (
            f"{mark!r} on line {lines.numbers[k]}" for mark, k in zip(found, starts, strict=True)
        )
        raise ValueError(f"names could be separated by {' or by '.join(places)}: pass delimiter=")
    return found[0] if found else " "


def _split(lines: _Lines, delimiter: str) -> list[list[str]]:
    if len(delimiter) != 1:
        raise ValueError(f"delimiter must be one character, but is {delimiter!r}")
    texts = [line.replace("\t", " ") for line in lines.texts] if delimiter == " " else lines.texts
    rows: list[list[str]] = []
    # The empty last line shows up a quote that is still open at the end of the file.
    reader = csv.reader([*texts, ""], delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            if reader.line_num > len(rows) + 1:
                raise csv.Error("a quote is not closed")
            rows.append(row)
    except csv.Error as error:
        raise ValueError(f"line {lines.numbers[len(rows)]}: {error}") from None
    return rows[:-1]


def _refuse_title(rows: list[list[str]], numbers: list[int]) -> None:
    """One name with an empty line below it, above edges with none between them, may be a title."""
    filled = (k for k, row in zip(numbers, rows, strict=True) if any(row))
    first, second, third = (next(filled, 0) for _ in range(3))
    names = [cell for cell in rows[0] if cell]
    if len(names) == 1 and not names[0].isdecimal() and first + 1 < second == third - 1:
        raise ValueError(
            f"line {first}, {names[0]!r}, looks like a title. Remove it or comment it out; or, if "
            "it is an edge, pass nodetype=str"
        )


def _refuse_stray_comment_marks(
    texts: list[str], comments: str | None, line_of: Callable[[int], int]
) -> None:
    mark = (comments or "").strip()
    for position, text in enumerate(texts if mark else ()):
        if text.startswith(mark):
            raise ValueError(
                f"line {line_of(position)} has {text!r}. If that is a name, pass comments=None. If "
                f"it is a comment, it needs a line of its own, and comments={mark!r}"
            )


def _find_nodetype(
    texts: list[str], counts: np.ndarray, line_of: Callable[[int], int]
) -> Callable[[str], Hashable]:
    integers = np.array([bool(_INTEGER.fullmatch(text)) for text in texts])
    others = ~integers & np.array([bool(text) for text in texts])
    if not others.any():
        return lambda text: int(text.partition(".")[0])
    words = [k for k in np.flatnonzero(others).tolist() if not re.fullmatch("[0-9]+", texts[k])]
    if words and counts[integers].sum() >= counts[others].sum():
        raise ValueError(
            f"line {line_of(words[0])} has {texts[words[0]]!r} among names that are mostly "
            "integers. Remove it or comment the line out; or, if it is a name, pass nodetype=str"
        )
    return str


def _convert(
    texts: list[str], convert: Callable[[str], Hashable], line_of: Callable[[int], int]
) -> list[Hashable]:
    """The name in each cell that is not empty."""
    names = []
    for position, text in enumerate(texts):
        try:
            names += [convert(text)] if text else []
        except ValueError as error:
            raise ValueError(f"line {line_of(position)} has the name {text!r}: {error}") from None
    return names
