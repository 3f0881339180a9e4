"""A centrality's parameters, fitted in one call."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike

from hyperjax._utilities import interruptible
from hyperjax.centrality import Centrality, Exponents, node_edge, node_layer
from hyperjax.fitting._estimates import Estimates, best_fit, prior
from hyperjax.fitting._losses import ranking_loss
from hyperjax.fitting._misfit import Loss
from hyperjax.fitting._parameters import FreeExponents, FreePQ, Positive
from hyperjax.networks import Hypergraph, Multiplex

_SPREAD = 3.0  # the prior's standard deviation on logarithms, which is a factor of 20
# The most that the sharpness times the log-scores' standard deviation can be. A ranking without
# noise would otherwise sharpen until the solve's rounding showed in the loss.
_SHARPEST = 200.0
_OTHER_STARTS = (0.5, 1.0), (0.1, 10.0)  # f·psi and g·phi of the default, and of the preset "max"
_DECISIVE = 5.0  # a gain in log-likelihood that noise reaches about once in a thousand times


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
        start: As for `FreeExponents`. For a ranking on disconnected data it tries others too.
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

    starts = [FreeExponents(start, ranking_only=loss.likelihood)]
    if loss.likelihood and h.largest_component().num_edges < h.num_edges:
        # Near ρ = 1 the scores outside the dominant component all fall towards 0 together, which
        # gives a ranking's loss several local minima.
        g = np.exp(starts[0].log_g.value)  # type: ignore[union-attr]
        others = [Exponents(f=f_psi, g=g, phi=g_phi / g) for f_psi, g_phi in _OTHER_STARTS]
        starts += [FreeExponents(each, ranking_only=True) for each in others[start is None :]]
    return _fit(node_edge, h, starts, loss, names, reported, options)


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

    return _fit(solve, m, [FreePQ(p, q)], _as_loss(m, target), ["p", "q"], reported, options)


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

    free, names = [Positive(np.ones(m.num_layers))], list(m.layer_names)
    return _fit(solve, m, free, _as_loss(m, target), names, jnp.asarray, options, weights, spread)


def _as_loss(network: Hypergraph | Multiplex, target: Any) -> Loss:
    return target if isinstance(target, Loss) else ranking_loss(network, target)


@interruptible()
def _fit(
    solve: Callable[..., Centrality],
    network: Any,
    starts: Sequence[Any],
    loss: Any,
    names: Sequence[Hashable],
    reported: Callable[[Any], Array],
    options: dict[str, Any],
    value: Callable[[Any], Any] = lambda free: free.value,
    spread: float = _SPREAD,
) -> Estimates:
    """Fit the parameters of `solve`, and a sharpness too if the loss is a likelihood.

    `value` turns free parameters into those that `solve` takes, and `reported` turns those into the
    estimates, which have these `names`. Each solve starts from the result of the one before.
    """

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

    def report(point: tuple) -> tuple[Any, Array]:
        params = value(point[0])
        return params, reported(params)

    first = solve(network, eqx.filter_jit(value)(starts[0]), init=None)
    jax.eval_shape(loss, first)  # an unsuitable loss raises here, with a short traceback
    sharpness, power = (Positive(1.0), 1.0) if loss.likelihood else (None, None)
    points = [(free, sharpness) for free in starts]
    data, state = (network, loss), (first, power)
    found = best_fit(objective, points, data, options, state, report, names, loss.likelihood)
    result, power = found.state
    if power is None:
        return replace(found, result=result)
    chance, backwards = map(float, _baselines(loss, first))
    weak = found.loss > chance - 1
    if weak and backwards < chance - _DECISIVE and options.get("throw", True):
        raise ValueError(
            "the data runs against the centrality, and no parameters turn that round: a ranking "
            "lists the best first, and a comparison the winner first. If yours does, pass "
            "throw=False for the best fit, which is no better than chance."
        )
    return replace(found, result=result, sharpness=float(power), _by_chance=weak)


@eqx.filter_jit
def _baselines(loss: Any, result: Centrality) -> tuple[Array, Array]:
    """Return the loss of guessing at random, and the least loss of the reversed scores."""
    sharpnesses = -jnp.array([0, 0.1, 0.3, 1]) / loss._deviation(result)
    losses = jax.vmap(lambda each: loss(result, each))(sharpnesses)
    return losses[0], losses.min()
