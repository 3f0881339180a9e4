"""An incidence matrix, with the edges' names above its columns and the nodes' before its rows."""

import copy
import re
from contextlib import suppress

from hyperjax.io._contents import Contents
from hyperjax.io._formats._name_table import NameTable
from hyperjax.io._source import File
from hyperjax.io._text import Cells, Dialect, Lines, Rows, is_number, role, sniff, tokenize

# How people, programs and spreadsheets say that a node is a member, or else that it is not.
_YES = r"1(\.0*(e\+00)?)?|[xyt✓✔]|yes|true|present|wahr|vrai|vero|verdadero"
_BIT = re.compile(rf"(?i)({_YES})|0(\.0*(e\+00)?)?|[nf✗✘]?|no|false|absent|falsch|faux|falso")


def is_matrix(file: File) -> bool:
    """Return whether the first rows have names and then bits, or numbers below an empty corner."""
    with suppress(ValueError):
        top = Lines("\n".join(line.text for line in file.lines.head(40)))
        (corner, *titles), rows = _split(file, top)
        names, values = rows.column(0).texts, rows.members(1)[0].texts
        is_titled = not any(map(is_number, titles))
        if _are_bits(values) and values and titles[1:] and all(names):
            is_full = len(rows) > 1 and rows.sizes.max() > 2  # or "x" could be a member's name
            return not corner or (is_titled and is_full and not _are_bits(names))
        is_named = is_titled and not corner and not any(map(is_number, names))
        return is_named and bool(values) and all(map(is_number, values))
    return False


def matrix_advice(rows: Rows, has_header: bool | None) -> str:
    """Return how to read the rows as a matrix if they could be one, and else an empty text."""
    (top, *below), most = rows.lists(50), rows.sizes.max()
    names, texts = [row[0] for row in below], [text for row in below for text in row[1:] if text]
    values, is_even = _entries(texts), rows.sizes.min() == most
    every, has_both = _entries(names) + values, {"0", "1"} <= set(values)
    share = sum(map(every.count, "01")) / len(every) if {*"01"} <= set(every) and most > 2 else 0
    fits = (share == 1 and is_even) or (share > 0.5 and not all(map(is_number, every)))
    if (is_named := len(set(names)) == len(names) > 1) and not all(map(is_number, texts)):
        # A few words of any language fill a matrix, whereas an edge lists each member once.
        repeats = any(row.count(text) > 1 for row in below for text in row[1:] if text)
        fits |= len(set(values)) <= 3 and (has_both or repeats) and len(top) == most
    elif is_named and len(top) == most > 2 and (is_even or has_header or not is_number(top[1])):
        fits |= not (any(map(is_number, names)) and re.search(r"\d", top[0]))  # they are counts
    others = {text: bool(is_number(text)) and text[0] != "-" for text in set(values) - {"0", "1"}}
    advice = "write 1 for a member and 0 otherwise, and " * (not all(others.values()))
    advice += "pass format='matrix'" + ", incidence_weights=False" * any(others.values())
    return f"could begin an incidence matrix, nodes by edges: {advice}" if fits else ""


def read_matrix(file: File) -> Contents:
    ((corner, *titles), rows), options = _split(file, file.lines), file.options
    # A first line of bits is a row and no header, except that "name,0,1" numbers two columns.
    is_row = corner and _are_bits(titles) and (_are_bits([corner]) or "".join(titles) not in "01")
    rows = tokenize(file.lines, rows.delimiter) if is_row else rows
    # Without a column of names, the rows are numbered.
    named = not (corner and _are_bits(rows.column(0).texts))
    labels = rows.column(0).tolist() if named else list(map(str, range(len(rows))))
    titles = titles if named else [corner, *titles]
    titles = list(map(str, range(len(titles)))) if is_row else titles
    rows.refuse(len(set(titles)) < len(titles), "lies below a title that repeats: rename one")
    if set(labels) == set(titles) and options.format is None and not is_number(labels[0]):
        raise ValueError(
            "its rows and columns have the same names, as in an adjacency matrix, which "
            "hj.Multiplex.from_matrices takes; if they are nodes and edges, pass format='matrix'"
        )
    spread = rows.spread()
    places, members, columns = (each[spread[2] >= named] for each in spread)
    cells = rows.cells(places)
    entries = Cells.of_texts(_entries(cells.texts))
    entries = Cells(entries.distinct, entries.codes[cells.codes], cells.line_at)
    entries.refuse(lambda text: not is_number(text), ": write 1 for a member and 0 otherwise")
    values = entries.weights(options.decimal)
    sides = (labels, members[values != 0]), (titles, columns[values != 0] - named)
    (nodes, members), (edges, owners) = sides[::-1] if named and role(corner, "edge") else sides
    node_names = NameTable.of(nodes, nodes, rows.line_at, options.nodetype).names
    contents = Contents(node_names, members, NameTable.of(edges, edges, rows.line_at).names, owners)
    return contents._replace(incidence_weights=values[values != 0])


def _entries(texts: list[str]) -> list[str]:
    """Return the texts with "1" for each yes and "0" for each no. Mixed letters are names."""
    letters = {text.lower() for text in texts if len(text) == 1 and text.isalpha()}
    if not any(letters <= set(pair) for pair in ("x", "yn", "tf")):
        return texts
    return [("1" if bit[1] else "0") if (bit := _BIT.fullmatch(t)) else t for t in texts]


def _are_bits(texts: list[str]) -> bool:
    return set(_entries(texts)) <= {"0", "1"}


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
