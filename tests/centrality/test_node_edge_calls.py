"""What `node_edge` promises beyond what every centrality does."""

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import pytest

import hyperjax as hj
from benchmarks.datasets import random_columns
from hyperjax.centrality import node_edge
from tests.helpers import assert_scores, published, weighted_example


@pytest.mark.slow
@pytest.mark.parametrize("size", [100, 1000, 20_000])
def test_thirty_hypergraphs_compile_at_most_five_times(size, compilations):
    rng = np.random.default_rng(size)
    for seed in range(30):
        num_nodes, num_edges = (int(k * size * rng.uniform(0.9, 1.1)) for k in (1, 2))
        h = hj.Hypergraph.from_incidences(*random_columns(num_nodes, num_edges, 0.3, seed))
        result = node_edge(h)
        assert result.nodes.shape == (h.num_nodes,)
        assert "converged" in repr(result)
    assert len(compilations) <= 5


def test_new_numbers_compile_nothing(compilations):
    h = weighted_example()
    first = node_edge(h)
    del compilations[:]
    node_edge(h, "max", tol=1e-3, max_iter=500)
    node_edge(h, f=2, g=np.float32(0.6), init=first, throw=False)
    node_edge(h.with_weights(np.arange(h.num_edges), np.arange(h.num_nodes)), psi=1.1)
    assert not compilations


@pytest.mark.slow
def test_an_exported_gradient_runs():
    h, preset = weighted_example(), "log-exp"
    function = jax.jit(jax.value_and_grad(lambda w: node_edge(h.with_weights(w), preset)[0]))
    exported = jax.export.export(function, platforms=["cpu", "cuda", "tpu"])(h.edge_weights)
    assert "callback" not in exported.mlir_module()
    value, gradient = exported.call(h.edge_weights)
    assert value == pytest.approx(published(h, preset)[0][0], abs=1e-4)
    # Scaling all the weights changes no score.
    assert abs(gradient @ h.edge_weights) < 1e-3 * abs(gradient).sum()


@pytest.mark.slow
def test_hypergraphs_pass_through_jit_and_vmap():
    graphs = [hj.Hypergraph.from_edges(e) for e in ([[0, 1], [1, 2, 3]], [[0, 1, 2], [0, 3]])]
    results = jax.jit(jax.vmap(node_edge))(jax.tree.map(lambda *a: jnp.stack(a), *graphs))
    for k, h in enumerate(graphs):
        assert_scores(jax.tree.map(lambda a, k=k: a[k], results), *published(h, "linear"))
    assert_scores(jax.jit(lambda: node_edge(h))(), *published(h, "linear"))
    assert_scores(node_edge(h), *published(h, "linear"))  # the trace left nothing behind


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (
            lambda h: node_edge(eqx.tree_at(lambda h: h.node_weights, h, jnp.ones(2))),
            ValueError,
            "expected 12 node weights",
        ),
        (
            lambda h: node_edge(eqx.tree_at(lambda h: h.node_weights, h, -h.node_weights)),
            ValueError,
            "node weights.*position 0",
        ),
    ],
)
def test_bad_arguments_get_the_cause(call, error, message):
    with pytest.raises(error, match=message):
        call(weighted_example())


def test_tables():
    h = hj.Hypergraph.from_edges({"x": ["a", (1, 2)], "y": [(1, 2), "c"], "z": ["d"]})
    result = node_edge(h)
    assert result.top(2).to_dict() == pytest.approx({(1, 2): 0.5, "a": 0.25}, abs=1e-4)
    assert result.top(of="edges").index.tolist() == ["x", "y", "z"]
    assert result[(1, 2)] == result.nodes[1]
    frame = result.to_frame()
    assert (frame.index.tolist(), frame["rank"].tolist()) == (list(h.node_names), [2, 1, 2, 4])
    np.testing.assert_array_equal(result.to_frame("edges")["score"], result.edges)
    assert "1 node lies outside" in repr(result)
    with pytest.raises(ValueError, match="'nodes' or 'edges'"):
        result.top(of="layers")
    with pytest.raises(KeyError, match="no node is named 'x'"):
        result["x"]
