"""Where a solve starts: from uniform scores, or from the user's."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float

from hyperjax._kernels import usable
from hyperjax._utilities import concrete, default_float, is_traced, pad, scalar
from hyperjax.centrality._engine._logs import Logs
from hyperjax.centrality._result import Centrality
from hyperjax.networks import Network
from hyperjax.solvers import Progress, least_score

_TRIAL_STEP = 32


class Start(NamedTuple):
    scores: Float[Array, " n"]
    cold: Bool[Array, ""]  # whether to ignore them; so cold and warm starts share one program
    places: Array | None  # in a stack, the size that the network's tables would have without it

    @classmethod
    def of(cls, init: Any, network: Network, capacity: int) -> "Start":
        places = network._counts and network._counts.places
        if init is None:
            unused = network._of_structure(
                f"{capacity} zeros in {default_float()}",
                lambda: pad(np.zeros(0), capacity, default_float()),
            )
            return cls(unused, scalar(True, np.bool_), places)
        scores = pad(network._own(_checked(init, network), "nodes"), capacity, default_float())
        return cls(scores, scalar(False, np.bool_), places)

    def logs(self, support: Bool[Array, " n"], tol: Array) -> Logs:
        # A start at exactly 0 could keep a component, or a node under log-exp, there for ever.
        least = 2 * least_score(tol, len(self.scores))
        given = jnp.maximum(self.scores / jnp.max(self.scores), least)
        return jnp.where(support, jnp.where(self.cold, 0, jnp.log(given)), -jnp.inf)

    def afresh_if_misled(
        self, image: Logs, progress: Progress, unique: Array | bool = True
    ) -> tuple[Logs, Bool[Array, ""]]:
        """A warm start can leave the right scores tiny, and climbing slowly. Then start afresh.

        This also says whether the step is one of two that must be plain, to show that.
        """
        on_trial = ~self.cold & unique & (progress.steps // 2 == _TRIAL_STEP // 2)
        misled = on_trial & (progress.steps % 2 == 1) & (progress.growth > 1000 * progress.residual)
        return jnp.where(misled & (image > -jnp.inf), 0, image), on_trial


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
