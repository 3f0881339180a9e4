"""The multiplex that users hold."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import jax
import numpy as np
import scipy.sparse as sp
from jaxtyping import Array, Bool, Float

from hyperjax._kernels import (
    LAYERS,
    SOURCES,
    TARGETS,
    Axes,
    Tensor,
    check_count,
    in_largest,
    link_matrix,
    link_sum,
    reach_on_host,
)
from hyperjax._utilities import default_float, on_host, refuse_tracers, trim
from hyperjax.networks._multiplex._padded import Graph, PaddedMultiplex, Structure, layered
from hyperjax.networks._multiplex._triples import align_tables, matrix_entries, split_triples
from hyperjax.networks._names import Names, distinct_names, encode_in_order
from hyperjax.networks._network import Network
from hyperjax.networks._padding import Counts
from hyperjax.networks._weights import GivenWeights, as_weights, check_weights


@jax.tree_util.register_dataclass
@dataclass(frozen=True, eq=False, repr=False)
class Multiplex(Network):
    """Layers of weighted links on one set of named nodes. It is immutable, and a pytree.

    Build one with `from_edges` or `from_matrices`. Arrays follow `node_names` and `layer_names`,
    and links are numbered from 0 as they were given. A link counts as its own weight times its
    layer's. A repeated link counts each time, and a link of weight 0 is absent.

    >>> import hyperjax as hj
    >>> m = hj.Multiplex.from_edges([("a", "b", "rail"), ("b", "c", "air")], weights=[1, 2])
    >>> m
    Multiplex(3 nodes, 2 layers, 2 undirected links)
    >>> m.degrees.tolist(), m.layer_names
    ([1.0, 3.0, 2.0], Names(['rail', 'air']))
    """

    links: Structure
    edge_weights: Float[Array, " edges"]
    layer_weights: Float[Array, " layers"]
    node_names: Names = field(metadata={"static": True})
    edge_names: Names = field(metadata={"static": True})
    layer_names: Names = field(metadata={"static": True})
    _counts: Counts | None = None

    @classmethod
    def from_edges(
        cls,
        edges: Iterable[Iterable[Hashable]],
        weights: GivenWeights = None,
        nodes: Iterable[Hashable] | None = None,
        directed: bool = False,
        *,
        layers: Iterable[Hashable] | None = None,
    ) -> "Multiplex":
        """Build from links.

        Args:
            edges: (source, target, layer) triples, or an array or a table with those columns.
            weights: One for each link. The default is 1.
            nodes: All the node names, in the order that arrays should follow, isolated nodes
                included. By default integers are sorted, and other names come as they appear.
            directed: If false, each link counts in both directions, so list it once.
            layers: Like `nodes`, for the layers.
        """
        ends, layer_column = split_triples(edges)
        node_names, codes = encode_in_order(ends, nodes, "node")
        layer_names, layer_codes = encode_in_order(layer_column, layers, "layer")
        columns = codes[::2], codes[1::2], layer_codes
        return cls._from_codes(*columns, node_names, layer_names, weights, directed)

    @classmethod
    def from_matrices(
        cls,
        matrices: Iterable[Any] | Mapping[Any, Any],
        nodes: Iterable[Hashable] | None = None,
        directed: bool = False,
    ) -> "Multiplex":
        """Build from one adjacency matrix for each layer, dense or sparse.

        As in NetworkX and SciPy, entry [i, j] is the weight of the link from i to j.

        Args:
            matrices: A sequence, or a mapping from layer names. They must be symmetric unless
                `directed` is true.
            nodes: The names of the rows. By default they are numbered from 0. DataFrames are
                matched by their labels, which then name the nodes.

        >>> import hyperjax as hj
        >>> hj.Multiplex.from_matrices({"rail": [[0, 2], [0, 0]]}, ["a", "b"], True).edge_list()
        [('a', 'b', 'rail')]
        """
        named = dict(matrices if isinstance(matrices, Mapping) else enumerate(matrices))
        named, nodes = align_tables(named, nodes)
        (sources, targets, layers, weights), count = matrix_entries(named, directed)
        node_names = distinct_names(range(count) if nodes is None else nodes, "node")
        if len(node_names) != count:
            raise ValueError(f"`nodes` has {len(node_names):,} names, for {count:,} rows")
        layer_names = distinct_names(named, "layer")
        return cls._from_codes(sources, targets, layers, node_names, layer_names, weights, directed)

    @classmethod
    def _from_codes(
        cls,
        sources: np.ndarray,
        targets: np.ndarray,
        layers: np.ndarray,
        node_names: Names,
        layer_names: Names,
        weights: Any,
        directed: bool,
    ) -> "Multiplex":
        if len(sources) == 0:
            raise ValueError("there are no links: a multiplex needs at least one")
        check_count(len(sources), "links", each=2)
        edge_names = Names(np.arange(len(sources)))
        weights = as_weights(weights, edge_names, "edge")
        layer_weights = as_weights(None, layer_names, "layer")
        columns = [np.ascontiguousarray(each, np.int32) for each in (targets, sources, layers)]
        links = Structure.of(columns, len(node_names), len(layer_names), directed)
        return cls(links, weights, layer_weights, node_names, edge_names, layer_names)

    @property
    def num_layers(self) -> int:
        return len(self.layer_names)

    @property
    def layer_mask(self) -> Bool[Array, " layers"]:
        """False for the layers that are only the padding of a stack."""
        return self._mask("layers")

    @property
    def directed(self) -> bool:
        return self.links.axes[SOURCES] is not None

    @property
    def degrees(self) -> Float[Array, " nodes"]:
        """The total weight of the links that each node receives, over all the layers."""
        self._refuse_batch()
        return trim(_received(self.links.axes, self._weighted().weights.values), self.num_nodes)

    def edge_list(self) -> list[tuple[Any, Any, Any]]:
        """The names (source, target, layer) of each link, in the order of `edge_weights`."""
        targets, sources, layers = self._columns
        names = self.node_names[sources], self.node_names[targets], self.layer_names[layers]
        return list(zip(*names, strict=True))

    def adjacency_matrix(self, layer: Hashable) -> sp.csr_array:
        """One layer as `from_matrices` takes it, from row to column, without the layer's weight."""
        refuse_tracers(self)
        kept = self._columns[LAYERS] == self.layer_names.position(layer, "layer")
        targets, sources = (end[kept] for end in self._columns[:LAYERS])
        weights = np.asarray(self.edge_weights)[kept]
        return link_matrix(sources, targets, weights, self.num_nodes, self.directed)

    def with_weights(self, edges: GivenWeights = None, layers: GivenWeights = None) -> "Multiplex":
        """The same multiplex with other weights. This works under `jit`, `grad` and `vmap`.

        Each argument is an array with every weight, or a mapping with the ones to change.
        """
        return self._with_weights(edge=edges, layer=layers)

    def largest_component(self) -> "Multiplex":
        """The component with the most nodes, or the first of those, with every layer.

        Links join nodes whatever their direction or layer, but weight 0 joins nothing.
        """
        refuse_tracers(self)
        targets, sources, layers = self._columns
        reach = reach_on_host(self._weighted().arcs, self.num_nodes, directed=False)
        inside = in_largest(np.asarray(reach.components), np.flatnonzero(reach.cyclic))
        kept, positions = inside[sources] & inside[targets], np.cumsum(inside) - 1
        columns = positions[sources[kept]], positions[targets[kept]], layers[kept]
        names, weights = self.node_names[inside], np.asarray(self.edge_weights)[kept]
        part = self._from_codes(*columns, names, self.layer_names, weights, self.directed)
        return part.with_weights(layers=self.layer_weights)

    def __repr__(self) -> str:
        kind = "directed" if self.directed else "undirected"
        return self._named(
            f"{self.num_nodes:,} nodes, {self.num_layers:,} layers, {self.num_edges:,} {kind} links"
        )

    @property
    def _columns(self) -> list[np.ndarray]:
        """Each link's target, source and layer, on the host."""
        self._refuse_stack()
        columns = self.links.targets, self.links.sources, self.links.layers
        refuse_tracers(columns)
        return self._of_structure(
            "columns", lambda: [on_host(c)[: self.num_edges] for c in columns]
        )

    def _weighted(self) -> PaddedMultiplex:
        """The form that the methods compute on."""
        return self._of_weights("view", lambda: layered(self))

    def _graph(self, kind: str, axes: Axes) -> Graph:
        """The weights, laid out for one `kind` of sum."""
        return self._of_weights(kind, lambda: Graph.of(axes, self._weighted().weights))

    def _check_cycles(self) -> None:
        if not np.any(np.asarray(self._weighted().reach.cyclic)):
            raise ValueError(
                "the directed links of weight above 0 form no cycle, so there are no scores: a "
                "node's score comes from the nodes that link to it, and every chain of those ends "
                "at one that receives nothing. Use hj.centrality.multirank, or directed=False."
            )

    def _check_weights(self) -> None:
        """Raise the reason why a solve found them invalid, if there is one."""
        check_weights(self.edge_weights, self.edge_names, "edge")
        check_weights(self.layer_weights, self.layer_names, "layer")
        smallest, largest = np.asarray(self._weighted().weights.extent)
        if largest == 0:
            raise ValueError("every link, or its layer, has weight 0, so nothing can score")
        if np.isnan(largest):
            raise ValueError(
                f"a link's weight times its layer's overflows {default_float()}: scale them down"
            )
        if smallest / largest < np.finfo(largest.dtype).tiny:
            raise ValueError(
                f"the weights run from {smallest:.0e} to {largest:.0e}, a wider range than "
                f"{default_float()} holds: enable x64 before you build, or set the least to 0"
            )


@jax.jit
def _received(axes: Axes, weights: Array) -> Array:
    return link_sum(Tensor.of(axes, weights), (None, None, None), TARGETS)
