"""A user's own ranking."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Bool

from hyperjax._kernels import usable
from hyperjax._utilities import Staged, array_module, default_float, placed, stage
from hyperjax.centrality._engine import Init, Method, Scores, Theory, rank
from hyperjax.centrality._result import Centrality
from hyperjax.networks import Hypergraph, Multiplex
from hyperjax.solvers import MAX_ITER, PASSES, Status


def solve(
    update: Callable[..., Array],
    h: Hypergraph | Multiplex,
    *args: Any,
    tol: ArrayLike | None = None,
    max_iter: ArrayLike = MAX_ITER,
    init: Init = None,
    throw: bool = True,
) -> Centrality:
    """Score nodes by an equation of your own: λ x = update(x, h, *args), where x sums to 1.

    The solve starts from uniform scores, and is damped and accelerated. If the equation has several
    solutions, `init` chooses. The scores and λ are differentiable in the network's weights, in
    `args`, and in whatever `update` closes over.

    Args:
        update: A function written with `jax.numpy`, `h.to_edges` and `h.to_nodes`. It takes and
            returns a nonnegative vector with an entry for each node, in the order of `node_names`.
        h: The hypergraph, or a multiplex.
        args: Any pytrees. New values of their arrays and floats compile nothing again.
        tol, max_iter, init, throw: As for `node_edge`.

    >>> import hyperjax as hj
    >>> def update(x, h, power):
    ...     return h.to_nodes(h.edge_weights * h.to_edges(x)) ** power
    >>> r = hj.centrality.solve(update, hj.sunflower(9), 0.5)
    >>> print(f"{r[0] / r[1]:.3f}")
    3.000
    """
    (Multiplex if isinstance(h, Multiplex) else Hypergraph)._require(h)
    if not callable(update):
        raise TypeError(f"update must be a function of (x, h, *args), but is {update!r}")

    def checked(x: Array, update: Callable[..., Array], h: Any, args: Any) -> Array:
        image = jnp.asarray(update(x, h, *args))
        if image.shape != x.shape or jnp.iscomplexobj(image):
            raise ValueError(
                f"update must return a real vector with an entry for each of the {len(x):,} nodes, "
                f"but returns shape {image.shape} and type {image.dtype}"
            )
        return image.astype(x.dtype)

    example = jax.ShapeDtypeStruct((h.num_nodes,), default_float())
    try:
        staged = stage(checked, example, extra=(update, h, args))
    except (jax.errors.TracerArrayConversionError, jax.errors.ConcretizationTypeError) as error:
        raise TypeError(
            "update must be written with jax.numpy, not with NumPy, SciPy, math or Python's `if`"
        ) from error
    weights = h.edge_weights, h.layer_weights if isinstance(h, Multiplex) else h.node_weights
    xp = array_module(weights)
    valid = placed(xp.asarray(usable(xp.concatenate(weights)).all()))
    return rank(_Own(None, staged, h.node_mask, valid), tol, max_iter, init, throw, network=h)


class _Own(Method):
    function: Staged
    nodes: Bool[Array, " n"]
    valid_weights: Bool[Array, ""]

    def update(self, x: Array, y: None) -> Array:
        x = jnp.where(x > 0, x, 0)  # a root's infinite slope at 0 must not reach the other scores
        image = self.function(x / jnp.sum(x))
        return image * jnp.where(image < 0, jnp.nan, 1)

    def scores(self, x: Array, y: None, image: Array) -> Scores:
        return Scores(image, eigenvalues=[jnp.sum(image)])

    @property
    def theory(self) -> Theory:
        """Nothing is known of the update, so the solve allows for directed cycles."""
        return Theory(
            directed=True, damping=0.15, cycles_from=24, amplification=2, valid=self.valid_weights
        )

    @property
    def support(self) -> Array:
        return self.nodes

    @property
    def node_entries(self) -> int:
        return len(self.nodes)

    @property
    def hidden_work(self) -> int:
        return PASSES * self.nodes.size

    def explain(self, status: Status) -> str | None:
        if status != Status.NOT_FINITE:
            return None
        return (
            "update returned NaN, infinity, a negative score, or 0 for every node. Check that it "
            "is defined where a score is 0, and does not divide by an isolated node's degree."
        )
