import numpy as np
import pytest
from scipy.stats import kendalltau

import hyperjax as hj
from benchmarks import coverage, datasets
from benchmarks.fitting import noisy_comparisons, rivals
from examples import fitting as example
from hyperjax import fitting
from hyperjax.centrality import Exponents, node_edge, node_layer
from tests.helpers import distance, powers, published

H = example.teams()
M = datasets.random_multiplex(40, 4, 150, 0.4, False)
HIDDEN = 2, 0.4, 1.5, 0.6  # f·psi = 1.2 and g·phi = 0.6
real_data = pytest.mark.skipif(datasets.FOLDER is None, reason="HYPERJAX_DATA is not set")


@pytest.mark.slow
def test_exponents_are_recovered_from_the_published_iteration_s_scores():
    scores = published(H, powers(*HIDDEN))[0]
    for start in None, "max", Exponents(0.2, 0.3, 0.5, 1):
        fitted = fitting.fit_exponents(H, fitting.score_loss(H, 7 * scores), start=start)
        np.testing.assert_allclose(fitted.estimates, [1.2, 0.6, 0.4], atol=1e-3)
    assert distance(fitted.result.nodes, scores) < 1e-3
    assert distance(node_edge(H, fitted.params).nodes, scores) < 1e-3
    assert "f·psi = 1.2, g·phi = 0.6, g = 0.4" in repr(fitted)
    assert fitted.to_frame().columns.tolist() == ["estimate"]
    with pytest.raises(ValueError, match="a loss that is a likelihood"):
        _ = fitted.standard_errors


@pytest.mark.slow
def test_the_standard_errors_of_comparisons_are_the_real_spread():
    truth, tables = published(H, powers(*HIDDEN))[0], [example.exponents().to_frame()]
    for seed in range(12):
        pairs = noisy_comparisons(H, truth, 3000, np.random.default_rng(seed))
        tables.append(fitting.fit_exponents(H, fitting.comparison_loss(H, pairs)).to_frame())
    estimates, errors = np.moveaxis(tables, 2, 0)
    assert 0.5 < np.sqrt(np.mean(((estimates - [1.2, 0.6]) / errors) ** 2)) < 1.7


@pytest.mark.slow
def test_a_perfect_ranking_ends_finite_even_on_the_bound():
    names = node_edge(H, "linear").top(30).index
    fitted = fitting.fit_exponents(H, names)
    assert fitted.result.top(10).index.tolist() == names[:10].tolist()
    assert (abs(fitted.estimates - 1) < 4 * fitted.standard_errors).all()
    assert fitted.standard_errors.max() < 0.2
    assert "chance" not in repr(fitted)


@pytest.mark.slow
def test_a_ranking_that_is_upside_down_is_refused_and_noise_is_named():
    names = node_edge(H, "linear").top(30).index
    with pytest.raises(ValueError, match="lists the best first"):
        fitting.fit_exponents(H, names[::-1])
    assert "no better than chance" in repr(fitting.fit_exponents(H, names[::-1], throw=False))
    shuffled = np.random.default_rng(0).permutation(names)
    assert "no better than chance" in repr(fitting.fit_exponents(H, shuffled))


@pytest.mark.slow
def test_a_start_near_the_bound_is_not_trapped_on_disconnected_data():
    rng = np.random.default_rng(0)
    edges = [rng.choice(50, rng.integers(2, 9), False) for _ in range(80)]
    edges += [50 + rng.choice(12, rng.integers(2, 4), False) for _ in range(14)]
    h = hj.Hypergraph.from_edges(edges, nodes=range(66))
    ranking = node_edge(h, f=0.2, phi=2).top(66).index
    fitted = fitting.fit_exponents(h, ranking, start="max")  # alone it ends at 0.14 and 7.1
    np.testing.assert_allclose(fitted.estimates, [0.2, 2], rtol=0.1)


@pytest.mark.slow
def test_p_and_q_and_layer_weights_are_recovered_from_rankings():
    for fitted, truth in zip(example.multiplex(), ([3, 1.5], [0.5, 1, 1.5]), strict=True):
        assert (abs(fitted.estimates - truth) < 3 * fitted.standard_errors).all()
        assert (fitted.standard_errors < 0.25).all()


@pytest.mark.slow
def test_layer_weights_are_recovered_and_an_absent_layer_stays_absent():
    hidden = np.array([1.5, 0.5, 0, 1])
    loss = fitting.score_loss(M, node_layer(M.with_weights(layers=hidden)))
    fitted = fitting.fit_layer_weights(M.with_weights(layers={2: 0}), loss)
    np.testing.assert_allclose(fitted.params, hidden, atol=1e-3)


@pytest.mark.slow
def test_blocks_are_recovered_with_labels_and_without():
    for fitted in example.blocks(1500):
        errors = fitted.standard_errors[["λ_2", "λ_3"]]
        assert (abs(fitted.estimates[errors.index] - [-0.44, 0.32]) < 3 * errors).all()
        assert fitted.losses[0] - fitted.loss < 10  # the start, and so the prior's centre, is sound
        assert 0.015 < errors.min() <= errors.max() < 0.03
        assert np.trace(fitted.params.blocks()[3]) == pytest.approx(fitted.estimates["λ_3"], 1e-4)


@pytest.mark.slow
def test_blocks_fitted_to_predict_labels_have_the_right_signs():
    model = hj.blockmodel.planted({2: 4, 3: 4}, {2: 0.25, 3: 0.55})
    h, labels = model.sample(600)
    blank = hj.blockmodel.pairwise({2: np.zeros((2, 2)), 3: np.zeros((2, 2))}, {2: 4, 3: 4})
    fitted = fitting.fit_blocks(h, dict(enumerate(labels[:400])), start=blank, by="prediction")
    assert (abs(fitted.estimates[:2] - [-0.5, 0.4]) < 3 * fitted.standard_errors[:2]).all()
    assert (fitted.result.labels[:400] == labels[:400]).all()
    with pytest.raises(ValueError, match="sees no groups"):
        fitting.fit_blocks(h, start=blank)


@pytest.mark.slow
@real_data
def test_the_high_school_s_exponents_are_recovered_and_beat_the_presets():
    h = datasets.load("contact-high-school-classes")
    truth = published(h, powers(*HIDDEN))[0]
    loss = fitting.score_loss(h, truth)
    for start in None, "linear", "max":
        fitted = fitting.fit_exponents(h, loss, start=start)
        np.testing.assert_allclose(fitted.estimates, [1.2, 0.6, 0.4], atol=1e-3)

    pairs = noisy_comparisons(h, truth, 500, np.random.default_rng(0))
    fitted = fitting.fit_exponents(h, loss := fitting.comparison_loss(h, pairs))
    found = fitted.result.nodes
    assert 0 < fitted.loss - loss(found, fitted.sharpness) < 1  # the rest is the prior
    assert kendalltau(found, truth)[0] > max(kendalltau(x, truth)[0] for x in rivals(h).values())


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: fitting.fit_exponents(M, [0, 1]), TypeError, "expected a Hypergraph"),
        (lambda: fitting.fit_pq(H, [0, 1]), TypeError, "expected a Multiplex"),
        (
            lambda: fitting.fit_exponents(H, fitting.ranking_loss(H, [0, 1], "edges")),
            ValueError,
            "data on the nodes",
        ),
        (lambda: fitting.fit_blocks(H, {0: 1, 1: 2}), ValueError, "from 0 with no gaps"),
        (lambda: fitting.fit_blocks(H, by="labels"), ValueError, "by must be"),
        (lambda: fitting.fit_blocks(H, by="prediction"), ValueError, "needs known labels"),
    ],
)
def test_what_cannot_be_fitted_is_refused(call, error, message):
    with pytest.raises(error, match=message):
        call()


@pytest.mark.slow
def test_a_fit_to_a_few_hidden_labels_stays_near_the_truth():
    for seed in range(4):
        fitted, truth = coverage.CASES["prediction"](seed)
        assert (abs(fitted.estimates - truth) < 1.96 * fitted.standard_errors).all()
        assert (abs(fitted.estimates - truth) < 0.3).all()


@pytest.mark.slow
def test_intervals_from_few_comparisons_hold_the_truth():
    samples = [coverage.covered(coverage.CASES["exponents"], seed) for seed in range(10)]
    assert np.mean([[*sample.values()] for sample in samples]) >= 0.9


@pytest.mark.slow
def test_a_second_fit_does_not_compile_its_loss_again(compilations):
    truth = published(H, powers(*HIDDEN))[0]
    for seed in range(2):
        del compilations[:]
        pairs = noisy_comparisons(H, truth, 3000, np.random.default_rng(seed))
        fitting.fit_exponents(H, fitting.comparison_loss(H, pairs))
    assert {each["fun_name"] for each in compilations} <= {"jit(report)"}
