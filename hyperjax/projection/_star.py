"""The flattening in which edges are vertices too."""

from dataclasses import dataclass
from typing import Any

import jax
import numpy as np
from jax import lax
from jax.tree_util import Partial
from jaxtyping import Array, Float
lazy import scipy.sparse as sp

from hyperjax._kernels import Reach, incident_sum, to_host
from hyperjax._utilities import pad, resize, scalar
from hyperjax.networks import Hypergraph
from hyperjax.projection._flattening import Flattening
from hyperjax.projection._perron_map import AcrossEdges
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
        return Partial(_both_ways, self._view(), scalar(self.network.num_nodes, np.int32))

    def _assemble(self) -> sp.sparray:
        h = self.network
        block = h.incidence_matrix() @ sp.diags_array(np.asarray(h.edge_weights, float))
        return sp.block_array([[None, block], [block.T, None]])

    def _view(self, on_host: bool = False) -> _StarMap:
        h = self.network._without_node_weights()._view(on_host)
        real = pad(self.network.node_mask, h.nodes.capacity)
        reach = Reach.undirected(h.components, to_host(real) if on_host else real)
        return _StarMap(reach, h.edge_weights.range, h.nodes, h.edges, h.edge_weights.values)


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class _StarMap(AcrossEdges):
    """Two products lead from the nodes back to them, so the edges need not be in the vector."""

    @property
    def amplification(self) -> float:
        return 2

    @property
    def periodic(self) -> bool:
        return False  # H W² Hᵀ has no negative eigenvalue

    def to_edges(self, x: Array) -> Array:
        return self.weights / self.range.unit * incident_sum(x, self.nodes, self.edges)

    def to_nodes(self, y: Array) -> Array:
        return incident_sum(self.weights / self.range.unit * y, self.edges, self.nodes)

    def multiply(self, x: Float[Array, " n"]) -> Float[Array, " n"]:
        return self.to_nodes(self.to_edges(x))

    def factors(self, x: np.ndarray) -> tuple[Any, Any]:
        squares = sp.diags_array((self.weights / self.range.unit) ** 2)
        return self.edges.matrix, self.nodes.matrix @ squares

    def scores(self, x: Array, product: Array, rate: Array) -> tuple[Array, Array, Array]:
        return product, self.to_edges(x), self.range.unit * rate**0.5


def _both_ways(star: _StarMap, num_nodes: Array, grid: Array) -> Array:
    x, y = grid[0], lax.dynamic_slice(grid[0], (num_nodes,), (star.edges.capacity,))
    nodes = resize(star.to_nodes(y), len(x))
    both = lax.dynamic_update_slice(nodes, star.to_edges(x[: star.nodes.capacity]), (num_nodes,))
    return star.range.unit * both[None]
