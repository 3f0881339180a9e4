"""A second look at the small groups, of which an open count may have merged several.

The planted affinity has one rate within groups, and the large groups set it. So it gains almost
nothing by separating two small groups, however few edges join them. Alone, they set the rate.
"""

from collections.abc import Iterator

import numpy as np

from hyperjax.clustering._host._distinct import DistinctEdges
from hyperjax.clustering._host._evidence import Partition
from hyperjax.clustering._spectral._embedding import Embedding, k_means, voted

_SEPARATE = 0.9  # from this coupling on, halves are separate groups and not parts of one
_MOST_GROUPS = 100  # only the largest small groups get a look, since each takes milliseconds


def separate_parts(
    edges: DistinctEdges, labels: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Number from 1 the parts that should leave small groups, and give the other nodes 0.

    A group is small if its share of the volume is under half that of a typical link's group.
    """
    volumes = np.bincount(labels, edges.degrees[:, 0])
    small = volumes < volumes @ volumes / volumes.sum() / 2
    # A link saves about what a node's label costs, so halves need more links than nodes.
    small &= np.bincount(labels[edges.matrix.indices]) > 2 * np.bincount(labels)
    groups = np.flatnonzero(small)[np.argsort(-volumes[small], kind="stable")][:_MOST_GROUPS]
    pending = [np.flatnonzero(labels == group) for group in groups]
    parts, count = np.zeros(edges.num_nodes, np.int64), 0
    while pending:
        members = pending.pop()
        if (leaves := _smaller_half(edges, members, rng)) is not None:
            parts[members[leaves]] = (count := count + 1)
            pending += members[leaves], members[~leaves]
    return parts


def _smaller_half(
    edges: DistinctEdges, members: np.ndarray, rng: np.random.Generator
) -> np.ndarray | None:
    """Return a mask of the members, if their own edges fall into two nearly separate halves."""
    if (inner := edges.among(members)) is None:
        return None
    for labels in _bisections(inner, rng):
        halves = Partition(inner, labels)
        if halves.planted > 0 and halves.coupling >= _SEPARATE:
            smaller = halves.labels == np.bincount(halves.labels).argmin()
            return np.isin(edges.nodes[members], inner.nodes[smaller])
    return None


def _bisections(edges: DistinctEdges, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Yield the components dealt to two sides in order of size, and then the spectral halves."""
    ranks = np.argsort(np.argsort(np.bincount(edges.components)))
    yield ranks[edges.components] % 2
    yield voted(edges, k_means(Embedding(edges, rng).leading(2), 2, rng))
