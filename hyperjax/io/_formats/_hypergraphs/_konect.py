"""KONECT's bipartite networks: a node, an edge, and perhaps a weight and a time."""

import numpy as np

from hyperjax.io._contents import Contents
from hyperjax.io._source import File
from hyperjax.io._text import Lines, tokenize


def read_konect(file: File) -> Contents:
    options = file.options
    rows = tokenize(Lines.of(file.text, "%"), options.delimiter or " ").require("node edge", 4)
    nodes, edges = rows.column(0).names("node", options.nodetype), rows.column(1).names("edge")
    cells, weights = rows[rows.sizes > 2].column(2), np.ones(len(rows))  # a rating may be negative
    weights[rows.sizes > 2] = np.array(cells.converted(float, " for a weight"))[cells.codes]
    return Contents(*nodes, *edges, incidence_weights=weights)
