"""What a reader found in a file of a hypergraph."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np

from hyperjax.io._text import tidy
from hyperjax.networks import Hypergraph, Names, distinct_names, encode_in_order, incidence_matrix


@dataclass(frozen=True)
class Contents:
    node_names: Names
    members: np.ndarray  # for each incidence, the position of its node
    edge_names: Names
    owners: np.ndarray  # and that of its edge
    weights: np.ndarray | None = None
    node_columns: Mapping[str, np.ndarray] = field(default_factory=dict)
    edge_columns: Mapping[str, np.ndarray] = field(default_factory=dict)

    @classmethod
    def of_sizes(cls, node_names: Names, members: np.ndarray, sizes: np.ndarray) -> Contents:
        """From the members of one edge after another. The edges are numbered from 0."""
        owners = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
        return cls(node_names, members, Names(np.arange(len(sizes))), owners)

    def build(self, nodes: Iterable[Hashable] | None) -> Hypergraph:
        names, members = self.node_names, self.members
        attributes: Mapping[Hashable, object] = dict(self.node_columns.items())
        if nodes is not None:
            listed = distinct_names(nodes, "node")
            # The file's names were tidied, and the user's may be spelt as the file has them.
            spelt = {tidy(name): name for name in listed if isinstance(name, str)}
            found = (name if name in listed else spelt.get(name, name) for name in self.node_names)
            names, positions = encode_in_order(found if spelt else names, listed, "node")
            members = positions[members]
            rows = zip(*(column.tolist() for column in self.node_columns.values()), strict=True)
            named = zip(names[positions], rows, strict=False)
            attributes = {k: dict(zip(self.node_columns, row, strict=True)) for k, row in named}
        matrix = incidence_matrix(members, self.owners, len(names), len(self.edge_names))
        h = Hypergraph._from_matrix(matrix, names, self.edge_names, self.weights, None)
        if attributes or self.edge_columns:
            return h.with_attributes(attributes, self.edge_columns)
        return h
