"""The field of the absent edges, which keeps the groups at their sizes.

Recomputing h from the groups' shares v can oscillate, and solving h = h(v(h)) can put all the nodes
of disassortative data in one group. So each sweep solves h = h(v_old) + κ (v(h) − v_old), where κ
exceeds the true slope. That is the minimum of a convex function.
"""

from typing import Any

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float

from hyperjax._utilities import matmul, softmax_down

Groups = Float[Array, " groups"]


def settled(logits: Array, theta: Array, old: Groups, field: Groups, slope: Array) -> Groups:
    """The new h, given v_old, h(v_old) and the Jacobian of that."""
    centring = jnp.eye(len(old), dtype=old.dtype) - 1 / len(old)
    slope = lax.stop_gradient(matmul(centring, matmul(slope, centring)))
    stiffness = 2 * jnp.max(abs(jnp.linalg.eigvalsh(slope)))

    def newton(logits: Array, theta: Array, old: Groups, field: Groups, h: Groups) -> Any:
        marginals = softmax_down(logits - h[:, None] * theta)
        excess = h - field - stiffness * (jnp.sum(theta * marginals, 1) - old)
        spread = lax.stop_gradient(theta * marginals)
        covariance = jnp.diag(matmul(spread, lax.stop_gradient(theta))) - matmul(spread, spread.T)
        return -jnp.linalg.solve(jnp.eye(len(h)) + stiffness * covariance, excess), jnp.linalg.norm(
            excess
        )

    fixed = lax.stop_gradient((logits, theta, old, field))
    scale = jnp.max(fixed[1])

    def attempt(state: Any) -> Any:
        """A step that does not lower the excess is halved."""
        h, move, excess, tries = state
        new_move, new_excess = newton(*fixed, h + move)
        better = new_excess < excess
        return (
            jnp.where(better, h + move, h),
            jnp.where(better, new_move, move / 2),
            jnp.where(better, new_excess, excess),
            tries + 1,
        )

    # Once a move changes no logit by much, one more Newton step is as good as exact.
    start: Any = (fixed[3], jnp.zeros_like(field), jnp.full_like(scale, jnp.inf), 0)
    h, *_ = lax.while_loop(
        lambda state: (state[3] == 0) | (scale * jnp.max(abs(state[1])) > 0.1) & (state[3] <= 60),
        attempt,
        start,
    )
    return h + newton(logits, theta, old, field, h)[0]
