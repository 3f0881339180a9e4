"""pandas' tables."""

import re
from typing import Any, Literal

import numpy as np
lazy import pandas as pd

from hyperjax.io._export import incidences_of, plain_weights, require_host
from hyperjax.io._links import Links
from hyperjax.io._records import WEIGHT, Listing, Records, brief
from hyperjax.io._text import INCIDENCES, LINKS, Layout, check_flags
from hyperjax.io.convert._shared import link_weights, require, table_rows
from hyperjax.networks import Hypergraph, Multiplex, as_weights, distinct_names, encode_in_order

_ROLES = "node", "edge", "weight", "direction", "source", "target", "layer"


def to_pandas(
    network: Hypergraph | Multiplex, of: Literal["nodes", "edges"] | None = None
) -> pd.DataFrame:
    """A row for each incidence of a hypergraph, or for each link of a multiplex.

    A hypergraph's columns are edge and node; the edge's weight, unless all are 1; and the
    incidences' attributes. A multiplex's are source, target, layer, and the link's weight times its
    layer's.

    Args:
        of: Give the "nodes", or a hypergraph's "edges", instead: by name, with their attributes.

    >>> import hyperjax as hj
    >>> to_pandas(hj.Hypergraph.from_edges({"e": ["a", "b"]}, weights=[2]))
      edge node  weight
    0    e    a     2.0
    1    e    b     2.0
    """
    if of not in (None, "nodes", "edges" if isinstance(network, Hypergraph) else None):
        raise ValueError(f"`of` can be 'nodes' or 'edges', the latter of a hypergraph, not {of!r}")
    if isinstance(network, Multiplex):
        return network.node_attributes.to_frame() if of else _link_table(network)
    require_host(h := network)
    if of is not None:
        table = getattr(h, f"{of[:-1]}_attributes").to_frame()
        return _with_weights(table, WEIGHT[of[:-1]], getattr(h, f"{of[:-1]}_weights"))
    members, owners = incidences_of(h)
    nodes, edges = h.node_names[members], h.edge_names[owners]
    table = pd.DataFrame({"edge": np.asarray(edges), "node": np.asarray(nodes)})
    table = _with_weights(table, "weight", np.asarray(h.edge_weights)[owners])
    if rows := h.incidence_attributes:
        cells = pd.DataFrame([rows.get(pair, {}) for pair in zip(nodes, edges, strict=True)])
        # `from_pandas` would take a column of such a title for more than an attribute.
        taken = [key for key in cells if str(key).strip().lower() in _ROLES]
        taken += [key for key in cells if INCIDENCES.role(str(key)) in _ROLES[2:4]]
        table = table.join(cells.rename(columns={key: f"incidence_{key}" for key in taken}))
    return table


def _with_weights(table: pd.DataFrame, key: str, weights: Any) -> pd.DataFrame:
    if (np.asarray(weights) == 1).all():
        return table
    if key in table:
        raise ValueError(f"the weights and an attribute both need the column {key!r}")
    return table.assign(**{key: plain_weights(weights)})


def _link_table(m: Multiplex) -> pd.DataFrame:
    weights = link_weights(m)
    targets, sources, layers = m._columns
    if not m.directed:  # or two copies of a link could look like one, listed both ways
        sources, targets = np.minimum(sources, targets), np.maximum(sources, targets)
    names = m.node_names[sources], m.node_names[targets], m.layer_names[layers]
    table = pd.DataFrame(dict(zip(_ROLES[4:], map(np.asarray, names), strict=True)))
    table["weight"], table.attrs["directed"] = weights, m.directed
    return table


def from_pandas(
    table: pd.DataFrame,
    nodes: Any = None,
    edges: Any = None,
    *,
    directed: bool | None = None,
    incidence_weights: bool | None = None,
    weighted: bool = True,
) -> Hypergraph | Multiplex:
    """A `Hypergraph` from the columns edge and node, or a `Multiplex` from source, target, layer.

    A column "weight" holds the weights of the edges or links. Titles such as "Node ID" and
    "weights" count as they do in a file. A hypergraph's other columns become attributes of its
    incidences, and a multiplex's are left out.

    Args:
        nodes, edges: Names, which fix the order and may add isolated nodes or empty edges; or
            tables of attributes by name, as `to_pandas(h, of=...)` gives.
        directed, incidence_weights, weighted: As in `read_hypergraph` or `read_multiplex`.

    >>> import pandas as pd
    >>> from_pandas(pd.DataFrame({"edge": [0, 0, 1], "node": ["a", "b", "b"]})).members(0)
    ('a', 'b')
    """
    require(table, pd.DataFrame, "a DataFrame")
    check_flags(True, directed=directed, incidence_weights=incidence_weights, weighted=weighted)
    table = table.rename(columns=lambda t: r if (r := str(t).strip().lower()) in _ROLES else t)
    table = table.rename(columns=_roles(table, INCIDENCES) or _roles(table, LINKS))
    if not table.columns.is_unique:
        raise ValueError(f"the column {table.columns[table.columns.duplicated()][0]!r} is repeated")
    if {"edge", "node"} <= set(table):
        records = _records(table, _listing(nodes, "node"), _listing(edges, "edge"))
        for listing in records.nodes, records.edges:
            if listing.rows:  # it refuses a name that is not listed
                encode_in_order(table[listing.kind], listing.rows, listing.kind)
        return records.build(directed, incidence_weights, weighted)
    if not set(_ROLES[4:]) <= set(table):
        raise ValueError(
            "expected the columns edge and node, or source, target and layer, but got "
            f"{brief(list(table))}: name them with table.rename(columns=...)"
        )
    if edges is not None:
        raise ValueError("`edges` is for a hypergraph, but this table has a multiplex's links")
    directed = table.attrs.get("directed") if directed is None else directed
    if directed is None and (ways := [key for key in table if "direct" in str(key).lower()]):
        raise ValueError(f"the column {ways[0]!r} could hold directions: pass directed=")
    rows = _listing(nodes, "node").rows
    m = _multiplex(table if weighted else table[list(_ROLES[4:])], list(rows) or None, directed)
    return m.with_attributes(rows)


def _roles(table: pd.DataFrame, layout: Layout) -> dict[Any, str]:
    """The role of each title, or none if a required one lacks. A title that is a role keeps it."""
    guesses = {title: layout.role(str(title)) for title in table}
    roles = {t: r for t, r in guesses.items() if r in _ROLES and (r == t or r not in table)}
    return roles if set(layout.required) <= set(roles.values()) else {}


def _listing(given: Any, kind: str) -> Listing:
    if not hasattr(given, "columns"):
        names = () if given is None else distinct_names(given, kind)
        return Listing(kind, {name: {} for name in names})
    names = distinct_names(given.get(kind, given.index), kind)
    return Listing(kind, dict(zip(names, table_rows(given, [kind]), strict=True)))


def _records(table: pd.DataFrame, nodes: Listing, edges: Listing) -> Records:
    records = Records(table["node"].array, table["edge"].array, nodes, edges)
    if not set(table) <= set(_ROLES[:4]):
        records.rows = {k: row for k, row in enumerate(table_rows(table, _ROLES[:4])) if row}
    if "direction" in table:
        records.directions = [row.get("direction") for row in table_rows(table[["direction"]])]
    if "weight" in table:
        pairs = table[["edge", "weight"]].drop_duplicates()
        if pairs["edge"].is_unique:
            edges.weights = dict(zip(pairs["edge"].tolist(), pairs["weight"].tolist(), strict=True))
        else:
            records.weights = table["weight"].to_numpy(object, na_value=np.nan).tolist()
    return records


def _multiplex(table: pd.DataFrame, nodes: Any, directed: bool | None) -> Multiplex:
    # A common type for the two could be a float, which rounds large ids.
    dtype = None if table["source"].dtype == table["target"].dtype else object
    ends = table[["source", "target"]].to_numpy(dtype).ravel()
    node_names, codes = encode_in_order(ends, nodes, "node")
    layers = encode_in_order(table["layer"], None, "layer")
    weights = table["weight"].to_numpy() if "weight" in table else np.ones(len(table))
    as_weights(weights, distinct_names(range(len(table)), "link"), "link")
    try:
        return Links(node_names, codes.reshape(-1, 2), *layers, weights, int).build(directed)
    except ValueError as error:
        raise ValueError(re.sub(r"\bline\b", "row", str(error))) from None
