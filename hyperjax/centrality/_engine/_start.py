"""Where a solve starts: from uniform scores, or from the user's."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int

from hyperjax._kernels import usable
from hyperjax._utilities import (
    all_of,
    array_module,
    concrete,
    default_float,
    is_traced,
    pad,
    scalar,
    select,
)
from hyperjax.centrality._engine._method import Method
from hyperjax.centrality._result import Centrality
from hyperjax.networks import Network
from hyperjax.solvers import Progress, least_score

_TRIAL_STEP = 32


class Start(NamedTuple):
    """The scores to start from. Cold and warm starts have one structure, and share a program."""

    scores: Float[Array, " n"]
    beyond: Any  # an earlier solve's entries beyond the nodes', or 0 if unknown
    cold: Bool[Array, ""]  # whether to ignore the scores
    num_edges: Int[Array, ""]  # of the network itself, whatever its stack or its shards
    largest_degree: Int[Array, ""]

    @classmethod
    def of(cls, init: Any, network: Network, method: Method) -> Start:
        length, dtype = method.node_entries, default_float()

        def padded(values: Any, length: int) -> Array:
            if values is None:
                zeros = f"{length} zeros in {dtype}"
                return network._of_structure(zeros, lambda: pad(np.zeros(0), length, dtype))
            return pad(values, length, dtype)

        scores = None if init is None else network._own(_checked(init, network), "nodes")
        rest, beyond = method.other_entries, getattr(init, "notes", None)
        known = beyond.beyond if beyond and np.shape(beyond.beyond) == (rest,) else None
        return cls(
            padded(scores, length),
            padded(known, rest) if rest else None,
            scalar(init is None, np.bool_),
            network._count("edges"),
            network._largest_degree,
        )

    def logs(self, method: Method, support: Array, tol: Array) -> Array:
        """Return the logarithms of the first iterate, with the largest at 0."""
        xp = array_module(support, self.scores)
        # A start at exactly 0 could keep a component, or a node under log-exp, there for ever.
        least = 2 * least_score(tol, len(self.scores))
        given = xp.maximum(self.scores / xp.max(self.scores), least)
        given = method.from_nodes(given)
        if self.beyond is not None:
            known = xp.append(xp.zeros_like(self.scores), self.beyond)
            given = xp.where(known > 0, xp.maximum(known, least), given)
        given = xp.where(support, given, 0)
        return select(self.cold, self.uniform_logs(method, support), xp.log(given / xp.max(given)))

    def uniform_logs(self, method: Method, support: Array) -> Array:
        """Return the logarithms of the iterate in which all the nodes score the same."""
        xp = array_module(support, self.scores)
        logs = 0 if self.beyond is None else xp.log(method.from_nodes(xp.ones_like(self.scores)))
        return xp.where(support, logs, -np.inf).astype(self.scores.dtype)

    def afresh_if_misled(self, image: Array, progress: Progress, unique: Any) -> tuple[Array, Any]:
        """Start afresh if a warm start has left the right scores tiny, and climbing slowly.

        Return the image, and whether the step is one of two that must be plain to show that.
        """
        on_trial = all_of(~self.cold, unique, progress.steps // 2 == _TRIAL_STEP // 2)
        misled = all_of(
            on_trial, progress.steps % 2 == 1, progress.growth > 1000 * progress.residual
        )
        xp = array_module(image)
        return select(misled, xp.where(image > -np.inf, 0, image), image), on_trial


def _checked(init: Any, network: Network) -> Any:
    if isinstance(init, Centrality):
        if init.node_names != network.node_names:
            raise ValueError("init is a result for other nodes, or for the same in another order")
        init = init.nodes
    elif isinstance(init, Mapping):
        raise TypeError("init must be a result, or an array in the order of node_names")
    init = jnp.asarray(init) if is_traced(init) else np.asarray(init, float)
    if init.shape != (network.num_nodes,):
        raise ValueError(
            f"init needs {network.num_nodes:,} scores, one a node, but has shape {init.shape}"
        )
    known = concrete(init)
    if known is not None and not (usable(known).all() and known.any()):
        raise ValueError("init's scores must be finite and nonnegative, and not all 0")
    return init
