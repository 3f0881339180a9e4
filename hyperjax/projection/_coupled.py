"""The eigenvalue problem of the supra-adjacency matrix, at a cost that follows the links."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import jax
import numpy as np
from jaxtyping import Array, Bool, Float
lazy import scipy.sparse as sp

from hyperjax._kernels import (
    SOURCES,
    TARGETS,
    Arcs,
    Colours,
    Reach,
    Segments,
    as_digits,
    hash_of,
    link_sum,
    scrambled,
)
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

    def multiply(self, x: Float[Array, " n"], theta: Any = None) -> Float[Array, " n"]:
        """Apply the map, with the θ that x suggests unless one is given."""
        xp, totals, copies = array_module(x), x[: self.node_capacity], x[self.node_capacity :]
        received = link_sum(self.tensor, (None, copies), TARGETS)
        received = xp.where((copies > 0) | (received > 0), received, 0)  # 0 has no derivatives
        new_totals = resize(self.nodes.total(received), len(totals))
        own, shared = self._shares(xp.sum(new_totals) / xp.sum(totals) if theta is None else theta)
        return xp.concatenate([new_totals, own * received + shared * self.nodes.spread(new_totals)])

    def recurrent(self, cyclic: Any) -> Any:
        """A copy that only receives passes its score on through its node's total alone."""
        if not self.directed:
            return cyclic
        totals, copies = cyclic[: self.node_capacity], cyclic[self.node_capacity :]
        sent = link_sum(self.tensor, (copies.astype(self.coupling.dtype), None), SOURCES)
        return array_module(sent).concatenate([totals, copies & (sent > 0)])

    def linear_at(self, x: Array) -> Callable[[Array], Array]:
        return partial(self.multiply, theta=self._theta(x))

    def factors(self, x: np.ndarray) -> tuple[Any, Any]:
        (links, same), (own, shared) = super().factors(x), self._shares(self._theta(x))
        count, owners = self.node_capacity, self.nodes.owners
        total = sp.csr_array(
            (np.ones(len(owners)), (owners, np.arange(len(owners)))), (count, len(owners))
        )
        first = sp.vstack([total @ links, links]) @ sp.eye_array(len(owners), len(x), k=count)
        return first, sp.block_array([[sp.eye_array(count), None], [shared * total.T, own * same]])

    def signature(self, colours: Colours, salt: Any) -> Colours:
        copies = super().signature(colours[self.node_capacity :], salt)
        totals = self.nodes.total(as_digits(copies, self.coupling.dtype))
        totals = resize(totals, self.node_capacity)
        copies += scrambled(hash_of(self.nodes.spread(totals)))
        return array_module(copies).concatenate([hash_of(totals), copies])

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

    def _theta(self, x: Any) -> Array:
        count = self.node_capacity
        return self.multiply(x)[:count].sum() / x[:count].sum()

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
