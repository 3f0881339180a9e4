"""The flattenings in which each edge joins all its members: H W Hᵀ, less its diagonal."""

from dataclasses import dataclass
from typing import Any, ClassVar

import jax
import jax.numpy as jnp
import numpy as np
import scipy.sparse as sp
from jax import lax
from jaxtyping import Array, Float

from hyperjax._arrays import only_if
from hyperjax.networks import Hypergraph
from hyperjax.networks._kernels import incident_excess, incident_sum
from hyperjax.networks._tables import Side
from hyperjax.networks._weighted import Weighted
from hyperjax.networks._weights import unit
from hyperjax.projection._flattening import Flattening
from hyperjax.projection._form import Form, Product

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

    def _form(self) -> Form:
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
class _Form(Form):
    nodes: Side
    edges: Side
    weights: Float[Array, " m"]
    diagonal: Float[Array, " n"]

    @classmethod
    def of(cls, h: Weighted, shared: bool) -> "_Form":
        seeds, weights, diagonal = _prepare(h, shared)
        return cls(
            h.components, seeds, seeds, h.edge_weights.extent, h.nodes, h.edges, weights, diagonal
        )

    def multiply(self, x: Float[Array, " n"]) -> Product:
        totals, own = incident_sum(x, self.nodes, self.edges), self.diagonal * x
        received = incident_sum(self.weights * totals, self.edges, self.nodes) - own
        if x.dtype != np.float64:
            # A hub's own part can be most of its sum, and float32 then loses the rest.
            rough, *terms = lax.stop_gradient((received, self.weights, totals, x))
            cancels = jnp.max(abs(lax.stop_gradient(own)) - _MOST_CANCELLED * abs(rough)) > 0
            fine = only_if(cancels, lambda: incident_excess(*terms, self.edges, self.nodes), rough)
            received += fine - rough
        return Product.of(x, received)


@jax.jit
def _prepare(h: Weighted, shared: Array) -> tuple[Array, Array, Array]:
    sizes = incident_sum(h.node_weights.values, h.nodes, h.edges)
    weights = _per_pair(jnp, h.edge_weights.values / unit(h.edge_weights.extent), sizes, shared)
    diagonal = incident_sum(weights, h.edges, h.nodes)
    return diagonal > 0, weights, diagonal


def _per_pair(xp: Any, weights: Any, sizes: Any, shared: Any) -> Any:
    return weights * (sizes > 1) / xp.where(shared & (sizes > 1), sizes - 1, 1)
