"""Pajek's files of two modes or of several relations, and Infomap's that extend them."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from hyperjax.io._contents import Contents
from hyperjax.io._formats._marks import graph_error
from hyperjax.io._formats._name_table import NameTable
from hyperjax.io._links import Links
from hyperjax.io._source import File
from hyperjax.io._text import Lines, Rows, tokenize

# What a line holds, in the sections that have one link a line. A weight may follow.
_FORMS = dict.fromkeys(["edges", "arcs", "links", "bipartite"], "node node")
_FORMS |= dict.fromkeys(["multilayer", "multiplex"], "layer node layer node")
_FORMS |= {"intra": "layer node node", "inter": "layer node layer"}


class Pajek:
    """A file's vertices, layers and links, by their ids."""

    def __init__(self, file: File) -> None:
        # A link may begin with its relation, as "2:", which becomes the two cells ":" and "2".
        text = re.sub(r"\n[ \t]*+([0-9]++)[ \t]*+:", r"\n: \1 ", file.text)
        self.options, rows = file.options, tokenize(Lines.of(text, "%", "#"), " ")
        self.vertices: dict[int, str] = {}  # the label of each id
        self.layers: dict[int, str] = {}
        self.second = 0  # the first id of the second mode, if there is one
        parts = []
        for heading, body in rows.sections("*"):
            text = " ".join(heading.lists()[0]) if heading else "*network"
            name, relation, label = re.findall(r"\*? ?(\w*)(?: ?: ?([0-9]{1,9}) ?(.*))?", text)[0]
            name, numbers = name.lower(), list(map(int, re.findall(r"\b[0-9]{1,18}\b", text)))
            if name == "vertices" and not self.vertices:
                self.second = numbers[1] + 1 if numbers[1:] else 0
                count = max(numbers, default=0)
                self.vertices = dict.fromkeys(file.numbered(count * (len(body) < count), name), "")
                labels = ("".join(row[1:2]) for row in body.lists())
                self.vertices.update(zip(body.column(0).integers("an id"), labels, strict=True))
            elif name in (*_FORMS, "edgeslist", "arcslist", "matrix"):
                self.second = numbers[0] if name == "bipartite" and numbers else self.second
                self.layers |= {int(relation): label} if label else {}
                way = 1 if name.startswith(("arcs", "matrix")) else 0 if "edges" in name else -1
                parts.append(np.broadcast_arrays(*self._links(name, body, int(relation or 1)), way))
            else:
                (heading or body).refuse(name != "network" or len(body), "begins no known section")
        if not parts:
            raise ValueError("there are no edges")
        *ids, self.weights, places, self.ways = map(np.concatenate, zip(*parts, strict=True))
        self.cells = rows.cells(places)  # a cell of each link, which gives its line
        self.ends, self.sides = np.column_stack(ids[:2]), np.column_stack(ids[2:])
        self.vertices = self.vertices or dict.fromkeys(np.unique(self.ends), "")
        self.layers = dict.fromkeys(np.unique(self.sides), "") | self.layers
        are_unknown = ~np.isin(self.ends, list(self.vertices)).all(1)
        self.cells.refuse(are_unknown, "", "an id that *Vertices lacks, in the link at ")

    def two_mode(self) -> Contents:
        """The vertices of the first mode are the nodes, and those of the second are the edges."""
        if len(self.layers) > 1:
            raise ValueError("it has several layers: use read_multiplex")
        if not self.second:
            raise graph_error("Pajek")
        members, owners = np.sort(self.ends).T
        are_alike = (members >= self.second) | (owners < self.second)
        self.cells.refuse(are_alike, "", "two vertices of one mode, in the link at ")
        nodes = {k: label for k, label in self.vertices.items() if k < self.second}
        edges = {k: label for k, label in self.vertices.items() if k >= self.second}
        named = *_named(nodes, members, self.options.nodetype), *_named(edges, owners)
        ways = np.unique(self.ends[self.ways == 1, 0] < self.second)  # all one way says nothing
        return Contents(*named, incidence_weights=self.weights, is_directed=len(ways) > 1)

    def multilayer(self) -> Links:
        nodes, (own, other) = _named(self.vertices, self.ends, self.options.nodetype), self.sides.T
        links = Links(*nodes, *_named(self.layers, own), self.weights, self.cells.line_at)
        links = links._replace(one_way=None if -1 in self.ways else self.ways == 1)
        return links.within_layers(own != other, self.options.interlayer)

    def _links(self, name: str, rows: Rows, layer: int) -> tuple[Any, ...]:
        """Return a section's sources, targets, their two layers, weights, and a place in each."""
        own, has_own = np.full(len(rows), layer), np.isin(rows.column(0).tolist(), ":")
        own[has_own] = rows[has_own].require(": relation node").column(1).integers("a relation")
        rows = replace(rows, firsts=rows.firsts + 2 * has_own, sizes=rows.sizes - 2 * has_own)
        if words := _FORMS.get(name, "").split():
            ids = rows.require(_FORMS[name]).column(*range(len(words))).integers("an id").T
            nodes, layers = (list(ids[np.equal(words, kind)]) for kind in ("node", "layer"))
            weights = rows.weights(len(words), self.options.decimal)
            return nodes[0], nodes[-1], *((layers or [own]) * 2)[:2], weights, rows.firsts
        places, owners, columns = rows.spread()
        if name == "matrix":  # of two modes, it has a row for the first and a column for the second
            first = self.second or 1
            rows.refuse(rows.sizes != len(self.vertices) + 1 - first, "is no row of the matrix")
            kept = (values := rows.cells(places).weights(self.options.decimal)) != 0
            return owners[kept] + 1, columns[kept] + first, layer, layer, values[kept], places[kept]
        ids, kept = rows.cells(places).integers("an id"), columns > 0
        return ids[~kept][owners[kept]], ids[kept], *[own[owners[kept]]] * 2, 1.0, places[kept]


def _named(labels: dict[int, str], ids: np.ndarray, nametype: Any = None) -> tuple[Any, np.ndarray]:
    table = NameTable.of(keys := sorted(labels), map(labels.get, keys), int, nametype)
    return table.names, np.searchsorted(keys, ids)
