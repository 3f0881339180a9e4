"""Where a table begins, and which of its columns hold what."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from hyperjax.io._cells import Cells
from hyperjax.io._text import MAX_TITLE_LINES, Lines, Style, find_delimiter, is_number, split, tidy

_INDEX = re.compile(r"(Unnamed: 0)?")  # the title of the row numbers that pandas and R add


class Layout(NamedTuple):
    """One kind of table."""

    row: str  # what a row is called
    order: str  # how the usual columns are described
    required: tuple[str, ...]  # in their usual order, which a weight may follow
    words: Mapping[str, str]  # the titles of each role; "end" is a source or a target

    def role(self, title: str) -> str | None:
        word = re.sub(r"[\W_]", "", title.lower())
        fits = (k for k, v in self.words.items() if re.fullmatch(f"({v})(id|name|label)?", word))
        return next(fits, None)


class Heading(NamedTuple):
    lines: Lines  # below the header, if there is one
    delimiter: str
    width: int
    positions: dict[str, int]  # the column of each role


def find_heading(lines: Lines, layout: Layout, style: Style) -> Heading | None:
    """From a header that names every required column, perhaps below a title or in a comment."""
    _check_columns(layout, style)
    if _by_position(style) or (style.header is not None and not style.header):
        return None
    head = lines.head(MAX_TITLE_LINES + 1)
    for k, line in enumerate(head):
        try:
            delimiter, titles = _split_line(line, layout, style)
        except ValueError:
            continue
        if positions := _assign(titles, layout, style, line.shown()):
            _check_title(head[:k], line, titles, delimiter)
            body = lines.since(line.start).without(line)
            # Stripping a line drops the empty title of an index, if tabs separate the cells.
            below = body.head(1)[0].text if body.head(1) else "\t"
            shift = delimiter == line.text[0] == "\t" != below[0]
            positions = {role: column + shift for role, column in positions.items()}
            return Heading(body, delimiter, len(titles) + shift, positions)
    titles = re.findall(r"\w+", lines.preface)
    # "# nodes edges" is more likely to introduce two counts.
    if not style.header and titles and all(layout.role(t) and t[-1] not in "sS" for t in titles):
        delimiter, cells = _split_line(head[0], layout, style)
        found = f"the comment above line {head[0].start}"
        if len(cells) == len(titles) and (positions := _assign(titles, layout, style, found, True)):
            return Heading(lines, delimiter, len(cells), positions)
    return None


def usual_heading(lines: Lines, layout: Layout, style: Style) -> Heading:
    """For a table whose columns come in the usual order, or at the positions that the user gave."""
    line = lines.head(1)[0]
    delimiter, cells = _split_line(line, layout, style)
    Cells.of_texts(cells, lambda _: line.start).refuse_comment_marks(style.comments)
    given = {role: column for role, column in (style.columns or {}).items() if column is not None}
    if _by_position(style):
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


def _by_position(style: Style) -> bool:
    return any(isinstance(column, int) for column in (style.columns or {}).values())


def _check_columns(layout: Layout, style: Style) -> None:
    columns, roles = style.columns or {}, [role for role in layout.words if role != "end"]
    if isinstance(columns, Mapping) and set(columns) <= set(roles):
        given = [column for column in columns.values() if column is not None]
        placed = all(isinstance(column, int) and column >= 0 for column in given)
        complete = all(columns.get(role) is not None for role in layout.required)
        titled = all(isinstance(column, str) for column in given)
        if (titled or (placed and complete)) and len(set(given)) == len(given):
            return
    raise ValueError(
        f"columns must be a mapping from {', '.join(roles)} to distinct titles; or to positions "
        f"from 0, with all of {', '.join(layout.required)}. It is {columns!r}"
    )


def _split_line(line: Lines, layout: Layout, style: Style) -> tuple[str, list[str]]:
    """All lines have the same columns, so one decides the delimiter."""
    text = line.text.strip()
    if text.count(",") == 1 and (len(layout.required) > 2 or re.search(r"[;|\t]| .* \d+,\d", text)):
        text = text.replace(",", ".")  # it is a decimal mark, or part of a name
    delimiter = style.delimiter or find_delimiter(Lines(text, line.start))
    rows = split(replace(line, padding=f"{delimiter} \t"), delimiter)
    return delimiter, list(map(tidy, next(rows, [])))


def _assign(
    titles: list[str], layout: Layout, style: Style, found: str, insist: bool = False
) -> dict[str, int] | None:
    """Each role's column; or None, if a required one has none."""
    given = style.columns or {}
    asked = {tidy(str(title)).casefold(): role for role, title in given.items() if title}
    guesses = (None if (role := layout.role(title)) in given else role for title in titles)
    roles = [asked.get(t.casefold(), guess) for t, guess in zip(titles, guesses, strict=True)]
    free = [end for end in ("source", "target") if end not in roles and end not in given]
    roles = [(free.pop(0) if free else None) if role == "end" else role for role in roles]
    positions = {role: k for k, role in enumerate(roles) if role}
    if not insist and not {*layout.required, *asked.values()} <= set(positions):
        return None
    known = len(positions) + (not roles[0] and bool(_INDEX.fullmatch(titles[0])))
    others = known < len(titles) and style.columns is None
    if others or len(positions) < sum(map(bool, roles)) or set(layout.required) - set(positions):
        raise _other_columns(found, layout)
    return positions


def _other_columns(found: str, layout: Layout) -> ValueError:
    example = dict.fromkeys(layout.required, "its title")
    return ValueError(
        f"{found} names other columns than `{layout.order}`, with or without the weight. Pass "
        f"columns={example} to read those and leave the rest; or, if it is not a header, "
        "header=False"
    )


def _check_title(above: list[Lines], header: Lines, titles: list[str], delimiter: str) -> None:
    """Rows above the header, as sorting leaves them, must not be skipped as a title."""
    if not above or above[-1].start + 1 < header.start:
        return
    for line in above:
        cells = list(filter(str.strip, line.text.split(None if delimiter == " " else delimiter)))
        if len(cells) == len(titles):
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
    if not _by_position(style) and not all(fits):
        if all(roles):
            raise _other_columns(line.shown(), layout)
        raise ValueError(
            f"{line.shown()} looks like a header with another order than `{layout.order}`: name "
            f"the columns with columns=; or, if it is {layout.row}, pass header=False"
        )
    if not style.header:
        order = "" if _by_position(style) else f", and its columns are `{layout.order}` in order"
        raise ValueError(
            f"{line.shown()} looks like a header. If it is one{order}, pass header=True; or, if "
            f"it is {layout.row}, header=False"
        )
