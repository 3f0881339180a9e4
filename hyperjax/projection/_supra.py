"""The flattening that has a copy of every node in every layer."""

from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.tree_util import Partial
from jaxtyping import Array, ArrayLike, Float
lazy import scipy.sparse as sp

from hyperjax._kernels import (
    TARGETS,
    Arcs,
    link_matrix,
    link_sum,
    node_capacity,
    reach_if_changed,
    round_up,
    to_host,
)
from hyperjax._utilities import concrete, default_float, parameter, scalar
from hyperjax.networks import Copies, Multiplex, PaddedMultiplex
from hyperjax.projection._coupled import Coupled, coupled_arcs, coupled_reach, with_totals_of
from hyperjax.projection._flattening import Flattening
from hyperjax.projection._of_multiplex import OfMultiplex
from hyperjax.solvers import Layout


def supra(m: Multiplex, coupling: ArrayLike = 1.0) -> Flattening:
    """The supra-adjacency matrix: the layers on the block diagonal, and coupling · I elsewhere.

    Row k · num_nodes + i is node i's copy in layer k, and each layer is scaled by its weight. In
    its eigenvector, a node scores the sum over its copies, and a layer the sum over its nodes. That
    solve costs time and memory in proportion to the links, however many layers there are.

    >>> import hyperjax as hj
    >>> m = hj.Multiplex.from_edges([(0, 1, "rail")], layers=["rail", "air"])
    >>> hj.projection.supra(m, coupling=5).to_scipy().toarray().astype(int)
    array([[0, 1, 5, 0],
           [1, 0, 0, 5],
           [5, 0, 0, 0],
           [0, 5, 0, 0]])
    """
    Multiplex._require(m)
    return Supra(m, parameter(coupling, "coupling", "finite and not negative", lambda c: c >= 0))


@jax.tree_util.register_dataclass
@dataclass(frozen=True, eq=False, repr=False)
class Supra(OfMultiplex):
    coupling: Float[Array, ""]

    _also_scores = "layers"
    _between = "copies"

    @property
    def _size(self) -> int:
        return self.network.num_nodes * self.network.num_layers

    @property
    def _layout(self) -> Layout:
        layers, nodes = self.network.num_layers, self.network.num_nodes
        return Layout((layers, nodes), (1 << (layers - 1).bit_length(), round_up(nodes)))

    def _product(self) -> Partial:
        m = self.network
        counts = m._count("layers"), m._count("nodes")
        return Partial(_multiply, m._view(between="copies"), m.links.copies, self.coupling, counts)

    def _assemble(self) -> sp.sparray:
        m = self.network
        *ends, layers = m._columns
        targets, sources = layers * np.int64(m.num_nodes) + ends
        others = float(self.coupling) * (1 - np.eye(m.num_layers))
        between = sp.kron(others, sp.eye_array(m.num_nodes), format="csr")
        return link_matrix(targets, sources, self._link_weights(), self._size, m.directed) + between

    def _check_nonzero(self) -> None:
        super()._check_nonzero()
        raise ValueError("no layer has a cycle of its own, so with coupling 0 there are no scores")

    def _view(self, on_host: bool = False) -> Coupled:
        m = self.network
        tensor, span, of_nodes = m._view(on_host, "copies")
        by_node, by_layer = self._groups(on_host)
        reach = m._of_weights(
            f"coupled, {on_host}", lambda: coupled_reach(of_nodes, by_node.owners)
        )
        known = concrete(self.coupling)
        if known is None or known == 0:  # without coupling, the layers fall apart
            apart = self.coupling == 0 if known is None else True
            reach = reach_if_changed(reach, apart, self._arcs(on_host), m.directed)
            reach = to_host(reach) if on_host else reach
            reach = reach._replace(fed=with_totals_of(of_nodes, reach.fed))
        count = (
            m._counts.layers.astype(float) if m._counts else scalar(m.num_layers, default_float())
        )
        view = Coupled(reach, span, tensor, by_node, by_layer, self.coupling, count)
        return to_host(view) if on_host else view

    def _nodes_of(self, positions: np.ndarray) -> np.ndarray:
        first = node_capacity(self.network.links.axes)
        return self._groups(on_host=True)[0].owners[positions - first]

    def _groups(self, on_host: bool) -> tuple[Any, ...]:
        """Return the copies grouped by node, and by layer."""
        m = self.network
        if on_host:
            return (*m._of_structure("groups", m.links.host_groups).values(),)
        return m.links.copies.nodes, m.links.copies.layers

    def _arcs(self, on_host: bool) -> Arcs:
        copies, (_, links, reach) = self.network.links.copies, self.network._weighted(on_host)
        given = Arcs(copies.sources, copies.targets, links.present), self.coupling
        links, coupling = to_host(given) if on_host else given
        return coupled_arcs(links, self._groups(on_host)[0].owners, coupling, reach)


def _multiply(m: PaddedMultiplex, copies: Copies, coupling: Array, counts: Any, x: Array) -> Array:
    """Multiply a vector with a row for each layer. `counts` are of the real layers and nodes."""
    where = copies.layers.owners, copies.nodes.owners
    linked = x.at[where].get(mode="fill", fill_value=0)
    received = link_sum(m.tensor, (None, linked), TARGETS)
    layers, nodes = jnp.indices(x.shape, np.int32, sparse=True)
    real = (layers < counts[0]) & (nodes < counts[1])
    between = jnp.where(real, coupling * (x.sum(0, where=real) - x), 0)
    return between.at[where].add(m.range.unit * received, mode="drop")
