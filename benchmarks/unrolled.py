"""Backpropagation through the published iteration, as a user would write it in JAX."""

from functools import partial

import jax
import jax.numpy as jnp


@partial(jax.jit, static_argnames=("shape", "steps"))
def scores(exponents, nodes, edges, shape, steps):
    """Node scores after so many damped steps. `nodes` and `edges` list the incidences."""

    def half(old, other, inner, outer, sources, targets):
        sums = jax.ops.segment_sum((other**inner)[sources], targets, len(old))
        new = jnp.sqrt(old * sums**outer)
        return new / new.sum()

    def step(state, _):
        x, y = state
        x = half(x, y, exponents.f, exponents.g, edges, nodes)
        return (x, half(y, x, exponents.phi, exponents.psi, nodes, edges)), None

    start = tuple(jnp.full(size, 1 / size) for size in shape)
    return jax.lax.scan(step, start, length=steps)[0][0]
