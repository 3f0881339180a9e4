"""Learning by gradient: parameters that stay valid, losses, one-call fits and sensitivities."""

from hyperjax.blockmodel import FreeModel
from hyperjax.fitting._blocks import fit_blocks
from hyperjax.fitting._centralities import fit_exponents, fit_layer_weights, fit_pq
from hyperjax.fitting._errors import standard_errors
from hyperjax.fitting._estimates import Estimates
from hyperjax.fitting._losses import comparison_loss, label_loss, ranking_loss, score_loss
from hyperjax.fitting._misfit import Loss
from hyperjax.fitting._parameters import FreeExponents, FreePQ, Monotone, Positive
from hyperjax.fitting._sensitivity import sensitivity
from hyperjax.solvers import Fixed

__all__ = [
    "Estimates",
    "Fixed",
    "FreeExponents",
    "FreeModel",
    "FreePQ",
    "Loss",
    "Monotone",
    "Positive",
    "comparison_loss",
    "fit_blocks",
    "fit_exponents",
    "fit_layer_weights",
    "fit_pq",
    "label_loss",
    "ranking_loss",
    "score_loss",
    "sensitivity",
    "standard_errors",
]
