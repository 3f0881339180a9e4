"""Who reaches whom along links: on the host if they are concrete, and otherwise on the device."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Bool, Int
lazy import scipy.sparse as sp
lazy from scipy.sparse.csgraph import breadth_first_order, connected_components

from hyperjax._kernels._components import by_first_member
from hyperjax._kernels._sums import gather, scatter_max
from hyperjax._utilities import array_module, is_traced, on_host, to_device, update_if, while_loop


class Arcs(NamedTuple):
    """Directed pairs of nodes, with a mask of those that count."""

    sources: Any
    targets: Any
    present: Any

    def reversed(self) -> Arcs:
        return Arcs(self.targets, self.sources, self.present)

    def within(self, labels: Array) -> Arcs:
        """Keep the arcs whose two ends have the same label."""
        same = gather(labels, self.sources) == gather(labels, self.targets)
        return self._replace(present=self.present & same)


class Reach(NamedTuple):
    """The strong components of some arcs, and the nodes that their cycles pass and reach."""

    components: Int[Array, " n"]  # one node of each node's strong component
    cyclic: Bool[Array, " n"]  # whether it lies on a cycle, as both ends of an undirected link do
    fed: Bool[Array, " n"]  # whether a cycle reaches it

    @classmethod
    def undirected(cls, components: Array, linked: Array) -> Reach:
        return cls(components, linked, linked)


def reach_on_host(arcs: Arcs, capacity: int, directed: bool) -> Reach:
    """Find the reach of concrete arcs, with SciPy."""
    sources, targets = (on_host(end)[on_host(arcs.present)] for end in arcs[:2])

    def graph(sources: np.ndarray, targets: np.ndarray) -> sp.csr_array:
        return sp.csr_array((np.ones(len(sources)), (sources, targets)), shape=(capacity,) * 2)

    labels = by_first_member(connected_components(graph(sources, targets), directed, "strong")[1])
    inner = labels[sources] == labels[targets]
    cyclic = np.zeros(capacity, bool)
    cyclic[sources[inner]] = cyclic[targets[inner]] = True
    fed = cyclic.copy()
    if not inner.all():
        root = capacity - 1  # a blank, which here stands for every node on a cycle
        sources, targets = sources[~inner], targets[~inner]
        onward = graph(np.where(cyclic[sources], root, sources), targets)
        fed[breadth_first_order(onward, root, return_predecessors=False)[1:]] = True
    return Reach(*map(to_device, (labels, cyclic, fed)))


def reach_if_changed(known: Reach, changed: Any, arcs: Arcs, directed: bool) -> Reach:
    """Return the `known` reach, unless the arcs have `changed` since it was found."""
    if not is_traced(changed) and not changed:
        return known
    if not is_traced(changed, arcs):
        return reach_on_host(arcs, len(known.components), directed)
    if not directed:
        # Stacked, since joining them end to end would move sharded links between devices.
        arcs = Arcs(*map(jnp.stack, zip(arcs, arcs.reversed(), strict=True)))
    return _reach_on_device(known, changed, arcs)


def highest_upstream(values: Int[Array, " n"], arcs: Arcs) -> Int[Array, " n"]:
    """Return the highest value, none below −1, among each node and the nodes that reach it."""
    xp = array_module(values)

    def spread(state: tuple[Array, Array]) -> tuple[Array, Array]:
        sent = xp.where(arcs.present, gather(state[0], arcs.sources), -1)
        values = scatter_max(state[0], arcs.targets, sent)
        return values, xp.max(values - state[0]) > 0

    return while_loop(lambda state: state[1], spread, (values, xp.bool_(True)))[0]


@jax.jit
def _reach_on_device(known: Reach, changed: Array, arcs: Arcs) -> Reach:
    """Find the reach again if the arcs have changed.

    An arc on a cycle has the same nodes upstream of both its ends, and the same downstream.
    Dropping the arcs that fail either test, until none does, leaves the strong components.
    """

    def prune(state: tuple[Array, Arcs, Array]) -> tuple[Array, Arcs, Array]:
        _, old, _ = state
        nodes = jnp.arange(len(known.components), dtype=jnp.int32)
        labels = highest_upstream(nodes, old)
        new = old.within(labels)
        new = new.within(highest_upstream(nodes, new.reversed()))
        return labels, new, jnp.any(new.present != old.present)

    def find(state: tuple[Reach, Arcs]) -> tuple[Reach, Arcs]:
        (labels, _, _), arcs = state
        labels, inner, _ = lax.while_loop(lambda s: s[2], prune, (labels, arcs, jnp.bool_(True)))
        cyclic = jnp.zeros_like(labels).at[inner.targets].max(inner.present.astype(labels.dtype))
        return Reach(labels, cyclic > 0, highest_upstream(cyclic, arcs) > 0), arcs

    return update_if(changed, find, lax.optimization_barrier((known, arcs)))[0]
