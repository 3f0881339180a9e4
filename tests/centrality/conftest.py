"""Each test of a centrality runs twice: with plain calls on the host, and with them compiled."""

import math

import pytest

from hyperjax import Status
from hyperjax.centrality._engine import _placement


def only_after_a_tie(placement, status, *settings):
    """A plain call's program leaves symmetric parts to the host, and must do all else itself."""
    return placement.is_plain and status == Status.TIE


def pytest_generate_tests(metafunc):
    if not metafunc.definition.get_closest_marker("one_path"):
        metafunc.parametrize("where", ["host", "compiled"], indirect=True)


@pytest.fixture(autouse=True)
def where(request, monkeypatch):
    where = getattr(request, "param", None)
    if where is not None:
        monkeypatch.setattr(_placement, "COMPILING_WORK", math.inf if where == "host" else 0)
        monkeypatch.setattr(_placement.Placement, "may_retry_on_host", only_after_a_tie)
    return where
