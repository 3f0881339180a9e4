"""Node and edge centrality."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike

from hyperjax._arrays import concrete, default_float, is_traced, pad, scalar, trim
from hyperjax.centrality._models import Exponents, make_maps
from hyperjax.centrality._result import Centrality
from hyperjax.centrality._route import Notes, Route
from hyperjax.networks import Hypergraph
from hyperjax.networks._weights import check_weights, usable
from hyperjax.solvers._settings import MAX_ITER, check_settings
from hyperjax.solvers._solve import solve
from hyperjax.solvers._status import Status

Map = ArrayLike | Callable[[Array], Array] | None


def node_edge(
    h: Hypergraph,
    model: str | Exponents = "linear",
    *,
    f: Map = None,
    g: Map = None,
    phi: Map = None,
    psi: Map = None,
    tol: ArrayLike | None = None,
    max_iter: ArrayLike = MAX_ITER,
    init: Centrality | ArrayLike | None = None,
    throw: bool = True,
) -> Centrality:
    """Score nodes by their edges, and edges by their members.

    With H the incidence matrix, and W and N the edge and node weights, the scores x and y solve

        λ x = g(H W f(y))        μ y = ψ(Hᵀ N φ(x))

    and each sums to 1. When the four maps are powers whose exponents multiply to ρ ≤ 1, the
    solution is unique; at ρ = 1 only the component with the largest eigenvalue scores above 0.
    Otherwise there can be several solutions, and the solve follows the paper's iteration to choose.
    The scores are differentiable in the weights, the exponents and the maps' parameters.

    Tudisco and Higham, "Node and edge nonlinear eigenvector centrality for hypergraphs",
    Communications Physics 4, 201 (2021).

    Args:
        h: The hypergraph.
        model: An `Exponents`, or a preset. Under "linear" an edge counts as the sum of its
            members, under "log-exp" as their product, and under "max" as nearly the largest.
        f, g, phi, psi: Each replaces one of the model's maps. A number is an exponent; a function
            or an equinox Module is an increasing map, applied entry by entry.
        tol: The bound on the estimated error of the scores, in the 1-norm. The default is 1e-7,
            or 1e-4 in float32.
        max_iter: The most steps to take, here and in each derivative's solve.
        init: An earlier result on the same nodes, or node scores, to start from.
        throw: If true, a failure raises `ConvergenceError`, or gives NaN under `jit` and `vmap`.
            If false, it returns the last iterate, with `converged` false.

    >>> import hyperjax as hj
    >>> r = hj.centrality.node_edge(hj.sunflower(9), g=0.5)
    >>> print(f"{r[0] / r[1]:.3f}")  # the core over a petal's node: 9 petals, to the power g
    3.000
    """
    if not isinstance(h, Hypergraph):
        raise TypeError(
            f"expected a Hypergraph, but got {type(h).__name__}: build one with "
            "hj.Hypergraph.from_edges or hj.read_hypergraph"
        )
    maps = make_maps(model, f, g, phi, psi)
    tol, max_iter = check_settings(tol, max_iter, default_float())
    view = h._weighted()
    # A cold start passes an array that it ignores, so that it shares the warm start's program.
    start = view.node_weights.values if init is None else _starting_scores(init, h)
    problem = Route(view, maps, start, cold=scalar(init is None, np.bool_))
    scores, notes, report = solve(problem, tol, max_iter, throw, partial(_diagnose, h))
    nodes, edges = trim(scores.nodes, h.num_nodes), trim(scores.edges, h.num_edges)
    return Centrality(nodes, edges, scores.eigenvalues, report, notes, h.node_names, h.edge_names)


def _starting_scores(init: Any, h: Hypergraph) -> Any:
    if isinstance(init, Centrality):
        if init.node_names != h.node_names:
            raise ValueError("init is a result for other nodes, or for the same in another order")
        init = init.nodes
    elif isinstance(init, Mapping):
        raise TypeError("init must be a result, or an array in the order of h.node_names")
    init = jnp.asarray(init) if is_traced(init) else np.asarray(init, float)
    if init.shape != (h.num_nodes,):
        raise ValueError(
            f"init needs {h.num_nodes:,} scores, one for each node, but has shape {init.shape}"
        )
    known = concrete(init)
    if known is not None and not (usable(known).all() and known.any()):
        raise ValueError("init's scores must be finite and nonnegative, and not all 0")
    return pad(init, h.incidences.nodes.capacity, dtype=default_float())


def _diagnose(h: Hypergraph, status: Status, notes: Notes) -> str | None:
    """The message for a failure that the solver cannot explain. Bad input raises here."""
    for kind, weights, names in (
        ("edge", h.edge_weights, h.edge_names),
        ("node", h.node_weights, h.node_names),
    ):
        check_weights(weights, names, kind)  # a pytree operation may have changed them
        if status == Status.INVALID_INPUT and not np.any(concrete(weights)):
            raise ValueError(
                f"every {kind} has weight 0 in {default_float()}, so nothing can score"
            )
    if status == Status.INVALID_INPUT:
        raise ValueError(
            f"a map is constant, or an exponent is out of the range of {default_float()}. "
            "Maps must increase, and act on each entry alone."
        )
    if status == Status.NOT_FINITE:
        return (
            "the scores became NaN, infinite or all 0. Check that each map is defined, nonnegative "
            f"and within the range of {default_float()} on the values that it gets, and that some "
            "edge of weight above 0 has a member of weight above 0."
        )
    if status == Status.UNDERFLOW:
        return (
            f"f or phi underflows {default_float()} on scores that matter. Give a power as its "
            'exponent, which has no such limit, or use jax.config.update("jax_enable_x64", True).'
        )
    if notes.rivals <= 1:
        return None
    how = "tie for" if status == Status.TIE else "are too close to tell apart, and may tie for"
    return (
        f"{notes.rivals:,} components {how} the largest eigenvalue, so there is no single answer. "
        "Solve one of them, such as h.largest_component(); or score them all, with exponents "
        "that multiply to less than 1, such as g=0.9; or break the tie with weights."
    )
