"""Checking the weights that users give."""

from collections.abc import Mapping
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array

from hyperjax._arrays import concrete, default_float, is_traced, to_device
from hyperjax.networks._names import Names


def as_weights(weights: Any, names: Names, kind: str, current: Array | None = None) -> Array:
    """One weight for each name.

    `weights` is an array or a mapping from names. Whatever it leaves out keeps its `current`
    weight, or else has weight 1.
    """
    if weights is None or isinstance(weights, Mapping):
        if current is None:
            current = to_device(np.ones(len(names), default_float()))
        if not weights:
            return current
        positions = np.array([names.position(name, kind) for name in weights])
        weights = jnp.asarray(current).at[positions].set(_as_floats(list(weights.values()), kind))
    values = _as_floats(weights, kind)
    if values.shape != (len(names),):
        raise ValueError(
            f"expected {len(names):,} {kind} weights, one for each {kind}, "
            f"but got an array of shape {values.shape}"
        )
    check_weights(values, names, kind)
    return values if is_traced(values) else to_device(values)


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


def usable(weights: Any) -> Any:
    return (weights >= 0) & (weights < np.inf)


def _as_floats(weights: Any, kind: str) -> Any:
    if is_traced(weights):
        return jnp.asarray(weights, default_float())
    values = np.asarray(weights)
    if values.dtype.kind != "c":
        try:
            with np.errstate(over="ignore"):
                return values.astype(default_float())  # a copy, which the user cannot change
        except (TypeError, ValueError):
            pass
    raise TypeError(f"{kind} weights must be real numbers, but got values of type {values.dtype}")
