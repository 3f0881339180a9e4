"""Where a table begins, and which of its columns hold what."""

import re
from dataclasses import replace
from typing import NamedTuple

from hyperjax.io._cells import Cells
from hyperjax.io._layout import Layout, assign_roles, by_position, check_columns, other_columns
from hyperjax.io._text import MAX_TITLE_LINES, Lines, Style, find_delimiter, is_number, split, tidy

_LONGEST_HEADER = 100_000
_INDEX = "", "Unnamed: 0"  # the titles of the row numbers that pandas and R add


class Heading(NamedTuple):
    lines: Lines  # below the header, if there is one
    delimiter: str
    width: int
    positions: dict[str, int]  # the column of each role
    others: tuple[tuple[int, str], ...] = ()  # the columns that have none, unless the user chose


def find_heading(lines: Lines, layout: Layout, style: Style) -> Heading | None:
    """From a header that names every required column, perhaps below a title or in a comment."""
    check_columns(layout, style)
    if by_position(style) or (style.header is not None and not style.header):
        return None
    head = lines.head(MAX_TITLE_LINES + 1)
    for k, line in enumerate(head):
        if len(line.text) > _LONGEST_HEADER:  # a huge edge would be slow to search for titles
            break
        try:
            delimiter, titles = _split_line(line, layout, style)
        except ValueError:
            continue
        if positions := assign_roles(titles, layout, style, line.shown()):
            _check_title(head[:k], line, len(positions), len(titles), delimiter)
            body = lines.since(line.start).without(line)
            # Stripping a line drops the empty title of an index, if tabs separate the cells.
            below = body.head(1)[0].text if body.head(1) else "\t"
            if delimiter == line.text[0] == "\t" != below[0]:
                titles, positions = ["", *titles], {role: k + 1 for role, k in positions.items()}
            taken = {*positions.values(), *([0] if titles[0] in _INDEX else [])}
            others = [each for each in enumerate(titles) if each[0] not in taken]
            unasked = tuple(others if style.columns is None else ())
            return Heading(body, delimiter, len(titles), positions, unasked)
    if not style.header and (titles := _commented_titles(lines.preface, layout)):
        delimiter, cells = _split_line(head[0], layout, style)
        found = f"the comment above line {head[0].start}"
        if len(cells) == len(titles) and (
            positions := assign_roles(titles, layout, style, found, True)
        ):
            return Heading(lines, delimiter, len(cells), positions)
    return None


def usual_heading(lines: Lines, layout: Layout, style: Style) -> Heading:
    """For a table whose columns come in the usual order, or at the positions that the user gave."""
    line = lines.head(1)[0]
    delimiter, cells = _split_line(line, layout, style)
    Cells.of_texts(cells, lambda _: line.start).refuse_comment_marks(style.comments)
    given = {role: column for role, column in (style.columns or {}).items() if column is not None}
    if by_position(style):
        positions = {role: int(column) for role, column in given.items()}
    elif given:
        raise ValueError(
            f"no header has the columns {', '.join(layout.required)}, given columns={given}; "
            f"line {line.start} has {cells[:20]}"
        )
    else:
        positions = dict(zip([*layout.required, "weight"], range(len(cells)), strict=False))
        _check_width(line, len(cells), delimiter, layout)
    if max(positions.values()) >= len(cells):
        raise ValueError(f"{describe(line, 0, len(cells), delimiter)}, too few for columns={given}")
    if style.header or (style.header is None and _looks_like_header(cells, layout)):
        _check_unknown_header(cells, line, layout, style)
        lines = lines.without(line)
    positions = {k: v for k, v in positions.items() if (style.columns or {}).get(k, v) is not None}
    return Heading(lines, delimiter, len(cells), positions)


def describe(lines: Lines, row: int, width: int, delimiter: str) -> str:
    cells = "1 cell" if width == 1 else f"{width} cells"
    return f"{lines.shown(row)} has {cells} when split at {delimiter!r}"


def _commented_titles(comment: str, layout: Layout) -> list[str]:
    """As in "# u v layer", "# Node A, Node B, Layer" and "# columns: edge node"."""
    listed = comment.rstrip(": ").rpartition(":")[2]
    for pattern in r"\w+", r"\w[\w ]*":
        titles = list(map(str.strip, re.findall(pattern, listed)))
        roles = set(map(layout.role, titles))
        # "# node node" lists members, and "# nodes edges" is more likely to introduce two counts.
        if len(roles) > 1 and all(roles) and not any(title[-1] in "sS" for title in titles):
            return titles
    return []


def _split_line(line: Lines, layout: Layout, style: Style) -> tuple[str, list[str]]:
    """All lines have the same columns, so one decides the delimiter."""
    text = line.text.strip()
    other_mark = r"[;|\s]" if len(layout.required) > 2 else r"[;|\t]| \S+ +\d+,\d"
    if text.count(",") == 1 and re.search(other_mark, text):
        text = text.replace(",", ".")  # it is a decimal mark, or part of a name
    delimiter = style.delimiter or find_delimiter(Lines(text, line.start))
    rows = split(replace(line, padding=f"{delimiter} \t"), delimiter)
    return delimiter, list(map(tidy, next(rows, [])))


def _check_title(above: list[Lines], header: Lines, known: int, width: int, delimiter: str) -> None:
    """Rows above the header, as sorting leaves them, must not be skipped as a title."""
    if not above or above[-1].start + 1 < header.start:
        return
    for line in above:
        cells = list(filter(str.strip, line.text.split(None if delimiter == " " else delimiter)))
        if len(cells) == width or (known < width and len(cells) > 1):
            raise ValueError(
                f"{header.shown()} looks like a header, but {line.shown()} looks like a row. Move "
                "the header up, or comment a title out; or, if there is none, pass header=False"
            )


def _check_width(line: Lines, width: int, delimiter: str, layout: Layout) -> None:
    if width - len(layout.required) in (0, 1):
        return
    hint = "If it is a title, comment it out; if another character separates cells, pass delimiter="
    if width > len(layout.required):
        hint = "Choose some with columns=, and put double quotes around names with the delimiter"
    if width == 5 and "layer" in layout.required:
        hint += ". The format `node layer node layer weight` is not supported"
        hint += ", nor are decimal commas between commas" if delimiter == "," else ""
    raise ValueError(
        f"{describe(line, 0, width, delimiter)}, but {layout.row} is `{layout.order}`, with or "
        f"without the weight. {hint}"
    )


def _looks_like_header(cells: list[str], layout: Layout) -> bool:
    if any(map(is_number, cells)):
        return False
    words = [cell for cell in cells if re.fullmatch(r"\D{2,}", cell)]  # "u" and "node1" are names
    weightless = len(cells) > len(layout.required) and not re.search(r"\d", cells[-1])
    return any(map(layout.role, words)) or weightless or len(words) == len(cells) == 2


def _check_unknown_header(cells: list[str], line: Lines, layout: Layout, style: Style) -> None:
    roles, usual = list(map(layout.role, cells)), [*layout.required, "weight"]
    fits = (
        role in (None, usual[k]) or (role == "end" and usual[k] in ("source", "target"))
        for k, role in enumerate(roles)
    )
    if not by_position(style) and not all(fits):
        if all(roles):
            raise other_columns(line.shown(), layout)
        raise ValueError(
            f"{line.shown()} looks like a header with another order than `{layout.order}`: name "
            f"the columns with columns=; or, if it is {layout.row}, pass header=False"
        )
    if not style.header:
        order = "" if by_position(style) else f", and its columns are `{layout.order}` in order"
        raise ValueError(
            f"{line.shown()} looks like a header. If it is one{order}, pass header=True; or, if "
            f"it is {layout.row}, header=False"
        )
