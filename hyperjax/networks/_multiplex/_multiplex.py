"""The multiplex that users hold."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import jax
import numpy as np
from jaxtyping import Array, Bool, Float
lazy import pandas as pd
lazy import scipy.sparse as sp

from hyperjax._kernels import (
    LAYERS,
    SOURCES,
    TARGETS,
    Arcs,
    NeighbourTable,
    Range,
    Weights,
    check_count,
    devices_of,
    in_largest,
    link_matrix,
    link_sum,
    reach_if_changed,
    reach_on_host,
    to_host,
)
from hyperjax._utilities import (
    concrete,
    default_float,
    is_traced,
    on_host,
    pad,
    refuse_tracers,
    to_device,
    trim,
)
from hyperjax.networks._attributes._attributed import NodeAttributed
from hyperjax.networks._attributes._attributes import NO_ATTRIBUTES, Attributes, as_columns
from hyperjax.networks._multiplex._padded import (
    Between,
    PaddedMultiplex,
    Structure,
    WeightedLinks,
    traced_weight_products,
    weight_products,
)
from hyperjax.networks._multiplex._triples import align_tables, matrix_entries, split_triples
from hyperjax.networks._names import Names, distinct_names, encode_in_order
from hyperjax.networks._padding import Counts
from hyperjax.networks._weights import GivenWeights, as_weights, check_length, check_weights


@jax.tree_util.register_dataclass
@dataclass(frozen=True, eq=False, repr=False)
class Multiplex(NodeAttributed):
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
    _attributes: Attributes = field(default=NO_ATTRIBUTES, metadata={"static": True})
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
    ) -> Multiplex:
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
    ) -> Multiplex:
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
    ) -> Multiplex:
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
        return trim(_received(self.links, self._weighted(self._is_plain()).weights), self.num_nodes)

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

    def with_weights(self, edges: GivenWeights = None, layers: GivenWeights = None) -> Multiplex:
        """The same multiplex with other weights. This works under `jit`, `grad` and `vmap`.

        Each argument is an array with every weight, or a mapping with the ones to change.
        """
        return self._with_weights(edge=edges, layer=layers)

    def with_attributes(self, nodes: Mapping[Any, Any] | pd.DataFrame | pd.Series) -> Multiplex:
        """The same multiplex with these attributes added to its nodes'. They change no result.

        `nodes` takes the forms that it takes in `Hypergraph.with_attributes`.

        >>> import hyperjax as hj
        >>> m = hj.Multiplex.from_edges([("a", "b", "rail")]).with_attributes({"zone": [1, 3]})
        >>> m.node_attributes["b"]
        {'zone': 3}
        """
        new = Attributes(as_columns(nodes, self.node_names, "node"))
        return self._carrying(self._attributes.updated(new))

    def largest_component(self) -> Multiplex:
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
        attributes = self._attributes.selected(inside, kept)
        return part.with_weights(layers=self.layer_weights)._carrying(attributes)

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

    @property
    def _structure(self) -> Structure:
        return self.links

    @property
    def _table(self) -> NeighbourTable:
        return self.links.axes[TARGETS].side  # type: ignore[union-attr]

    @property
    def _step_work(self) -> int:
        return 2 * self._table.places + 30 * self._table.capacity + 4 * self.links.copies.capacity

    def _edge_counts(self) -> Array:
        return self.links.link_counts

    def _view(self, on_host: bool = False, between: Between = "nodes in layers") -> PaddedMultiplex:
        """Return the form that the methods compute on: the compiled one, or the host's."""

        def build() -> PaddedMultiplex:
            weights, _, reach = self._weighted(on_host)
            return PaddedMultiplex(self.links.tensor(between, weights), weights.range, reach)

        return self._of_weights(f"{between}, {on_host}", build)

    def _weighted(self, on_host: bool = False) -> WeightedLinks:
        links = self._of_weights("links", self._weigh)
        return to_host(links) if on_host else links

    def _weigh(self) -> WeightedLinks:
        """Pad the links' full weights, and find their reach: on the host, if they are concrete."""
        self._refuse_batch()
        check_length(self.edge_weights, self.edge_names, "edge")  # `tree.map` may have changed it
        check_length(self.layer_weights, self.layer_names, "layer")
        links = self.links
        capacity, devices = len(links.layers), devices_of(links.axes)
        sharding = devices.cut_along(0) if devices else None
        if is_traced(self) or self._counts:
            edges = pad(self._own(self.edge_weights, "edges"), capacity, None, sharding)
            weights = Weights.of(traced_weight_products(links, edges, self.layer_weights), capacity)
        else:
            layers = np.asarray(self.layer_weights)[self._columns[LAYERS]]
            weights = Weights.of(weight_products(self.edge_weights, layers), capacity, sharding)
        known = concrete(weights.values)
        present: Any = (weights.values if known is None else known) > 0
        placed = present if known is None else to_device(present, sharding)
        arcs = Arcs(links.sources, links.targets, placed)
        count = self.num_edges if self._counts is None else self._counts.edges
        reach = reach_if_changed(links.reach, present.sum() < count, arcs, self.directed)
        return WeightedLinks(weights, arcs, reach)

    def _check_cycles(self) -> None:
        if not np.any(np.asarray(self._weighted().reach.cyclic)):
            raise ValueError(
                "the directed links of weight above 0 form no cycle, so there are no scores: a "
                "node's score comes from the nodes that link to it, and every chain of those ends "
                "at one that receives nothing. Use hj.centrality.multirank, or directed=False."
            )

    def _check_weights(self) -> None:
        """Raise the reason why a solve found the weights invalid, if there is one."""
        check_weights(self.edge_weights, self.edge_names, "edge")
        check_weights(self.layer_weights, self.layer_names, "layer")
        smallest, largest = np.asarray(self._weighted().weights.range)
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


def _received(links: Structure, weights: Weights) -> Array:
    """Sum the weights as they are. Relative to the largest, whole numbers would be rounded."""
    one = weights.values.dtype.type(1)
    tensor = links.tensor("nodes", weights._replace(range=Range(one, one)))
    return link_sum(tensor, (None, None), TARGETS).astype(default_float())
