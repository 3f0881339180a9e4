"""The family whose parameters are the matrices C_k themselves."""

from collections.abc import Mapping
from itertools import combinations
from math import comb
from typing import Any

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from hyperjax._utilities import fold_rows
from hyperjax.blockmodel._families._affinity import Affinity, Edges, floored_log
from hyperjax.blockmodel._model import Blockmodel
from hyperjax.blockmodel._numbers import as_proportions, by_size, rounding, working
from hyperjax.blockmodel._sampling._categorical import categorical_by_row, label_type
from hyperjax.networks import BySize

_MOST_CHECKED = 4096  # compositions of each size, at which the affinity's sign is checked


def pairwise(
    blocks: Mapping[int, Any],
    degrees: Mapping[int, Any],
    proportions: Any = None,
    theta: Any = None,
) -> Blockmodel:
    """The balanced model with these C_k, in which members attract or repel in pairs.

    C_k = diag(q) K_k needs a symmetric K_k with K_k q = 0. Other matrices, such as estimates, are
    projected onto those. Strong blocks make the affinity of a large edge negative: such a model
    has an SNR, but cannot be sampled. See `Blockmodel` for the other arguments.

    >>> import hyperjax as hj
    >>> model = hj.blockmodel.pairwise({2: [[0.25, -0.25], [-0.25, 0.25]]}, degrees={2: 8})
    >>> print(f"{model.snr():.2f}")
    2.00
    """
    blocks = by_size(blocks, "blocks", 2, "a square matrix")
    _, rows, columns = blocks.stacked.shape
    if rows != columns:
        raise ValueError(f"blocks must be square, but have shape {(rows, columns)}")
    return Blockmodel(Pairwise(blocks), degrees, as_proportions(proportions, rows), theta)


class Pairwise(Affinity):
    """Ω_k(v_1, …, v_k) = 1 + Σ_{j<j'} v_jᵀ K_k v_j'.

    Attributes:
        blocks: C_k = diag(q) K_k. The part that would break symmetry or balance is ignored.
    """

    blocks: BySize

    def __call__(self, members: Float[Array, "size groups"], q: Float[Array, " groups"]) -> Array:
        # Since K q = 0, subtracting q changes nothing. It avoids cancellation in a large edge.
        shifts = jnp.asarray(members) - q
        others = jnp.matmul(
            shifts.sum(0) - shifts, self._kernels((len(members),), q)[0], precision="highest"
        )
        return 1 + (others * shifts).sum() / 2

    def pairs(self, sizes: tuple[int, ...], q: Float[Array, " groups"]) -> Array:
        return 1 + self._kernels(sizes, q)

    def logarithms(self, edges: Edges, members: Array, q: Float[Array, " groups"]) -> Array:
        kernels, shifts = self._kernels(edges.sizes, q), members - q[:, None]
        pulls = fold_rows([edges.at_members(kernels[:, t]) * shifts[t] for t in range(len(q))])
        pairs = fold_rows(edges.total(pulls) * edges.total(shifts))
        return floored_log(1 + (pairs - edges.total(fold_rows(pulls * shifts))) / 2)

    def check(self, sizes: tuple[int, ...], q: np.ndarray) -> None:
        for size, kernel in zip(sizes, self._kernels(sizes, q), strict=True):
            counts = _likely_compositions(size, q)
            values = 1 + ((counts @ kernel - kernel.diagonal()) * counts).sum(1) / 2
            if (least := values.min()) < -rounding() * values.max():
                raise ValueError(
                    f"these blocks give the affinity {least:.3g} to an edge with "
                    f"{counts[values.argmin()].tolist()} members in the groups, so they cannot be "
                    f"sampled: divide those of size {size} by {1 - least:.3g} or more, or use "
                    "mixture or all_or_nothing, which suit large edges"
                )

    def draw(self, rng: np.random.Generator, size: int, count: int, q: np.ndarray) -> np.ndarray:
        kernel, edges = self._kernels((size,), q)[0], np.arange(count)
        labels = np.empty((count, size), label_type(len(q)))
        so_far, pull = np.ones(count), np.zeros((count, len(q)))
        for member in range(size):
            extended = so_far[:, None] + pull  # Ω_k(those before, e_s, q, …, q)
            labels[:, member] = drawn = categorical_by_row(rng, q * extended, slice(None), count)
            so_far = extended[edges, drawn]
            pull += kernel[drawn]
        return labels

    def _kernels(self, sizes: tuple[int, ...], q: Any) -> Any:
        """Return K_k for these sizes, projected onto the symmetric matrices with K q = 0."""
        _, blocks, q = working(self.blocks.select(sizes, "blocks"), q)
        kernels = blocks / q[:, None]
        kernels = (kernels + kernels.swapaxes(1, 2)) / 2
        kernels = kernels - (kernels * q).sum(2, keepdims=True)
        return kernels - (kernels * q[:, None]).sum(1, keepdims=True)


def compositions(size: int, groups: int) -> np.ndarray:
    """Return every way to split an edge's members among the groups, each as a row of counts."""
    places = size + groups - 1
    bars = np.array(list(combinations(range(places), groups - 1)), int)
    return np.diff(bars, prepend=-1, append=places) - 1


def _likely_compositions(size: int, q: np.ndarray) -> np.ndarray:
    """Return every composition; or, if there are too many, the one-group ones and a sample."""
    if comb(size + len(q) - 1, size) <= _MOST_CHECKED:
        return compositions(size, len(q))
    likely = np.random.default_rng(0).multinomial(size, q, _MOST_CHECKED)
    return np.concatenate([size * np.eye(len(q), dtype=int), likely])
