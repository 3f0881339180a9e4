"""A model's numbers: checked on the way in, and worked on in float64 while they are concrete."""

from collections.abc import Mapping, Sequence
from typing import Any

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from hyperjax._utilities import array_module, concrete, default_float, is_traced, placed
from hyperjax.networks import BySize


def working(*values: Any) -> tuple[Any, ...]:
    """Return the array module, then each value in floats: NumPy's float64 unless any is traced."""
    xp = array_module(values)
    return xp, *(xp.asarray(each, float if xp is np else default_float()) for each in values)


def stored(values: Any) -> Array:
    """Return the values on the device, in the precision that the user chose."""
    return placed(array_module(values).asarray(values, default_float()))


def rounding() -> float:
    """Return how far stored numbers of about 1 may miss a condition, and still meet it."""
    return 64 * float(np.finfo(default_float()).eps)


def require(values: Any, holds: Any, message: str, sizes: Sequence[int] = ()) -> Any:
    """Return the values if all of `holds` is true. Otherwise raise, or give NaN if it is traced.

    With `sizes`, the first axis of `holds` follows them, and the error names one that fails.
    """
    if (known := concrete(holds)) is None:
        return values * jnp.where(jnp.all(holds), 1, jnp.nan)
    if not known.all():
        where = f" (size {sizes[np.argwhere(~known).item(0)]})" if sizes else ""
        raise ValueError(message + where)
    return values


def real(given: Any, name: str) -> Any:
    """Check that the input holds real numbers, and return it as `working` does."""
    values = array_module(given).asarray(given)
    if values.dtype.kind not in "biuf":
        raise TypeError(f"{name} must hold real numbers, but is {given!r:.80}")
    return working(values)[1]


def nonnegative(values: Any, name: str, sizes: Sequence[int] = ()) -> Any:
    holds = (values >= 0) & (values < np.inf)
    return require(values, holds, f"{name} must be nonnegative and finite", sizes)


def normalised(values: Any, name: str, sizes: Sequence[int] = ()) -> Any:
    """Check that the values are nonnegative, and scale them to sum to 1 along the last axis."""
    totals = nonnegative(values, name, sizes).sum(-1, keepdims=True)
    return values / require(totals, totals > 0, f"{name} must not all be 0", sizes)


def vector(given: Any, name: str, of: str) -> Any:
    values = real(given, name)
    if values.ndim != 1:
        raise ValueError(f"{name} must have one number for each {of}, but has shape {values.shape}")
    return values


def by_size(given: Mapping[int, Any], name: str, rank: int, each: str) -> BySize:
    """Check a mapping from sizes to arrays with `rank` axes, which errors describe as `each`."""
    values = BySize.of(given, name)
    if values.sizes[0] < 2:
        raise ValueError(f"{name} has size 1: a blockmodel's edges need at least 2 members")
    if values.stacked.ndim != rank + 1:
        raise ValueError(
            f"{name} must give {each} for each size, but gives shape {values.stacked.shape[1:]}"
        )
    return values


def as_degrees(given: Mapping[int, Any]) -> BySize:
    degrees = by_size(given, "degrees", 0, "one number")
    _, stacked = working(degrees.stacked)
    return BySize(stored(nonnegative(stacked, "degrees", degrees.sizes)), degrees.sizes)


def as_proportions(given: Any, num_groups: int | None = None) -> Float[Array, " groups"]:
    """Check the groups' proportions, and scale them to sum to 1. None stands for equal groups."""
    q = vector(np.ones(num_groups or 0) if given is None else given, "proportions", "group")
    if num_groups not in (None, len(q)):
        raise ValueError(f"there are {num_groups} groups, but {len(q)} proportions")
    q = require(q, q > 0, "proportions must be positive: leave out a group that has no nodes")
    return normalised(q, "proportions")


def whole_number(value: Any, name: str, least: int) -> int:
    if is_traced(value):
        raise TypeError(f"{name} fixes the shapes of arrays, so it cannot be traced")
    if np.asarray(value).dtype.kind not in "iu" or np.ndim(value):
        raise TypeError(f"{name} must be an integer, but is {value!r}")
    if value < least:
        raise ValueError(f"{name} must be at least {least}, but is {value}")
    return int(value)
