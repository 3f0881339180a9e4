"""Listing and loading the named data sets."""

import difflib
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
lazy import pandas as pd

from hyperjax.datasets import _fetch
from hyperjax.datasets._catalogue import CATALOGUE, Entry
from hyperjax.io import read_hypergraph, read_multiplex
from hyperjax.networks import Hypergraph, Multiplex


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """A published network, as it was published, with what is known of it.

    Attributes:
        network: A `Hypergraph` or a `Multiplex`. Its nodes have the published names, or else ids.
        citation: Whom to credit.
        terms: The terms of use, or None if they are not known, which does not mean there are none.
        label_names: The names of the published groups, in their published order, if it has any.
        folder: Where its files lie.
    """

    name: str
    network: Any
    description: str
    citation: str
    terms: str | None
    label_names: list[str]
    folder: Path

    @property
    def labels(self) -> np.ndarray | None:
        """`labels_for(network)`, or None if there are none."""
        return self.labels_for(self.network) if self.label_names else None

    def labels_for(self, h: Hypergraph | Multiplex, *, names: bool = False) -> np.ndarray:
        """The published group of each node of `h`, which is `network` or a part of it.

        A group is given by its position in `label_names`; or, if `names` is true, by its name.
        A node without one has −1, or None.
        """
        if not self.label_names:
            raise ValueError(f"the data set {self.name!r} has no labels")
        type(self.network)._require(h, allow_empty=True)
        labels = [row.get("label") for row in self.network.node_attributes.values()]
        codes = {name: code for code, name in enumerate(self.label_names)}
        values = np.array(labels, object) if names else np.array([codes.get(k, -1) for k in labels])
        return values[self.network.node_index(list(h.node_names))]

    def __repr__(self) -> str:
        groups = f", in {len(self.label_names)} groups" if self.label_names else ""
        terms = f"\n  terms: {self.terms}" if self.terms else ""
        return (
            f"Dataset {self.name!r}: {self.description}\n  {self.network}{groups}\n"
            f"  cite: {self.citation}{terms}"
        )


def names() -> list[str]:
    """The names that `load` takes.

    >>> "eu-air" in names()
    True
    """
    return list(CATALOGUE)


def table() -> pd.DataFrame:
    """Each data set's kind, description, citation and terms of use. It downloads nothing.

    >>> table().loc["eu-air", "kind"]
    'multiplex'
    """
    entries = pd.DataFrame(CATALOGUE.values(), pd.Index(names(), name="name"))
    return entries[["kind", "description", "citation", "terms"]]


def load(name: str) -> Dataset:
    """Load a named data set. Every file is checked against its published checksum.

    Files come from the folder in the environment variable HYPERJAX_DATA, which has a folder for
    each data set. Those that it lacks are downloaded once, and kept in HYPERJAX_CACHE, or else in
    the user's cache. Offline, the error lists what to fetch and where to put it.

    >>> data = load("senate-committees")  # doctest: +SKIP
    >>> data.network, data.label_names  # doctest: +SKIP
    (Hypergraph(282 nodes, 315 edges), ['Democrat', 'Republican'])
    """
    if name not in names():
        close = difflib.get_close_matches(str(name), names(), 1)
        hint = f"did you mean {close[0]!r}? " if close else ""
        raise ValueError(f"no data set is named {name!r}: {hint}there are {', '.join(names())}")
    files = [file for file in _fetch.registry() if file.path.startswith(f"{name}/")]
    entry, folder = CATALOGUE[name], _fetch.fetch(name, files)
    network: Hypergraph | Multiplex
    if entry.kind == "multiplex":
        network, groups = _labelled(read_multiplex(folder, directed=entry.directed), entry)
    else:
        network, listed = read_hypergraph(folder), folder / f"label-names-{name}.txt"
        groups = listed.read_text("utf-8").splitlines() if listed.exists() else []
    return Dataset(name, network, entry.description, entry.citation, entry.terms, groups, folder)


def _labelled(m: Multiplex, entry: Entry) -> tuple[Multiplex, list[str]]:
    """Return the multiplex with the attribute "label", and the groups' names, if it has groups."""
    if entry.attributes:
        folder, file = entry.attributes.path.split("/")
        try:
            path = _fetch.fetch(folder, [entry.attributes]) / file
        except OSError as error:  # a folder that holds only the links must still open offline
            warnings.warn(f"the nodes lack their groups, since hyperjax {error}", stacklevel=3)
            return m, []
        m = m.with_attributes(dict(read_multiplex(path).node_attributes))
    if entry.label is None:
        return m, []
    names = entry.groups
    # Of "G2/G3", the first is the node's group.
    values = {node: str(row[entry.label]).split("/")[0] for node, row in m.node_attributes.items()}
    labels = {node: {"label": names[value]} for node, value in values.items() if value in names}
    return m.with_attributes(labels), list(names.values())
