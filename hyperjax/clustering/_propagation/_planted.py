"""Belief propagation with EM for one family, the planted partition, in NumPy.

It compiles nothing and has no derivatives. In each class of edges, a share π leans to one group r,
and each member of such an edge is from that group with chance ρ, or else from any:

    Ω(v_1, …, v_k) = 1 − π + π Σ_r q_r Π_j (1 − ρ + ρ v_j(r) / q_r)

With ρ = 1 that is the planted model, and π < 0 makes groups repel. The shares q are the means of
the class's own messages, which corrects for degrees and leaves no field of absent edges.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from hyperjax.clustering._host._distinct import DistinctEdges

_TOL, _MOST_SWEEPS = 1e-3, 200  # the tolerance bounds the mean change of a node's marginal
_DAMPING = 0.2
_LEANINGS = 1.0, 0.75, 0.55, 0.4, 0.3, 0.2  # the choices of ρ, for edges of over 3 members
_FLOOR = 1e-6  # the least message and affinity, which keeps logarithms finite in float32


class PlantedFit(NamedTuple):
    """The fixed point of `propagate`."""

    cavities: np.ndarray  # each node's probabilities, given its edges but not its own known label
    couplings: np.ndarray  # each class's eigenvalue λ = π ρ²
    gain: float  # the Bethe estimate of the log-likelihood, over that of a single group
    settled: bool


def propagate(edges: DistinctEdges, start: np.ndarray, known: np.ndarray) -> PlantedFit:
    """Learn the model and the marginals together, from a row of probabilities for each node.

    `known` has each node's group, or −1.
    """
    told = np.flatnonzero(known >= 0)
    marginals = np.ascontiguousarray(start.T, np.float32)
    certain = np.arange(len(marginals))[:, None] == known[told]
    marginals[:, told] = certain
    classes = [
        EdgeClass.of(edges.matrix[:, edges.classes == each], len(marginals))
        for each in range(len(edges.class_sizes))
    ]
    for sweep in range(_MOST_SWEEPS):
        messages = [each.messages(marginals) for each in classes]
        shares = edges.shares(np.array([each.sum(1) for each in messages])).astype(np.float32)
        logits, gain = np.log(_prior(marginals))[:, None], 0.0
        for each, sent, q in zip(classes, messages, shares[:, :, None], strict=True):
            if sweep < 2 or (each.rho < 1 and (sweep < 8 or sweep % 8 == 0)):
                each.choose_leaning(sent / q, q)
            gain += each.update(sent / q, q)
            logits = logits + each.log_evidence()
        peaks = logits.max(0)
        cavities = np.exp(logits - peaks)
        totals = cavities.sum(0)
        cavities /= totals
        before, marginals = marginals, cavities.copy()
        marginals[:, told] = certain
        if settled := bool(abs(marginals - before).sum(0).mean() < _TOL):
            break
    gain += np.sum(peaks + np.log(totals), dtype=float)
    return PlantedFit(cavities.T, np.array([e.pi * e.rho**2 for e in classes]), gain, settled)


def _prior(marginals: np.ndarray) -> np.ndarray:
    """Return the groups' shares of the nodes, shrunk a little towards equal ones.

    Near the threshold the edges hardly fix the shares, which would otherwise drift.
    """
    return 0.95 * marginals.mean(1) + 0.05 / len(marginals)


@dataclass
class EdgeClass:
    """One class of edges, with its parameters and its messages. An array has a row for each group.

    The methods take `ratios`, the members' messages over the shares q.
    """

    members: np.ndarray  # the node of each incidence
    sizes: np.ndarray
    by_node: sp.csc_array  # these two sum over the incidences
    by_edge: sp.csr_array
    received: np.ndarray  # χ over the edge's Ω, for each incidence
    pi: float = 0.0
    rho: float = 1.0

    @classmethod
    def of(cls, matrix: sp.csc_array, num_groups: int) -> EdgeClass:
        each = np.arange(matrix.nnz + 1, dtype=np.int32)
        by_node = sp.csc_array((matrix.data, matrix.indices, each), (matrix.shape[0], matrix.nnz))
        by_edge = sp.csr_array((matrix.data, each[:-1], matrix.indptr))
        received = np.ones((num_groups, matrix.nnz), np.float32)
        members = matrix.indices.astype(np.intp)
        return cls(members, np.diff(matrix.indptr), by_node, by_edge, received)

    def messages(self, marginals: np.ndarray) -> np.ndarray:
        """Return the messages from the members, ψ_{i→e} ∝ ψ_i / χ_{e→i}."""
        odds = marginals.take(self.members, 1)
        odds /= self.received
        odds /= odds.sum(0)
        return odds

    def log_evidence(self) -> np.ndarray:
        """Return each node's sum of the logarithms of what it has received."""
        return np.array([self.by_node @ np.log(row) for row in self.received])

    def choose_leaning(self, ratios: np.ndarray, q: np.ndarray) -> None:
        """Set ρ to the likeliest of a few values, and π to its estimate there."""
        fits = []
        for rho in _LEANINGS if self.sizes.max() > 3 else _LEANINGS[:1]:
            _, products, scales = self._products(ratios, rho)
            leaning, plain, pi = (q * products).sum(0), np.exp(-scales), 0.5
            for _ in range(6):
                pi = self._better_pi(pi, leaning, plain, q)
            fits.append((np.sum(np.log(_omega(pi, leaning, plain)) + scales), rho, pi))
        _, self.rho, self.pi = max(fits)

    def update(self, ratios: np.ndarray, q: np.ndarray) -> float:
        """Improve π, update the messages to the members, and return the sum of log Ω."""
        factors, products, scales = self._products(ratios, self.rho)
        leaning, plain = (q * products).sum(0), np.exp(-scales)
        self.pi = self._better_pi(self.pi, leaning, plain, q)
        omega = _omega(self.pi, leaning, plain)
        new = np.repeat(products * (self.pi / omega), self.sizes, 1) / factors
        if self.rho < 1:
            new = self.rho * new + (1 - self.rho) * (q * new).sum(0)
        new += np.repeat((1 - self.pi) * plain / omega, self.sizes)
        self.received *= _DAMPING
        self.received += (1 - _DAMPING) * np.maximum(new, _FLOOR, out=new)
        return float(np.sum(np.log(omega) + scales, dtype=float))

    def _products(self, ratios: np.ndarray, rho: float) -> tuple[np.ndarray, ...]:
        """Return the members' factors, their products by edge over e^scale, and the scales."""
        factors = rho * ratios + max(1 - rho, _FLOOR)
        logs = np.array([self.by_edge @ np.log(row) for row in factors])
        scales = np.maximum(logs.max(0), 0)
        return factors, np.exp(logs - scales), scales

    def _better_pi(self, pi: float, leaning: np.ndarray, plain: np.ndarray, q: np.ndarray) -> float:
        """Take a Newton step on Σ log Ω, at most halfway to either end of π's range.

        One pseudo-edge rules out each end, so that a class of a few edges is never certain.
        """
        uncut = min(float(q.min()) ** (int(self.sizes.max()) - 1), 0.5)
        lowest = -uncut / (1 - uncut) - _FLOOR
        slopes = (leaning - plain) / _omega(pi, leaning, plain)
        slopes = np.append(slopes, [1 / max(pi - lowest, _FLOOR), -1 / max(1 - pi, _FLOOR)])
        return float(
            np.clip(pi + slopes.sum() / (slopes @ slopes), (pi + lowest) / 2, (pi + 1) / 2)
        )


def _omega(pi: float, leaning: np.ndarray, plain: np.ndarray) -> np.ndarray:
    return np.maximum((1 - pi) * plain + pi * leaning, _FLOOR)
