"""Reading a hypergraph, in whichever format it comes."""

import re
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Literal, get_args

from hyperjax._utilities import interruptible
from hyperjax.io._contents import Contents
from hyperjax.io._edge_list import read_edge_list
from hyperjax.io._header import find_heading, usual_heading
from hyperjax.io._hyperedges import HYPEREDGES, companions, read_hyperedges
from hyperjax.io._incidence_table import LeaveOut, read_incidences
from hyperjax.io._json import hypergraph_from_json
from hyperjax.io._json_text import MAX_DEPTH
from hyperjax.io._layout import INCIDENCES
from hyperjax.io._simplices import NVERTS, part_beside, read_simplices
from hyperjax.io._source import File, Source, find_file
from hyperjax.io._text import Lines, Style, check_flags
from hyperjax.io._unpack import MAX_BYTES
from hyperjax.networks import Hypergraph

Format = Literal["edges", "table", "hyperedges", "simplices", "json"]

_JSON = r".*\.(json|hif)"
_IN_FOLDERS = {"hyperedges": HYPEREDGES, "simplices": NVERTS, "json": _JSON}


@interruptible()
def read_hypergraph(
    path: Source,
    *,
    format: Format | None = None,
    delimiter: str | None = None,
    header: bool | None = None,
    columns: Mapping[str, str | int | None] | None = None,
    decimal: str = ".",
    nodetype: Callable[[str], Hashable] | None = None,
    nodes: Iterable[Hashable] | None = None,
    comments: str | None = "# ",
    encoding: str = "utf-8-sig",
    directed: Literal[False] | None = None,
    incidence_weights: Literal[False] | None = None,
    weighted: bool = True,
    max_bytes: int = MAX_BYTES,
    max_depth: int = MAX_DEPTH,
) -> Hypergraph:
    """Read a hypergraph from a file, a folder or an archive, compressed or not.

    Blank lines are skipped, spaces around a name are dropped, and a name may be in double quotes.
    Where a file could mean two things, the error gives the line and the argument to pass.

    Args:
        path: A path, or an open file of text or bytes: plain, gzip, bzip2, xz, zip or tar.
        format: By default the file's name and first lines decide among these.
            "edges": each line lists the members of one edge, and edges are numbered from 0.
            "table": each line has an edge, one of its nodes, and perhaps the edge's weight.
            "hyperedges": `hyperedges-X.txt`, with the `node-names`, `node-labels` and
            `label-names` files beside it. The default reads those when given their folder.
            "simplices": `X-nverts.txt` and `X-simplices.txt`, with any `node-labels` and `times`.
            "json": HIF, or XGI's JSON.
        delimiter: What separates the names. By default it is whichever of comma, semicolon, tab
            and "|" the file uses, or else spaces.
        header: Whether the first line names the columns. By default a header with the words edge
            and node makes the file a table, and any other that is suspected is refused.
        columns: A table's titles, or positions from 0, for "edge", "node" and "weight". Other
            columns are then left out.
        decimal: The decimal mark of the weights, "." or ",".
        nodetype: Converts each name, as `str` or `int` do. By default names are integers if all of
            them are written as such, and otherwise strings. "007" is a string.
        nodes: All the node names, in order, as for `Hypergraph.from_edges`.
        comments: Lines that begin with this are skipped. By default "#text" is refused, as it could
            be a comment or a name: "#" makes it a comment, and None makes it a name.
        encoding: The default is UTF-8, with or without a byte-order mark.
        directed: False reads a directed hypergraph as undirected, which is otherwise refused.
        incidence_weights: False reads weighted incidences as plain ones, which is otherwise
            refused.
        weighted: False gives everything the weight 1, whatever the file says.
        max_bytes: The most that a file, or all that an archive holds, may have once unpacked.
        max_depth: How deeply JSON may nest.

    >>> import io, hyperjax as hj
    >>> hj.read_hypergraph(io.StringIO("ann, bo, cy\\ncy, dee\\n")).members(1)
    ('cy', 'dee')
    >>> hj.read_hypergraph(io.StringIO("Node;Edge\\nann;tea\\nbo;tea\\n")).members("tea")
    ('ann', 'bo')
    """
    if format not in (None, *get_args(Format)):
        raise ValueError(f"format must be one of {get_args(Format)}, but is {format!r}")
    check_flags(directed=directed, incidence_weights=incidence_weights, weighted=weighted)
    if directed or incidence_weights:
        name = "directed" if directed else "incidence_weights"
        raise ValueError(f"{name} must be False or None: a Hypergraph cannot hold what True asks")
    style = Style(delimiter, header, columns, decimal, nodetype, comments)
    preferred = tuple(mark for name, mark in _IN_FOLDERS.items() if format in (None, name))
    wanted = "hyperedges, nverts or JSON file"
    file, in_folder = find_file(path, encoding, max_bytes, preferred, wanted)
    format = format or ("table" if columns is not None else _format_by_name(file, in_folder))
    if format == "simplices":
        return read_simplices(file, style).build(nodes)
    with file.blamed():
        text = file.text()
    if format == "json" or (format is None and re.match(r'\s*\{\s*["}]', text)):
        if nodes is not None or nodetype is not None:
            raise ValueError(f"{file.path} is JSON: nodes= and nodetype= are for other formats")
        return hypergraph_from_json(
            text,
            source=str(file.path),
            max_depth=max_depth,
            directed=directed,
            incidence_weights=incidence_weights,
            weighted=weighted,
        )
    with file.blamed():
        lines = Lines.of(text, comments)
        if format != "hyperedges":
            leave_out = LeaveOut(directed is not None, incidence_weights is not None, not weighted)
            contents = _read_lines(lines, format, style, leave_out)
            if format is None:
                _refuse_half_of_a_pair(file, contents)
            return contents.build(nodes)
    return read_hyperedges(file, lines, style).build(nodes)


def _format_by_name(file: File, in_folder: bool) -> Format | None:
    if re.fullmatch(r".*(\.mpx|_multiplex\.edges)", file.name, re.IGNORECASE):
        raise ValueError(
            f"{file.path} is named as a multiplex is: use read_multiplex; or, if it lists one edge "
            "a line, pass format='edges'"
        )
    if re.fullmatch(_JSON, file.name, re.IGNORECASE):
        return "json"
    if part_beside(file, "nverts"):
        return "simplices"
    return "hyperedges" if in_folder and any(companions(file)) else None


def _read_lines(lines: Lines, format: Format | None, style: Style, leave_out: LeaveOut) -> Contents:
    heading = None if format == "edges" else find_heading(lines, INCIDENCES, style)
    if heading is None and format != "table":
        return read_edge_list(lines, style, format == "edges")
    heading = heading or usual_heading(lines, INCIDENCES, style)
    return read_incidences(heading, style, format == "table", leave_out)


def _refuse_half_of_a_pair(file: File, contents: Contents) -> None:
    if part_beside(file, "simplices") and len(contents.members) == len(contents.edge_names):
        raise ValueError(
            "it has one node a line, and no nverts file beside it gives the edges' sizes: pass the "
            "path of the folder with both; or, if every edge has one member, format='edges'"
        )
