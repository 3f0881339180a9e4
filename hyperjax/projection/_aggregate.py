"""The flattening that sums a multiplex's layers."""

from dataclasses import dataclass

import jax
lazy import scipy.sparse as sp

from hyperjax._kernels import link_matrix
from hyperjax.networks import Multiplex
from hyperjax.projection._flattening import Flattening
from hyperjax.projection._of_multiplex import OfMultiplex


def aggregate(m: Multiplex) -> Flattening:
    """The sum of the layers' adjacency matrices, each times its layer's weight.

    >>> import hyperjax as hj
    >>> m = hj.Multiplex.from_edges([(0, 1, "rail"), (0, 1, "air")])
    >>> hj.projection.aggregate(m.with_weights(layers={"air": 2})).to_scipy().toarray().tolist()
    [[0.0, 3.0], [3.0, 0.0]]
    """
    Multiplex._require(m)
    return Aggregate(m)


@jax.tree_util.register_dataclass
@dataclass(frozen=True, eq=False, repr=False)
class Aggregate(OfMultiplex):
    _between = "nodes"

    def _assemble(self) -> sp.sparray:
        m = self.network
        targets, sources, _ = m._columns
        return link_matrix(targets, sources, self._link_weights(), self._size, m.directed)
