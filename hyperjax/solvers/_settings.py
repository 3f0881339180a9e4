"""The tolerance and the limit on steps: their defaults, and their checks."""

from typing import Any

import jax.numpy as jnp
import numpy as np

from hyperjax._utilities import is_traced, scalar

MAX_ITER = 20_000


def check_settings(tol: Any, max_iter: Any, dtype: Any) -> tuple[Any, Any]:
    """Return `tol` and `max_iter` as scalars of fixed types, so that no value recompiles."""
    if tol is None:
        tol = 1e-7 if dtype == np.float64 else 1e-4
    if max_iter is None:
        max_iter = MAX_ITER
    if is_traced(tol, max_iter):
        return jnp.asarray(tol, dtype), jnp.asarray(max_iter, np.int32)
    if not 0 <= float(tol) < np.inf:
        raise ValueError(f"tol must be finite and not negative, but is {tol}")
    if not (1 <= float(max_iter) < np.inf and float(max_iter).is_integer()):
        raise ValueError(f"max_iter must be a whole number of at least 1, but is {max_iter}")
    return scalar(float(tol), dtype), scalar(min(int(max_iter), 2**31 - 2), np.int32)
