"""What the one-call fits share: a weak prior, warm starts, and a table of estimates."""

from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, PyTree
lazy import pandas as pd

from hyperjax._utilities import ROWS, Summary, SummaryTable, ending
from hyperjax.fitting._errors import covering_errors
from hyperjax.solvers import ConvergenceError, Fit, fit, is_fixed


@dataclass(frozen=True, eq=False, repr=False)
class Estimates(Fit):
    """A `Fit` whose `params` are ready to use, with the `result` that they give.

    Attributes:
        result: The `Centrality`, or the `Marginals`, at the fitted parameters.
        sharpness: The power of the scores that was fitted to a ranking or to comparisons, for
            `other_loss(result, sharpness)`. With other data it is None.
    """

    result: Any
    _values: dict[Hashable, float]
    _errors: Callable[[], np.ndarray] | None
    sharpness: float | None = None
    _by_chance: bool = False

    @property
    def estimates(self) -> pd.Series:
        """The numbers that the data can identify, by name."""
        return self._series(list(self._values.values()), "estimate")

    @cached_property
    def standard_errors(self) -> pd.Series:
        """Each estimate ± 1.96 of these is a 95% interval. The loss must be a likelihood."""
        if self._errors is None:
            raise ValueError("standard errors need a loss that is a likelihood: score_loss is not")
        if not self.converged:
            raise ValueError(f"standard errors need a minimum, but this is {ending(self, 'step')}")
        return self._series(self._errors(), "standard error")

    def to_frame(self) -> pd.DataFrame:
        """Each identifiable `estimate`, and its `standard error` if it has one."""
        frame = self.estimates.to_frame()
        if self._errors is not None and self.converged:
            frame["standard error"] = self.standard_errors.to_numpy()
        return frame

    def __repr__(self) -> str:
        return super(Fit, self).__repr__()

    def _summary(self) -> Summary:
        rows = [(name, f"{value:.4g}") for name, value in list(self._values.items())[:ROWS]]
        text = ", ".join(f"{name} = {value}" for name, value in rows)
        table = SummaryTable(["parameter", "estimate"], rows, len(self._values), text)
        title = f"Estimates, at a loss of {self.loss:.6g} from {self.losses[0]:.6g}"
        more = table._replace(text=f"{text}, ...") if table.total > ROWS else table
        warning = ["it explains the data no better than chance"] * self._by_chance
        return Summary(title, [more], [ending(self, "step"), *warning])

    def _series(self, values: Any, name: str) -> pd.Series:
        index = pd.Index(list(self._values), name="parameter", tupleize_cols=False)
        return pd.Series(np.asarray(values, float), index, name=name)


def best_fit(
    loss: Callable[..., tuple[Array, Any]],
    starts: Sequence[PyTree],
    data: tuple,
    options: dict[str, Any],
    state: Any,
    report: Callable[[PyTree], tuple[Any, Array]],
    names: Sequence[Hashable],
    likelihood: bool,
) -> Estimates:
    """Run `fit` from each start, and return the first fit unless another converges to a lower loss.

    `report` turns the free parameters into the user's parameters and a vector of estimates, which
    have these `names`. The estimates get standard errors if the loss is minus a log-likelihood.
    """
    found = fit(loss, starts[0], *data, state=state, **options)
    for start in starts[1:]:
        with suppress(ConvergenceError, ValueError):  # ValueError: the loss is NaN at that start
            other = fit(loss, start, *data, state=state, **{**options, "throw": True})
            found = min(found, other, key=lambda each: each.loss)

    report = eqx.filter_jit(report)
    params, values = report(found.params)
    errors = partial(covering_errors, loss, found.params, data, found.state, lambda p: report(p)[1])
    return Estimates(
        **{**vars(found), "params": params},
        result=found.state,
        _values=dict(zip(names, values.tolist(), strict=True)),
        _errors=errors if likelihood else None,
    )


def prior(free: PyTree, spread: float) -> Array:
    """Return minus the log-density of a normal prior around 0, on the coordinates not `Fixed`.

    Without a prior the optimum may be infinite, as when a model explains the data perfectly, or
    not unique, as when the data says nothing about a parameter.
    """
    leaves = jax.tree.leaves(free, is_leaf=is_fixed)
    return sum(jnp.sum(jnp.square(leaf / spread)) for leaf in leaves if not is_fixed(leaf)) / 2  # type: ignore[return-value]
