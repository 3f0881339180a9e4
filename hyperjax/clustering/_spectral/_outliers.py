"""The eigenvectors outside the bulk, for given couplings: from J, or from the Bethe Hessian."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from hyperjax._utilities import placed
from hyperjax.clustering._spectral._pruning import Core
from hyperjax.nonbacktracking import BetheHessian, Nonbacktracking
from hyperjax.solvers import eigs, eigsh

_SHORT_OF_POLE = 0.9


@dataclass(frozen=True)
class Outliers:
    embeddings: np.ndarray  # a column each
    strengths: np.ndarray  # the eigenvalue of J over the bulk's radius, with its sign
    t: np.ndarray  # a row each: the couplings, over that eigenvalue
    more: bool  # whether they filled the slots

    @cached_property
    def spreads(self) -> np.ndarray:
        return spreads(self.embeddings)


def spreads(embeddings: np.ndarray) -> np.ndarray:
    """The number of nodes that each column effectively lies on."""
    squares = embeddings.astype(float) ** 2
    return np.maximum(squares.sum(0) ** 2 / np.maximum((squares**2).sum(0), 1e-300), 1)


Finder = Callable[[Core, np.ndarray, int, float, Any], Outliers]


def of_jacobian(core: Core, couplings: np.ndarray, slots: int, least: float, seed: Any) -> Outliers:
    """Those of either sign, of at least this strength."""
    couplings = _unit(core, couplings, -_SHORT_OF_POLE)
    poles = (1 - core.kinds.sizes) * couplings
    reduced = core.kinds.reduces and bool(abs(poles).max() < 1)
    op = Nonbacktracking.of(core.network, core.kinds, couplings, reduced)
    slots = min(slots, op.shape[0])
    pairs = eigs(op, slots, bulk=least, tol=1e-3, **_options(core, slots, least, seed))
    values = np.asarray(pairs.values)
    outside = pairs.converged & (abs(values.imag) <= 1e-3 * abs(values)) & (abs(values) > least)
    kept = outside & (abs(poles / np.where(outside, values, 1)[:, None] - 1).min(1) > 5e-3)
    vectors = np.asarray(pairs.vectors)
    embeddings = np.asarray(op.embed(vectors.real + vectors.imag))[:, kept]
    strengths = values.real[kept]
    return Outliers(embeddings, strengths, couplings / strengths[:, None], outside.all())


def of_hessian(core: Core, couplings: np.ndarray, slots: int, least: float, seed: Any) -> Outliers:
    """The positive ones, of at least this strength.

    An outlier of strength x gives BH an eigenvalue of about 2 − x − 1/x.
    """
    t = _unit(core, couplings, -_SHORT_OF_POLE / (core.kinds.sizes - 1))
    op = BetheHessian.of(core.network, t[core.kinds.of_edge])
    # The shift by 2 also keeps the eigenvalues from 0, where a relative tolerance is too strict.
    op = replace(op, diagonal=placed(np.asarray(op.diagonal) - 2))
    slots, edge = min(slots, op.shape[0]), -least - 1 / least
    pairs = eigsh(op, slots, "smallest", bulk=edge, tol=3e-4, **_options(core, slots, least, seed))
    kept = pairs.converged & (np.asarray(pairs.values) < edge)
    half = -np.asarray(pairs.values, float)[kept] / 2
    strengths = half + np.sqrt(half**2 - 1)
    embeddings = np.asarray(pairs.vectors)[:, kept]
    return Outliers(embeddings, strengths, t / strengths[:, None], kept.all())


def _options(core: Core, slots: int, least: float, seed: Any) -> dict[str, Any]:
    """What takes more products is too near the bulk to count. Cheap ones may be many.

    An outlier of strength 1 + δ takes about 30 / δ, and one that counts has δ > 3 (least − 1).
    """
    products = max(400 + 10 * slots, int(10 / (least - 1)), 10**8 // core.kinds.matrix.nnz)
    return {"max_iter": min(products, 3000), "seed": seed, "throw": False}


def _unit(core: Core, couplings: np.ndarray, lowest: Any) -> np.ndarray:
    """Scaled to a bulk of radius 1, or less if they would otherwise come near a pole."""
    for _ in range(3):
        couplings = np.clip(couplings / (core.radius(couplings) or 1), lowest, _SHORT_OF_POLE)
    return couplings
