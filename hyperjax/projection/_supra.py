"""The flattening that has a copy of every node in every layer."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import scipy.sparse as sp
from jaxtyping import Array, ArrayLike, Bool, Float

from hyperjax._arrays import concrete, default_float, parameter, safe_log, scalar
from hyperjax.networks import Multiplex
from hyperjax.networks._copies import NOBODY, Copies, Grouping
from hyperjax.networks._layered import Graph
from hyperjax.networks._link_sum import link_sum
from hyperjax.networks._links import TARGETS, node_capacity
from hyperjax.networks._multiplex import link_matrix
from hyperjax.networks._reach import Arcs, Reach, reach_if_changed
from hyperjax.networks._weights import unit
from hyperjax.projection._aggregate import Aggregate
from hyperjax.projection._flattening import Flattening
from hyperjax.projection._form import Adjacency, Product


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
class Supra(Aggregate):
    coupling: Float[Array, ""]

    _also_scores = "layers"

    @property
    def _size(self) -> int:
        return self.network.num_nodes * self.network.num_layers

    def _apply(self, rows: Any) -> Array:
        m = self.network
        return _apply(self._graph(), m.links.copies, self.coupling, rows, m.num_layers)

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

    def _graph(self) -> Graph:
        return self.network._graph("copies", self.network.links.copies.axes)

    def _form(self) -> "_Form":
        m, graph = self.network, self._graph()
        copies, capacity = m.links.copies, node_capacity(m.links.axes)
        reach = m._of_weights("coupled", lambda: _coupled(m._weighted().reach, copies))
        coupled, known = reach, concrete(self.coupling)
        if known is None or known == 0:  # without coupling, the layers fall apart
            apart = self.coupling == 0 if known is None else True
            reach = reach_if_changed(reach, apart, self._arcs(), m.directed)
            reach = reach._replace(fed=_with_totals(coupled.fed, reach.fed, capacity))
        count = scalar(m.num_layers, default_float())
        fields = graph.extent, graph.tensor, copies.nodes, copies.layers, self.coupling, count
        return _Form(reach, *fields)

    def _arcs(self) -> Arcs:
        m = self.network
        return _arcs(
            m._weighted().arcs.present, m.links.copies, self.coupling, node_capacity(m.links.axes)
        )


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class _Form(Adjacency):
    """The coupling, solved exactly. It would otherwise hide the links, the more so the more layers.

    With L layers A, coupling ω, and θ = λ − ω (L − 1), let t be each node's total over its copies.
    The eigenvector then has θ t = Σ_layers A x and (θ + ω L) x = A x + ω t. A copy without a link
    adds nothing to A x, so the vector is t, and then x on the other copies.
    """

    nodes: Grouping
    layers: Grouping
    coupling: Float[Array, ""]
    num_layers: Float[Array, ""]

    amplification = 2

    def multiply(self, x: Float[Array, " n"]) -> Product:
        totals, copies = jnp.split(x, [self.node_capacity])
        received = link_sum(self.tensor, (None, copies), TARGETS)
        new_totals = self.nodes.total(received, len(totals))
        theta = jnp.sum(new_totals) / jnp.sum(totals)
        copies = self._mix(theta, received, self.nodes.spread(new_totals, len(copies)))
        return Product(jnp.concatenate([new_totals, copies]), theta, received)

    def scores(self, product: Product) -> tuple[Array, Array, Array]:
        totals, theta, received = (
            product.vector[: self.node_capacity],
            product.rate,
            product.partial,
        )
        layers = self.layers.total(received, self.layers.groups.capacity)
        layers = self._mix(theta, layers, jnp.sum(totals))
        layers = jnp.where(jnp.arange(len(layers)) < self.num_layers, layers, 0)
        return totals, layers, unit(self.extent) * theta + self.coupling * (self.num_layers - 1)

    def from_nodes(self, logs: Array) -> Array:
        copies = self.nodes.spread(jnp.exp(logs), len(self.reach.fed) - len(logs)) / self.num_layers
        return jnp.concatenate([logs, safe_log(copies)])

    def _mix(self, theta: Array, own: Array, of_all_layers: Array) -> Array:
        omega = self.coupling / unit(self.extent)
        divisor = theta + omega * self.num_layers
        return theta / divisor * own + omega / divisor * of_all_layers

    @property
    def node_capacity(self) -> int:
        return self.reach.fed.shape[-1] - node_capacity(self.tensor.axes)

    @property
    def symmetric(self) -> bool:
        return False

    @property
    def valid(self) -> Bool[Array, ""]:
        return super().valid & (self.coupling >= 0) & (self.coupling < jnp.inf)

    @property
    def voters(self) -> Array:
        return (jnp.arange(len(self.reach.fed)) >= self.node_capacity).astype(self.extent.dtype)

    @property
    def slack(self) -> Array:
        return 1 + jnp.sqrt(self.num_layers)


@partial(jax.jit, static_argnames="num_layers")
def _apply(graph: Graph, copies: Copies, coupling: Array, rows: Array, num_layers: int) -> Array:
    where = copies.layers.owners(copies.capacity), copies.nodes.owners(copies.capacity)

    def product(v: Array) -> Array:
        x = v.reshape(num_layers, -1)
        received = link_sum(
            graph.tensor, (None, x.at[where].get(mode="fill", fill_value=0)), TARGETS
        )
        between = coupling * (x.sum(0) - x)
        return between.at[where].add(unit(graph.extent) * received, mode="drop").ravel()

    return jnp.vectorize(product, signature="(n)->(n)")(rows)


@jax.jit
def _coupled(nodes: Reach, copies: Copies) -> Reach:
    """Each copy goes with its node."""
    owners = copies.nodes.owners(copies.capacity)
    return Reach(
        *(jnp.append(each, each.at[owners].get(mode="fill", fill_value=0)) for each in nodes)
    )


@partial(jax.jit, static_argnames="capacity")
def _with_totals(coupled: Array, apart: Array, capacity: int) -> Array:
    return jnp.concatenate([coupled[:capacity], apart[capacity:]])


@partial(jax.jit, static_argnames="capacity")
def _arcs(present: Array, copies: Copies, coupling: Array, capacity: int) -> Arcs:
    """The links between copies; and, with coupling, both ways between a copy and its total."""
    owners = copies.nodes.owners(copies.capacity)
    real = owners != NOBODY
    owners, own = jnp.where(real, owners, 0), capacity + jnp.arange(len(owners), dtype=owners.dtype)
    coupled = real & (coupling != 0)
    return Arcs(
        jnp.concatenate([capacity + copies.sources, owners, own]),
        jnp.concatenate([capacity + copies.targets, own, owners]),
        jnp.concatenate([present, coupled, coupled]),
    )
