"""Many networks as one pytree, for `vmap`."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import jax
import numpy as np
lazy import scipy.sparse as sp

from hyperjax._kernels import in_common_shapes
from hyperjax._utilities import array_module, default_float, placed, refuse_tracers
from hyperjax.networks._hypergraph._hypergraph import Hypergraph
from hyperjax.networks._hypergraph._incidences import Incidences
from hyperjax.networks._multiplex._multiplex import Multiplex
from hyperjax.networks._multiplex._padded import Structure
from hyperjax.networks._padding import Counts, common_names


def stack[N: (Hypergraph, Multiplex)](networks: Iterable[N]) -> N:
    """Hypergraphs, or multiplexes, as one pytree with a first axis for `jax.vmap`.

    Each is padded to the most nodes, edges and layers that any has. The padding changes no result:
    it scores exactly 0, its weights are ignored, and their gradients are 0. `unstack` leads back to
    each network's own result and names. Attributes are left out.

    >>> import hyperjax as hj, jax
    >>> hs = [hj.Hypergraph.from_edges([["a", "b"]]), hj.Hypergraph.from_edges([[1, 2, 3, 4]])]
    >>> results = jax.vmap(hj.centrality.node_edge)(hj.stack(hs))
    >>> results.nodes.round(2).tolist()
    [[0.5, 0.5, 0.0, 0.0], [0.25, 0.25, 0.25, 0.25]]
    >>> hj.unstack(results, hs)[0].top(5).index.tolist()
    ['a', 'b']
    """
    members: list[Any] = _checked(networks)
    nodes, edges = (
        common_names([getattr(each, names) for each in members])
        for names in ("node_names", "edge_names")
    )

    def weights(field: str, length: int) -> Any:
        rows = [getattr(each, field) for each in members]
        xp = array_module(rows)
        rows = [xp.pad(xp.asarray(row, default_float()), (0, length - len(row))) for row in rows]
        return placed(xp.stack(rows))

    fields = {"node_names": nodes, "edge_names": edges}
    builders: list[Any]
    if isinstance(members[0], Hypergraph):
        builders = [partial(_incidences, h, len(nodes), len(edges)) for h in members]
        counts = [(h.num_nodes, h.num_edges, 0) for h in members]
        fields["node_weights"] = weights("node_weights", len(nodes))
    else:
        fields["layer_names"] = layers = common_names([m.layer_names for m in members])
        builders = [partial(_links, m, len(nodes), len(edges), len(layers)) for m in members]
        counts = [(m.num_nodes, m.num_edges, m.num_layers) for m in members]
        fields["layer_weights"] = weights("layer_weights", len(layers))
    structure = jax.tree.map(lambda *rows: placed(np.stack(rows)), *in_common_shapes(builders))
    own = Counts(*map(placed, np.array(counts, np.int32).T))
    edge_weights = weights("edge_weights", len(edges))
    return type(members[0])(structure, edge_weights, **fields, _counts=own)


def unstack[N: (Hypergraph, Multiplex)](results: Any, networks: Iterable[N]) -> list[Any]:
    """One result for each network, from what `vmap` gave for `stack(networks)`.

    `results` is any pytree. Each `Centrality` in it loses its padding and gets its network's names,
    and other arrays are only split along their first axis.

    >>> import hyperjax as hj, jax
    >>> hs = [hj.sunflower(2), hj.sunflower(4)]
    >>> results = jax.vmap(hj.centrality.node_edge)(hj.stack(hs))
    >>> [len(result.nodes) for result in hj.unstack(results, hs)]
    [5, 9]
    """
    members = _checked(networks)
    refuse_tracers(results)
    if isinstance(results, Hypergraph | Multiplex):
        raise TypeError("unstack takes the results for a stack, and not the stack itself")
    rows = jax.tree.map(np.asarray, results)
    if odd := [row.shape for row in jax.tree.leaves(rows) if row.shape[:1] != (len(members),)]:
        raise ValueError(
            f"expected results with a row for each of the {len(members):,} networks, as vmap gives "
            f"for their stack, but got an array of shape {odd[0]}"
        )

    def has_names(part: Any) -> bool:
        return hasattr(part, "_of_member")

    def one(position: int, network: Any) -> Any:
        own = jax.tree.map(lambda row: placed(np.asarray(row[position])), rows)
        return jax.tree.map(
            lambda part: part._of_member(network) if has_names(part) else part,
            own,
            is_leaf=has_names,
        )

    return [one(*each) for each in enumerate(members)]


def _checked(networks: Any) -> list[Any]:
    if not np.iterable(networks):
        raise TypeError(f"expected a list of networks, but got {type(networks).__name__}")
    members = list(networks)
    if not members:
        raise ValueError("there are no networks: a stack needs at least one")
    kind = Multiplex if isinstance(members[0], Multiplex) else Hypergraph
    for position, each in enumerate(members):
        if not isinstance(each, kind):
            raise TypeError(
                "a stack holds only hypergraphs or only multiplexes, but the one at position "
                f"{position} is a {type(each).__name__}"
            )
        each._refuse_stack()
        kind._require(each)
    if len({getattr(each, "directed", False) for each in members}) > 1:
        raise ValueError("some multiplexes are directed and some are not: stack each kind apart")
    return members


def _incidences(h: Hypergraph, num_nodes: int, num_edges: int) -> Incidences:
    """Return the hypergraph's structure, padded with isolated nodes and empty edges."""
    own = h._matrix
    starts = np.pad(own.indptr, (0, num_edges - h.num_edges), "edge")
    matrix = sp.csc_array((own.data, own.indices, starts), shape=(num_nodes, num_edges))
    return Incidences.from_matrix(matrix)


def _links(m: Multiplex, num_nodes: int, num_links: int, num_layers: int) -> Structure:
    """Pad the structure with copies of real links, at weight 0, which join nothing new."""
    columns = [np.resize(column, num_links) for column in m._columns]
    return Structure.of(columns, num_nodes, num_layers, m.directed)
