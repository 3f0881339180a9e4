import jax
import numpy as np
import pytest
import scipy.sparse.linalg as arpack
from hypothesis import given
from hypothesis import strategies as st

import hyperjax as hj
from benchmarks import baselines
from hyperjax.nonbacktracking import bethe_hessian, bp_operator, operator
from hyperjax.solvers import eigs, eigsh
from hyperjax.solvers._eigen import _eigs
from tests.helpers import (
    assert_same_values,
    central_difference,
    edge_lists,
    promised,
    random_edges,
    weighted_example,
)

BLOCKS = {k: np.random.default_rng(k).normal(size=(2, 2)) for k in range(2, 6)}
ONES = dict.fromkeys(BLOCKS, np.ones((1, 1)))


def incidences(h):
    return [(e, i) for e in range(h.num_edges) for i in h.node_index(h.members(e))]


def by_definition(h, blocks, weights=None):
    """Σ C_k ⊗ B_k, entry by entry. "The other edges" leave out one copy of e."""
    pairs, sizes = incidences(h), np.asarray(h.sizes)
    weights = np.asarray(h.edge_weights, float) if weights is None else weights

    def entry(e, i, f, j, size):
        return (
            (sizes[f] == size and (f, i) in pairs and j != i)
            * (weights[f] - (e == f))
            * (weights[e] > 0)
        )

    return sum(
        np.kron(block, [[entry(*row, *column, size) for column in pairs] for row in pairs])
        for size, block in blocks.items()
        if size in sizes
    )


def informative(matrix, blocks):
    values = np.linalg.eigvals(matrix)
    own = [np.outer([0, 1, 1 - k], np.linalg.eigvals(block)) for k, block in blocks.items()]
    return values[abs(values[:, None] - np.ravel(own)).min(1) > 0.05]


def weighted(edges, seed):
    weights = np.random.default_rng(seed).choice([0, 0.5, 1, 1, 3], len(edges) + 1)
    return hj.Hypergraph.from_edges([*edges, [0, 1]], weights, nodes=range(13))


@given(edge_lists, st.integers(0, 9))
def test_j_is_as_defined_and_every_product_is_with_its_matrix(edges, seed):
    h = weighted(edges, seed)
    full, reduced = (bp_operator(h, BLOCKS, reduced) for reduced in (False, True))
    np.testing.assert_allclose(full.to_scipy().toarray(), by_definition(h, BLOCKS), atol=1e-5)
    for op in full, reduced, full.T, reduced.T, bethe_hessian(h, {2: 0.3, 3: -0.2, 4: 2, 5: 0.1}):
        v = np.random.default_rng(seed).normal(size=op.shape[0])
        np.testing.assert_allclose(op @ v, op.to_scipy() @ v, atol=10 * promised())
    assert (full.T.to_scipy() != full.to_scipy().T).nnz == 0


@pytest.mark.parametrize("blocks", [ONES, BLOCKS], ids=["B", "J"])
def test_the_reduced_form_has_the_same_informative_spectrum(blocks, x64):
    h = weighted([*random_edges(12, 25, sizes=(1, 4)), [0, 1, 2, 3, 4]], seed=1)
    reduced = operator(h, reduced=True) if blocks is ONES else bp_operator(h, blocks, reduced=True)
    expected = informative(by_definition(h, blocks), blocks)
    assert len(expected) > 20
    assert_same_values(informative(reduced.to_scipy().toarray(), blocks), expected, 1e-6)


def test_the_reduced_form_is_the_published_one_and_b_is_the_sum_over_sizes():
    edges = random_edges(6, 40, sizes=(2, 3))  # every node has edges of both sizes
    h, scalars = hj.Hypergraph.from_edges(edges), {2: [[0.5]], 3: [[-2.0]]}
    expected = baselines.assembled_reduced_jacobian(edges, 6, scalars).toarray()
    np.testing.assert_allclose(bp_operator(h, scalars).to_scipy().toarray(), expected)
    parts = [operator(h, False, size=k).to_scipy().toarray() for k in (2, 3)]
    np.testing.assert_array_equal(parts[1], by_definition(h, {3: [[1]]}))
    np.testing.assert_array_equal(sum(parts), operator(h, False).to_scipy().toarray())


def test_many_groups_complex_columns_and_copies_of_edges():
    edges = random_edges(8, 12)
    blocks = {k: np.random.default_rng(k).normal(size=(5, 5)) for k in (2, 3, 4)}
    op = bp_operator(hj.Hypergraph.from_edges(edges + edges[:4]), blocks, reduced=True)
    merged = hj.Hypergraph.from_edges(edges, [2] * 4 + [1] * 8)
    v = np.random.default_rng(0).normal(size=(op.shape[0], 3, 2)) @ [1, 1j]
    np.testing.assert_allclose(op @ v, bp_operator(merged, blocks, True).to_scipy() @ v, atol=1e-4)
    assert (op.embed(v).shape, op.embed(v[:, 0]).shape) == ((8, 3, 5), (8, 5))
    np.testing.assert_allclose(op.embed(v)[:, 0], op.embed(v[:, 0]), atol=1e-4)


@pytest.mark.parametrize("reduced", [False, True])
def test_an_eigenvectors_embedding_is_a_null_vector_of_the_bethe_hessian(reduced):
    h, numbers = weighted_example(), {2: 0.5, 3: -1.0}
    op = bp_operator(h, numbers, reduced)
    result = eigs(op, 1)
    value, embedding = result.values[0].real, np.asarray(op.embed(result.vectors)).real[:, 0]
    assert abs(value) == pytest.approx(abs(np.linalg.eigvals(op.to_scipy().toarray())).max(), 1e-4)
    hessian = bethe_hessian(h, {k: c / value for k, c in numbers.items()})
    assert abs(hessian @ embedding).max() < 10 * promised() * abs(embedding).max()


def test_the_bethe_hessian_is_as_defined_with_the_hypergraph_traced():
    h, t = weighted([*random_edges(12, 20, sizes=(1, 3))], seed=0), {2: 0.4, 3: -0.3}

    def exact(t):
        matrix = np.eye(13)
        for k, value in t.items():
            adjacency = hj.projection.clique(h.with_sizes(k, k)).to_scipy().toarray()
            top = value**2 * np.diag(adjacency.sum(1)) - value * adjacency
            matrix += top / ((1 - value) * (1 + (k - 1) * value))
        return matrix

    np.testing.assert_allclose(bethe_hessian(h, t).to_scipy().toarray(), exact(t), atol=1e-5)
    lowest = jax.grad(lambda t, h: eigsh(bethe_hessian(h, t), 1, "smallest").values[0])
    expected = central_difference(lambda t: np.linalg.eigvalsh(exact(t))[0], t, {2: 1, 3: -2})
    gradient = jax.jit(lowest)(t, h)
    assert gradient[2] - 2 * gradient[3] == pytest.approx(expected, abs=50 * promised())


@pytest.mark.slow
def test_an_eigenvalue_of_j_has_gradients_in_the_blocks_and_the_weights():
    h = weighted_example()
    start = {k: abs(BLOCKS[k]) for k in (2, 3)}, np.asarray(h.edge_weights, float)

    def top(blocks, weights):
        return eigs(bp_operator(h.with_weights(weights), blocks), 1).values[0].real

    def exact(point):
        return np.linalg.eigvals(by_definition(h, *point)).real.max()

    rng = np.random.default_rng(0)
    direction = jax.tree.map(lambda a: rng.normal(size=a.shape), start)
    gradient = jax.grad(top, (0, 1))(*start)
    slope = sum(map(np.vdot, jax.tree.leaves(gradient), jax.tree.leaves(direction)))
    assert slope == pytest.approx(central_difference(exact, start, direction), rel=10 * promised())


def test_outliers_of_a_sample_are_as_predicted_and_as_arpack_finds():
    model = hj.blockmodel.planted({2: 5, 3: 5}, {2: 0.8, 3: 0.55}, num_groups=3)
    h, _ = model.sample(12_000, seed=0)  # large enough for chance to stay well within 5%
    for name, op in ("plain", operator(h)), ("bp", bp_operator(h, model.blocks())):
        informative, decoys, radius = model.spectrum(name)
        expected = np.sort([value for value in (*informative, *decoys) if value > radius])[::-1]
        assert op.reduced
        assert op.bulk_radius == pytest.approx(float(radius), rel=0.02)
        result = eigs(op, len(expected) + 2, bulk=1.1 * radius)
        found = np.asarray(result.values)[result.converged]
        np.testing.assert_allclose(found, expected, rtol=0.05)
        if name == "plain":  # ARPACK can miss the copies that J has
            assert_same_values(found, arpack.eigs(op.to_scipy(), 3)[0], 20 * promised())
        else:
            np.testing.assert_allclose(found[0::2], found[1::2], rtol=10 * promised())


@pytest.mark.parametrize("length", [3, 7])
def test_eigenvalues_that_a_power_would_confuse(length, monkeypatch):
    """With each edge of K4 made a path, B's largest are the roots of 2 of that degree."""
    monkeypatch.setattr(_eigs, "_LONG", 0)
    ends = [(i, j) for i in range(4) for j in range(i)]
    paths = [[i, *((i, j, k) for k in range(length - 1)), j] for i, j in ends]
    h = hj.Hypergraph.from_edges([path[k : k + 2] for path in paths for k in range(length)])
    roots = 2 ** (1 / length) * np.exp(2j * np.pi * np.arange(length) / length)
    assert abs(eigs(operator(h), 7).values[:length, None] - roots).min(0).max() < 10 * promised()


def test_the_default_form_is_the_smaller_unless_that_adds_an_outlier():
    dense = random_edges(40, 300, sizes=(2, 3))
    assert operator(hj.Hypergraph.from_edges(dense)).reduced
    assert not operator(hj.Hypergraph.from_edges([*dense, range(30)])).reduced
    assert not operator(hj.Hypergraph.from_edges(random_edges(40, 20))).reduced


def test_neither_an_absent_edge_nor_a_strong_rare_size_adds_an_outlier():
    complete = [[i, j] for i in range(12) for j in range(i)]
    h = hj.Hypergraph.from_edges([*complete, range(12)], [1] * 66 + [0])
    for reduced in False, True:
        assert abs(np.linalg.eigvals(operator(h, reduced).to_scipy().toarray())).max() < 10.001
    h = hj.Hypergraph.from_edges([*complete, range(4)])
    assert bp_operator(h, {2: 1, 4: 1}).reduced
    assert not bp_operator(h, {2: 0.05, 4: 0.9}).reduced


def test_new_numbers_and_similar_hypergraphs_compile_nothing(compilations):
    def solve(seed):
        h = hj.Hypergraph.from_edges(random_edges(22, 45 + seed, seed), nodes=range(22 + seed))
        op = bp_operator(h, {k: 1 + seed / k for k in (2, 3, 4)}, reduced=True)
        return op.embed(eigs(op, 1, seed=seed).vectors)

    solve(0)
    del compilations[:]
    assert [len(solve(seed)) for seed in (1, 2)] == [23, 24]
    assert not compilations


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda h: bp_operator(h, {2: 1}), ValueError, "no value for size 3"),
        (lambda h: bp_operator(h, {2: [1, 2], 3: [1, 2]}), ValueError, "square matrix"),
        (lambda h: bp_operator(h, {2: 1, 3: np.nan}), ValueError, "finite.*size 3"),
        (lambda h: bp_operator(h, np.eye(2)), TypeError, "map each size"),
        (lambda h: operator(h, size=4), ValueError, r"one of \[2, 3\]"),
        (lambda h: operator(h) @ np.ones(3), ValueError, "expected a vector of length"),
        (lambda h: operator(hj.Hypergraph.from_edges([[0]])), ValueError, "every edge has size 1"),
        (lambda h: operator([[0, 1]]), TypeError, "expected a Hypergraph"),
        (lambda h: jax.jit(operator)(h), TypeError, "build the operator outside"),
        (lambda h: eigsh(operator(h)), ValueError, "not symmetric"),
        (lambda h: bethe_hessian(h, -0.5), ValueError, "size 3.*poles"),
        (lambda h: bethe_hessian(h, {2: 0.1}), ValueError, "no value for size 3"),
    ],
)
def test_bad_arguments_get_the_cause(call, error, message):
    with pytest.raises(error, match=message):
        call(weighted_example())
