"""From the arguments of belief propagation to a sweep, and to its first beliefs."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float
from scipy.optimize import linear_sum_assignment

from hyperjax._kernels import total_by_kind
from hyperjax._utilities import (
    array_module,
    check_positions,
    concrete,
    default_float,
    is_traced,
    pad,
    placed,
    seed_words,
)
from hyperjax.blockmodel import Affinity, Blockmodel
from hyperjax.clustering._propagation._edges import ObservedEdges
from hyperjax.clustering._propagation._marginals import Marginals
from hyperjax.clustering._propagation._sweep import Beliefs, Sweep
from hyperjax.clustering._spectral._spectral import bethe_hessian
from hyperjax.networks import Hypergraph
from hyperjax.nonbacktracking import EdgeClasses


def sweep_for(h: Hypergraph, model: Blockmodel, known: Mapping[Any, int] | None) -> Sweep:
    kinds = EdgeClasses.by_size(h)
    Blockmodel._require(model)
    if missing := {*kinds.sizes.tolist()} - {*model.sizes}:
        raise ValueError(
            f"the model has no size {min(missing)}: add it, or drop those edges with with_sizes"
        )
    generic = type(model.affinity).logarithms is Affinity.logarithms
    edges = h._of_structure(f"present {generic}", lambda: ObservedEdges.of(kinds, generic))
    capacity, weights = edges.tables.nodes.groups.capacity, h._valid_edge_weights()
    check_positions(model.num_groups * max(len(edges.tables.kinds), capacity), "messages")
    if is_traced(weights):
        totals: Any = total_by_kind(weights, kinds.of_edge + 1, len(kinds.sizes) + 1)[1:]
    else:
        totals = np.bincount(kinds.of_edge + 1, weights)[1:].astype(weights.dtype)

    theta = np.ones(h.num_nodes) if model.theta is None else model.theta
    if len(theta) != h.num_nodes:
        raise ValueError(
            f"the model has theta for {len(theta):,} nodes, but there are {h.num_nodes:,}"
        )
    theta = array_module(theta).asarray(theta)

    groups = np.full(capacity, -1, np.int32)
    groups[: h.num_nodes] = known_groups(h, known, model.num_groups) + 1
    return Sweep(
        edges,
        model.affinity,
        model.proportions,
        pad(weights, len(edges.kinds), None, edges.tables.edges.groups.sharding),
        placed(totals),
        pad(theta / theta.sum(), capacity, default_float()),
        placed(groups),
    )


def known_groups(h: Hypergraph, known: Any, num_groups: int | None) -> np.ndarray:
    """Each node's known group, or −1."""
    if not (known is None or hasattr(known, "items")):
        raise TypeError("known must map nodes' names to their groups, as in {'a': 0, 'b': 1}")
    groups, limit = np.full(h.num_nodes, -1, np.int32), num_groups or h.num_nodes
    for node, group in () if known is None else known.items():
        if not (isinstance(group, Integral) and 0 <= int(group) < limit):
            raise ValueError(
                f"a known group is a whole number from 0 to {limit - 1}, but that of {node!r} is "
                f"{group!r}"
            )
        groups[h.node_names.position(node, "node")] = int(group)
    return groups


def start_for(h: Hypergraph, sweep: Sweep, init: Any, seed: Any) -> Beliefs:
    shape = len(sweep.proportions), len(sweep.edges.tables.kinds)
    if isinstance(init, Marginals):
        if init.node_names != h.node_names or init.beliefs.messages.shape != shape:
            raise ValueError("init is a result on other nodes, edges or groups: pass its labels")
        messages = init.beliefs.messages
        if isinstance(messages, jax.Array) and not is_traced(messages):
            run = messages.sharding.shard_shape(shape)[1]  # each device's has its own padding
            if run * sweep.edges.tables.num_devices != shape[1]:
                raise ValueError("init is a result on other devices: pass its labels")
        return init.beliefs
    if init is None and (init := _spectral(h, sweep)) is None:
        return _from_nodes(sweep, _random(sweep.proportions, sweep.known, seed_words(seed)))
    given = getattr(init, "labels", init)
    xp = array_module(given)
    given = xp.asarray(given)
    if given.shape == (h.num_nodes,) and given.dtype.kind in "biu":
        if (labels := concrete(given)) is not None and labels.max() >= shape[0]:
            raise ValueError(f"init has group {labels.max()}, but the model has {shape[0]} groups")
        given = (given[:, None] == np.arange(shape[0])) + 0.05
    if given.shape != (h.num_nodes, shape[0]):
        raise ValueError(
            f"init must be {h.num_nodes:,} integer labels, or that many rows of {shape[0]} "
            f"probabilities, but has shape {given.shape} and type {given.dtype}"
        )
    if (values := concrete(given)) is not None and not (values >= 0).all():
        raise ValueError("init's probabilities must not be negative or NaN")
    return _from_nodes(sweep, pad(given.T, len(sweep.known), default_float()))


def _spectral(h: Hypergraph, sweep: Sweep) -> np.ndarray | None:
    """Spectral labels, where a random start is not safe.

    From that, groups can take each other's places, which matters if they are unequal or known, and
    large edges can all choose one group.
    """
    q, known = concrete(sweep.proportions), concrete(sweep.known)
    if q is None or known is None:
        return None
    if np.ptp(q) < 0.02 and sweep.edges.sizes[-1] <= 10 and not (known > 0).any():
        return None
    with jax.core.eval_context():
        weights = concrete(h.edge_weights)
        plain = h.with_weights(
            np.ones(h.num_edges) if weights is None else weights, np.ones(h.num_nodes)
        )
        found = bethe_hessian(plain, min(len(q), h.num_nodes))
    # Groups are matched by their sizes, and among like sizes by the known labels.
    shares = np.bincount(found.labels, minlength=len(q)) / h.num_nodes
    misfit, told = 100 * abs(shares[:, None] - q), np.flatnonzero(known > 0)
    np.subtract.at(misfit, (found.labels[told], known[told] - 1), 1)
    return linear_sum_assignment(misfit)[1][found.labels] if found.detected else None


@jax.jit
def _random(q: Array, known: Array, seed: Array) -> Array:
    key = jax.random.wrap_key_data(seed, impl="threefry2x32")
    noise = jax.random.exponential(key, (len(q), len(known)), q.dtype)
    return q[:, None] * (noise + 1000 * jnp.any(known > 0))  # noise must not outvote known labels


@jax.jit
def _from_nodes(sweep: Sweep, chances: Float[Array, "groups nodes"]) -> Beliefs:
    groups = np.arange(1, len(chances) + 1)[:, None]
    chances = jnp.where(sweep.known > 0, sweep.known == groups, chances + 1e-9)
    chances *= (sweep.known >= 0) / chances.sum(0)
    return Beliefs(sweep.edges.tables.nodes.spread(chances), jnp.sum(sweep.theta * chances, 1))
