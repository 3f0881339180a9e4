"""Reading a multiplex, in whichever format it comes."""

from collections.abc import Callable, Hashable, Mapping
from typing import Literal

from hyperjax._utilities import interruptible
from hyperjax.io._formats._json import read_json
from hyperjax.io._formats._json._hypergraphx import multiplex_of
from hyperjax.io._formats._marks import in_folders, recognise
from hyperjax.io._formats._multiplexes._link_table import read_link_table
from hyperjax.io._formats._multiplexes._mpx import read_mpx
from hyperjax.io._formats._multiplexes._muxviz import are_layers, read_config, read_folder
from hyperjax.io._formats._pajek import Pajek
from hyperjax.io._source import Source, find_files, only
from hyperjax.io._text import Options
from hyperjax.io._unpack import MAX_BYTES
from hyperjax.networks import Multiplex

# In a folder, the first format that has a file is read.
_FORMATS = "muxviz", "table", "extended", "layers", "mpx", "pajek", "json"
_READERS = {"muxviz": read_config, "mpx": read_mpx, "pajek": lambda file: Pajek(file).multilayer()}


@interruptible()
def read_multiplex(
    path: Source,
    *,
    format: str | None = None,
    directed: bool | None = None,
    interlayer: Literal[False] | None = None,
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

    Links keep the file's order. The arguments that are not listed are those of `read_hypergraph`.

    Args:
        format: "table" (`layer node node weight`), "extended" (`node layer node layer weight`),
            "layers" (a file of `node node weight` for each layer), "muxviz" (its config), "mpx",
            "pajek" or "json" (HypergraphX's). By default the name and first lines decide.
        directed: If True, each line is a link from its first node to its second. If False, a link
            listed both ways counts once, and its two weights must be equal. By default the file is
            as it declares, or else undirected if it lists no link both ways, or all of them.
        interlayer: False leaves out the links between layers, which are otherwise refused.
        node_table: A file with a header such as `nodeID nodeLabel`, which gives the nodes, their
            order, their names and their attributes. By default it is `X_nodes.txt`, if that lies
            beside `X_multiplex.edges` or `X.edges`. False reads no table.
        layer_table: The same for layers, by default `X_layers.txt`.
        header: Whether the first line names the columns. By default it does if it has words such
            as layer, node, source, target and weight, which may then come in any order.
        columns: The titles, or positions from 0, for "source", "target", "layer", "weight" and
            "target_layer". Other columns are then left out.

    >>> import io, hyperjax as hj
    >>> hj.read_multiplex(io.StringIO("from,to,layer\\nann,bo,work\\nbo,cy,lunch")).edge_list()
    [('ann', 'bo', 'work'), ('bo', 'cy', 'lunch')]
    """
    options = Options(**locals()).checked()
    folder, files = find_files(path, options, *in_folders(format, _FORMATS))
    if format == "layers" or (format is None and are_layers(files)):
        with (folder or files[0]).blamed():
            return read_folder(files).build(directed)
    with (file := only(folder, files)).blamed():
        format = format or recognise(file, _FORMATS) or "table"
        if format in ("mpx", "pajek", "json") and (node_table or layer_table or columns):
            raise ValueError(f"node_table=, layer_table= and columns= are not for {format} files")
        if format == "json":
            return multiplex_of(read_json(file))
        return _READERS.get(format, read_link_table)(file).build(directed)
