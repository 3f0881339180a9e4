"""An incidence matrix, with the edges' names above its columns and the nodes' before its rows."""

import copy
import re
from contextlib import suppress

from hyperjax.io._contents import Contents
from hyperjax.io._formats._name_table import NameTable
from hyperjax.io._source import File
from hyperjax.io._text import Cells, Dialect, Lines, Rows, is_number, role, sniff, tokenize

_BIT = re.compile(r"[01](\.0*(e\+00)?)?")
_BITS = dict.fromkeys(["", "0", "0.0", "false"], "0")
_BITS |= dict.fromkeys(["1", "1.0", "true", "x"], "1")


def is_matrix(file: File) -> bool:
    """Return whether the first rows have names and then bits, or numbers below an empty corner."""
    with suppress(ValueError):
        top = Lines("\n".join(line.text for line in file.lines.head(40)))
        (corner, *titles), rows = _split(file, top)
        names, values = rows.column(0).texts, [text.lower() for text in rows.members(1)[0].texts]
        is_titled, are_bits = not any(map(is_number, titles)), set(values) <= set(_BITS)
        if are_bits and values and titles[1:] and all(names):
            is_full = len(rows) > 1 and rows.sizes.max() > 2  # or "x" could be a member's name
            return not corner or (is_titled and is_full and not set(names) <= set(_BITS))
        are_counts = "0" in values and len(titles) > 2 and (rows.sizes > len(titles)).all()
        is_named = is_titled and (are_counts or not corner) and not any(map(is_number, names))
        return is_named and bool(values) and all(map(is_number, values))
    return False


def read_matrix(file: File) -> Contents:
    ((corner, *titles), rows), options = _split(file, file.lines), file.options
    if all(map(_BIT.fullmatch, [corner, *titles])):  # there is no header
        rows = tokenize(file.lines, rows.delimiter)
        corner, *titles = map(str, range(len(titles) + 1))
    # Without a column of names, the rows are numbered.
    named = not (corner and all(map(_BIT.fullmatch, rows.column(0).texts)))
    labels = rows.column(0).tolist() if named else list(map(str, range(len(rows))))
    titles = titles if named else [corner, *titles]
    if set(labels) == set(titles) and options.format is None and not is_number(labels[0]):
        raise ValueError(
            "its rows and columns have the same names, as in an adjacency matrix, which "
            "hj.Multiplex.from_matrices takes; if they are nodes and edges, pass format='matrix'"
        )
    spread = rows.spread()
    places, members, columns = (each[spread[2] >= named] for each in spread)
    cells = rows.cells(places)
    entries = Cells.of_texts(_BITS.get(text.lower(), text) for text in cells.texts)
    entries = Cells(entries.distinct, entries.codes[cells.codes], cells.line_at)
    values = entries.weights(options.decimal)
    sides = (labels, members[values != 0]), (titles, columns[values != 0] - named)
    (nodes, members), (edges, owners) = sides[::-1] if named and role(corner, "edge") else sides
    node_names = NameTable.of(nodes, nodes, rows.line_at, options.nodetype).names
    contents = Contents(node_names, members, NameTable.of(edges, edges, rows.line_at).names, owners)
    return contents._replace(incidence_weights=values[values != 0])


def _split(file: File, lines: Lines) -> tuple[list[str], Rows]:
    """Return the titles, from the first line that is about as wide as the rows, and the rows."""
    last = Dialect.of(lines.head(40)[-1], file.options.delimiter)
    options, least = copy.replace(file.options, delimiter=last.delimiter), len(last.cells) - 1
    dialect = sniff(lines, options, lambda titles: len(titles) * (len(titles) >= max(least, 2)))
    if not (dialect.has_header or options.format):
        raise ValueError("it has no header")
    rows = dialect._replace(has_header=True).rows(lines)
    titles = [""] * int(rows.sizes.max() > len(dialect.cells)) + dialect.cells  # R has no corner
    # Between spaces, a missing cell shifts the others.
    form = "name" + " 0" * (len(titles) - 1) * (last.delimiter == " ")
    return titles, rows.require(form, len(titles))
