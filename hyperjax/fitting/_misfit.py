"""The formulas of the losses, on data whose names have been turned into positions."""

from abc import abstractmethod
from typing import Any, ClassVar

import equinox as eqx
import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, ArrayLike, Float, Int

from hyperjax.centrality import Of
from hyperjax.fitting._named import names_of
from hyperjax.networks import Names

# This share of the mean score is added to every score. A solve's tolerance says nothing of scores
# below it, and 0 has no logarithm.
_FLOOR = 1e-6


class Loss(eqx.Module):
    """A function of a result, or of its array, that is least where it agrees with some data."""

    names: Names = eqx.field(static=True)
    of: Of = eqx.field(static=True)
    positions: Int[Array, "..."]

    likelihood: ClassVar[bool] = True
    """True if the loss is minus a log-likelihood, so that its Hessian gives standard errors."""

    @abstractmethod
    def __call__(self, result: Any) -> Float[Array, ""]:
        """Return the loss of this result."""

    def _values(self, result: Any, field: str, rank: int) -> Array:
        """Return a result's `field`, or an array as it is, after checking its names and shape."""
        if hasattr(result, "node_names"):
            if getattr(result, field, None) is None:
                raise TypeError(f"this loss needs a result with {field}, but got {result!r:.80}")
            if names_of(result, self.of) != self.names:
                raise ValueError(f"this loss was made for other {self.of}, or another order")
            result = getattr(result, field)
        if jnp.ndim(result := jnp.asarray(result)) != rank or len(result) != len(self.names):
            raise ValueError(
                f"expected a result, or {'a row' if rank > 1 else 'a score'} for each of the "
                f"{len(self.names):,} {self.of}, but got shape {result.shape}"
            )
        return result

    def _scores(self, result: Any) -> Array:
        scores = self._values(result, self.of, 1)
        return scores / jnp.mean(scores) + _FLOOR

    def _deviation(self, result: Any) -> Array:
        """Return the standard deviation of the log-scores at `positions`, kept above 0.1."""
        return jnp.sqrt(jnp.var(jnp.log(self._scores(result)[self.positions])) + 0.01)


class Scores(Loss):
    targets: Float[Array, " given"]  # with a mean of 1

    likelihood = False

    def __call__(self, result: Any) -> Array:
        scores = self._values(result, self.of, 1)[self.positions]
        scores, targets = scores / jnp.mean(scores) + _FLOOR, self.targets + _FLOOR
        # Adding Σ (scores − targets), which is 0, makes each term nonnegative, so none cancel.
        logs = jnp.log(scores / targets)
        return jnp.mean(targets * (jnp.expm1(logs) - logs))


class Ranking(Loss):
    first_tied: Int[Array, " given"]  # for each listed name, the place where its tie begins
    unlisted: Int[Array, " others"]  # the positions that rank below all the listed names

    def __call__(self, result: Any, sharpness: ArrayLike = 1.0) -> Array:
        utilities = sharpness * jnp.log(self._scores(result))
        listed = utilities[self.positions]
        rivals = lax.cumlogsumexp(listed, reverse=True)[self.first_tied]
        if len(self.unlisted):
            rivals = jnp.logaddexp(rivals, jax.nn.logsumexp(utilities[self.unlisted]))
        return jnp.sum(rivals - listed)


class Comparisons(Loss):
    def __call__(self, result: Any, sharpness: ArrayLike = 1.0) -> Array:
        winners, losers = self._scores(result)[self.positions]
        return jnp.sum(jax.nn.softplus(sharpness * jnp.log(losers / winners)))


class Labels(Loss):
    columns: Int[Array, " given"]
    num_groups: int = eqx.field(static=True)

    def __call__(self, result: Any) -> Array:
        chances = self._values(result, "probabilities", 2)
        if chances.shape[1] < self.num_groups:
            raise ValueError(
                f"the labels need {self.num_groups} groups, but the result has {chances.shape[1]}"
            )
        return -jnp.sum(jnp.log(chances[self.positions, self.columns] + _FLOOR**2))
