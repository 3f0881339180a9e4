"""A blockmodel's C_k, fitted by gradient through belief propagation."""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any, Literal

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array

from hyperjax._utilities import generator, interruptible
from hyperjax.blockmodel import Blockmodel, FreeModel
from hyperjax.clustering import (
    Marginals,
    belief_propagation,
    best_blockmodel,
    checked_count,
    known_groups,
    require_clusterable,
)
from hyperjax.fitting._estimates import Estimates, best_fit, prior
from hyperjax.fitting._losses import label_loss
from hyperjax.networks import Hypergraph

_SPREAD = 3.0  # the standard deviation of the prior, which is centred on the start
# A few hidden labels can all be predicted rightly, and then the stronger a model the better it
# does. So a fit to them is held closer to its start, which is a fit to the edges.
_SPREAD_OF_PREDICTION = 1.0
_SWEEPS = 1000  # beliefs never settle under too strong a model, and the fit then steps back


@interruptible()
def fit_blocks(
    h: Hypergraph,
    known: Mapping[Any, int] | None = None,
    *,
    num_groups: int | None = None,
    start: Blockmodel | None = None,
    by: Literal["likelihood", "prediction"] = "likelihood",
    seed: Any = 0,
    **options: Any,
) -> Estimates:
    """Fit a blockmodel, from a few labels or from none.

    `params` is the `Blockmodel`, so `params.blocks()` gives the C_k, and `result` has the nodes'
    probabilities. The estimates are each size's λ_k, the trace of C_k over ℓ − 1, and C_k itself.

    Args:
        h: The hypergraph. An edge of weight w counts as w independent copies. If repeats are not
            independent, pass `h.merge_duplicates("one")`.
        known: The groups, from 0, of some nodes, by name.
        num_groups: As for `cluster`.
        start: The family, θ, the proportions and the starting point. By default `cluster` chooses
            those, and the proportions are fitted to the edges.
        by: "likelihood" maximises that of the edges and the labels together. "prediction" shows
            belief propagation half of the labels, and maximises the chance that it gives to the
            others, starting from the likelihood's fit to that half. That is less precise, but with
            many labels does not need the model to be true.
        seed: An integer or a JAX key.
        options: Those of `fit`.
    """
    require_clusterable(h, start)
    if by not in ("likelihood", "prediction"):
        raise ValueError(f"by must be 'likelihood' or 'prediction', but is {by!r}")
    shown, hidden = (known, None) if by == "likelihood" else _halves(h, known, seed)
    chosen, init = start is None, None
    if start is None:
        init = _start(h, shown, num_groups, seed)
        start = init.model
    elif hidden is not None:
        rough = fit_blocks(h, shown, start=start, seed=seed, tol=1e-2, throw=False)
        start, init = rough.params, rough.result
    # Beliefs hardly depend on the proportions, so predictions cannot tell them.
    free = FreeModel(start, proportions=chosen and hidden is None)
    if num_groups not in (None, start.num_groups):
        raise ValueError(f"num_groups is {num_groups}, but start has {start.num_groups} groups")

    def objective(free: FreeModel, last: Marginals, centre: FreeModel, hidden: Any) -> tuple:
        result = belief_propagation(h, free.value, known=shown, init=last, max_iter=_SWEEPS)
        moved = jax.tree.map(jnp.subtract, free.coordinates, centre.coordinates)
        misfit = result.free_energy if hidden is None else hidden(result)
        return misfit + prior(moved, _SPREAD if hidden is None else _SPREAD_OF_PREDICTION), result

    first = belief_propagation(h, _value(free), known=shown, init=init, seed=seed)
    _require_groups(first)
    options, data, names = {"tol": 1e-4, **options}, (free, hidden), _names(start)
    found = best_fit(objective, [free], data, options, first, _report, names, likelihood=True)
    _require_groups(found.result)
    if hidden is None:
        return found
    return replace(found, result=belief_propagation(h, found.params, known=known, init=found.state))


_value = eqx.filter_jit(lambda free: free.value)


def _require_groups(result: Marginals) -> None:
    """Refuse uniform beliefs. The gradient is 0 there, so a fit would seem to have converged."""
    if not result.detected:
        raise ValueError(
            "belief propagation sees no groups with this model, and so the edges say nothing of "
            "the C_k: give some labels with known=, or another start="
        )


def _start(h: Hypergraph, known: Any, num_groups: int | None, seed: Any) -> Marginals:
    """Return EM's fit of the best family, from the groups that `cluster` finds."""
    codes = known_groups(h, known, num_groups)
    used = np.unique(codes[codes >= 0])
    count = None if num_groups is None else checked_count(h, num_groups)
    if count is None and codes.max() >= len(used):
        raise ValueError(
            f"known has the groups {used.tolist()}: number them from 0 with no gaps, or pass "
            "num_groups= if the others have no labels"
        )
    count = count or (len(used) if len(used) > 1 else None)
    if (found := best_blockmodel(h, known, count, seed)) is None:
        raise ValueError(
            "no groups stand out from chance, so the edges say nothing of the C_k: give some "
            "labels with known=, or a model with start="
        )
    return found


def _halves(h: Hypergraph, known: Any, seed: Any) -> tuple[dict[Any, int], Any]:
    """Split each group's labels at random. Return one half, and a loss on the other half."""
    if known is None or len(known) < 2:
        raise ValueError("by='prediction' needs known labels to predict")
    pairs = list(known.items())
    pairs = sorted((pairs[k] for k in generator(seed).permutation(len(pairs))), key=lambda p: p[1])
    return dict(pairs[::2]), label_loss(h, dict(pairs[1::2]))


def _report(free: FreeModel) -> tuple[Blockmodel, Array]:
    """Return the model, and a vector of each λ_k followed by the entries of each C_k."""
    model = free.value
    blocks = model.blocks().stacked
    couplings = jnp.trace(blocks, axis1=1, axis2=2) / (blocks.shape[1] - 1)
    return model, jnp.concatenate([couplings, blocks.ravel()])


def _names(model: Blockmodel) -> list[Hashable]:
    entries = list(np.ndindex(model.num_groups, model.num_groups))
    blocks = (f"C_{k}[{s}, {t}]" for k in model.sizes for s, t in entries)
    return [*(f"λ_{k}" for k in model.sizes), *blocks]
