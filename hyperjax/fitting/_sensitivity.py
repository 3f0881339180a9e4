"""How much each edge, link, layer or node matters to a number."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import ArrayLike
lazy import pandas as pd

from hyperjax._utilities import default_float, interruptible, require_host
from hyperjax.centrality import Of
from hyperjax.fitting._named import names_of
from hyperjax.networks import Hypergraph, Multiplex


@interruptible()
def sensitivity[N: (Hypergraph, Multiplex)](
    function: Callable[[N], ArrayLike], network: N, of: Of = "edges"
) -> pd.DataFrame:
    """How much each edge, link or layer matters to `function(network)`, from one backward solve.

    The table is indexed by name, with the largest effects first. `gradient` is the derivative in
    the `weight`. `if_deleted` is −weight × gradient, the change that deleting it would make, to
    first order. That is close for one that carries a small share of each of its members' scores.

    Args:
        function: From a network to one number, written with `jax.numpy`.
        network: A hypergraph or a multiplex.
        of: "edges", which in a multiplex are the links; "layers"; or a hypergraph's "nodes".

    >>> import hyperjax as hj
    >>> h = hj.Hypergraph.from_edges([["a", "b"], ["b", "c"], ["c", "d", "a"], ["d", "b"]])
    >>> table = hj.sensitivity(lambda h: hj.centrality.node_edge(h)["c"], h)
    >>> table.columns.tolist(), table["members"].iloc[0]
    (['members', 'weight', 'gradient', 'if_deleted'], ('b', 'c'))
    """
    names = names_of(network, of)
    require_host("sensitivity", network)
    if not hasattr(network, field := f"{of[:-1]}_weights"):
        raise ValueError("a multiplex has no weights on its nodes: `of` is 'edges' or 'layers'")

    def of_weights(weights: jax.Array) -> Any:
        value = function(network.with_weights(**{of: weights}))
        if not eqx.is_array_like(value) or jnp.shape(value) != ():
            raise TypeError(
                "the function must return one number, as lambda h: node_edge(h)['a'] does, but "
                f"returned {type(value).__name__} {getattr(value, 'shape', '')}"
            )
        if not jnp.issubdtype(jnp.result_type(value), jnp.floating):
            raise TypeError(
                f"the function must return a real number, but returned {jnp.result_type(value)}: "
                "of an eigenvalue take .real or abs(), and in place of a rank take a score"
            )
        if not isinstance(value, jax.core.Tracer):
            raise ValueError(
                f"the function's value does not depend on the {of}' weights: compute it from the "
                "network that it is given"
            )
        return value

    weights = np.asarray(getattr(network, field), default_float())
    gradient = np.asarray(jax.grad(of_weights)(weights))
    if not np.isfinite(gradient).all():
        raise ValueError(
            "the gradient is NaN or infinite. Either the function has no derivative here, as with "
            "the logarithm of a score of 0, or the backward solve failed: raise max_iter, loosen "
            "tol, or enable x64"
        )
    columns = _described(network) if of == "edges" else {}
    columns |= {"weight": weights, "gradient": gradient, "if_deleted": 0 - weights * gradient}
    table = pd.DataFrame(columns, names.to_index(of[:-1]))
    return table.iloc[np.argsort(-abs(columns["if_deleted"]), kind="stable")]


def _described(network: Hypergraph | Multiplex) -> dict[str, Any]:
    """Return columns that identify the edges: their members, or a link's ends and layer."""
    nodes = np.asarray(network.node_names)
    if isinstance(network, Multiplex):
        targets, sources, layers = network._columns
        layer_names = np.asarray(network.layer_names)
        return {"source": nodes[sources], "target": nodes[targets], "layer": layer_names[layers]}
    members = tuple(nodes[network._matrix.indices].tolist())
    edges = (members[start:stop] for start, stop in pairwise(network._matrix.indptr.tolist()))
    return {"members": np.fromiter(edges, object, network.num_edges)}
