"""Rank the European airports and airlines by every multiplex method, and compare the rankings.

    python examples/airports.py [FOLDER]

FOLDER holds EUAirTransportation_multiplex.edges and its node and layer tables: 450 airports and the
routes of 37 airlines, from Cardillo and others, "Emergence of network features from multiplexity",
Scientific Reports 3, 1344 (2013). The default is eu-air, in the folder that HYPERJAX_DATA names.
The data has terms of its own, which limit comparisons: see hj.datasets.load("eu-air").terms.
"""

import argparse
import os
from pathlib import Path

import jax
import pandas as pd

import hyperjax as hj
from hyperjax.centrality import eigenvector, multirank, node_layer


def main(folder: Path) -> None:
    m = hj.read_multiplex(folder)
    results = {
        "node_layer": node_layer(m),
        "multirank": multirank(m),
        "supra": eigenvector(hj.projection.supra(m)),
        "aggregate": eigenvector(hj.projection.aggregate(m)),
    }
    print(m, results["node_layer"], sep="\n\n")

    degrees = dict(zip(m.node_names, m.degrees.tolist(), strict=True))
    print("\n== Airports", hj.compare(results | {"routes": degrees}), sep="\n\n")
    with_layers = {name: result for name, result in results.items() if result.layers is not None}
    print("\n== Airlines", hj.compare(with_layers, k=5, of="layers"), sep="\n\n")

    leader = results["node_layer"].top(1).index[0]

    def score(airline_weights: jax.Array) -> jax.Array:
        return node_layer(m.with_weights(layers=airline_weights))[leader]

    slopes = pd.Series(jax.grad(score)(m.layer_weights), list(m.layer_names))
    print(f"\n== The gradient of {leader}'s score in each airline's weight\n")
    print(slopes.sort_values(key=abs, ascending=False).head(5).to_string())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", nargs="?", type=Path, help="the multiplex's folder, or its file")
    given = parser.parse_args().folder
    folder = given or Path(os.environ.get("HYPERJAX_DATA", ""), "eu-air")
    if not folder.exists():
        parser.error(f"there is no {folder}: name the data's folder, or set HYPERJAX_DATA")
    main(folder)
