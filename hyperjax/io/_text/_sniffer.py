"""The sniffer, which finds a text's delimiter and its header."""

import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from itertools import chain, pairwise, zip_longest
from typing import Any, NamedTuple

from hyperjax.io._text._cells import is_number
from hyperjax.io._text._lines import Lines
from hyperjax.io._text._options import Options
from hyperjax.io._text._tokenizer import Rows, tokenize
from hyperjax.io._text._vocabulary import role

SAMPLE = 200  # the rows that show what a column is like
_TITLE_LINES = 20
_DIGITS = re.compile(r"\d+")
_IDENTIFIER = re.compile(r"[a-z]_[a-z]|^[a-z]+[A-Z][a-z]")  # as "film_title" and "itemName" are


class Dialect(NamedTuple):
    """How a table is written. All its lines have the same columns, so one line decides."""

    delimiter: str
    top: Lines  # the header, or else the first line
    cells: list[str]  # of that line
    has_header: bool = False

    @classmethod
    def of(cls, line: Lines, delimiter: str | None) -> Dialect:
        text = line.text.strip()
        if text.count(",") == 1 and re.search(r"[;|\t]|\S ++\S++ ++\d++,\d", text):
            text = text.replace(",", ".")  # it is a decimal mark, or part of a name
        delimiter = delimiter or find_delimiter(Lines(text, line.start))
        return cls(delimiter, line, [*chain(*tokenize(line, delimiter).lists())] or [""])

    def rows(self, lines: Lines) -> Rows:
        """Tokenize the lines below the header."""
        if rows := tokenize(lines.below(self.top) if self.has_header else lines, self.delimiter):
            return rows
        raise ValueError("there are no rows, and so no edges, below the header")


def sniff(lines: Lines, options: Options, count_titles: Callable[[list[str]], int]) -> Dialect:
    """Find a table's dialect. `count_titles` gives a header's known titles, and else 0."""
    head = lines.head(_TITLE_LINES + 1)
    for k, line in enumerate([] if options.header is False else head):
        known = 0
        if len(line.text) < 10**6 and not re.fullmatch(r"[0-9][0-9\s,;|.]*", line.text):
            with suppress(ValueError):  # a title may have any marks
                known = count_titles((dialect := Dialect.of(line, options.delimiter)).cells)
        # Rows above the header, as sorting leaves them, must not be skipped as a title.
        for row in head[:k] if known and head[k - 1].start + 1 == line.start else ():
            size = sum(map(bool, map(str.strip, row.text.split(dialect.delimiter))))
            if size == len(dialect.cells) or (known < len(dialect.cells) and size > 1):
                raise ValueError(
                    f"{line} looks like a header, but {row} looks like a row. Move the header up, "
                    "or comment a title out; or, if there is none, pass header=False"
                )
        if known:
            return dialect._replace(has_header=True)
    return Dialect.of(head[0], options.delimiter)


def find_delimiter(lines: Lines) -> str:
    """Return the one mark that occurs outside quotes, or else a space."""
    text = re.sub(r'"[^"\n]*"', "q", lines.text) if '"' in lines.text else lines.text
    if re.match(r"\s*[{[(<`]", text):
        raise ValueError(f"{lines.head(1)[0]} looks like another format; if not, pass delimiter=")
    found = [mark for mark in ",;|" if mark in text]
    if "\t" in text and re.search(r"[^0-9\s]", text):
        found += ["\t"] * bool(re.search(r"[^\s,;|] *+\t[^\S\n]*+[^\s,;|]", text))
    if len(found) == 1 and " " in text:
        rows = list(filter(None, map(str.strip, text.split("\n"))))
        found += [" "] * (2 * sum(" " in row and found[0] not in row for row in rows) > len(rows))
    if len(found) > 1:
        numbers = (lines.start + text.count("\n", 0, text.index(mark)) for mark in found)
        places = map("{!r} on line {}".format, found, numbers)
        raise ValueError(f"names could be separated by {' or by '.join(places)}: pass delimiter=")
    return found[0] if found else " "


def commented_titles(lines: Lines, are_titles: Callable[[list[str]], Any]) -> list[str]:
    """Return the titles in a comment above the first line, as in "# columns: Node A, Node B"."""
    above = lines.original.split("\n", lines.head(1)[0].start - 1)[:-1]
    listed = next(filter(re.compile(r"\w").search, above[::-1]), "").rstrip(": ").split(":")[-1]
    ways = ([*map(str.strip, re.findall(word, listed))] for word in (r"\w+", r"\w[\w ]*"))
    # "# nodes edges" is more likely to introduce two counts.
    singular = (way for way in ways if way and not any(word[-1] in "sS" for word in way))
    return next(filter(are_titles, singular), [])


def looks_like_header(rows: list[list[str]], options: Options) -> bool:
    """Return whether the first row, whose words may be unknown, is unlike the rows below it."""
    titles, below = list(filter(None, rows[0])), [row for row in rows if row != rows[0]]
    names = Counter(filter(None, chain.from_iterable(map(set, below))))
    widths = sorted(map(len, below)) or [0]
    is_table = 1 < len(rows[0]) == widths[len(widths) // 2] == widths[-1]
    is_table &= not any(map(is_number, titles))
    columns = [set(each) - {""} for each in zip_longest(*below, fillvalue="")] if is_table else []
    for title, column in zip(rows[0], [] if options.nodetype else columns, strict=False):
        is_told = len(column) > 1 or (len(below) == 1 and not _DIGITS.search("".join(titles)))
        if is_told and column and not _DIGITS.search(title) and all(map(_DIGITS.search, column)):
            return True  # a word stands above numbers, dates or ids
        if column and _IDENTIFIER.search(title) and not any(map(_IDENTIFIER.search, names)):
            return not names.keys() & titles
    stems, numbers = {_DIGITS.sub("0", t) for t in titles}, _DIGITS.findall(" ".join(titles))
    if not titles or any(_DIGITS.sub("0", name) in stems for name in names):  # "n1,n2" above "n3"
        return False
    if 2 * sum(bool(role(title, "members", "other")) for title in titles) >= len(titles):
        return bool(names) or not numbers
    if len(stems) == 1 < len(numbers):  # "V1,V2,V3", or pandas' "0,1,2"
        counts = any(numbers == [str(k + start) for k in range(len(titles))] for start in (0, 1))
        return counts and 2 * sum(name[-1].isdigit() for name in names) < len(names)
    if len(below) > 2 and not numbers and all(map(_DIGITS.search, names)):
        return options.nodetype is None
    # The first row's names occur nowhere else. That is odd where a column repeats names of its own
    # kind, and where each of many other rows shares a name.
    seen, shared = Counter(chain(*columns)), {name for name in names if names[name] > 1}
    has_own_kind = any(each & shared and max(map(seen.__getitem__, each)) == 1 for each in columns)
    are_linked = is_table and len(below) >= 20 and not any(map(shared.isdisjoint, below))
    return min(map(len, titles)) > 1 and (has_own_kind or are_linked)


def check_top(lines: Lines, rows: Rows, options: Options, advice: str) -> None:
    """Above one edge a line, refuse a title, and a header that is not skipped or not of nodes."""
    head, sample = lines.head(_TITLE_LINES), rows.lists(SAMPLE)
    titles = Dialect.of(head[0], options.delimiter).cells if options.header else sample[0]
    *key, node = [t for k, t in enumerate(titles[:20]) if k < 2 or not role(t, "measure")]
    example = {"edge": key[0] if len(key) == 1 else key, "node": node}
    remedy = f"{advice}If every cell below it is a node, pass format='edges', header=True"
    if titles[1:]:
        remedy += f". If a line is an edge and a node, say which is which, as in columns={example}"
    top = f"line {head[0].start} has {', '.join(map(repr, titles[:20]))}"
    if options.header:
        for title in (title for title in titles if role(title, "members", "other") == "other"):
            raise ValueError(f"{top}, but the column {title!r} holds no nodes: use columns=")
        columns = [set(each) for each in zip(*sample, strict=False)]
        is_table = 1 < len(titles) == len(columns) and options.format != "edges"
        are_nodes = all(role(title, "members") or _DIGITS.search(title) for title in titles)
        if is_table and not are_nodes and sum(map(len, columns)) == len(set().union(*columns)):
            raise ValueError(f"{top}, whose columns hold different things. {remedy}")
    # A title stands apart: by the only empty line, or as the only line with a single name.
    gaps = [below.start - above.start > 1 for above, below in pairwise(head)]
    has_gap = sum(gaps) == 1 and any(gaps[:3]) and not gaps[-1] and lines.text == lines.original
    is_single = len(titles) == 1 and (has_gap or (len(rows) > 3 and rows.sizes[1:].min() > 1))
    apart = sample[: gaps.index(True) + 1] if has_gap else sample[: int(is_single)]
    counts, words = Counter(chain(*sample)), [w for w in chain(*apart) if w and not w.isdecimal()]
    is_title = words and (max(counts[w] for w in words) == 1 or (is_single and gaps[0]))
    is_title = is_title and options.nodetype is None
    if not options.header and (is_title or looks_like_header(sample, options)):
        raise ValueError(f"{top}, which looks like a header. {remedy}. For an edge, header=False")
    for k, row in enumerate(sample[:_TITLE_LINES]):
        is_worded = row[1:] and all(counts[t] == 1 and role(t, "members", "other") for t in row)
        if is_worded and sample[1:] and looks_like_header([row, *sample], options):
            raise ValueError(
                f"line {rows.line_at(k)} looks like a header. Comment out the lines above it, and "
                "pass header=True; or, if it is an edge, pass header=False"
            )
