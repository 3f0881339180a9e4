"""Checking the weights that users give, and putting them in the order of the names."""

from collections.abc import Iterable, Iterator, Mapping, ValuesView
from typing import Any

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike

from hyperjax._kernels import usable
from hyperjax._utilities import array_module, cast, concrete, default_float, is_traced, placed
from hyperjax.networks._names import Names

type GivenWeights = ArrayLike | Iterable[float] | Mapping[Any, float] | None


def as_weights(
    weights: Any, names: Names, kind: str, current: Array | None = None, real: Any = None
) -> Array:
    """Check the weights, and return an array on the device with one for each name.

    `weights` is an array or a mapping from names. Whatever it leaves out keeps its `current`
    weight, or else has weight 1. In a stack, the mask `real` is false at the padding, which gets 0.
    """
    if hasattr(weights, "iloc") and weights.ndim == 1:
        weights = _from_series(weights, names, kind)
    if weights is None and current is not None:
        return current
    if current is not None and current.ndim > 1:
        return _for_stack(weights, names, kind, current.shape, real)
    if weights is None or isinstance(weights, Mapping):
        changes = weights or {}
        positions = np.array([names.position(name, kind) for name in changes], np.int32)
        new = _as_floats(list(changes.values()), kind)
        old = np.ones(len(names)) if current is None else current
        if is_traced(old, new):
            weights = jnp.asarray(old).at[positions].set(new)
        else:
            weights = np.array(old)
            weights[positions] = new
    values = _as_floats(weights, kind)
    check_length(values, names, kind)
    values = _only(real, values)
    check_weights(values, names, kind)
    return placed(values)


def _for_stack(weights: Any, names: Names, kind: str, shape: tuple[int, ...], real: Any) -> Array:
    """Check a whole stack's weights, which have a padded row for each network, and return them."""
    values = None if isinstance(weights, Mapping) else _as_floats(weights, kind)
    if values is None or values.shape != shape:
        raise ValueError(
            f"a stack takes its {kind} weights as one array of shape {shape}, with a padded "
            "row for each network. Or give each network its weights before hj.stack."
        )
    values = _only(real, values)
    if (known := concrete(values)) is not None:
        for position, row in enumerate(known.reshape(-1, len(names))):
            try:
                check_weights(row, names, kind)
            except ValueError as error:
                raise ValueError(f"in row {position} of the stack, {error}") from None
    return placed(values)


def _only(real: Any, values: Any) -> Any:
    return values if real is None else array_module(values, real).where(real, values, 0)


def check_length(weights: Any, names: Names, kind: str) -> None:
    if weights.shape != (len(names),):
        raise ValueError(
            f"expected {len(names):,} {kind} weights, one for each {kind}, "
            f"but got an array of shape {weights.shape}"
        )


def check_weights(weights: Any, names: Names, kind: str) -> None:
    """Refuse negative, NaN and infinite weights, unless `jit` or `vmap` hides their values."""
    values = concrete(weights)
    if values is None or len(bad := np.flatnonzero(~usable(values))) == 0:
        return
    first = int(bad[0])
    others = f" ({len(bad):,} weights are bad in all)" if len(bad) > 1 else ""
    raise ValueError(
        f"{kind} weights must be nonnegative and finite in {values.dtype}, but the weight at "
        f"position {first}, of {kind} {names[first]!r}, is {values[first]}{others}"
    )


def _from_series(series: Any, names: Names, kind: str) -> Any:
    """Return a Series of weights as an array if it is in order, and otherwise as a dict by name.

    Any other index of integers is refused: it may hold names, or the row numbers of some table.
    """
    index = series.index.tolist()
    if index == names or index == list(range(len(index))):
        return series.to_numpy()
    if series.index.dtype.kind in "iu" or not series.index.is_unique:
        raise ValueError(
            f"the index of the {kind} weights is not the {kind} names in order: pass "
            "weights.to_dict() to match them by name, or weights.to_numpy() by position"
        )
    return series.to_dict()


def _as_floats(weights: Any, kind: str) -> Any:
    if isinstance(weights, Iterator | ValuesView):
        weights = list(weights)
    if is_traced(weights):
        return cast(weights, default_float())
    values = np.asarray(weights)
    if values.dtype.kind != "c":
        try:
            with np.errstate(over="ignore"):
                return values.astype(default_float())  # a copy, which the user cannot change
        except TypeError, ValueError:
            pass
    raise TypeError(f"{kind} weights must be real numbers, but got values of type {values.dtype}")
