"""The flattenings in which each edge joins all its members: H W Hᵀ, less its diagonal."""

from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float
lazy import scipy.sparse as sp

from hyperjax._kernels import Reach, incident_excess, incident_sum
from hyperjax._utilities import array_module, batched_cond, frozen, jit_off_host
from hyperjax.networks import Hypergraph, PaddedHypergraph
from hyperjax.projection._flattening import Flattening
from hyperjax.projection._perron_map import AcrossEdges, PerronMap

_MOST_CANCELLED = 16


def clique(h: Hypergraph) -> Flattening:
    """A[i, j] is the total weight of the edges that hold both i and j, and A[i, i] is 0.

    A product costs time in proportion to the incidences, however large the edges are.

    >>> import hyperjax as hj
    >>> h = hj.Hypergraph.from_edges([[0, 1, 2], [1, 2]])
    >>> (hj.projection.clique(h) @ [0, 1, 0]).tolist()
    [1.0, 0.0, 2.0]
    """
    Hypergraph._require(h)
    return Clique(h)


def connectivity(h: Hypergraph) -> Flattening:
    """Like `clique`, with each edge's weight divided by its size less 1.

    A row then sums to its node's degree. Edges of size 1 add nothing.

    >>> import hyperjax as hj
    >>> h = hj.Hypergraph.from_edges([[0, 1, 2], [1, 2]])
    >>> (hj.projection.connectivity(h) @ [0, 1, 0]).tolist()
    [0.5, 0.0, 1.5]
    """
    Hypergraph._require(h)
    return Connectivity(h)


@jax.tree_util.register_dataclass
@dataclass(frozen=True, eq=False, repr=False)
class Clique(Flattening):
    _shared: ClassVar[bool] = False  # whether a member shares the weight among the others

    def _assemble(self) -> sp.sparray:
        h = self.network
        weights = _per_pair(np.asarray(h.edge_weights, float), np.asarray(h.sizes), self._shared)
        incidence = h.incidence_matrix()
        matrix = incidence @ sp.diags_array(weights) @ incidence.T
        return matrix - sp.diags_array(matrix.diagonal())

    def _view(self, on_host: bool = False) -> PerronMap:
        def build() -> PerronMap:
            h = self.network._without_node_weights()._view(on_host)
            linked, weights, diagonal = _prepare(h, self._shared)
            reach = Reach.undirected(h.components, linked)
            return _CliqueMap(reach, h.edge_weights.range, h.nodes, h.edges, weights, diagonal)

        return self.network._of_weights(f"{type(self).__name__}, {on_host}", build)


@jax.tree_util.register_dataclass
@dataclass(frozen=True, eq=False, repr=False)
class Connectivity(Clique):
    _shared = True


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class _CliqueMap(AcrossEdges):
    """The weights are those of each pair within an edge."""

    diagonal: Float[Array, " n"]

    def multiply(self, x: Float[Array, " n"]) -> Float[Array, " n"]:
        totals = incident_sum(x, self.nodes, self.edges)
        received = incident_sum(self.weights * totals, self.edges, self.nodes) - self.diagonal * x
        if x.dtype != np.float64:
            fixed, *values = frozen((self, x, totals, received))
            received += fixed._correction(*values)
        return received

    def factors(self, x: np.ndarray) -> tuple[Any, Any]:
        """The shift by the largest diagonal entry leaves nothing to subtract."""
        shift = sp.diags_array(self.diagonal.max() - self.diagonal)
        second = sp.hstack([self.nodes.matrix @ sp.diags_array(self.weights), shift])
        return sp.vstack([self.edges.matrix, sp.eye_array(len(x))]), second

    def _correction(self, x: Array, totals: Array, rough: Array) -> Array:
        """Return the digits that float32 loses where a hub's own part is most of its sum."""
        cancels = jnp.max(abs(self.diagonal * x) - _MOST_CANCELLED * abs(rough)) > 0
        fine = partial(incident_excess, self.weights, totals, x, self.edges, self.nodes)
        return batched_cond(cancels, fine, rough) - rough


@jit_off_host
def _prepare(h: PaddedHypergraph, shared: Any) -> tuple[Array, Array, Array]:
    """Return a mask of the nodes with a neighbour, the pairs' weights, and the diagonal."""
    weights = _per_pair(h.edge_weights.relative, h.to_edges(h.node_weights.values), shared)
    diagonal = h.to_nodes(weights)
    return diagonal > 0, weights, diagonal


def _per_pair(weights: Any, sizes: Any, shared: Any) -> Any:
    return weights * (sizes > 1) / array_module(sizes).where(shared & (sizes > 1), sizes - 1, 1)
