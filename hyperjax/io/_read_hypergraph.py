"""Reading a hypergraph, in whichever format it comes."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any, Literal

from hyperjax._utilities import interruptible
from hyperjax.io._formats._hypergraphs._edge_list import read_edge_list
from hyperjax.io._formats._hypergraphs._gmt import read_gmt
from hyperjax.io._formats._hypergraphs._hmetis import read_hmetis
from hyperjax.io._formats._hypergraphs._hyperedges import companions, read_hyperedges
from hyperjax.io._formats._hypergraphs._incidence_table import read_incidence_table
from hyperjax.io._formats._hypergraphs._konect import read_konect
from hyperjax.io._formats._hypergraphs._matrix import is_matrix, read_matrix
from hyperjax.io._formats._hypergraphs._matrix_market import read_matrix_market
from hyperjax.io._formats._hypergraphs._simplices import part_beside, read_simplices
from hyperjax.io._formats._json import read_json
from hyperjax.io._formats._marks import in_folders, recognise
from hyperjax.io._formats._pajek import Pajek
from hyperjax.io._source import File, Source, find_files, only
from hyperjax.io._text import INCIDENCES, MAX_DEPTH, Options, check_flags
from hyperjax.io._unpack import MAX_BYTES
from hyperjax.networks import Hypergraph

# In a folder, the first format that has a file is read.
_READERS: dict[str, Any] = {
    "hyperedges": read_hyperedges,
    "simplices": read_simplices,
    "json": read_json,
    "gmt": read_gmt,
    "hmetis": read_hmetis,
    "mtx": read_matrix_market,
    "konect": read_konect,
    "pajek": lambda file: Pajek(file).two_mode(),
    "matrix": read_matrix,
    "table": read_incidence_table,
    "edges": read_edge_list,
}


@interruptible()
def read_hypergraph(
    path: Source,
    *,
    format: str | None = None,
    delimiter: str | None = None,
    header: bool | None = None,
    columns: Mapping[str, str | int | Sequence[str | int] | None] | None = None,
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

    Where a file could mean two things, the error gives the line and the argument to pass.

    Args:
        path: A path, or an open file of text or bytes: plain, gzip, bzip2, xz, zstd, zip or tar.
        format: "edges" (one edge a line), "table" (an edge and a node a line), "matrix" (0 and 1,
            with names), "hyperedges", "simplices", "json" (HIF, XGI's or HypergraphX's), "gmt",
            "hmetis", "mtx", "konect" or "pajek". By default the name and first lines decide.
        delimiter: By default whichever of comma, semicolon, tab and "|" the file uses, or spaces.
        header: Whether the first line names the columns. By default a header with the words edge
            and node makes the file a table, and any other that is suspected is refused.
        columns: A table's titles, or positions from 0, for "edge", "node" and "weight". Other
            columns are then left out. With a list for "edge", edges are named by tuples.
        decimal: The decimal mark of the weights, "." or ",".
        nodetype: Converts each name, as `str` or `int` do. By default names are integers if all of
            them are written as such, and otherwise strings. "007" is a string.
        nodes: All the node names, in order, as for `Hypergraph.from_edges`.
        comments: Lines that begin with this are skipped. By default "#text" is refused, as it could
            be a comment or a name: "#" makes it a comment, and None makes it a name.
        encoding: The default is UTF-8, with or without a byte-order mark.
        directed: False reads a directed hypergraph as undirected, which is otherwise refused.
        incidence_weights: False reads weighted incidences, otherwise refused, as plain ones.
        weighted: False gives everything the weight 1, whatever the file says.
        max_bytes: The most that a file, or all that an archive holds, may have once unpacked.
        max_depth: How deeply JSON may nest.

    >>> import io, hyperjax as hj
    >>> hj.read_hypergraph(io.StringIO("Node;Edge\\nann;tea\\nbo;tea\\n")).members("tea")
    ('ann', 'bo')
    """
    options = Options(**locals()).checked()
    check_flags(False, directed=directed)
    folder, files = find_files(path, options, *in_folders(format, _READERS))
    with (file := only(folder, files)).blamed():
        format = format or _find_format(file, in_folder=folder is not None)
        if format != "json":
            return _READERS[format](file).build(options)
        if nodes is not None or nodetype is not None:
            raise ValueError("it is JSON: nodes= and nodetype= are for other formats")
        return _READERS[format](file).build(directed, incidence_weights, weighted)


def _find_format(file: File, in_folder: bool) -> str:
    if file.options.columns is not None:
        return "table"
    if part_beside(file, "nverts"):
        return "simplices"
    if in_folder and any(companions(file)):
        return "hyperedges"
    if marked := recognise(file, _READERS):
        return marked
    if INCIDENCES.find_header(file.lines, file.options)[1]:
        return "table"
    return "matrix" if is_matrix(file) else "edges"
