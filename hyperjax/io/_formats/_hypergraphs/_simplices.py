"""Edges' sizes in an `nverts` file, and their members, in one run, in a `simplices` file."""

import re

import numpy as np

from hyperjax.io._contents import Contents
from hyperjax.io._formats._hypergraphs import _side_files as side
from hyperjax.io._formats._name_table import NameTable, attribute_values
from hyperjax.io._source import File
from hyperjax.io._text import Cells, find_delimiter, tokenize
from hyperjax.networks import objects


def part_beside(file: File, part: str) -> File | None:
    match = re.fullmatch(r"(?i)(.*[-_]|)(nverts|simplices)(\.\w+|)", file.name)
    return match and (file if match[2].lower() == part else file.beside(match[1] + part + match[3]))


def read_simplices(file: File) -> Contents:
    nverts, simplices = part_beside(file, "nverts"), part_beside(file, "simplices")
    if not (nverts and simplices):
        raise ValueError("it needs X-nverts.txt and X-simplices.txt side by side, in one folder")
    members, counts = _read_run(simplices), _read_run(nverts)
    with nverts.blamed():  # the sizes are checked before anything of their size is made
        sizes, total = counts.integers("a size"), len(members.codes)
        listed = f", but {simplices.name} lists {total:,} members"
        counts.refuse((sizes < 1) | (sizes > total), f"{listed}, and no edge is empty", "the size ")
        if sizes.sum() != total or total == 0:
            raise ValueError(f"the sizes add up to {sizes.sum():,}{listed}: one is cut or titled")
    owners, columns = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes), {}
    for key, part in ("time", "times"), ("label", "simplex-labels"):
        if listing := part_beside(file, part):
            cells = side.read_of_edges(listing, len(sizes), part)
            values = cells.distinct if cells.are_integers else attribute_values(cells.texts, ".")
            columns[key] = (values if cells.are_integers else objects(values))[cells.codes]
    with simplices.blamed():
        if not (labels := part_beside(file, "node-labels")):
            named = members.names("node", file.options.nodetype)
            return Contents.numbered(*named, owners, edge_columns=columns)
        table = _read_labels(labels)
        contents = Contents.numbered(table.names, table.locate(members, labels.name), owners)
    return contents._replace(node_columns={"id": objects(table.ids)}, edge_columns=columns)


def _read_run(file: File) -> Cells:
    with file.blamed():
        delimiter = file.options.delimiter or find_delimiter(file.lines)
        cells = tokenize(file.lines, delimiter).members()[0]
        cells.refuse_comment_marks(file.options.comments)
        return cells


def _read_labels(file: File) -> NameTable:
    """Each line has an id, and then a name, which after a space may have any marks."""
    with file.blamed():
        cells = side.whole_lines(file.lines)
        matches = list(map(side.WITH_ID.fullmatch, cells.tolist()))
        first = next((k for k, match in enumerate(matches) if match), 0)  # a title may lie above
        cells.refuse([k >= first and not m for k, m in enumerate(matches)], ", which has no id")
        are_wide = [bool(m and m[2] and m[2] in m[3] == side.unquote(m[3])) for m in matches]
        cells.refuse(are_wide, ", more than an id and a name: quote a name with the delimiter")
        ids, names = zip(*((m[1], side.unquote(m[3]).strip()) for m in matches if m), strict=True)
        return NameTable.of(ids, names, lambda k: cells.line_at(first + k), file.options.nodetype)
