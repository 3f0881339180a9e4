"""What a reader found in a text file of a hypergraph."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from hyperjax.io._records import refuse_extras
from hyperjax.io._text import Options, tidy
from hyperjax.networks import Hypergraph, Names, distinct_names, encode_in_order, incidence_matrix


class Contents(NamedTuple):
    node_names: Names
    members: np.ndarray  # for each incidence, the position of its node
    edge_names: Names
    owners: np.ndarray  # and that of its edge
    weights: np.ndarray | None = None
    node_weights: Any = None
    node_columns: Mapping[str, Any] = {}
    edge_columns: Mapping[str, Any] = {}
    incidence_weights: np.ndarray | None = None
    is_directed: bool = False

    @classmethod
    def numbered(cls, names: Names, members: Any, owners: Any, **others: Any) -> Contents:
        """Build with edges that are numbered from 0."""
        return cls(names, members, Names(np.arange(owners.max(initial=-1) + 1)), owners, **others)

    def build(self, options: Options) -> Hypergraph:
        names, members, weights = self.node_names, self.members, self.incidence_weights
        if self.is_directed and options.directed is None:
            refuse_extras(directed="")
        if weights is not None and options.weighted and options.incidence_weights is None:
            for k in np.flatnonzero(weights != 1)[:1]:
                place = f"node {names[members[k]]!r} in edge {self.edge_names[self.owners[k]]!r}"
                refuse_extras(incidence_weights=f" ({place} has the weight {weights[k]})")
        attributes, node_weights = self.node_columns, self.node_weights
        if options.nodes is not None:
            listed = distinct_names(options.nodes, "node")
            # The file's names were tidied, and the user's may be spelt as the file has them.
            spelt = {tidy(name): name for name in listed if isinstance(name, str)}
            found = (name if name in listed else spelt.get(name, name) for name in self.node_names)
            names, positions = encode_in_order(found if spelt else names, listed, "node")
            members, has_weights = positions[members], node_weights is not None
            own = list(enumerate(names[positions] if attributes or has_weights else ()))
            attributes = {name: {t: c.item(k) for t, c in attributes.items()} for k, name in own}
            node_weights = {name: node_weights[k] for k, name in own} if has_weights else None
        given = (self.weights, node_weights) if options.weighted else (None, None)
        matrix = incidence_matrix(members, self.owners, len(names), len(self.edge_names))
        h = Hypergraph._from_matrix(matrix, names, self.edge_names, *given)
        return h.with_attributes(attributes, self.edge_columns)
