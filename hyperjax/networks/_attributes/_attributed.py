"""How users read and set a network's attributes."""

from collections.abc import Hashable, Iterator, Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Self

import numpy as np
lazy import pandas as pd
lazy import scipy.sparse as sp

from hyperjax.networks._attributes._attributes import (
    NO_ATTRIBUTES,
    Attributes,
    as_columns,
    as_row,
    incidence_positions,
    split_incidences,
)
from hyperjax.networks._attributes._columns import Columns, own_each
from hyperjax.networks._names import Names
from hyperjax.networks._network import Network


class AttributeView(Mapping[Any, dict[Any, Any]]):
    """A read-only mapping from each name to a new dict of its attributes, which may be empty."""

    def __init__(self, columns: Columns, names: Names, kind: str) -> None:
        self._columns, self._names, self._kind = columns, names, kind

    def __len__(self) -> int:
        return len(self._names)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._names)

    def __getitem__(self, name: Hashable) -> dict[Any, Any]:
        return as_row(self._columns.rows.get(self._names.position(name, self._kind), {}))

    def __repr__(self) -> str:
        return f"AttributeView({len(self):,} {self._kind}s, columns={self.columns[:8]})"

    @property
    def columns(self) -> list[Any]:
        """The attributes that at least one of the nodes, or edges, has."""
        return list(self._columns.columns)

    def to_frame(self) -> pd.DataFrame:
        """A row for each name, in order, and a column for each attribute. Absent values are NA."""
        columns = {}
        for key, (positions, values) in self._columns.columns.items():
            series = pd.Series(own_each(values), positions, copy=True).infer_objects()
            if len(series) < len(self) and series.dtype.kind in "biu":
                series = series.convert_dtypes()  # or the gaps would turn integers into floats
            columns[key] = series
        frame = pd.DataFrame(columns, index=range(len(self)))
        return frame.set_axis(self._names.to_index(self._kind))


class NodeAttributed(Network):
    """The base class that gives a network's nodes their attributes."""

    _attributes: Attributes

    @property
    def node_attributes(self) -> AttributeView:
        """Each node's attributes, by name. Its `to_frame()` gives them as a table."""
        return AttributeView(self._attributes.nodes, self.node_names, "node")

    def without_attributes(self) -> Self:
        """The same network with no attributes and no metadata."""
        return self._carrying(NO_ATTRIBUTES)

    def _carrying(self, attributes: Attributes) -> Self:
        return self if attributes is self._attributes else self._reweighted(_attributes=attributes)


class Attributed(NodeAttributed):
    """The base class that gives `Hypergraph` its other attributes, and its metadata."""

    if TYPE_CHECKING:

        @property
        def _matrix(self) -> sp.csc_array: ...

    @property
    def edge_attributes(self) -> AttributeView:
        """Each edge's attributes, by name. Its `to_frame()` gives them as a table."""
        return AttributeView(self._attributes.edges, self.edge_names, "edge")

    @property
    def incidence_attributes(self) -> Mapping[tuple[Any, Any], dict[Any, Any]]:
        """The attributes of each pair (node, edge) that has some. Each use builds it anew."""
        rows = self._attributes.incidences.rows
        nodes, edges = split_incidences(np.fromiter(rows, np.int64, len(rows)))
        pairs = zip(self.node_names[nodes], self.edge_names[edges], strict=True)
        return MappingProxyType(dict(zip(pairs, map(as_row, rows.values()), strict=True)))

    @property
    def metadata(self) -> Mapping[Any, Any]:
        """What is known of the hypergraph as a whole, such as its name."""
        return MappingProxyType(as_row(self._attributes.metadata))

    def with_attributes(
        self,
        nodes: Mapping[Any, Any] | pd.DataFrame | pd.Series | None = None,
        edges: Mapping[Any, Any] | pd.DataFrame | pd.Series | None = None,
        metadata: Mapping[Any, Any] | None = None,
        *,
        incidences: Mapping[tuple[Any, Any], Mapping[Any, Any]] | None = None,
    ) -> Self:
        """The same hypergraph with these attributes added to those it has. They change no result.

        Args:
            nodes: A mapping from names to dicts of attributes; a mapping from attributes to
                sequences in the order of `node_names`; or a DataFrame indexed by name, whose
                missing values are left out.
            edges: The edges' attributes, in any of the forms of `nodes`.
            metadata: Attributes of the whole.
            incidences: A mapping from pairs (node, edge) to dicts of attributes.

        >>> import hyperjax as hj
        >>> h = hj.Hypergraph.from_edges([["a", "b"], ["b", "c"]])
        >>> h = h.with_attributes(nodes={"age": [31, 45, 27]}, edges={0: {"year": 2020}})
        >>> h.node_attributes["b"], h.edge_attributes[0], h.edge_attributes[1]
        ({'age': 45}, {'year': 2020}, {})
        """
        new = Attributes(
            as_columns(nodes, self.node_names, "node"),
            as_columns(edges, self.edge_names, "edge"),
            self._incidence_columns(incidences or {}),
            None if metadata is None else as_row(metadata),
        )
        return self._carrying(self._attributes.updated(new))

    def _incidence_columns(self, given: Mapping[Any, Any]) -> Columns:
        if not given:
            return Columns({})
        if odd := [pair for pair in given if not (isinstance(pair, tuple) and len(pair) == 2)]:
            raise TypeError(f"an incidence is a pair (node, edge), but got {odd[0]!r}")
        nodes = [self.node_names.position(node, "node") for node, _ in given]
        edges = [self.edge_names.position(edge, "edge") for _, edge in given]
        if not (member := self._matrix[nodes, edges]).all():
            node, edge = list(given)[member.argmin()]
            raise KeyError(f"node {node!r} is not a member of edge {edge!r}")
        positions = incidence_positions(nodes, edges).tolist()
        return Columns.from_rows(zip(positions, map(as_row, given.values()), strict=True))
