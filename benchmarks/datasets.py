"""Networks to measure on: real ones, from the folder in HYPERJAX_DATA, and random ones."""

import gzip
import json
import os
from collections.abc import Iterator, Sequence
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
REAL_MULTIPLEXES = ["eu-air", "cs-aarhus", "london-transport", "lazega-law-firm"]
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
    return _by_id(hj.datasets.load(name).network)


def every_real(names: Sequence[str] = ()) -> Iterator[tuple[str, hj.Hypergraph | hj.Multiplex]]:
    """Yield the real networks with these names, or else all of them, the labelled ones included."""
    assert FOLDER is not None, "set HYPERJAX_DATA to the folder of real data"
    labelled = sorted(f"labelled/{each.name}" for each in (FOLDER / "labelled").iterdir())
    for name in names or [*REAL, *REAL_IN_HIF, *REAL_MULTIPLEXES, *labelled]:
        if name not in labelled:
            yield name, read_multiplex(name) if name in REAL_MULTIPLEXES else load(name)
        elif (links := FOLDER / name / "links.txt.gz").exists():
            yield name, hj.Multiplex.from_edges(np.loadtxt(links, int)[:, [1, 2, 0]])
        else:
            with gzip.open(FOLDER / name / "edges.txt.gz", "rt") as lines:
                yield name, hj.Hypergraph.from_edges([[*map(int, k.split())] for k in lines])


def _by_id(h: hj.Hypergraph) -> hj.Hypergraph:
    """With the published ids for names, which every rival library takes."""
    ids = h.node_attributes.to_frame().get("id", h.node_names)
    nodes, edges = h.incidence_matrix().nonzero()
    return hj.Hypergraph.from_incidences(np.asarray(ids)[nodes], edges)


def edges_of(h: hj.Hypergraph) -> list[list[int]]:
    matrix = h.incidence_matrix().tocsc()
    return [edge.tolist() for edge in np.split(matrix.indices, matrix.indptr[1:-1])]


def labels(name: str, h: hj.Hypergraph) -> np.ndarray:
    """The published group of each node, numbered from 1 as it is there."""
    return hj.datasets.load(name).labels[np.asarray(h.node_names) - 1] + 1


def random_columns(
    num_nodes: int, num_edges: int, skew: float, seed: int = 0
) -> tuple[np.ndarray, np.ndarray]:
    """Incidences of edges of 2 to 5 members, in which node i is drawn in proportion to i^−skew."""
    rng = np.random.default_rng(seed)
    edges = np.repeat(np.arange(num_edges, dtype=np.int32), rng.integers(2, 6, num_edges))
    return _popular(rng, num_nodes, len(edges), skew), edges


def read_multiplex(name: str) -> hj.Multiplex:
    assert FOLDER is not None, "set HYPERJAX_DATA to the folder of real data"
    return hj.datasets.load(name).network


def random_multiplex(
    num_nodes: int, num_layers: int, num_links: int, skew: float, directed: bool, seed: int = 0
) -> hj.Multiplex:
    """Node i, and layer i, are drawn in proportion to i^−skew."""
    rng = np.random.default_rng(seed)
    ends = _popular(rng, num_nodes, 2 * num_links, skew).reshape(-1, 2)
    links = np.column_stack([ends, _popular(rng, num_layers, num_links, skew)])
    return hj.Multiplex.from_edges(links, rng.uniform(0.5, 2, num_links), directed=directed)


def random_uniform(
    num_nodes: int, num_edges: int, size: int, skew: float, seed: int = 0
) -> hj.Hypergraph:
    members = _popular(np.random.default_rng(seed), num_nodes, num_edges * size, skew)
    h = hj.Hypergraph.from_edges(members.reshape(-1, size))
    return h.with_sizes(size, size).largest_component()


def _popular(rng: np.random.Generator, count: int, draws: int, skew: float) -> np.ndarray:
    ranks = count * rng.random(draws, np.float32) ** (1 / (1 - skew))
    return rng.permutation(count).astype(np.int32)[ranks.astype(np.int32) % count]
