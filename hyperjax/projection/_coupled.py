"""The eigenvalue problem of the supra-adjacency matrix, at a cost that follows the links."""

from dataclasses import dataclass
from typing import Any

import jax
import numpy as np
from jaxtyping import Array, Bool, Float

from hyperjax._kernels import TARGETS, Arcs, Reach, Segments, link_sum
from hyperjax._utilities import array_module, frozen, jit_off_host, resize
from hyperjax.projection._perron_map import Adjacency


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

    def multiply(self, x: Float[Array, " n"]) -> Float[Array, " n"]:
        xp, totals, copies = array_module(x), x[: self.node_capacity], x[self.node_capacity :]
        received = link_sum(self.tensor, (None, copies), TARGETS)
        received = xp.where((copies > 0) | (received > 0), received, 0)  # 0 has no derivatives
        new_totals = resize(self.nodes.total(received), len(totals))
        own, shared = self._shares(xp.sum(new_totals) / xp.sum(totals))
        return xp.concatenate([new_totals, own * received + shared * self.nodes.spread(new_totals)])

    def scores(self, x: Array, product: Array, rate: Array) -> tuple[Array, Array, Array]:
        xp, shared = array_module(x), self._shares(rate)[1]
        totals, copies = product[: self.node_capacity], product[self.node_capacity :]
        # Every copy has its share of its node's total, whether it has a link or not.
        layers = self.layers.total(copies - shared * self.nodes.spread(totals))
        layers = xp.where(
            xp.arange(len(layers)) < self.num_layers, layers + shared * totals.sum(), 0
        )
        return totals, layers, self.range.unit * rate + self.coupling * (self.num_layers - 1)

    def from_nodes(self, scores: Array) -> Array:
        copies = self.nodes.spread(scores) / self.num_layers
        return array_module(scores).concatenate([scores, copies])

    def _shares(self, theta: Array) -> tuple[Array, Array]:
        """Return the weights, in θ x, of what a copy receives and of its node's θ t."""
        omega = self.coupling / self.range.unit
        divisor = theta + omega * self.num_layers
        return theta / divisor, omega / divisor

    @property
    def node_capacity(self) -> int:
        return self.reach.fed.shape[-1] - self.tensor.capacity(TARGETS)

    @property
    def valid(self) -> Bool[Array, ""]:
        return super().valid & (self.coupling >= 0)

    @property
    def symmetric(self) -> bool:
        return False

    @property
    def amplification(self) -> float:
        return 2 * super().amplification

    @property
    def caution(self) -> Array:
        """A factor for weak coupling, under which score drifts between layers too slowly to see."""
        weakness = frozen(self.coupling * self.num_layers / self.range.unit)
        return 1 / array_module(weakness).clip(2 * weakness, 1 / 8, 1)

    @property
    def slack(self) -> Array:
        return 1 + self.num_layers**0.5


@jit_off_host
def coupled_reach(nodes: Reach, owners: Any) -> Reach:
    """Return the reach of the totals and the copies, in which each copy goes with its node."""
    xp = array_module(owners)
    blank = len(nodes.fed) - 1
    return Reach(*(xp.append(each, each[xp.minimum(owners, blank)]) for each in nodes))


@jit_off_host
def with_totals_of(nodes: Reach, fed: Array) -> Array:
    """Return the mask of fed entries, in which a total is fed whenever its node is."""
    return array_module(fed).concatenate([nodes.fed, fed[len(nodes.fed) :]])


@jit_off_host
def coupled_arcs(links: Arcs, owners: Any, coupling: Array, nodes: Reach) -> Arcs:
    """Return the links between copies and, with coupling, arcs to and from each copy's total."""
    xp, first = array_module(owners), len(nodes.fed)
    real = owners < first - 1
    owners, own = xp.where(real, owners, 0), first + xp.arange(len(owners), dtype=np.int32)
    coupled = real & (coupling != 0)
    return Arcs(
        xp.concatenate([first + links.sources, owners, own]),
        xp.concatenate([first + links.targets, own, owners]),
        xp.concatenate([links.present, coupled, coupled]),
    )
