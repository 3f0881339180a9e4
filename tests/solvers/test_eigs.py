"""Most matrices here have one shape, so that they share a compiled program."""

from unittest import mock

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import scipy.linalg
import scipy.sparse as sp
import scipy.sparse.linalg as arpack
from hypothesis import given
from hypothesis import strategies as st
from jax.experimental.sparse import BCOO

import hyperjax as hj
from hyperjax.solvers import eigs, eigsh
from hyperjax.solvers._eigen import _eigs
from hyperjax.solvers._eigen._schur import qr_iteration
from tests.helpers import assert_same_values, path, promised

N, K = 72, 4
RNG = np.random.default_rng(0)
TURN = np.array([[2, 1], [-1, 2]])
PATH = np.eye(N, k=1) + np.eye(N, k=-1)


@pytest.fixture(autouse=True)
def same_draws():
    """Whichever tests ran before."""
    RNG.bit_generator.state = np.random.default_rng(1).bit_generator.state


@pytest.fixture(params=["whole", "krylov"])
def method(request, monkeypatch):
    """A plain call solves these small matrices whole. Under jit only the Krylov method runs."""
    if request.param == "krylov":
        monkeypatch.setattr(_eigs, "_HURRIED", np.inf)
    return request.param


def with_spectrum(*blocks, symmetric=False):
    """These blocks or values, and others between −1 and 1, in a random basis."""
    top = scipy.linalg.block_diag(*blocks)
    middle = scipy.linalg.block_diag(top, np.diag(RNG.uniform(-1, 1, N - len(top))))
    basis = np.eye(N) + RNG.normal(size=(N, N)) / (3 * N**0.5)
    basis = np.linalg.qr(basis)[0] if symmetric else basis
    return basis @ middle @ np.linalg.inv(basis)


SYMMETRIC = {
    "three copies": with_spectrum(3, 2, 2, 2, -2.5, -2.5, -2.5, symmetric=True),
    "ring": np.roll(np.eye(N), 1, 0) + np.roll(np.eye(N), -1, 0),
    "laplacian": np.diag(PATH.sum(1)) - PATH,
    "diagonal": np.diag(np.arange(N) // 3),
    "complete": 1 - np.eye(N),
    "identity": np.eye(N),
    "zero": np.zeros((N, N)),
}
GENERAL = {
    "gaussian": RNG.normal(size=(N, N)),
    "copies": with_spectrum(3, 2, 2, 2, 1.5),
    "more copies than slots": with_spectrum(*[2] * 7),
    "a pair, twice": with_spectrum(TURN, TURN, 1.5),
    "a pair across the last slot": with_spectrum(5, 4, -3, TURN),
    "equal blocks": np.kron(np.eye(4), RNG.random((18, 18))),
    "rank 2": RNG.normal(size=(N, 2)) @ RNG.normal(size=(2, N)),
    "huge": 1e25 * with_spectrum(3, 2, 2, 1.5),
    "tiny": 1e-20 * with_spectrum(3, 2, 2, 1.5),
    **SYMMETRIC,
}


def assert_eigenpairs(matrix, result):
    values, vectors = np.asarray(result.values), np.asarray(result.vectors)
    assert result.converged.all()
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=0), 1, atol=1e-5)
    residuals = np.linalg.norm(matrix @ vectors - vectors * values, axis=0)
    limit = promised() * np.linalg.norm(matrix, 2)
    assert residuals.max() <= limit
    np.testing.assert_allclose(result.residuals, residuals, atol=limit / 50)
    assert np.linalg.svd(vectors)[1][-1] > 0.05  # copies have independent vectors


@pytest.mark.parametrize("name", GENERAL)
def test_eigs_finds_the_largest_moduli_with_their_copies(name, method):
    matrix = GENERAL[name]
    result, exact = eigs(matrix, K), np.linalg.eigvals(matrix)
    assert_eigenpairs(matrix, result)
    limit = promised() * abs(exact).max()
    np.testing.assert_allclose(abs(result.values), -np.sort(-abs(exact))[:K], atol=limit)


@pytest.mark.parametrize("which", ["largest", "smallest"])
@pytest.mark.parametrize("name", SYMMETRIC)
def test_eigsh_finds_either_end_with_its_copies(name, which):
    matrix = SYMMETRIC[name]
    result, exact = eigsh(matrix, K, which), np.linalg.eigvalsh(matrix)
    assert_eigenpairs(matrix, result)
    wanted = exact[:K] if which == "smallest" else exact[::-1][:K]
    np.testing.assert_allclose(result.values, wanted, atol=promised() * abs(exact).max())
    np.testing.assert_allclose(result.vectors.T @ result.vectors, np.eye(K), atol=promised())


@pytest.mark.parametrize("hurried", [np.inf, 0], ids=["krylov", "whole"])
@given(st.lists(st.sampled_from([-4, 2, 3]), min_size=K, max_size=7), st.integers(0, 99))
def test_any_repeats_from_any_seed(hurried, values, seed):
    with mock.patch.object(_eigs, "_HURRIED", hurried):
        result = eigs(with_spectrum(*values), K, seed=seed)
    expected = sorted(values, key=abs, reverse=True)[:K]
    np.testing.assert_allclose(result.values, expected, atol=10 * promised())
    assert not np.iscomplex(result.values).any()
    assert not np.iscomplex(result.vectors).any()


def test_ties_and_signs_are_settled(method):
    values = eigs(with_spectrum(-3, 3, TURN), K).values
    np.testing.assert_allclose(values, [3, -3, 2 + 1j, 2 - 1j], atol=1e-3)
    assert (eigs(RNG.random((N, N)), K, throw=False).vectors[:, 0].real > 0).all()


def test_a_sparse_matrix_gives_what_arpack_does(method):
    diffusion = sp.diags_array([1.2, -2.0, 0.8], offsets=[-1, 0, 1], shape=(15, 15))
    matrix = sp.kronsum(diffusion, 0.7 * diffusion.T)
    assert_same_values(eigs(matrix, K).values, arpack.eigs(matrix, K)[0], 20 * promised())


def test_a_function_and_a_jax_sparse_matrix():
    matrix, expected = jnp.asarray(SYMMETRIC["three copies"]), [3, 2]
    for result in eigsh(lambda v: matrix @ v, 2, size=N), eigsh(BCOO.fromdense(matrix), 2):
        np.testing.assert_allclose(result.values, expected, atol=promised())


@pytest.mark.parametrize("matrix", [[[7]], [[0, 1, 0], [0, 0, 1], [1, 0, 0]]])
def test_every_eigenvalue_of_a_matrix_smaller_than_the_basis(matrix, method):
    result = eigs(matrix, len(matrix))
    assert_eigenpairs(np.array(matrix), result)
    assert_same_values(result.values, np.linalg.eigvals(matrix), promised())


def test_with_a_bulk_only_real_outliers_need_converge(method):
    rim = [[[np.cos(a), np.sin(a)], [-np.sin(a), np.cos(a)]] for a in RNG.uniform(0, 3, 33)]
    matrix = with_spectrum(-2, 1.2, 1.2, *rim)
    result = eigs(matrix, K, bulk=1.05)
    np.testing.assert_allclose(result.values[:3], [-2, 1.2, 1.2], atol=10 * promised())
    assert (result.status, result.converged.tolist()) == (0, [True, True, True, False])
    assert result.steps < eigs(matrix, K, max_iter=3000, throw=False).steps
    assert repr(result).count("not converged") == 1

    lowest = eigsh(with_spectrum(-2, -2, symmetric=True), K, "smallest", bulk=-1.1)
    np.testing.assert_allclose(lowest.values[:2], -2, atol=promised())


def far_from_normal(name, n, rng=RNG):
    """A matrix on which a small residual proves little, and its eigenvalues."""
    rotation, scales = np.linalg.qr(rng.normal(size=(n, n)))[0], 10 ** rng.uniform(0, 6, n)
    if name == "scaled":
        matrix = rng.normal(size=(n, n))
        return scales[:, None] * matrix / scales, np.linalg.eigvals(matrix)
    if name == "drift":
        angles = np.pi * np.arange(1, n + 1) / (n + 1)
        return 0.7 * np.eye(n, k=1) + 0.3 * np.eye(n, k=-1), 2 * 0.21**0.5 * np.cos(angles)
    if name in ("acyclic", "triangular"):
        values, order = rng.random(n) * (name == "triangular"), rng.permutation(n)
        return (np.triu(rng.random((n, n)) < 0.1, 1) + np.diag(values))[order][:, order], values
    values = np.r_[2, 2, 1.5, 1.4, rng.uniform(-1, 1, n - 4)] * (name == "defective")
    links = np.arange(n - 1) < (1 if name == "defective" else n)
    return rotation @ (np.diag(values) + np.diag(links, 1)) @ rotation.T, values


def assert_largest(found, exact):
    np.testing.assert_allclose(abs(found), -np.sort(-abs(exact))[: len(found)], rtol=1e-3)
    assert (abs(found[:, None] - exact).min(1) <= 1e-3 * abs(found)).all()


@pytest.mark.parametrize("n", [N, pytest.param(400, marks=pytest.mark.slow)])
@pytest.mark.parametrize("name", ["scaled", "drift", "acyclic", "triangular", "defective"])
def test_a_plain_call_is_right_far_from_normal(name, n):
    matrix, exact = far_from_normal(name, n)
    result = eigs(matrix, K)
    values, vectors = np.asarray(result.values), np.asarray(result.vectors)
    assert_largest(values, exact)
    assert abs(matrix @ vectors - vectors * values).max() <= promised() * abs(matrix).max()


@pytest.mark.parametrize(
    "name", ["scaled", "drift", "acyclic", "triangular", "defective", "nilpotent"]
)
def test_what_is_marked_converged_is_right(name, method):
    for _ in range(3):
        matrix, exact = far_from_normal(name, N)
        result = eigs(matrix, K, max_iter=5000, throw=False)
        trusted = np.asarray(result.values)[result.converged]
        assert (abs(trusted[:, None] - exact).min(1) <= 1e-3 * abs(trusted)).all()
        if result.status == hj.Status.CONVERGED:
            assert_largest(trusted, exact)


def test_eigenvalues_that_rounding_moves_are_refused():
    with pytest.raises(hj.ConvergenceError, match="far from normal"):
        eigs(far_from_normal("nilpotent", N)[0], K)


def test_equal_moduli_come_rightmost_first():
    values = eigs(np.roll(np.eye(N), 1, 0), 3).values
    np.testing.assert_allclose(values, np.exp(2j * np.pi / N * np.array([0, 1, -1])), atol=1e-6)


@pytest.mark.parametrize("edges", [path(30), [[k // 2, k, k + 9000] for k in range(1, 5000)]])
def test_a_forest_has_only_the_eigenvalue_0(edges):
    operator = hj.nonbacktracking.operator(hj.Hypergraph.from_edges(edges))
    result = eigs(operator, K)
    assert not np.any(result.values)
    assert abs(operator.to_scipy() @ np.asarray(result.vectors)).max() < 1e-6


@pytest.mark.slow
def test_the_largest_are_found_at_the_crowded_rim_of_a_bulk():
    model = hj.blockmodel.planted({2: 4, 3: 2}, {2: 0.8, 3: 0.6})
    for seed in range(10):
        operator = hj.nonbacktracking.operator(model.sample(150, seed)[0])
        exact = np.linalg.eigvals(operator.to_scipy().toarray())
        assert_largest(np.asarray(eigs(operator, K).values), exact)


@pytest.mark.slow
def test_a_large_sparse_matrix_is_balanced():
    matrix = sp.random_array((3000, 3000), density=0.004, rng=RNG)
    scales = 10 ** RNG.uniform(0, 8, 3000)
    scaled = sp.diags_array(scales) @ matrix @ sp.diags_array(1 / scales)
    assert_largest(np.asarray(eigs(scaled, 1).values), arpack.eigs(matrix, 1)[0])


def test_failures_name_their_cause():
    with pytest.raises(hj.ConvergenceError, match=r"no convergence in \d+ products.*bulk"):
        eigs(GENERAL["gaussian"], K, max_iter=25)
    assert not eigs(GENERAL["gaussian"], K, max_iter=25, throw=False).converged.any()
    with pytest.raises(hj.ConvergenceError, match="not symmetric: use eigs"):
        eigsh(GENERAL["copies"], K)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: eigs(np.ones((2, 3))), ValueError, "square"),
        (lambda: eigs(np.eye(3)), ValueError, "k must be .* from 1 to 3"),
        (lambda: eigs(np.eye(3) * 1j, 1), TypeError, "must be real"),
        (lambda: eigs([[np.nan]], 1), ValueError, "NaN"),
        (lambda: eigs(lambda v: v, 1), ValueError, "needs `size`"),
        (lambda: eigs(lambda v: v[1:], 1, size=3), ValueError, "of that length"),
        (lambda: eigs(arpack.aslinearoperator(np.eye(3)), 1), TypeError, "written in JAX"),
        (lambda: eigs("matrix"), TypeError, "expected a matrix"),
        (lambda: eigs(PATH, 4, basis=5), ValueError, "basis"),
        (lambda: eigs(PATH, bulk=-1), ValueError, "bulk"),
        (lambda: eigs(PATH, seed=0.5), TypeError, "seed"),
        (lambda: eigsh(PATH, which="LM"), ValueError, "'largest' or 'smallest'"),
    ],
)
def test_bad_arguments_get_the_cause(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_new_numbers_compile_nothing(compilations, method):
    first = eigs(GENERAL["copies"], K, seed=3)
    key = jax.random.key(3)
    np.testing.assert_array_equal(eigs(GENERAL["copies"], K, seed=key).vectors, first.vectors)
    del compilations[:]
    eigs(GENERAL["gaussian"], K, tol=1e-3, max_iter=9999, bulk=2, seed=5)
    assert not compilations


@pytest.mark.parametrize(
    "matrix", [RNG.normal(size=(9, 9)), np.roll(np.eye(9), 1, 0), np.eye(9, k=-1), np.ones((9, 9))]
)
def test_the_schur_form_for_accelerators(matrix):
    triangle, vectors = jax.device_get(jax.jit(qr_iteration)(matrix + 0j))
    np.testing.assert_allclose(vectors @ triangle @ vectors.conj().T, matrix, atol=promised())
    np.testing.assert_allclose(vectors @ vectors.conj().T, np.eye(9), atol=promised())
