"""The opening of a solve that may have several solutions.

There the answer is defined as the limit of Tudisco and Higham's damped iteration,

    x ← √(x · g(H W f(y)))        y ← √(y · ψ(Hᵀ N φ(x)))

from uniform scores. Faster iterations can end elsewhere, so the solve begins with this one. It goes
on until its steps are short and shrinking, and then for as long as it is cheap. On a small
hypergraph that is all the way.
"""

from typing import NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Bool

from hyperjax._kernels import NeighbourTable
from hyperjax.centrality._engine._start import Start

_CHEAP_WORK = 1_000_000  # places in a table, times steps: a few milliseconds
_SHORT_STEP = 0.03


class Opening(NamedTuple):
    active: Bool[Array, ""]
    last_residual: Array
    cheap_steps: Array
    finished_below: Array


def begin_opening(
    edges: NeighbourTable, init: Start, needed: Array, tol: Array, max_iter: Array
) -> Opening:
    places = edges.places if init.places is None else init.places
    cheap_steps = jnp.minimum(_CHEAP_WORK // places, max_iter // 2)
    return Opening(needed, jnp.zeros_like(tol), cheap_steps, tol / 20)


def continue_opening(opening: Opening, steps: Array, residual: Array) -> Opening:
    settled = (steps > 2) & (residual < jnp.minimum(opening.last_residual, _SHORT_STEP))
    finished = (steps > 2) & (residual <= opening.finished_below)
    over = finished | settled & (steps >= opening.cheap_steps)
    return opening._replace(active=opening.active & ~over, last_residual=residual)


def damp(opening: Opening, old: Array, new: Array) -> Array:
    """The geometric mean during the opening, on logarithms, and afterwards the new value."""
    return jnp.where(opening.active, (old + new) / 2, new)
