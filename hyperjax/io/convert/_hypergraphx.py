"""HypergraphX, which knows an edge by its sorted members, and not by a name."""

from typing import Any

from hyperjax.io._export import members_of, plain_weights, require_host, rows_of
from hyperjax.io._formats._json._hypergraphx import multiplex_of, records_of
from hyperjax.io._records import Listing, Records, brief, columns_of
from hyperjax.io.convert._shared import library, link_weights, require
from hyperjax.networks import Hypergraph, Multiplex, as_row


def to_hypergraphx(network: Hypergraph | Multiplex) -> Any:
    """A `hypergraphx.Hypergraph`; or, of an undirected multiplex, a `MultiplexHypergraph`.

    Edges lose their names, and HypergraphX merges repeated ones and adds up their weights. Node
    weights become the attribute "node_weight", unless they are all 1.

    >>> import pytest
    >>> _ = pytest.importorskip("hypergraphx")
    >>> import hyperjax as hj
    >>> to_hypergraphx(hj.Hypergraph.from_edges([[1, 2], [2, 1]])).get_weights(asdict=True)
    {(1, 2): 2.0}
    """
    hgx = library("hypergraphx")
    if isinstance(network, Multiplex):
        return _to_multiplex(network, hgx)
    require_host(h := network)
    result = hgx.Hypergraph(weighted=True, node_metadata=rows_of(h, "node"))
    result.get_hypergraph_metadata().update(h.metadata)
    edges = dict(zip(h.edge_names, map(_sorted, members_of(h)), strict=True))
    weights = plain_weights(h.edge_weights).tolist()
    result.add_edges(edges.values(), weights, h.edge_attributes.values())
    for (node, edge), row in h.incidence_attributes.items():
        result.set_incidence_metadata(edges[edge], node, row)
    return result


def _to_multiplex(m: Multiplex, hgx: Any) -> Any:
    if m.directed:
        raise ValueError("HypergraphX has no directed multiplex: use to_networkx or to_pandas")
    result = hgx.MultiplexHypergraph(node_metadata=dict(m.node_attributes))
    for (*ends, layer), weight in zip(m.edge_list(), link_weights(m).tolist(), strict=True):
        result.add_edge(_sorted(list(set(ends))), layer, weight=weight)
    return result


def _sorted(members: list[Any]) -> tuple[Any, ...]:
    try:
        return tuple(sorted(members))
    except TypeError as error:
        raise TypeError(f"HypergraphX needs names of one type, not {brief(members)}") from error


def from_hypergraphx(
    hypergraph: Any, *, directed: bool | None = None, weighted: bool = True
) -> Hypergraph | Multiplex:
    """From any of HypergraphX's hypergraphs. Edges are numbered from 0, in its order.

    A `MultiplexHypergraph` gives a `Multiplex`. The edges of a `TemporalHypergraph` get the
    attribute "time". `directed` and `weighted` are as in `read_hypergraph`.

    >>> import pytest
    >>> hgx = pytest.importorskip("hypergraphx")
    >>> from_hypergraphx(hgx.Hypergraph([(1, 2, 3), (3, 4)], weights=[2, 5])).degrees.tolist()
    [2.0, 2.0, 7.0, 5.0]
    """
    hgx = library("hypergraphx")
    kinds = hgx.Hypergraph | hgx.DirectedHypergraph | hgx.TemporalHypergraph
    require(hypergraph, kinds | hgx.MultiplexHypergraph, "a hypergraph of HypergraphX's")
    nodes = Listing.copied("node", hypergraph.get_nodes(metadata=True))
    if isinstance(hypergraph, hgx.MultiplexHypergraph):
        keys, weigh = list(enumerate(hypergraph.get_edges())), hypergraph.get_weight
        rows = {k: {"layer": layer, "weight": weigh(ends, layer)} for k, (layer, ends) in keys}
        columns = columns_of({k: ends for k, (_, ends) in keys})
        return multiplex_of(Records(*columns, nodes, Listing("edge", rows)))
    keyed, weights = hypergraph.get_edges(metadata=True), hypergraph.get_weights(asdict=True)
    edges = dict(enumerate(keyed))
    listing = Listing.copied("edge", dict(enumerate(keyed.values())))
    if hypergraph.is_weighted():
        listing.weights = {k: weights[key] for k, key in edges.items()}
    for row in getattr(hypergraph, "_empty_edges", {}).values():  # it has no way to list these
        listing.rows[len(listing.rows)] = as_row(row)
    if isinstance(hypergraph, hgx.TemporalHypergraph):
        for k, key in edges.items():
            listing.rows[k]["time"], edges[k] = key
    is_directed = isinstance(hypergraph, hgx.DirectedHypergraph)
    metadata = as_row(hypergraph.get_hypergraph_metadata())
    records = records_of(edges, is_directed, (nodes, listing), metadata)
    cells, keys = hypergraph.get_all_incidences_metadata(), list(keyed)
    pairs = enumerate(zip(map(keys.__getitem__, records.owners), records.members, strict=True))
    records.rows = {k: as_row(cells[pair]) for k, pair in pairs if cells and pair in cells}
    return records.build(directed, weighted=weighted)
