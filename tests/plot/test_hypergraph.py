import itertools

import jax
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.text import Text
from scipy.spatial import KDTree

import hyperjax as hj
from hyperjax.plot._style import COLOURS, GREY
from tests.plot.results import centrality

H = hj.Hypergraph.from_edges([["a", "b", "c"], ["c", "d"]])
POS = {"a": (0, 0), "b": (1, 2), "c": (2, 0), "d": (3, 0)}


def layer(ax, gid):
    (found,) = (each for each in ax.collections if each.get_gid() == gid)
    return found


def nodes(ax):
    """The dots' points, areas and colours, from left to right."""
    dots = layer(ax, "nodes")
    order = np.argsort(dots.get_offsets()[:, 0])
    colours = [to_hex(colour).upper() for colour in dots.get_facecolors()[order]]
    return np.asarray(dots.get_offsets())[order], dots.get_sizes()[order], colours


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def in_a_row(count):
    return np.column_stack([np.arange(count), np.arange(count) % 2])


@pytest.mark.parametrize(
    "scores",
    [
        centrality(H, [0.1, 0.2, 0.4, 0.3]),
        centrality(hj.Hypergraph.from_edges([list("dcba")]), [0.3, 0.4, 0.2, 0.1]),
        np.array([0.1, 0.2, 0.4, 0.3]),
        {"d": 0.3, "c": 0.4, "b": 0.2, "a": 0.1, "elsewhere": 9.0},
        pd.Series([0.3, 0.4, 0.2, 0.1], list("dcba")),
    ],
    ids=["centrality", "reordered", "array", "mapping", "series"],
)
def test_areas_follow_scores_by_name(ax, scores):
    assert hj.plot.hypergraph(H, scores, pos=POS, ax=ax) is ax
    points, areas, _ = nodes(ax)
    np.testing.assert_array_equal(points, list(POS.values()))
    np.testing.assert_allclose(areas / areas[0], [1, 2, 4, 3])
    for key, handle in zip(legend(ax), ax.get_legend().legend_handles, strict=True):
        assert handle.get_markersize() ** 2 == pytest.approx(float(key) * areas[0] / 0.1)


@pytest.mark.parametrize(
    "groups",
    [
        hj.clustering.Clustering.of(H, np.array([1, 0, 0, -1]), np.ones(1)),
        {"c": 0, "b": 0, "a": 1},
        pd.Series([1, 0, 0], list("abc")),
        [1, 0, 0, None],
    ],
    ids=["clustering", "mapping", "series", "list"],
)
def test_colours_follow_groups(ax, groups):
    hj.plot.hypergraph(H, groups, pos=POS, ax=ax)
    assert nodes(ax)[2] == [COLOURS[1], COLOURS[0], COLOURS[0], GREY]
    assert legend(ax) == ["0", "1", "none"]


def test_signs_take_the_colours(ax):
    hj.plot.hypergraph(H, scores=[-2, 1, 0, 2], pos=POS, ax=ax)
    _, areas, colours = nodes(ax)
    assert areas[0] == areas[3] == 2 * areas[1]
    assert colours == [COLOURS[0], COLOURS[1], GREY, COLOURS[1]]
    assert legend(ax)[:2] == ["negative", "positive"]


def test_the_largest_groups_each_have_their_own_look(ax):
    groups = [*range(30), *range(12, 30)]
    hj.plot.hypergraph(hj.Hypergraph.from_edges([range(48)]), groups, pos=in_a_row(48), ax=ax)
    assert legend(ax) == [*map(str, range(12, 30)), "12 more"]
    keys = ax.get_legend().legend_handles
    assert len({(key.get_marker(), key.get_mfc()) for key in keys}) == 19
    assert nodes(ax)[2][:30] == [GREY] * 12 + [key.get_mfc() for key in keys[:18]]


def test_hulls_hold_just_their_members_or_else_become_stars(ax):
    hulls = layer(hj.plot.hypergraph(H, pos=POS, ax=ax), "edges")
    assert isinstance(hulls, PolyCollection)
    inside = [hull.contains_points(list(POS.values())) for hull in hulls.get_paths()]
    np.testing.assert_array_equal(inside, H.incidence_matrix().toarray().T)

    ax.clear()
    stars = layer(hj.plot.hypergraph(H, pos=POS | {"d": (1, 1)}, ax=ax), "edges")
    assert isinstance(stars, LineCollection)
    centres = [spoke[1] for spoke in stars.get_segments()]
    np.testing.assert_allclose(centres, [(1, 2 / 3)] * 3 + [(1.5, 0.5)] * 2)


def test_an_edge_of_weight_zero_is_absent(ax):
    hj.plot.hypergraph(H.with_weights({0: 0}), edges="stars", ax=ax)
    assert len(layer(ax, "edges").get_segments()) == 2
    assert ax.get_xlabel() == ""


def test_the_layout_alone_shows_planted_groups_and_thinning_is_announced(ax):
    h, labels = hj.blockmodel.planted({2: 8, 3: 8}, {2: 0.9, 3: 0.8}, 4).sample(900)
    points, _, colours = nodes(hj.plot.hypergraph(h, labels, ax=ax))
    nearest = KDTree(points).query(points, k=[2])[1][:, 0]
    assert np.mean(np.array(colours)[nearest] == colours) > 0.9
    spokes = layer(ax, "edges").get_segments()
    assert len(spokes) < 12_010 < h.num_incidences
    assert len({tuple(spoke[0]) for spoke in spokes}) == 900  # every node keeps an edge
    assert ax.get_xlabel().endswith(" of 6,000 edges")


def test_too_many_nodes_leave_the_leaders_and_the_named(ax):
    h = hj.Hypergraph.from_edges([[k, k + 1] for k in range(49)])
    hj.plot.hypergraph(h, np.arange(50.0), pos=in_a_row(50), labels=[3], max_nodes=4, ax=ax)
    assert nodes(ax)[0][:, 0].tolist() == [3, 47, 48, 49]
    assert [(label.get_text(), label.xy) for label in ax.texts] == [("3", (3, 1))]
    assert ax.get_xlabel() == "Showing 4 of 50 nodes and 2 of 49 edges"


def test_names_do_not_overlap_at_any_size_of_figure(ax):
    names = [f"a rather long name, {k}" for k in range(30)]
    hj.plot.hypergraph(hj.Hypergraph.from_edges([names[:16], names[14:]]), ax=ax)
    for size in (7, 5), (3, 2):
        ax.figure.set_size_inches(size)
        ax.figure.canvas.draw()
        boxes = [Text.get_window_extent(label) for label in ax.texts if label.get_visible()]
        assert len(boxes) >= size[0] ** 2 / 3
        assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))


@settings(max_examples=15)
@given(st.lists(st.tuples(st.sets(st.integers(0, 7), min_size=1), st.integers(0, 2)), min_size=1))
def test_every_node_gets_its_own_place(edges):
    h = hj.Hypergraph.from_edges(*zip(*edges, strict=True), nodes=range(9))
    points = nodes(hj.plot.hypergraph(h, ax=Figure().subplots()))[0]
    assert np.isfinite(points).all()
    assert KDTree(points).query(points, k=[2])[0].min() > 0.02


def test_a_seed_fixes_the_layout():
    a, b, c = (nodes(hj.plot.hypergraph(H, seed=s, ax=Figure().subplots()))[0] for s in (1, 1, 2))
    assert a.tolist() == b.tolist() != c.tolist()


def test_bad_input_is_refused_before_anything_is_drawn(ax):
    for message, options in {
        "4 nodes, but got 2": {"scores": [1, 2]},
        "names like": {"groups": {1: "x"}},
        "'b' has a score of NaN": {"scores": [1, np.nan, 1, 1]},
        "shape": {"scores": np.ones((3, 4))},
        "groups and signs": {"scores": [1, -1, 1, 1], "groups": list("xxyy")},
        "no point for node 'b'": {"pos": {"a": (0, 0)}},
        "edges must be": {"edges": "blobs"},
    }.items():
        with pytest.raises(ValueError, match=message):
            hj.plot.hypergraph(H, ax=ax, **options)
    with pytest.raises(ValueError, match="at most 100"):
        hj.plot.hypergraph(hj.Hypergraph.from_edges([range(101)]), labels=101, ax=ax)
    with pytest.raises(TypeError, match="leave out `scores=`"):
        hj.plot.hypergraph(H, np.ones(4), scores=np.ones(4), ax=ax)
    with pytest.raises(TypeError, match="outside jit"):
        jax.eval_shape(lambda scores: hj.plot.hypergraph(H, scores, ax=ax), np.ones(4))
    assert not ax.has_data()
