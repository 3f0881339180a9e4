"""A model of each family, with its affinity written out for a tuple of labels."""

from itertools import combinations, product

import jax
import jax.numpy as jnp
import numpy as np

from hyperjax import blockmodel as bm

Q = np.array([0.5, 0.3, 0.2])
DEGREES = {2: 4.0, 4: 3.0}
INSIDE = {2: [0.9, 0.2, 0.6], 4: [0.1, 0.0, 0.7]}
WITHIN = {2: 0.25, 4: 0.6}
SHARES = {2: [0.3, 0.7], 4: [0.6, 0.4]}
PROFILES = np.array([[0.8, 0.2, 0.0], [0.1, 0.3, 0.6]])
_CONTRASTS = np.array([[0.6, -1.0, 0.0], [0.4, 0.0, -1.0]])  # both are orthogonal to Q
KERNELS = {2: _CONTRASTS.T @ np.diag([0.9, -0.4]) @ _CONTRASTS, 4: 0.2 * _CONTRASTS.T @ _CONTRASTS}


class Rewarding(bm.Affinity):
    """A user's family: an edge gains `bonus` if it has a member of group 0."""

    bonus: jax.Array

    def __call__(self, members, q):
        def raw(absent):
            return 1 + self.bonus * (1 - absent)

        return raw(jnp.prod(1 - members[:, 0])) / raw((1 - q[0]) ** len(members))


def written_out(size, weight):
    entries = [weight(z) for z in product(range(len(Q)), repeat=size)]
    return np.reshape(entries, (len(Q),) * size).astype(float)


def chances(size):
    return written_out(size, lambda z: Q[list(z)].prod())


def _all_or_nothing(z, inside):
    if len(set(z)) == 1:
        return inside[z[0]] / Q[z[0]] ** (len(z) - 1)
    return (1 - Q @ inside) / (1 - (Q ** len(z)).sum())


def _planted(z):
    k = len(z)
    b = (1 - WITHIN[k]) / (1 - (Q**k).sum())
    return b + (len(set(z)) == 1) * (1 - b) / Q[z[0]] ** (k - 1)


def _uneven(z):
    return 1 + sum(z) % 3 + 2 * max(z)


_WEIGHTS = {
    "planted": _planted,
    "all_or_nothing": lambda z: _all_or_nothing(z, INSIDE[len(z)]),
    "pairwise": lambda z: 1 + sum(KERNELS[len(z)][pair] for pair in combinations(z, 2)),
    "mixture": lambda z: SHARES[len(z)] @ (PROFILES / Q)[:, z].prod(1),
    "table": _uneven,
    "own": lambda z: 1 + 3 * (0 in z),
}
FAMILIES = list(_WEIGHTS)


def omega(family, size):
    """Ω_k for every tuple of labels."""
    entries = written_out(size, _WEIGHTS[family])
    return entries / (entries * chances(size)).sum()


def model(family, theta=None):
    if family == "planted":
        return bm.planted(DEGREES, WITHIN, proportions=Q, theta=theta)
    if family == "own":
        return bm.Blockmodel(Rewarding(jnp.array(3.0)), DEGREES, Q, theta)
    parameters = {
        "all_or_nothing": [INSIDE],
        "pairwise": [{k: Q[:, None] * kernel for k, kernel in KERNELS.items()}],
        "mixture": [SHARES, PROFILES],
        "table": [{k: written_out(k, _uneven) for k in DEGREES}],
    }
    return getattr(bm, family)(*parameters[family], DEGREES, Q, theta)


def contract(entries, vectors):
    for vector in vectors:
        entries = entries @ vector
    return entries


def blocks(family, size):
    return Q[:, None] * (contract(omega(family, size), [Q] * (size - 2)) - 1)


def close(found, expected, slack=1):
    tolerance = slack * (1e-10 if jax.config.jax_enable_x64 else 2e-5)
    np.testing.assert_allclose(np.asarray(found), expected, rtol=tolerance, atol=tolerance)


def edges_of(h, size):
    """The members of the edges of one size, an edge a row."""
    matrix = h.incidence_matrix().tocsc()
    return matrix[:, np.diff(matrix.indptr) == size].indices.reshape(-1, size)
