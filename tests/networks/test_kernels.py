import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components
from scipy.special import logsumexp

import hyperjax as hj
from hyperjax._kernels import Wide
from hyperjax._kernels._segments import Segments
from hyperjax._kernels._sums import incident_sum
from hyperjax._utilities._arrays import pad
from tests.helpers import path, random_edges, weighted_example


@pytest.mark.parametrize("num_edges", [20, 6000])
def test_sums_their_transposes_and_batches_are_products_with_h(num_edges):
    edges = [[0, *edge] for edge in random_edges(900, num_edges)] + [list(range(800))]
    h = hj.Hypergraph.from_edges(edges)
    nodes, edges = h.incidences[:2]
    x = np.random.default_rng(0).integers(9, size=(2, nodes.capacity)).astype(float)
    expected = x[:, : h.num_nodes] @ h.incidence_matrix()
    back = jax.linear_transpose(lambda y: incident_sum(y, edges, nodes), jnp.ones(edges.capacity))
    for product in (lambda x: incident_sum(x, nodes, edges), lambda x: back(x)[0]):
        result = np.asarray(jax.vmap(product)(jnp.asarray(x)))
        np.testing.assert_array_equal(result[:, : h.num_edges], expected)
        assert not result[:, h.num_edges :].any()


def test_a_hub_loses_no_digits_in_float32(float32):
    h = hj.sunflower(10**6, size=2).with_weights(np.full(10**6, 0.1))
    assert h.degrees[0] == pytest.approx(1e5, rel=2e-5)  # a plain scatter is 1% out


def test_few_adds_of_a_sum_share_an_address():
    for side in hj.sunflower(10**5, size=3).incidences[:2]:
        chunks = np.bincount(side.owner).max()
        for destinations in side.slot, side.spare_owner:
            assert np.bincount(destinations).max() <= max(64, np.sqrt(chunks)) + 2


def test_totals_by_kind_and_gradients_of_shared_values_lose_no_digits_in_float32(float32):
    count = 2 * 10**6
    kinds, terms = np.arange(count, dtype=np.int32) % 7 // 6, jnp.full(count, 0.1)
    exact = 0.1 * np.bincount(kinds)  # a plain scatter is 1% out
    for total in (
        Segments(kinds, 2).total,
        jax.jit(Segments(kinds, 2).total),
        lambda terms: jax.jit(lambda kinds: Segments(kinds, 2).total(terms))(kinds),
    ):
        np.testing.assert_allclose(total(terms), exact, rtol=1e-4)

    grouping = Segments.of(kinds, 2, count + 128)
    np.testing.assert_allclose(grouping.total(pad(terms, count + 128))[:2], exact, rtol=1e-4)
    values = jnp.zeros(grouping.groups.capacity).at[:2].set([3, 5])
    for look_up in lambda v: Segments(kinds).spread(v[:2]), lambda v: grouping.spread(v)[:count]:
        found, pull_back = jax.vjp(look_up, values)
        np.testing.assert_array_equal(found, 3 + 2 * kinds)
        np.testing.assert_allclose(pull_back(terms)[0][:2], exact, rtol=1e-4)


def test_modularity_is_its_own_gradient_in_beta_on_many_edges(float32):
    h = hj.Hypergraph.from_edges(np.arange(10**6)[:, None] + [0, 1], np.full(10**6, 0.1))
    labels = np.arange(h.num_nodes) % 2
    q = jax.value_and_grad(lambda beta: hj.clustering.modularity(h, labels, {2: beta}))
    np.testing.assert_allclose(q(1.0), 1.5e5, rtol=1e-4)


@pytest.mark.parametrize("spread", [3, 3000])
def test_log_sums_and_their_derivatives_at_any_range(spread, x64):
    h = weighted_example()
    view, rng = h._view(), np.random.default_rng(1)
    logs, tangent = -spread * rng.random(h.num_nodes), rng.normal(size=h.num_nodes)
    terms = h.incidence_matrix().toarray().T * np.asarray(h.node_weights)
    exact = logsumexp(np.where(terms > 0, logs, -np.inf), b=terms, axis=1)
    shares = terms * np.exp(np.minimum(logs - exact[:, None], 9))

    def sums(logs):
        logs = pad(logs, view.nodes.capacity)
        found = view.to_edges(Wide(logs), view.node_weights)
        return found.logs[: h.num_edges] + found.offset

    value, slope = jax.jit(lambda: jax.jvp(sums, (logs,), (tangent,)))()
    np.testing.assert_allclose(value, exact, rtol=1e-12, atol=1e-12)
    np.testing.assert_allclose(slope, shares @ tangent, rtol=1e-9, atol=1e-12)


def test_zero_weights_split_components_whether_traced_or_not():
    rng = np.random.default_rng(0)
    order = rng.permutation(400)
    h = hj.Hypergraph.from_edges([order[edge] for edge in path(400)] + random_edges(400, 30))
    traced = jax.jit(lambda h: h._view().components)
    for share in (0, 0.01, 0.3):
        edges, nodes = rng.random(h.num_edges) >= share, rng.random(400) >= share
        matrix = h.incidence_matrix().toarray() * edges * nodes[:, None]
        expected = connected_components(matrix @ matrix.T)[1]
        weighted = h.with_weights(edges, nodes)
        for labels in (weighted._view().components, traced(weighted)):
            labels = np.asarray(labels)[:400]
            np.testing.assert_array_equal(labels == labels[:, None], expected == expected[:, None])
