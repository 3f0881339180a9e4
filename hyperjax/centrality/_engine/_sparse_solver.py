"""The linear systems of Newton's method: (1 + leak) v − J v = b, for a Markov chain J.

J comes as two sparse factors, whose product is never formed. A network with many slow directions
has small separators, and so sparse LU factors. One without them would fill those in, but has so few
slow directions that GMRES finds them.
"""

from typing import Any

import numpy as np
lazy import scipy.sparse as sp
lazy from scipy.sparse.csgraph import reverse_cuthill_mckee
lazy from scipy.sparse.linalg import LinearOperator, gmres, splu

_MOST_CYCLES = 10_000  # each link beyond a spanning tree adds at most a row and a column to LU
_MOST_WORK = 1e11  # of eliminating within the matrix's envelope, which a good order only improves


class OutOfReach(Exception):
    """Newton's method cannot solve this problem in a reasonable time."""


def solve_chain(
    outward: Any, inward: Any, leak: float, held: np.ndarray, sides: list[np.ndarray]
) -> list[np.ndarray]:
    """Solve for each of the right-hand `sides`, with v = 0 at the `held` entries."""
    (n, m), free = outward.shape, np.ones(outward.shape[0])
    free[held] = 0
    outward, sides = sp.diags_array(free) @ outward, [free * b for b in sides]
    blocks = [[(1 + leak) * sp.eye_array(n), -outward], [-inward, sp.eye_array(m)]]
    if _factorises_quickly(matrix := sp.block_array(blocks, format="csc")):
        factors = splu(matrix, "MMD_AT_PLUS_A", diag_pivot_thresh=0)
        return [factors.solve(np.append(b, np.zeros(m)))[:n] for b in sides]

    product = LinearOperator((n, n), lambda v: (1 + leak) * v - outward @ (inward @ v), dtype=float)

    def by_gmres(b: np.ndarray) -> np.ndarray:
        v = gmres(product, b, rtol=1e-6, restart=150, maxiter=1)[0]
        left, given, found = map(np.linalg.norm, (product @ v - b, b, v))
        if not left <= 1e-3 * given + 10 * np.finfo(float).eps * found:
            raise OutOfReach
        return v

    return [by_gmres(b) for b in sides]


def _factorises_quickly(matrix: Any) -> bool:
    links = sp.csr_array((matrix != 0) + (matrix != 0).T)
    if (links.nnz - 3 * (count := links.shape[0])) / 2 < _MOST_CYCLES:
        return True
    places = np.argsort(reverse_cuthill_mckee(links, symmetric_mode=True))
    widths = places - np.minimum.reduceat(places[links.indices], links.indptr[:count])
    return np.square(widths, dtype=float).sum() < _MOST_WORK
