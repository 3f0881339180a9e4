"""Learning a blockmodel's parameters without labels."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import equinox as eqx
import jax
import numpy as np
from jaxtyping import ArrayLike

from hyperjax._kernels import Segments
from hyperjax._utilities import default_float, interruptible, on_host, placed, scalar
from hyperjax.blockmodel import Blockmodel, FreeModel
from hyperjax.clustering._propagation._em import STEPS, Expectation
from hyperjax.clustering._propagation._marginals import Marginals
from hyperjax.clustering._propagation._propagation import MAX_SWEEPS, belief_propagation, diagnose
from hyperjax.clustering._propagation._setup import start_for, sweep_for
from hyperjax.clustering._propagation._sweep import Sweep
from hyperjax.clustering._result import require_clusterable
from hyperjax.networks import BySize, Hypergraph
from hyperjax.solvers import check_settings, fit, solve

_OPENING = 3  # closed-form steps on a given start, before its first sweep
_opened = jax.jit(Expectation.opened)


@interruptible()
def learn(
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
    """Belief propagation, with the model's parameters moved to a minimum of the free energy.

    `model` gives the family, θ and the starting point, and the result's `model` is the learned one.
    All-or-nothing, mixture and pairwise models take a closed-form step with each sweep, and learn
    their proportions too. Any other affinity is fitted by gradient. The arguments are those of
    `belief_propagation`, but this runs on the host.

    The minimum is local, and a start with no structure can stay there. `hj.cluster` chooses starts.

    >>> import hyperjax as hj
    >>> h, _ = hj.blockmodel.planted({2: 5, 3: 5}, {2: 0.1, 3: 0.7}).sample(500)
    >>> guess = hj.blockmodel.planted({2: 5, 3: 5}, {2: 0.3, 3: 0.5})
    >>> print(hj.clustering.learn(h, guess).model.affinity.inside.stacked.mean(1).round(1))
    [0.1 0.7]
    """
    require_clusterable(h, model)
    options: dict[str, Any] = {"known": known, "tol": tol, "max_iter": max_iter}
    if type(model.affinity) not in STEPS:
        first = belief_propagation(h, model, init=init, seed=seed, throw=throw, **options)
        return _by_gradient(h, first, throw, options) if first.converged else first

    problem = _problem(h, model, known, init, seed, _OPENING * (init is not None))
    tol, max_iter = check_settings(tol, max_iter, default_float())
    (sweep, beliefs), _, report = solve(problem, tol, max_iter, throw, diagnose)
    return Marginals.of(h, _learned(h, model, sweep), sweep, beliefs, report)


def fitted_to(
    h: Hypergraph, model: Blockmodel, known: Mapping[Any, int], init: Any, steps: int
) -> Blockmodel:
    """After closed-form steps with the beliefs held fixed."""
    return _learned(h, model, _opened(_problem(h, model, known, init, 0, steps)))


def _problem(
    h: Hypergraph, model: Blockmodel, known: Any, init: Any, seed: Any, opening: int
) -> Expectation:
    sweep = sweep_for(h, model, known)
    sizes, by_size = sweep.edges.sizes, h._of_structure("by size", lambda: _by_size(h, sweep))
    affinity = jax.tree.map(
        lambda node: _only(node, sizes), model.affinity, is_leaf=lambda n: isinstance(n, BySize)
    )
    start = start_for(h, sweep, init, seed)
    return Expectation(replace(sweep, affinity=affinity), start, by_size, scalar(opening, np.int32))


def _by_size(h: Hypergraph, sweep: Sweep) -> Segments:
    kinds, count, devices = (
        on_host(sweep.edges.kinds),
        len(sweep.edges.sizes) + 1,
        h.incidences.devices,
    )
    if devices is None:
        return Segments.of(kinds[: h.num_edges], count, len(kinds))
    owners = {k: kinds[part] for k, part in devices.slices(h.num_edges).items()}
    return Segments.sharded(devices, owners, count, devices.block(h.num_edges), cut=False)


def _learned(h: Hypergraph, model: Blockmodel, sweep: Sweep) -> Blockmodel:
    """Not through the constructor, whose checks the last iterate of a failed solve may not pass."""
    sizes, q = sweep.edges.sizes, np.asarray(sweep.proportions)
    degrees = BySize(
        placed(np.asarray(sweep.totals) * np.array(sizes, np.float32) / h.num_nodes), sizes
    )
    parts = sweep.affinity, degrees, placed(q / q.sum())
    return eqx.tree_at(lambda m: (m.affinity, m.degrees, m.proportions), model, parts)


def _by_gradient(h: Hypergraph, first: Marginals, throw: bool, options: dict) -> Marginals:
    def loss(free: FreeModel, last: Marginals) -> tuple[Any, Marginals]:
        result = belief_propagation(h, free.value, init=last, **options)
        return result.free_energy / h.num_edges, result

    return fit(loss, FreeModel(first.model), state=first, tol=1e-3, throw=throw).state


def _only(node: Any, sizes: tuple[int, ...]) -> Any:
    is_by_size = isinstance(node, BySize)
    return BySize(placed(node.select(sizes, "the model")), sizes) if is_by_size else node
