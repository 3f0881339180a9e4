"""A centrality's parameters, fitted in one call."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike

from hyperjax.centrality import Centrality, Exponents, node_edge, node_layer
from hyperjax.fitting._estimates import Estimates, Job, prior
from hyperjax.fitting._losses import Loss, ranking_loss
from hyperjax.fitting._parameters import FreeExponents, FreePQ, Positive
from hyperjax.networks import Hypergraph, Multiplex

_SPREAD = 3.0  # of the prior, on logarithms: a factor of 20
# In standard deviations of the log-scores. A ranking without noise would otherwise sharpen until
# the loss felt the solve's rounding.
_SHARPEST = 200.0


def fit_exponents(
    h: Hypergraph,
    target: Loss | Iterable[Any],
    *,
    start: str | Exponents | None = None,
    **options: Any,
) -> Estimates:
    """The exponents of `node_edge`, with ρ ≤ 1, that best explain a ranking or a loss.

    `params` is an `Exponents`. The estimates are f·psi and g·phi, and from scores g too.

    Args:
        h: The hypergraph.
        target: Node names, the best first; or a loss on the nodes, such as `comparison_loss` gives.
        start: As for `FreeExponents`.
        options: Those of `fit`.

    >>> import hyperjax as hj
    >>> h = hj.Hypergraph.from_edges([[0, 1, 2], [2, 3], [3, 4, 5, 6], [0, 6], [2, 6], [1, 7]])
    >>> scores = hj.centrality.node_edge(h, g=0.5, phi=3, psi=0.4)
    >>> hj.fitting.fit_exponents(h, hj.fitting.score_loss(h, scores)).estimates.round(2).to_dict()
    {'f·psi': 0.4, 'g·phi': 1.5, 'g': 0.5}
    """
    Hypergraph._require(h)
    loss = _as_loss(h, target)
    if loss.of != "nodes":
        raise ValueError(
            "fit_exponents takes data on the nodes. Edge scores depend on psi too, so fit those "
            "with hj.fit"
        )
    names = ["f·psi", "g·phi", "g"][: 2 if loss.likelihood else 3]

    def reported(e: Exponents) -> Array:
        return jnp.stack([e.f * e.psi, e.g * e.phi, e.g][: len(names)])  # type: ignore[operator]

    free = FreeExponents(start, ranking_only=loss.likelihood)
    return _fit(node_edge, h, free, loss, names, reported, options)


def fit_pq(
    m: Multiplex,
    target: Loss | Iterable[Any],
    *,
    p: ArrayLike = 2.0,
    q: ArrayLike = 3.0,
    **options: Any,
) -> Estimates:
    """The p and q of `node_layer`, with ρ(M) < 1, that best explain a ranking or a loss.

    `params` is a dict, so `node_layer(m, **fitted.params)` uses it.

    Args:
        m: The multiplex.
        target: Node names, the best first; or a loss on the nodes or the layers.
        p, q: Where to start.
        options: Those of `fit`.
    """
    Multiplex._require(m)

    def solve(m: Multiplex, exponents: dict[str, Any], init: Any) -> Centrality:
        return node_layer(m, **exponents, init=init)

    def reported(exponents: dict[str, Array]) -> Array:
        return jnp.stack([exponents["p"], exponents["q"]])

    return _fit(solve, m, FreePQ(p, q), _as_loss(m, target), ["p", "q"], reported, options)


def fit_layer_weights(
    m: Multiplex,
    target: Loss | Iterable[Any],
    *,
    method: Callable[..., Centrality] = node_layer,
    spread: float = 1.0,
    **options: Any,
) -> Estimates:
    """The weights of the layers that best explain a ranking or a loss.

    `params` is an array, for `m.with_weights(layers=fitted.params)`. Scores do not depend on the
    weights' scale, so their sum stays as it was. A layer of weight 0 stays absent.

    Args:
        m: The multiplex, whose layers' weights are the start.
        target: Node names, the best first; or a loss on the nodes or the layers.
        method: The centrality, called as `method(m, init=...)`, such as `partial(node_layer, p=3)`.
        spread: How far the logarithm of a weight is expected to move. It matters where data is few.
        options: Those of `fit`.
    """
    Multiplex._require(m)
    if not 0 < spread < np.inf:
        raise ValueError(f"spread must be positive and finite, but is {spread}")
    given = np.asarray(m.layer_weights)

    def weights(factors: Positive) -> Array:
        scaled = given * factors.value
        return scaled * (given.sum() / jnp.sum(scaled))

    def solve(m: Multiplex, layers: Any, init: Any) -> Centrality:
        return method(m.with_weights(layers=layers), init=init)

    free, names = Positive(np.ones(m.num_layers)), list(m.layer_names)
    return _fit(solve, m, free, _as_loss(m, target), names, jnp.asarray, options, weights, spread)


def _as_loss(network: Hypergraph | Multiplex, target: Any) -> Loss:
    return target if isinstance(target, Loss) else ranking_loss(network, target)


def _fit(
    solve: Callable[..., Centrality],
    network: Any,
    free: Any,
    loss: Any,
    names: Sequence[Hashable],
    reported: Callable[[Any], Array],
    options: dict[str, Any],
    value: Callable[[Any], Any] = lambda free: free.value,
    spread: float = _SPREAD,
) -> Estimates:
    def objective(point: tuple, last: tuple, network: Any, loss: Any) -> tuple[Array, tuple]:
        free, sharpness = point
        result = solve(network, value(free), init=last[0])
        if sharpness is None:
            # The scores' variance is unknown, so the prior weighs in proportion to the misfit.
            penalty = 2 * prior(free, spread) / len(loss.positions)
            return loss(result) * (1 + penalty), (result, None)
        penalty = prior(free, spread) + prior(sharpness, _SPREAD)
        power = 1 / (1 / sharpness.value + 1 / _SHARPEST) / loss._deviation(result)
        return loss(result, power) + penalty, (result, power)

    first = solve(network, eqx.filter_jit(value)(free), init=None)
    jax.eval_shape(loss, first)  # a loss that does not suit raises here, with a short traceback
    job = Job(
        objective,
        lambda point: value(point[0]),
        lambda point: reported(value(point[0])),
        names,
        loss.likelihood,
    )
    sharpness, power = (Positive(1.0), 1.0) if loss.likelihood else (None, None)
    found = job.run((free, sharpness), (first, power), (network, loss), **options)
    result, power = found.state
    return replace(found, result=result, sharpness=None if power is None else float(power))
