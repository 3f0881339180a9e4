"""Balancing: the diagonal similarity D⁻¹ A D that brings a matrix closest to being normal.

Every such matrix has A's eigenvalues, and the one with the least sum of squares has the least
departure from normality. The sum is convex in log D. LAPACK's balancing looks at one row at a time,
and so leaves alone a drift that builds up along a chain, as in a tridiagonal matrix.
"""

import numpy as np
lazy import scipy.sparse as sp
lazy from scipy.sparse.linalg import cg
lazy from scipy.special import logsumexp

_SWEEPS, _NEWTON_STEPS = 20, 12
_NEGLIGIBLE = 1e-3  # a fall in the logarithm of the sum of squares
_CG_WORK = 200_000_000  # entries times iterations, in one Newton step


def balanced(matrix: sp.csr_array) -> tuple[sp.csr_array, np.ndarray]:
    """Return D⁻¹ A D and log D, for a matrix that stores no zeros."""
    entries, size = matrix.tocoo(), matrix.shape[0]
    off = entries.row != entries.col
    rows, columns, sizes = entries.row[off], entries.col[off], np.log(abs(entries.data[off]))
    logs = np.zeros(size)
    if not off.any():
        return matrix, logs

    def exponents(logs: np.ndarray) -> np.ndarray:
        return 2 * (sizes + logs[columns] - logs[rows])

    def squares(logs: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the entries' squares, up to a factor, and their sums by row and by column."""
        each = np.exp((powers := exponents(logs)) - powers.max())
        return each, np.bincount(rows, each, size), np.bincount(columns, each, size)

    # Osborne's iteration, damped since all rows move at once, removes large differences of scale.
    for _ in range(_SWEEPS):
        _, out, into = squares(logs)
        ratios = np.divide(out, into, out=np.ones(size), where=np.minimum(out, into) > 1e-300)
        logs += np.log(ratios) / 8
        if abs(np.log(ratios)).max() < 1:
            break

    # Newton's method removes the drift. The Hessian is the Laplacian of the entries' squares.
    for _ in range(_NEWTON_STEPS):
        each, out, into = squares(logs)
        links, degrees = sp.csr_array((each, (rows, columns)), matrix.shape), out + into + 1e-30
        hessian = sp.diags_array(degrees * (1 + 1e-12)) - links - links.T
        limit = min(2 * size, _CG_WORK // len(rows) + 10)
        step = cg(hessian, (out - into) / 2, M=sp.diags_array(1 / degrees), maxiter=limit)[0]
        gain = logsumexp(exponents(logs)) - logsumexp(exponents(logs + step))
        if gain > 0:
            logs += step
        if not gain > _NEGLIGIBLE:
            break

    entries.data = entries.data * np.exp(logs[entries.col] - logs[entries.row])
    return entries.tocsr(), logs


def unbalanced(vector: np.ndarray, logs: np.ndarray) -> np.ndarray:
    """Return D x with a length of 1, although D itself may be beyond the range of floats."""
    with np.errstate(divide="ignore"):
        sizes = np.log(abs(vector)) + logs
    scaled = np.sign(vector) * np.exp(sizes - sizes.max())
    return scaled / np.linalg.norm(scaled)
