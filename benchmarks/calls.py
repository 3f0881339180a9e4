"""Every public call that does work, each with its peer or baseline.

A case is a name, our call, and a way to make the rival's call, or None. A rival that iterates is
told the converged answer, and stops as soon as it is as close to it as ours is.
"""

import contextlib
import io
from collections.abc import Callable, Iterator
from functools import partial

import jax
import numpy as np
import scipy.sparse as sp
import scipy.sparse.linalg as arpack
from scipy.stats import kendalltau

import hyperjax as hj
from benchmarks import baselines, methods, rivals, warm
from benchmarks.clustering import leiden
from benchmarks.inputs import Inputs
from benchmarks.methods import Solve
from hyperjax import centrality, clustering, fitting, nonbacktracking

Cases = Iterator[tuple[str, Callable, Callable[[], Callable] | None]]


def files(d: Inputs) -> Cases:
    import pandas as pd
    import xgi

    lines, hif = d.file("edges.txt", d.edges), d.folder / "a.json"
    links = d.file("links.csv", [("source", "target", "layer"), *d.m.edge_list()])
    read = partial(xgi.read_edgelist, lines, delimiter=",", nodetype=int)
    yield "read_hypergraph / XGI", partial(hj.read_hypergraph, lines), lambda: read
    ours = partial(hj.read_multiplex, links, directed=True)
    yield "read_multiplex / pandas alone", ours, lambda: partial(pd.read_csv, links)
    theirs = d.folder / "b.json"
    yield (
        "write_hif / XGI",
        partial(hj.write_hif, d.h, hif),
        lambda: partial(xgi.write_hif, d.xgi, theirs),
    )
    yield "read HIF / XGI", partial(hj.read_hypergraph, hif), lambda: partial(xgi.read_hif, hif)
    weights, saved = fitting.Positive(d.h.edge_weights), d.folder / "a.npz"
    yield "save and load", lambda: (hj.save(saved, weights), hj.load(saved)), None


def building(d: Inputs) -> Cases:
    import xgi

    h, matrix, frame = d.h, d.h.incidence_matrix(), hj.io.to_pandas(d.h)
    columns, links = matrix.nonzero(), np.column_stack(d.m._columns)
    build = partial(hj.Hypergraph.from_edges, d.edges)
    yield "from_edges / XGI", build, lambda: partial(xgi.Hypergraph, d.edges)
    build = partial(hj.Hypergraph.from_incidences, *columns)
    yield "from_incidences / XGI", build, lambda: partial(xgi.from_incidence_matrix, matrix)
    yield "Multiplex.from_edges", partial(hj.Multiplex.from_edges, links), None
    yield (
        "from_pandas / XGI",
        partial(hj.io.from_pandas, frame),
        lambda: partial(xgi.from_bipartite_pandas_dataframe, frame, None, "node", "edge"),
    )
    yield (
        "to_pandas / XGI",
        partial(hj.io.to_pandas, h),
        lambda: partial(xgi.to_bipartite_pandas_dataframe, d.xgi),
    )
    yield "to_xgi", partial(hj.io.to_xgi, h), None
    yield "from_xgi", partial(hj.io.from_xgi, d.xgi), None
    for other in "networkx", "scipy":
        there, back = (getattr(hj.io, f"{way}_{other}") for way in ("to", "from"))
        yield f"to_{other}", partial(there, h), None
        yield f"from_{other}", partial(back, there(h)), None
    yield "sample", partial(d.model.sample, d.nodes), None

    def merged() -> None:
        d.xgi.copy().merge_duplicate_edges()

    yield (
        "largest_component / XGI",
        h.largest_component,
        lambda: partial(xgi.largest_connected_hypergraph, d.xgi),
    )
    yield "merge_duplicates / XGI", h.merge_duplicates, lambda: merged
    yield (
        "with_sizes / XGI",
        partial(h.with_sizes, 1, 3),
        lambda: partial(xgi.cut_to_order, d.xgi, 2),
    )
    yield "subsets", partial(h.with_sizes(1, 9).subsets, 3), None
    yield "with_weights", partial(h.with_weights, np.ones(h.num_edges)), None
    yield "stack of two", partial(hj.stack, [h, h.with_sizes(1, 3)]), None
    yield "shard", partial(hj.shard, h, jax.make_mesh((jax.device_count(),), ("edges",))), None
    yield "modularity", partial(clustering.modularity, *d.sample), None
    yield "estimate", partial(hj.blockmodel.estimate, *d.sample), None


def solving(d: Inputs) -> Cases:
    for preset, maps in baselines.PRESETS.items():
        ours = partial(centrality.node_edge, d.h, preset)
        yield f"node_edge {preset} / published", ours, partial(published, d.h, ours, maps)
    ours = partial(centrality.node_edge, d.h)
    gram = partial(baselines.arpack_linear, d.h.incidence_matrix(), np.ones(d.h.num_edges))
    yield "node_edge linear / ARPACK", ours, partial(loosest, ours, gram)
    for kind in "HZ":
        ours = partial(centrality.tensor, d.uniform, kind)
        yield f"tensor {kind} / NumPy", ours, partial(power_iteration, d.uniform, ours, kind)
    layered = partial(centrality.node_layer, d.m)
    yield (
        "node_layer / published",
        layered,
        lambda: methods.published_node_layer(d.m, Solve(layered)),
    )
    yield "multirank", partial(centrality.multirank, d.m), None
    for network, ways in (d.h, rivals.assemblers(d.h)), (d.m, rivals.multiplex_assemblers(d.m)):
        for kind, assemble in ways.items():
            ours = partial(methods.eigenvector, network, kind)
            theirs = partial(methods.by_arpack, network, kind, assemble)
            yield f"eigenvector {kind} / ARPACK", ours, partial(loosest, ours, theirs)


def steps(d: Inputs) -> Cases:
    """Both sides take the same number of steps, up to 100, whatever the error."""

    def as_many(ours: Callable, iterate: Callable[[int], None]) -> Callable:
        return partial(iterate, ours().steps)

    def node_layer(steps: int) -> None:
        with contextlib.suppress(RuntimeError):
            baselines.node_layer_iteration(*arcs, 2.0, 2.1, 0, steps)

    options, arcs = {"tol": 0, "max_iter": 100, "throw": False}, rivals.arcs(d.m)
    for preset, maps in baselines.PRESETS.items():
        ours = partial(centrality.node_edge, d.h, preset, **options)
        theirs = partial(warm.published(d.h), maps)
        yield f"steps of {preset} / SciPy's", ours, partial(as_many, ours, theirs)
    ours = partial(centrality.node_layer, d.m, **options)
    yield "steps of node_layer / NumPy's", ours, partial(as_many, ours, node_layer)


def spectra(d: Inputs) -> Cases:
    ones = dict.fromkeys(d.model.sizes, np.ones((1, 1)))
    blocks = {k: np.asarray(block) for k, block in d.model.blocks().items()}
    for name, each in ("B", ones), ("J", blocks):
        op = nonbacktracking.bp_operator(d.h, each)
        assemble = partial(baselines.assembled_reduced_jacobian, d.edges, d.nodes, each)
        vector = jax.device_put(np.ones(op.shape[1]))
        yield f"{name} @ v / SciPy", partial(op.__matmul__, vector), partial(_product, assemble)
        yield (
            f"eigs {name} / ARPACK",
            partial(hj.solvers.eigs, op, 2, tol=1e-4),
            partial(_arpack, assemble),
        )
    hessian = nonbacktracking.bethe_hessian(d.h, {k: 0.1 / k for k in d.model.sizes})
    ours = partial(hj.solvers.eigsh, hessian, 2, "smallest", tol=1e-4)
    yield (
        "eigsh / ARPACK",
        ours,
        lambda: partial(arpack.eigsh, hessian.to_scipy(), 2, which="SA", tol=1e-4),
    )


def gradients(d: Inputs) -> Cases:
    """The rival is the value alone, so a ratio of 0.5 means that the gradient doubles the time."""
    for name, network, score in (
        ("node_edge", d.h, lambda h: centrality.node_edge(h, g=0.8).nodes[0]),
        ("node_layer", d.m, lambda m: centrality.node_layer(m).nodes[0]),
    ):

        def of_weights(weights: jax.Array, network: object, score: Callable = score) -> jax.Array:
            return score(network.with_weights(weights))

        both, value = jax.jit(jax.value_and_grad(of_weights)), jax.jit(of_weights)
        given = network.edge_weights, network
        yield f"grad {name} / its value", partial(both, *given), partial(_compiled, value, given)
    yield (
        "sensitivity",
        partial(hj.sensitivity, lambda h: centrality.node_edge(h, g=0.8)[0], d.h),
        None,
    )
    soft = jax.jit(jax.grad(lambda p: clustering.modularity(d.h, p, *penalty)))
    penalty = clustering.estimate_modularity(*d.sample)
    yield "grad modularity", partial(soft, 0.25 + np.eye(2)[d.sample[1]] / 2), None


def clusterings(d: Inputs) -> Cases:
    def afresh(method: Callable, *args: object) -> Callable:
        return lambda: method(d.h.with_weights(d.h.edge_weights), *args)

    def theirs() -> Callable:
        return partial(leiden, d.h, 2)

    for method in clustering.nb_spectral, clustering.bp_spectral, clustering.bethe_hessian:
        yield f"{method.__name__} / Leiden", afresh(method, 2), theirs
    for method in hj.cluster, clustering.louvain, clustering.clique_louvain:
        yield f"{method.__name__} / Leiden", afresh(method), theirs
    for method in clustering.belief_propagation, clustering.learn:
        yield method.__name__, afresh(method, d.model), None


def fits(d: Inputs) -> Cases:
    loss = fitting.score_loss(d.h, d.scores)
    yield "fit_exponents", partial(fitting.fit_exponents, d.h, loss), None
    loss = fitting.score_loss(d.m, centrality.node_layer(d.m, 3, 1.5))
    yield "fit_pq", partial(fitting.fit_pq, d.m, loss), None
    loss = fitting.score_loss(d.m, centrality.node_layer(d.m.with_weights(layers={0: 2})))
    yield "fit_layer_weights", partial(fitting.fit_layer_weights, d.m, loss), None
    yield "fit_blocks", partial(fitting.fit_blocks, d.h, start=d.model), None


def showing(d: Inputs) -> Cases:
    from matplotlib.figure import Figure

    def drawn(draw: Callable, *args: object) -> None:
        draw(*args, ax=Figure().subplots()).figure.savefig(io.BytesIO(), format="png")

    r, other = d.scores, centrality.node_edge(d.h)
    yield "repr", partial(repr, r), None
    yield "top", r.top, None
    yield "to_frame", r.to_frame, None
    tau = partial(kendalltau, r.nodes, other.nodes)
    yield "compare / SciPy's τ alone", lambda: hj.compare({"a": r, "b": other}).tau, lambda: tau
    yield "plot.ranking", partial(drawn, hj.plot.ranking, r), None
    yield "plot.comparison", partial(drawn, hj.plot.comparison, {"a": r, "b": other}), None
    points = np.column_stack([r.nodes, other.nodes])
    yield "plot.embedding", partial(drawn, hj.plot.embedding, points, d.sample[1]), None
    yield "plot.hypergraph", partial(drawn, hj.plot.hypergraph, d.h, r), None


GROUPS = files, building, solving, steps, spectra, gradients, clusterings, fits, showing


def published(h: hj.Hypergraph, ours: Callable, maps: tuple) -> Callable:
    solve, iterate = Solve(ours), warm.published(h)
    steps = warm.steps_needed(iterate, maps, solve.exact, solve.error) or warm.MOST_STEPS
    return partial(iterate, maps, steps)


def loosest(ours: Callable, rival: Callable[[float], np.ndarray]) -> Callable:
    return Solve(ours).loosest(rival)


def power_iteration(h: hj.Hypergraph, ours: Callable, kind: str) -> Callable:
    return methods.power_iteration(h, Solve(ours), kind)[1]


def _compiled(function: Callable, arguments: tuple) -> Callable:
    jax.block_until_ready(function(*arguments))
    return partial(function, *arguments)


def _product(assemble: Callable[[], sp.sparray]) -> Callable:
    return partial((matrix := assemble()).__matmul__, np.ones(matrix.shape[1]))


def _arpack(assemble: Callable[[], sp.sparray]) -> Callable:
    start = np.random.default_rng(0).random((matrix := assemble()).shape[0])
    return partial(arpack.eigs, matrix, 2, v0=start, tol=1e-4)
