"""Reading a multiplex: a table of links with tables of its nodes and layers, or an .mpx file."""

from collections.abc import Callable, Hashable, Mapping
from pathlib import PurePath
from typing import Literal

import numpy as np

from hyperjax._utilities import interruptible
from hyperjax.io._cells import Cells
from hyperjax.io._columns import Columns
from hyperjax.io._direction import find_mirrors
from hyperjax.io._header import find_heading, usual_heading
from hyperjax.io._layout import LINKS
from hyperjax.io._mpx import opens_with_a_section, read_mpx
from hyperjax.io._source import File, Source, find_file
from hyperjax.io._tables import read_table
from hyperjax.io._text import Lines, Style, check_flags
from hyperjax.io._unpack import MAX_BYTES
from hyperjax.networks import Multiplex, Names

_IN_FOLDERS = {"table": r".*\.edges", "mpx": r".*\.mpx"}


@interruptible()
def read_multiplex(
    path: Source,
    *,
    format: Literal["table", "mpx"] | None = None,
    directed: bool | None = None,
    node_table: Source | Literal[False] | None = None,
    layer_table: Source | Literal[False] | None = None,
    delimiter: str | None = None,
    header: bool | None = None,
    columns: Mapping[str, str | int | None] | None = None,
    decimal: str = ".",
    nodetype: Callable[[str], Hashable] | None = None,
    comments: str | None = "# ",
    encoding: str = "utf-8-sig",
    max_bytes: int = MAX_BYTES,
) -> Multiplex:
    """Read a multiplex from a file, a folder or an archive, compressed or not.

    Blank lines are skipped, spaces around a name are dropped, and a name may be in double quotes.
    Links keep the file's order, and a line that is repeated counts each time. `delimiter`,
    `decimal`, `nodetype`, `comments`, `encoding` and `max_bytes` are as for `read_hypergraph`.

    Args:
        path: A path or an open file. A folder or an archive must hold exactly one `.edges` file,
            or one `.mpx` file, or only one file.
        format: "table" has one link a line, `layer node node weight`, with or without the weights.
            "mpx" is multinet's. By default the file's name and first line decide.
        directed: If True, each line is a link from its first node to its second. If False, a link
            listed both ways counts once, and its two weights must be equal. By default the file is
            undirected if it lists no link both ways, or all of them; any other is refused. The
            layers of an `.mpx` file are as it declares them, unless this is False.
        node_table: A file with a header such as `nodeID nodeLabel`, and then one node a line. It
            gives the nodes, isolated ones too, and their order. Names come from the column whose
            title ends in "label" or "name", or else are the ids, and a label that repeats becomes
            "label (id)". By default it is `X_nodes.txt`, if that lies beside `X_multiplex.edges`
            or `X.edges`. False reads no table.
        layer_table: The same for layers, by default `X_layers.txt`.
        header: Whether the first line names the columns. By default it does if it has words such
            as layer, node, source, target and weight, which may then come in any order.
        columns: The titles, or positions from 0, for "source", "target", "layer" and "weight".
            Other columns are then left out.

    >>> import pathlib, tempfile
    >>> from hyperjax.io import read_multiplex
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = pathlib.Path(folder, "a_multiplex.edges").write_text("1 ann bo 2\\n2 bo cy 1\\n")
    ...     _ = pathlib.Path(folder, "a_layers.txt").write_text("id label\\n1 work\\n2 lunch\\n")
    ...     read_multiplex(folder).edge_list()
    [('ann', 'bo', 'work'), ('bo', 'cy', 'lunch')]
    """
    if format not in (None, *_IN_FOLDERS):
        raise ValueError(f"format must be one of {tuple(_IN_FOLDERS)}, but is {format!r}")
    check_flags(directed=directed)
    style = Style(delimiter, header, columns, decimal, nodetype, comments)
    preferred = tuple(mark for name, mark in _IN_FOLDERS.items() if format in (None, name))
    file = find_file(path, encoding, max_bytes, preferred, ".edges file or .mpx file")[0]
    with file.blamed():
        text = file.text()
        has_sections = comments != "#" and opens_with_a_section(text)
        is_mpx = has_sections or file.name.lower().endswith(".mpx")
        if format == "mpx" or (format is None and is_mpx):
            if node_table or layer_table or columns:
                raise ValueError("node_table=, layer_table= and columns= are not for .mpx files")
            return read_mpx(text, style, directed)
        lines = Lines.of(text, comments)
        heading = find_heading(lines, LINKS, style)
        table = Columns(heading or usual_heading(lines, LINKS, style), comments)
        end_cells, layer_cells = table.cells("source", "target"), table.cells("layer")
        if not (columns and "layer" in columns):
            _refuse_false_layers(layer_cells, end_cells, is_titled=heading is not None)
        weights = table.weights(decimal)
    node_names, ends = _named(end_cells, "node", file, node_table, style)
    layer_names, layers = _named(layer_cells, "layer", file, layer_table, style)
    if not directed:
        with file.blamed():
            kept = ~find_mirrors(ends, layers, weights, table.line_at, directed is not None)
        ends, layers, weights = ends[kept], layers[kept], None if weights is None else weights[kept]
    return Multiplex._from_codes(
        ends[:, 0], ends[:, 1], layers, node_names, layer_names, weights, bool(directed)
    )


def _refuse_false_layers(layers: Cells, ends: Cells, is_titled: bool) -> None:
    if {text.lower() for text in layers.texts} <= {"directed", "undirected"}:  # Gephi's "Type"
        raise ValueError(
            f"line {layers.line_at(0)} has {layers.texts[layers.codes[0]]!r} for its layer, which "
            "looks like a direction. Pass directed=, and name the column of layers with "
            "columns={'layer': its title}"
        )
    if is_titled or layers.are_integers or ends.are_integers:  # ids overlap whatever they stand for
        return
    second, third = ({ends.texts[k] for k in np.unique(each).tolist()} for each in ends.codes.T)
    first = set(layers.texts)
    if first & second and not third & (first | second) and len(third) < len(first):
        raise ValueError(
            f"from line {layers.line_at(0)} on, the first two columns share names and the third "
            f"has a few others, but with no header a link is `{LINKS.order}`. Pass the "
            "positions, such as columns={'source': 0, 'target': 1, 'layer': 2}"
        )


def _named(
    cells: Cells, kind: str, links: File, given: Source | bool | None, style: Style
) -> tuple[Names, np.ndarray]:
    convert = style.nodetype if kind == "node" else None
    if (file := _find_table(links, kind, given)) is None:
        with links.blamed():
            return cells.names(kind, convert)
    with file.blamed():
        rows = Lines.of(file.text(), style.comments, "rows")
        table = read_table(rows, style.delimiter, cells.texts, convert)
    with links.blamed():
        hint = f"{file.path}: add it there, or pass {kind}_table=False"
        return table.names, table.locate(cells, hint)[cells.codes]


def _find_table(links: File, kind: str, given: Source | bool | None) -> File | None:
    if given is True:
        raise TypeError(f"{kind}_table must be a path, an open file, False or None, but is True")
    if given is None:
        return links.beside(f"{PurePath(links.name).stem.removesuffix('_multiplex')}_{kind}s.txt")
    return None if given is False else find_file(given, links.encoding, links.max_bytes)[0]
