"""A solve that starts at its answer needs few steps, but its derivative's solve needs them all."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import hyperjax as hj
from tests.helpers import path


def centrality():
    h = hj.Hypergraph.from_edges(path(60))
    init = np.sin(np.pi * (np.arange(60) + 0.5) / 60)

    def score(weights, max_iter):
        return hj.centrality.node_edge(h.with_weights(weights), init=init, max_iter=max_iter)[3]

    return score, np.ones(59), 12


def propagation():
    model = hj.blockmodel.planted({2: 4}, {2: 0.78})
    h, groups = model.sample(300)
    known = dict(enumerate(groups[:10]))
    solve = hj.clustering.belief_propagation
    init = solve(h, model, known=known, tol=1e-5)

    def belief(weights, max_iter):
        result = solve(
            h.with_weights(weights), model, known=known, init=init, max_iter=max_iter, tol=1e-3
        )
        return jnp.sum(result.probabilities[:, 0] * groups)

    return belief, np.ones(h.num_edges), 6


@pytest.mark.slow
@pytest.mark.parametrize("case", [centrality, propagation])
def test_plain_grad_raises_and_the_remedy_works(case):
    function, x, few = case()
    assert np.isfinite(function(x, few))
    with pytest.raises(hj.ConvergenceError, match=r"derivative.*raise max_iter"):
        jax.grad(function)(x, few)
    assert np.isfinite(jax.grad(function)(x, 1000)).all()
