"""MultiRank: PageRank on a multiplex whose layers are weighted by their influence."""

from dataclasses import replace
from typing import Any, Self

from jaxtyping import Array, ArrayLike, Float

from hyperjax._kernels import Wide
from hyperjax._utilities import checked_exponent, checked_number
from hyperjax.centrality._engine import Init, Method, Theory, Warmup, rank
from hyperjax.centrality._result import Centrality
from hyperjax.networks import Multiplex
from hyperjax.solvers import MAX_ITER


def multirank(
    m: Multiplex,
    s: ArrayLike = 1,
    a: ArrayLike = 1,
    gamma: ArrayLike = 1.0,
    *,
    damping: ArrayLike = 0.85,
    tol: ArrayLike | None = None,
    max_iter: ArrayLike = MAX_ITER,
    init: Init = None,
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
    s = checked_number(s, "s", "1 or -1", lambda s: abs(s) == 1)
    a = checked_number(a, "a", "0 or 1", lambda a: (a == 0) | (a == 1))
    damping = checked_number(
        damping, "damping", "at least 0 and below 1", lambda d: (d >= 0) & (d < 1)
    )
    method = _MultiRank(m, s, a, checked_exponent(gamma, "gamma"), damping)
    return rank(method, tol, max_iter, init, throw)


class _MultiRank(Method):
    s: Float[Array, ""]
    a: Float[Array, ""]
    gamma: Float[Array, ""]
    damping: Float[Array, ""]
    totals: Any = None  # S_k

    wide = True
    also_scores = "layers"

    def others(self, x: Wide) -> Wide:
        sums = self.network.to_layers(targets=x ** (self.s * self.gamma))
        return sums**self.s * self.totals ** (self.a - self.s)

    def update(self, x: Wide, z: Wide) -> Array:
        m, linked = self.network, self.support
        walked = self.damping * m.to_targets(x.normalised() * m.to_sources(z) ** -1, z).values
        return walked + (1 - walked.sum()) / linked.sum(dtype=walked.dtype)

    @property
    def theory(self) -> Theory:
        return Theory(warmup=Warmup(damping=0), cycles_from=200)

    def prepared(self) -> Self:
        # Unlike in `node_layer`, a node needs only a link to score, and no cycle.
        m = self.network
        linked = m.to_targets().entries + m.to_sources().entries > 0
        m = m._replace(reach=m.reach._replace(fed=linked))
        return replace(self, network=m, totals=m.to_layers().as_logarithms())
