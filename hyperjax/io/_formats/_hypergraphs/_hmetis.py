"""hMETIS: a line of counts, a line for each edge, and perhaps a line with each node's weight."""

from hyperjax.io._contents import Contents
from hyperjax.io._source import File
from hyperjax.io._text import Cells, Lines, tokenize


def read_hmetis(file: File) -> Contents:
    options = file.options
    rows = tokenize(Lines.of(file.text, "%", options.comments), options.delimiter or " ")
    counts = rows[:1].require("edges nodes", widest=3).members()[0].integers("a count").tolist()
    num_edges, num_nodes, code = [*counts, 0, 0, 0][:3]
    weighs_nodes, weighs_edges = divmod(code, 10)
    rows.refuse(code not in (0, 1, 10, 11), "has another code than 0, 1, 10 or 11")
    needed = num_edges + weighs_nodes * num_nodes
    rows.refuse(len(rows) != 1 + needed, f"declares {needed:,} lines, but {len(rows) - 1:,} follow")
    edges, nodes = rows[1 : num_edges + 1], rows[num_edges + 1 :].require("weight", widest=1)
    cells, owners = edges.require("weight node" if weighs_edges else "node").members(weighs_edges)
    ids, listed = cells.integers("a node"), file.numbered(num_nodes, "nodes")
    cells.refuse((ids < 1) | (ids > num_nodes), f", but the nodes run from 1 to {num_nodes:,}")
    names = Cells(listed, listed - 1, int).names("node", options.nodetype)[0]
    return Contents.numbered(names, ids - 1, owners)._replace(
        weights=edges.weights(0, options.decimal) if weighs_edges else None,
        node_weights=nodes.weights(0, options.decimal) if weighs_nodes else None,
    )
