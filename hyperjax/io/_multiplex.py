"""Text files with one link of a multiplex a line."""

import os
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Literal

import numpy as np

from hyperjax.io._direction import find_mirrors
from hyperjax.io._links import Cells, read_links
from hyperjax.io._tables import read_table
from hyperjax.io._text import (
    Lines,
    convert_names,
    find_nodetype,
    integer_or_string,
    naming_file,
)
from hyperjax.networks import Multiplex
from hyperjax.networks._names import Names, encode


def read_multiplex(
    path: str | os.PathLike[str],
    *,
    directed: bool | None = None,
    node_table: str | os.PathLike[str] | Literal[False] | None = None,
    layer_table: str | os.PathLike[str] | Literal[False] | None = None,
    delimiter: str | None = None,
    header: bool | None = None,
    decimal: str = ".",
    nodetype: Callable[[str], Hashable] | None = None,
    comments: str | None = "# ",
    encoding: str = "utf-8-sig",
) -> Multiplex:
    """Read a text file in which each line is one link: `layer node node weight`.

    The weights may be absent altogether. Blank lines are skipped, spaces around a name are dropped,
    and a name may be in double quotes. Links keep the file's order, and a line that is repeated
    counts each time.

    Args:
        path: The file, or a folder that holds exactly one `.edges` file.
        directed: If True, each line is a link from its first node to its second. If False, a link
            listed both ways counts once, and its two weights must be equal. By default the file is
            undirected if it lists no link both ways, or all of them; any other is refused.
        node_table: A file with a header such as `nodeID nodeLabel`, and then one node a line. It
            gives the nodes, isolated ones too, and their order. Names come from the column whose
            title ends in "label" or "name", or else are the ids, and a label that repeats becomes
            "label (id)". By default it is `X_nodes.txt`, if that lies beside `X_multiplex.edges`
            or `X.edges`. False reads no table.
        layer_table: The same for layers, by default `X_layers.txt`.
        delimiter: What separates the cells. By default it is whichever of comma, semicolon, tab
            and "|" a file's first line uses, or else spaces.
        header: Whether the first line names the columns. By default it does if it has words such
            as layer, node, source, target and weight, which may then come in any order.
        decimal: The decimal mark of the weights, "." or ",".
        nodetype: Converts each node's name, as `str` or `int` do. By default names are integers if
            all of them are written as such, and otherwise strings. "007" is a string.
        comments: Lines that begin with this are skipped. By default "#text" is refused, as it could
            be a comment or a name: "#" makes it a comment, and None makes it a name.
        encoding: The default is UTF-8, with or without a byte-order mark.

    >>> import pathlib, tempfile
    >>> from hyperjax.io import read_multiplex
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = pathlib.Path(folder, "a_multiplex.edges").write_text("1 ann bo 2\\n2 bo cy 1\\n")
    ...     _ = pathlib.Path(folder, "a_layers.txt").write_text("id label\\n1 work\\n2 lunch\\n")
    ...     read_multiplex(folder).edge_list()
    [('ann', 'bo', 'work'), ('bo', 'cy', 'lunch')]
    """
    for name, flag in ("directed", directed), ("header", header):
        if not isinstance(flag, bool | np.bool_ | None):
            raise TypeError(f"{name} must be True, False or None, but is {flag!r}")
    if decimal not in (".", ","):
        raise ValueError(f"decimal must be '.' or ',', but is {decimal!r}")
    file = _find_links(Path(path))
    with naming_file(file, encoding):
        lines = Lines.of(file.read_text(encoding), comments)
        links = read_links(lines, delimiter, header, decimal, comments)

    def named(
        cells: Cells,
        kind: str,
        given: str | os.PathLike[str] | Literal[False] | None,
        convert: Callable[[str], Hashable] | None,
    ) -> tuple[Names, np.ndarray]:
        if (table_file := _find_table(file, kind, given)) is None:
            with naming_file(file, encoding):
                return _name_by_cells(cells, kind, convert)
        with naming_file(table_file, encoding):
            rows = Lines.of(table_file.read_text(encoding), comments, "rows")
            table = read_table(rows, delimiter, cells.texts, convert)
        with naming_file(file, encoding):
            hint = f"{table_file}: add it there, or pass {kind}_table=False"
            return table.names, table.locate(cells, hint)[cells.codes]

    node_names, ends = named(links.nodes, "node", node_table, nodetype)
    layer_names, layers = named(links.layers, "layer", layer_table, None)
    layers, weights = layers[:, 0], links.weights
    if not directed:
        with naming_file(file, encoding):
            kept = ~find_mirrors(ends, layers, weights, links.nodes.numbers, directed is not None)
        ends, layers, weights = ends[kept], layers[kept], None if weights is None else weights[kept]
    return Multiplex._from_codes(
        ends[:, 0], ends[:, 1], layers, node_names, layer_names, weights, bool(directed)
    )


def _find_links(path: Path) -> Path:
    if not path.is_dir():
        return path
    found = sorted(file.name for file in path.glob("[!.]*.edges"))  # macOS adds hidden twins
    if len(found) != 1:
        listed = f"{len(found)} .edges files ({', '.join(found)})" if found else "no .edges file"
        raise ValueError(f"{path} holds {listed}: pass the path of the file of links")
    return path / found[0]


def _find_table(links: Path, kind: str, given: str | os.PathLike[str] | bool | None) -> Path | None:
    if given is True:
        raise TypeError(f"{kind}_table must be a path, False or None, but is True")
    if given is not None:
        return None if given is False else Path(given)
    beside = links.with_name(f"{links.stem.removesuffix('_multiplex')}_{kind}s.txt")
    return beside if beside.is_file() else None


def _name_by_cells(
    cells: Cells, kind: str, convert: Callable[[str], Hashable] | None
) -> tuple[Names, np.ndarray]:
    if kind == "layer":  # "2019" beside "later" is no sign of a mistake among so few names
        convert = integer_or_string(cells.texts)
    convert = convert or find_nodetype(cells.texts, np.bincount(cells.codes.ravel()), cells.line_of)
    names, positions = encode(convert_names(cells.texts, convert, cells.line_of), kind)
    return names, positions[cells.codes]
