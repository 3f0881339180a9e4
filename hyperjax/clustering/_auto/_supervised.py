"""Filling in labels where the blockmodel is only roughly true.

Real groups have parts and short loops, so belief propagation grows too sure of its own guesses.
Known labels show that: held out, they are predicted better if unlabelled nodes are trusted less. A
logistic regression on those held-out predictions then weighs several levels of trust.
"""

import warnings

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array
lazy from sklearn.exceptions import ConvergenceWarning
lazy from sklearn.linear_model import LogisticRegression

from hyperjax.blockmodel import Blockmodel
from hyperjax.clustering._auto._candidates import by_name, families, first_beliefs
from hyperjax.clustering._propagation._belief_propagation import (
    Sweep,
    marginals_at,
    start_for,
    sweep_for,
)
from hyperjax.clustering._propagation._em import fitted_to
from hyperjax.clustering._propagation._marginals import Beliefs, Marginals
from hyperjax.networks import Hypergraph

_TRUSTS = 0.0, 0.25, 1.0
_FOLDS, _SWEEPS, _STEPS = 4, 8, 30


class Calibration:
    """The model of the known labels alone, and how well it predicts those that are held out."""

    def __init__(
        self, h: Hypergraph, codes: np.ndarray, num_groups: int, rng: np.random.Generator
    ) -> None:
        self._h, self._codes, self._beliefs = h, codes, first_beliefs(None, codes, num_groups)
        self._labelled = rng.permutation(np.flatnonzero(codes >= 0))
        folds, known = np.array_split(self._labelled, _FOLDS), by_name(h, codes)

        def accuracy(model: Blockmodel) -> float:
            guesses = self._predictions(model, folds[0])[folds[0]].argmax(2)
            return np.mean(guesses == codes[folds[0], None], 0).max()

        starts = (model for model, _ in families(h, self._beliefs))
        self.model = max(
            (fitted_to(h, m, known, self._beliefs, _STEPS) for m in starts), key=accuracy
        )
        self._held_out = np.concatenate([self._predictions(self.model, f)[f] for f in folds])

    @property
    def doubts(self) -> bool:
        """Whether full trust is clearly worse than partial trust."""
        return self._lead(self._held_out[:, 1], self._held_out[:, 2]) > 2

    def beats(self, h: Hypergraph, learned: Marginals) -> bool:
        """Whether this model predicts the known labels better than the `learned` one does.

        It does if the labels are not the edges' main structure, which is what learning finds. The
        learned model predicts a known node from the messages of its edges alone.
        """
        unclamped = marginals_at(
            h, learned.model, sweep_for(h, learned.model, None), learned.beliefs, learned.report
        )
        theirs = np.asarray(unclamped.probabilities)[self._labelled]
        # A small lead will do: to follow the wrong structure costs far more than this model does.
        return self._lead(self._held_out.mean(1), theirs) > 0.5

    def probabilities(self) -> np.ndarray:
        codes, labelled, count = self._codes, self._labelled, self._h.num_nodes
        degrees = np.bincount(self._h._matrix.indices, minlength=count)
        regression = LogisticRegression(max_iter=300)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            regression.fit(_features(self._held_out, degrees[labelled]), codes[labelled])
        predictions = self._predictions(self.model, labelled[:0])[:count]
        chances = regression.predict_proba(_features(predictions, degrees))
        return np.where(codes[:, None] >= 0, codes[:, None] == np.arange(len(chances[0])), chances)

    def _predictions(self, model: Blockmodel, hidden: np.ndarray) -> np.ndarray:
        """Return probabilities by node, level of trust and group, with `hidden` labels withheld."""
        h, shown = self._h, self._codes.copy()
        shown[hidden] = -1
        told = sweep_for(h, model, by_name(h, shown))
        start = start_for(h, told, self._beliefs, 0)
        return np.stack([_propagate(told, start, trust) for trust in _TRUSTS]).transpose(2, 0, 1)

    def _lead(self, first: np.ndarray, second: np.ndarray) -> float:
        """Return how many more known labels `first` gets right, in standard errors."""
        truth = self._codes[self._labelled]
        gains = (first.argmax(1) == truth).astype(int) - (second.argmax(1) == truth)
        return gains.sum() / np.sqrt(max(abs(gains).sum(), 1))


def _features(chances: np.ndarray, degrees: np.ndarray) -> np.ndarray:
    logs, scale = np.log(chances + 0.01), np.log1p(degrees)[:, None]
    # Scaling the features by √0.3 acts as an inverse L2 penalty of C = 0.3.
    return 0.3**0.5 * np.hstack([logs.reshape(len(logs), -1), scale, logs[:, 0] * scale / 2])


@jax.jit
def _propagate(sweep: Sweep, beliefs: Beliefs, trust: float) -> Array:
    """Return marginals after a few sweeps, with unlabelled nodes' messages shrunk to the mean."""
    doubt = (1 - trust) * sweep.edges.tables.nodes.spread(jnp.where(sweep.known == 0, 1.0, 0.0))

    def tempered(beliefs: Beliefs) -> Beliefs:
        messages, shares = beliefs
        return Beliefs(messages + doubt * (shares[:, None] - messages), shares)

    def step(_: int, old: Beliefs) -> Beliefs:
        new = sweep(heard := tempered(old))
        # The sweep averaged its messages with the tempered ones, and should with the old.
        return new._replace(messages=new.messages + (old.messages - heard.messages) / 2)

    sweeps = jnp.where(trust > 0, _SWEEPS, 0)
    return sweep.outcome(tempered(lax.fori_loop(0, sweeps, step, beliefs)))[0]
