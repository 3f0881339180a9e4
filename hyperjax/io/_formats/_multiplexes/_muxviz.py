"""A file for each layer, with `node node weight`; and muxViz's config, which lists such files."""

import copy
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePath

import numpy as np

from hyperjax.io._formats._multiplexes._link_table import named, read_link_table
from hyperjax.io._formats._name_table import NameTable
from hyperjax.io._links import Links
from hyperjax.io._source import File
from hyperjax.io._text import PAIRS, Cells, tokenize

_LAYOUT = re.compile(r"(?i)(.*[-_])?(layout|nodes)\.(txt|csv|tsv)")


def read_config(file: File) -> Links:
    """A line is `links;layer's name;layout`, or the only one is `extended links;layers;layout`."""
    rows, options = tokenize(file.lines, ";").require("file", widest=3).lists(), file.options
    paths, labels, layouts = zip(*([*row, "", ""][:3] for row in rows), strict=True)
    files = [_beside(file, path) for path in paths]
    tables = [_beside(file, path) for path in set(layouts) if path and options.node_table is None]
    if len({each.path for each in files}) < len(files) or len({each.text for each in tables}) > 1:
        raise ValueError("each layer needs a file with its own name, and all need the same layout")
    if len(files) > 1 or not re.search(r"\.(txt|csv)$", labels[0]):
        return _read_layers(files, labels, next(iter(tables), None))
    options = copy.replace(options, format="extended", node_table=[*tables, options.node_table][0])
    if options.layer_table is None:
        options.layer_table = _beside(file, labels[0])
    with files[0].blamed():
        return read_link_table(replace(files[0], options=options))


def _beside(config: File, path: str) -> File:
    """The paths in a config are relative to some other folder, so only their names count."""
    name, folder = re.split(r"[/\\]", path)[-1], Path(config.path).parent
    file = config.beside(name) if name else None
    if not file or (file.archive is None and Path(file.path).resolve().parent != folder.resolve()):
        raise ValueError(f"it lists {path!r}, but its folder has no file {name!r}: put it there")
    return file


def are_layers(files: list[File]) -> bool:
    """Return whether several tables of one kind share a folder, and are not whole multiplexes."""
    tables = [file for file in files if not _LAYOUT.fullmatch(file.name)]
    paths = [file.path.parent / file.name for file in tables]
    has_layers = any(f.beside(f"{PurePath(f.name).stem}_layers.txt") for f in tables)
    are_whole = has_layers or any(path.stem.endswith("_multiplex") for path in paths)
    are_tables = (path.suffix in (".edges", ".edgelist", ".csv", ".tsv", ".txt") for path in paths)
    is_one_kind = len({(path.parent, path.suffix) for path in paths}) == 1 and all(are_tables)
    return len(paths) > 1 and is_one_kind and not are_whole


def read_folder(files: list[File]) -> Links:
    """Layers take their files' names, and a lone layout beside them lists the nodes."""
    first = files[0]
    paths = Path(first.path).parent.iterdir() if first.archive is None else first.archive
    names = {replace(first, path=path).name for path in paths}
    layouts = list(filter(None, map(first.beside, filter(_LAYOUT.fullmatch, names))))
    files = [file for file in files if not _LAYOUT.fullmatch(file.name)]
    return _read_layers(files, [""] * len(files), layouts[0] if len(layouts) == 1 else None)


def _read_layers(files: list[File], labels: Sequence[str], layout: File | None) -> Links:
    tables, cells, weights = {}, [], []
    for k, file in enumerate(files):
        with file.blamed():
            if file.text.strip():
                tables[k] = table = PAIRS.read(file.lines, file.options).in_order(PAIRS)
                if "layer" in table.positions:
                    raise ValueError("it has a column of layers: pass columns={'layer': None}")
                cells.append(table.cells("source", "target"))
                weights.append(table.weights())
    if not tables:
        raise ValueError("there are no edges")
    layers = np.repeat(list(tables), list(map(len, weights)))

    def line_at(link: int) -> str:
        row = link - np.searchsorted(layers, layer := layers[link])
        return f"{tables[layer].rows.line_at(row)} of {files[layer].name}"

    joint = Cells.of_texts(text for each in cells for text in each.texts)
    parts = np.split(joint.codes, np.cumsum([len(each.distinct) for each in cells]))
    codes = np.concatenate(list(map(np.take, parts, (each.codes for each in cells))))
    joint = Cells(joint.distinct, codes, lambda k: line_at(k // 2))
    nodes, ends = named(joint, "node", files[0], layout)
    stems = [label or PurePath(file.name).stem for label, file in zip(labels, files, strict=True)]
    names, weight = NameTable.of(range(1, len(files) + 1), stems).names, np.concatenate(weights)
    return Links(nodes.names, ends, names, layers, weight, line_at, nodes.attributes)
