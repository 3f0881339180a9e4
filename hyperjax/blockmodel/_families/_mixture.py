"""Edges of latent types, each with its own mix of groups."""

from collections.abc import Mapping
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float

from hyperjax._utilities import fold_rows, matmul
from hyperjax.blockmodel._families._affinity import Affinity, Edges, product
from hyperjax.blockmodel._model import Blockmodel
from hyperjax.blockmodel._numbers import as_proportions, by_size, normalised, real, stored, working
from hyperjax.blockmodel._sampling._categorical import categorical, categorical_by_row
from hyperjax.networks import BySize


def mixture(
    shares: Mapping[int, Any],
    profiles: Any,
    degrees: Mapping[int, Any],
    proportions: Any = None,
    theta: Any = None,
) -> Blockmodel:
    """A size-k edge is of type r with chance π_kr, and then its members' groups are drawn from R_r.

    It is balanced when Σ_r π_kr R_r = q. See `Blockmodel` for the last three arguments.

    Args:
        shares: π_k, with a number for each type. It is scaled to sum to 1.
        profiles: R, with a row for each type and a column for each group. Each row is scaled too.

    >>> import hyperjax as hj
    >>> model = hj.blockmodel.mixture({20: [1, 1]}, [[0.8, 0.2], [0.2, 0.8]], degrees={20: 1})
    >>> print(model.balanced, f"{model.snr():.2f}")
    True 2.46
    """
    given, mixes = by_size(shares, "shares", 1, "one number a type"), real(profiles, "profiles")
    _, chances = working(given.stacked)
    if mixes.ndim != 2 or len(mixes) != chances.shape[1]:
        raise ValueError(
            f"profiles must have a row for each of the {chances.shape[1]} types and a column for "
            f"each group, but has shape {mixes.shape}"
        )
    affinity = Mixture(
        BySize(stored(normalised(chances, "shares", given.sizes)), given.sizes),
        stored(normalised(mixes, "a profile's entries")),
    )
    return Blockmodel(affinity, degrees, as_proportions(proportions, mixes.shape[1]), theta)


class Mixture(Affinity):
    """Ω_k(v_1, …, v_k) = Σ_r π_kr Π_j Σ_s v_j(s) R_r(s) / q_s.

    Attributes:
        shares: π_k.
        profiles: R.
    """

    shares: BySize
    profiles: Float[Array, "types groups"]

    def __call__(self, members: Float[Array, "size groups"], q: Float[Array, " groups"]) -> Array:
        shares, profiles, q = self._terms((len(members),), q)
        fits = jnp.matmul(jnp.asarray(members), (profiles / q).T, precision="highest")
        return (shares[0] * product(fits)).sum()

    def pairs(self, sizes: tuple[int, ...], q: Float[Array, " groups"]) -> Array:
        shares, profiles, q = self._terms(sizes, q)
        ratios = profiles / q
        return (shares[:, None] * ratios.T) @ ratios

    def logarithms(self, edges: Edges, members: Array, q: Float[Array, " groups"]) -> Array:
        shares, profiles, q = self._terms(edges.sizes, q)
        fits = edges.total(jnp.log(matmul(profiles / q, members)))
        fits += edges.at_edges(jnp.log(shares + 1e-30))
        best = lax.stop_gradient(fold_rows(fits, lax.max))
        return best + jnp.log(fold_rows(jnp.exp(fits - best)))

    def draw(self, rng: np.random.Generator, size: int, count: int, q: np.ndarray) -> np.ndarray:
        shares, profiles, _ = self._terms((size,), q)
        types = categorical(rng, shares[0], count)
        return categorical_by_row(rng, profiles, types, (size, count)).T

    def _terms(self, sizes: tuple[int, ...], q: Any) -> tuple[Any, ...]:
        """Return π, R and q, each scaled to sum to 1, so the mean of Ω stays 1 during a fit."""
        _, *terms = working(self.shares.select(sizes, "shares"), self.profiles, q)
        return tuple(each / each.sum(-1, keepdims=True) for each in terms)
