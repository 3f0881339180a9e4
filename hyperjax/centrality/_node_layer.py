"""Node and layer centrality of a multiplex."""

from dataclasses import dataclass, field
from typing import Any

import jax
import numpy as np
from jaxtyping import Array, ArrayLike, Float

from hyperjax._kernels import Wide
from hyperjax._utilities import (
    array_module,
    checked_exponent,
    is_traced,
    select,
    with_scalars_placed,
)
from hyperjax.centrality._engine import Init, Method, Scores, Theory, Warmup, rank
from hyperjax.centrality._result import Centrality
from hyperjax.networks import Multiplex
from hyperjax.solvers import MAX_ITER, Status, plain


@jax.tree_util.register_dataclass
@dataclass(frozen=True, eq=False, repr=False)
class NodeLayerCentrality(Centrality):
    """The result of `node_layer`: a `Centrality`, and what theory says of its `p` and `q`."""

    p: Float[Array, ""]
    q: Float[Array, ""]
    directed: bool = field(metadata={"static": True})

    @property
    def rho(self) -> Any:
        """The spectral radius of the homogeneity matrix M. Below 1, the solution is unique."""
        p, q = self._exponents
        return ((8 * p + q) ** 0.5 + q**0.5) / (2 * p * q**0.5)

    def error_bound(self, steps: ArrayLike | None = None) -> Any:
        """The theorem's bound on the error in the maximum norm, or infinity where it gives none.

        It holds for undirected links and ρ(M) < 1, after this many steps of the paper's iteration
        from uniform scores; the default is `self.steps`. It is far looser than `self.error`.
        """
        xp = array_module(self, steps)
        nodes, layers = (
            xp.max(scores, -1) / xp.min(xp.where(scores > 0, scores, np.inf), -1)
            for scores in map(xp.asarray, (self.nodes, self.layers))
        )
        rho = xp.minimum(self.rho, 1)
        bound = rho ** (self.steps if steps is None else steps)
        bound *= rho * self._exponents[0] * nodes + layers
        return plain(xp.where(self.unique & (not self.directed), bound, np.inf))

    @property
    def _exponents(self) -> list[Any]:
        return [each if is_traced(each) else plain(np.asarray(each)) for each in (self.p, self.q)]

    @property
    def _theory(self) -> str:
        return f"ρ(M) = {self.rho:.4g}, so {super()._theory}"


def node_layer(
    m: Multiplex,
    p: ArrayLike = 2.0,
    q: ArrayLike = 2.1,
    *,
    tol: ArrayLike | None = None,
    max_iter: ArrayLike = MAX_ITER,
    init: Init = None,
    throw: bool = True,
) -> NodeLayerCentrality:
    """Score nodes by their neighbours and layers, and layers by the nodes that they link.

    With T[i, j, k] the weight of the link from j to i in layer k, the scores x and y solve

        Σ_{j,k} T[i,j,k] x_j y_k = λ x_i^p        Σ_{i,j} T[i,j,k] x_i x_j = μ y_k^q

    and each sums to 1. If q(p − 1) > 2 the solution is unique, connected or not. Otherwise there
    can be several, and `init` chooses. Only the nodes that a cycle reaches score above 0, so with
    undirected links every node that has one. The scores are differentiable in p, q and the weights.

    Tudisco, Arrigo and Gautier, "Node and layer eigenvector centralities for multiplex networks",
    SIAM Journal on Applied Mathematics 78, 853 (2018).

    Args:
        m: The multiplex.
        p, q: Positive exponents. Larger ones even out the nodes' and the layers' scores.
        tol, max_iter, init, throw: As for `node_edge`.

    >>> import hyperjax as hj
    >>> links = [("a", "b", "rail"), ("b", "c", "rail"), ("b", "d", "air")]
    >>> hj.centrality.node_layer(hj.Multiplex.from_edges(links))
    Centrality of 4 nodes and 2 layers
      nodes: b 0.3..., a 0.2..., c 0.2..., d 0.1...
      layers: rail 0.6..., air 0.3...
      converged in ... steps; ρ(M) = 0.984, so the solution is unique
    """
    Multiplex._require(m)
    p, q = checked_exponent(p, "p"), checked_exponent(q, "q")
    fields = with_scalars_placed({"p": p, "q": q}) | {"directed": m.directed}
    return rank(
        _NodeLayer(m, p, q), tol, max_iter, init, throw, result=NodeLayerCentrality, **fields
    )


class _NodeLayer(Method):
    p: Float[Array, ""]
    q: Float[Array, ""]

    wide = True
    contracting = True
    also_scores = "layers"

    def others(self, x: Wide) -> Wide:
        return self.network.to_layers(x, x) ** (1 / self.q)

    def update(self, x: Wide, y: Wide) -> Wide:
        return self.network.to_targets(x, y) ** (1 / self.p)

    def scores(self, x: Wide, y: Wide, image: Wide) -> Scores:
        log_lambda = self.p * image.log_total() - x.log_total() - y.log_total()
        log_mu = self.q * y.log_total() - 2 * x.log_total()
        return Scores(image, y, [*map(array_module(x).exp, (log_lambda, log_mu))])

    @property
    def theory(self) -> Theory:
        unique = self.q * (self.p - 1) > 2
        return Theory(
            unique=unique,
            # Without the guarantee, whole steps can oscillate for ever, as on bipartite links.
            damping=select(unique, 0.0, 0.5),
            warmup=Warmup(0.5),
            valid=self.support.any(),
        )

    def explain(self, status: Status) -> None:
        self.network._check_cycles()
