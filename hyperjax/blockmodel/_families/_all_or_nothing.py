"""Edges that lie wholly inside a group more or less often than chance, and the planted model."""

from collections.abc import Mapping
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float

from hyperjax._utilities import fold_rows
from hyperjax.blockmodel._families._affinity import Affinity, Edges, floored_log, product
from hyperjax.blockmodel._model import Blockmodel
from hyperjax.blockmodel._numbers import (
    as_proportions,
    by_size,
    nonnegative,
    require,
    rounding,
    stored,
    whole_number,
    working,
)
from hyperjax.blockmodel._sampling._categorical import categorical, categorical_by_row
from hyperjax.networks import BySize


def planted(
    degrees: Mapping[int, Any],
    within: Mapping[int, Any],
    num_groups: int | None = None,
    *,
    proportions: Any = None,
    theta: Any = None,
) -> Blockmodel:
    """A share p_k of the size-k edges lies inside one group, and the others are uniform.

    It is the balanced all-or-nothing model with those shares. C_k has the eigenvalue
    λ_k = (p_k − u) / (1 − u), where u = Σ_s q_s^k is the share that chance would give.

    Args:
        degrees: c_k, the mean number of size-k edges that a node is in.
        within: p_k.
        num_groups: By default the number of `proportions`, or else 2.
        proportions: The groups' shares of the nodes. By default they are equal.
        theta: The nodes' propensities, for degree correction.

    >>> import hyperjax as hj
    >>> model = hj.blockmodel.planted(degrees={2: 5, 3: 5}, within={2: 0.28, 3: 0.49})
    >>> print(f"{model.snr():.2f} {model.plain_snr():.2f}")
    1.99 0.07
    """
    if num_groups is not None or proportions is None:
        num_groups = whole_number(2 if num_groups is None else num_groups, "num_groups", 2)
    shares = by_size(within, "within", 0, "one number")
    sizes, k = shares.sizes, np.array(shares.sizes)[:, None]
    _, p, q = working(shares.stacked, _several(proportions, num_groups))
    p = require(p, (p >= 0) & (p <= 1), "within must be a share, from 0 to 1", sizes)
    inside = 1 - (1 - p[:, None]) * (1 - q ** (k - 1)) / (1 - (q**k).sum(1, keepdims=True))
    message = (
        "within is too small for groups this unequal, unless degrees betray them: raise it, or "
        "use all_or_nothing"
    )
    inside = require(inside, inside >= -rounding(), message, sizes)
    return Blockmodel(AllOrNothing(BySize(stored(inside), sizes)), degrees, q, theta)


def all_or_nothing(
    inside: Mapping[int, Any],
    degrees: Mapping[int, Any],
    proportions: Any = None,
    theta: Any = None,
) -> Blockmodel:
    """A share q_s · inside[k][s] of the size-k edges lies wholly in group s.

    The other edges are uniform over the remaining sets. See `Blockmodel` for the other arguments.

    >>> import hyperjax as hj
    >>> hj.blockmodel.all_or_nothing({3: [0.9, 0.3]}, degrees={3: 4}).balanced
    False
    """
    given = by_size(inside, "inside", 1, "one number a group")
    sizes = given.sizes
    _, chances, q = working(given.stacked, _several(proportions, given.stacked.shape[1]))
    holds = (q * chances).sum(1) <= 1 + rounding()
    message = "inside puts more than all the edges within groups: Σ q_s inside[s] must be at most 1"
    chances = require(nonnegative(chances, "inside", sizes), holds, message, sizes)
    return Blockmodel(AllOrNothing(BySize(stored(chances), sizes)), degrees, q, theta)


class AllOrNothing(Affinity):
    """Ω_k(v_1, …, v_k) = b_k + Σ_s (a_ks − b_k) Π_j v_j(s), where b_k makes the mean 1.

    Attributes:
        inside: a_ks q_s^(k−1), which unlike a_ks stays in range at any size. In a balanced model
            it is the chance that an edge of a member of group s lies wholly in that group.
    """

    inside: BySize

    def __call__(self, members: Float[Array, "size groups"], q: Float[Array, " groups"]) -> Array:
        members, q = jnp.asarray(members), jnp.asarray(q)
        _, inside, _, outside = self._terms((len(members),), q)
        together = (inside[0] * q * product(members / q)).sum()
        return together + outside[0] * (1 - jnp.prod(members, 0).sum())

    def pairs(self, sizes: tuple[int, ...], q: Float[Array, " groups"]) -> Array:
        xp, inside, q, outside = self._terms(sizes, q)
        excess = inside / q - outside[:, None] * q ** (np.array(sizes)[:, None] - 2)
        return outside[:, None, None] + excess[:, None] * xp.eye(len(q))

    def logarithms(self, edges: Edges, members: Array, q: Float[Array, " groups"]) -> Array:
        xp, inside, q, outside = self._terms(edges.sizes, q)
        shares, by_chance = inside * q, np.array(edges.sizes)[:, None] * xp.log(q)
        logs = edges.total(jnp.log(members))
        ratios = logs - edges.at_edges(by_chance)
        scale = lax.stop_gradient(jnp.maximum(ratios + edges.at_edges(xp.log(shares + 1e-20)), 0))
        scale = fold_rows(scale, lax.max)
        together = fold_rows(edges.at_edges(shares) * jnp.exp(ratios - scale))
        apart = edges.at_edges(outside) * jnp.exp(-scale) * (1 - fold_rows(jnp.exp(logs)))
        return scale + floored_log(together + apart)

    def draw(self, rng: np.random.Generator, size: int, count: int, q: np.ndarray) -> np.ndarray:
        # An edge opens with a run from one group. Unless that fills it, a member of another group
        # follows, and the rest are free. Rejecting uniform tuples would stall on a dominant group.
        _, inside, q, outside = self._terms((size,), q)
        broken = outside * q[:, None] ** np.arange(1, size) * (1 - q[:, None])
        openings = np.column_stack([broken, q * inside[0]])
        first, last = np.divmod(categorical(rng, openings.ravel(), count), size)
        other = categorical_by_row(rng, q * (1 - np.eye(len(q))), first, count)
        labels = categorical(rng, q, (size, count))
        member = np.arange(size, dtype=last.dtype)[:, None]
        labels = np.where(member == last + 1, other, labels)
        return np.where(member <= last, first.astype(labels.dtype), labels).T

    def _terms(self, sizes: tuple[int, ...], q: Any) -> tuple[Any, ...]:
        """Return the array module, `inside` for these sizes, q, and the outside affinities b_k."""
        xp, inside, q = working(self.inside.select(sizes, "the affinity"), q)
        by_chance = (q ** np.array(sizes)[:, None]).sum(1)
        return xp, inside, q, (1 - (q * inside).sum(1)) / (1 - by_chance)


def _several(proportions: Any, num_groups: int | None) -> Any:
    """Check the proportions, which must be those of at least two groups, and return them."""
    q = as_proportions(proportions, num_groups)
    whole_number(len(q), "the number of groups", 2)
    return q
