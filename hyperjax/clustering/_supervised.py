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

from hyperjax.blockmodel import Blockmodel
from hyperjax.clustering._candidates import by_name, families, first_beliefs
from hyperjax.clustering._learning import fitted_to
from hyperjax.clustering._setup import start_for, sweep_for
from hyperjax.clustering._sweep import Beliefs, Sweep
from hyperjax.networks import Hypergraph

_TRUSTS = 0.0, 0.25, 1.0
_FOLDS, _SWEEPS, _STEPS = 4, 8, 30


def calibrated(
    h: Hypergraph, codes: np.ndarray, num_groups: int, rng: np.random.Generator
) -> tuple[np.ndarray, Blockmodel] | None:
    """Probabilities, and the model of the known labels; or None if full trust does as well."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression

    beliefs, known = first_beliefs(None, codes, num_groups), by_name(h, codes)
    degrees = np.bincount(h._matrix.indices, minlength=h.num_nodes)
    labelled = rng.permutation(np.flatnonzero(codes >= 0))
    folds = np.array_split(labelled, _FOLDS)

    def predictions(model: Blockmodel, hidden: np.ndarray) -> np.ndarray:
        """By node, level of trust, and group."""
        told = sweep_for(
            h, model, by_name(h, np.where(np.isin(range(len(codes)), hidden), -1, codes))
        )
        start = start_for(h, told, beliefs, 0)
        return np.stack([_propagate(told, start, trust) for trust in _TRUSTS]).transpose(2, 0, 1)

    def accuracy(model: Blockmodel) -> float:
        guesses = predictions(model, folds[0])[folds[0]].argmax(2)
        return np.mean(guesses == codes[folds[0], None], 0).max()

    models = [fitted_to(h, model, known, beliefs, _STEPS) for model, _ in families(h, beliefs)]
    model = max(models, key=accuracy)
    held_out = np.concatenate([predictions(model, fold)[fold] for fold in folds])
    right = held_out.argmax(2) == codes[labelled, None]
    gains = right[:, 1].astype(int) - right[:, 2]
    if gains.sum() <= 2 * np.sqrt(abs(gains).sum()):
        return None

    def features(chances: np.ndarray, degrees: np.ndarray) -> np.ndarray:
        logs, scale = np.log(chances + 0.01), np.log1p(degrees)[:, None]
        return np.hstack([logs.reshape(len(logs), -1), scale, logs[:, 0] * scale / 2])

    regression = LogisticRegression(C=0.3, max_iter=300)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        regression.fit(features(held_out, degrees[labelled]), codes[labelled])
    chances = regression.predict_proba(
        features(predictions(model, folds[0][:0])[: h.num_nodes], degrees)
    )
    return np.where(codes[:, None] >= 0, codes[:, None] == np.arange(num_groups), chances), model


@jax.jit
def _propagate(sweep: Sweep, beliefs: Beliefs, trust: float) -> Array:
    """The marginals after a few sweeps, with unlabelled nodes' messages drawn towards the mean."""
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
