"""MultiRank: PageRank on a multiplex whose layers are weighted by their influence."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Bool, Float

from hyperjax._kernels import LAYERS, SOURCES, TARGETS, link_sum
from hyperjax._utilities import log, parameter, positive, safe_log
from hyperjax.centrality._engine._alternation import Alternation
from hyperjax.centrality._engine._logs import Logs, log_total, raised, top_at_zero
from hyperjax.centrality._engine._start import Start
from hyperjax.centrality._result import Centrality, Notes
from hyperjax.networks import Multiplex
from hyperjax.solvers import MAX_ITER, Status


def multirank(
    m: Multiplex,
    s: ArrayLike = 1,
    a: ArrayLike = 1,
    gamma: ArrayLike = 1.0,
    *,
    damping: ArrayLike = 0.85,
    tol: ArrayLike | None = None,
    max_iter: ArrayLike = MAX_ITER,
    init: Centrality | ArrayLike | None = None,
    throw: bool = True,
) -> Centrality:
    """Score nodes by PageRank, and layers by the scores of the nodes that they serve.

    x is the PageRank of the layers summed with weights z. Jumps, and walks from a node with no way
    out, land evenly on the nodes that have a link. With S_k the total weight of layer k, and
    I[k, i] the weight that node i receives in it,

        z_k ∝ S_k^a (Σ_i I[k,i] x_i^(sγ) / S_k)^s

    No theorem makes the solution unique; the solve begins by repeating these two updates. The
    scores are differentiable in γ, the damping and the weights.

    Rahmede, Iacovacci, Arenas and Bianconi, "Centralities of nodes and influences of layers in
    large multiplex networks", Journal of Complex Networks 6, 733 (2018).

    Args:
        m: The multiplex.
        s: 1 favours layers with many central nodes, and −1 those with few peripheral ones.
        a: 1 makes a layer's influence grow with its total weight, and 0 does not.
        gamma: Above 1, the extreme nodes of a layer count for more.
        damping: The chance that a walk follows a link, from 0 to below 1.
        tol, max_iter, init, throw: As for `node_edge`.

    >>> import hyperjax as hj
    >>> links = [("a", "b", "rail"), ("b", "c", "rail"), ("b", "d", "air")]
    >>> hj.centrality.multirank(hj.Multiplex.from_edges(links)).top(1, of="layers").index.tolist()
    ['rail']
    """
    Multiplex._require(m)
    s = parameter(s, "s", "1 or -1", lambda s: abs(s) == 1)
    a = parameter(a, "a", "0 or 1", lambda a: (a == 0) | (a == 1))
    damping = parameter(damping, "damping", "at least 0 and below 1", lambda d: (d >= 0) & (d < 1))
    graph, fed = m._graph("layers", m.links.axes), m._weighted().reach.fed
    start = Start.of(init, m, len(fed))
    problem = _MultiRank(graph, fed, start, s, a, positive(gamma, "gamma"), damping)
    return Centrality._solved(problem, m, "layers", tol, max_iter, throw, partial(_diagnose, m))


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class _MultiRank(Alternation):
    s: Float[Array, ""]
    a: Float[Array, ""]
    gamma: Float[Array, ""]
    damping: Float[Array, ""]
    log_totals: Any = None  # log S_k

    def prepared(self) -> Self:
        # Unlike in `node_layer`, a node needs only a link to score, and no cycle.
        received, sent, totals = (
            link_sum(self.graph.tensor, (None, None, None), onto)
            for onto in (TARGETS, SOURCES, LAYERS)
        )
        return replace(self, support=received + sent > 0, log_totals=safe_log(totals))

    def to_nodes(self, x: Logs, z: Logs) -> tuple[Logs, Array]:
        sent, sent_offset = self.log_sum((None, None, z), SOURCES)
        walking = jnp.where(sent > -jnp.inf, x - log_total(x), -jnp.inf)
        received, offset = self.log_sum((None, walking + raised(sent, -1), z), TARGETS)
        walked = self.damping * jnp.exp(received + (offset - sent_offset))
        jumped = (1 - jnp.sum(walked)) / jnp.sum(self.support, dtype=x.dtype)
        return top_at_zero(log(walked + jumped), self.support)

    def to_layers(self, x: Logs) -> tuple[Logs, Array]:
        sums, _ = self.log_sum((raised(x, self.s * self.gamma), None, None), LAYERS)
        return top_at_zero(raised(sums, self.s) + raised(self.log_totals, self.a - self.s))

    @property
    def valid(self) -> Bool[Array, ""]:
        return ~jnp.isnan(self.s + self.a + self.gamma + self.damping)


def _diagnose(m: Multiplex, status: Status, notes: Notes) -> None:
    m._check_weights()
