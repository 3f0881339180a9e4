"""Files in which line i describes id i, so that one line too many or too few shifts all below."""

import re
from typing import NamedTuple

import numpy as np

from hyperjax.io._cells import Cells
from hyperjax.io._integers import plain_integers
from hyperjax.io._source import File
from hyperjax.io._text import MAX_TITLE_LINES, Lines, Style, is_number, unquote, whole_lines

_HEADER = re.compile(r"(?:[\W_]*+(?:node|id|name|label)s?)++\W*", re.IGNORECASE)
_ID_COLUMN = re.compile(r"\W*(?:(?:node|label)?[ _]?id\W+|node\W*[,;|\t]\W*)\w", re.IGNORECASE)
_WITH_ID = re.compile(r'"?([0-9]+)"?(?: *[,;|\t]| ) *(.*)')


class _Entries(NamedTuple):
    cells: Cells
    first_id: int | None  # if the lines begin with their ids
    empty_line: int | None  # the first that lies above an entry
    possible_header: Lines | None


def read_side_by_side(files: list[File], used: np.ndarray, style: Style) -> tuple[int, list[Cells]]:
    """The id of the first line, and one cell a line of each file.

    An empty line may be a missing entry, so it is skipped only if the rest match the greatest id
    that is `used`, or a file without any.
    """
    read = [_read_entries(file, style) for file in files]
    stated = {each.first_id for each in read if each.first_id is not None}
    if len(stated) > 1:
        raise ValueError(f"of {files[0].path} and {files[1].path}, only one counts its ids from 0")
    first = stated.pop() if stated else int(used.min() > 0)
    needed = used.max() + 1 - first
    counts = {needed, *(len(each.cells.codes) for each in read if not each.empty_line)}
    for file, each in zip(files, read, strict=True):
        if len(each.cells.codes) not in counts:
            raise ValueError(
                f"{file.path}: line {each.empty_line} is empty, but line i belongs to id i. Remove "
                'it, or fill it in: "" stands for a missing entry'
            )
    tops = [each.possible_header for each in read if len(each.cells.codes) == needed + 1]
    may_have_header = style.header is None or style.header
    if may_have_header and len(tops) == len(read) and all(tops) and (top := tops[0]):
        raise ValueError(
            f"{files[0].path}: {top.shown()} could be a header, since there is one line more than "
            "the ids need. Remove it or comment it out; or, if it is an entry, pass header=False"
        )
    return first, [each.cells for each in read]


def _read_entries(file: File, style: Style) -> _Entries:
    with file.blamed():
        text = file.text()
        if "," in text or ";" in text:  # a spreadsheet's empty rows
            text = re.sub(r"(?m)^[,;]+$", "", text)
        lines = Lines.of(text, style.comments, "lines")
        top = lines.head(1)[0]
        if has_header := bool(_HEADER.fullmatch(top.text)):
            lines = lines.without(top)
        _refuse_title(lines)
        if (integers := plain_integers(lines.text, " ")) and integers[1].max() == 1:
            first_id, numbers = None, np.flatnonzero(integers[1]) + lines.start
            cells = Cells.of_integers(integers[0], numbers.item)
        else:
            first_id, texts = _without_ids(lines, has_header and bool(_ID_COLUMN.match(top.text)))
            numbers = np.array(lines.numbers, int)
            cells = Cells.of_texts(texts, numbers.item)
    last = numbers.max(initial=0)
    above = text.split("\n")[:last] if last > len(numbers) else []
    empty = next((k for k, line in enumerate(above, 1) if not line.strip()), None)
    is_entry = has_header or first_id is not None or is_number(re.split("[,; ]", top.texts[0])[0])
    return _Entries(cells, first_id, empty, None if is_entry or cells.counts[0] > 1 else top)


def _refuse_title(lines: Lines) -> None:
    """A spreadsheet pads a title, which is narrower than the rows below it, with delimiters."""
    ends = [line.text.rstrip()[-1] in ",;" for line in lines.head(MAX_TITLE_LINES)]
    if ends[1:] and ends[0] and not ends[-1]:
        raise ValueError(
            f"{lines.shown()} looks like a title, but line i belongs to id i: comment it out; or, "
            "if it is an entry, put it in double quotes"
        )


def _without_ids(lines: Lines, has_id_column: bool) -> tuple[int | None, list[str]]:
    """Lines that all begin by counting, from 0 or 1, have an id before their entry."""
    texts, entries = whole_lines(lines), []
    first = int(not "".join(texts[:1]).lstrip('"').startswith("0"))
    for row, text in enumerate(texts):
        if (match := _WITH_ID.fullmatch(text)) and match[1] == str(first + row):
            entries.append(unquote(match[2]))
        elif has_id_column:
            raise ValueError(
                f"{lines.shown(row)} should have the id {first + row} and then its entry: sort the "
                "lines by id, with one for every id"
            )
        else:
            return None, texts
    return (first, entries) if has_id_column or len(texts) > 2 else (None, texts)
