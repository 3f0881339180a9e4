"""What the tests run in processes of their own, since JAX fixes its devices when it starts."""

import json
import os
import re
import sys
from pathlib import Path

import jax
import numpy as np
import pytest
import scipy.sparse as sp
from jax.extend.backend import get_backend
from jax.sharding import AxisType, Mesh

import hyperjax as hj
from examples import distributed
from hyperjax import nonbacktracking, projection
from hyperjax._kernels import _tables
from hyperjax.networks import Names
from hyperjax.solvers import _driver
from tests.helpers import random_edges
from tests.sharding import cases


def answers(folder, names, network_for):
    networks = {}
    for name in names:
        build, call = cases.CASES[name]
        if build not in networks:
            networks[build] = network_for(build)
        leaves = [*map(np.asarray, jax.tree.leaves(call(networks[build])))]
        np.savez(Path(folder, f"{name} {jax.process_index()}"), *leaves)


def on_four(folder, *names):
    mesh = jax.make_mesh((2, 2), ("rows", "columns"))
    answers(folder, names, lambda build: hj.shard(build(), mesh))
    for k, program in enumerate(get_backend().live_executables()):
        Path(folder, f"{k}.hlo").write_text(program.hlo_modules()[0].to_string())


def products():
    """Against SciPy, on a mesh in another order, and from fewer edges than devices up."""
    mesh = Mesh(np.array(jax.devices()[::-1]), ("x",))
    for count in 1, 3, 201:
        h = hj.Hypergraph.from_edges(random_edges(40, count), np.arange(count) + 1.0)
        sharded = jax.tree.map(lambda leaf: leaf, hj.shard(h, mesh))  # it forgets the host's copy
        assert (sharded.incidence_matrix() != h.incidence_matrix()).nnz == 0
        assert sharded.num_incidences == h.num_incidences
    m = hj.Multiplex.from_edges([(0, 1, 0), (1, 1, 1), (2, 0, 1)], [1, 2, 4], directed=True)
    for network, make in (
        (h, projection.clique),
        (h, lambda h: nonbacktracking.operator(h, reduced=False)),
        (m, projection.supra),
    ):
        matrix = make(network).to_scipy()
        v = np.cos(np.arange(matrix.shape[0]))
        product = make(hj.shard(network, mesh)) @ v
        np.testing.assert_allclose(product, matrix @ v, atol=1e-5 * abs(matrix @ v).max())


def flattenings():
    mesh = jax.make_mesh((4,), ("x",), (AxisType.Auto,))
    matrix = sp.csc_array(np.array([[1, 0, 0], [1, 0, 1], [0, 0, 1], [0, 0, 1]], bool))
    h = hj.Hypergraph._of(matrix, Names(np.arange(4)), Names(np.arange(3)), [1, 2, 3], None)
    with jax.set_mesh(mesh):
        sharded = hj.shard(h, mesh)
        np.testing.assert_array_equal(sharded.sizes, h.sizes)
        for make in projection.star, projection.clique_average:
            matrix = make(h).to_scipy()
            v = np.cos(np.arange(matrix.shape[0]))
            product = jax.jit(lambda op, v: op @ v)(make(sharded), v)
            np.testing.assert_allclose(product, matrix @ v, atol=1e-5)


def lowering():
    mesh = jax.make_mesh((4,), ("x",))
    for name in "node_edge", "node_layer", "eigs", "beliefs":
        build, call = cases.CASES[name]
        network = hj.shard(build(), mesh)
        function = jax.jit(lambda w, call=call, network=network: call(network.with_weights(w)))
        exported = jax.export.export(function, platforms=["cuda", "tpu"])(network.edge_weights)
        assert exported.nr_devices == 4
        assert not re.search(
            "callback|infeed|outfeed|stablehlo.send|lapack", exported.mlir_module()
        )


def memory():
    """The bytes on the fullest device: of the tables, and of all that a compiled solve holds."""
    rng = np.random.default_rng(0)
    h = hj.Hypergraph.from_edges(rng.integers(0, 1000, (200_003, 5)))
    m = hj.Multiplex.from_edges(rng.integers(0, [1000, 1000, 3], (300_003, 3)))
    sizes = {}
    for count in 1, 4:
        mesh = jax.make_mesh((count,), ("x",), devices=jax.devices()[:count])
        sharded = hj.shard(h, mesh)
        solve = jax.jit(lambda h: hj.centrality.node_edge(h).nodes).lower(sharded).compile()
        used = solve.memory_analysis()
        whole = 2 * h.edge_weights.nbytes  # the public weights, and their copy before it is cut
        sizes[count] = {
            "incidences": on_first_device(sharded.incidences),
            "links": on_first_device(hj.shard(m, mesh).links),
            "solve": used.argument_size_in_bytes + used.temp_size_in_bytes - whole,
        }
    sizes[0] = {"incidences": on_first_device(h.incidences), "links": on_first_device(m.links)}
    print(json.dumps(sizes))


def on_first_device(tree):
    shards = (shard for leaf in jax.tree.leaves(tree) for shard in leaf.addressable_shards)
    return sum(shard.data.nbytes for shard in shards if shard.device == jax.devices()[0])


def in_parts(folder, *names):
    mesh, second = jax.make_mesh((4,), ("x",)), jax.process_index() == 1

    def network_for(build):
        if build is not cases.hypergraph:
            return hj.shard(build(), mesh)
        return hj.shard(build(slice(3_000, None) if second else slice(3_000)), mesh, parts=True)

    def joined(edges, nodes="abc"):
        return hj.shard(hj.Hypergraph.from_edges(edges, nodes=list(nodes)), mesh, parts=True)

    with pytest.raises(ValueError, match="same nodes="):
        joined([["a", "b"]], "abc" if second else "bac")
    with pytest.raises(ValueError, match="edge 'x' is in more than one part"):
        joined({"x": ["a", "b"]})
    for own in (
        hj.Hypergraph.from_edges([[0, 1], [1, 2 if second else 0], [2]]),
        hj.Hypergraph.from_edges([[0, 1]], [1 + second]),
        hj.Multiplex.from_edges([(0, 1, 0)], directed=second),
    ):
        with pytest.raises(ValueError, match="different networks"):
            hj.shard(own, mesh)
    named = joined({"y": ["b", "c"], 7: ["c"]} if second else {"x": ["a", "b"]})
    assert (named.edge_names, named.degrees.tolist()) == (["x", "y", 7], [1, 2, 2])
    with pytest.raises(ValueError, match="all the incidences in one process"):
        named.largest_component()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_tables, "MAX_INCIDENCES", 5)
        assert joined([["a", "b"], ["b", "c"]]).num_incidences == 8  # the limit is a device's
        with pytest.raises(ValueError, match="on one device are more than the limit"):
            joined([["a", "b", "c"], ["a"], ["b"]] if second else [["a"], ["b"], ["a", "b", "c"]])

    # Long solves go in chunks, whose lengths must not depend on a process's own clock.
    _driver._FIRST_CHUNK_WORK, _driver._CHUNK_SECONDS = 1, 100 if second else 0
    answers(folder, names, network_for)


def one_dies(victim):
    h = hj.shard(cases.triples(), jax.make_mesh((4,), ("x",)))
    print(h.degrees.sum(), flush=True)
    if jax.process_index() == int(victim):
        os._exit(9)
    print("survived", h.degrees, flush=True)


if __name__ == "__main__":
    task, *arguments = sys.argv[1:]
    if task in ("in_parts", "one_dies"):
        *arguments, port, process = arguments
        distributed.connect(int(port), int(process), patience=5 if task == "one_dies" else 60)
    else:
        jax.config.update("jax_num_cpu_devices", 4)
    globals()[task](*arguments)
