"""Perron vectors of maps of degree 1, in arithmetic of 45 digits or as many more as they need.

A map is a function of x that gives, for each node, its image and the shares that the others have in
it. Newton's method on logarithms solves it, and the residual at the end proves the answer.
"""

from collections import defaultdict
from decimal import Decimal, localcontext

import numpy as np

ONE = Decimal(1)


def of_matrix(matrix):
    rows = [{j: Decimal(float(row[j])) for j in np.flatnonzero(row).tolist()} for row in matrix]
    return lambda x: [_shares({j: a * x[j] for j, a in row.items()}) for row in rows]


def through_edges(edges, p, q):
    """Edges take a p-norm of their members, or with 0 a geometric mean; nodes take a q-norm."""

    def apply(x):
        terms = [defaultdict(Decimal) for _ in x]
        for edge in edges:
            total, shares = _shares({j: x[j] ** p for j in edge})
            base = total if p else np.prod([x[j] for j in edge])
            value = _power(base, Decimal(q) / (p or len(edge)))
            for i in edge:
                for j, share in shares.items():
                    terms[i][j] += value * share
        return [(_power(total, ONE / q), shares) for total, shares in map(_shares, terms)]

    return apply


def perron(apply, start):
    """Return the scores, and the longest expected time for the Jacobian's chain to reach the top.

    An error of ε in the map can move the scores by about ε times that time.
    """
    with localcontext(prec=45) as context:
        x = [Decimal(max(float(each), 1e-30)) for each in start]
        for _ in range(500):
            images, rows = zip(*apply(x), strict=True)
            top = x.index(max(x))
            growths = [image / each for image, each in zip(images, x, strict=True)]
            residuals = [_log(each / growths[top]) for each in growths]
            spread = max(residuals) - min(residuals)
            if spread < 1e-12:
                time = max(_solve(rows, top, residuals, 0)[1])
                if spread * time < 1e-11 and time.adjusted() + 15 < context.prec:
                    return np.array(np.array(x) / sum(x), float), float(time)
                context.prec = max(context.prec, time.adjusted() + 25)
            # The leak keeps a step short until the faster directions have settled.
            moves, times = _solve(rows, top, residuals, leak=spread / 4)
            rate = _dot(rows[top], moves) / (1 + _dot(rows[top], times))
            x = [each * _exp(move) for each, move in zip(x, moves - rate * times, strict=True)]
    raise AssertionError("the reference did not converge")


def _shares(terms):
    total = sum(terms.values())
    return total, {j: term / total for j, term in terms.items()}


def _power(base, exponent):
    return base if exponent == 1 else base.sqrt() if exponent == 0.5 else base**exponent


def _log(value):
    return value - 1 if abs(value - 1) < 1e-6 else value.ln()


def _exp(value):
    return 1 + value if abs(value) < 1e-6 else value.exp()


def _dot(row, vector):
    return sum(share * vector[j] for j, share in row.items())


def _solve(chain, top, right, leak):
    """Solve (1 + leak) v = chain v + b with v[top] = 0, for b = `right` and for ones."""
    rows = {i: dict(row) for i, row in enumerate(chain) if i != top}
    for row in rows.values():
        row[top] = row.get(top, 0) + leak
    sides, order = {i: np.array([right[i], ONE]) for i in rows}, []
    while rows:
        k = min(rows, key=lambda i: len(rows[i]))
        row = rows.pop(k)
        row.pop(k, None)
        leaving = sum(row.values())  # this is 1 less the diagonal, without cancellation
        row, sides[k] = {j: share / leaving for j, share in row.items()}, sides[k] / leaving
        order.append((k, row))
        for i, other in rows.items():
            if (share := other.pop(k, None)) is not None:
                sides[i] = sides[i] + share * sides[k]
                for j, onward in row.items():
                    other[j] = other.get(j, 0) + share * onward
    solution = {top: np.array([Decimal(0)] * 2)}
    for k, row in reversed(order):
        solution[k] = sides[k] + _dot(row, solution)
    return np.array([solution[i] for i in range(len(chain))]).T
