import sys
from dataclasses import replace
from functools import partial

import jax
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text

import hyperjax as hj
from tests.plot.results import REPORT, centrality, eigenpairs, fit
from tests.plot.test_hypergraph import H, legend, nodes

ONE, OTHER = centrality(H, [0.1, 0.2, 0.4, 0.3], [0.3, 0.7]), centrality(H, [0.4, 0.1, 0.3, 0.2])


def marks(ax):
    return {each.get_label(): each.get_offsets().tolist() for each in ax.collections}


def test_a_ranking_has_its_leader_on_top(ax):
    hj.plot.ranking(ONE, 3, ax=ax)
    assert [bar.get_width() for bar in ax.patches] == [0.4, 0.3, 0.2]
    assert [label.get_text() for label in ax.get_yticklabels()] == ["c", "d", "b"]
    assert ax.yaxis_inverted()


def test_without_axes_each_call_makes_a_figure():
    first, second = hj.plot.ranking(ONE), hj.plot.ranking(ONE, of="edges")
    assert (len(first.patches), len(second.patches)) == (4, 2)
    plt.close(first.figure)
    plt.close(second.figure)


def test_a_comparison_sets_ranks_against_each_other(ax):
    hj.plot.comparison({"one": ONE, "other": OTHER}, k=1, ax=ax)
    assert sorted(ax.collections[0].get_offsets().tolist()) == [[1, 2], [2, 3], [3, 4], [4, 1]]
    assert {label.get_text(): label.xy for label in ax.texts} == {"c": (1, 2), "a": (4, 1)}
    assert ax.get_ylabel() == "rank by other"
    assert ax.get_title("right") == "Kendall's τ = 0.00 on 4 nodes"


def test_a_comparison_does_not_draw_scores_of_0_as_agreeing(ax):
    one, other = dict(enumerate([3, 2, 1, 0, 0, 0])), dict(enumerate([2, 3, 4, 1, 0, 0]))
    hj.plot.comparison({"one": one, "other": other}, k=6, ax=ax)
    compared, grey = (sorted(dots.get_offsets().tolist()) for dots in ax.collections[:2])
    assert (compared, grey) == ([[1, 3], [2, 2], [3, 1]], [[4, 4]])
    assert {label.get_text() for label in ax.texts} == set("0123")
    assert ax.get_title("right") == "Kendall's τ = -1.00 on 3 of 6 nodes"
    assert legend(ax) == ["1 with one score of 0"]


@pytest.mark.parametrize("batched", [False, True])
def test_a_sweep_follows_those_that_rise_highest(ax, batched):
    batch = jax.tree.map(lambda *leaves: np.stack(leaves), OTHER, centrality(H, ONE.nodes))
    given = (batch, np.array([2, 0.5])) if batched else ({2: OTHER, 0.5: ONE},)
    hj.plot.sweep(*given, k=2, ax=ax)
    assert legend(ax) == ["a", "c"]
    lines = [line.get_xydata().tolist() for line in ax.lines]
    assert lines == [[[0.5, 4], [2, 1]], [[0.5, 1], [2, 2]]]


def test_a_spectrum_tells_outliers_from_the_bulk_and_the_unconverged(ax):
    hj.plot.spectrum(eigenpairs([5, -3, 1 + 2j, 1, 2.5], [0, 0, 0, 0, 1]), 2, ax=ax)
    assert marks(ax) == {
        "real outlier": [[5, 0], [-3, 0]],
        "eigenvalue": [[1, 2], [1, 0]],
        "not converged": [[2.5, 0]],
    }
    assert ax.patches[0].radius == 2


def test_a_spectrum_marks_a_models_predictions(ax):
    model = hj.blockmodel.planted({2: 9}, {2: 0.9})  # d = 9, and β = 9 (2 · 0.9 − 1)
    hj.plot.spectrum([9.1, 7.0], model.spectrum("plain"), ax=ax)
    assert ax.patches[0].radius == pytest.approx(3)
    np.testing.assert_allclose(marks(ax)["predicted signal"], [[7.2, 0]], 1e-6)
    np.testing.assert_allclose(marks(ax)["predicted decoy"], [[9, 0]], 1e-6)


def test_a_real_spectrum_goes_in_order(ax):
    hj.plot.spectrum(eigenpairs([-2.0, 0.5], [0, 0]), 0, ax=ax)
    assert marks(ax) == {"eigenvalue": [[1, -2], [2, 0.5]]}
    assert list(ax.lines[0].get_ydata()) == [0, 0]


def test_an_embedding_matches_groups_to_rows(ax):
    frame = pd.DataFrame({"u": [0, 1, 2, 3], "v": [5, 6, 7, 8 + 0j]}, list("dcba"))
    groups = hj.clustering.Clustering.of(H, np.array([0, 0, 0, 1]), np.ones(1))
    points, _, colours = nodes(hj.plot.embedding(frame, groups, ax=ax))
    assert points.tolist() == [[0, 5], [1, 6], [2, 7], [3, 8]]
    assert colours[0] != colours[1] == colours[2] == colours[3]
    assert ax.get_ylabel() == "v"
    ax.clear()
    assert nodes(hj.plot.embedding([7, 9], ax=ax))[0].tolist() == [[0, 7], [1, 9]]


@pytest.mark.parametrize("num_groups", [2, 3])
def test_the_boundaries_are_where_the_models_snr_is_1(ax, num_groups):
    degrees, found = {4: 6, 2: 25}, np.arange(6).reshape(2, 3) / 6
    hj.plot.phase_diagram(degrees, found, num_groups=num_groups, ax=ax)

    def model(p2, p4):
        return hj.blockmodel.planted(degrees, {2: p2, 4: p4}, num_groups)

    for point in ax.patches[0].get_patch_transform().transform([(1, 0), (0, 1), (-0.6, 0.8)]):
        assert model(*point).snr() == pytest.approx(1, 1e-4)
    for line, p4 in zip(ax.lines, (0.01, 0.2), strict=True):
        p2 = np.interp(p4, line.get_ydata()[::-1], line.get_xdata()[::-1])
        assert model(p2, p4).plain_snr() == pytest.approx(1, 1e-4)
    np.testing.assert_array_equal(ax.collections[0].get_array(), found)
    np.testing.assert_allclose(ax.collections[0].get_coordinates()[1, 1], [1 / 3, 1 / 2])


@pytest.mark.parametrize(
    ("result", "factor"),
    [
        (lambda gap: centrality(H, [0.5 + gap, 0.5 - gap, 0, 0]), 2),
        (lambda gap: eigenpairs([3 + gap, 1 + 9 * gap], [0, 1]), 1),
        (lambda gap: hj.solvers.Solution({"x": np.array([gap, -3 * gap])}, REPORT), 3),
        (lambda gap: hj.clustering.Marginals(np.array([[gap, 1 - gap]]), *[None] * 4, ()), 2),
    ],
    ids=["centrality", "eigenpairs", "fixed point", "marginals"],
)
def test_convergence_measures_the_distance_from_the_answer(ax, result, factor):
    def solve(max_iter=10, throw=True):
        gap = 0.5**max_iter * (max_iter < 10)
        return replace(result(gap), report=REPORT._replace(steps=np.int32(max_iter)))

    (line,) = hj.plot.convergence(solve, points=3, ax=ax).lines
    np.testing.assert_allclose(line.get_xydata(), [(k, factor * 0.5**k) for k in (1, 5, 9)])


@pytest.mark.slow
def test_the_convergence_of_a_real_solve_compiles_nothing_again(ax, compilations):
    h = hj.Hypergraph.from_edges([["a", "b", "c"], ["c", "d"], ["d", "e"], ["a", "c"]])
    solve = partial(hj.centrality.node_edge, h)
    final = solve()
    solve(max_iter=1, throw=False)  # diagnosing a first failure compiles one comparison
    compilations.clear()
    steps, errors = hj.plot.convergence(solve, ax=ax).lines[0].get_data()
    assert compilations == []
    assert steps[-1] <= final.steps
    assert errors[-1] < 1e-3 < errors[0]


def test_losses_are_logarithmic_only_where_that_helps(ax):
    hj.plot.losses({"fast": fit([9, 1, 0.01]), "slow": [9, 8]}, ax=ax)
    assert ax.lines[0].get_xydata().tolist() == [[0, 9], [1, 1], [2, 0.01]]
    assert (ax.get_yscale(), legend(ax)) == ("log", ["fast", "slow"])
    ax.clear()
    assert hj.plot.losses(fit([9, 0.01, -4]), ax=ax).get_yscale() == "linear"


ODD = ["$c^$", "_hidden", "x" * 500 + "!", "two\nlines"]
SCORES = dict(zip(ODD, [4.0, 3.0, 2.0, 1.0], strict=True))
DRAW = {
    "nodes": partial(hj.plot.hypergraph, hj.Hypergraph.from_edges([ODD])),
    "groups": partial(hj.plot.hypergraph, H, ODD),
    "ranking": partial(hj.plot.ranking, SCORES),
    "comparison": partial(hj.plot.comparison, {ODD[0]: SCORES, ODD[2]: SCORES}),
    "sweep": partial(hj.plot.sweep, dict.fromkeys(ODD, SCORES)),
    "embedding": partial(hj.plot.embedding, pd.DataFrame(np.eye(4, 2), columns=ODD[:2]), ODD),
    "losses": partial(hj.plot.losses, {name: [2, 1] for name in ODD}),
}


@pytest.mark.filterwarnings("error::UserWarning")  # such as that of a layout that collapsed
@pytest.mark.parametrize("picture", DRAW)
def test_names_stay_text(ax, picture):
    DRAW[picture](ax=ax).figure.canvas.draw()
    shown = {text.get_text() for text in ax.findobj(Text) if not text.get_parse_math()}
    assert shown >= {"$c^$", "_hidden", f"{'x' * 19}…{'x' * 9}!", "two lines"}


def test_bad_input_gets_its_cause(ax):
    for message, draw in {
        "at most 100": partial(hj.plot.ranking, dict.fromkeys(range(200), 1), k=101),
        "two rankings, but got 3": partial(hj.plot.comparison, [ONE] * 3),
        "by must be": partial(hj.plot.sweep, [ONE], by="name"),
        "the values that it ran over": partial(hj.plot.sweep, ONE),
        "one row of eigenvalues": partial(hj.plot.spectrum, np.eye(2)),
        "one or two columns": partial(hj.plot.embedding, np.eye(3)),
        "are complex": partial(hj.plot.embedding, [1, 1j]),
        "two sizes": partial(hj.plot.phase_diagram, {2: 5}),
        "2 columns": partial(hj.plot.phase_diagram, {2: 5, 3: 5}, np.eye(2), shares=([0], [0])),
        "keeps no history": partial(hj.plot.convergence, ONE),
        "expected a Fit": partial(hj.plot.losses, "fit"),
    }.items():
        with pytest.raises((TypeError, ValueError), match=message):
            draw(ax=ax)


def test_a_missing_matplotlib_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    for draw in [*DRAW.values(), partial(hj.plot.spectrum, [1j])]:
        with pytest.raises(ModuleNotFoundError, match="pip install matplotlib"):
            draw()
