"""Rank a hypergraph's nodes and edges, and find the edges that the leader's score depends on.

    python examples/quickstart.py [FILE] [--plot PICTURE]

FILE has one edge a line. Without it, the data is who attended which social event in Davis, Gardner
and Gardner's study of southern women (1941), which comes with NetworkX.
"""

import argparse

import jax
import numpy as np

import hyperjax as hj


def southern_women() -> hj.Hypergraph:
    import networkx as nx

    graph = nx.davis_southern_women_graph()
    return hj.Hypergraph.from_edges({event: list(graph[event]) for event in graph.graph["bottom"]})


def plot(results: dict[str, hj.centrality.Centrality], path: str) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(11, 3.5), layout="constrained")
    for axes, (preset, result) in zip(figure.subplots(1, 3), results.items(), strict=True):
        hj.plot.ranking(result, ax=axes).set_title(preset)
    figure.savefig(path)


def main(file: str | None, picture: str | None) -> None:
    h = hj.read_hypergraph(file) if file else southern_women()
    print(h)

    results = {}
    for preset in ("linear", "log-exp", "max"):
        results[preset] = hj.centrality.node_edge(h, preset)
        print(f"\n{preset}: {results[preset]}")

    leader = results["linear"].top(1).index.tolist()[0]

    def score(weights: jax.Array) -> jax.Array:
        return hj.centrality.node_edge(h.with_weights(edges=weights))[leader]

    gradient = np.asarray(jax.grad(score)(h.edge_weights))
    print(
        f"\nGradient of the linear score of {leader}, in the weights of the edges that matter most:"
    )
    for position in np.argsort(-abs(gradient))[:5]:
        print(f"  edge {h.edge_names[position]}: {gradient[position]:+.3g}")

    if picture:
        plot(results, picture)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("file", nargs="?", help="a text file with one edge a line")
    parser.add_argument("--plot", metavar="PICTURE", help="save the rankings, as a PNG or a PDF")
    arguments = parser.parse_args()
    try:
        main(arguments.file, arguments.plot)
    except (OSError, ValueError, hj.ConvergenceError) as error:
        raise SystemExit(f"error: {error}") from None
