"""The flattening that averages the weights of the edges on each pair of nodes."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import jax
import numpy as np
from jaxtyping import Array, ArrayLike, Float
lazy import scipy.sparse as sp

from hyperjax._kernels import (
    TARGETS,
    Axes,
    HostTable,
    HostTensor,
    NeighbourTable,
    Range,
    Reach,
    Tensor,
    Weights,
    Wide,
    incident_log_sum,
    incident_sum,
    link_capacity,
    link_matrix,
    link_sum,
    make_axes,
    sides_on,
    to_host,
)
from hyperjax._utilities import (
    array_module,
    batched_cond,
    is_traced,
    jit_off_host,
    on_host,
    pad,
    parameter,
    resize,
    select,
)
from hyperjax.networks import (
    Hypergraph,
    PaddedHypergraph,
    check_subsets,
    distinct_subsets,
    incidence_matrix,
)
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
    h._of_structure("pairs fit", lambda: check_subsets(np.diff(h._matrix.indptr), 2))
    return CliqueAverage(h, power)


class Pairs(NamedTuple):
    """The pairs of nodes that share an edge: as a graph's links, and as members of those edges."""

    axes: Axes
    pairs: NeighbourTable
    edges: NeighbourTable
    ends: Array

    @classmethod
    def of(cls, h: Hypergraph) -> Pairs:
        (ends, membership), devices = _list_pairs(h), h.incidences.devices
        axes = make_axes(list(ends), [h.num_nodes] * 2, False, devices)
        padded = pad(ends, link_capacity(ends.shape[1], devices))
        return cls(axes, *sides_on(devices, membership), padded)


def _list_pairs(h: Hypergraph) -> tuple[np.ndarray, sp.csc_array]:
    """Return the two ends of each pair, and the matrix of the pairs that each edge holds."""
    ends, pair, edge = distinct_subsets(h._matrix, 2)
    return ends.T, incidence_matrix(pair, edge, len(ends), h.num_edges)


@jax.tree_util.register_pytree_node_class
@dataclass(frozen=True, eq=False, repr=False)
class CliqueAverage(Flattening):
    """The tables of the pairs are built only when a compiled program first needs them."""

    power: Float[Array, ""]
    _built: Pairs | None = None

    def tree_flatten(self) -> tuple[tuple[Any, ...], None]:
        return (self.network, self.power, self._pairs), None

    @classmethod
    def tree_unflatten(cls, _: None, children: tuple[Any, ...]) -> CliqueAverage:
        return cls(*children)

    @property
    def _pairs(self) -> Pairs:
        return self._built or self.network._of_structure("pairs", lambda: Pairs.of(self.network))

    @property
    def _step_work(self) -> int:
        h = self.network
        pairs = h._of_structure(
            "squares", lambda: np.square(np.diff(h._matrix.indptr), dtype=float).sum()
        )
        return int(min(pairs, h.num_nodes**2)) + 30 * h.num_nodes

    def _assemble(self) -> sp.sparray:
        weights, pairs = self.network._without_node_weights()._view().edge_weights, self._pairs
        means = on_host(_means(pairs.pairs, pairs.edges, weights, self.power)).astype(float)
        means = float(weights.range.largest) * resize(means, pairs.ends.shape[-1])
        first, second = np.asarray(pairs.ends)
        return link_matrix(first, second, means, self._size, directed=False)

    def _view(self, on_host: bool = False) -> PerronMap:
        h = self.network._without_node_weights()._view(on_host)
        if on_host:
            key = f"average, {float(self.power)}"
            return self.network._of_weights(key, lambda: self._on_host(h))
        reach, span, weights = _prepare(h, self._pairs, self.power)
        return Adjacency(reach, span, Tensor(self._pairs.axes, weights))

    def _on_host(self, h: PaddedHypergraph) -> PerronMap:
        weights, matrix = h.edge_weights, self.network._matrix
        if weights.range.smallest == weights.range.largest:
            # Every mean is the one weight, and a sparse product finds the pairs without sorting.
            present = matrix[:, h.present_edges]
            linked = sp.csr_array(present.tocsr() @ present.T)
            rows = np.repeat(np.arange(self._size, dtype=np.int32), np.diff(linked.indptr))
            linked.data = (linked.indices != rows).astype(np.float64)
            tensor: Any = HostTensor(linked, {}, directed=False)
        else:
            ends, membership = _list_pairs(self.network)
            means = _means(*HostTable.pair(membership), weights, to_host(self.power))
            tensor = HostTensor.of(ends, ends, means, self.shape, False, {})
        return Adjacency(_reach(h, tensor), weights.range, tensor)


@jit_off_host
def _means(pairs: NeighbourTable, edges: NeighbourTable, weights: Weights, power: Array) -> Array:
    """Return each pair's power mean, relative to the largest weight."""
    xp, relative = array_module(power), resize(weights.relative, edges.capacity)
    logs, present = xp.log(xp.where(relative > 0, relative, 1)), (relative > 0).astype(power.dtype)
    total = partial(incident_sum, source=edges, target=pairs)
    counts = total(present)
    divisors = xp.maximum(counts, 1)

    def near_geometric(power: Array) -> Array:
        """Average w^power − 1, since a small power would magnify the rounding of w^power."""
        terms = logs * _over_argument(xp.expm1, power * logs, (1 / 2, 1 / 6, 1 / 24))
        mean = total(terms) / divisors
        return mean * _over_argument(xp.log1p, power * mean, (-1 / 2, 1 / 3, -1 / 4))

    def on_logarithms(power: Array) -> Array:
        terms, one = Wide(xp.where(relative > 0, power * logs, -np.inf)), xp.ones_like(power)
        sums = incident_log_sum(terms, Weights(present, Range(one, one)), edges, pairs)
        return xp.where(counts > 0, sums.logs + sums.offset - xp.log(divisors), 0) / power

    small = abs(power) * xp.max(abs(logs)) < 1
    # Each way gets a power that it can take, since `vmap` may run both.
    near = batched_cond(small, lambda: near_geometric(xp.where(small, power, 0)), 0 * counts)
    means = batched_cond(~small, lambda: on_logarithms(xp.where(small, 1, power)), near)
    return xp.where(counts > 0, xp.exp(means), 0)


def _over_argument(
    function: Callable[[Array], Array], z: Array, series: tuple[float, ...]
) -> Array:
    """Return function(z) / z, which near 0 is 1 + z (a + z (b + z c))."""
    xp, near, (a, b, c) = array_module(z), abs(z) < 0.01, series
    far = xp.where(near, 1, z)
    return xp.where(near, 1 + z * (a + z * (b + z * c)), function(far) / far)


def _reach(h: PaddedHypergraph, tensor: Tensor) -> Reach:
    linked = link_sum(tensor, (None, None), TARGETS) > 0
    return Reach.undirected(resize(h.components, len(linked)), linked)


@jax.jit
def _prepare(h: PaddedHypergraph, pairs: Pairs, power: Array) -> tuple[Reach, Range, Any]:
    """Return the reach, the range and the tensor's weights. An invalid power spoils the range."""
    means = _means(pairs.pairs, pairs.edges, h.edge_weights, power)
    tensor, span = Tensor.of(pairs.axes, resize(means, pairs.ends.shape[-1])), h.edge_weights.range
    largest = select(abs(power) < np.inf, span.largest, np.nan)
    return _reach(h, tensor), span._replace(largest=largest), tensor.weights
