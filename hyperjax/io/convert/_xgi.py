"""XGI."""

from typing import Any

from hyperjax.io._export import members_of, require_host, rows_of
from hyperjax.io._records import Listing, Records, columns_of, directed_columns_of
from hyperjax.io.convert._shared import library, require
from hyperjax.networks import Hypergraph, as_row


def to_xgi(h: Hypergraph) -> Any:
    """An `xgi.Hypergraph` with the same names, order, attributes and metadata.

    Unless they are all 1, the weights become the attributes "weight" of the edges and "node_weight"
    of the nodes. XGI has no place for the attributes of incidences.

    >>> import pytest
    >>> _ = pytest.importorskip("xgi")
    >>> import hyperjax as hj
    >>> to_xgi(hj.Hypergraph.from_edges([[1, 2, 3]], weights=[0.5])).edges[0]
    {'weight': 0.5}
    """
    require_host(h)
    result = library("xgi").Hypergraph()
    result.add_nodes_from(rows_of(h, "node").items())
    result.add_edges_from(dict(zip(h.edge_names, members_of(h), strict=True)))
    result.set_edge_attributes(rows_of(h, "edge"))
    for key, value in h.metadata.items():
        result[key] = value
    return result


def from_xgi(hypergraph: Any, *, directed: bool | None = None, weighted: bool = True) -> Hypergraph:
    """From XGI's `Hypergraph`, `SimplicialComplex` or `DiHypergraph`, in the same order.

    The attributes "weight" of the edges and "node_weight" of the nodes become the weights.
    `directed` and `weighted` are as in `read_hypergraph`.

    >>> import pytest
    >>> xgi = pytest.importorskip("xgi")
    >>> from_xgi(xgi.Hypergraph([[1, 2, 3], [3, 4]]))
    Hypergraph(4 nodes, 2 edges)
    """
    xgi = library("xgi")
    require(hypergraph, xgi.Hypergraph | xgi.DiHypergraph, "a hypergraph of XGI's")
    nodes, edges, directions = hypergraph.nodes, hypergraph.edges, None
    if isinstance(hypergraph, xgi.DiHypergraph):
        members, owners, directions = directed_columns_of(edges.dimembers(dtype=dict))
    else:
        members, owners = columns_of(edges.members(dtype=dict))
    rows = nodes.attrs.asdict(), edges.attrs.asdict()
    listings = Listing.copied("node", rows[0]), Listing.copied("edge", rows[1])
    metadata = as_row(hypergraph._net_attr)  # XGI has no public way to list these
    records = Records(members, owners, *listings, metadata, directions=directions)
    return records.build(directed, weighted=weighted)
