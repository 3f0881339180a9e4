"""Fixed points, eigenpairs and their derivatives. Nothing here knows about hypergraphs."""

from hyperjax.solvers._eigs import Eigenpairs, eigs, eigsh
from hyperjax.solvers._fit import Fit, fit
from hyperjax.solvers._fixed_point import Solution, fixed_point
from hyperjax.solvers._operator import Operator
from hyperjax.solvers._status import ConvergenceError, Status

__all__ = [
    "ConvergenceError",
    "Eigenpairs",
    "Fit",
    "Operator",
    "Solution",
    "Status",
    "eigs",
    "eigsh",
    "fit",
    "fixed_point",
]
