"""Draw the README's picture: groups found in a random hypergraph, and the spectrum that shows them.

python examples/picture.py [PICTURE]
"""

import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import hyperjax as hj


def main(path: str | Path) -> None:
    model = hj.blockmodel.planted(degrees={2: 2, 3: 2}, within={2: 0.9, 3: 0.85}, num_groups=3)
    h = model.sample(210, seed=1)[0].largest_component()
    scores, groups = hj.centrality.node_edge(h, g=0.7), hj.clustering.bethe_hessian(h)
    op = hj.nonbacktracking.operator(h)

    figure = Figure(figsize=(10, 3.8), layout="constrained")
    left, right = figure.subplots(1, 2)
    hj.plot.hypergraph(h, scores, groups=groups, labels=0, ax=left)
    hj.plot.spectrum(np.linalg.eigvals(op.to_scipy().toarray()), op, ax=right)
    left.set_title("Groups and centrality")
    right.set_title("The nonbacktracking spectrum")

    figure.savefig(path, dpi=95)


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else "picture.png")
