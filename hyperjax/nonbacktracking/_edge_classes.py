"""Edges sorted into kinds, each of one size and with one matrix C. A kind is usually a size."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import jax.numpy as jnp
import numpy as np
import scipy.sparse as sp
from jax import lax
from jaxtyping import Array, Float, Int

from hyperjax._kernels import Devices, of_kinds, summed, united
from hyperjax._utilities import fold_rows, is_traced
from hyperjax.networks import Hypergraph, encode_integers, own_matrix


@dataclass(frozen=True, eq=False)
class EdgeClasses:
    """On the host. Edges of size 1 pass nothing on, and are of no kind."""

    matrix: sp.csc_array  # the incidences; those of other processes' devices are left out
    of_edge: np.ndarray  # −1 for no kind
    sizes: np.ndarray  # of each kind
    devices: Devices | None = None  # those that the hypergraph is sharded over

    @classmethod
    def of(
        cls, matrix: sp.csc_array, classes: np.ndarray | None = None, devices: Devices | None = None
    ) -> "EdgeClasses":
        """By size, and within a size by the edges' `classes`, which are small integers."""
        sizes = summed(devices, np.diff(matrix.indptr)).astype(np.int64)
        span = 1 if classes is None else int(classes.max()) + 1
        keys = (sizes * span + (0 if classes is None else classes))[sizes > 1]
        if len(keys) == 0:
            raise ValueError("every edge has size 1, so no walk leads from one node to another")
        distinct, codes = encode_integers(keys)
        of_edge = np.full(len(sizes), -1, np.int32)
        of_edge[sizes > 1] = codes
        return cls(matrix, of_edge, np.asarray(distinct) // span, devices)

    @classmethod
    def by_size(cls, h: Hypergraph) -> "EdgeClasses":
        Hypergraph._require(h)
        h._refuse_stack()
        if is_traced(h.incidences):
            raise TypeError(
                "the shapes here depend on the hypergraph's structure, which is traced: close over "
                "the hypergraph, or build the operator outside jit and pass that in"
            )
        return h._of_structure("kinds", lambda: cls.of(own_matrix(h), None, h.incidences.devices))

    @cached_property
    def counts(self) -> np.ndarray:
        """How many incidences each device has."""
        if self.devices is None:
            return np.array([self.matrix.nnz])
        ends = {
            k: self.matrix.indptr[[s.start, s.stop]]
            for k, s in self.devices.slices(len(self.of_edge)).items()
        }
        return np.diff(self.devices.table(ends))[:, 0].astype(np.int64)

    @property
    def edge_of_incidence(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.of_edge), dtype=np.int32), np.diff(self.matrix.indptr))

    @cached_property
    def pairs(self) -> tuple[np.ndarray, np.ndarray, sp.csc_array]:
        """The kind and node of each pair of those that occurs, and the pairs of each edge."""
        (num_nodes, num_edges), counts = self.matrix.shape, np.diff(self.matrix.indptr)
        kinds = np.repeat(self.of_edge.astype(np.int64), counts)
        own, codes = encode_integers((kinds * num_nodes + self.matrix.indices)[kinds >= 0])
        keys, codes = united(self.devices, np.asarray(own), codes)
        starts = np.concatenate([[0], np.cumsum(counts * (self.of_edge >= 0))], dtype=np.int32)
        members = sp.csc_array((np.ones(len(codes), bool), codes, starts), (len(keys), num_edges))
        kind, node = np.divmod(keys, num_nodes)
        return kind.astype(np.int32), node.astype(np.int32), members

    def branching(self, weights: np.ndarray) -> np.ndarray:
        """[j, k]: from a member of an edge of kind j, the mean number of steps on by kind k."""
        kind, node, members = self.pairs
        shape = self.matrix.shape[0], len(self.sizes)
        degrees = sp.csr_array(
            (summed(self.devices, members @ weights.astype(float)), (node, kind)), shape
        )
        totals = degrees.sum(0)
        others = np.maximum((degrees.T @ degrees).toarray() - np.diag(totals), 0)
        return others / np.where(totals > 0, totals, 1)[:, None] * (self.sizes - 1)

    @property
    def reduces(self) -> bool:
        """Whether the reduced form is the smaller."""
        return 2 * len(self.pairs[0]) < int(self.counts.sum())

    def adds_no_outlier(self, branching: np.ndarray, blocks: np.ndarray) -> bool:
        """Whether the bulk holds 1 − k times each eigenvalue of C, which the reduced form adds."""
        added = (self.sizes - 1) * abs(np.linalg.eigvals(blocks)).max(1) * branching.any(1)
        return added.max() <= bulk_radius(branching, blocks)


def bulk_radius(branching: np.ndarray, blocks: np.ndarray) -> float:
    """The root of the rate at which a step of J multiplies the variance of random noise."""
    variance, rates = np.broadcast_to(np.eye(blocks.shape[1]), blocks.shape), []
    for _ in range(60):
        variance = np.tensordot(branching, blocks @ variance @ blocks.mT, 1)
        rates.append(abs(variance).max())
        if rates[-1] == 0:
            return 0.0
        variance = variance / rates[-1]
    return float(np.exp(np.mean(np.log(rates[-12:])) / 2))  # a mean, since the rates can cycle


def couple(row: Float[Array, "groups kinds"], kinds: Int[Array, " n"], v: Array) -> Array:
    """One row of the product of each column of v with the C of its kind."""
    return fold_rows(of_kinds(entry, kinds) * part for entry, part in zip(row, v, strict=True))


def for_each_row(compute: Callable[[Array], tuple[Array, ...]], blocks: Array) -> Array:
    """The first results for all the rows of the C, then any second results, a row each.

    A few rows are written out, which runs faster. A loop over more compiles faster.
    """
    if len(blocks) > 3:
        return jnp.concatenate(lax.map(compute, blocks))
    return jnp.stack([*chain(*zip(*map(compute, blocks), strict=True))])


def coupling_matrix(blocks: np.ndarray, kinds: np.ndarray) -> sp.sparray:
    """`couple`, assembled for all the rows."""
    return sp.block_array([[sp.diags_array(entry[kinds]) for entry in row] for row in blocks])
