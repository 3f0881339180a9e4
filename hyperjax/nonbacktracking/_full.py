"""J itself, on a vector v(e, i) for each incidence."""

from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from jaxtyping import Array, Float, Int

from hyperjax._kernels import Devices, Runs, Segments, Shape, Sharded, from_runs, round_up, to_runs
from hyperjax._utilities import check_positions, is_traced, pad, to_device
from hyperjax.nonbacktracking._edge_classes import (
    EdgeClasses,
    couple,
    coupling_matrix,
    for_each_row,
)
from hyperjax.solvers import Layout


class Full(NamedTuple):
    nodes: Segments
    edges: Segments
    kinds: Int[Array, " incidences"]  # counted from 1, with 0 for none

    @classmethod
    def of(cls, kinds: EdgeClasses) -> "Full":
        if kinds.devices is not None:
            return cls._sharded(kinds, kinds.devices)
        (num_nodes, num_edges), edges = kinds.matrix.shape, kinds.edge_of_incidence
        capacity = Shape(round_up(len(edges)), 1, 1, 0).capacity
        return cls(
            Segments.of(kinds.matrix.indices, num_nodes, capacity),
            Segments.of(edges, num_edges, capacity),
            pad(kinds.of_edge[edges] + 1, capacity),
        )

    @classmethod
    def _sharded(cls, kinds: EdgeClasses, devices: Devices) -> "Full":
        """Each device has the incidences of its own edges, and then padding."""
        (num_nodes, num_edges), blocks = kinds.matrix.shape, devices.columns(kinds.matrix)
        room, block = round_up(int(kinds.counts.max())), devices.block(num_edges)
        room = Shape(room, 1, 1, 0).capacity
        check_positions(room * devices.count, "incidences")
        nodes = {k: each.indices for k, each in blocks.items()}
        edges = {k: each.tocoo().col for k, each in blocks.items()}
        return cls(
            Segments.sharded(devices, nodes, num_nodes, room, cut=False),
            Segments.sharded(devices, edges, block, room, cut=True),
            devices.joined(lambda k: pad(kinds.of_edge[k * block :][edges[k]] + 1, room)),
        )

    @property
    def num_devices(self) -> int:
        items = self.nodes.items
        return items.devices.count if isinstance(items, Sharded) else 1

    def layout(self, kinds: EdgeClasses, groups: int) -> Layout | Runs:
        if kinds.devices is None:
            return Layout.of(kinds.matrix.nnz, len(self.kinds), groups)
        return Runs(groups, tuple(kinds.counts.tolist()), len(self.kinds) // self.num_devices)

    def weigh(self, weights: Any) -> Float[Array, " incidences"]:
        """What the products need of the edges' weights."""
        weights = pad(weights, self.edges.groups.capacity, None, self.edges.groups.sharding)
        if isinstance(self.edges.items, Sharded) or is_traced(weights, self.edges):
            return self.edges.spread(weights)
        return to_device(np.asarray(weights)[np.asarray(self.edges.items.head)[0]])

    def multiply(self, weights: Array, blocks: Array, v: Float[Array, "groups n"]) -> Array:
        v = from_runs(v, self.num_devices)

        def one_group(row: Array) -> tuple[Array]:
            u = self._received(row, v)
            return ((self.nodes.spread(self.nodes.total(weights * u)) - u) * (weights != 0),)

        return to_runs(for_each_row(one_group, blocks), self.num_devices)

    def embed(self, weights: Array, row: Array, v: Array) -> Float[Array, " nodes"]:
        return self.nodes.total(weights * self._received(row, from_runs(v, self.num_devices)))

    def _received(self, row: Array, v: Array) -> Array:
        sent = couple(row, self.kinds, v)
        return self.edges.spread(self.edges.total(sent)) - sent

    @staticmethod
    def assemble(kinds: EdgeClasses, weights: np.ndarray, blocks: np.ndarray) -> sp.sparray:
        edges = kinds.edge_of_incidence

        def others(owners: np.ndarray, copies: np.ndarray) -> sp.sparray:
            member = sp.csr_array((np.ones(len(owners)), (np.arange(len(owners)), owners)))
            matrix = member @ member.T @ sp.diags_array(copies) - sp.eye_array(len(owners))
            return sp.block_diag([matrix] * len(blocks), "csr")

        coupling = coupling_matrix(blocks, kinds.of_edge[edges] + 1)
        within = others(edges, np.ones(len(edges)))
        present = sp.diags_array(np.tile(weights[edges] != 0, len(blocks)), dtype=float)
        return present @ others(kinds.matrix.indices, weights[edges]) @ (coupling @ within)
