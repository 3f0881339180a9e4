"""Fixed points, eigenpairs and their derivatives. Nothing here knows about hypergraphs."""

from hyperjax.solvers._driver import drive
from hyperjax.solvers._fixed_point._estimate import LEAST_GAIN
from hyperjax.solvers._fixed_point._fixed_point import Solution, fixed_point
from hyperjax.solvers._fixed_point._iteration import CRAWLING_STEPS, Iteration, Report, least_score
from hyperjax.solvers._fixed_point._problem import PASSES, Advice, Finish, Problem, Progress, Vector
from hyperjax.solvers._operator import Entries, Layout, Operator
from hyperjax.solvers._settings import MAX_ITER, check_settings
from hyperjax.solvers._solve import iteration_for, solve
from hyperjax.solvers._status import RUNNING, ConvergenceError, Outcome, Status, first_status, plain
lazy from hyperjax.solvers._eigen._eigs import Eigenpairs, eigs, eigsh
lazy from hyperjax.solvers._optimize._fit import Fit, fit
lazy from hyperjax.solvers._optimize._fixed import Fixed, is_fixed, released
lazy from hyperjax.solvers._optimize._objective import Objective, Point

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
