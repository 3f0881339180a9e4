"""Where a plain call runs: on the host at first, and compiled once that pays."""

from collections import Counter

import jax
import pytest

import hyperjax as hj
from hyperjax.centrality._engine import _placement
from tests.centrality.cases import documented_code, every_centrality
from tests.helpers import distance, others_of, promised, random_edges

pytestmark = [
    pytest.mark.one_path,
    pytest.mark.skipif("jax.default_backend() != 'cpu'", reason="an accelerator always compiles"),
]


@pytest.fixture(autouse=True)
def no_calls_yet(monkeypatch):
    monkeypatch.setattr(_placement, "_work_on_host", Counter())


@every_centrality
def test_a_first_call_compiles_nothing_and_agrees_with_the_compiled_one(
    case, compilations, monkeypatch
):
    on_host = case(case.network())
    repr(on_host)
    assert not compilations
    monkeypatch.setattr(_placement, "COMPILING_WORK", 0)
    compiled = case(case.network())
    assert distance(on_host.nodes, compiled.nodes) <= promised()
    if others_of(compiled) is not None:
        assert distance(others_of(on_host), others_of(compiled)) <= promised()
    assert isinstance(on_host.nodes, jax.Array)
    assert on_host.nodes.dtype == compiled.nodes.dtype
    assert jax.tree.structure(on_host) == jax.tree.structure(compiled)


def test_repeated_calls_compile_after_the_same_count_in_every_run(monkeypatch):
    h, places = hj.Hypergraph.from_edges(random_edges(40, 90)), []
    monkeypatch.setattr(_placement, "COMPILING_WORK", _placement.COMPILING_WORK // 50)
    record = _placement.Placement.record
    monkeypatch.setattr(
        _placement.Placement, "record", lambda *given: (record(*given), places.append("host"))
    )
    counts = []
    for _ in range(2):
        _placement._work_on_host.clear()
        del places[:]
        for k in range(30):
            hj.centrality.node_edge(h, g=0.5 + k / 100)
        counts.append(len(places))
    assert 1 < counts[0] == counts[1] < 30


def test_a_centrality_takes_at_most_60_lines():
    assert documented_code().count("\n") <= 60
