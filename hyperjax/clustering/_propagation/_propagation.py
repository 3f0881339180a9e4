"""Belief propagation with a given model."""

from collections.abc import Mapping
from typing import Any

from jaxtyping import ArrayLike

from hyperjax._utilities import default_float, interruptible
from hyperjax.blockmodel import Blockmodel
from hyperjax.clustering._propagation._marginals import Marginals
from hyperjax.clustering._propagation._setup import start_for, sweep_for
from hyperjax.clustering._propagation._sweep import Propagation
from hyperjax.networks import Hypergraph
from hyperjax.solvers import Status, check_settings, solve

MAX_SWEEPS = 5000


@interruptible()
def belief_propagation(
    h: Hypergraph,
    model: Blockmodel,
    *,
    known: Mapping[Any, int] | None = None,
    init: Any = None,
    seed: Any = 0,
    tol: ArrayLike | None = None,
    max_iter: ArrayLike = MAX_SWEEPS,
    throw: bool = True,
) -> Marginals:
    """Each node's posterior over the groups of a blockmodel (Chodrow, Eikmeier and Haddock, 2023).

        χ_{e→i}(s) = Ω(e_s, ψ_{j→e} for the other members j)
        ψ_{i→e}(s) ∝ q_s exp(−θ_i h(s)) Π χ_{f→i}(s), over i's other edges f

    The field h stands for the absent edges. The probabilities and the free energy are
    differentiable in the model's parameters and the edges' weights.

    Args:
        h: An edge of weight w counts as w copies.
        model: With a value for every size from 2 up that `h` has. Its `degrees` are not used.
        known: The groups, from 0, of some nodes, by name.
        init: An earlier result on this structure; or labels, or a row of probabilities, for each
            node. By default the start is random, or `bethe_hessian`'s if the groups are
            unequal or known, or the edges large.
        seed: For that random start.
        tol: The bound on the messages' mean estimated error: 1e-7, or 1e-4 in float32.
        max_iter: The most sweeps to take, here and in each derivative's solve.
        throw: If true, a failure raises `ConvergenceError`, or gives NaN under `jit` and `vmap`.
            If false, it returns the last iterate.

    >>> import hyperjax as hj
    >>> model = hj.blockmodel.planted({2: 5, 3: 5}, {2: 0.1, 3: 0.7})
    >>> h, labels = model.sample(500)
    >>> result = hj.clustering.belief_propagation(h, model, known={0: labels[0], 1: labels[1]})
    >>> result.converged, result.detected
    (True, True)
    """
    sweep = sweep_for(h, model, known)
    tol, max_iter = check_settings(tol, max_iter, default_float())
    problem = Propagation(sweep, start_for(h, sweep, init, seed))
    beliefs, _, report = solve(problem, tol, max_iter, throw, diagnose)
    return Marginals.of(h, model, sweep, beliefs, report)


def diagnose(status: Status, notes: None) -> str | None:
    if status != Status.MAX_ITER:
        return None
    return (
        "belief propagation did not settle. It is slow near the threshold, and can wander for ever "
        "if the model is much stronger than the data. Start from a clustering with init=, weaken "
        "the model, raise max_iter, or pass throw=False for the last iterate."
    )
