"""Node and layer centrality of a multiplex."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, ArrayLike, Bool, Float

from hyperjax._kernels import LAYERS, TARGETS, link_sum, square_sum, unit
from hyperjax._utilities import array_module, is_traced, log, positive
from hyperjax.centrality._engine._alternation import Alternation, Halves
from hyperjax.centrality._engine._logs import Logs, log_total, raised
from hyperjax.centrality._engine._start import Start
from hyperjax.centrality._result import Centrality, Notes
from hyperjax.networks import Multiplex
from hyperjax.solvers import MAX_ITER, Status, Vector, plain, sprint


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
    init: Centrality | ArrayLike | None = None,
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
    p, q, fed = positive(p, "p"), positive(q, "q"), m._weighted().reach.fed
    problem = _NodeLayer(m._graph("layers", m.links.axes), fed, Start.of(init, m, len(fed)), p, q)
    settings = tol, max_iter, throw, partial(_diagnose, m)
    return NodeLayerCentrality._solved(
        problem, m, "layers", *settings, p=p, q=q, directed=m.directed
    )


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class _NodeLayer(Alternation):
    p: Float[Array, ""]
    q: Float[Array, ""]

    def to_nodes(self, x: Logs, y: Logs) -> tuple[Logs, Array]:
        sums, offset = self.log_sum((None, x, y), TARGETS)
        return raised(sums, 1 / self.p), offset

    def to_layers(self, x: Logs) -> tuple[Logs, Array]:
        sums, offset = self.log_sum((x, x, None), LAYERS)
        return raised(sums, 1 / self.q), offset

    def head_start(self, vector: Vector, tol: Array, max_iter: Array) -> tuple[Vector, Array]:
        """The paper's iteration, on the scores themselves. Later steps mend any underflow."""

        def step(x: Array, y: Array) -> tuple[Array, Array]:
            x = _root(link_sum(self.graph.tensor, (None, x, y), TARGETS), self.p)
            return x, _root(square_sum(self.graph.tensor, x), self.q)

        wanted, uniform = self.unique & self.init.cold, self._split(jnp.where(vector == 0, 1.0, 0))
        scores, steps = sprint(step, uniform, wanted, tol, max_iter)
        joined = jnp.concatenate(scores)
        logs = jnp.log(jnp.where(joined > 0, joined, jnp.finfo(vector.dtype).eps ** 2))
        return jnp.where(wanted & (vector > -jnp.inf), logs, vector), steps

    def eigenvalues(self, x: Logs, y: Logs, halves: Halves) -> Array:
        new_x, new_y = log_total(halves.x), log_total(halves.y)
        log_lambda = halves.x_offset + self.p * new_x - log_total(x) - log_total(y)
        log_mu = halves.y_offset + self.q * new_y - 2 * new_x
        return unit(self.graph.extent) * jnp.exp(jnp.stack([log_lambda, log_mu]))

    @property
    def valid(self) -> Bool[Array, ""]:
        return ~jnp.isnan(self.p + self.q)

    @property
    def unique(self) -> Bool[Array, ""]:
        return self.q * (self.p - 1) > 2

    @property
    def damped(self) -> Bool[Array, ""]:
        """Without the guarantee, whole steps can oscillate for ever, as on bipartite links."""
        return ~self.unique


def _root(sums: Array, degree: Array) -> Array:
    top = jnp.max(sums)
    return lax.cond(
        degree == 2, lambda: jnp.sqrt(sums / top), lambda: jnp.exp(log(sums / top) / degree)
    )


def _diagnose(m: Multiplex, status: Status, notes: Notes) -> None:
    m._check_weights()
    m._check_cycles()
