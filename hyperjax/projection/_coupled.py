"""The eigenvalue problem of the supra-adjacency matrix, at a cost that follows the links."""

from dataclasses import dataclass
from functools import partial

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Float

from hyperjax._kernels import NOBODY, TARGETS, Arcs, Reach, Segments, link_sum, node_capacity, unit
from hyperjax._utilities import resize, safe_log
from hyperjax.networks import Copies
from hyperjax.projection._perron_map import Adjacency, Product


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Coupled(Adjacency):
    """The coupling, solved exactly. It would otherwise hide the links, the more so the more layers.

    With L layers A, coupling ω, and θ = λ − ω (L − 1), let t be each node's total over its copies.
    The eigenvector then has θ t = Σ_layers A x and (θ + ω L) x = A x + ω t. A copy without a link
    adds nothing to A x, so the vector is t, and then x on the other copies.
    """

    nodes: Segments
    layers: Segments
    coupling: Float[Array, ""]
    num_layers: Float[Array, ""]

    def multiply(self, x: Float[Array, " n"]) -> Product:
        totals, copies = jnp.split(x, [self.node_capacity])
        received = link_sum(self.tensor, (None, copies), TARGETS)
        received = jnp.where((copies > 0) | (received > 0), received, 0)  # 0 has no derivatives
        new_totals = resize(self.nodes.total(received), len(totals))
        theta = jnp.sum(new_totals) / jnp.sum(totals)
        copies = self._mix(theta, received, self.nodes.spread(new_totals))
        return Product(jnp.concatenate([new_totals, copies]), theta, received)

    def scores(self, product: Product) -> tuple[Array, Array, Array]:
        totals, theta = product.vector[: self.node_capacity], product.rate
        layers = self.layers.total(product.partial)
        layers = self._mix(theta, layers, jnp.sum(totals))
        layers = jnp.where(jnp.arange(len(layers)) < self.num_layers, layers, 0)
        return totals, layers, unit(self.extent) * theta + self.coupling * (self.num_layers - 1)

    def from_nodes(self, logs: Array) -> Array:
        copies = self.nodes.spread(jnp.exp(logs)) / self.num_layers
        return jnp.concatenate([logs, safe_log(copies)])

    def _mix(self, theta: Array, own: Array, of_all_layers: Array) -> Array:
        omega = self.coupling / unit(self.extent)
        divisor = theta + omega * self.num_layers
        return theta / divisor * own + omega / divisor * of_all_layers

    @property
    def amplification(self) -> float:
        return 2 * super().amplification

    @property
    def caution(self) -> Array:
        """Under weak coupling, score can drift between layers too slowly for a step to show it."""
        weakness = unit(self.extent) / lax.stop_gradient(self.coupling * self.num_layers)
        return jnp.clip(weakness / 2, 1, 8)

    @property
    def node_capacity(self) -> int:
        return self.reach.fed.shape[-1] - node_capacity(self.tensor.axes)

    @property
    def symmetric(self) -> bool:
        return False

    @property
    def valid(self) -> Bool[Array, ""]:
        return super().valid & ~jnp.isnan(self.coupling)

    @property
    def voters(self) -> Array:
        return (jnp.arange(len(self.reach.fed)) >= self.node_capacity).astype(self.extent.dtype)

    @property
    def slack(self) -> Array:
        return 1 + jnp.sqrt(self.num_layers)


@jax.jit
def coupled_reach(nodes: Reach, copies: Copies) -> Reach:
    """Each copy goes with its node."""
    owners = copies.nodes.owners
    return Reach(
        *(jnp.append(each, each.at[owners].get(mode="fill", fill_value=0)) for each in nodes)
    )


@partial(jax.jit, static_argnames="capacity")
def with_totals(coupled: Array, apart: Array, capacity: int) -> Array:
    return jnp.concatenate([coupled[:capacity], apart[capacity:]])


@partial(jax.jit, static_argnames="capacity")
def coupled_arcs(present: Array, copies: Copies, coupling: Array, capacity: int) -> Arcs:
    """The links between copies; and, with coupling, both ways between a copy and its total."""
    owners = copies.nodes.owners
    real = owners != NOBODY
    owners, own = jnp.where(real, owners, 0), capacity + jnp.arange(len(owners), dtype=owners.dtype)
    coupled = real & (coupling != 0)
    return Arcs(
        jnp.concatenate([capacity + copies.sources, owners, own]),
        jnp.concatenate([capacity + copies.targets, own, owners]),
        jnp.concatenate([present, coupled, coupled]),
    )
