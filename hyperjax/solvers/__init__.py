"""Fixed points and their implicit derivatives. Nothing here knows about hypergraphs."""

from hyperjax.solvers._fixed_point import Solution, fixed_point
from hyperjax.solvers._status import ConvergenceError, Status

__all__ = ["ConvergenceError", "Solution", "Status", "fixed_point"]
