"""The flattening that averages the weights of the edges on each pair of nodes."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import scipy.sparse as sp
from jaxtyping import Array, ArrayLike, Float

from hyperjax._arrays import pad, parameter, resize, safe_log
from hyperjax.networks import Hypergraph
from hyperjax.networks._incidences import incidence_matrix
from hyperjax.networks._kernels import incident_sum
from hyperjax.networks._link_sum import Tensor, link_sum
from hyperjax.networks._links import TARGETS, Axes, link_capacity, make_axes
from hyperjax.networks._log_sum import incident_log_sum
from hyperjax.networks._multiplex import link_matrix
from hyperjax.networks._reach import Reach
from hyperjax.networks._subsets import distinct_subsets
from hyperjax.networks._tables import Side, make_sides
from hyperjax.networks._weighted import Weighted
from hyperjax.networks._weights import Weights, unit
from hyperjax.projection._flattening import Flattening
from hyperjax.projection._form import Adjacency, Form


def clique_average(h: Hypergraph, power: ArrayLike = 1.0) -> Flattening:
    """A[i, j] is the power mean of the weights of the edges that hold both i and j, or else 0.

        A[i, j] = (mean of w_e^power)^(1 / power)

    The power is any number but 0. This flattening lists every pair within an edge, once for each
    hypergraph, so it costs the sum of the squared sizes. Under `jit`, close over the hypergraph or
    pass in the flattening.

    >>> import hyperjax as hj
    >>> h = hj.Hypergraph.from_edges([[0, 1, 2], [1, 2]], weights=[1, 7])
    >>> print(f"{hj.projection.clique_average(h, power=2).to_scipy()[1, 2]:.3f}")
    5.000
    """
    Hypergraph._require(h)
    power = parameter(power, "power", "finite and not 0", lambda power: power != 0)
    return CliqueAverage(h, h._of_structure("pairs", lambda: Pairs.of(h)), power)


class Pairs(NamedTuple):
    """The pairs of nodes that share an edge: as a graph's links, and as members of those edges."""

    axes: Axes
    pairs: Side
    edges: Side
    ends: Array

    @classmethod
    def of(cls, h: Hypergraph) -> "Pairs":
        ends, pair, edge = distinct_subsets(h._matrix, 2)
        sides = make_sides(incidence_matrix(pair, edge, len(ends), h.num_edges))
        axes = make_axes(list(ends.T), [h.num_nodes] * 2, directed=False)
        return cls(axes, *sides, pad(ends.T, link_capacity(len(ends))))


@jax.tree_util.register_dataclass
@dataclass(frozen=True, eq=False, repr=False)
class CliqueAverage(Flattening):
    pairs: Pairs
    power: Float[Array, ""]

    def _assemble(self) -> sp.sparray:
        weights = self.network._weighted(with_node_weights=False).edge_weights
        means = (
            np.asarray(_means(self.pairs, weights, self.power), float)
            * np.asarray(weights.extent)[1]
        )
        first, second = np.asarray(self.pairs.ends)
        return link_matrix(first, second, means, self._size, directed=False)

    def _form(self) -> Form:
        h = self.network._weighted(with_node_weights=False)
        reach, extent, weights = _prepare(h, self.pairs, self.power)
        return Adjacency(reach, extent, Tensor(self.pairs.axes, weights))


@jax.jit
def _means(pairs: Pairs, weights: Weights, power: Array) -> Array:
    """For each pair, relative to the largest weight."""
    relative = resize(weights.values / unit(weights.extent), pairs.edges.capacity)
    present = Weights((relative > 0).astype(relative.dtype), jnp.ones(2, relative.dtype))
    logs = jnp.where(relative > 0, power * jnp.log(jnp.where(relative > 0, relative, 1)), -jnp.inf)
    sums, offset = incident_log_sum(logs, present, pairs.edges, pairs.pairs)
    counts = incident_sum(present.values, pairs.edges, pairs.pairs)
    means = jnp.exp(jnp.where(counts > 0, sums + offset - safe_log(counts), 0) / power)
    return resize(jnp.where(counts > 0, means, 0), pairs.ends.shape[-1])


@jax.jit
def _prepare(h: Weighted, pairs: Pairs, power: Array) -> tuple[Reach, Array, Any]:
    tensor = Tensor.of(pairs.axes, _means(pairs, h.edge_weights, power))
    linked = link_sum(tensor, (None, None), TARGETS) > 0
    extent = jnp.where((power != 0) & jnp.isfinite(power), h.edge_weights.extent, jnp.nan)
    return Reach.undirected(resize(h.components, len(linked)), linked), extent, tensor.weights
