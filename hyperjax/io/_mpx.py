"""The sections of a file in multinet's format."""

import re
from collections import defaultdict
from dataclasses import replace
from itertools import islice

import numpy as np

from hyperjax.io._cells import Cells
from hyperjax.io._direction import find_mirrors
from hyperjax.io._layout import LINKS
from hyperjax.io._text import Lines, Style, split, tidy
from hyperjax.networks import Multiplex

_Rows = dict[int, list[str]]  # the cells of each line, by its number

_NAMES = "VERSION|TYPE|LAYERS|ACTORS|VERTICES|NODES|EDGES|(?:ACTOR|NODE|VERTEX|EDGE) +ATTRIBUTES"
_SECTION = re.compile(rf"#({_NAMES})\b(.*)", re.IGNORECASE)
_OPENING = re.compile(rf"(?:\s*+--.*\n)*+\s*+#(?:{_NAMES})\b(?: +\S+)?[^\S\n]*[,;]*\n")


def opens_with_a_section(text: str) -> bool:
    return bool(_OPENING.match(text))


def read_mpx(text: str, style: Style, directed: bool | None) -> Multiplex:
    sections = _sections(Lines.of(text, "--"), style)
    is_multilayer = _is_multilayer(sections["TYPE"])
    declared = _declared_layers(sections["LAYERS"], is_multilayer)
    links = _links(sections["EDGES"], is_multilayer)
    vertices = _at_least(sections["VERTICES"] | sections["NODES"], "actor,layer")
    listed = _at_least(sections["ACTORS"], "actor") | vertices
    numbers = list(links)

    ends = [(k, row[0]) for k, row in listed.items()]
    ends += [(k, end) for k, row in links.items() for end in row[:2]]
    node_names, codes = _cells(ends).names("node", style.nodetype)
    named = [(k, name) for name, (k, _) in declared.items()]
    named += [(k, row[1]) for k, row in vertices.items()] + [(k, r[2]) for k, r in links.items()]
    layer_names, layer_codes = _cells(named).names("layer")
    pairs, layers = codes[len(listed) :].reshape(-1, 2), layer_codes[-len(links) :]
    weights = _weights(links, sections["EDGE ATTRIBUTES"], style.decimal)

    is_declared, one_way = np.zeros((2, len(layer_names)), bool)
    is_declared[layer_codes[: len(declared)]] = True
    one_way[layer_codes[: len(declared)]] = [way for _, way in declared.values()]
    if directed is not None:
        one_way = (one_way | ~is_declared) & directed
    kept, plain = np.ones(len(layers), bool), np.flatnonzero(~one_way[layers])
    if len(plain):
        kept[plain] = ~find_mirrors(
            pairs[plain],
            layers[plain],
            weights[plain],
            lambda row: numbers[plain[row]],
            is_declared[layers[plain]] | (directed is not None),
        )
    is_directed = bool(directed or one_way.any())
    # Among directed layers, an undirected link is one link each way.
    back = kept & ~one_way[layers] & (pairs[:, 0] != pairs[:, 1]) & is_directed
    sources, targets = np.concatenate([pairs[kept], pairs[back, ::-1]]).T
    layers, weights = (np.concatenate([each[kept], each[back]]) for each in (layers, weights))
    return Multiplex._from_codes(
        sources, targets, layers, node_names, layer_names, weights, is_directed
    )


def _sections(lines: Lines, style: Style) -> dict[str, _Rows]:
    """Above the first heading there may be links, or a title."""
    delimiter = style.delimiter or _find_delimiter(lines)
    lines = replace(lines, padding=f"{delimiter} \t")
    sections: dict[str, _Rows] = defaultdict(dict)
    name = ""
    for number, text, row in zip(lines.numbers, lines.texts, split(lines, delimiter), strict=True):
        row = list(map(tidy, row))
        if heading := _SECTION.fullmatch(row[0]):
            name, row = " ".join(heading[1].upper().split()), heading[2].split() + row[1:]
        elif re.match(r"#+(\s|$)", text):
            continue
        elif text.startswith("#"):
            raise ValueError(f"line {number}, {text[:80]!r}, is not a section of the .mpx format")
        if row:
            sections[name][number] = row
    if sections["EDGES"]:
        sections[""] = {number: row for number, row in sections[""].items() if len(row) > 2}
    sections["EDGES"] = sections[""] | sections["EDGES"]
    return sections


def _find_delimiter(lines: Lines) -> str:
    """The format has commas, but a spreadsheet may have saved it with another mark."""
    last = next((text for text in reversed(lines.texts) if text[0] != "#"), ",")
    return max(",;\t|", key=last.count)


def _is_multilayer(rows: _Rows) -> bool:
    for number, (kind, *_) in rows.items():
        if kind.lower() not in ("multiplex", "multilayer"):
            raise ValueError(f"line {number} has the type {kind!r}, not multiplex or multilayer")
    return any(row[0].lower() == "multilayer" for row in rows.values())


def _declared_layers(rows: _Rows, is_multilayer: bool) -> dict[str, tuple[int, bool]]:
    """The line of each layer, and whether it is directed."""
    declared: dict[str, tuple[int, bool]] = {}
    for number, (name, *words) in _at_least(rows, "layer,DIRECTED or UNDIRECTED").items():
        ways = {word.upper() for word in words} & {"DIRECTED", "UNDIRECTED"}
        if len(ways) != 1:
            raise ValueError(f"line {number} must call {name!r} either DIRECTED or UNDIRECTED")
        if is_multilayer and words[0] != name and words[0].upper() not in ways:
            continue  # it describes the links between two layers
        one_way = "DIRECTED" in ways
        if declared.setdefault(name, (number, one_way))[1] != one_way:
            raise ValueError(f"line {number} contradicts line {declared[name][0]}")
    return declared


def _links(rows: _Rows, is_multilayer: bool) -> _Rows:
    """Each as actor, actor, layer and attributes."""
    for number, row in islice(rows.items(), 1):
        if all(map(LINKS.role, row)) and "layer" in map(LINKS.role, row):
            raise ValueError(
                f"line {number} looks like a header, which an .mpx file lacks: remove it; or, if "
                "the file is a plain table, pass format='table'"
            )
    if not rows:
        raise ValueError("there are no edges")
    if not is_multilayer:
        return _at_least(rows, "actor,actor,layer")
    for number, row in _at_least(rows, "actor,layer,actor,layer").items():
        if row[1] != row[3]:
            raise ValueError(
                f"line {number} links the layers {row[1]!r} and {row[3]!r}, but in a multiplex "
                "every link lies within one layer"
            )
    return {number: [row[0], *row[2:]] for number, row in rows.items()}


def _weights(links: _Rows, attributes: _Rows, decimal: str) -> np.ndarray:
    """From the attribute called weight. A layer's own attributes come before those of all."""
    own: dict[str | None, list[str]] = defaultdict(list)
    for row in _at_least(attributes, "attribute,type").values():
        if len(row) < 4 or row[0] == row[1]:
            own[row[0] if len(row) > 2 else None].append(row[-2].lower())
    titles = {layer: own[layer] + own[None] for layer in {row[2] for row in links.values()}}
    weights = []
    for number, row in links.items():
        names, values = titles[row[2]], row[3:]
        if len(values) > len(names) or "weight" in names[len(values) :]:
            raise ValueError(
                f"line {number} has the values {values} after its layer, but the section "
                f"#EDGE ATTRIBUTES declares {names}; a weight is declared as `weight,NUMERIC`"
            )
        weights.append((number, values[names.index("weight")] if "weight" in names else "1"))
    return _cells(weights).weights(decimal)


def _at_least(rows: _Rows, form: str) -> _Rows:
    width = form.count(",") + 1
    for number, row in rows.items():
        if len(row) < width or not all(row[:width]):
            raise ValueError(f"line {number} has the cells {row[:8]}, but should begin `{form}`")
    return rows


def _cells(entries: list[tuple[int, str]]) -> Cells:
    return Cells.of_texts((text for _, text in entries), lambda row: entries[row][0])
