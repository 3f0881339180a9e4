"""The marks by which a format is recognised: a file's name, or else how its text opens."""

import re
from collections.abc import Collection

from hyperjax.io._source import File

MPX = "VERSION|TYPE|LAYERS|ACTORS|VERTICES|NODES|EDGES|(?:ACTOR|NODE|VERTEX|EDGE) +ATTRIBUTES"
_NAMES = {
    "json": r".*\.(json|hif)",
    "gmt": r".*\.gmt",
    "hmetis": r".*\.(hgr|hmetis)",
    "mtx": r".*\.mtx",
    "mpx": r".*\.mpx",
    "muxviz": r"(.*[-_])?config\.txt",
    "GML": r".*\.gml",
    "GraphML": r".*\.graphml",
}
# The further names only pick a file from among others.
_IN_FOLDERS = _NAMES | dict.fromkeys(["extended", "layers"], r".*\.edges")
_IN_FOLDERS |= {"hyperedges": r"hyperedges([-_.].*)?", "simplices": r"(.*[-_])?nverts(\.\w+)?"}
_IN_FOLDERS |= {"konect": r"out\.[\w-]{4,}", "pajek": r".*\.net"}
_OPENINGS = {
    "json": r'(\[\s*+)?\{\s*+["}]',
    "gmt": r"[^\t\n]++\thttps?://\S++\t(?!http)",
    "mtx": "(?i:%%MatrixMarket)",
    "konect": r"% ?bip\b",
    "pajek": r"(?i:([%#].*+\s*+)*+\*(vertices|network|arcs|bipartite|intra|multi(layer|plex))\b)",
    "mpx": rf"(--.*+\s*+)*+#({MPX})\b( +\S+)?[^\S\n]*[,;]*\n",
    "muxviz": r"[^;\n]*\.(edges|edgelist|txt);[^;\n]*+;[^;\n]*\.(nodes|txt)(\n|$)",
    "GML": r"((#|Creator|Version).*+\s*+)*+graph\s*+\[",
    "GraphML": r"(<[?!][^>]*+>\s*+)*+<graphml",
    "KONECT": r"% ?a?sym\b",
}
# The formats of plain graphs, and how NetworkX reads each.
_GRAPHS = {"GML": "gml(path)", "GraphML": "graphml(path)", "Pajek": "pajek(path)"}
_GRAPHS |= {"KONECT": "edgelist(path, '%', data=False)"}


def in_folders(format: str | None, formats: Collection[str]) -> list[str]:
    """Return the patterns of the names to look for in a folder, in the order of `formats`."""
    if format not in (None, *formats):
        raise ValueError(f"format must be one of {tuple(formats)}, but is {format!r}")
    format = "extended" if format == "table" and "extended" in formats else format
    return [_IN_FOLDERS[k] for k in formats if format in (None, k) and k in _IN_FOLDERS]


def recognise(file: File, formats: Collection[str]) -> str | None:
    """Return the format whose mark the file has, if any. Refuse one that is not in `formats`."""
    named = [k for k, mark in _NAMES.items() if re.fullmatch(f"(?i){mark}", file.name)]
    opened = (k for k, mark in _OPENINGS.items() if re.match(rf"\s*+{mark}", file.text))
    for found in named or opened:
        if found in _GRAPHS:
            raise graph_error(found)
        if not named and (found, file.options.comments) == ("mpx", "#"):
            break
        if found not in formats:
            other = "hypergraph" if "mpx" in formats else "multiplex"
            raise ValueError(f"it is marked as {found!r}: use read_{other}; or else pass format=")
        return found
    return None


def graph_error(format: str) -> ValueError:
    return ValueError(
        f"it is a graph in {format}'s format: use graph = networkx.read_{_GRAPHS[format]}. "
        "Then hj.io.from_networkx(graph) takes it if its vertices have the attribute 'bipartite' "
        "or its links a 'layer', and hj.Hypergraph.from_edges(graph.edges()) in any case"
    )
