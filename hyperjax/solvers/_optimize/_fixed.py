"""Marking a part of the parameters as not to be fitted."""

from typing import Any

import equinox as eqx
import jax
from jaxtyping import PyTree

from hyperjax._utilities import frozen


class Fixed(eqx.Module):
    """Any pytree, which `fit` leaves alone. Its `value` has no derivatives.

    >>> import hyperjax as hj
    >>> def loss(line):
    ...     return (line["slope"] + line["offset"].value - 3) ** 2
    >>> fitted = hj.fit(loss, {"slope": 0.0, "offset": hj.fitting.Fixed(1.0)})
    >>> print(f"{fitted.params['slope']:.3f}", fitted.params["offset"].value)
    2.000 1.0
    """

    held: PyTree

    @property
    def value(self) -> PyTree:
        """The pytree that is held fixed, without derivatives."""
        return frozen(self.held)


def is_fixed(node: Any) -> bool:
    return isinstance(node, Fixed)


def released(tree: PyTree) -> PyTree:
    """Return the tree with each `Fixed` replaced by its value."""
    return jax.tree.map(lambda node: node.value if is_fixed(node) else node, tree, is_leaf=is_fixed)
