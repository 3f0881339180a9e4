"""The best clustering that the library has, in one call."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from hyperjax._utilities import generator, interruptible
from hyperjax.clustering._auto._found import Found
from hyperjax.clustering._auto._groups import Groups
from hyperjax.clustering._auto._known import with_known
from hyperjax.clustering._auto._search import Search
from hyperjax.clustering._host._distinct import DistinctEdges
from hyperjax.clustering._result import checked_count, require_clusterable
from hyperjax.networks import Hypergraph, Names, encode


@interruptible()
def cluster(
    h: Hypergraph,
    num_groups: int | None = None,
    known: Mapping[Any, Any] | None = None,
    seed: Any = 0,
) -> Groups:
    """Find the groups of nodes.

    Of a few cheap candidates, it keeps the one that describes the edges in the fewest nats, and
    improves that by belief propagation where the hypergraph is locally a tree. It runs on the host.

    Args:
        h: The hypergraph.
        num_groups: How many groups to return. By default it is the number of distinct `known`
            labels, if there are two or more. Otherwise it is chosen: then no group that is found
            spans two components, and noise gives one for each component.
        known: Labels for some nodes, by name. The other nodes get labels from among those, unless
            the count has room for more groups, which get numbers. So a single label names the
            groups of its own nodes, and leaves the rest numbered.
        seed: An integer or a JAX key.

    >>> import hyperjax as hj
    >>> h, _ = hj.blockmodel.planted({2: 5, 3: 5}, {2: 0.1, 3: 0.7}).sample(500)
    >>> print(hj.cluster(h))
    Clustering of 500 nodes into 2 groups, by Blockmodel(AllOrNothing, ...)
      0: 2...; 1: 2...
      signal: size ... (5...%), size ... (4...%)
    """
    require_clusterable(h)
    count = None if num_groups is None else checked_count(h, num_groups)
    names, codes = _encoded(h, known, count)
    # A single label leaves the count open, since one group of all the nodes would say nothing.
    count, rng = count or (len(names) if len(names) > 1 else None), generator(seed)
    if (edges := DistinctEdges.of(h)) is None:
        return Groups.assembled(h, None, Found(np.zeros(0, int), False), names, codes, count)
    search = Search(h, edges, rng, count and min(count, edges.num_nodes))
    found = search.run()
    if len(names):
        found = with_known(search, found, codes[edges.nodes], len(names))
    return Groups.assembled(h, edges, found, names, codes, count)


def _encoded(h: Hypergraph, known: Any, count: int | None) -> tuple[Names, np.ndarray]:
    """Return the distinct known labels, and each node's position among them, or −1."""
    if not (known is None or hasattr(known, "items")):
        raise TypeError("known must map nodes' names to labels, as in {'a': 'red', 'b': 'blue'}")
    pairs, codes = [] if known is None else list(known.items()), np.full(h.num_nodes, -1)
    names, positions = encode([label for _, label in pairs], "group")
    codes[[h.node_names.position(node, "node") for node, _ in pairs]] = positions
    if count is not None and count < len(names):
        raise ValueError(f"known has {len(names)} labels, but num_groups is {count}")
    return names, codes
