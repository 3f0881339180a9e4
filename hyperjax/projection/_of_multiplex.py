"""What the flattenings of a multiplex share."""

from dataclasses import replace
from typing import ClassVar

import numpy as np
from jaxtyping import Array

from hyperjax._kernels import LAYERS, Arcs
from hyperjax._utilities import jit_off_host
from hyperjax.networks import Between
from hyperjax.projection._flattening import Flattening
from hyperjax.projection._perron_map import Adjacency


class OfMultiplex(Flattening):
    _between: ClassVar[Between]

    def _view(self, on_host: bool = False) -> Adjacency:
        tensor, span, reach = self.network._view(on_host, self._between)
        return Adjacency(reach, span, tensor)

    def _arcs(self, on_host: bool) -> Arcs:
        """Return the arcs between the entries of the map's vector, the links' first."""
        return self.network._weighted(on_host).arcs

    def _within_components(self, on_host: bool) -> tuple[Adjacency, Arcs]:
        m, view, arcs = self.network, self._view(on_host), self._arcs(on_host)
        weights = m._weighted(on_host).weights
        inner = weights._replace(values=_inner(weights.values, arcs, view.reach.components))
        return replace(view, tensor=m.links.tensor(self._between, inner)), arcs

    def _link_weights(self) -> np.ndarray:
        m = self.network
        return np.asarray(m.edge_weights, float) * np.asarray(m.layer_weights)[m._columns[LAYERS]]

    def _check_nonzero(self) -> None:
        self.network._check_cycles()


@jit_off_host
def _inner(weights: Array, arcs: Arcs, components: Array) -> Array:
    return weights * arcs.within(components).present[: len(weights)]
