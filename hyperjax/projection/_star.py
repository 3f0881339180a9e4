"""The flattening in which edges are vertices too."""

from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np
import scipy.sparse as sp
from jax import lax
from jax.tree_util import Partial
from jaxtyping import Array, Float

from hyperjax._kernels import NeighbourTable, Reach, incident_sum, unit
from hyperjax._utilities import pad, resize, scalar
from hyperjax.networks import Hypergraph
from hyperjax.projection._flattening import Flattening
from hyperjax.projection._perron_map import PerronMap, Product
from hyperjax.solvers import Layout


def star(h: Hypergraph) -> Flattening:
    """The bipartite graph [[0, H W], [W Hᵀ, 0]], on the nodes and then the edges.

    >>> import hyperjax as hj
    >>> h = hj.Hypergraph.from_edges([["a", "b"]], weights=[2])
    >>> hj.projection.star(h).to_scipy().toarray().tolist()
    [[0.0, 0.0, 2.0], [0.0, 0.0, 2.0], [2.0, 2.0, 0.0]]
    """
    Hypergraph._require(h)
    return Star(h)


@jax.tree_util.register_dataclass
@dataclass(frozen=True, eq=False, repr=False)
class Star(Flattening):
    _also_scores = "edges"

    @property
    def _size(self) -> int:
        return self.network.num_nodes + self.network.num_edges

    @property
    def _layout(self) -> Layout:
        sides = self.network.incidences
        return Layout.of(self._size, sides.nodes.capacity + sides.edges.capacity)

    def _product(self) -> Partial:
        return Partial(_both_ways, self._form(), scalar(self.network.num_nodes, np.int32))

    def _assemble(self) -> sp.sparray:
        h = self.network
        block = h.incidence_matrix() @ sp.diags_array(np.asarray(h.edge_weights, float))
        return sp.block_array([[None, block], [block.T, None]])

    def _form(self) -> "_Form":
        h = self.network._weighted(with_node_weights=False)
        real = pad(self.network.node_mask, h.nodes.capacity)
        weights, extent = h.edge_weights
        return _Form(Reach.undirected(h.components, real), extent, h.nodes, h.edges, weights)


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class _Form(PerronMap):
    """Two products lead from the nodes back to them, so the edges need not be in the vector."""

    nodes: NeighbourTable
    edges: NeighbourTable
    weights: Float[Array, " m"]

    @property
    def amplification(self) -> float:
        return 2

    def to_edges(self, x: Array) -> Array:
        return self.weights / unit(self.extent) * incident_sum(x, self.nodes, self.edges)

    def to_nodes(self, y: Array) -> Array:
        return incident_sum(self.weights / unit(self.extent) * y, self.edges, self.nodes)

    def multiply(self, x: Float[Array, " n"]) -> Product:
        y = self.to_edges(x)
        return Product.of(x, self.to_nodes(y), y)

    def scores(self, product: Product) -> tuple[Array, Array, Array]:
        return product.vector, product.partial, unit(self.extent) * jnp.sqrt(product.rate)


def _both_ways(form: _Form, num_nodes: Array, grid: Array) -> Array:
    x, y = grid[0], lax.dynamic_slice(grid[0], (num_nodes,), (form.edges.capacity,))
    nodes = resize(form.to_nodes(y), len(x))
    both = lax.dynamic_update_slice(nodes, form.to_edges(x[: form.nodes.capacity]), (num_nodes,))
    return unit(form.extent) * both[None]
