"""How much each edge, link, layer or node matters to a number."""

from collections.abc import Callable
from contextlib import suppress
from itertools import pairwise
from numbers import Integral
from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import ArrayLike
lazy import pandas as pd

from hyperjax._utilities import default_float, interruptible, progress, require_host
from hyperjax.centrality import Of
from hyperjax.fitting._named import names_of
from hyperjax.networks import Hypergraph, Multiplex
from hyperjax.solvers import ConvergenceError


@interruptible()
def sensitivity[N: (Hypergraph, Multiplex)](
    function: Callable[[N], ArrayLike], network: N, of: Of = "edges", *, exact: int = 10
) -> pd.DataFrame:
    """How much each edge, link or layer matters to `function(network)`.

    The table is indexed by name, with the largest effects first. One backward solve gives every
    row's `gradient`, the derivative in the `weight`, and its `first_order`, −weight × gradient.
    `if_deleted` is the change that setting the weight to 0 really makes. It takes a solve for each
    row, so it is NaN below the leading ones, and also where the function then has no value.

    Args:
        function: From a network to one number, written with `jax.numpy`.
        network: A hypergraph or a multiplex.
        of: "edges", which in a multiplex are the links; "layers"; or a hypergraph's "nodes".
        exact: How many rows get `if_deleted`. They are those with the largest `first_order`.

    >>> import hyperjax as hj
    >>> h = hj.Hypergraph.from_edges([["a", "b"], ["b", "c"], ["c", "d", "a"], ["d", "b"]])
    >>> table = hj.sensitivity(lambda h: hj.centrality.node_edge(h)["c"], h)
    >>> table.columns.tolist(), table["members"].iloc[0]
    (['members', 'weight', 'gradient', 'first_order', 'if_deleted'], ('a', 'c', 'd'))
    """
    names = names_of(network, of)
    require_host("sensitivity", network)
    if not hasattr(network, field := f"{of[:-1]}_weights"):
        raise ValueError("a multiplex has no weights on its nodes: `of` is 'edges' or 'layers'")
    if not (isinstance(exact, Integral) and exact >= 0):
        raise ValueError(f"exact must be a whole number of rows, at least 0, but is {exact!r}")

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
            "the logarithm of a score of 0, or a solve failed inside jit: call it without jit to "
            "see why"
        )
    first_order, if_deleted = 0 - weights * gradient, np.full_like(weights, np.nan)
    order = np.argsort(-abs(first_order), kind="stable")
    leading = order[:exact]
    if_deleted[leading] = _deletions(function, network, of, leading)
    order[:exact] = leading[np.argsort(-abs(if_deleted[leading]), kind="stable")]

    columns = _described(network) if of == "edges" else {}
    columns |= {"weight": weights, "gradient": gradient}
    columns |= {"first_order": first_order, "if_deleted": if_deleted}
    return pd.DataFrame(columns, names.to_index(of[:-1])).iloc[order]


def _deletions(function: Callable[..., Any], network: Any, of: Of, rows: np.ndarray) -> np.ndarray:
    """Return the change in the function when each of these weights in turn is set to 0.

    Each is a difference between two close values, so they are computed under x64, where solves have
    a tighter default tolerance.
    """
    if len(rows) == 0:
        return np.zeros(0)
    weights = np.asarray(getattr(network, f"{of[:-1]}_weights"), float)

    def without(row: int) -> float:
        changed = np.where(np.arange(len(weights)) == row, 0, weights)
        try:
            return float(function(network.with_weights(**{of: changed})))
        except ConvergenceError, ValueError:  # what remains has a tie, say, or no edges
            return np.nan

    def changes() -> np.ndarray:
        whole = float(function(network.with_weights(**{of: weights})))
        return np.array([*map(without, progress("deleting", rows))]) - whole

    # A function may fix its own types, or allow too few steps for that tolerance.
    with suppress(TypeError, ConvergenceError), jax.enable_x64(True):
        return changes()
    return changes()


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
