"""Many draws from a few distributions, on the host."""

from typing import Any

import numpy as np

_FEW = 16  # with up to this many outcomes, a comparison with each beats a search


def categorical(rng: np.random.Generator, weights: np.ndarray, shape: Any) -> np.ndarray:
    """Draw an array of outcomes, each with chance in proportion to `weights`."""
    return categorical_by_row(rng, weights[None], 0, shape)


def categorical_by_row(
    rng: np.random.Generator, weights: np.ndarray, rows: Any, shape: Any
) -> np.ndarray:
    """Draw outcomes in proportion to `weights[rows]`, with `rows` broadcast to `shape`.

    Negative weights count as 0, since rounding leaves them where a model forbids an outcome.
    """
    bounds = np.cumsum(np.maximum(weights, 0), axis=1)
    bounds /= bounds[:, -1:]
    count, uniform = bounds.shape[1], rng.random(shape)
    if count > _FEW and len(bounds) == 1:
        return np.searchsorted(bounds[0], uniform, "right").astype(label_type(count))
    outcomes = np.zeros(shape, label_type(count))
    for bound in bounds.T[:-1]:
        outcomes += uniform >= bound[rows]
    return outcomes


def label_type(count: int) -> np.dtype:
    """Return the narrowest integer type for this many outcomes. Narrow types sort fastest."""
    return np.min_scalar_type(count)
