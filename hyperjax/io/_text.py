"""What the readers of text files share: lines, cells, names, and errors that name the file."""

import csv
import itertools
import os
import re
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

_QUOTED = re.compile(r'"[^"\n]*"')
_TAB_BETWEEN_NAMES = re.compile(r"[^\s,;|] *\t\s*[^\s,;|]")
INTEGER = re.compile(r"(0|-?[1-9][0-9]*)(\.0+)?")  # a table with gaps is saved as floats


@contextmanager
def naming_file(path: str | os.PathLike[str], encoding: str) -> Iterator[None]:
    try:
        yield
    except UnicodeError as error:
        raise ValueError(
            f"{path} is not text in {encoding}: unpack it if it is compressed, or pass encoding=, "
            f'such as "utf-16" or "cp1252" ({error})'
        ) from None
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


class Lines(NamedTuple):
    """The lines that are neither blank nor comments."""

    texts: list[str]
    numbers: list[int]
    preface: str = ""  # the comment above the first line, which may name the columns

    @classmethod
    def of(cls, text: str, comments: str | None, content: str = "edges") -> "Lines":
        if "\0" in text:
            raise UnicodeError("it has NUL characters")
        texts = [line.strip() for line in text.split("\n")]
        if re.fullmatch("sep=.?", texts[0]):  # Excel's note of the delimiter
            texts[0] = ""
        mark = (comments or "").strip()
        ending = r"(\s|$)" if comments != mark else ""
        comment = re.compile(f"({re.escape(mark)})+{ending}")
        kept = texts
        if mark and mark in text:
            kept = ["" if mark in line and comment.match(line) else line for line in texts]
        numbers = list(itertools.compress(itertools.count(1), kept))
        if not numbers:
            hint = f"; if names begin with {comments!r}, pass comments=None" if any(texts) else ""
            raise ValueError(f"there are no {content}{hint}")
        preface = next(filter(None, reversed(texts[: numbers[0] - 1])), "")
        return cls(list(filter(None, kept)), numbers, preface.lstrip(mark).strip())

    def first(self) -> "Lines":
        return Lines(self.texts[:1], self.numbers[:1])


def find_delimiter(lines: Lines) -> str:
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


def split(lines: Lines, delimiter: str) -> list[list[str]]:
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


def refuse_stray_comment_marks(
    texts: list[str], comments: str | None, line_of: Callable[[int], int]
) -> None:
    mark = (comments or "").strip()
    for position, text in enumerate(texts if mark else ()):
        if text.startswith(mark):
            raise ValueError(
                f"line {line_of(position)} has {text!r}. If that is a name, pass comments=None. If "
                f"it is a comment, it needs a line of its own, and comments={mark!r}"
            )


def integer_or_string(texts: list[str]) -> Callable[[str], Hashable]:
    """The converter to integers if all the names are written as such, and otherwise `str`."""
    return as_integer if all(map(INTEGER.fullmatch, filter(None, texts))) else str


def as_integer(text: str) -> int:
    return int(text.partition(".")[0])


def find_nodetype(
    texts: list[str], counts: np.ndarray, line_of: Callable[[int], int]
) -> Callable[[str], Hashable]:
    if (convert := integer_or_string(texts)) is not str:
        return convert
    integers = np.array([bool(INTEGER.fullmatch(text)) for text in texts])
    others = ~integers & np.array([bool(text) for text in texts])
    words = [k for k in np.flatnonzero(others).tolist() if not re.fullmatch("[0-9]+", texts[k])]
    if words and counts[integers].sum() >= counts[others].sum():
        raise ValueError(
            f"line {line_of(words[0])} has {texts[words[0]]!r} among names that are mostly "
            "integers. Remove it or comment the line out; or, if it is a name, pass nodetype=str"
        )
    return str


def convert_names(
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
