"""The sections of a file in multinet's format."""

import re
from collections import defaultdict

import numpy as np
lazy import pandas as pd

from hyperjax.io._formats._marks import MPX
from hyperjax.io._formats._name_table import attribute_values
from hyperjax.io._links import Links
from hyperjax.io._source import File
from hyperjax.io._text import LINKS, Lines, Rows, tokenize


def read_mpx(file: File) -> Links:
    (sections, is_multilayer), options = _sections(file), file.options
    form = "actor,layer,actor,layer" if is_multilayer else "actor,actor,layer"
    if not (edges := sections["EDGES"].require(form)):
        raise ValueError("there are no edges")
    if all(roles := list(map(LINKS.role, edges.lists(1)[0]))) and "layer" in roles:
        raise ValueError(f"line {edges.line_at(0)} looks like a header: pass format='table'")
    actors, vertices = sections["ACTORS"], sections["VERTICES"].require("actor,layer")
    places = edges.firsts[:, None] + ([0, 2, 1, 3] if is_multilayer else [0, 1, 2, 2])
    # multinet takes every name as text, so words may stand among integers.
    cells = edges.cells(np.r_[actors.firsts, vertices.firsts, places[:, :2].ravel()])
    node_names, nodes = cells.names("actor", options.nodetype)
    declared = _declared_layers(sections["LAYERS"])
    named = np.r_[np.array(list(declared), int), vertices.firsts + 1, places[:, 2:].ravel()]
    layer_names, layers = edges.cells(named).names("layer")
    one_way = np.full(len(layer_names), bool(options.directed))
    one_way[layers[: len(declared)]] = list(declared.values())
    ends, sides = (each[-2 * len(edges) :].reshape(-1, 2) for each in (nodes, layers))
    own, crosses, weights = sides[:, 0], sides[:, 0] != sides[:, 1], np.ones(len(edges))
    weights[~crosses] = _weights(edges[~crosses], 3 + is_multilayer, sections, options.decimal)
    listed, columns = dict(zip(nodes[: len(actors)].tolist(), actors.lists(), strict=True)), {}
    for k, (title, kind, *_) in enumerate(sections["ACTOR ATTRIBUTES"].require("key,type").lists()):
        texts = ["".join(listed.get(node, [])[k + 1 : k + 2]) for node in range(len(node_names))]
        columns[title] = attribute_values(texts, options.decimal, kind.upper() == "STRING")
    links = Links(node_names, ends, layer_names, own, weights, edges.line_at)
    links = links._replace(attributes=columns, one_way=one_way[own])
    # A link counts once. multinet keeps the last of its weights, which would lose the others.
    keys = np.column_stack([np.where(one_way[own, None], ends, np.sort(ends)), sides])
    copies = pd.DataFrame(keys).duplicated().to_numpy() & ~crosses
    are_unequal = copies & ~pd.DataFrame(keys).assign(weight=weights).duplicated().to_numpy()
    edges.refuse(are_unequal, "repeats a link with another weight: keep one, or make it DIRECTED")
    return links.select(~copies).within_layers(crosses[~copies], options.interlayer)


def _sections(file: File) -> tuple[dict[str, Rows], bool]:
    """Return each section's rows, and whether the type is multilayer."""
    lines = Lines.of(file.text, "--", "# ")
    # The format has commas, but a spreadsheet may have saved it with another mark.
    last = next((k for k in reversed(lines.text.split("\n")) if k.strip()[:1] not in "#"), ",")
    rows = tokenize(lines, file.options.delimiter or max(",;\t|", key=last.count))
    sections, kinds = defaultdict[str, Rows](lambda: rows[:0]), set()
    for heading, body in rows.sections("#"):
        text = " ".join(heading.lists()[0]).upper() if heading else "#EDGES"
        name, rest = (re.findall(rf"^#({MPX})\b(.*)", text) or [("", "")])[0]
        heading.refuse(not name, "is not a section of the .mpx format")
        name = " ".join(name.split()).replace("NODES", "VERTICES")
        # Above the first heading may be links, or a title.
        body = body if heading or len(body) == len(rows) else body[body.sizes > 2]
        sections[name] = rows[np.isin(rows.firsts, np.r_[sections[name].firsts, body.firsts])]
        kinds |= {*map(str.lower, [*rest.split(), *body.column(0).texts] if name == "TYPE" else ())}
        heading.refuse(len(kinds - {"multiplex", "multilayer"}), f"has the type {kinds}")
    return sections, "multilayer" in kinds


def _declared_layers(rows: Rows) -> dict[int, bool]:
    """Return the place of each declared layer's name, and whether that layer is directed."""
    declared, ways = dict[int, bool](), dict[str, set[str]]()
    for k, (name, *words) in enumerate(rows.require("layer,direction").lists()):
        way = {word.upper() for word in words} & {"DIRECTED", "UNDIRECTED"}
        is_own = words[0] == name or words[0].upper() in (*way, "LOOPS")  # or between two layers
        is_unclear = len(way) != 1 or (is_own and ways.setdefault(name, way) != way)
        rows[k : k + 1].refuse(is_unclear, "must make its layer either DIRECTED or UNDIRECTED")
        declared |= {rows.firsts[k]: "DIRECTED" in way} if is_own else {}
    return declared


def _weights(links: Rows, width: int, sections: dict[str, Rows], decimal: str) -> np.ndarray:
    """Return the attribute called weight. A layer's own attributes come before those of all."""
    own: dict[str | None, list[str]] = defaultdict(list)
    for row in sections["EDGE ATTRIBUTES"].require("attribute,type").lists():
        if len(row) < 4 or row[0] == row[1]:
            own[row[0] if len(row) > 2 else None].append(row[-2].lower())
    layers, weights = links.column(width - 1), np.ones(len(links))
    titles = [own[layer] + own[None] for layer in layers.texts]
    counts = np.array(list(map(len, titles)), int)[layers.codes]
    columns = np.array([[*each, "weight"].index("weight") for each in titles], int)[layers.codes]
    weighed, sizes = columns < counts, links.sizes - width
    problem = "has other values than #EDGE ATTRIBUTES declares, where a weight is `weight,NUMERIC`"
    links.refuse((sizes > counts) | (weighed & (sizes <= columns)), problem)
    weights[weighed] = links.cells((links.firsts + width + columns)[weighed]).weights(decimal)
    return weights
