"""What the flattenings of a multiplex share."""

from dataclasses import replace

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array

from hyperjax._kernels import LAYERS, Arcs
from hyperjax.networks import Graph
from hyperjax.projection._flattening import Flattening
from hyperjax.projection._perron_map import Adjacency


class OfMultiplex(Flattening):
    def _form(self) -> Adjacency:
        raise NotImplementedError

    def _arcs(self) -> Arcs:
        """Between the entries of the form's vector. The links' come first."""
        raise NotImplementedError

    def _within_components(self) -> tuple[Adjacency, Arcs]:
        form, arcs, weights = self._form(), self._arcs(), self.network._weighted().weights
        inner = weights._replace(values=_inner(weights.values, arcs, form.reach.components))
        return replace(form, tensor=Graph.of(form.tensor.axes, inner).tensor), arcs

    def _link_weights(self) -> np.ndarray:
        m = self.network
        return np.asarray(m.edge_weights, float) * np.asarray(m.layer_weights)[m._columns[LAYERS]]

    def _check_nonzero(self) -> None:
        self.network._check_cycles()


@jax.jit
def _inner(weights: Array, arcs: Arcs, components: Array) -> Array:
    return jnp.where(arcs.within(components).present[: len(weights)], weights, 0)
