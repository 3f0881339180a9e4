"""Newton's method for an update of degree 1, on the host, where iterating would crawl.

On logarithms the update is convex and its Jacobian is a Markov chain. Newton's method is then
Howard's policy iteration, and converges from any start. Entries that are alike share one unknown,
so parts that are symmetric need not touch at all.
"""

from typing import Any, NamedTuple

import numpy as np
lazy import scipy.sparse as sp

from hyperjax._utilities import has_rounding
from hyperjax.centrality._engine._chain import Chain, Factors
from hyperjax.centrality._engine._dominant_component import Candidates
from hyperjax.centrality._engine._near_ties import refined_colours
from hyperjax.centrality._engine._sparse_solver import OutOfReach, solve_chain

_EPS = np.finfo(float).eps
_LONGEST_TIME = 0.02 / _EPS  # a part that takes this long to reach the top may outgrow it unseen
_MOST_STEPS = 300
_MOST_SWEEPS = 200
_LONGEST_MOVE = 1000  # of a logarithm


class Found(NamedTuple):
    logs: np.ndarray
    growths: np.ndarray  # the logarithm of each group's eigenvalue
    steps: int
    error: float  # of the scores, in the 1-norm; only rounding is left in it
    rivals: np.ndarray


def solve_directly(
    chain: Chain,
    logs: np.ndarray,
    recurrent: np.ndarray,
    labels: np.ndarray,
    one_winner: bool,
    resolution: float,
    tol: float,
    max_iter: int,
) -> tuple[Found, Candidates]:
    """Find the dominant component among the `recurrent` entries', and then the scores."""
    colours, steps = refined_colours(chain, np.zeros(len(logs), np.uint32)), 0

    def by_component() -> np.ndarray:
        groups = np.full(len(logs), -1)
        groups[recurrent] = np.unique(labels[recurrent], return_inverse=True)[1]
        return groups

    recurrent = recurrent & np.isin(labels, labels[recurrent & (logs > -np.inf)])
    if (groups := by_component()).max() > 0:
        found = _newton(chain, logs, _Classes.of(colours, groups, recurrent), tol, max_iter)
        best = found.growths >= found.growths.max() - max(_EPS**0.75, resolution)
        recurrent &= best[groups]
        logs, steps, groups = found.logs, found.steps, by_component()
    if (number := groups.max() + 1) == 1:
        first, second, _, _ = chain.factors(logs)
        while ((fed := second @ (first @ (groups == 0)) > 0) & (groups < 0)).any():
            groups[fed] = 0
    classes = _Classes.of(colours, groups, recurrent)
    found = _newton(chain, logs, classes, tol, max(max_iter - steps, 1))
    number = np.int32(number if one_winner else 1)
    candidates = Candidates._make([groups >= 0, number, number > 1])
    return found._replace(steps=steps + found.steps), candidates


class _Classes(NamedTuple):
    """The unknowns: one for each colour in each group.

    A group is closed under the chain, and has an eigenvalue of its own.
    """

    members: Any  # a matrix with a row for each entry, and a column for each class
    firsts: np.ndarray  # one entry of each class
    sizes: np.ndarray
    groups: np.ndarray
    recurrent: np.ndarray  # whether the chain keeps returning to the class

    @classmethod
    def of(cls, colours: np.ndarray, groups: np.ndarray, recurrent: np.ndarray) -> _Classes:
        """Leave out the entries whose group is −1."""
        inside = np.flatnonzero(groups >= 0)
        keys = colours[inside].astype(np.int64) + (groups[inside].astype(np.int64) << 32)
        _, firsts, classes, sizes = np.unique(keys, True, True, True)
        members = sp.csr_array((np.ones(len(inside)), (inside, classes)), (len(groups), len(sizes)))
        return cls(members, (firsts := inside[firsts]), sizes, groups[firsts], recurrent[firsts])

    def highest(self, values: np.ndarray) -> np.ndarray:
        """Return the class with the largest value in each group."""
        return np.lexsort((values, self.groups))[np.cumsum(np.bincount(self.groups)) - 1]

    def masses(self, u: np.ndarray) -> np.ndarray:
        return np.bincount(self.groups, self.sizes * np.exp(u.astype(float)))

    def spread(self, u: np.ndarray, masses: np.ndarray) -> np.ndarray:
        """Return every entry's logarithm, where the groups' scores add up to these masses."""
        u = u.astype(float) + np.log(masses / self.masses(u))[self.groups]
        return np.where(np.diff(self.members.indptr), self.members @ (u - u.max()), -np.inf)


def _newton(chain: Chain, logs: np.ndarray, classes: _Classes, tol: float, max_iter: int) -> Found:
    """Solve for the classes' logarithms, u. Each group keeps its share of the score."""
    u = np.maximum(logs[classes.firsts], -700).astype(np.longdouble)  # often three more digits
    masses, groups = classes.masses(u), classes.groups
    for steps in range(1, min(max_iter, _MOST_STEPS) + 1):  # noqa: B007
        first, second, p, q = chain.factors(classes.spread(u, masses))
        factors = Factors(first @ classes.members, second.tocsr()[classes.firsts], p, q)
        tops = classes.highest(np.where(classes.recurrent, u, -np.inf))
        u = _swept(factors, u, tops[groups])
        image, inward, outward = _update(factors, u)
        residual = (image - u - (growths := (image - u)[tops])[groups]).astype(float)

        # With each top held still, `times` are the chain's expected times to reach it. The leak
        # keeps a part that is cut off from moving further than the faster directions can follow.
        leak = max(np.ptp(residual) / _LONGEST_MOVE, 4 * _EPS)
        moves, times = solve_chain(outward, inward, leak, tops, [residual, np.ones(len(u))])
        rates = (outward[tops] @ (inward @ moves)) / (1 + outward[tops] @ (inward @ times))
        moves -= rates[groups] * times
        u += moves
        u -= u[classes.highest(u)][groups]

        shares = classes.sizes * np.exp(u.astype(float)) / classes.masses(u).sum()
        noise = abs(times) * np.finfo(u.dtype).eps * (1 + np.minimum(abs(u), 8))
        excess, longest = np.maximum(abs(moves) - 4 * noise, 0), abs(times).max()
        still = leak * longest < 0.1 and excess.max() < 1e-3 and shares @ excess < tol / 16
        if still or (longest > _LONGEST_TIME and excess.max() < 10):
            break
    else:
        raise OutOfReach
    if has_rounding(first.data) or has_rounding(second.data):
        noise += abs(times) * _EPS / 4
    error = 2 * shares @ (abs(moves) + noise) if still else 2
    rival = np.argmax(np.where(abs(times) > longest / 2, u, -np.inf))
    rivals = classes.firsts[[tops[groups[rival]], rival]].astype(np.int32)
    found = classes.spread(u, masses)
    return Found(found, growths + rates, steps, np.float64(error), rivals)


def _swept(factors: Factors, u: np.ndarray, tops: np.ndarray) -> np.ndarray:
    """Raise the entries that lie far below their update, until none does.

    When another part takes the lead, its score advances by only one link in each of Newton's steps.
    """
    for _ in range(_MOST_SWEEPS):
        growth = _update(factors, u.astype(float))[0] - u
        if not (behind := (rises := growth - growth[tops]) > 1).any():
            break
        u = u + np.where(behind, rises, 0)
    return u


def _update(factors: Factors, u: np.ndarray) -> tuple[np.ndarray, Any, Any]:
    """Return the update on logarithms, and the two factors of its Jacobian in their order."""
    middle, inward = _power_means(factors.first, u, factors.p)
    image, outward = _power_means(factors.second, middle, factors.q)
    return image, inward, outward


def _power_means(matrix: Any, logs: np.ndarray, power: float) -> tuple[np.ndarray, Any]:
    """Return log (matrix x^power)^(1/power) for x = exp(logs), and its Jacobian in the logs."""
    matrix = sp.csr_array(matrix, dtype=logs.dtype, copy=True)
    matrix.data *= logs[matrix.indices] > -np.inf
    matrix.eliminate_zeros()
    count, terms = matrix.shape[0], logs[matrix.indices]
    rows = np.repeat(np.arange(count), np.diff(matrix.indptr))
    np.maximum.at(peaks := np.full(count, -np.inf, logs.dtype), rows, terms)
    matrix.data *= np.exp(np.maximum(power * (terms - peaks[rows]), -300))
    totals = matrix.sum(1)
    matrix.data /= totals[rows]
    means = peaks + np.log(totals) / power if power else matrix @ logs
    return np.where(totals > 0, means, -np.inf), matrix.astype(float, copy=False)
