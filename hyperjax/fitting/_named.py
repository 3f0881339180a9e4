"""From the names that users give to positions."""

from typing import Any

import numpy as np

from hyperjax.centrality import Of, names_field
from hyperjax.networks import Names, Network


def names_of(owner: Any, of: Of) -> Names:
    """Return the names of the nodes, edges or layers of a network or of a result."""
    if not hasattr(owner, "node_names"):
        raise TypeError(f"expected a Hypergraph or a Multiplex, but got {type(owner).__name__}")
    if isinstance(owner, Network):
        owner._refuse_stack("this needs a network's own names")
    kinds = [each for each in ("nodes", "edges", "layers") if hasattr(owner, names_field(each))]
    if of not in kinds:
        raise ValueError(f"`of` must be {' or '.join(map(repr, kinds))}, but is {of!r}")
    return getattr(owner, names_field(of))


def split_items(names: Names, of: Of, mapping: Any, what: str) -> tuple[np.ndarray, list[Any]]:
    """Return the positions of a mapping's keys, and a list of its values."""
    pairs = list(mapping.items())
    positions = distinct_positions(names, of, [name for name, _ in pairs], what)
    return positions, [value for _, value in pairs]


def distinct_positions(names: Names, of: Of, given: list[Any], what: str) -> np.ndarray:
    if not given:
        raise ValueError(f"there is nothing in {what}")
    positions = np.array([names.position(name, of[:-1]) for name in given], np.int32)
    if (counts := np.bincount(positions)).max() > 1:
        raise ValueError(f"{names[counts.argmax()]!r} is in {what} more than once")
    return positions
