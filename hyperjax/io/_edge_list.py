"""Text files with one edge a line."""

from hyperjax.io._contents import Contents
from hyperjax.io._not_edges import (
    refuse_header,
    refuse_lower_header,
    refuse_other_columns,
    refuse_title,
)
from hyperjax.io._not_members import refuse_other_shapes
from hyperjax.io._rows import Rows, read_rows
from hyperjax.io._text import Lines, Style


def read_edge_list(lines: Lines, style: Style, is_certain: bool) -> Contents:
    """`is_certain` says that the user asked for this format, and so that every cell is a node."""
    rows = read_edges(lines, style)
    if not is_certain:
        refuse_other_shapes(lines, rows, style)
    return Contents.of_sizes(*rows.cells.names("node", style.nodetype), rows.sizes)


def read_edges(lines: Lines, style: Style) -> Rows:
    if style.header:
        first = lines.head(1)[0]
        if not (lines := lines.without(first)).head(1):
            raise ValueError("there are no edges below the header")
        refuse_other_columns(first)
    rows = read_rows(lines, style.delimiter)
    if len(rows.sizes) == 0:
        raise ValueError("there are no edges")
    rows.cells.refuse_comment_marks(style.comments)
    if rows.cells.are_integers or (style.header is not None and not style.header):
        return rows
    if not style.header:
        refuse_header(lines, rows, style)
        if style.nodetype is None:
            refuse_title(lines, rows)
    refuse_lower_header(rows)
    return rows
