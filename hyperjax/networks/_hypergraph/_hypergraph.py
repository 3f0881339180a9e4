"""The hypergraph that users hold."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Float, Int
lazy import scipy.sparse as sp

from hyperjax._kernels import (
    HostTable,
    NeighbourTable,
    Weights,
    host_components,
    in_largest,
    usable,
)
from hyperjax._utilities import (
    array_module,
    concrete,
    default_float,
    is_traced,
    pad,
    placed,
    refuse_tracers,
    to_device,
)
from hyperjax.networks._attributes._attributed import Attributed
from hyperjax.networks._attributes._attributes import NO_ATTRIBUTES, Attributes
from hyperjax.networks._hypergraph._carrying import Reduce, carry
from hyperjax.networks._hypergraph._duplicates import first_copies
from hyperjax.networks._hypergraph._edges import flatten, refuse_directed
from hyperjax.networks._hypergraph._incidences import Incidences, incidence_matrix
from hyperjax.networks._hypergraph._padded import PaddedHypergraph, components_on_device
from hyperjax.networks._hypergraph._subsets import distinct_subsets
from hyperjax.networks._names import Names, encode, encode_in_order
from hyperjax.networks._padding import Counts
from hyperjax.networks._weights import GivenWeights, as_weights, check_length, check_weights

# Up to this many incidences a hypergraph keeps its matrix, which a solve on the host would
# otherwise have to recover from the tables.
_LARGEST_KEPT_MATRIX = 5_000_000


@jax.tree_util.register_dataclass
@dataclass(frozen=True, eq=False, repr=False)
class Hypergraph(Attributed):
    """A weighted hypergraph with named nodes and edges. It is immutable, and a pytree.

    Build one with `from_edges` or `from_incidences`. Arrays over nodes follow `node_names`, and
    arrays over edges follow `edge_names`. A member repeated within an edge counts once, a repeated
    edge counts each time, and an edge of weight 0, or with no members, is absent.

    >>> import hyperjax as hj
    >>> h = hj.Hypergraph.from_edges([["a", "b", "c"], ["c", "d"]], weights=[1, 2])
    >>> h
    Hypergraph(4 nodes, 2 edges)
    >>> h.degrees.tolist(), h.members(1)
    ([1.0, 1.0, 3.0, 2.0], ('c', 'd'))
    """

    incidences: Incidences
    edge_weights: Float[Array, " edges"]
    node_weights: Float[Array, " nodes"]
    node_names: Names = field(metadata={"static": True})
    edge_names: Names = field(metadata={"static": True})
    _attributes: Attributes = field(default=NO_ATTRIBUTES, metadata={"static": True})
    _counts: Counts | None = None

    @classmethod
    def from_edges(
        cls,
        edges: Iterable[Iterable[Hashable]] | Mapping[Any, Iterable[Hashable]],
        weights: GivenWeights = None,
        nodes: Iterable[Hashable] | None = None,
        *,
        node_weights: GivenWeights = None,
    ) -> Hypergraph:
        """Build from each edge's members.

        Args:
            edges: Collections of node names; a mapping from edge names to those; or an array
                with one edge a row. Edges without names are numbered from 0.
            weights: One for each edge, or a mapping from edge names. The default is 1.
            nodes: All the node names, in the order that arrays should follow, isolated nodes
                included. By default integers are sorted, and other names come as they appear.
            node_weights: Like `weights`, for the nodes.
        """
        labels, members, sizes = flatten(edges)
        refuse_directed(members, sizes, nodes is not None)
        edge_names, order = encode(labels, "edge")
        if len(sizes) and sizes.min() == 0:
            raise ValueError(f"edge {labels[int(sizes.argmin())]!r} is empty: it needs a member")
        node_names, codes = encode_in_order(members, nodes, "node")
        owners = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
        matrix = incidence_matrix(codes, owners, len(node_names), len(sizes))
        return cls._from_matrix(matrix, node_names, edge_names[order], weights, node_weights)

    @classmethod
    def from_incidences(
        cls,
        node_column: Iterable[Hashable],
        edge_column: Iterable[Hashable],
        weights: GivenWeights = None,
        nodes: Iterable[Hashable] | None = None,
        *,
        node_weights: GivenWeights = None,
    ) -> Hypergraph:
        """Build from two columns: `node_column[k]` is a member of `edge_column[k]`.

        Integer arrays are the fastest way in. The other arguments are those of `from_edges`.
        Edges are ordered as nodes are, and `weights` has one entry an edge, not one a row.

        >>> import hyperjax as hj
        >>> hj.Hypergraph.from_incidences([0, 1, 1, 2], ["x", "x", "y", "y"]).members("y")
        (1, 2)
        """
        node_names, members = encode_in_order(node_column, nodes, "node")
        edge_names, owners = encode(edge_column, "edge")
        if len(members) != len(owners):
            raise ValueError(
                f"the columns must have the same length, but there are {len(members):,} entries "
                f"for nodes and {len(owners):,} for edges"
            )
        matrix = incidence_matrix(members, owners, len(node_names), len(edge_names))
        del members, owners  # they would add to the peak of memory
        return cls._from_matrix(matrix, node_names, edge_names, weights, node_weights)

    @classmethod
    def _from_matrix(
        cls, matrix: sp.csc_array, nodes: Names, edges: Names, weights: Any, node_weights: Any
    ) -> Hypergraph:
        if len(edges) == 0:
            raise ValueError("there are no edges: a hypergraph needs at least one")
        return cls._of(matrix, nodes, edges, weights, node_weights)

    @classmethod
    def _of(
        cls, matrix: sp.csc_array, nodes: Names, edges: Names, weights: Any, node_weights: Any
    ) -> Hypergraph:
        """Build from a matrix in canonical form. It may have no edges, as a file's may."""
        weights = as_weights(weights, edges, "edge")
        node_weights = as_weights(node_weights, nodes, "node")
        h = cls(Incidences.from_matrix(matrix), weights, node_weights, nodes, edges)
        if matrix.nnz <= _LARGEST_KEPT_MATRIX:
            entries = matrix.data, matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)
            h._of_structure("matrix", lambda: sp.csc_array(entries, matrix.shape, bool))
        return h

    @property
    def num_incidences(self) -> int:
        refuse_tracers(self.incidences)
        if self.incidences.devices:
            return int(np.asarray(self.incidences.edge_counts).sum(dtype=np.int64))
        return self._matrix.nnz

    @property
    def degrees(self) -> Float[Array, " nodes"]:
        """The total weight of each node's edges."""
        return self.to_nodes(self.edge_weights)

    @property
    def sizes(self) -> Int[Array, " edges"]:
        """The number of members of each edge."""
        self._refuse_batch()
        if is_traced(self.incidences) or self.incidences.devices or self._counts:
            return placed(self.incidences.sizes(self.num_edges))
        return to_device(np.diff(self._matrix.indptr).astype(np.int32))

    def members(self, edge: Hashable) -> tuple[Any, ...]:
        """The names of the nodes in the edge of this name, in the order of `node_names`."""
        position = self.edge_names.position(edge, "edge")
        start, stop = self._matrix.indptr[position : position + 2]
        return tuple(self.node_names[self._matrix.indices[start:stop]])

    def incidence_matrix(self) -> sp.csr_array:
        """H, with a row for each node, a column for each edge, and no weights."""
        return self._matrix.tocsr().astype(np.float64)

    def to_edges(self, x: ArrayLike, reduce: Reduce = "sum") -> Array:
        """For each edge, the sum of its members' values: Hᵀx.

        This works under `jit`, `grad` and `vmap`. No weights take part.

        Args:
            x: An entry for each node, in the order of `node_names`. It may have further axes.
            reduce: "sum", "max" or "logsumexp". Over no members they give 0, 0 and −∞.

        >>> import hyperjax as hj
        >>> h = hj.Hypergraph.from_edges([["a", "b", "c"], ["c", "d"]])
        >>> h.to_edges([1, 2, 4, 8]).tolist(), h.to_edges([1, 2, 4, 8], "max").tolist()
        ([7.0, 12.0], [4.0, 8.0])
        """
        return self._carry(x, reduce, "nodes")

    def to_nodes(self, y: ArrayLike, reduce: Reduce = "sum") -> Array:
        """For each node, the sum of its edges' values: H y, without the edge weights.

        `y` has an entry for each edge, and the rest is as in `to_edges`.

        >>> import hyperjax as hj
        >>> hj.Hypergraph.from_edges([["a", "b", "c"], ["c", "d"]]).to_nodes([1, 2]).tolist()
        [1.0, 1.0, 3.0, 2.0]
        """
        return self._carry(y, reduce, "edges")

    def with_weights(self, edges: GivenWeights = None, nodes: GivenWeights = None) -> Hypergraph:
        """The same hypergraph with other weights. This works under `jit`, `grad` and `vmap`.

        Each argument is an array with every weight, or a mapping with the ones to change.
        """
        return self._with_weights(edge=edges, node=nodes)

    def largest_component(self) -> Hypergraph:
        """The component with the most nodes, or the first of those. Weight 0 joins nothing."""
        self._require(self)
        weights = self._host_weights()[0]
        present = self._matrix[:, weights > 0]
        inside = in_largest(host_components(present), present.indices)
        return self._select(inside, ~(self._matrix.T @ ~inside) & self._has_members, weights)

    def with_sizes(self, smallest: int = 1, largest: int | None = None) -> Hypergraph:
        """The edges with `smallest` to `largest` members, both included, and every node."""
        self._require(self)
        sizes = np.diff(self._matrix.indptr)
        kept = (sizes >= smallest) & (sizes <= (np.inf if largest is None else largest))
        if not kept.any():
            raise ValueError(
                f"no edges have a size from {smallest} to {'any' if largest is None else largest}: "
                f"the sizes run from {sizes.min()} to {sizes.max()}"
            )
        return self._select(slice(None), kept, self._host_weights()[0])

    def merge_duplicates(self, weights: Literal["sum", "one"] = "sum") -> Hypergraph:
        """One edge for each distinct set of members, under the name of its first copy.

        Its weight is the "sum" of its copies' weights, or "one" (but 0 if all of those are 0).
        """
        self._require(self)
        first = first_copies(self._matrix)
        merged = _merge(first, self._host_weights()[0], self.num_edges, weights)
        return self._select(slice(None), first == np.arange(self.num_edges), merged)

    def subsets(self, size: int, weights: Literal["sum", "one"] = "one") -> Hypergraph:
        """An edge for each distinct set of `size` nodes that lies within an edge, and every node.

        Its weight is "one", or the "sum" of the weights of the edges that hold it. The new edges
        are numbered from 0.

        >>> import hyperjax as hj
        >>> h = hj.Hypergraph.from_edges([[0, 1, 2], [1, 2], [3]]).subsets(2, "sum")
        >>> {h.members(edge): float(h.edge_weights[edge]) for edge in h.edge_names}
        {(0, 1): 1.0, (0, 2): 1.0, (1, 2): 2.0}
        """
        edge_weights, node_weights = self._host_weights()
        present = edge_weights > 0
        members, subset, edge = distinct_subsets(self._matrix[:, present], size)
        merged = _merge(subset, edge_weights[present][edge], len(members), weights)
        owners = np.arange(members.size, dtype=np.int32) // size
        matrix = incidence_matrix(members.ravel(), owners, self.num_nodes, len(members))
        names = Names(np.arange(len(members)))
        kept = self._attributes.selected(slice(None), np.zeros(self.num_edges, bool))
        parts = self._from_matrix(matrix, self.node_names, names, merged, node_weights)
        return parts._carrying(kept)

    def __repr__(self) -> str:
        return self._named(f"{self.num_nodes:,} nodes, {self.num_edges:,} edges")

    @property
    def _matrix(self) -> sp.csc_array:
        self._refuse_stack()
        refuse_tracers(self.incidences)
        return self._of_structure(
            "matrix", lambda: self.incidences.to_matrix(self.num_nodes, self.num_edges)
        )

    @property
    def _has_members(self) -> Any:
        """A mask of the edges with members. Only a file or another library brings others."""
        return self._of_structure("members", lambda: self.incidences.has_members(self.num_edges))

    @property
    def _is_empty(self) -> bool:
        return self.num_edges == 0 or not (is_traced(self.incidences) or self._has_members.any())

    def _if_present(self, weights: Any) -> Any:
        """Return these weights of the edges, but 0 for an empty edge, which is absent."""
        weights = self._own(weights, "edges")
        if not is_traced(self._has_members) and self._has_members.all():
            return weights
        return array_module(weights, self._has_members).asarray(weights) * self._has_members

    @property
    def _structure(self) -> Incidences:
        return self.incidences

    @property
    def _table(self) -> NeighbourTable:
        return self.incidences.edges

    @property
    def _step_work(self) -> int:
        nodes, edges = self.incidences[:2]
        return 2 * edges.places + 30 * nodes.capacity + 4 * edges.capacity

    def _edge_counts(self) -> Array:
        return self.incidences.edge_counts

    def _view(self, on_host: bool = False) -> PaddedHypergraph:
        """Return the form that the methods compute on: the compiled one, or the host's."""
        if on_host:
            return self._of_weights("host", lambda: self._view().on_host(*self._host_tables))
        return self._of_weights("view", self._padded)

    def _without_node_weights(self) -> Hypergraph:
        return self._of_weights(
            "edges only", lambda: self.with_weights(nodes=np.ones(self.num_nodes))
        )

    def _padded(self) -> PaddedHypergraph:
        """Pad the weights, and find the components: on the host, if the weights are concrete."""
        self._refuse_batch()
        sides = self.incidences
        check_length(self.edge_weights, self.edge_names, "edge")  # `tree.map` may have changed it
        check_length(self.node_weights, self.node_names, "node")
        by_node = Weights.of(self._own(self.node_weights, "nodes"), sides.nodes.capacity)
        counted = self._if_present(self.edge_weights)
        by_edge = Weights.of(counted, sides.edges.capacity, sides.edges.sharding)
        nodes, edges = concrete(self.node_weights), concrete(self.edge_weights)
        if nodes is None or edges is None or is_traced(sides) or self._counts:
            any_absent = jnp.min(self._own(self.node_weights, "nodes", 1)) == 0
            any_absent |= jnp.min(self._own(self.edge_weights, "edges", 1)) == 0
            labels = components_on_device(sides, by_node.values, by_edge.values, any_absent)
        elif nodes.all() and edges.all():
            labels = sides.components
        elif sides.devices:  # no host need have all the edges
            labels = components_on_device(sides, by_node.values, by_edge.values, np.True_)
        else:
            present = self._matrix[:, edges != 0].multiply((nodes != 0)[:, None]).tocsc()
            present.eliminate_zeros()
            labels = pad(host_components(present), sides.nodes.capacity)
        count = self._count("nodes")
        return PaddedHypergraph(*sides[:2], by_node, by_edge, labels, sides.edge_counts, count)

    def _carry(self, values: Any, reduce: Reduce, of: str) -> Array:
        """Carry values from the "nodes" or the "edges" to the other side."""
        self._refuse_batch()
        small = self._step_work < 4 * _LARGEST_KEPT_MATRIX
        on_host = small and self._is_plain(values) and self._is_on_cpu
        tables = self._host_tables if on_host else self.incidences[:2]
        lengths, way = (self.num_nodes, self.num_edges), 1 if of == "nodes" else -1
        return carry(values, reduce, tables[::way], lengths[::way], of, on_host)

    @property
    def _host_tables(self) -> tuple[NeighbourTable, NeighbourTable]:
        return self._of_structure("host tables", lambda: HostTable.pair(self._matrix))

    def _check_weights(self) -> None:
        """Raise the reason why a solve found the weights invalid, if there is one."""
        check_weights(self.edge_weights, self.edge_names, "edge")
        check_weights(self.node_weights, self.node_names, "node")
        if not np.any(concrete(self._if_present(self.edge_weights))):
            raise ValueError(f"every edge has weight 0 in {default_float()}, so nothing can score")

    def _valid_edge_weights(self) -> Any:
        """Return the weights in the current precision: all NaN if a traced one is invalid."""
        check_weights(self.edge_weights, self.edge_names, "edge")
        xp = array_module(self.edge_weights, self._counts)
        weights = xp.asarray(self._own(self.edge_weights, "edges"), default_float())
        valid = xp.where(xp.all(usable(weights)), 1, np.nan).astype(weights.dtype)
        return self._if_present(weights * valid)

    def _host_weights(self) -> tuple[np.ndarray, np.ndarray]:
        self._refuse_stack()
        refuse_tracers(self)
        return np.asarray(self.edge_weights), np.asarray(self.node_weights)

    def _select(self, nodes: Any, edges: np.ndarray, weights: np.ndarray) -> Hypergraph:
        return self._from_matrix(
            self._matrix[:, edges][nodes],
            self.node_names[nodes],
            self.edge_names[edges],
            weights[edges],
            self._host_weights()[1][nodes],
        )._carrying(self._attributes.selected(nodes, edges))


def _merge(groups: np.ndarray, weights: np.ndarray, count: int, how: str) -> np.ndarray:
    if how not in ("sum", "one"):
        raise ValueError(f"weights must be 'sum' or 'one', but is {how!r}")
    totals = np.bincount(groups, weights, count)
    return totals if how == "sum" else totals > 0
