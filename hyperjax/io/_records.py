"""A hypergraph as HIF and other libraries hold it: lists of names, with dicts of attributes."""

import numbers
import reprlib
import warnings
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, repeat
from typing import Any

import numpy as np

from hyperjax import networks
from hyperjax._utilities import default_float
from hyperjax.io._text import check_flags
from hyperjax.networks import Attributes, Columns, Hypergraph, Names

Row = dict[Any, Any]
Flag = bool | None

# The attributes that stand for weights where there is no other place for them. A node's "weight"
# is as likely to be in kilograms, and XGI and NetworkX compute nothing with it.
WEIGHT = {"edge": "weight", "node": "node_weight"}


@dataclass
class Listing:
    """The nodes, or the edges: some or all of their names, and what is known of each."""

    kind: str
    rows: dict[Any, Row] = field(default_factory=dict)
    weights: dict[Any, Any] = field(default_factory=dict)
    names: list[Any] | None = None  # in place of the rows, if nothing else is known

    @classmethod
    def copied(cls, kind: str, rows: Mapping[Any, Any]) -> Listing:
        return cls(kind, {name: networks.as_row(row) for name, row in rows.items()})

    def encode(self, column: Any) -> tuple[Names, np.ndarray]:
        """The names, and the column's positions among them. A complete listing gives the order."""
        with suppress(ValueError):
            return networks.encode_in_order(column, self.names or self.rows or None, self.kind)
        column = column.tolist() if hasattr(column, "tolist") else column
        names, codes = networks.encode([*column, *(self.names or self.rows)], self.kind)
        return names, codes[: len(column)]

    def take_weights(self, names: Names, weighted: bool) -> np.ndarray:
        """Those that are stated, or else those in the attributes, from which they are removed."""
        key, weights = WEIGHT[self.kind], np.ones(len(names))
        if not weighted:
            if any(weight != 1 for weight in self.weights.values()):
                for name, weight in self.weights.items():
                    self.rows.setdefault(name, {}).setdefault(key, weight)
            return weights
        given = {name: row[key] for name, row in self.rows.items() if row.get(key) is not None}
        if not any(is_number(each) or any(map(str.isdigit, str(each))) for each in given.values()):
            given = {}  # such as "heavy"; but "2" is a weight that was written as text
        taken, largest = given | self.weights, float(np.finfo(default_float()).max)
        for name in [n for n, w in taken.items() if type(w) not in (int, float) or w != 1]:
            if not (is_number(weight := taken[name]) and 0 <= weight <= largest):
                raise ValueError(
                    f"{self.kind} {brief(name)} has the weight {brief(weight)}, but a weight is a "
                    f"number that is nonnegative and finite in {default_float()}: pass "
                    "weighted=False to keep the weights as plain attributes"
                )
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
        self, directed: Flag = None, incidence_weights: Flag = None, weighted: bool = True
    ) -> Hypergraph:
        nodes, members = self.nodes.encode(self.members)
        edges, owners = self.edges.encode(self.owners)
        cells = self.cells(members, owners, directed, incidence_weights if weighted else False)
        weights = self.edges.take_weights(edges, weighted), self.nodes.take_weights(nodes, weighted)
        matrix = networks.incidence_matrix(members, owners, len(nodes), len(edges))
        parts = self.nodes.columns(nodes), self.edges.columns(edges), cells, self.metadata
        return Hypergraph._of(matrix, nodes, edges, *weights)._carrying(Attributes(*parts))

    def cells(self, members: Any, owners: Any, directed: Flag, incidence_weights: Flag) -> Columns:
        """Return the incidences' attributes, with their directions and weights among them.

        Where those tell members apart they are the data, and only the user may set them aside.
        """
        check_flags(False, directed=directed, incidence_weights=incidence_weights)
        extras, faults = list(self.rows.items()), {}
        for key, values, plain, guarded, remedy in [
            ("direction", self.directions, None, directed is None, "directed"),
            ("weight", self.weights, 1, incidence_weights is None, "incidence_weights"),
        ]:
            if values is None or values.count(plain) == len(values):
                continue
            extras += [(k, {key: value}) for k, value in enumerate(values) if value is not None]
            k = next(k for k, value in enumerate(values) if value != plain)
            if guarded and values.count(values[0]) < len(values):
                place = f"node {brief(self.members[k])} in edge {brief(self.owners[k])}"
                faults[remedy] = f" ({place} has the {key} {brief(values[k])})"
            elif guarded:
                warnings.warn(
                    f"every incidence has the {key} {brief(values[k])}, which is kept in "
                    f"incidence_attributes and changes no result; {remedy}=False says the same",
                    stacklevel=4,
                )
        refuse_extras(**faults)
        return _merged(extras, members, owners)


def refuse_extras(**examples: str) -> None:
    """Refuse directions or weighted incidences, each by the argument that sets it aside."""
    faults = {"directed": "is directed", "incidence_weights": "weighs its members"}
    if examples:
        raise ValueError(
            f"the hypergraph {' and '.join(faults[k] + examples[k] for k in examples)}, but an "
            f"edge is a plain set of nodes: pass {'=False and '.join(examples)}=False to take it so"
        )


def _merged(rows: list[tuple[int, Row]], members: np.ndarray, owners: np.ndarray) -> Columns:
    """A member that is listed twice, as a head and a tail may be, keeps a list of both values."""
    listed = np.array([k for k, _ in rows], np.int64)
    positions = networks.incidence_positions(members[listed], owners[listed]).tolist()
    values: dict[tuple[int, Any], list[Any]] = {}
    for position, (_, row) in zip(positions, rows, strict=True):
        for key, value in row.items():
            values.setdefault((position, key), []).append(value)
    single = {at for at, each in values.items() if all(networks.same(each[0], v) for v in each)}
    merged = ((at, each[0] if at in single else each) for at, each in values.items())
    return Columns.from_rows((position, {key: value}) for (position, key), value in merged)


def columns_of(edges: Mapping[Any, Collection[Any]]) -> tuple[list[Any], list[Any]]:
    """The member and the edge of each incidence."""
    owners = map(repeat, edges, map(len, edges.values()))
    return list(chain.from_iterable(edges.values())), list(chain.from_iterable(owners))


def directed_columns_of(edges: Mapping[Any, Any]) -> tuple[list[Any], list[Any], list[str]]:
    """Like `columns_of`, with the direction too, for edges that are pairs (tail, head)."""
    tails, heads = (columns_of({edge: ends[k] for edge, ends in edges.items()}) for k in (0, 1))
    directions = ["tail"] * len(tails[0]) + ["head"] * len(heads[0])
    return tails[0] + heads[0], tails[1] + heads[1], directions


def brief(value: Any) -> str:
    """For a message, however long or deep the value is."""
    return reprlib.repr(value.item() if isinstance(value, np.generic) else value)


def is_number(value: Any) -> bool:
    return isinstance(value, float | int | numbers.Real) and not isinstance(value, bool)
