"""Node and edge centrality."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Self

import jax
import numpy as np
from jaxtyping import Array, ArrayLike

from hyperjax._kernels import Wide
from hyperjax._utilities import (
    all_of,
    array_module,
    batched_cond,
    concrete,
    default_float,
    reduce_together,
    select,
)
from hyperjax.centrality._engine import (
    Dominance,
    Init,
    Method,
    Scores,
    Theory,
    ThroughEdges,
    Warmup,
    rank,
)
from hyperjax.centrality._maps import (
    Exp,
    Function,
    Log,
    Maps,
    Power,
    as_wide,
    degree,
    is_homogeneous,
    is_unique,
    negligible,
)
from hyperjax.centrality._models import make_maps
from hyperjax.centrality._result import Centrality
from hyperjax.networks import Hypergraph
from hyperjax.solvers import MAX_ITER, Status
lazy from hyperjax.centrality._exponents import Exponents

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
    init: Init = None,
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
    return rank(NodeEdge(h, make_maps(model, f, g, phi, psi)), tol, max_iter, init, throw)


class NodeEdge(Method):
    maps: Maps

    wide = True
    also_scores = "edges"
    tie_remedy = "or score them all, with exponents that multiply to less than 1, such as g=0.9; "

    def others(self, x: Wide) -> Wide:
        """y = ψ(Hᵀ N φ(x))."""
        h, (_, _, phi, psi) = self.network, self.maps
        if degree(phi, psi) is None:  # only powers commute with scaling
            x = x.normalised()
        return as_wide(psi(h.to_edges(phi(x), h.node_weights)))

    def update(self, x: Wide, y: Wide) -> Wide:
        """x = g(H W f(y))."""
        h, (f, g, _, _) = self.network, self.maps
        if degree(f, g) is None:
            y = y.normalised(over=h.present_edges)
        return as_wide(g(h.to_nodes(f(y), h.edge_weights)))

    def scores(self, x: Wide, y: Wide, image: Wide) -> Scores:
        xp, (f, g, phi, psi), y = array_module(image), self.maps, y.only(self.network.present_edges)

        def eigenvalue(result: Wide, source: Wide, power: Any) -> Array:
            return xp.exp(result.log_total() - (0 if power is None else power * source.log_total()))

        return Scores(
            image, y, [eigenvalue(image, y, degree(f, g)), eigenvalue(y, x, degree(phi, psi))]
        )

    @property
    def theory(self) -> Theory:
        h, maps, rho = self.network, self.maps, self.maps.rho
        theory = Theory(warmup=Warmup(0.5, after_init=False), amplification=2.5)
        if isinstance(maps.phi, Log):  # y is a product of a few entries of x
            largest = h.node_weights.range.largest
            theory = theory._replace(amplification=2.5 * array_module(largest).maximum(largest, 1))
        if isinstance(maps.phi, Log) and isinstance(maps.psi, Exp) and len(maps.exponents) == 2:
            theory = theory._replace(neutral=self._products_have_degree_one)
        if not maps.all_powers:
            return theory._replace(valid=all_of(*(each.varies() for each in maps.functions)))

        (_, g, phi, psi), xp = maps.exponents, array_module(maps)
        linear = all_of(*(exponent == 1 for exponent in maps.exponents))
        return theory._replace(
            unique=is_unique(rho),
            homogeneous=is_homogeneous(rho),
            dominance=Dominance(
                h.node_weights.values, phi + 1 / g, None, xp.maximum(g, 1), abs(rho - 1)
            ),
            linear=linear,
            # A sum of powers rounds more coarsely than a plain one.
            amplification=xp.maximum(phi * psi, 1) * (1 + ~linear / phi.dtype.type(2)),
            valid=~linear | self._weights_multiply,
        )

    @property
    def chain(self) -> ThroughEdges:
        maps = self.maps
        return ThroughEdges(
            self.network, maps.exponents[2] if maps.all_powers else None, 1 / maps.exponents[1]
        )

    @property
    def _products_have_degree_one(self) -> Any:
        """Whether f and g undo the degree of every edge's product, as log-exp's do on a graph."""
        h, (f, g) = self.network, self.maps.exponents
        degrees = f * g * h.to_edges(h.node_weights.values)
        return (is_homogeneous(degrees) | ~h.present_edges).all()

    @property
    def _weights_multiply(self) -> Any:
        """Whether the products of node and edge weights that matter are in the range of a float."""
        nodes, edges = self.network.node_weights.range, self.network.edge_weights.range
        least = 1e8 * np.finfo(nodes.largest.dtype).tiny
        return (nodes.smallest > least * nodes.largest) | (edges.smallest > least * edges.largest)

    def prepared(self) -> Self:
        h, maps = self.network, self.maps
        h = h._replace(negligible=negligible(maps.rho, maps.exponents, h.edge_weights.values.dtype))
        sums_logarithms = isinstance(maps.f, Log) or isinstance(maps.phi, Log)
        return replace(self, network=h.with_weight_totals() if sums_logarithms else h)

    def others_step(self, logs: Array, new_logs: Array) -> Any:
        """Estimate how far y moves. Roots and uneven weights make it hang on x's small entries."""
        h, (_, _, phi, psi), xp = self.network, self.maps, array_module(logs)
        if isinstance(phi, Log) and isinstance(psi, Exp):
            return 0.0
        guess: Any = np.array([0.5, 1], np.float32)  # for maps with no exponents
        powers = isinstance(phi, Power) and isinstance(psi, Power)
        gamma, delta = self.maps.exponents[-2:] if powers else guess
        root = array_module(delta).minimum(delta, 1)

        def measure() -> Array:
            terms = xp.log(h.node_weights.relative) + gamma * new_logs
            shares = xp.where(logs > -np.inf, h.edge_counts * xp.exp(root * terms), 0)
            moves = xp.where(shares > 0, shares * abs(new_logs - logs), 0)
            moved, total = reduce_together(sums=[moves, shares])
            return select(total > 0, gamma * delta * moved / total, 0 * total)

        nodes, edges = h.node_weights.range, h.edge_weights.range
        uneven = (nodes.largest > 2 * nodes.smallest) | (edges.largest > 8 * edges.smallest)
        return batched_cond(uneven | (gamma * root < 0.99), measure, logs.dtype.type(0))

    def underflow(self, scores: Scores) -> Any:
        h, maps = self.network, self.maps
        inner = (maps.phi, scores.nodes, self.support), (maps.f, scores.others, h.present_edges)
        return sum(
            each.mass_lost_to_underflow(*rest)
            for each, *rest in inner
            if isinstance(each, Function)
        )

    @property
    def hidden_work(self) -> int:
        """A user's map goes through its parameters once for each entry."""
        parameters = sum(np.size(leaf) for leaf in jax.tree.leaves(self.maps.functions))
        return parameters * max(self.network.nodes.capacity, self.network.edges.capacity)

    def explain(self, status: Status) -> str | None:
        dtype = default_float()
        if status == Status.INVALID_INPUT:
            if not np.any(concrete(self.network.node_weights)):
                raise ValueError(f"every node has weight 0 in {dtype}, so nothing can score")
            if self.maps.functions:
                raise ValueError(
                    "a map is constant. Maps must increase, and act on each entry alone."
                )
            raise ValueError(
                f"the node weights and the edge weights both span most of the range of {dtype}, so "
                "their products do not fit: set the least of them to 0"
            )
        if status == Status.NOT_FINITE:
            return (
                "the scores became NaN, infinite or all 0. Check that each map is defined, "
                f"nonnegative and within the range of {dtype} on the values that it gets, and that "
                "some edge of weight above 0 has a member of weight above 0."
            )
        if status == Status.UNDERFLOW:
            return (
                f"f or phi underflows {dtype} on scores that matter. Give a power as its exponent, "
                'which has no such limit, or use jax.config.update("jax_enable_x64", True).'
            )
        return None
