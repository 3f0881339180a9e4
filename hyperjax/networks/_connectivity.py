"""Connected components on the device, for weights that may be traced."""

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Int

from hyperjax.networks._incidences import Incidences
from hyperjax.networks._kernels import incident_max


def components_without(
    incidences: Incidences,
    absent_nodes: Bool[Array, " nodes"],
    absent_edges: Bool[Array, " edges"],
    any_absent: Bool[Array, ""],
) -> Int[Array, " nodes"]:
    """Each node's component, named by one of its nodes, once the absent ones join nothing.

    Each round hooks every tree onto the highest tree that it touches and then flattens the trees,
    so even a long path takes few rounds. With nothing absent, the stored labels cost no round.
    """
    nodes, edges = incidences.nodes, incidences.edges

    def flatten(state: tuple[Array, Array]) -> tuple[Array, Array]:
        parents = state[0][state[0]]
        return parents, jnp.max(parents - state[0]) > 0

    def hook(state: tuple[Array, Array]) -> tuple[Array, Array]:
        roots = state[0]
        highest = incident_max(jnp.where(absent_nodes, 0, roots), nodes, edges, 0)
        touched = incident_max(jnp.where(absent_edges, 0, highest), edges, nodes, 0)
        parents = roots.at[roots].max(jnp.where(absent_nodes, 0, touched))
        changed = jnp.max(parents - roots) > 0
        return lax.while_loop(lambda state: state[1], flatten, (parents, changed))[0], changed

    alone = jnp.arange(nodes.capacity, dtype=jnp.int32)
    start = jnp.where(any_absent, alone, incidences.components)
    return lax.while_loop(lambda state: state[1], hook, (start, any_absent))[0]
