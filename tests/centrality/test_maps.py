"""Functions and Modules as maps."""

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import pytest

import hyperjax as hj
from benchmarks import baselines
from hyperjax.centrality import node_edge
from tests.helpers import PRESETS, assert_scores, powers, published, weighted_example

SETTING = 1.0


@pytest.mark.parametrize("preset", PRESETS)
def test_a_preset_written_as_functions_is_the_preset(preset):
    h = hj.Hypergraph.from_edges([[0, 1, 2], [2, 3], [3, 0], [4, 5, 6]])
    maps = dict(zip(("f", "g", "phi", "psi"), baselines.PRESETS[preset], strict=True))
    result, expected = node_edge(h, **maps), node_edge(h, preset)
    np.testing.assert_array_equal(result.nodes, expected.nodes)
    assert result.unique == expected.unique


@pytest.mark.parametrize(
    "maps",
    [
        lambda xp: (xp.log1p, xp.tanh, lambda t: t + t * t, xp.sqrt),
        lambda xp: (xp.exp, xp.exp, xp.sqrt, lambda t: (t[:, None] ** xp.ones(2)).sum(1)),
    ],
)
def test_any_increasing_functions(maps):
    h = weighted_example()
    h = h.with_weights(h.edge_weights / 10)
    result = node_edge(h, **dict(zip(("f", "g", "phi", "psi"), maps(jnp), strict=True)))
    assert_scores(result, *published(h, maps(np)))
    assert not result.unique


def test_a_map_that_reads_a_global_is_never_stale(monkeypatch):
    h = weighted_example()

    def power(t):
        return t**SETTING

    def other(t):
        return t / (t + SETTING)

    for value in (0.5, 0.25):
        monkeypatch.setitem(globals(), "SETTING", value)
        assert_scores(node_edge(h, g=power), *published(h, powers(1, value, 1, 1)))
        assert_scores(node_edge(h, g=other), *published(h, (lambda t: t, other, *powers(1, 1))))


class Saturating(eqx.Module):
    half: float

    def __call__(self, t):
        return jax.nn.relu(t) * t / (t + self.half)


def test_a_modules_floats_and_fresh_lambdas_compile_nothing(compilations):
    h, scores = weighted_example(), []
    for half in (0.5, 2.0):
        del compilations[:]
        result = node_edge(h, g=Saturating(half), psi=lambda t: jnp.log1p(t))
        scores.append(np.asarray(result.nodes))
    assert not compilations
    assert abs(scores[0] - scores[1]).sum() > 1e-3


def test_a_function_that_underflows_is_an_error(float32):
    h = hj.Hypergraph.from_edges([[0, k] for k in range(1, 30)] + [[29, 30], [30, 31]])
    with pytest.raises(hj.ConvergenceError, match="underflows float32"):
        node_edge(h, phi=lambda t: 2 * t**20, psi=0.05)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"model": "log_exp"}, ValueError, "unknown preset 'log_exp': choose 'linear'"),
        ({"model": 2.0}, TypeError, "by keyword"),
        ({"f": 0}, ValueError, "exponent of f must be positive"),
        ({"g": -1.0}, ValueError, "exponent of g"),
        ({"phi": np.nan}, ValueError, "exponent of phi"),
        ({"psi": jnp.inf}, ValueError, "exponent of psi"),
        ({"f": lambda t: t**-1.0}, ValueError, "exponent of f"),
        ({"f": jax.nn.softmax}, ValueError, "each entry alone"),
        ({"f": [1, 2]}, TypeError, "one real number"),
        ({"f": "log"}, TypeError, "one real number"),
        ({"f": lambda t: np.power(t, 2)}, TypeError, "jax.numpy"),
    ],
)
def test_bad_maps_get_the_cause(options, error, message):
    with pytest.raises(error, match=message):
        node_edge(weighted_example(), **options)
