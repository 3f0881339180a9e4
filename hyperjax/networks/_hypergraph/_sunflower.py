"""Sunflowers: the hypergraphs whose centralities are known in closed form."""

from collections.abc import Sequence

import numpy as np

from hyperjax._kernels import check_count
from hyperjax.networks._hypergraph._hypergraph import Hypergraph


def sunflower(petals: int | Sequence[int], size: int | None = None) -> Hypergraph:
    """Edges, the petals, that share node 0, the core, and no other node.

    Args:
        petals: The number of petals, or a sequence with the size of each.
        size: The size of every petal, when `petals` is a number. The default is 3.
            A size counts the core.

    >>> import hyperjax as hj
    >>> hj.sunflower(8, size=4)
    Hypergraph(25 nodes, 8 edges)
    >>> hj.sunflower([2, 3]).members(1)
    (0, 2, 3)
    """
    if np.ndim(petals) == 0:
        count = int(_positive(petals, "the number of petals"))
        check_count(count, "edges")
        sizes = np.broadcast_to(3 if size is None else size, count)
    elif size is None:
        sizes = np.asarray(petals)
    else:
        raise ValueError("give the number of petals and one size, or a sequence of sizes alone")
    sizes = _positive(sizes, "the petals' sizes")
    check_count(int(sizes.sum(dtype=float)), "incidences")
    edges = np.arange(len(sizes), dtype=np.int32)
    owners = np.concatenate([edges, np.repeat(edges, sizes - 1)])
    members = np.maximum(np.arange(len(owners), dtype=np.int32) - len(sizes) + 1, 0)
    return Hypergraph.from_incidences(members, owners)


def _positive(values: object, what: str) -> np.ndarray:
    array = np.asarray(values)
    if array.dtype.kind not in "iu" or array.ndim > 1 or array.size == 0 or array.min() < 1:
        raise ValueError(f"{what} must be whole and at least 1, but got {values}")
    return array
