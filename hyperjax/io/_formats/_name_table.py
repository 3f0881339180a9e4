"""Tables that list the ids of nodes or layers, with their labels and attributes."""

import copy
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np

from hyperjax.io._source import File
from hyperjax.io._text import Cells, commented_titles, is_integer, is_number, name_type, role, sniff
from hyperjax.networks import Names, distinct_names, objects

_NEEDS_HEADER = "begin the table with its columns' names, such as `id label`"


class NameTable(NamedTuple):
    ids: list[Any]
    names: Names
    attributes: Mapping[str, list[Any]] = {}  # by column, with None for a gap

    @classmethod
    def of(cls, keys: Any, labels: Any, line_at: Any = int, nametype: Any = None) -> NameTable:
        """Build from each row's id and label. A label that repeats becomes "label (id)"."""
        texts, first = list(map(str, keys)), dict[Any, int]()
        for row, key in enumerate(ids := list(map(name_type(texts), texts))):
            if (k := first.setdefault(key, row)) != row:
                raise ValueError(f"line {line_at(row)} has the id {key!r}, as line {line_at(k)}")
        labels = [label or text for label, text in zip(labels, texts, strict=True)]
        cells = Cells(objects(labels), np.arange(len(labels)), line_at)
        names = cells.converted(nametype or name_type(labels), ", which nodetype= refuses")
        # Another label may already read "label (id)", so one round is not always enough.
        while len(counts := Counter(names)) < len(names):
            names = [f"{n} ({ids[k]})" if counts[n] > 1 else n for k, n in enumerate(names)]
        return cls(ids, distinct_names(names, "node"))

    def locate(self, cells: Cells, description: str) -> np.ndarray:
        """Return the table's row for the id in each cell. "3.0" is the id 3."""
        rows = {str(key): row for row, key in enumerate(self.ids)}
        keys = (t if t in rows else str(name_type([t])(t)) for t in cells.texts)
        found = np.array([rows.get(key, -1) for key in keys], np.int32)[cells.codes]
        cells.refuse(found < 0, f", which is missing from {description}", "the id ")
        return found


def attribute_values(texts: Sequence[str], decimal: str, as_text: bool = False) -> list[Any]:
    """Return integers or floats if all are written so, and else strings. A gap becomes None."""
    present = set(texts) - {"", "NA", "NaN", "nan"}
    # A leading zero marks a code, and the other decimal mark could group thousands.
    is_text = re.compile(r"^0[0-9]|," if decimal == "." else r"^0[0-9]|\.").search
    if as_text or not all(map(is_number, present)) or any(map(is_text, present)):
        return [text or None for text in texts]
    convert = float if (exact := name_type(present)) is str else exact
    return [convert(text.replace(",", ".")) if text in present else None for text in texts]


def read_name_table(file: File, used: list[str], nametype: Any) -> NameTable:
    """Read a table of nodes or layers. No id that the links have `used` can be a title."""

    def count_titles(cells: list[str]) -> int:  # "Node list" is only a title
        known = any(role(each, "label", "name") for each in cells) or role(cells[0], "id")
        is_header = known and cells[0].lower() not in ("node", "layer") and is_word(cells[0])
        return len(cells) * bool(is_header)

    def is_word(cell: str) -> bool:
        return not is_number(cell) and cell not in used

    lines, mark = file.lines, file.options.delimiter
    mark = mark if mark and mark in lines.head(1)[0].text else None
    dialect = sniff(lines, copy.replace(file.options, delimiter=mark, header=None), count_titles)
    rows, titles, is_spaced = dialect.rows(lines), dialect.cells, dialect.delimiter == " "
    if not dialect.has_header and is_word(titles[0]):
        is_header = role(titles[0], "id") or all(map(is_integer, rows[1:].column(0).texts))
        if not (is_header and (rows := rows[1:])):
            raise ValueError(f"{dialect.top} could be a title, a header or a row: {_NEEDS_HEADER}")
    elif not dialect.has_header:
        titles = commented_titles(lines, lambda w: len(w) == min(rows.sizes) and role(w[0], "id"))
        width = rows.sizes.max()
        if not titles and width > 1 and (width > 2 or all(is_number(r[-1]) for r in rows.lists())):
            raise ValueError(f"line {dialect.top.start} is not a header: {_NEEDS_HEADER}")
        titles = titles or ["id", "label"][:width]
    key = next((k for k, title in enumerate(titles) if role(title, "id")), 0)
    kinds, cells = ("label", "name", "any label", "any name"), rows.lists()
    label = next((k for each in kinds for k, title in enumerate(titles) if role(title, each)), key)
    if is_spaced and label == len(titles) - 1 != key:  # the last column may have spaces
        cells = [[*row[:label], " ".join(row[label:])] for row in cells]
    # Between spaces, a missing cell shifts the others.
    are_bad = [len(row) > len(titles) or (is_spaced and len(row) < len(titles)) for row in cells]
    rows.refuse(are_bad, f"does not fit {titles}: fill any gaps, and quote any delimiter")
    columns = [each[1:] for each in zip_longest(titles, *cells, fillvalue="")]
    rows.refuse([not each for each in columns[key]], "has no id")
    *ids, last = columns[key]
    is_footer = ids and is_word(last) and all(map(is_integer, ids))
    rows[-1:].refuse(is_footer, "has a word for an id, which no link uses: comment the line out")
    others = (k for k, title in enumerate(titles) if title and k not in (key, label))
    attributes = {titles[k]: attribute_values(columns[k], file.options.decimal) for k in others}
    table = NameTable.of(columns[key], columns[label], rows.line_at, nametype)
    return table._replace(attributes=attributes)
