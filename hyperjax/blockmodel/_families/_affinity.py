"""The one function that defines a family of blockmodels, and what follows from it."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any, Protocol

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float, Int

from hyperjax._utilities import array_module
from hyperjax.blockmodel._numbers import require, rounding, working
from hyperjax.blockmodel._sampling._categorical import categorical_by_row, label_type

_BATCH = 128  # prefixes in one call, whatever their number, so that a size compiles once


class Edges(Protocol):
    """Many edges at once. Their members, or they themselves, lie along an array's last axis."""

    @property
    def sizes(self) -> tuple[int, ...]:
        """The distinct sizes of the edges."""

    def total(self, values: Float[Array, "... members"]) -> Float[Array, "... edges"]:
        """Sum the values over each edge's members."""

    def at_edges(self, values: Float[Array, "sizes ..."]) -> Float[Array, "... edges"]:
        """Give each edge the value for its size."""

    def at_members(self, values: Float[Array, "sizes ..."]) -> Float[Array, "... members"]:
        """Give each member the value for its edge's size."""

    def each(self, function: Callable[[Array], Array], members: Array) -> Float[Array, " edges"]:
        """Apply a function to each edge's members, a row each. It compiles once for each size."""


class Affinity(eqx.Module):
    """How much more often than chance an edge forms on members of given groups.

    A family subclasses this and writes `__call__` with `jax.numpy`. The other methods follow from
    it, at the price of a compilation for each size; override them where there are closed forms.
    A field that is a `BySize` must have all of a model's sizes.

    >>> import hyperjax as hj
    >>> class Avoiding(hj.blockmodel.Affinity):
    ...     '''No edge lies wholly in group 0.'''
    ...     def __call__(self, members, q):
    ...         return (1 - members[:, 0].prod()) / (1 - q[0] ** len(members))
    >>> model = hj.blockmodel.Blockmodel(Avoiding(), degrees={2: 4}, proportions=[0.5, 0.5])
    >>> h, labels = model.sample(100)
    >>> all(labels[list(h.members(edge))].any() for edge in h.edge_names)
    True
    """

    @abstractmethod
    def __call__(
        self, members: Float[Array, "size groups"], q: Float[Array, " groups"]
    ) -> Float[Array, ""]:
        """Ω_k(v_1, …, v_k), where v_j holds the chances that member j is in each group.

        It must be nonnegative, symmetric in the members, linear in each, and 1 when each is q.
        """

    def pairs(
        self, sizes: tuple[int, ...], q: Float[Array, " groups"]
    ) -> Float[Array, "sizes groups groups"]:
        """Ω_k(e_s, e_t, q, …, q), for each of these sizes."""
        singles = np.eye(len(q), dtype=np.int32)
        found = [_extensions(self, singles, q, size) for size in sizes]
        _, pairs, q = working(array_module(found).stack(found), q)
        mean = (pairs * q * q[:, None]).sum((1, 2))
        name = type(self).__name__
        message = f"{name} must give 1 when every member is q: divide it by its value there"
        return require(pairs, abs(mean - 1) <= rounding() * np.array(sizes), message, sizes)

    def logarithms(
        self, edges: Edges, members: Float[Array, "groups members"], q: Float[Array, " groups"]
    ) -> Float[Array, " edges"]:
        """log Ω of many edges, whose members' chances are all above 0.

        Its gradient gives the messages of belief propagation.
        """
        return floored_log(edges.each(lambda rows: self(rows, q), members))

    def check(self, sizes: tuple[int, ...], q: np.ndarray) -> None:
        """Raise the reason why edges of these sizes cannot be drawn, if there is one."""
        self.pairs(sizes, q)  # type: ignore[arg-type]

    def draw(
        self, rng: np.random.Generator, size: int, count: int, q: np.ndarray
    ) -> Int[np.ndarray, "count size"]:
        """The members' groups in `count` edges, with chance Ω_k(z) Π q(z_j), on the host.

        The members of an edge may come in any order. Here each is drawn given those before it,
        with chance in proportion to q_s Ω_k(those before, e_s, q, …, q).
        """
        groups = len(q)
        labels = np.empty((count, size), label_type(groups))
        # Ω is symmetric, so a prefix matters only by how many members it has in each group.
        prefixes, prefix_of = np.zeros((1, groups), np.int32), np.zeros(count, np.intp)
        for member in range(size):
            weights = q * self._next(prefixes, q, size)
            labels[:, member] = categorical_by_row(rng, weights, prefix_of, count)
            extended = prefix_of * groups + labels[:, member]
            seen = np.flatnonzero(np.bincount(extended))
            longer = prefixes[seen // groups] + np.eye(groups, dtype=np.int32)[seen % groups]
            prefixes, merged = np.unique(longer, axis=0, return_inverse=True)
            renamed = np.empty(weights.size, np.intp)
            renamed[seen] = merged.ravel()
            prefix_of = renamed[extended]
        return labels

    def _next(self, prefixes: np.ndarray, q: np.ndarray, size: int) -> np.ndarray:
        """Return Ω_k(prefix, e_s, q, …, q) for each prefix and group s, and check its range."""
        batches = np.resize(prefixes, (-(-len(prefixes) // _BATCH), _BATCH, len(q)))
        found = [_extensions(self, batch, q, size) for batch in batches]
        values = np.concatenate(found, dtype=float)[: len(prefixes)]
        name = type(self).__name__
        overflow = f"{name} is not finite for size {size}: if it overflowed, enable jax_enable_x64"
        require(values, np.isfinite(values), overflow)
        least = -rounding() * size * np.maximum(values.max(1, keepdims=True), 1)
        return require(values, values >= least, f"{name} is negative for some edges of size {size}")


@eqx.filter_jit
def _extensions(affinity: Affinity, prefixes: Any, q: Any, size: int) -> Array:
    """Return Ω_k(prefix, e_s, q, …, q) for each prefix and s. A prefix counts members by group."""
    units = jnp.eye(len(q), dtype=prefixes.dtype)
    choices = jnp.concatenate([units.astype(q.dtype), q[None]])

    def value(counts: Array) -> Array:
        return affinity(choices[(jnp.arange(size)[:, None] >= jnp.cumsum(counts)).sum(1)], q)

    return jax.vmap(jax.vmap(value))(prefixes[:, None] + units)


def floored_log(values: Array) -> Array:
    """Return the logarithm of affinities, with a floor for those that are 0 or below.

    Rounding, or a model that is too strong, can take an affinity there. The floor leaves the slope
    in place, so that it still shows which members would make the edge possible.
    """
    floor = 8 * jnp.finfo(values.dtype).eps
    return jnp.log(values + lax.stop_gradient(jnp.maximum(floor - values, 0)))


def product(factors: Float[Array, "size ..."]) -> Array:
    """Multiply along the first axis. The result saturates short of ∞, so that 0 times it is 0."""
    scales = lax.stop_gradient(jnp.where(factors == 0, 1, abs(factors)))
    most = np.log(jnp.finfo(scales.dtype).max) - 1
    return jnp.prod(factors / scales, 0) * jnp.exp(jnp.minimum(jnp.log(scales).sum(0), most))
