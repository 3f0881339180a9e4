"""A table, in which every line has the same columns, and the role of each of those."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from hyperjax.io._text._cells import Cells, is_number, tidy
from hyperjax.io._text._lines import Lines
from hyperjax.io._text._options import Options
from hyperjax.io._text._sniffer import SAMPLE, Dialect, commented_titles, looks_like_header, sniff
from hyperjax.io._text._tokenizer import Rows
from hyperjax.io._text._vocabulary import role

type Positions = dict[str, list[Any]]  # the column of each role; an edge may have several

_RAGGED = "Fill every cell, quote names with the delimiter, comment titles out, or pass delimiter="


class Layout(NamedTuple):
    """One kind of table."""

    order: str  # how its usual columns are described
    required: tuple[str, ...]  # in their usual order, which a weight may follow
    optional: tuple[str, ...]

    def role(self, title: str) -> str | None:
        ends = ("end", "source_layer") if "source" in self.required else ()
        return role(title, *self.required, *self.optional, *ends)

    def find_header(self, lines: Lines, options: Options) -> tuple[Dialect, Positions]:
        """Return the dialect, and the roles that a header, a comment or `columns=` gives."""
        given = self._given(options.columns or {})
        if any(isinstance(columns[0], int) for columns in given.values()):
            return sniff(lines, options, lambda _: 0), given

        def count_titles(titles: list[str]) -> int:
            roles = self._roles(titles, given, options.columns or {})
            is_complete = all(roles.count(each) >= len(given[each]) for each in given)
            return sum(map(bool, roles)) * (is_complete and set(self.required) <= set(roles))

        def are_titles(words: list[str]) -> bool:  # "# node node" only says that members follow
            roles = set(map(self.role, words))
            return all(roles) and len(roles) > 1 and len(words) == len(dialect.cells)

        titles = (dialect := sniff(lines, options, count_titles)).cells
        if not dialect.has_header:
            titles = commented_titles(lines, are_titles) if options.header is None else []
        roles = self._roles(titles, given, options.columns or {})
        positions = {each: [k for k, r in enumerate(roles) if r == each] for each in roles if each}
        others = (t for t, each in zip(titles, roles, strict=True) if not each)
        last = (w for t in others for w in re.findall(r"[A-Z]?[a-z]+|[A-Z]+", t)[-1:])  # of "node2"
        unclear = options.columns is None and {*map(self.role, last)} & {*self.required, "end"}
        repeats = any(len(found) > len(given.get(each, [0])) for each, found in positions.items())
        if titles and (repeats or unclear or not count_titles(titles)):
            raise self._unclear("the comment above " * (not dialect.has_header) + str(dialect.top))
        folded = [title.casefold() for title in titles]  # an edge's parts go in the user's order
        return dialect, positions | {r: [*map(folded.index, given[r])] for r in given if titles}

    def read(self, lines: Lines, options: Options) -> Table:
        dialect, positions = self.find_header(lines, options)
        rows, cells, top = dialect.rows(lines), dialect.cells, dialect.top
        if dialect.has_header:
            if options.columns is None:
                _refuse_unread(cells, rows.lists(SAMPLE), positions)
            return Table(rows, dialect, options, {}).having(positions)
        Cells.of_texts(cells, lambda _: top.start).refuse_comment_marks(options.comments)
        if not positions and any((options.columns or {}).values()):
            raise ValueError(f"no header has the columns {options.columns}; {top} has {cells[:20]}")
        if max(map(max, positions.values()), default=0) >= len(cells):
            raise ValueError(f"{top} has {len(cells)} cells, too few for columns={options.columns}")
        # "u" and "node1" are names; and where a weight would be, a word is a title.
        has_word = any(self.role(cell) for cell in cells if re.fullmatch(r"\D{2,}", cell))
        has_weight = len(set(cells)) == len(cells) == len(self.required) + 1 and not positions
        has_word |= has_weight and not is_number(cells[-1])
        is_suspect = options.header is None and not any(map(is_number, cells))
        is_suspect = is_suspect and (has_word or looks_like_header(rows.lists(SAMPLE), options))
        usual = zip(map(self.role, cells), [*self.required, "weight"], strict=False)
        fits = all(r in (None, u) or (r == "end" and u in ("source", "target")) for r, u in usual)
        if (options.header or is_suspect) and not (positions or fits):
            raise self._unclear(f"{top} which has {len(cells)} cells,")
        if is_suspect:
            order = "" if positions else f", and its columns are `{self.order}` in order"
            remedy = f"If it is one{order}, pass header=True; or, if it is a row, header=False"
            raise ValueError(f"{top} looks like a header. {remedy}")
        rows = dialect._replace(has_header=True).rows(lines) if options.header else rows
        return Table(rows, dialect, options, {}).having(positions)

    def _given(self, columns: Any) -> Positions:
        """Check `columns=`, and return each role's positions, or its titles in lower case."""
        roles = *self.required, *self.optional
        if isinstance(columns, Mapping) and set(columns) <= set(roles):
            given = {each: [column] for each, column in columns.items() if column is not None}
            if isinstance(parts := columns.get("edge"), list | tuple) and parts:
                given["edge"] = list(parts)
            flat = [column for listed in given.values() for column in listed]
            titled = all(isinstance(column, str) for column in flat)
            placed = all(isinstance(k, int) and k >= 0 for k in flat)
            placed &= set(self.required) <= set(given)
            if (titled or placed) and len(set(flat)) == len(flat):
                return {r: [tidy(c).casefold() if titled else c for c in given[r]] for r in given}
        raise ValueError(
            f"columns must be a mapping from {', '.join(roles)} to distinct titles; or to "
            f"positions from 0, with all of {', '.join(self.required)}. It is {columns!r}"
        )

    def _roles(self, titles: list[str], given: Positions, chosen: Any) -> list[Any]:
        """Return each title's role, or None. The user's choice overrides the vocabulary."""
        asked = {title: each for each, listed in given.items() for title in listed}
        roles = list(map(self.role, titles))
        if "layer" in roles and (title := titles[k := roles.index("layer")]) in titles[k + 1 :]:
            roles[titles.index(title, k + 1)] = "target_layer"  # as in "node layer node layer"
        aliases = {"source_layer": "layer" if "target_layer" in roles else None}
        roles = [None if (r := aliases.get(each or "", each)) in chosen else r for each in roles]
        roles = list(map(asked.get, map(str.casefold, titles), roles))
        free = [end for end in ("source", "target") if end not in roles and end not in chosen]
        return [(free.pop(0) if free else None) if each == "end" else each for each in roles]

    def _unclear(self, place: str) -> ValueError:
        return ValueError(
            f"{place} names other columns than `{self.order}`, or another order. Pass columns="
            f"{dict.fromkeys(self.required, 'its title')} to read those and leave the rest"
            f"{"; for one layer, format='layers'" * (self is LINKS)}; or, for a row, header=False"
        )


INCIDENCES = Layout("edge node weight", ("edge", "node"), ("weight", "direction"))
LINKS = Layout("layer node node weight", ("layer", "source", "target"), ("weight", "target_layer"))
PAIRS = Layout("node node weight", ("source", "target"), ("weight", "layer"))


class Table(NamedTuple):
    rows: Rows
    dialect: Dialect
    options: Options
    positions: Positions  # empty if neither a header nor the user gives them

    def cells(self, *roles: str) -> Cells:
        cells = self.rows.column(*(self.positions[k][0] for k in roles if k in self.positions))
        cells.refuse_comment_marks(self.options.comments)
        return cells

    def weights(self) -> np.ndarray:
        if "weight" in self.positions and self.options.weighted:
            return self.rows.weights(self.positions["weight"][0], self.options.decimal)
        return np.ones(len(self.rows))

    def in_order(self, layout: Layout, hint: str = "") -> Table:
        """Return the table with the layout's usual columns, unless it has its own."""
        if self.positions:
            return self
        roles, width = [*layout.required, "weight"], len(self.dialect.cells)
        problem = f"is not `{layout.order}`, with or without the weight. Choose with columns="
        self.rows.refuse(len(roles) - width not in (0, 1), f"{problem}{hint}. {_RAGGED}")
        return self.having({each: [k] for k, each in enumerate(roles[:width])})

    def having(self, positions: Positions) -> Table:
        """Return the table with these roles, once every row proves to have their cells."""
        chosen, sizes, width = self.options.columns or {}, self.rows.sizes, len(self.dialect.cells)
        if positions := {k: v for k, v in positions.items() if chosen.get(k, v) is not None}:
            # Between spaces, a missing cell shifts the others.
            last = width - 1 if self.dialect.delimiter == " " else max(map(max, positions.values()))
            are_bad = (sizes <= last) | (sizes > width) | (width > 100 * sizes.max())
            self.rows.refuse(are_bad, f"does not fit the table's {width:,} columns. {_RAGGED}")
        return self._replace(positions=positions)


def _refuse_unread(titles: list[str], sample: list[list[str]], positions: Positions) -> None:
    """A column with no role is left out, unless that could change the network."""
    taken = {k for each in positions.values() for k in each}
    taken |= {0} if titles[0] in ("", "Unnamed: 0") else set()  # pandas and R number the rows
    for k, title in ((k, title) for k, title in enumerate(titles) if k not in taken):
        value = next((row[k] for row in sample if k < len(row) and row[k]), "")
        is_way = "direct" in title.lower() or role(value, "way")
        if is_way or (is_number(value) and "weight" not in positions):
            kind = "direction" if is_way else "weight"
            if_so = f"; if so, pass columns={ {kind: title} }" * (not is_way or "edge" in positions)
            raise ValueError(
                f"the column {title!r} could hold {kind}s, such as {value!r}{if_so}. To leave out "
                "the columns whose titles are not known, pass columns={}"
            )
