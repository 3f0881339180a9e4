"""The Bethe Hessian, applied as a diagonal matrix minus H C Hᵀ, with C diagonal too."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import jax
import numpy as np
import scipy.sparse as sp
from jax.tree_util import Partial
from jaxtyping import Array, ArrayLike, Float

from hyperjax._kernels import NeighbourTable, incident_sum, look_up, pad_for
from hyperjax._utilities import (
    array_module,
    concrete,
    default_float,
    is_traced,
    on_host,
    parameter,
)
from hyperjax.networks import BySize, Hypergraph
from hyperjax.solvers import Layout, Operator


def bethe_hessian(h: Hypergraph, t: ArrayLike | Mapping[int, ArrayLike]) -> BetheHessian:
    """BH(t) = I + Σ_k ((k−1) t_k² D_k − t_k A_k) / ((1 − t_k)(1 + (k−1) t_k)), symmetric and n × n.

    If each C_k is a number, ζ is an eigenvalue of J with embedding s exactly when BH(C / ζ) s = 0.
    At t_k = C_k / `bulk_radius`, the negative eigenvalues count J's positive outliers. `t` is one
    number, or one for each size from 2 up, and the operator is differentiable in it.

    >>> import hyperjax as hj
    >>> h = hj.Hypergraph.from_edges([["a", "b"]])
    >>> (3 * hj.nonbacktracking.bethe_hessian(h, 0.5).to_scipy().toarray()).round(3).tolist()
    [[4.0, -2.0], [-2.0, 4.0]]
    """
    Hypergraph._require(h)
    h._refuse_stack("padding would add eigenvalues")
    sizes = array_module(h.incidences).asarray(h.sizes)
    if isinstance(t, Mapping):
        by_edge = _t_by_edge(BySize.of(t, "t"), sizes)
    else:
        number = parameter(t, "t", "finite", lambda t: t == t)
        by_edge = array_module(number).asarray(number) * (sizes > 1)
    if (known := concrete(by_edge)) is not None and not is_traced(sizes):
        gaps = np.minimum(abs(1 - known), abs(1 + (sizes - 1) * known))
        if gaps.min() <= 8 * np.finfo(default_float()).eps:
            size, value = sizes[gaps.argmin()], known[gaps.argmin()]
            raise ValueError(f"t is {value:g} for size {size}: 1 and −1 / (size − 1) are poles")
    return BetheHessian.of(h, by_edge)


@jax.tree_util.register_dataclass
@dataclass(frozen=True, eq=False, repr=False)
class BetheHessian(Operator):
    """The Bethe Hessian. Its rows follow `node_names`, so its eigenvectors embed the nodes."""

    network: Hypergraph
    diagonal: Float[Array, " n"]
    couplings: Float[Array, " m"]

    @classmethod
    def of(cls, h: Hypergraph, t: Any) -> BetheHessian:
        """Build the operator from a value of t for each edge."""
        xp, (nodes, edges) = array_module(h, t), h.incidences[:2]
        own = xp.asarray(h._valid_edge_weights()) * t / (1 - t)
        shared = own / (1 + (xp.asarray(h.sizes) - 1) * t)
        own, shared = (pad_for(edges, each, default_float()) for each in (own, shared))
        return cls(h, incident_sum(own, edges, nodes), shared)

    def embed(self, vectors: ArrayLike) -> ArrayLike:
        """Return the vectors unchanged, since they already have a row for each node."""
        return vectors

    @property
    def _symmetric(self) -> bool:
        return True

    @property
    def _layout(self) -> Layout:
        return Layout.of(self.network.num_nodes, len(self.diagonal))

    def _product(self) -> Partial:
        return Partial(_multiply, *self.network.incidences[:2], self.diagonal, self.couplings)

    def _assemble(self) -> sp.sparray:
        incidence = self.network.incidence_matrix()
        diagonal, couplings = (
            sp.diags_array(on_host(each).astype(float)[:count])
            for each, count in zip((self.diagonal, self.couplings), incidence.shape, strict=True)
        )
        return sp.eye_array(self._size) + diagonal - incidence @ couplings @ incidence.T


def _t_by_edge(t: BySize, sizes: Any) -> Any:
    """Return the t of each edge's size. A size without one raises, or gets NaN if it is traced."""
    if t.stacked.ndim != 1:
        raise ValueError(f"each t must be one number, but has shape {t.stacked.shape[1:]}")
    if not is_traced(sizes):
        t.select(np.unique(sizes[sizes > 1]), "t")
    values, found = look_up(t.sizes, t.stacked, sizes)
    xp = array_module(values)
    return xp.where(sizes > 1, xp.where(found, values, np.nan), 0)


def _multiply(
    nodes: NeighbourTable, edges: NeighbourTable, diagonal: Array, couplings: Array, x: Array
) -> Array:
    totals = incident_sum(x[0], nodes, edges)
    return (1 + diagonal) * x - incident_sum(couplings * totals, edges, nodes)
