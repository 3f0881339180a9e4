import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hyperjax import blockmodel as bm
from hyperjax.networks import BySize
from tests.blockmodel import cases
from tests.blockmodel.cases import close
from tests.helpers import central_difference

FIVES = {2: 5, 3: 5}
RATES = np.array([5, 10])


@pytest.mark.parametrize(
    ("p2", "p3", "snr"),
    [
        (0.65, 0.40, 0.85),
        (0.68, 0.44, 1.29),
        (0.32, 0.44, 1.29),
        (0.25, 0.25, 1.25),
        (0.28, 0.49, 1.99),
        (0.72, 0.49, 1.99),
    ],
)
def test_known_values(p2, p3, snr):
    assert float(bm.planted(FIVES, {2: p2, 3: p3}).snr()) == pytest.approx(snr, abs=0.005)


@given(
    st.dictionaries(st.integers(2, 40), st.tuples(st.integers(1, 9), st.floats(0, 1)), min_size=1),
    st.integers(2, 4),
)
def test_a_planted_model_has_its_closed_forms(given, groups):
    k = np.array(sorted(given))
    c, p = np.array([given[size] for size in k]).T
    degrees = dict(zip(k, c, strict=True))
    model = bm.planted(degrees, dict(zip(k, p, strict=True)), groups)
    u, rates = groups ** (1.0 - k), (k - 1) * c
    lambdas = (p - u) / (1 - u)
    snr, beta, d = rates @ lambdas**2, rates @ lambdas, rates.sum()
    close(model.blocks().stacked, lambdas[:, None, None] * (np.eye(groups) - 1 / groups))
    close([model.snr(), model.plain_snr()], [snr, beta**2 / d])
    close(np.hstack(model.spectrum("plain")), [beta] * (groups - 1) + [d, d**0.5], slack=10)
    expected = [snr] * (groups - 1) ** 2 + [beta] * (groups - 1) + [snr**0.5]
    close(np.hstack(model.spectrum("bp")), expected, slack=10)
    centre, radii = (np.asarray(each.stacked) for each in bm.ellipsoid(degrees, groups))
    close((((p - centre) / radii) ** 2).sum(), snr)
    centre, normal = (np.asarray(each.stacked) for each in bm.planes(degrees, groups))
    close((normal @ (p - centre)) ** 2, beta**2 / d)


def test_the_ellipsoid_of_two_groups():
    k, c = np.array([2, 3, 7]), np.array([5, 2, 0.5])
    f = (1 - 2.0 ** (2 - k)) / (1 - 2.0 ** (1 - k))
    centre, radii = bm.ellipsoid(dict(zip(k, c, strict=True)))
    close(centre.stacked, (1 - f) / (2 - f))
    close(radii.stacked, 1 / ((2 - f) * np.sqrt((k - 1) * c)))
    assert float(bm.ellipsoid({2: 0}).radii[2]) == np.inf


def test_a_graph_has_the_classical_threshold():
    a, b = 9, 2
    model = bm.planted({2: (a + b) / 2}, {2: a / (a + b)})
    close([bm.graph_snr(a, b), model.snr(), model.plain_snr()], [49 / 22] * 3)
    close([bm.graph_snr(0, 0), bm.planted({2: 0}, {2: 1}).plain_snr()], [0, 0])


def test_distinct_eigenvalues_come_largest_first_and_theta_scales_them():
    theta = np.array([1, 1, 4, 0])
    model, spread = cases.model("pairwise", theta), 4 * 18 / 36
    blocks = [cases.blocks("pairwise", k) for k in (2, 4)]

    def leading(matrices, count):
        values = np.linalg.eigvals(spread * (4 * matrices[0] + 9 * matrices[1])).real
        return values[np.argsort(-abs(values))][:count]

    means, squares = leading(blocks, 2), leading([np.kron(c, c) for c in blocks], 4)
    close(np.hstack(model.spectrum("plain")), [*means, 26, 26**0.5])
    close(np.hstack(model.spectrum("bp")), [*squares, *means, squares[0] ** 0.5])
    close([model.snr(), model.plain_snr()], [squares[0], means[0] ** 2 / 26])


def planted_three(p):
    return bm.planted(FIVES, BySize(p, (2, 3)), 3)


def test_derivatives_hold_at_repeated_eigenvalues_at_the_ends_and_at_no_signal():
    def outputs(p):
        model = planted_three(p)
        informative, _, radius = model.spectrum("bp")
        return model.snr(), model.plain_snr(), informative[0], radius

    u = np.array([1 / 3, 1 / 9])
    points = np.array([[0.7, 0.2], [0, 1], [1, 0], u, [1.5, 0.5]])
    snr, plain, first, radius = map(np.asarray, jax.jit(jax.vmap(jax.jacrev(outputs)))(points))
    lambdas = (points[:-1] - u) / (1 - u)
    close(snr[:-1], 2 * RATES * lambdas / (1 - u))
    close(first[:-1], snr[:-1])
    close(plain[:-1], 2 * (lambdas @ RATES)[:, None] * RATES / (1 - u) / 15)
    assert np.isfinite(radius[:-1]).all()
    assert np.isnan([snr[-1], plain[-1]]).all()


def test_second_derivatives_hold_at_a_repeated_eigenvalue():
    curvature = jax.jit(jax.hessian(lambda p: planted_three(p).snr()))(np.array([0.7, 0.2]))
    close(curvature, np.diag(2 * RATES / np.array([2 / 3, 8 / 9]) ** 2))


def test_second_derivatives_of_the_spectrum_hold_at_equal_groups():
    def leading(p):
        model = bm.planted({2: 5, 3: 5}, {2: p, 3: 0.55}, num_groups=4)
        return model.spectrum("bp").informative[0]

    close(jax.jit(jax.hessian(leading))(0.5), 2 * 5 / 0.75**2)


@pytest.mark.parametrize("family", ["all_or_nothing", "pairwise", "mixture", "own"])
def test_gradients_in_a_model_match_finite_differences(family, x64):
    model, rng = cases.model(family, theta=[1, 2, 3]), np.random.default_rng(0)
    direction = jax.tree.map(lambda leaf: rng.normal(size=leaf.shape), model)
    gradient = jax.jit(jax.grad(bm.Blockmodel.snr))(model)
    slope = sum(map(np.vdot, jax.tree.leaves(gradient), jax.tree.leaves(direction)))
    on_host = jax.tree.map(np.asarray, model)
    expected = central_difference(lambda m: float(m.snr()), on_host, direction, step=1e-6)
    assert slope == pytest.approx(expected, rel=1e-6)


def test_second_derivatives_match_finite_differences(x64):
    def snr(t):
        return bm.table({2: cases.omega("table", 2) + t * np.eye(3)}, {2: 3}, cases.Q).snr()

    expected = (float(snr(0.501)) - 2 * float(snr(0.5)) + float(snr(0.499))) / 1e-6
    assert float(jax.jit(jax.hessian(snr))(0.5)) == pytest.approx(expected, rel=1e-4)


def test_plain_grad_still_refuses_bad_numbers():
    with pytest.raises(ValueError, match="from 0 to 1"):
        jax.grad(lambda p: planted_three(p).snr())(np.array([1.5, 0.5]))


def test_the_program_does_not_grow_with_the_sizes():
    def length(count):
        sizes = tuple(range(2, 2 + count))
        values = BySize(np.full(count, 0.5), sizes)
        return len(jax.make_jaxpr(lambda v: bm.planted(v, v).snr())(values).eqns)

    assert length(300) == length(3)


def test_plain_calls_compile_nothing(compilations):
    for family in "planted", "pairwise", "mixture", "table":
        model = cases.model(family)
        h, labels = model.sample(321)
        model.snr(), model.plain_snr(), model.blocks()[2], bm.estimate(h, labels).spectrum("bp")
    bm.ellipsoid(FIVES), bm.planes(FIVES), bm.graph_snr(3, 1)
    assert compilations == []


def test_many_groups():
    close(bm.planted({2: 4}, {2: 0.505}, 100).snr(), 1)
    close(bm.pairwise({2: np.zeros((100, 100))}, {2: 4}).snr(), 0)
    rng = np.random.default_rng(0)
    model = bm.pairwise(BySize(rng.normal(size=(2, 21, 21)) / 21, (2, 3)), FIVES)
    close(model.snr(), np.asarray(model.spectrum("bp").informative)[0])


def test_every_constructor_takes_traced_numbers():
    def values(t):
        rest = {2: 4 * t}, [t, 1], [1, t, 2]
        models = [
            bm.all_or_nothing({2: [t, 0.2]}, *rest),
            bm.pairwise({2: [[t, 0], [0, t]]}, *rest),
            bm.mixture({2: [t, 1]}, [[t, 1], [1, 0]], *rest),
        ]
        planes = bm.ellipsoid({2: t}).radii[2], bm.planes({2: t}).normal[2], bm.graph_snr(t, 1)
        return [*(model.blocks()[2][0, 1] for model in models), *planes]

    close(jax.jit(values)(0.5), values(0.5))
