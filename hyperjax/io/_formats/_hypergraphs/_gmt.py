"""GMT gene sets: each line has a set's name, a description, and then the members."""

import re

from hyperjax.io._contents import Contents
from hyperjax.io._formats._name_table import NameTable
from hyperjax.io._source import File
from hyperjax.io._text import tokenize


def read_gmt(file: File) -> Contents:
    # A description is free text, so a quote that it opens and does not close is part of it.
    text = re.sub(r'(?m)^([^\t\n]*+\t) *"((?:[^"\t\n]|"")*+)\t', r'\1"""\2"\t', file.lines.text)
    rows = tokenize(file.lines._replace(text=text), file.options.delimiter or "\t")
    rows.refuse(rows.sizes.max(initial=0) < 3, "has no members between tabs: pass delimiter=")
    cells, owners = rows.members(skip=2)
    edges = NameTable.of(range(1, len(rows) + 1), rows.column(0).tolist()).names
    texts = iter(rows[rows.sizes > 1].column(1).tolist())
    columns = {"description": [next(texts) if size > 1 else "" for size in rows.sizes]}
    nodes = cells.names("node", file.options.nodetype)
    return Contents(*nodes, edges, owners, edge_columns=columns)
