"""The eigenvectors outside the bulk for given couplings, and the signals that they carry.

They come from J, or from the Bethe Hessian. An outlier's strength is its eigenvalue of J over the
radius of the bulk.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
lazy from scipy.sparse.linalg import LinearOperator, eigsh

from hyperjax._kernels import column_of_entry
from hyperjax.clustering._spectral._pruning import Pruned
from hyperjax.nonbacktracking import Nonbacktracking
from hyperjax.solvers import eigs

_SHORT_OF_POLE = 0.9  # couplings go at most this share of the way to a pole of the Bethe Hessian
_DENSE = 200  # up to this many nodes a dense solver is as fast, and finds repeated eigenvalues
_DECOY = 0.15  # a larger cosine with the constant vector shows that the decoy is present
_SAME = 0.3  # two directions with a larger cosine are taken for the same split of the nodes


@dataclass(frozen=True)
class Outliers:
    """The real eigenpairs that one operator has outside its bulk."""

    embeddings: np.ndarray  # a row for each node, and a column for each outlier
    strengths: np.ndarray  # with their signs
    t: np.ndarray  # for each outlier, the couplings divided by its eigenvalue
    more: bool  # whether every eigenvalue that was asked for is an outlier, so there may be more

    @classmethod
    def of(
        cls,
        pruned: Pruned,
        couplings: np.ndarray,
        embeddings: np.ndarray,
        strengths: np.ndarray,
        least: float,
        more: bool,
    ) -> Outliers:
        """Keep the eigenpairs that are stronger than `least` for another reason than their hubs.

        No edge joins a node to itself, so where edges repel, a hub looks like a group of its own.
        The loops that chance would give it are taken from x + 1/x, to first order.
        """
        squares = embeddings.astype(float) ** 2
        t, steps = couplings * np.sign(strengths)[:, None], pruned.classes.sizes - 1
        shared = t / (1 - t) / np.maximum(1 + steps * t, 1 - _SHORT_OF_POLE)
        loops = np.sum(shared * steps * (squares.T @ pruned.loops), 1) / squares.sum(0)
        halves = (abs(strengths) + 1 / abs(strengths) + np.minimum(loops, 0)) / 2
        kept = halves > (least + 1 / least) / 2
        corrected = np.sign(strengths[kept]) * (halves[kept] + np.sqrt(halves[kept] ** 2 - 1))
        t = couplings / strengths[kept, None]
        return cls(embeddings[:, kept], corrected, t, more and bool(kept.all()))

    @cached_property
    def spreads(self) -> np.ndarray:
        return spreads(self.embeddings)


def spreads(embeddings: np.ndarray) -> np.ndarray:
    """Return each column's participation ratio: the number of nodes that it effectively lies on."""
    squares = embeddings.astype(float) ** 2
    return np.maximum(squares.sum(0) ** 2 / np.maximum((squares**2).sum(0), 1e-300), 1)


type Finder = Callable[[Pruned, np.ndarray, int, float, Any], Outliers]


def of_jacobian(
    pruned: Pruned, couplings: np.ndarray, slots: int, least: float, seed: Any
) -> Outliers:
    """Return up to `slots` real outliers of J, of either sign, with a strength above `least`."""
    couplings = _unit(pruned, couplings, -_SHORT_OF_POLE)
    poles = (1 - pruned.classes.sizes) * couplings
    reduced = pruned.classes.reduces and bool(abs(poles).max() < 1)
    op = Nonbacktracking.of(pruned.network, pruned.classes, couplings, reduced)
    slots = min(slots, op.shape[0])
    pairs = eigs(op, slots, bulk=least, tol=1e-3, **_options(pruned, slots, least, seed))
    values = np.asarray(pairs.values)
    outside = pairs.converged & (abs(values.imag) <= 1e-3 * abs(values)) & (abs(values) > least)
    kept = outside & (abs(poles / np.where(outside, values, 1)[:, None] - 1).min(1) > 5e-3)
    vectors = np.asarray(pairs.vectors)
    embeddings = np.asarray(op.embed(vectors.real + vectors.imag))[:, kept]
    return Outliers.of(pruned, couplings, embeddings, values.real[kept], least, outside.all())


def of_hessian(
    pruned: Pruned, couplings: np.ndarray, slots: int, least: float, seed: Any
) -> Outliers:
    """Return up to `slots` positive outliers with a strength above `least`, by the Bethe Hessian.

    An outlier of strength x gives BH an eigenvalue of about 2 − x − 1/x.
    """
    t = _unit(pruned, couplings, -_SHORT_OF_POLE / (pruned.classes.sizes - 1))
    matrix, of_edge = pruned.classes.matrix.astype(np.float32), pruned.classes.of_edge
    own = t / (1 - t)
    shared = (own / (1 + (pruned.classes.sizes - 1) * t)).astype(np.float32)[of_edge]
    diagonal, transposed = 1 - matrix @ own.astype(np.float32)[of_edge], matrix.T

    # The matrix is 2 − BH, since near 0 a relative tolerance would be too strict.
    if (n := len(diagonal)) <= _DENSE:
        values, vectors = np.linalg.eigh(np.diag(diagonal) + (matrix * shared) @ transposed)
    else:
        op = LinearOperator(
            (n, n), lambda x: diagonal * x + matrix @ (shared * (transposed @ x)), dtype=np.float32
        )
        start = np.random.default_rng(seed).standard_normal(n, np.float32)
        values, vectors = eigsh(op, slots, which="LA", v0=start, tol=1e-2)
    values, vectors = values[::-1][:slots].astype(float), vectors[:, ::-1][:, :slots]
    kept = values > least + 1 / least
    strengths = values[kept] / 2 + np.sqrt(values[kept] ** 2 / 4 - 1)
    return Outliers.of(pruned, t, vectors[:, kept], strengths, least, bool(kept.all()))


def _options(pruned: Pruned, slots: int, least: float, seed: Any) -> dict[str, Any]:
    """Return the eigensolver's options, with enough products for any outlier that would count.

    An outlier of strength 1 + δ needs 30 / δ products, and one that counts has δ > 3 (least − 1).
    A small hypergraph gets more, since its products are cheap.
    """
    products = max(400 + 10 * slots, int(10 / (least - 1)), 10**8 // pruned.classes.matrix.nnz)
    return {"max_iter": min(products, 3000), "seed": seed, "throw": False}


def _unit(pruned: Pruned, couplings: np.ndarray, lowest: Any) -> np.ndarray:
    """Scale the couplings so that the bulk has radius 1, clipping any that come near a pole."""
    for _ in range(3):
        couplings = np.clip(couplings / (pruned.radius(couplings) or 1), lowest, _SHORT_OF_POLE)
    return couplings


class Signals(NamedTuple):
    """The directions that carry labels, a column each, with the strongest first."""

    nodes: np.ndarray  # each node's embedding
    cavities: np.ndarray  # for each incidence, the node's embedding without that edge
    strengths: np.ndarray

    @classmethod
    def none(cls, pruned: Pruned) -> Signals:
        rows = len(pruned.degrees), pruned.classes.matrix.nnz
        nodes, cavities = (np.zeros((count, 0), np.float32) for count in rows)
        return cls(nodes, cavities, np.zeros(0))

    @classmethod
    def of(cls, pruned: Pruned, outliers: Outliers, chosen: np.ndarray) -> Signals:
        """Orthonormalise the chosen outliers of one operator, and project out the decoy."""
        nodes, t = outliers.embeddings[:, chosen], outliers.t[chosen]
        if nodes.size == 0:
            return cls.none(pruned)
        signals = cls(nodes, _cavities(pruned, nodes, t), abs(outliers.strengths[chosen]))
        signals = signals.mixed(np.linalg.pinv(np.linalg.qr(nodes.astype(float), "r"), 1e-3))

        # The decoy moves all nodes alike. It can share its eigenvalue, and mix, with a signal.
        constant = np.sqrt(pruned.degrees) / np.sqrt(pruned.degrees.sum())
        cosines = np.abs(overlaps := constant @ signals.nodes)
        expected = abs(t @ pruned.steps * signals.strengths).max() > 0.8
        if not (expected and np.linalg.norm(cosines) > _DECOY):
            return signals
        others = np.arange(len(cosines)) != cosines.argmax()
        return signals.without(overlaps[:, None] / np.linalg.norm(overlaps), others)

    @property
    def width(self) -> int:
        return len(self.strengths)

    def take(self, columns: np.ndarray | slice) -> Signals:
        return Signals(*(each[..., columns] for each in self))

    def mixed(self, matrix: np.ndarray) -> Signals:
        """Return the linear combinations of the columns that `matrix` gives."""
        matrix = matrix.astype(np.float32)
        return Signals(self.nodes @ matrix, self.cavities @ matrix, self.strengths)

    def without(self, directions: np.ndarray, kept: np.ndarray) -> Signals:
        """Project out `directions`, orthonormal combinations of the columns, and return `kept`."""
        projected = (np.eye(self.width) - directions @ directions.T)[:, kept]
        return self.mixed(np.linalg.qr(projected)[0])._replace(strengths=self.strengths[kept])

    def joined(self, other: Signals) -> Signals:
        """Return these signals, and the directions of `other` that they do not already have."""
        if self.width and other.width:
            directions, cosines, _ = np.linalg.svd(other.nodes.T @ self.nodes, full_matrices=False)
            known = directions[:, cosines > _SAME]
            novel = np.sort(np.argsort(np.sum(known**2, 1))[: other.width - known.shape[1]])
            other = other.without(known, novel)
        both = Signals(*(np.concatenate(pair, -1) for pair in zip(self, other, strict=True)))
        return both.take(np.argsort(-both.strengths, kind="stable"))


def _cavities(pruned: Pruned, nodes: np.ndarray, t: np.ndarray) -> np.ndarray:
    """Solve s_i = v(e, i) + t Σ_{j ∈ e, j ≠ i} v(e, j) for the cavity embeddings v(e, i)."""
    matrix, classes = pruned.classes.matrix, pruned.classes.of_edge
    shares = (t / (1 + (pruned.classes.sizes - 1) * t)).T.astype(np.float32)
    received = shares[classes] * (
        sp.csr_array(matrix.T, dtype=np.float32) @ nodes.astype(np.float32)
    )
    edges = column_of_entry(matrix)
    scales = (1 / (1 - t)).T.astype(np.float32)[classes]
    return (nodes[matrix.indices].astype(np.float32) - received[edges]) * scales[edges]
