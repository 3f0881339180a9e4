"""The flattening that sums a multiplex's layers."""

from dataclasses import dataclass, replace
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import scipy.sparse as sp
from jaxtyping import Array

from hyperjax.networks import Multiplex
from hyperjax.networks._layered import Graph
from hyperjax.networks._links import Axes, without_layers
from hyperjax.networks._multiplex import link_matrix
from hyperjax.networks._reach import Arcs
from hyperjax.networks._weights import Weights
from hyperjax.projection._flattening import Flattening
from hyperjax.projection._form import Adjacency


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
class Aggregate(Flattening):
    def _assemble(self) -> sp.sparray:
        m = self.network
        targets, sources, _ = m._columns
        return link_matrix(targets, sources, self._link_weights(), self._size, m.directed)

    def _form(self) -> Adjacency:
        m = self.network
        graph, reach = m._graph("aggregate", without_layers(m.links.axes)), m._weighted().reach
        return Adjacency(reach, graph.extent, graph.tensor)

    def _within_components(self) -> tuple[Adjacency, Arcs]:
        form, arcs = self._form(), self._arcs()
        weights = _within(
            form.tensor.axes, self.network._weighted().weights, arcs, form.reach.components
        )
        return replace(form, tensor=form.tensor._replace(weights=weights)), arcs

    def _arcs(self) -> Arcs:
        """Between the entries of the form's vector. The links' come first."""
        return self.network._weighted().arcs

    def _link_weights(self) -> np.ndarray:
        m = self.network
        return np.asarray(m.edge_weights, float) * np.asarray(m.layer_weights)[m._columns[-1]]

    def _check_nonzero(self) -> None:
        self.network._check_cycles()


@jax.jit
def _within(axes: Axes, weights: Weights, arcs: Arcs, components: Array) -> Any:
    kept = arcs.within(components).present[: len(weights.values)]
    return Graph.of(
        axes, weights._replace(values=jnp.where(kept, weights.values, 0))
    ).tensor.weights
