"""Eigenvector centrality of a flattening."""

from dataclasses import field
from typing import Any

import numpy as np
from jaxtyping import Array, ArrayLike

from hyperjax._utilities import array_module, frozen
from hyperjax.centrality._engine import Dominance, Init, Method, OfMatrix, Scores, Theory, rank
from hyperjax.centrality._result import Centrality
from hyperjax.projection import Flattening
from hyperjax.solvers import MAX_ITER, Status


def eigenvector(
    operator: Flattening,
    *,
    tol: ArrayLike | None = None,
    max_iter: ArrayLike = MAX_ITER,
    init: Init = None,
    throw: bool = True,
) -> Centrality:
    """Score nodes by the eigenvector of a flattening's largest eigenvalue: A x = λ x.

    The star also scores edges, and the supra-adjacency matrix layers. Only the component with the
    largest eigenvalue scores above 0; with directed links, that strong component and the nodes that
    it reaches. A tie is an error. The scores are differentiable in the network's weights and in the
    flattening's own parameter.

    Args:
        operator: A flattening from `hj.projection`.
        tol, max_iter, init, throw: As for `node_edge`.

    >>> import hyperjax as hj
    >>> h = hj.Hypergraph.from_edges([[0, 1], [1, 2], [2, 3]])
    >>> r = hj.centrality.eigenvector(hj.projection.clique(h))
    >>> print(f"{r[0]:.3f} {r[1]:.3f} {r.eigenvalues[0]:.3f}")
    0.191 0.309 1.618
    """
    if not isinstance(operator, Flattening):
        raise TypeError(
            f"expected a flattening, but got {type(operator).__name__}: choose one, such as "
            "hj.projection.clique(h) or hj.projection.aggregate(m)"
        )
    method = _Eigenvector(operator, operator._also_scores)
    return rank(method, tol, max_iter, init, throw, network=operator.network)


class _Eigenvector(Method):
    """The view of a flattening is its `PerronMap`."""

    also_scores: Any = field(default=None, metadata={"static": True})  # type: ignore[misc]

    def update(self, x: Array, y: None) -> Array:
        product = self.network.multiply(x)
        return array_module(x).where(product > 0, product, 0)  # rounding may leave it below 0

    def scores(self, x: Array, y: None, image: Array) -> Scores:
        # The eigenvalue is the dominant component's own, however little of the score that keeps.
        probe = array_module(x).where(self.network.reach.cyclic, frozen(x), 0)
        probe = probe / probe.max()
        rate = (probe * image).sum() / (probe * x).sum()
        nodes, others, eigenvalue = self.network.scores(x, image, rate)
        return Scores(nodes, others, [eigenvalue])

    @property
    def theory(self) -> Theory:
        matrix, length = self.network, len(self.support)
        # Where x has more than the nodes' entries, those are totals of the rest, and only receive.
        voters = 1
        if self.other_entries:
            voters = array_module(self.support).arange(length) >= self.node_entries
        return Theory(
            unique=np.True_,
            homogeneous=np.True_,
            dominance=Dominance(voters, 2 if matrix.symmetric else None, matrix.slack),
            symmetric=matrix.symmetric,
            directed=matrix.directed,
            damping=0.15 if matrix.periodic else 0.0,
            cycles_from=24 if matrix.directed else None,
            amplification=matrix.amplification,
            caution=matrix.caution,
        )

    @property
    def chain(self) -> OfMatrix:
        return OfMatrix(self.network)

    def nodes_of(self, positions: np.ndarray) -> np.ndarray:
        return self.network._nodes_of(positions)

    @property
    def other_entries(self) -> int:
        return len(self.support) - self.node_entries

    def from_nodes(self, scores: Array) -> Array:
        return self.network.from_nodes(scores)

    def explain(self, status: Status) -> None:
        if status == Status.INVALID_INPUT:
            self.network._check_nonzero()
