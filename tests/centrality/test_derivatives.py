import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.flatten_util import ravel_pytree

import hyperjax as hj
from hyperjax.centrality import Exponents, node_edge
from tests.helpers import central_difference, path, promised, weighted_example

pytestmark = pytest.mark.one_path


def summary(result):
    """One number that depends on every output."""
    outputs = result.nodes, result.edges, jnp.log(result.eigenvalues) / 10
    return sum(jnp.cos(jnp.arange(len(each))) @ each for each in outputs)


def loss(parameters, h, model="linear", **options):
    edges, nodes, exponents = parameters
    return summary(node_edge(h.with_weights(edges, nodes), model, **exponents, **options))


gradient_of_loss = jax.jit(jax.grad(loss), static_argnames="model")


def assert_matches_differences(function, gradient, parameters):
    """In a few random directions. `function` takes a `tol`, and the differences are in float64."""
    flat, unravel = ravel_pytree(gradient)
    assert np.isfinite(flat).all()
    rng, allowed = np.random.default_rng(0), max(10 * promised(), 1e-5)
    for direction in rng.normal(size=(3, len(flat))):
        moves = jax.tree.map(np.float64, unravel(direction.astype(flat.dtype)))
        with jax.enable_x64(True):
            start = jax.tree.map(np.float64, parameters)
            # Each moves in proportion to its size, so weights of 0 stay.
            moves = jax.tree.map(lambda a, d: d * a, start, moves)
            expected = central_difference(lambda p: float(function(p, tol=1e-13)), start, moves)
        slope = np.asarray(flat, float) @ np.concatenate([*map(np.ravel, jax.tree.leaves(moves))])
        scale = np.linalg.norm(np.asarray(flat, float) * np.asarray(ravel_pytree(parameters)[0]))
        assert slope == pytest.approx(expected, abs=allowed * scale)


def named(*exponents):
    return dict(zip(("f", "g", "phi", "psi"), map(float, exponents), strict=True))


@pytest.mark.parametrize(
    ("model", "exponents"),
    [
        ("linear", named(1, 1, 1, 1)),
        ("linear", named(1, 1, 10, 0.1)),
        ("linear", named(2, 0.4, 0.5, 1.5)),
        ("linear", named(1, 1, 900, 0.001)),
        ("log-exp", {"f": 1.0, "g": 0.5}),
    ],
)
def test_gradients_in_weights_and_exponents(model, exponents):
    h = weighted_example()
    parameters = h.edge_weights, h.node_weights, exponents
    gradient = gradient_of_loss(parameters, h, model=model)
    assert_matches_differences(lambda p, tol: loss(p, h, model, tol=tol), gradient, parameters)


@pytest.mark.parametrize(
    ("model", "exponents"), [("linear", named(1, 1, 1, 1)), ("log-exp", {"f": 1.0, "g": 0.5})]
)
@pytest.mark.slow
def test_scores_of_0_have_gradient_0(model, exponents):
    # A hanging edge, which log-exp starves; an absent edge; a lesser component; an isolated node.
    edges = [*path(4), [0, 2], [0, 3], [3, 4, 5, 6, 7], [7, 8], [8, 9, 10]]
    h = hj.Hypergraph.from_edges(edges, [1, 2, 1, 1, 1, 1, 0, 0.1], range(12))
    parameters = h.edge_weights, h.node_weights, exponents
    gradient = jax.grad(loss)(parameters, h, model)
    assert_matches_differences(lambda p, tol: loss(p, h, model, tol=tol), gradient, parameters)
    isolated = jax.grad(lambda w: node_edge(h.with_weights(w), model)[11])(h.edge_weights)
    assert not isolated.any()


def test_an_absent_edge_has_the_gradient_of_adding_it(x64):
    h = weighted_example().with_weights({20: 0})

    def score(weight):
        return node_edge(h.with_weights({20: weight}), tol=1e-13)[0]

    assert jax.grad(score)(0.0) == pytest.approx(float(score(1e-6) - score(0.0)) / 1e-6, rel=1e-4)


@pytest.mark.slow
def test_gradients_in_modules_and_closures():
    class Mix(eqx.Module):
        logits: jax.Array

        def __call__(self, t):
            return jax.nn.softmax(self.logits) @ jnp.stack([t, jnp.sqrt(t)])

    base = weighted_example()
    edges = [base.members(edge) for edge in base.edge_names]
    h = hj.Hypergraph.from_edges(edges, nodes=range(13))  # √t has no slope at the isolated node

    def function(parameters, tol=None):
        mix, power = parameters
        return summary(node_edge(h, g=mix, phi=mix, psi=lambda t: t**power, tol=tol))

    parameters = Mix(jnp.array([0.3, -0.2])), 0.8
    assert_matches_differences(function, jax.grad(function)(parameters), parameters)


@pytest.mark.parametrize("model", ["linear", "log-exp"])
@pytest.mark.slow
def test_forward_mode_and_second_order(model, x64):
    h = hj.Hypergraph.from_edges([*path(4), [0, 2], [0, 1, 3], [3, 4, 5, 6], [7, 8, 9]])

    def function(p):
        weights = h.edge_weights.at[0].set(p[0]), h.node_weights.at[1].set(p[1])
        return summary(node_edge(h.with_weights(*weights), model, g=p[2], tol=1e-12))

    point, direction = jnp.array([1.5, 0.9, 0.5]), jnp.array([0.3, -0.7, 0.2])
    (_, gradient), (slope, curvature) = jax.jit(
        lambda: jax.jvp(jax.value_and_grad(function), (point,), (direction,))
    )()
    assert slope == pytest.approx(float(gradient @ direction), rel=1e-8)
    expected = central_difference(jax.jit(jax.grad(function)), point, direction)
    np.testing.assert_allclose(curvature, expected, rtol=1e-5)


def test_a_map_with_an_infinite_slope_in_its_parameter_at_0():
    h = weighted_example()

    def as_map(a):
        return node_edge(h, "log-exp", phi=lambda t: a * jnp.log(t))[0]

    def as_weights(a):
        return node_edge(h.with_weights(nodes=a * h.node_weights), "log-exp")[0]

    expected = float(jax.grad(as_weights)(0.5))
    assert jax.grad(as_map)(0.5) == pytest.approx(expected, rel=100 * promised())


def test_a_badly_conditioned_gradient_in_float32(float32):
    h = hj.Hypergraph.from_edges(path(150))
    gradient = jax.grad(lambda w: node_edge(h.with_weights(w))[0])(h.edge_weights)
    matrix = h.incidence_matrix().toarray()

    def exact(weights):
        x = np.linalg.eigh(matrix * weights @ matrix.T)[1][:, -1]
        return x[0] / x.sum()

    expected = central_difference(exact, np.ones(149), 1.0 * (np.arange(149) == 40))
    assert gradient[40] == pytest.approx(expected, rel=0.01)


@pytest.mark.slow
def test_vmap_and_grad_in_either_order():
    h, batch = weighted_example(), jnp.array([0.5, 1.0])

    def score(g):
        return node_edge(h, Exponents(g=g))[0]

    with jax.enable_x64(True):
        expected = [central_difference(lambda g: float(score(g)), g, 1, 1e-3) for g in (0.5, 1.0)]
    for slopes in jax.vmap(jax.grad(score)), jax.grad(lambda g: jax.vmap(score)(g).sum()):
        np.testing.assert_allclose(jax.jit(slopes)(batch), expected, rtol=5e-3)


def test_the_gradients_memory_does_not_depend_on_the_steps():
    h = weighted_example()

    def memory(max_iter):
        gradient = jax.grad(lambda w: node_edge(h.with_weights(w), "log-exp", max_iter=max_iter)[0])
        return (
            jax.jit(gradient).lower(h.edge_weights).compile().memory_analysis().temp_size_in_bytes
        )

    assert memory(10**6) == pytest.approx(memory(10), rel=0.05)
