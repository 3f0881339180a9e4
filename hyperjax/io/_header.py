"""Whether a file of links has a header, and the order of columns that it gives."""

import re

from hyperjax.io._text import Lines

_WORDS = {
    "layer": "layer|relation|relationship|type",
    "source": "(source|src|from)(node)?|node(source|from)",
    "target": "(target|dst|dest|destination|to)(node)?|node(target|to)",
    "node": "(node|actor|vertex)(id)?[012abij]?|[ijuv]",
    "weight": "(edge|link)?weights?|w",
}
_ORDER = ["layer", "source", "target", "weight"]


def read_header(cells: list[str], lines: Lines, header: bool | None) -> tuple[bool, list[int]]:
    """Whether the first line is a header, and the columns of layer, source, target and weight."""
    usual = list(range(len(cells)))
    if header is not None and not header:
        return False, usual
    roles = list(map(_role, cells))
    found = f"line {lines.numbers[0]}, {lines.texts[0]!r},"
    if not (header or _looks_like_header(cells)):
        commented = list(map(_role, re.findall(r"\w+", lines.preface)))
        if len(commented) == len(cells) and all(commented):
            return False, _order(commented, f"the comment above line {lines.numbers[0]}")
        return False, usual
    if all(roles):
        return True, _order(roles, found)
    if any(role not in (None, *_allowed(k)) for k, role in enumerate(roles)):
        raise ValueError(
            f"{found} looks like a header with another order than `layer node node weight`: name "
            "the columns layer, source, target and weight; or, if it is a link, pass header=False"
        )
    if not header:
        raise ValueError(
            f"{found} looks like a header. If its columns are `layer node node weight`, in that "
            "order, pass header=True; or, if it is a link, header=False"
        )
    return True, usual


def is_number(text: str) -> bool:
    try:
        float(text.replace(",", "."))
    except ValueError:
        return False
    return True


def _looks_like_header(cells: list[str]) -> bool:
    if any(map(is_number, cells)):
        return False
    words = [cell for cell in cells if re.fullmatch(r"\D{2,}", cell)]  # "u" and "node1" are names
    return any(map(_role, words)) or (len(cells) == 4 and not re.search(r"\d", cells[3]))


def _role(cell: str) -> str | None:
    word = re.sub(r"[\W_]", "", cell.lower())
    fits = (k for k, words in _WORDS.items() if re.fullmatch(f"({words})(id|name|label)?", word))
    return next(fits, None)


def _allowed(column: int) -> list[str]:
    return [_ORDER[column], "node"] if column in (1, 2) else [_ORDER[column]]


def _order(roles: list[str | None], found: str) -> list[int]:
    ends = (end for end in ("source", "target") if end not in roles)
    named = [next(ends, None) if role == "node" else role for role in roles]
    wanted = _ORDER[: len(roles)]
    if set(named) != set(wanted):
        raise ValueError(
            f"{found} names other columns than one layer, two nodes and perhaps a weight; if it "
            "is not a header, pass header=False"
        )
    return [named.index(role) for role in wanted]
