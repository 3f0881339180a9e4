"""Results in a notebook. They are built by hand where a solve would have to compile."""

from dataclasses import replace
from xml.etree import ElementTree

import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hyperjax as hj
from hyperjax.clustering import Clustering, Groups, LouvainClustering, Marginals
from hyperjax.networks._names import distinct_names
from tests.plot.results import REPORT, centrality, eigenpairs, fit

NAMES = ["<script>alert(1)</script>", "$c^$", r"\(x\)", "a & b", "plain"]
H = hj.Hypergraph.from_edges([NAMES[:3], NAMES[3:], NAMES[2:4]])
LABELS = np.array([0, 0, 0, 1, 1])


def page(result):
    """The tables' cells, and all the text. The page must be well formed, and safe from MathJax."""
    root = ElementTree.fromstring(result._repr_html_())
    tags = {"div", "b", "table", "caption", "thead", "tbody", "tr", "th", "td", "code"}
    for element in root.iter():
        assert element.tag in tags
        typeset = (element.text or "") * (element.tag != "code") + (element.tail or "")
        assert not {"$", "\\"} & set(typeset)
    tables = [
        [["".join(cell.itertext()) for cell in row] for row in table.iter("tr")]
        for table in root.iter("table")
    ]
    return tables, " ".join(root.itertext())


def marginals(chances):
    return Marginals(np.array(chances), np.float32(1.5), None, None, REPORT, H.node_names)


def test_a_centrality_lists_its_leaders():
    (nodes, edges), text = page(centrality(H, [0.1, 0.4, 0.2, 0.25, 0.05], [0.2, 0.5, 0.3]))
    assert nodes[:3] == [["node", "score"], ["$c^$", "0.4"], ["a & b", "0.25"]]
    assert {row[0] for row in nodes[1:]} == set(NAMES)
    assert edges[1] == ["1", "0.5"]
    assert "converged in 7 steps" in text


def test_long_tables_and_long_names_are_cut():
    h = hj.Hypergraph.from_edges([[f"{'x' * 10_000}{k}" for k in range(100)]])
    result = centrality(h, np.arange(100.0))
    (nodes,), _ = page(result)
    assert nodes[1][0].endswith("x99")
    assert nodes[-1] == ["… 88 more", ""]
    assert len(result._repr_html_()) < 3000


@given(st.text(st.characters(exclude_categories=["Cn"]) | st.sampled_from("<>&$\\'\""), max_size=9))
def test_any_name_stays_text(name):
    result = replace(centrality(H, [1.0]), node_names=distinct_names([name], "node"))
    shown = page(result)[0][0][1][0]
    assert shown == name if name.isprintable() else len(shown) == len(name)


def test_a_comparison_has_its_three_tables():
    scores = dict(zip(NAMES, range(1, 6), strict=True))
    reverse = {name: -score for name, score in scores.items()}
    (ranks, tau, overlap), text = page(hj.compare({"<b>": scores, "$x$": reverse}, k=2))
    assert ranks[:2] == [["node", "<b>", "$x$"], [NAMES[0], "5", "1"]]
    assert (tau[1], overlap[2]) == (["<b>", "1.00", "-1.00"], ["$x$", "0.00", "1.00"])
    assert "Kendall's τ" in text


@pytest.mark.parametrize(
    "result",
    [
        Clustering.of(H, LABELS, np.array([1.5])),
        LouvainClustering(LABELS, LABELS >= 0, np.zeros(0), H, 0.5),
        marginals(np.eye(2)[LABELS]),
    ],
    ids=lambda result: type(result).__name__,
)
def test_clusterings_list_their_groups_alike(result):
    (groups,), _ = page(result)
    assert groups[1:] == [["0", "3", ", ".join(NAMES[:3])], ["1", "2", "a & b, plain"]]
    assert "\n  sizes: 3, 2\n" in repr(result)


def test_groups_go_by_their_names():
    model = hj.blockmodel.planted({2: 5, 3: 5}, {2: 0.1, 3: 0.9})
    names = distinct_names(["$a$", "<i>"], "group")
    labels = np.asarray(names)[LABELS]
    result = Groups(labels, LABELS >= 0, np.zeros(0), H, names, np.eye(2)[LABELS], model, True)
    (groups, signal), _ = page(result)
    assert [row[:2] for row in groups[1:]] == [["$a$", "3"], ["<i>", "2"]]
    assert [row[:2] for row in signal[1:]] == [["3", "attracts"], ["2", "repels"]]
    assert "$a$: 3; <i>: 2" in repr(result)


def test_eigenpairs_list_their_slots():
    result = eigenpairs([3, 1 + 2j], [1e-7, 0.5])
    (table,), _ = page(result)
    assert table[1:] == [["3", "1.0e-07", "True"], ["1+2j", "5.0e-01", "False"]]
    assert repr(result).endswith("3, residual 1.0e-07\n  1+2j, residual 5.0e-01, not converged")
    assert jax.tree.map(lambda leaf: np.stack([leaf, leaf]), result)._repr_html_() is None


def test_a_fit_lists_its_parameters():
    params = {"$a$": np.array(0.5), "b": [np.arange(6.0).reshape(2, 3), "<kept>"]}
    (table,), text = page(replace(fit([4, 2, 1]), params=params, status=hj.Status.MAX_ITER))
    assert table[1:] == [["$a$", "0.5"], ["b.0", "2 × 3, from 0 to 5"], ["b.1", "<kept>"]]
    assert "NOT CONVERGED (MAX_ITER) after 2 steps" in text


@pytest.mark.parametrize("result", [centrality(H, [0.2] * 5), marginals(np.eye(2)[LABELS])])
def test_traced_and_batched_results_fall_back_to_text(result):
    def check(result):
        assert result._repr_html_() is None
        assert repr(result).endswith("(traced or batched)")

    jax.eval_shape(check, result)
    check(jax.tree.map(lambda leaf: np.stack([leaf, leaf]), result))
