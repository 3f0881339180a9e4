"""Calls on ever new data leave nothing behind: no programs, no arrays and no names."""

import gc
import weakref

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import hyperjax as hj
from hyperjax._utilities import _programs, scalar
from hyperjax._utilities._primitives import window
from hyperjax.centrality import node_edge
from hyperjax.centrality._engine import _placement


def changing(k):
    """A ring with chords, of one of 200 sizes. Its names and weights are new each time."""
    rng, count = np.random.default_rng(k), 10 + k % 20
    ring = np.arange(count)[:, None] + [0, 1, 2]
    members = np.vstack([ring % count, rng.integers(0, count, (5 + k // 20 % 10, 3))])
    return hj.Hypergraph.from_edges(members + 100 * k, rng.uniform(1, 2, len(members)))


def plain(h, k):
    result = node_edge(h, g=0.5 + k / 1e4)
    return repr(result), h.degrees, node_edge(h.with_weights(nodes={100 * k: 2}), init=result)


def fresh_lambda(h, k):
    return node_edge(h, g=lambda t: jnp.sqrt(t + 0.1 + k / 1e4))


def gradient(h, k):
    return hj.sensitivity(lambda h: node_edge(h)[100 * k + k % 10], h)


@pytest.mark.parametrize(
    ("call", "count", "compiling_work"),
    [
        (plain, 30, 0),
        (plain, 30, np.inf),
        pytest.param(plain, 1000, 0, marks=pytest.mark.slow),
        pytest.param(fresh_lambda, 100, 0, marks=pytest.mark.slow),
        pytest.param(gradient, 40, 0, marks=pytest.mark.slow),
    ],
)
def test_changing_data_leaves_nothing_behind(
    call, count, compiling_work, compilations, monkeypatch
):
    monkeypatch.setattr(_placement, "COMPILING_WORK", compiling_work)
    call(changing(1), 1)
    gc.collect()
    compilations.clear()
    arrays, names = len(jax.live_arrays()), weakref.WeakSet()
    for k in range(2, count + 2):
        call(h := changing(k), k)
        names.add(h.node_names)
    del h
    gc.collect()
    assert not compilations
    assert not names
    assert len(jax.live_arrays()) <= arrays + scalar.cache_info().maxsize


def test_only_the_latest_programs_are_kept(monkeypatch, compilations):
    monkeypatch.setattr(_programs, "KEPT", 2)
    doubled, client = _programs.recent_jit(lambda x: 2 * x), jax.devices()[0].client
    gc.collect()
    before = len(client.live_executables())
    for length in 1, 2, 1, 3, 1, 4, 1:
        assert doubled(np.ones(length)).tolist() == [2] * length
    gc.collect()
    assert len(compilations) == 4
    assert len(client.live_executables()) <= before + 2


@pytest.mark.parametrize(("start", "length"), [(0, 5), (1, 1), (-2, 4)])
def test_a_window_is_a_shifted_identity(start, length):
    matrix, x = np.eye(length, 3, start), np.array([1.0, 2, 3], np.float32)

    def part(x):
        return window(x, start, length)

    np.testing.assert_array_equal(part(x), matrix @ x)
    np.testing.assert_array_equal(jax.jit(jax.jacrev(part))(x), matrix)
