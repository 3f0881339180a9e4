"""Headers and titles above one edge a line, which would otherwise be read as edges."""

import itertools
import re

import numpy as np

from hyperjax.io._layout import bare_word
from hyperjax.io._rows import Rows
from hyperjax.io._text import MAX_TITLE_LINES, Lines, Style

# Titles of columns that hold members, and of columns that do not.
_MEMBERS = re.compile(
    r"(node|vertex|member|actor|author|person|participant|user|item|name|source|target|src|dst)s?"
    r"(id|name|list)?s?[0-9ab]?|from|to|vertices|hyperedges?|edges"
)
_OTHERS = re.compile(r"(edge)?weights?|count|layer|time(stamp)?|direction|(edge|group)(id)?")
_NUMBERED = re.compile(r"(\D*)([0-9]{1,9})")
_TITLE_LINES = 3


def _is_other(title: str) -> bool:
    # "David" and "Madrid" are names, but "id", "paper_id" and "paperId" are titles.
    is_id = re.fullmatch(r"(.*[\W_])?(?i:id)|.*[a-z]I[dD]", title)
    word = bare_word(title)
    return not _MEMBERS.fullmatch(word) and bool(is_id or _OTHERS.fullmatch(word))


def _is_title(text: str) -> bool:
    return bool(_MEMBERS.fullmatch(bare_word(text))) or _is_other(text)


def refuse_other_columns(header: Lines) -> None:
    titles = re.split(r"[,;|\t]" if re.search(r"[,;|\t]", header.text) else " ", header.text)
    if others := [title for each in titles if _is_other(title := each.strip('" '))]:
        raise ValueError(
            f"{header.shown()} has the column {others[0]!r}, but with one edge a line every cell "
            "is a node. Remove that column; or, if each line has one edge and one node, pass "
            "columns={'edge': its title, 'node': its title}"
        )


def refuse_header(lines: Lines, rows: Rows, style: Style) -> None:
    """A header is made of titles, which are not found among the names below it."""
    cells, first = rows.cells, lines.head(1)[0]
    count = int(cells.codes[: rows.sizes[0]].max()) + 1  # texts are in order of appearance
    titles, below = cells.texts[:count], cells.texts[count:]
    on_line = np.bincount(cells.codes[: rows.sizes[0]])
    if (cells.counts[:count] > on_line * lines.texts.count(first.text.strip())).any():
        return
    known = sum(map(_is_title, titles))
    stems = {_stem(title) for title in titles}
    if any(_stem(name) in stems for name in below):  # "node1,node2" above "node3,node4"
        return
    has_digit = re.compile(r"\d").search
    unlike = len(rows.sizes) > 3 and not any(map(has_digit, titles)) and all(map(has_digit, below))
    is_worded = 2 * known >= len(titles) and (below or not any(map(has_digit, titles)))
    if is_worded or _counts_columns(titles, below) or (unlike and style.nodetype is None):
        raise ValueError(
            f"{first.shown()} looks like a header or a title. Pass header=True to skip it, or "
            "header=False if it is an edge. If each line has one edge and one node, pass "
            "columns={'edge': its title, 'node': its title}"
        )


def refuse_lower_header(rows: Rows) -> None:
    cells, ends = rows.cells, np.cumsum(rows.sizes[:MAX_TITLE_LINES]).tolist()
    for begin, end in itertools.pairwise([0, *ends]):
        codes = cells.codes[begin:end]
        if end - begin < 2 or (cells.counts[codes] > 1).any():
            continue
        titles = {cells.texts[code] for code in codes}
        if all(map(_is_title, titles)) and len(rows.sizes) > 1:
            stems = set(map(_stem, titles))
            if not any(_stem(name) in stems for name in cells.texts if name not in titles):
                raise ValueError(
                    f"line {cells.line_at(begin)} looks like a header. Comment out the lines above "
                    "it, and pass header=True; or, if it is an edge, pass header=False"
                )


def _stem(name: str) -> str:
    return re.sub(r"\d+", "0", name)


def _counts_columns(titles: list[str], below: list[str]) -> bool:
    """As "V1,V2,V3" and pandas' "0,1,2" do, above names that are not numbered."""
    parts = [match for title in titles if (match := _NUMBERED.fullmatch(title))]
    if len(parts) < max(len(titles), 2) or len({part[1] for part in parts}) > 1:
        return False
    numbers = [int(part[2]) for part in parts]
    in_order = numbers[0] <= 1 and numbers == list(range(numbers[0], numbers[0] + len(parts)))
    return in_order and 2 * sum(map(bool, map(_NUMBERED.fullmatch, below))) < len(below)


def refuse_title(lines: Lines, rows: Rows) -> None:
    """A title stands apart: by the only empty line, or as the only line with a single name."""
    (cells, sizes), head = rows, lines.head(_TITLE_LINES + 2)
    gaps = [below.start - above.start > 1 for above, below in itertools.pairwise(head)]
    is_spaced = sum(gaps) == 1 and not gaps[-1]
    if not (is_spaced or (len(sizes) > 3 and sizes[0] == 1 < sizes[1:].min())):
        return
    end = sizes[: gaps.index(True) + 1].sum() if is_spaced else 1
    words = {code for code in cells.codes[:end].tolist() if not cells.texts[code].isdecimal()}
    is_alone = bool(words) and cells.counts[list(words)].max() == 1
    # Comments, and empty lines further down, part the edges into sections.
    has_sections = lines.has_comments or lines.numbers[-1] - head[-1].start > len(sizes) - len(head)
    if (words and is_spaced and end == 1) or (is_alone and (end == 1 or not has_sections)):
        raise ValueError(
            f"{head[0].shown()} looks like a title. Remove it or comment it out; or, if it is an "
            "edge, pass header=False"
        )
