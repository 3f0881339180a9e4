"""NetworkX: a hypergraph is a bipartite graph, and a multiplex is a graph for each layer."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

from hyperjax.io._export import incidences_of, require_host, rows_of
from hyperjax.io._records import Listing, Records, Row, brief
from hyperjax.io.convert._shared import library, link_weights, require
from hyperjax.networks import Hypergraph, Multiplex, as_row

_SIDES = "node", "edge"  # by the attribute "bipartite"


def to_networkx(network: Hypergraph | Multiplex, *, multigraph: bool = False) -> Any:
    """A hypergraph's bipartite graph, or a dict with a graph for each layer of a multiplex.

    The bipartite graph's vertices are ("node", name), with `bipartite=0`, and ("edge", name), with
    `bipartite=1`. Unless they are all 1, the weights become the vertices' attributes "node_weight"
    and "weight". In a layer's graph, a link's "weight" is the total of its copies, times the
    layer's weight.

    Args:
        multigraph: For a multiplex, give one multigraph whose links have the attribute "layer".

    >>> import hyperjax as hj
    >>> list(to_networkx(hj.Hypergraph.from_edges([["a", "b"]])).edges)
    [(('node', 'a'), ('edge', 0)), (('node', 'b'), ('edge', 0))]
    """
    nx = library("networkx")
    if isinstance(network, Multiplex):
        return _to_graphs(network, nx, multigraph)
    require_host(h := network)
    graph, rows = nx.Graph(), h.incidence_attributes
    graph.graph.update(h.metadata)
    for side, kind in enumerate(_SIDES):
        if "bipartite" in getattr(h, f"{kind}_attributes").columns:
            raise ValueError(f"NetworkX needs the {kind} attribute 'bipartite' for itself")
        named = rows_of(h, kind).items()
        graph.add_nodes_from(((kind, name), row | {"bipartite": side}) for name, row in named)
    members, owners = incidences_of(h)
    for node, edge in zip(h.node_names[members], h.edge_names[owners], strict=True):
        graph.add_edges_from([(("node", node), ("edge", edge), rows.get((node, edge), {}))])
    return graph


def _to_graphs(m: Multiplex, nx: Any, multigraph: bool) -> Any:
    whole = (nx.MultiDiGraph if m.directed else nx.MultiGraph)(layers=list(m.layer_names))
    graphs = {layer: nx.DiGraph() if m.directed else nx.Graph() for layer in m.layer_names}
    for graph in [whole] if multigraph else graphs.values():
        graph.add_nodes_from(m.node_attributes.items())
    for (*ends, layer), weight in zip(m.edge_list(), link_weights(m).tolist(), strict=True):
        if multigraph:
            whole.add_edge(*ends, layer=layer, weight=weight)
        else:
            before = graphs[layer].get_edge_data(*ends, {"weight": 0})["weight"]
            graphs[layer].add_edge(*ends, weight=before + weight)
    return whole if multigraph else graphs


def from_networkx(
    graph: Any,
    *,
    edges: Iterable[Hashable] | None = None,
    directed: bool | None = None,
    incidence_weights: bool | None = None,
    weighted: bool = True,
) -> Hypergraph | Multiplex:
    """A `Hypergraph` from a bipartite graph, or a `Multiplex` from layers.

    Args:
        graph: A graph whose vertices have `bipartite=0` for nodes and 1 for edges; a mapping from
            layer names to graphs, or a list of graphs; or a graph whose links have a "layer".
        edges: The vertices that stand for edges, in place of the attribute `bipartite`.
        directed, incidence_weights, weighted: As in `read_hypergraph`.

    >>> import networkx as nx
    >>> from_networkx({"rail": nx.path_graph(3), "air": nx.Graph([(0, 2)])})
    Multiplex(3 nodes, 2 layers, 3 undirected links)
    """
    nx = library("networkx")
    if isinstance(graph, Mapping | list | tuple):
        layers = dict(graph if isinstance(graph, Mapping) else enumerate(graph))
        for each in layers.values():
            require(each, nx.Graph, "a graph of NetworkX's for each layer")
        links = [(*link, name) for name, each in layers.items() for link in each.edges(data=True)]
        return _multiplex(list(layers.values()), links, layers, directed, weighted)
    require(graph, nx.Graph, "a graph of NetworkX's")
    if edges is None and not all("bipartite" in row for row in graph.nodes.values()):
        links = [(*ends, row, row.get("layer")) for *ends, row in graph.edges(data=True)]
        if any(link[-1] is None for link in links):
            raise ValueError(
                "the graph needs the attribute 'bipartite' on every vertex, or edges=, to be a "
                "hypergraph; or 'layer' on every link, to be a multiplex. For a plain graph use "
                "from_networkx([graph]) or hj.Hypergraph.from_edges(graph.edges())"
            )
        layers = dict.fromkeys([*graph.graph.get("layers", ()), *(link[-1] for link in links)])
        return _multiplex([graph], links, layers, directed, weighted)
    return _bipartite(graph, edges).build(directed, incidence_weights, weighted)


def _multiplex(
    graphs: list[Any], links: list[Any], layers: Any, directed: bool | None, weighted: bool
) -> Multiplex:
    ways = {graph.is_directed() for graph in graphs}
    if len(ways if directed is None else ways | {directed}) > 1:
        raise ValueError(
            "a multiplex is directed as its graphs are, and they must agree: change them with "
            "to_directed() or to_undirected()"
        )
    rows: dict[Any, Row] = {}
    for node, row in (pair for graph in graphs for pair in graph.nodes.items()):
        rows.setdefault(node, {}).update(row)
    triples = [(source, target, layer) for source, target, _, layer in links]
    weights = [link[2].get("weight", 1) for link in links] if weighted else None
    m = Multiplex.from_edges(triples, weights, list(rows), any(ways), layers=layers)
    return m.with_attributes(rows)


def _bipartite(graph: Any, edges: Iterable[Hashable] | None) -> Records:
    rows = {vertex: as_row(row) for vertex, row in graph.nodes.items()}
    sides = {vertex: row.pop("bipartite", None) for vertex, row in rows.items()}
    if edges is not None:
        sides = dict.fromkeys(rows, 0) | dict.fromkeys(edges, 1)
    for vertex, side in sides.items():
        if vertex not in rows:
            raise ValueError(f"`edges` lists {brief(vertex)}, which is not in the graph")
        if side not in (0, 1):
            raise ValueError(
                f"vertex {brief(vertex)} has bipartite={brief(side)}, which is neither 0 nor 1: "
                "list the vertices that stand for edges in edges="
            )
    tagged = all(isinstance(v, tuple) and v[:-1] == (_SIDES[int(sides[v])],) for v in sides)
    names = {vertex: vertex[1] if tagged else vertex for vertex in rows}
    listings = Listing("node"), Listing("edge")
    for vertex, row in rows.items():
        listings[int(sides[vertex])].rows[names[vertex]] = row
    members, owners, cells, directions = [], [], [], []
    for source, target, row in graph.edges(data=True):
        if sides[source] == sides[target]:
            raise ValueError(f"{brief(source)} and {brief(target)} are linked, but on one side")
        node, edge = (target, source) if sides[source] else (source, target)
        members.append(names[node])
        owners.append(names[edge])
        cells.append(as_row(row))
        directions.append("head" if sides[source] else "tail")
    weights = [row.pop("weight", 1) for row in cells]
    named, ways = {k: row for k, row in enumerate(cells) if row}, graph.is_directed() and directions
    return Records(members, owners, *listings, as_row(graph.graph), named, ways or None, weights)
