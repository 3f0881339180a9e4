"""Text files with one edge a line."""

import itertools
import os
from collections.abc import Callable, Hashable, Iterable
from pathlib import Path

import numpy as np

from hyperjax.io._text import (
    Lines,
    convert_names,
    find_delimiter,
    find_nodetype,
    naming_file,
    refuse_stray_comment_marks,
    split,
)
from hyperjax.networks import Hypergraph
from hyperjax.networks._names import encode


def read_hypergraph(
    path: str | os.PathLike[str],
    *,
    delimiter: str | None = None,
    nodetype: Callable[[str], Hashable] | None = None,
    nodes: Iterable[Hashable] | None = None,
    comments: str | None = "# ",
    encoding: str = "utf-8-sig",
) -> Hypergraph:
    """Read a text file in which each line lists the members of one edge.

    There is no header. Blank lines and empty cells are skipped, spaces around a name are dropped,
    and a name may be in double quotes. The edges are numbered from 0.

    Args:
        path: The file.
        delimiter: What separates the names. By default it is whichever of comma, semicolon, tab
            and "|" the file uses, or else spaces.
        nodetype: Converts each name, as `str` or `int` do. By default names are integers if all of
            them are written as such, and otherwise strings. "007" is a string.
        nodes: All the node names, in order, as for `Hypergraph.from_edges`.
        comments: Lines that begin with this are skipped. By default "#text" is refused, as it could
            be a comment or a name: "#" makes it a comment, and None makes it a name.
        encoding: The default is UTF-8, with or without a byte-order mark.

    >>> import hyperjax as hj, pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "edges.txt")
    ...     _ = path.write_text("ann, bo, cy\\ncy, dee\\n")
    ...     hj.read_hypergraph(path).members(1)
    ('cy', 'dee')
    """
    with naming_file(path, encoding):
        lines = Lines.of(Path(path).read_text(encoding), comments)
        rows = split(lines, delimiter or find_delimiter(lines))
        if nodetype is None:
            _refuse_title(rows, lines.numbers)
        cells, codes = encode(list(itertools.chain.from_iterable(rows)), "node")
        owners = np.repeat(np.arange(len(rows), dtype=np.int32), list(map(len, rows)))
        texts = [cell.strip() for cell in cells]

        def line_of(position: int) -> int:
            return lines.numbers[owners[np.argmax(codes == position)]]

        refuse_stray_comment_marks(texts, comments, line_of)
        convert = nodetype or find_nodetype(texts, np.bincount(codes), line_of)
        names, name_codes = encode(convert_names(texts, convert, line_of), "node")
        filled = np.array([bool(text) for text in texts])
        kept = filled[codes]
        members = np.asarray(names)[name_codes][(np.cumsum(filled) - 1)[codes[kept]]]
        return Hypergraph.from_incidences(members, encode(owners[kept], "edge")[1], nodes=nodes)


def _refuse_title(rows: list[list[str]], numbers: list[int]) -> None:
    """One name with an empty line below it, above edges with none between them, may be a title."""
    filled = (k for k, row in zip(numbers, rows, strict=True) if any(row))
    first, second, third = (next(filled, 0) for _ in range(3))
    names = [cell for cell in rows[0] if cell]
    if len(names) == 1 and not names[0].isdecimal() and first + 1 < second == third - 1:
        raise ValueError(
            f"line {first}, {names[0]!r}, looks like a title. Remove it or comment it out; or, if "
            "it is an edge, pass nodetype=str"
        )
