"""What one device is enough to show."""

import jax
import numpy as np
import pytest
from jax.sharding import NamedSharding, PartitionSpec

import hyperjax as hj
from hyperjax._kernels._devices._mesh import Devices
from hyperjax._kernels._devices._runs import Runs, from_runs, to_runs
from hyperjax.solvers._operator import Padded
from tests.sharding import cases


@pytest.fixture
def mesh():
    return jax.make_mesh((1,), ("x",))


def test_what_cannot_be_sharded_is_refused(mesh):
    h = cases.triples()
    with pytest.raises(TypeError, match="expected a mesh"):
        hj.shard(h, jax.devices())
    with pytest.raises(TypeError, match="expected a Hypergraph or a Multiplex"):
        hj.shard(hj.projection.clique(h), mesh)
    with pytest.raises(TypeError, match="outside jit"):
        jax.jit(lambda h: hj.shard(h, mesh))(h)
    with pytest.raises(TypeError, match="only a hypergraph can come in parts"):
        hj.shard(cases.few_links(), mesh, parts=True)


def test_explicit_axes_in_a_solve_are_refused_with_the_remedy(mesh):
    h = hj.shard(cases.triples(), mesh)
    with jax.set_mesh(mesh), pytest.raises(ValueError, match=r"AxisType\.Auto"):
        hj.centrality.node_edge(h)
    weights = jax.device_put(h.edge_weights, NamedSharding(mesh, PartitionSpec()))
    with pytest.raises(ValueError, match=r"AxisType\.Auto"):
        jax.jit(lambda w: hj.centrality.node_edge(h.with_weights(w)).nodes)(weights)


def test_vectors_too_long_for_their_positions_are_refused(mesh):
    with pytest.raises(ValueError, match="more than the limit, 2,147,483,647"):
        Devices.of(mesh).block(2**31 - 1)
    with pytest.raises(ValueError, match="more than the limit, 2,147,483,647"):
        Padded.of(None, Runs(2, (2**28,) * 4, 2**28))


def test_runs_put_each_devices_entries_together():
    layout, vector = Runs(2, (2, 0, 1), 2), np.arange(1, 7)
    padded = layout.pad(vector)
    assert padded.tolist() == [1, 2, 4, 5, 0, 0, 0, 0, 3, 0, 6, 0]
    assert layout.trim(padded).tolist() == vector.tolist()
    rows = from_runs(padded.reshape(layout.room), 3)
    assert rows.tolist() == [[1, 2, 0, 0, 3, 0], [4, 5, 0, 0, 6, 0]]
    assert to_runs(rows, 3).ravel().tolist() == padded.tolist()
