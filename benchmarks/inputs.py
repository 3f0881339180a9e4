"""Inputs of any size for every public call, each made when it is first asked for."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

import hyperjax as hj
from benchmarks import datasets


@dataclass
class Inputs:
    """About `incidences` of them. Heavy ones have Pareto degrees, and sizes from 2 to 48."""

    incidences: int
    heavy: bool
    seed: int
    folder: Path

    @cached_property
    def model(self) -> hj.blockmodel.Blockmodel:
        sizes = np.array([2, 3, 4, 6, 9, 14, 25, 48] if self.heavy else [2, 3, 4])
        degrees = dict(zip(sizes.tolist(), 12 / sizes / (1 / sizes).sum(), strict=True))
        within = {k: 0.5 + 0.5 ** min(k, 9) for k in degrees}
        rng = np.random.default_rng(self.seed)
        theta = np.minimum(1 + rng.pareto(1.8, self.nodes), self.nodes**0.5) if self.heavy else None
        return hj.blockmodel.planted(degrees, within, 2, theta=theta)

    @property
    def nodes(self) -> int:
        return self.incidences // 12

    @cached_property
    def sample(self) -> tuple[hj.Hypergraph, np.ndarray]:
        return self.model.sample(self.nodes, self.seed)

    @property
    def h(self) -> hj.Hypergraph:
        return self.sample[0]

    @cached_property
    def uniform(self) -> hj.Hypergraph:
        return datasets.random_uniform(
            self.nodes, self.incidences // 3, 3, 0.6 * self.heavy, self.seed
        )

    @cached_property
    def m(self) -> hj.Multiplex:
        links = self.incidences // 2
        return datasets.random_multiplex(self.nodes, 8, links, 0.6 * self.heavy, False, self.seed)

    @cached_property
    def edges(self) -> list[list[int]]:
        return datasets.edges_of(self.h)

    @cached_property
    def xgi(self) -> object:
        import xgi

        return xgi.Hypergraph(self.edges)

    @cached_property
    def scores(self) -> hj.centrality.Centrality:
        return hj.centrality.node_edge(self.h, g=0.6, phi=2, psi=0.4)

    def file(self, name: str, rows: list) -> Path:
        (path := self.folder / name).write_text("\n".join(",".join(map(str, row)) for row in rows))
        return path
