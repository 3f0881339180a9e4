"""The flattenings in which each edge joins all its members: H W Hᵀ, less its diagonal."""

from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import jax
import jax.numpy as jnp
import numpy as np
import scipy.sparse as sp
from jax import lax
from jaxtyping import Array, Float

from hyperjax._kernels import NeighbourTable, Reach, incident_excess, incident_sum, unit
from hyperjax._utilities import batched_cond
from hyperjax.networks import Hypergraph, PaddedHypergraph
from hyperjax.projection._flattening import Flattening
from hyperjax.projection._perron_map import PerronMap, Product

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
        weights = _per_pair(
            np, np.asarray(h.edge_weights, float), np.asarray(h.sizes), self._shared
        )
        incidence = h.incidence_matrix()
        matrix = incidence @ sp.diags_array(weights) @ incidence.T
        return matrix - sp.diags_array(matrix.diagonal())

    def _form(self) -> PerronMap:
        h = self.network
        return h._of_weights(
            type(self).__name__,
            lambda: _Form.of(h._weighted(with_node_weights=False), self._shared),
        )


@jax.tree_util.register_dataclass
@dataclass(frozen=True, eq=False, repr=False)
class Connectivity(Clique):
    _shared = True


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class _Form(PerronMap):
    nodes: NeighbourTable
    edges: NeighbourTable
    weights: Float[Array, " m"]
    diagonal: Float[Array, " n"]

    @classmethod
    def of(cls, h: PaddedHypergraph, shared: bool) -> "_Form":
        linked, weights, diagonal = _prepare(h, shared)
        return cls(
            Reach.undirected(h.components, linked),
            h.edge_weights.extent,
            h.nodes,
            h.edges,
            weights,
            diagonal,
        )

    def multiply(self, x: Float[Array, " n"]) -> Product:
        totals = incident_sum(x, self.nodes, self.edges)
        received = incident_sum(self.weights * totals, self.edges, self.nodes) - self.diagonal * x
        if x.dtype != np.float64:
            form, *values = lax.stop_gradient((self, x, totals, received))
            received += form._correction(*values)
        return Product.of(x, received)

    def _correction(self, x: Array, totals: Array, rough: Array) -> Array:
        """A hub's own part can be most of its sum, and float32 then loses the rest."""
        cancels = jnp.max(abs(self.diagonal * x) - _MOST_CANCELLED * abs(rough)) > 0
        fine = partial(incident_excess, self.weights, totals, x, self.edges, self.nodes)
        return batched_cond(cancels, fine, rough) - rough


@jax.jit
def _prepare(h: PaddedHypergraph, shared: Array) -> tuple[Array, Array, Array]:
    sizes = incident_sum(h.node_weights.values, h.nodes, h.edges)
    weights = _per_pair(jnp, h.edge_weights.values / unit(h.edge_weights.extent), sizes, shared)
    diagonal = incident_sum(weights, h.edges, h.nodes)
    return diagonal > 0, weights, diagonal


def _per_pair(xp: Any, weights: Any, sizes: Any, shared: Any) -> Any:
    return weights * (sizes > 1) / xp.where(shared & (sizes > 1), sizes - 1, 1)
