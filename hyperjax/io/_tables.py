"""Tables that list the ids of nodes or layers, with or without labels."""

import re
from collections import Counter
from collections.abc import Callable, Hashable
from typing import NamedTuple

import numpy as np

from hyperjax.io._cells import Cells, convert_names
from hyperjax.io._integers import as_integer, integer_or_string, is_integer
from hyperjax.io._text import MAX_TITLE_LINES, Lines, find_delimiter, is_number, split, tidy
from hyperjax.networks import Names, distinct_names

_ID = re.compile(r"\W*((node|layer)?[ _.-]?id|node|layer)", re.IGNORECASE)
_LABELS = [re.compile(f"(node|layer)?[ _.-]?{word}", re.IGNORECASE) for word in ("label", "name")]
_LABELS += [re.compile(f".*{word}", re.IGNORECASE) for word in ("label", "name")]


class TextTable(NamedTuple):
    ids: list[Hashable]
    names: Names

    @classmethod
    def of(
        cls,
        texts: list[str],
        labels: list[str],
        numbers: list[int],
        nametype: Callable[[str], Hashable] | None,
    ) -> TextTable:
        """From each row's id, label and line. A label that repeats becomes "label (id)"."""
        ids = list(map(integer_or_string(texts), texts))
        _refuse_repeats(ids, numbers)
        labels = [label or text for label, text in zip(labels, texts, strict=True)]
        names = convert_names(labels, nametype or integer_or_string(labels), numbers.__getitem__)
        return cls(ids, distinct_names(_made_distinct(names, ids), "node"))

    def locate(self, cells: Cells, description: str) -> np.ndarray:
        """The row of the table for each of the distinct texts."""
        rows = {key: row for row, key in enumerate(self.ids)}
        convert = as_integer if isinstance(self.ids[0], int) else str
        keys = (convert(text) if is_integer(text) else text for text in cells.texts)
        found = np.array([rows.get(key, -1) for key in keys], np.int32)
        if (found < 0).any():
            first = int(found.argmin())
            raise ValueError(
                f"line {cells.line_of(first)} has the id {cells.texts[first]!r}, which is missing "
                f"from {description}"
            )
        return found


def read_table(
    lines: Lines,
    delimiter: str | None,
    used: list[str],
    nametype: Callable[[str], Hashable] | None,
) -> TextTable:
    """`used` holds the ids that the links have, none of which can be the word of a header."""
    lines = _without_title(lines, used)
    first = lines.head(1)[0]
    if not delimiter or delimiter not in first.text:
        delimiter = find_delimiter(first)  # labels further down may have any marks
    cells = (list(map(tidy, row)) for row in split(lines, delimiter))
    rows = {k: _trim(row) for k, row in zip(lines.numbers, cells, strict=True) if any(row)}
    header = _take_header(rows, lines.preface, used) if rows else []
    if not rows:
        raise ValueError("the table has no rows")
    id_column = next((k for k, word in enumerate(header) if _ID.fullmatch(word)), 0)
    labelled = (k for mark in _LABELS for k, word in enumerate(header) if mark.fullmatch(word))
    label_column = next(labelled, id_column)
    for number, row in rows.items():
        if delimiter == " " and label_column == len(header) - 1 != id_column:
            row[label_column:] = [" ".join(row[label_column:])]
        # Between spaces, a missing cell shifts the others into the label's place.
        shifted = delimiter == " " and label_column != id_column and len(row) < len(header)
        if len(row) > len(header) or shifted:
            raise ValueError(
                f"line {number} has the cells {row}, but the columns are {header}: fill any gaps, "
                f"and put double quotes around cells that have {delimiter!r}"
            )
        row += [""] * (len(header) - len(row))
        if not row[id_column]:
            raise ValueError(f"line {number} has no id")
    texts, labels = ([row[k] for row in rows.values()] for k in (id_column, label_column))
    ends_oddly = texts[1:] and not is_number(texts[-1]) and texts[-1] not in used
    if ends_oddly and all(map(is_integer, texts[:-1])):
        raise ValueError(
            f"line {max(rows)} has the id {texts[-1]!r} below integers, and no link uses it: "
            "remove the line, or comment it out"
        )
    return TextTable.of(texts, labels, list(rows), nametype)


def _without_title(lines: Lines, used: list[str]) -> Lines:
    """Lines of words are a title if a header follows them, which begins `id` or names a label."""
    for line in lines.head(MAX_TITLE_LINES + 1):
        words = re.findall(r"[^\s,;|\"]+", line.text)
        if not words or is_number(words[0]) or words[0] in used:
            break
        if len(words) > 1 and (_ID.fullmatch(words[0]) or any(map(_LABELS[0].fullmatch, words))):
            lines = lines.since(line.start)
    return lines


def _trim(row: list[str]) -> list[str]:
    while not row[-1]:
        row.pop()
    return row


def _take_header(rows: dict[int, list[str]], preface: str, used: list[str]) -> list[str]:
    """Remove the header from the rows and return it; or make one up, if the columns are plain."""
    (number, first), *others = rows.items()
    if not is_number(first[0]) and first[0] not in used:
        known = any(mark.fullmatch(word) for mark in (_ID, *_LABELS[:2]) for word in first)
        if known or (others and all(is_integer(row[0]) for _, row in others)):
            return rows.pop(number)
        problem = (
            f"line {number}, which begins with {first[0]!r}, could be a title, a header or a row"
        )
    elif (
        (words := re.findall(r"\w+", preface))
        and _ID.fullmatch(words[0])
        and (len(words) == min(map(len, rows.values())))
    ):
        return words
    elif (width := max(map(len, rows.values()))) == 1:
        return ["id"]
    elif width == 2 and not all(is_number(row[-1]) for row in rows.values()):
        return ["id", "label"]
    else:
        problem = f"line {number} is not a header, so it is unclear which cells are labels"
    raise ValueError(f"{problem}: begin the table with its columns' names, such as `id label`")


def _refuse_repeats(ids: list[Hashable], numbers: list[int]) -> None:
    seen: dict[Hashable, int] = {}
    for key, number in zip(ids, numbers, strict=True):
        if seen.setdefault(key, number) != number:
            raise ValueError(f"line {number} has the id {key!r}, as line {seen[key]} does")


def _made_distinct(names: list[Hashable], ids: list[Hashable]) -> list[Hashable]:
    # Another label may already read "label (id)", so one round is not always enough.
    while len(counts := Counter(names)) < len(names):
        pairs = zip(names, ids, strict=True)
        names = [f"{name} ({key})" if counts[name] > 1 else name for name, key in pairs]
    return names
