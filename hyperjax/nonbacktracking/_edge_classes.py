"""Edge classes: the sets of edges that have one size and share one matrix C.

The operators have a class for each size. Spectral clustering splits those further by weight.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import jax.numpy as jnp
import numpy as np
import scipy.sparse as sp
from jax import lax
from jaxtyping import Array, Float, Int

from hyperjax._kernels import Devices, Segments, count_by_device, summed, united
from hyperjax._utilities import fold_rows, is_traced
from hyperjax.networks import Hypergraph, encode_integers, own_matrix


@dataclass(frozen=True, eq=False)
class EdgeClasses:
    """A hypergraph's edges by class, on the host. An edge of size 1 is in no class."""

    matrix: sp.csc_array  # the incidences; those of other processes' devices are left out
    of_edge: np.ndarray  # each edge's class, or −1
    sizes: np.ndarray  # the size of each class's edges
    devices: Devices | None = None  # those that the hypergraph is sharded over

    @classmethod
    def of(
        cls, matrix: sp.csc_array, tiers: np.ndarray | None = None, devices: Devices | None = None
    ) -> EdgeClasses:
        """Classify the edges by size, and within a size by `tiers`, a small integer for each."""
        sizes = summed(devices, np.diff(matrix.indptr)).astype(np.int64)
        span = 1 if tiers is None else int(tiers.max()) + 1
        keys = (sizes * span + (0 if tiers is None else tiers))[sizes > 1]
        if len(keys) == 0:
            raise ValueError("every edge has size 1, so no walk leads from one node to another")
        distinct, codes = encode_integers(keys)
        of_edge = np.full(len(sizes), -1, np.int32)
        of_edge[sizes > 1] = codes
        return cls(matrix, of_edge, np.asarray(distinct) // span, devices)

    @classmethod
    def by_size(cls, h: Hypergraph) -> EdgeClasses:
        """Return a class for each size. The hypergraph remembers the result."""
        Hypergraph._require(h)
        h._refuse_stack()
        if is_traced(h.incidences):
            raise TypeError(
                "the shapes here depend on the hypergraph's structure, which is traced: close over "
                "the hypergraph, or build the operator outside jit and pass that in"
            )
        return h._of_structure("classes", lambda: cls.of(own_matrix(h), None, h.incidences.devices))

    @cached_property
    def counts(self) -> np.ndarray:
        """How many incidences each device has."""
        return count_by_device(self.matrix, self.devices)

    @cached_property
    def pairs(self) -> tuple[np.ndarray, np.ndarray, sp.csc_array]:
        """The (class, node) pairs in which the node has an edge of the class.

        It holds each pair's class, each pair's node, and the pairs × edges incidence matrix.
        """
        (num_nodes, num_edges), counts = self.matrix.shape, np.diff(self.matrix.indptr)
        classes = np.repeat(self.of_edge.astype(np.int64), counts)
        own, codes = encode_integers((classes * num_nodes + self.matrix.indices)[classes >= 0])
        keys, codes = united(self.devices, np.asarray(own), codes)
        starts = np.concatenate([[0], np.cumsum(counts * (self.of_edge >= 0))], dtype=np.int32)
        members = sp.csc_array((np.ones(len(codes), bool), codes, starts), (len(keys), num_edges))
        pair_class, node = np.divmod(keys, num_nodes)
        return pair_class.astype(np.int32), node.astype(np.int32), members

    def branching(self, weights: np.ndarray) -> np.ndarray:
        """Return the mean branching matrix of nonbacktracking walks.

        Entry [j, k] counts the next steps along class k, after arriving at a node along class j.
        """
        pair_class, node, members = self.pairs
        shape = self.matrix.shape[0], len(self.sizes)
        degrees = sp.csr_array(
            (summed(self.devices, members @ weights.astype(float)), (node, pair_class)), shape
        )
        totals = degrees.sum(0)
        others = np.maximum((degrees.T @ degrees).toarray() - np.diag(totals), 0)
        return others / np.where(totals > 0, totals, 1)[:, None] * (self.sizes - 1)

    @property
    def reduces(self) -> bool:
        """Whether the reduced form has fewer rows than the full one."""
        return 2 * len(self.pairs[0]) < int(self.counts.sum())

    def adds_no_outlier(self, branching: np.ndarray, blocks: np.ndarray) -> bool:
        """Whether the eigenvalues that the reduced form adds, 1 − k times C's, lie in the bulk."""
        added = (self.sizes - 1) * abs(np.linalg.eigvals(blocks)).max(1) * branching.any(1)
        return added.max() <= bulk_radius(branching, blocks)


def bulk_radius(branching: np.ndarray, blocks: np.ndarray) -> float:
    """Return the radius of J's bulk: the square root of the growth rate of the noise's variance."""
    variance, rates = np.broadcast_to(np.eye(blocks.shape[1]), blocks.shape), []
    for _ in range(60):
        variance = np.tensordot(branching, blocks @ variance @ blocks.mT, 1)
        rates.append(abs(variance).max())
        if rates[-1] == 0:
            return 0.0
        variance = variance / rates[-1]
    return float(np.exp(np.mean(np.log(rates[-12:])) / 2))  # a mean, since the rates can cycle


def couple(row: Float[Array, "groups classes"], classes: Int[Array, " n"], v: Array) -> Array:
    """Multiply each column of v by the C of its class, and return one row of the products."""
    by_class = Segments(classes)
    return fold_rows(by_class.spread(entry) * part for entry, part in zip(row, v, strict=True))


def for_each_row(compute: Callable[[Array], tuple[Array, ...]], blocks: Array) -> Array:
    """Call `compute` on each row of the matrices C, and stack the first results, then any second.

    A few rows are written out, which runs faster. A loop over more compiles faster.
    """
    if len(blocks) > 3:
        return jnp.concatenate(lax.map(compute, blocks))
    return jnp.stack([*chain(*zip(*map(compute, blocks), strict=True))])


def coupling_matrix(blocks: np.ndarray, classes: np.ndarray) -> sp.sparray:
    """Return the sparse matrix that does what `couple` does, for all the rows at once."""
    return sp.block_array([[sp.diags_array(entry[classes]) for entry in row] for row in blocks])
