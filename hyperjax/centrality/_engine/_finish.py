"""Two ways to finish, on the host, a solve that crawls or has stalled."""

from dataclasses import replace
from typing import Any

import numpy as np

from hyperjax.centrality._engine._newton import solve_directly
from hyperjax.centrality._engine._sparse_solver import OutOfReach
from hyperjax.solvers import Finish, Iteration, Status, drive

_LEAST_TIED_ERROR = 1e-9  # below this, rounding is what any solve may suffer, and no sign of a tie
_FADING = 0.05  # of the largest score


def by_newton(
    ranking: Any, x: Any, carry: Any, dominant: Any, tol: Any, max_iter: int
) -> Finish | None:
    """Solve an equation of degree 1 by Newton's method, unless that would take too long."""
    chain, theory = ranking.method.chain, ranking.theory
    try:
        found, candidates = solve_directly(
            chain,
            x,
            chain.recurrent(dominant),
            ranking.method.network.reach.components,
            theory.homogeneous,
            ranking.resolution,
            tol / theory.amplification,
            max_iter,
        )
    except OutOfReach:
        return None
    error, status = found.error * theory.amplification, Status.CONVERGED
    if candidates.tied or error > tol:
        status = Status.TIE if candidates.tied or error > _LEAST_TIED_ERROR else Status.STALLED
    carry = carry._replace(candidates=candidates, rivals=found.rivals)
    return Finish(found.logs, carry, status, found.steps, error)


def without_fading_scores(
    ranking: Any, x: Any, carry: Any, tol: Any, max_iter: Any
) -> Finish | None:
    """Solve again with the small scores all but removed, and keep a solution that is near.

    Where there are several solutions, scores can fade to 0 as slowly as a power of the count of
    steps. Once removed, those stay negligible, while any that the solution needs grow back.
    """
    scores = np.exp(x)
    lost = scores[small := scores < _FADING].sum()
    if ranking.theory.unique or not lost:
        return None
    init = ranking.init._replace(scores=np.where(small, 0, scores), cold=np.False_)
    logs, _, _, report = drive(Iteration(replace(ranking, init=init), tol, max_iter), on_host=True)
    if report.status != Status.CONVERGED or abs(np.exp(logs) - scores).sum() > 2 * lost:
        return None
    return Finish(logs, carry, report.status, report.steps, report.error)
