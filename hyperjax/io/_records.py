"""A hypergraph as HIF and other libraries hold it: lists of names, with dicts of attributes."""

import numbers
import re
import reprlib
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from hyperjax._utilities import default_float
from hyperjax.networks import (
    Attributes,
    Columns,
    Hypergraph,
    Names,
    as_row,
    encode,
    incidence_matrix,
    incidence_positions,
    same,
)

Row = dict[Any, Any]

# The attributes that stand for weights where there is no other place for them. A node's "weight"
# is as likely to be in kilograms, and XGI and NetworkX compute nothing with it.
WEIGHT = {"edge": "weight", "node": "node_weight"}
_DIGIT = re.compile("[0-9]")


@dataclass
class Listing:
    """The nodes, or the edges: some or all of their names, and what is known of each."""

    kind: str
    rows: dict[Any, Row] = field(default_factory=dict)
    weights: dict[Any, Any] = field(default_factory=dict)

    @classmethod
    def copied(cls, kind: str, rows: Mapping[Any, Any]) -> Listing:
        return cls(kind, {name: as_row(row) for name, row in rows.items()})

    def encode(self, column: Any) -> tuple[Names, np.ndarray]:
        """The names, and the column's positions among them. A complete listing gives the order."""
        if not self.rows:
            return encode(column, self.kind)
        column = column.tolist() if hasattr(column, "tolist") else column
        names, codes = encode([*column, *self.rows], self.kind)
        codes, listed = codes[: len(column)], codes[len(column) :]
        if len(listed) < len(names):
            return names, codes
        return names[listed], np.argsort(listed).astype(np.int32)[codes]

    def take_weights(self, names: Names, weighted: bool) -> np.ndarray:
        """Those that are stated, or else those in the attributes, from which they are removed."""
        key, weights = WEIGHT[self.kind], np.ones(len(names))
        if not weighted:
            if any(weight != 1 for weight in self.weights.values()):
                for name, weight in self.weights.items():
                    self.rows.setdefault(name, {}).setdefault(key, weight)
            return weights
        given = {name: row[key] for name, row in self.rows.items() if row.get(key) is not None}
        if not any(is_number(each) or _DIGIT.search(str(each)) for each in given.values()):
            given = {}  # such as "heavy"; but "2" is a weight that was written as text
        taken, largest = given | self.weights, float(np.finfo(default_float()).max)
        for name, weight in taken.items():
            if not (is_number(weight) and 0 <= weight <= largest):
                raise ValueError(
                    f"{self.kind} {brief(name)} has the weight {brief(weight)}, but a weight is a "
                    f"number that is nonnegative and finite in {default_float()}: pass "
                    "weighted=False to keep the weights as plain attributes"
                )
            if weight != 1:
                weights[names.position(name, self.kind)] = weight
        if all(is_number(weight) and weight == taken[name] for name, weight in given.items()):
            for name in given:
                del self.rows[name][key]
        return weights

    def columns(self, names: Names) -> Columns:
        rows = self.rows.items()
        return Columns.from_rows((names.position(name, self.kind), r) for name, r in rows if r)


@dataclass
class Records:
    """`members[k]` belongs to `owners[k]`. The dicts are taken over, and not copied."""

    members: Any  # a list or an array of names
    owners: Any
    nodes: Listing = field(default_factory=lambda: Listing("node"))
    edges: Listing = field(default_factory=lambda: Listing("edge"))
    metadata: Row = field(default_factory=dict)
    rows: dict[int, Row] = field(default_factory=dict)  # the incidences' attributes, by k
    directions: list[Any] | None = None
    weights: list[Any] | None = None

    def build(
        self,
        directed: bool | None = None,
        incidence_weights: bool | None = None,
        weighted: bool = True,
    ) -> Hypergraph:
        nodes, members = self.nodes.encode(self.members)
        edges, owners = self.edges.encode(self.owners)
        cells = self.cells(members, owners, directed, incidence_weights if weighted else False)
        weights = self.edges.take_weights(edges, weighted), self.nodes.take_weights(nodes, weighted)
        matrix = incidence_matrix(members, owners, len(nodes), len(edges))
        parts = self.nodes.columns(nodes), self.edges.columns(edges), cells, self.metadata
        return Hypergraph._of(matrix, nodes, edges, *weights)._carrying(Attributes(*parts))

    def cells(
        self,
        members: np.ndarray,
        owners: np.ndarray,
        directed: bool | None,
        incidence_weights: bool | None,
    ) -> Columns:
        """The attributes of the incidences, given their positions."""
        if directed or incidence_weights:
            raise ValueError(
                "a Hypergraph has no directions and no weights on its incidences, so `directed` "
                "and `incidence_weights` can only be False"
            )
        extras = self._extras(directed is None, incidence_weights is None)
        return _merged([*self.rows.items(), *extras], members, owners)

    def _extras(self, guard_directions: bool, guard_weights: bool) -> list[tuple[int, Row]]:
        """The incidences' directions and weights, as attributes.

        Where they tell members apart they are the data, and only the user may set them aside.
        """
        extras, faults, remedies = [], [], []
        for key, values, plain, guarded, fault, remedy in [
            ("direction", self.directions, None, guard_directions, "is directed", "directed"),
            ("weight", self.weights, 1, guard_weights, "weighs its members", "incidence_weights"),
        ]:
            if values is None or values.count(plain) == len(values):
                continue
            extras += [(k, {key: value}) for k, value in enumerate(values) if value is not None]
            k = next(k for k, value in enumerate(values) if value != plain)
            if guarded and values.count(values[0]) < len(values):
                place = f"node {brief(self.members[k])} in edge {brief(self.owners[k])}"
                faults.append(f"{fault} ({place} has the {key} {brief(values[k])})")
                remedies.append(f"{remedy}=False")
            elif guarded:
                warnings.warn(
                    f"every incidence has the {key} {brief(values[k])}, which is kept in "
                    f"incidence_attributes and changes no result; {remedy}=False says the same",
                    stacklevel=5,
                )
        if faults:
            raise ValueError(
                f"the hypergraph {' and '.join(faults)}, but here an edge is a plain set of nodes: "
                f"pass {' and '.join(remedies)} to take it so"
            )
        return extras


def _merged(rows: list[tuple[int, Row]], members: np.ndarray, owners: np.ndarray) -> Columns:
    """A member that is listed twice, as a head and a tail may be, keeps a list of both values."""
    listed = np.array([k for k, _ in rows], np.int64)
    positions = incidence_positions(members[listed], owners[listed]).tolist()
    values: dict[tuple[int, Any], list[Any]] = {}
    for position, (_, row) in zip(positions, rows, strict=True):
        for key, value in row.items():
            values.setdefault((position, key), []).append(value)
    return Columns.from_rows(
        (position, {key: each[0] if all(same(each[0], v) for v in each[1:]) else each})
        for (position, key), each in values.items()
    )


def brief(value: Any) -> str:
    """For a message, however long or deep the value is."""
    return reprlib.repr(value.item() if isinstance(value, np.generic) else value)


def is_number(value: Any) -> bool:
    return type(value) in (float, int) or (
        isinstance(value, numbers.Real) and not isinstance(value, bool)
    )
