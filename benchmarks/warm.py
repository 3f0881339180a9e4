"""Warm times of node_edge under x64, beside its alternatives.

    python -m benchmarks.warm [--xgi] [NAME ...]

hyperjax runs with its defaults, through its public call. Each alternative is told the converged
answer, and stops at the first step, or the loosest tolerance, that puts its node scores as close to
it as hyperjax's are.
"""

import argparse
import contextlib
import statistics
import warnings
from collections.abc import Callable
from functools import partial

import jax
import numpy as np
import pandas as pd

import hyperjax as hj
from benchmarks import baselines, datasets
from benchmarks.timing import median_times

MOST_STEPS = 20_000


def steps_needed(iterate: Callable, maps: tuple, exact: np.ndarray, error: float) -> int | None:
    """Watch an iteration through its map φ, which is given each step's node scores."""
    seen = 0

    def phi(x: np.ndarray) -> np.ndarray:
        nonlocal seen
        seen += 1
        if abs(x - exact).sum() <= error:
            raise StopIteration
        return maps[2](x)

    try:
        iterate((*maps[:2], phi, maps[3]), MOST_STEPS)
    except StopIteration:
        return seen
    return None


def published(h: hj.Hypergraph) -> Callable:
    matrix, weights = h.incidence_matrix(), np.ones(h.num_edges)

    def iterate(maps: tuple, steps: int) -> None:
        with contextlib.suppress(RuntimeError):
            baselines.published_iteration(matrix, weights, maps, 0, steps)

    return iterate


def xgi_iteration(h: hj.Hypergraph) -> Callable:
    import xgi

    peer = xgi.Hypergraph()
    peer.add_nodes_from(h.node_names)
    peer.add_edges_from([list(h.members(edge)) for edge in h.edge_names])

    def iterate(maps: tuple, steps: int) -> None:
        with warnings.catch_warnings(action="ignore"):
            xgi.node_edge_centrality(peer, *maps, max_iter=steps, tol=0)

    return iterate


def measure(h: hj.Hypergraph, preset: str, rival: str, iterate: Callable, extras: bool) -> dict:
    solve = partial(hj.centrality.node_edge, h, preset)
    result, maps = solve(), baselines.PRESETS[preset]
    exact = np.asarray(solve(tol=1e-13, throw=False).nodes)
    # Closer than this, the converged answer's own error would count.
    error = max(abs(np.asarray(result.nodes) - exact).sum(), 1e-11)
    calls = {"ours": solve}
    if steps := steps_needed(iterate, maps, exact, error):
        calls[rival] = partial(iterate, maps, steps)
    if extras and preset == "linear":
        arpack = partial(baselines.arpack_linear, h.incidence_matrix(), np.ones(h.num_edges))
        tol = next(t for t in 0.1 ** np.arange(1, 17) if abs(arpack(t) - exact).sum() <= error)
        calls["ARPACK"] = partial(arpack, tol)
    times = median_times(**calls)
    row = {"incidences": h.num_incidences, "steps": result.steps, "error": f"{error:.0e}"}
    row["ms"] = 1e3 * (ours := times.pop("ours"))
    row |= {name: each / ours for name, each in times.items()}
    return row | ({"gradient": gradient_cost(h, preset)} if extras else {})


def gradient_cost(h: hj.Hypergraph, preset: str) -> float:
    """Value and gradient in the edge weights, over the value alone, both under jit."""

    def loss(weights: jax.Array, h: hj.Hypergraph, target: jax.Array) -> jax.Array:
        return hj.centrality.node_edge(h.with_weights(edges=weights), preset).nodes @ target

    args = h.edge_weights, h, jax.random.uniform(jax.random.key(0), (h.num_nodes,))
    value, both = jax.jit(loss), jax.jit(jax.value_and_grad(loss))
    jax.block_until_ready((value(*args), both(*args)))
    times = median_times(value=partial(value, *args), both=partial(both, *args))
    return times["both"] / times["value"]


def main(names: list[str], with_xgi: bool) -> None:
    jax.config.update("jax_enable_x64", True)
    rows = {}
    for name in names or datasets.available():
        h = datasets.load(name)
        if with_xgi:
            h = h.largest_component()  # XGI returns NaN for anything disconnected
        rival, iterate = ("XGI", xgi_iteration(h)) if with_xgi else ("published", published(h))
        for preset in baselines.PRESETS:
            rows[name, preset] = measure(h, preset, rival, iterate, extras=not with_xgi)
    table = pd.DataFrame.from_dict(rows, orient="index")
    print(f"jax {jax.__version__} on {jax.devices()[0].device_kind}")
    print("Columns after ms are that call's time over hyperjax's.\n")
    print(table.to_string(float_format="%.1f", na_rep="-"))
    ratios = table[rival].dropna()
    real = ratios[ratios.index.get_level_values(0).isin(datasets.REAL)]
    for which, some in ("all", ratios), ("real", real):
        if len(some):
            print(f"geometric mean, {rival}, {which} data: {statistics.geometric_mean(some):.1f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", metavar="NAME", help="data sets; the default is all")
    parser.add_argument("--xgi", action="store_true", help="compare with XGI instead")
    arguments = parser.parse_args()
    main(arguments.names, arguments.xgi)
