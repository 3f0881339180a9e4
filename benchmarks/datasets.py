"""Hypergraphs to measure on: real ones, from the folder in HYPERJAX_DATA, and random ones."""

import json
import os
from pathlib import Path

import numpy as np

import hyperjax as hj

FOLDER = Path(os.environ["HYPERJAX_DATA"]) if os.environ.get("HYPERJAX_DATA") else None
REAL = [
    "senate-committees",
    "contact-high-school-classes",
    "SN-congress-bills",
    "walmart-trips",
    "tags-ask-ubuntu",
    "tags-math-sx",
]
REAL_IN_HIF = ["lesmis.hif", "e-coli"]
RANDOM = {  # nodes, edges, and the exponent of the nodes' popularity
    "even-small": (1_000, 4_000, 0.0),
    "even-large": (30_000, 100_000, 0.0),
    "heavy-small": (2_000, 10_000, 0.7),
    "heavy-large": (100_000, 300_000, 0.7),
}


def available() -> list[str]:
    return [*(REAL if FOLDER else []), *RANDOM]


def load(name: str) -> hj.Hypergraph:
    if name in RANDOM:
        return hj.Hypergraph.from_incidences(*random_columns(*RANDOM[name]))
    assert FOLDER is not None, "set HYPERJAX_DATA to the folder of real data"
    if name in REAL_IN_HIF:
        rows = json.loads((FOLDER / f"hif/real/{name}.json").read_text("utf-8"))["incidences"]
        return hj.Hypergraph.from_incidences([r["node"] for r in rows], [r["edge"] for r in rows])
    if name.startswith("tags"):
        sizes, members = (
            np.loadtxt(FOLDER / name / f"{name}-{part}.txt.gz", int)
            for part in ("nverts", "simplices")
        )
        return hj.Hypergraph.from_incidences(members, np.repeat(np.arange(len(sizes)), sizes))
    return hj.read_hypergraph(FOLDER / name / f"hyperedges-{name}.txt")


def random_columns(
    num_nodes: int, num_edges: int, skew: float, seed: int = 0
) -> tuple[np.ndarray, np.ndarray]:
    """Incidences of edges of 2 to 5 members, in which node i is drawn in proportion to i^−skew."""
    rng = np.random.default_rng(seed)
    edges = np.repeat(np.arange(num_edges, dtype=np.int32), rng.integers(2, 6, num_edges))
    ranks = num_nodes * rng.random(len(edges), np.float32) ** (1 / (1 - skew))
    return rng.permutation(num_nodes).astype(np.int32)[ranks.astype(np.int32) % num_nodes], edges
