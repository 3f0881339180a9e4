"""The flattening that averages the weights of the edges on each pair of nodes."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import scipy.sparse as sp
from jax import lax
from jaxtyping import Array, ArrayLike, Float

from hyperjax._kernels import (
    TARGETS,
    Axes,
    NeighbourTable,
    Reach,
    Tensor,
    Weights,
    incident_log_sum,
    incident_sum,
    link_capacity,
    link_matrix,
    link_sum,
    make_axes,
    sides_on,
    unit,
)
from hyperjax._utilities import is_traced, on_host, pad, parameter, resize
from hyperjax.networks import Hypergraph, PaddedHypergraph, distinct_subsets, incidence_matrix
from hyperjax.projection._flattening import Flattening
from hyperjax.projection._perron_map import Adjacency, PerronMap


def clique_average(h: Hypergraph, power: ArrayLike = 1.0) -> Flattening:
    """A[i, j] is the power mean of the weights of the edges that hold both i and j, or else 0.

        A[i, j] = (mean of w_e^power)^(1 / power)

    Power 0 gives the geometric mean. This flattening lists every pair within an edge, once for each
    hypergraph, so it costs the sum of the squared sizes. Under `jit`, close over the hypergraph or
    pass in the flattening.

    >>> import hyperjax as hj
    >>> h = hj.Hypergraph.from_edges([[0, 1, 2], [1, 2]], weights=[1, 7])
    >>> print(f"{hj.projection.clique_average(h, power=2).to_scipy()[1, 2]:.3f}")
    5.000
    """
    Hypergraph._require(h)
    h._refuse_stack("clique_average lists pairs of nodes on the host")
    if is_traced(h.incidences):
        raise TypeError(
            "clique_average lists pairs of nodes on the host: under jit, close over the "
            "hypergraph, or make the flattening outside and pass that in"
        )
    power = parameter(power, "power", "finite", lambda power: True)
    return CliqueAverage(h, h._of_structure("pairs", lambda: Pairs.of(h)), power)


class Pairs(NamedTuple):
    """The pairs of nodes that share an edge: as a graph's links, and as members of those edges."""

    axes: Axes
    pairs: NeighbourTable
    edges: NeighbourTable
    ends: Array

    @classmethod
    def of(cls, h: Hypergraph) -> "Pairs":
        ends, pair, edge = distinct_subsets(h._matrix, 2)
        devices = h.incidences.devices
        sides = sides_on(devices, incidence_matrix(pair, edge, len(ends), h.num_edges))
        axes = make_axes(list(ends.T), [h.num_nodes] * 2, False, devices)
        return cls(axes, *sides, pad(ends.T, link_capacity(len(ends), devices)))


@jax.tree_util.register_dataclass
@dataclass(frozen=True, eq=False, repr=False)
class CliqueAverage(Flattening):
    pairs: Pairs
    power: Float[Array, ""]

    def _assemble(self) -> sp.sparray:
        weights = self.network._weighted(with_node_weights=False).edge_weights
        largest = np.asarray(weights.extent)[1]
        means = largest * on_host(_means(self.pairs, weights, self.power)).astype(float)
        first, second = np.asarray(self.pairs.ends)
        return link_matrix(first, second, means, self._size, directed=False)

    def _form(self) -> PerronMap:
        h = self.network._weighted(with_node_weights=False)
        reach, extent, weights = _prepare(h, self.pairs, self.power)
        return Adjacency(reach, extent, Tensor(self.pairs.axes, weights))


@jax.jit
def _means(pairs: Pairs, weights: Weights, power: Array) -> Array:
    """For each pair, relative to the largest weight."""
    relative = resize(weights.values / unit(weights.extent), pairs.edges.capacity)
    logs, present = (
        jnp.log(jnp.where(relative > 0, relative, 1)),
        (relative > 0) * jnp.ones_like(power),
    )
    total = partial(incident_sum, source=pairs.edges, target=pairs.pairs)
    counts = total(present)
    divisors = jnp.maximum(counts, 1)

    def near_geometric(power: Array) -> Array:
        """A small power would magnify the rounding of w^power, so this averages w^power − 1."""
        mean = (
            total(logs * _over_argument(jnp.expm1, power * logs, (1 / 2, 1 / 6, 1 / 24))) / divisors
        )
        return mean * _over_argument(jnp.log1p, power * mean, (-1 / 2, 1 / 3, -1 / 4))

    def on_logarithms(power: Array) -> Array:
        terms, ones = jnp.where(relative > 0, power * logs, -jnp.inf), jnp.ones(2, logs.dtype)
        sums, offset = incident_log_sum(terms, Weights(present, ones), pairs.edges, pairs.pairs)
        return jnp.where(counts > 0, sums + offset - jnp.log(divisors), 0) / power

    small = abs(power) * jnp.max(abs(logs)) < 1
    # Each way gets a power that it can take, since `vmap` runs both.
    means = lax.cond(
        small,
        lambda: near_geometric(jnp.where(small, power, 0)),
        lambda: on_logarithms(jnp.where(small, 1, power)),
    )
    return resize(jnp.where(counts > 0, jnp.exp(means), 0), pairs.ends.shape[-1])


def _over_argument(
    function: Callable[[Array], Array], z: Array, series: tuple[float, ...]
) -> Array:
    """function(z) / z, which near 0 is 1 + z (a + z (b + z c))."""
    near, (a, b, c) = abs(z) < 0.01, series
    far = jnp.where(near, 1, z)
    return jnp.where(near, 1 + z * (a + z * (b + z * c)), function(far) / far)


@jax.jit
def _prepare(h: PaddedHypergraph, pairs: Pairs, power: Array) -> tuple[Reach, Array, Any]:
    tensor = Tensor.of(pairs.axes, _means(pairs, h.edge_weights, power))
    linked = link_sum(tensor, (None, None), TARGETS) > 0
    extent = jnp.where(jnp.isfinite(power), h.edge_weights.extent, jnp.nan)
    return Reach.undirected(resize(h.components, len(linked)), linked), extent, tensor.weights
