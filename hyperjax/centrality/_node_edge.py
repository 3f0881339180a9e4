"""Node and edge centrality."""

from collections.abc import Callable
from functools import partial

import numpy as np
from jaxtyping import Array, ArrayLike

from hyperjax._utilities import concrete, default_float
from hyperjax.centrality._engine._dominant_component import explain_tie
from hyperjax.centrality._engine._route import Route
from hyperjax.centrality._engine._start import Start
from hyperjax.centrality._models import Exponents, make_maps
from hyperjax.centrality._result import Centrality, Notes
from hyperjax.networks import Hypergraph
from hyperjax.solvers import MAX_ITER, Status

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
    Hypergraph._require(h)
    maps = make_maps(model, f, g, phi, psi)
    view = h._weighted()
    problem = Route(view, maps, Start.of(init, h, view.nodes.capacity))
    return Centrality._solved(problem, h, "edges", tol, max_iter, throw, partial(_diagnose, h))


def _diagnose(h: Hypergraph, status: Status, notes: Notes) -> str | None:
    """The message for a failure that the solver cannot explain. Bad input raises here."""
    h._check_weights()
    if status == Status.INVALID_INPUT:
        if not np.any(concrete(h.node_weights)):
            raise ValueError(f"every node has weight 0 in {default_float()}, so nothing can score")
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
    remedy = "or score them all, with exponents that multiply to less than 1, such as g=0.9; "
    return explain_tie(status, notes.num_candidates, remedy)
