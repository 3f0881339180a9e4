"""Where can two planted groups be found? Four methods, against the predicted thresholds.

    python examples/phase_diagram.py [--nodes 3000] [--steps 15] [--plot phase_diagram.png]

Each cell is one sample, in which shares p_2 and p_3 of the edges of sizes 2 and 3 lie within a
group. Theory says that B is blind between two lines, and J only inside an ellipse. Louvain
sees only groups that attract.
"""

import argparse
import itertools
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from sklearn.metrics import adjusted_rand_score
from tqdm.auto import tqdm

import hyperjax as hj

DEGREES = {2: 5, 3: 5}
METHODS = {
    "Plain: nb_spectral": hj.clustering.nb_spectral,
    "Belief propagation: bp_spectral": hj.clustering.bp_spectral,
    "louvain": lambda h, _: hj.clustering.louvain(h),
    "hj.cluster": hj.cluster,
}


def model(p2: float, p3: float) -> hj.blockmodel.Blockmodel:
    return hj.blockmodel.planted(DEGREES, within={2: p2, 3: p3})


def scores(shares: np.ndarray, num_nodes: int) -> np.ndarray:
    """The adjusted Rand index by method, p_3 and p_2."""
    found = np.zeros((len(METHODS), len(shares), len(shares)))
    cells = list(itertools.product(enumerate(shares), repeat=2))
    for seed, ((row, p3), (column, p2)) in enumerate(tqdm(cells, unit=" samples", delay=1)):
        h, labels = model(p2, p3).sample(num_nodes, seed)
        for k, cluster in enumerate(METHODS.values()):
            found[k, row, column] = adjusted_rand_score(labels, cluster(h, 2).labels)
    return found


def main(num_nodes: int, steps: int, plot: Path) -> np.ndarray:
    found = scores((np.arange(steps) + 0.5) / steps, num_nodes)

    figure = Figure(figsize=(9, 8.6), layout="constrained")
    axes = figure.subplots(2, 2).ravel()
    for ax, title, cells in zip(axes, METHODS, found, strict=True):
        hj.plot.phase_diagram(DEGREES, cells, colorbar=None, legend=False, ax=ax).set_title(title)
    figure.colorbar(axes[0].collections[0], ax=axes, label="adjusted Rand index", shrink=0.6)
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    figure.suptitle(f"Two groups among {num_nodes:,} nodes")
    figure.savefig(plot, dpi=150)
    print(f"Saved {plot}")
    return found


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--nodes", type=int, default=3000)
    parser.add_argument("--steps", type=int, default=15, help="cells along each axis")
    parser.add_argument("--plot", type=Path, default=Path("phase_diagram.png"))
    arguments = parser.parse_args()
    main(arguments.nodes, arguments.steps, arguments.plot)
