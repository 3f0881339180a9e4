"""A stack against the plain calls on its members."""

import pickle
from functools import cache, partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hyperjax as hj
from hyperjax.centrality import eigenvector, multirank, node_edge, tensor
from hyperjax.projection import clique, star, supra
from tests.helpers import distance, edge_lists, path, promised, random_edges, weighted_example

slow = pytest.mark.slow


@cache
def batched(method):
    return jax.jit(jax.vmap(method))


def hypergraphs():
    """The second has two components and an isolated node, and the third a weight of 0."""
    letters = [list("abc"), list("cd"), list("bd"), list("ef")]
    bridged = hj.Hypergraph.from_edges(path(7), [3, 2, 2, 0, 1, 1])
    return [weighted_example(), hj.Hypergraph.from_edges(letters, nodes=list("gfedcba")), bridged]


def uniform():
    apart = hj.Hypergraph.from_edges([[0, 1, 2], [1, 2, 3], [4, 5, 6]], [1, 2, 0.5])
    return [apart, hj.sunflower(5, size=4), hj.Hypergraph.from_edges([*path(5), [0, 2]])]


def multiplexes(directed=False):
    def one(nodes, layers, links, seed):
        rng = np.random.default_rng(seed)
        triples = [(k, (k + 1) % nodes, k % layers) for k in range(nodes)]
        triples += rng.integers(0, [nodes, nodes, layers], (links, 3)).tolist()
        triples += [(nodes, nodes + 1, 0), (nodes, 0, 0)]
        weights = [*rng.uniform(1, 2, len(triples) - 1), 0]
        return hj.Multiplex.from_edges(triples, weights, directed=directed)

    return [one(5, 3, 12, 0), one(9, 2, 20, 1), one(4, 1, 3, 2)]


def of(flatten, **options):
    return lambda network: eigenvector(flatten(network, **options))


def assert_same(method, networks):
    batch = batched(method)(hj.stack(networks))
    for k, (found, network) in enumerate(zip(hj.unstack(batch, networks), networks, strict=True)):
        plain = method(network)
        for kind in plain._scored:
            own = getattr(plain, kind)
            assert distance(getattr(found, kind), own) <= 2 * promised()
            assert not np.asarray(getattr(batch, kind))[k, len(own) :].any()
            assert found.to_frame(kind).index.equals(plain.to_frame(kind).index)
        np.testing.assert_allclose(found.eigenvalues, plain.eigenvalues, rtol=30 * promised())
        for note in "status", "num_outside", "unique":
            assert getattr(found, note) == getattr(plain, note)


def test_padding_changes_no_score():
    assert_same(node_edge, hypergraphs())


@slow
@pytest.mark.parametrize(
    ("method", "networks"),
    [
        (partial(node_edge, model="max"), hypergraphs),
        (partial(node_edge, g=lambda t: 1 + t, phi=jnp.exp, psi=jax.nn.sigmoid), hypergraphs),
        (tensor, uniform),
        (of(star), hypergraphs),
        (multirank, partial(multiplexes, True)),
        (of(supra, coupling=0.5), multiplexes),
    ],
)
def test_padding_changes_no_method(method, networks):
    assert_same(method, networks())


@slow
def test_gradients_are_the_members_own_whatever_the_padding_holds():
    def loss(edges, nodes, h):
        result = node_edge(h.with_weights(edges, nodes), g=0.5)
        return jnp.sum(result.nodes**2) + result.eigenvalues[0]

    networks, gradient = hypergraphs()[:2], jax.grad(loss, (0, 1))
    batch = hj.stack(networks)
    edges = jnp.where(batch.edge_mask, batch.edge_weights, jnp.nan)
    nodes = jnp.where(batch.node_mask, batch.node_weights, 7.0)
    found = jax.jit(jax.grad(lambda *w: jax.vmap(loss)(*w, batch).sum(), (0, 1)))(edges, nodes)
    for k, h in enumerate(networks):
        for rows, own in zip(found, gradient(h.edge_weights, h.node_weights, h), strict=True):
            np.testing.assert_allclose(rows[k, : len(own)], own, atol=30 * promised())
            assert not rows[k, len(own) :].any()


@slow
def test_a_small_member_takes_its_own_course_beside_a_large_one():
    """Among several solutions, the choice depends on how cheap a step is."""
    small = hj.Hypergraph.from_edges(random_edges(10, 14, seed=3))
    large = hj.Hypergraph.from_edges(np.random.default_rng(0).integers(0, 300, (30_000, 3)))
    method = partial(node_edge, model="log-exp")
    found, plain = jax.vmap(method)(hj.stack([small, large])), method(small)
    assert distance(found.nodes[0, : small.num_nodes], plain.nodes) <= 2 * promised()
    assert abs(found.steps[0] - plain.steps) <= 2


def test_a_failure_stays_with_its_member():
    networks = hypergraphs()
    networks[2] = networks[2].with_weights([1, 1, 0, 1, 1, 0])
    results = batched(node_edge)(hj.stack(networks))
    assert results.status.tolist() == [0, 0, hj.Status.TIE]
    assert np.isnan(results.nodes).any(1).tolist() == [False, False, True]


@given(st.lists(edge_lists, min_size=1, max_size=4))
def test_each_member_keeps_its_incidences(lists):
    networks = [*map(hj.Hypergraph.from_edges, lists)]
    assert_same_incidences(networks)


def test_tables_of_different_shapes_get_a_common_one():
    rng = np.random.default_rng(0)
    hub = np.column_stack([np.zeros(9000, int), np.arange(1, 9001)])
    edges = [[0, 1]], rng.integers(0, 4000, (7000, 3)), hub, [range(13_000)]
    assert_same_incidences([*map(hj.Hypergraph.from_edges, edges)])


def assert_same_incidences(networks):
    batch = hj.stack(networks)
    for k, h in enumerate(networks):
        sides = jax.tree.map(lambda table, k=k: np.asarray(table)[k], batch.incidences)
        by_edge = sides.to_matrix(h.num_nodes, h.num_edges)
        by_node = sides._replace(edges=sides.nodes).to_matrix(h.num_edges, h.num_nodes).T
        assert (by_edge != h.incidence_matrix()).nnz == (by_node != h.incidence_matrix()).nnz == 0
        assert np.asarray(batch.node_mask)[k].sum() == h.num_nodes
        assert np.asarray(batch.edge_mask)[k].sum() == h.num_edges


def test_only_names_that_all_share_can_be_looked_up():
    batch = hj.stack(hj.Hypergraph.from_edges([names]) for names in (list("abc"), list("acbd")))
    assert batch.node_index("a") == 0
    for name in "b", "d", 1:
        with pytest.raises(KeyError, match="do not all have a node named"):
            batch.node_index(name)
    assert repr(batch) == "Hypergraph(stack of 2, padded to 4 nodes, 1 edges)"
    assert jax.tree.structure(pickle.loads(pickle.dumps(batch))) == jax.tree.structure(batch)


def test_products_ignore_the_padded_layers_and_nodes():
    networks = multiplexes()
    batch = hj.stack(networks)
    shape = batch.num_layers, batch.num_nodes
    x = np.cos(np.arange(np.prod(shape))).reshape(shape)
    products = jax.vmap(lambda m: supra(m) @ x.ravel())(batch).reshape(-1, *shape)
    for m, product, layers, nodes in zip(
        networks, products, batch.layer_mask, batch.node_mask, strict=True
    ):
        real = np.outer(layers, nodes)
        np.testing.assert_allclose(product[real], supra(m).to_scipy() @ x[real], atol=1e-5)
        assert not product[~real].any()


def test_modularity_ignores_the_padded_rows_of_probabilities():
    networks = hypergraphs()
    batch = hj.stack(networks)
    p = np.eye(2)[np.arange(batch.num_nodes) % 2]
    found = batched(hj.clustering.modularity)(batch, p * batch.node_mask[..., None])
    plain = [hj.clustering.modularity(h, np.arange(h.num_nodes) % 2) for h in networks]
    np.testing.assert_allclose(found, plain, rtol=1e-5)


def test_a_stack_takes_a_row_of_weights_for_each_member():
    batch = hj.stack([hj.sunflower(1), hj.sunflower(2)])
    degrees = jax.vmap(lambda h: h.degrees)(batch.with_weights([[3, np.nan], [1, 2]]))
    assert degrees.tolist() == [[3, 3, 3, 0, 0], [3, 1, 1, 2, 2]]
    for wrong in [1, 2], {0: 1}:
        with pytest.raises(ValueError, match=r"shape \(2, 2\)"):
            batch.with_weights(wrong)
    with pytest.raises(ValueError, match=r"row 1 of the stack.*nonnegative"):
        batch.with_weights([[1, 1], [-1, 1]])
    unpadded = jax.vmap(hj.sunflower(2).with_weights)(np.ones((2, 2)))
    assert unpadded.with_weights([[1, 2], [3, 4]]).edge_weights.tolist() == [[1, 2], [3, 4]]


@pytest.mark.parametrize(
    "call", [node_edge, tensor, clique, hj.cluster, lambda h: h.degrees, lambda h: h.sizes]
)
def test_without_vmap_it_says_what_to_do(call):
    with pytest.raises(TypeError, match=r"stack of 3 networks.*jax\.vmap"):
        call(hj.stack(hypergraphs()))


@pytest.mark.parametrize(
    "call",
    [
        hj.cluster,
        hj.clustering.louvain,
        hj.nonbacktracking.operator,
        hj.projection.clique_average,
        lambda h: hj.clustering.belief_propagation(h, hj.blockmodel.planted({2: 5}, {2: 0.5})),
        lambda h: hj.nonbacktracking.bethe_hessian(h, 0.1),
        lambda h: hj.solvers.eigsh(clique(h), 1, which="smallest"),
        lambda h: hj.fitting.ranking_loss(h, [0, 1]),
        lambda h: hj.stack([h]),
        lambda h: h.incidence_matrix(),
        lambda h: h.largest_component(),
        lambda h: h.subsets(2),
        lambda h: hj.write_hif(h, "never-written.json"),
    ],
)
def test_what_needs_the_structure_refuses_a_member(call):
    batch = hj.stack(hypergraphs())
    with pytest.raises(TypeError, match="cannot take a stack"):
        jax.eval_shape(jax.vmap(call), batch)
    with pytest.raises(TypeError, match="cannot take a stack"):
        call(jax.tree.map(lambda rows: np.asarray(rows)[1], batch))


def test_bad_lists_are_refused():
    h, (m, *_), (arcs, *_) = hj.sunflower(2), multiplexes(), multiplexes(True)
    for networks, message in [
        ([], "no networks"),
        (h, "a list of networks"),
        ([h, m], "position 1 is a Multiplex"),
        ([m, arcs], "directed"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            hj.stack(networks)


def test_unstack_notices_other_networks():
    networks = hypergraphs()
    results = batched(node_edge)(hj.stack(networks))
    with pytest.raises(ValueError, match="a row for each of the 2"):
        hj.unstack(results, networks[:2])
    with pytest.raises(ValueError, match="same order"):
        hj.unstack(results, networks[::-1])
    with pytest.raises(TypeError, match="not the stack itself"):
        hj.unstack(hj.stack(networks), networks)


@slow
def test_many_exponents_over_one_hypergraph():
    h, exponents = hypergraphs()[1], jnp.array([0.3, 1.0, -1.0])
    results = jax.vmap(lambda g: node_edge(h, g=g))(exponents)
    assert results.status.tolist() == [0, 0, hj.Status.INVALID_INPUT]
    for g, found in zip([0.3, 1.0], hj.unstack(results, [h] * 3), strict=False):
        assert distance(found.nodes, node_edge(h, g=g).nodes) <= 2 * promised()


@slow
@pytest.mark.parametrize(
    "seeds", [jnp.arange, lambda count: jax.vmap(jax.random.key)(jnp.arange(count))]
)
def test_many_seeds_over_one_hypergraph(seeds):
    model = hj.blockmodel.planted({2: 5, 3: 5}, {2: 0.1, 3: 0.7})
    h, _ = model.sample(200)
    results = jax.vmap(lambda seed: hj.clustering.belief_propagation(h, model, seed=seed))(seeds(3))
    for seed, found in enumerate(hj.unstack(results, [h] * 3)):
        plain = hj.clustering.belief_propagation(h, model, seed=seed)
        assert distance(found.probabilities, plain.probabilities) <= h.num_nodes * 10 * promised()
