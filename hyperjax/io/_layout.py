"""The columns that a kind of table has, and the titles by which they are known."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from hyperjax.io._text import Style, tidy


class Layout(NamedTuple):
    """One kind of table."""

    row: str  # what a row is called
    order: str  # how the usual columns are described
    required: tuple[str, ...]  # in their usual order, which a weight may follow
    words: Mapping[str, str]  # the titles of each role; "end" is a source or a target

    def role(self, title: str) -> str | None:
        word = bare_word(title)
        fits = (k for k, v in self.words.items() if re.fullmatch(f"({v})(id|name|label)?", word))
        return next(fits, None)


INCIDENCES = Layout(
    "an incidence",
    "edge node weight",
    ("edge", "node"),
    {
        "edge": "(hyper)?edges?|simplex|group",
        "node": "nodes?|vertex|vertices|members?|actor",
        "weight": "((hyper)?edge)?weights?|w",
        "direction": "direction",
    },
)
LINKS = Layout(
    "a link",
    "layer node node weight",
    ("layer", "source", "target"),
    {
        "layer": "layer|relation|relationship|type",
        "source": "(source|src|from)(node)?|node(source|from)",
        "target": "(target|dst|dest|destination|to)(node)?|node(target|to)",
        "end": "(node|actor|vertex)(id)?[012abij]?|[ijuv]",
        "weight": "(edge|link)?weights?|w",
    },
)


def bare_word(title: str) -> str:
    return re.sub(r"[\W_]", "", title.lower())


def by_position(style: Style) -> bool:
    return any(isinstance(column, int) for column in (style.columns or {}).values())


def check_columns(layout: Layout, style: Style) -> None:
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


def assign_roles(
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
    # Such as "node2" beside "node", and "target layer" beside "layer".
    near = (re.findall(r"[A-Z]?[a-z]+|[A-Z]+", titles[k]) for k, r in enumerate(roles) if not r)
    is_unclear = any(layout.role(words[-1]) in (*layout.required, "end") for words in near if words)
    is_incomplete = len(positions) < sum(map(bool, roles)) or set(layout.required) - set(positions)
    if is_incomplete or (is_unclear and style.columns is None):
        raise other_columns(found, layout)
    return positions


def other_columns(found: str, layout: Layout) -> ValueError:
    example = dict.fromkeys(layout.required, "its title")
    return ValueError(
        f"{found} names other columns than `{layout.order}`, with or without the weight. Pass "
        f"columns={example} to read those and leave the rest; or, if it is not a header, "
        "header=False"
    )
