"""HyperNetX."""

from typing import Any

lazy import pandas as pd

from hyperjax.io._export import incidences_of, plain_weights, require_host
from hyperjax.io._records import Listing, Records, Row
from hyperjax.io.convert._shared import library, require, table_rows
from hyperjax.networks import Hypergraph, objects

_ATTRIBUTES = "misc_properties"
_UNNAMED = object()


def to_hypernetx(h: Hypergraph) -> Any:
    """A `hypernetx.Hypergraph` with the same names, weights and attributes.

    HyperNetX leaves out isolated nodes and empty edges, and of the metadata it keeps the "name".

    >>> import pytest
    >>> _ = pytest.importorskip("hypernetx")
    >>> import hyperjax as hj
    >>> to_hypernetx(hj.sunflower(3)).shape
    (7, 3)
    """
    require_host(h)
    hnx = library("hypernetx")
    members, owners = incidences_of(h)
    nodes, edges, rows = h.node_names[members], h.edge_names[owners], h.incidence_attributes
    if len(nodes) and all(isinstance(name, tuple) for name in (*nodes, *edges)):
        raise TypeError("HyperNetX cannot take tuples as the names of both the nodes and the edges")
    cells = {"edge": objects(edges), "node": objects(nodes), "weight": 1}
    cells[_ATTRIBUTES] = objects([rows.get(pair, {}) for pair in zip(nodes, edges, strict=True)])
    tables = {f"{kind}_properties": _table(h, kind) for kind in ("node", "edge")}
    titles = dict.fromkeys(["misc_cell_properties_col", "misc_properties_col"], _ATTRIBUTES)
    return hnx.Hypergraph(pd.DataFrame(cells), name=h.metadata.get("name"), **titles, **tables)


def _table(h: Hypergraph, kind: str) -> pd.DataFrame:
    rows, weights = getattr(h, f"{kind}_attributes"), plain_weights(getattr(h, f"{kind}_weights"))
    columns = {kind: objects(rows), "weight": weights, _ATTRIBUTES: objects(rows.values())}
    return pd.DataFrame(columns)


def from_hypernetx(
    hypergraph: Any,
    *,
    directed: bool | None = None,
    incidence_weights: bool | None = None,
    weighted: bool = True,
) -> Hypergraph:
    """From a `hypernetx.Hypergraph`, with its names, weights and properties.

    The keywords are as in `read_hypergraph`, and apply to the cells' "direction" and "weight".

    >>> import pytest
    >>> hnx = pytest.importorskip("hypernetx")
    >>> from_hypernetx(hnx.Hypergraph([["a", "b"]])).members(0)
    ('a', 'b')
    """
    require(hypergraph, library("hypernetx").Hypergraph, "a hypergraph of HyperNetX's")
    cells, weights = _properties(hypergraph.incidences)
    directions = [row.pop("direction", None) for row in cells.values()]
    nodes, edges = _properties(hypergraph.nodes), _properties(hypergraph.edges)
    listings = Listing("node", *nodes), Listing("edge", *edges)
    records = Records([node for _, node in cells], [edge for edge, _ in cells], *listings)
    records.metadata = {} if hypergraph.name is None else {"name": hypergraph.name}
    records.rows = {k: row for k, row in enumerate(cells.values()) if row}
    records.directions, records.weights = directions, [weights.get(cell, 1) for cell in cells]
    return records.build(directed, incidence_weights, weighted)


def _properties(view: Any) -> tuple[dict[Any, Row], dict[Any, Any]]:
    """The attributes of everything in a view, and the weights that are not 1.

    The view's own `to_dataframe` has the order of a set, which differs from run to run.
    """
    table, store, present = view.user_defined_properties, view.property_store, view.items
    # On pandas 3, HyperNetX puts properties that it was given as dicts in a column without a name.
    table = table.rename(columns=lambda title: _UNNAMED if pd.isna(title) else title)
    default = store.default_properties["weight"]
    rows: dict[Any, Row] = {}
    weights = {}
    for name, row in zip(table.index, table_rows(table), strict=True):
        if name in present:
            weights[name] = row.pop("weight", default)
            rows[name] = row.pop(_UNNAMED, {}) | row.pop(_ATTRIBUTES, {}) | row
            rows[name].pop("_level", None)  # HyperNetX leaves it on whatever is looked up
    for name in view:
        if name not in rows:
            rows[name], weights[name] = {}, default
    return rows, {name: weight for name, weight in weights.items() if weight != 1}
