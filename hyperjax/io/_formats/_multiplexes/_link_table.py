"""One link a line, with tables of the nodes and layers. An extended line has each end's layer."""

from pathlib import PurePath
from typing import Any

import numpy as np

from hyperjax.io._formats._name_table import NameTable, read_name_table
from hyperjax.io._links import Links
from hyperjax.io._source import File, find_files, only
from hyperjax.io._text import LINKS, Cells, Table, is_number

_EXTENDED = "source", "layer", "target", "target_layer", "weight"
_SAMPLE = 10_000  # lines, spread over the file, that show which reading fits
_OTHER_WIDTHS = "; pass format='layers' for one layer, or format='extended' for `node layer node "
_OTHER_WIDTHS += "layer weight`; and quote decimal commas"


def read_link_table(file: File) -> Links:
    stem = PurePath(file.name).stem.removesuffix("_multiplex")
    node_table, layer_table = (file.beside(f"{stem}_{kind}s.txt") for kind in ("node", "layer"))
    table = LINKS.read(file.lines, options := file.options)
    if not table.positions:
        is_marked = file.name.lower().endswith("_multiplex.edges")
        table = _choose_reading(table, is_marked, bool(options.layer_table or layer_table))
    table = _with_target_layer(table)
    ends, layers = table.cells("source", "target"), table.cells("layer", "target_layer")
    are_ways = {text.lower() for text in layers.texts} <= {"directed", "undirected"}  # Gephi's
    remedy = "Pass directed=, and columns={'layer': its title}; or, for one layer, "
    remedy += "format='layers', columns={'layer': None}"
    layers.refuse(are_ways and "layer" not in (options.columns or {}), f" for its layer. {remedy}")
    nodes, pairs = named(ends, "node", file, node_table)
    names, codes = named(layers, "layer", file, layer_table)
    own, other = codes.reshape(len(pairs), -1).T[[0, -1]]
    line_at, weights = table.rows.line_at, table.weights()
    links = Links(nodes.names, pairs, names.names, own, weights, line_at, nodes.attributes)
    return links.within_layers(own != other, options.interlayer)


def named(cells: Cells, kind: str, links: File, table: Any) -> tuple[NameTable, np.ndarray]:
    """Return the names, from the user's table or else this one, and each cell's position."""
    given, nametype = getattr(links.options, f"{kind}_table"), links.options.nodetype
    if given is True:
        raise TypeError(f"{kind}_table must be a path, an open file, False or None, but is True")
    if given is not None:
        table = given if isinstance(given, File | bool) else only(*find_files(given, links.options))
    if not table:
        names, codes = cells.names(kind, nametype if kind == "node" else None)
        return NameTable([], names), codes
    with table.blamed():
        found = read_name_table(table, cells.texts, nametype if kind == "node" else None)
    return found, found.locate(cells, f"{table.path}: add it there, or pass {kind}_table=False")


def _with_target_layer(table: Table) -> Table:
    """An unread column that lies by the target as the layer does by the source may be its layer."""
    (layer,), (source,), (target,) = map(table.positions.__getitem__, LINKS.required)
    column, is_next = target + layer - source, abs(layer - source) == 1
    is_settled = "target_layer" in {*table.positions, *(table.options.columns or {})}
    is_unread = [column] not in table.positions.values() and 0 <= column < table.rows.sizes.min()
    if is_next and is_unread and not is_settled:
        own, other = table.rows.column(layer, column).codes.T
        if (own == other).any() and np.isin(other, own).mean() > 0.5:
            return table.having(table.positions | {"target_layer": [column]})
    return table


def _choose_reading(table: Table, is_marked: bool, has_layers: bool) -> Table:
    """Give roles to the columns of a table without a header, unless two readings fit."""
    rows, width = table.rows, len(table.dialect.cells)
    extended = {each: [k] for k, each in enumerate(_EXTENDED[: max(width, 4)])}
    if table.options.format == "extended":
        rows.require("node layer node layer", widest=5)
        return table.having(extended)
    if table.options.format or not 3 <= width <= rows.sizes.min():
        return table.in_order(LINKS, _OTHER_WIDTHS)
    rows = rows[:: len(rows) // _SAMPLE + 1]
    codes = (cells := rows.column(*range(min(width, 4)))).codes.T
    first, second, third, *fourth = (np.bincount(k, None, len(cells.distinct)) > 0 for k in codes)
    if fourth:
        # An extended line has the same layer twice, or else most often two copies of one node.
        fits = (codes[1] == codes[3]) | (codes[0] == codes[2])
        num_layers, num_nodes = (second | fourth[0]).sum(), (first | third).sum()
        if width == 5 and fits.any() and num_layers <= num_nodes:
            return table.having(extended)
        is_likely = fits.mean() > 0.5 or 2 * num_layers < first.sum()
        rows.refuse(
            width == 4 and is_likely and not (is_marked and len(rows) < 20),
            "and the others could have a layer in columns 2 and 4. Pass format='extended' for "
            f"`node layer node layer`, or format='table' for `{LINKS.order}`",
        )
    table = table.in_order(LINKS, _OTHER_WIDTHS)
    # The ends could be the first two columns, if those share more names than the next two do.
    before, after = ((a & b).sum() / (a | b).sum() for a, b in ((first, second), (second, third)))
    are_layers = third.sum() < first.sum() and not third[first | second].any()
    are_ends = before > 2 * after and (first.sum() > 10 or (are_layers and not cells.are_integers))
    is_weight = width == 3 and all(map(is_number, map(str, cells.distinct[third][:99])))
    has_few_layers = 2 * first.sum() <= second.sum() and (after >= 0.25 or third.sum() > 1_000)
    could_be_node = before or is_number(rows.lists(1)[0][0])
    if is_weight and could_be_node and len(rows) > 1 and not has_few_layers:
        # One layer seldom has a loop or a repeated link, but a node often has two links in a layer.
        pairs = (codes[0] * np.int64(len(first)) + codes[1])[codes[0] != codes[1]]
        are_ends |= np.greater(len(np.unique(pairs)), 0.75 * len(rows))
    usual = {each: k for k, each in enumerate(["source", "target", "layer", "weight"][:width])}
    rows.refuse(
        are_ends and not ((is_marked or has_layers) and (is_weight or cells.are_integers)),
        f"could begin with two nodes. Pass {"format='layers' for `node node weight`, " * is_weight}"
        f"columns={usual} for `node node layer`, or format='table' for `layer node node`",
    )
    return table
