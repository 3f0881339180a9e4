"""What every flattening offers."""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np
from jax.tree_util import Partial
from jaxtyping import Array

from hyperjax._kernels import Arcs
from hyperjax.projection._perron_map import PerronMap
from hyperjax.solvers import Layout, Operator


@dataclass(frozen=True, eq=False, repr=False)
class Flattening(Operator):
    """An operator that stands for a network.

    Its product is differentiable in the network's weights and in the flattening's own parameter.
    With directed links, entry [i, j] is the weight from j to i, so the product gives what each node
    receives.

    Attributes:
        network: The hypergraph or the multiplex.
    """

    network: Any

    _also_scores: ClassVar[Literal["edges", "layers"] | None] = None

    @property
    def _details(self) -> str:
        return f", of {self.network!r}"

    @property
    def _symmetric(self) -> bool:
        return not getattr(self.network, "directed", False)

    @property
    def _size(self) -> int:
        return self.network.num_nodes

    @property
    def _layout(self) -> Layout:
        return Layout.of(self._size, self._view().node_capacity)

    def _product(self) -> Partial:
        return Partial(_multiply, self._view())

    def _view(self, on_host: bool = False) -> PerronMap:
        """Return the map whose Perron vector gives the scores: compiled, or on the host."""
        raise NotImplementedError

    @property
    def _step_work(self) -> int:
        return self.network._step_work

    def _is_plain(self, *parameters: Any) -> bool:
        return self.network._is_plain(vars(self), parameters)

    def _within_components(self, on_host: bool) -> tuple[PerronMap, Arcs]:
        """Return a directed map without the links between strong components, and all its arcs."""
        raise NotImplementedError

    def _nodes_of(self, positions: np.ndarray) -> np.ndarray:
        """Return the nodes that these entries of the map's vector belong to."""
        return positions

    def _check_spectrum(self) -> None:
        self.network._refuse_stack("padding would add eigenvalues")

    def _check_nonzero(self) -> None:
        """Raise the reason why a solve found no eigenvalue above 0."""
        raise ValueError("no edge of weight above 0 has two members, so nothing can score")


def _multiply(perron_map: PerronMap, x: Array) -> Array:
    return perron_map.range.unit * perron_map.multiply(x[0])[None]
