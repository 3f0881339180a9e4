import jax
import jax.numpy as jnp
import numpy as np
import pytest

import hyperjax as hj
from benchmarks import datasets
from examples import fitting as example
from hyperjax.centrality import node_edge
from tests.helpers import powers, published, weighted_example


def test_gradients_match_differences_of_the_published_iteration():
    h = weighted_example()
    table = hj.sensitivity(lambda h: node_edge(h, g=0.5)[3], h)
    assert abs(table["if_deleted"].iloc[:10]).is_monotonic_decreasing
    assert abs(table["first_order"].iloc[10:]).is_monotonic_decreasing
    assert table["if_deleted"].iloc[10:].isna().all()
    for edge, (members, weight, gradient, effect, _) in table.iloc[[0, 5, 20]].iterrows():
        up, down = (
            published(h.with_weights({edge: weight + step}), powers(1, 0.5, 1, 1))[0][3]
            for step in (0.01, -0.01)
        )
        assert gradient == pytest.approx((up - down) / 0.02, rel=2e-3)
        assert (members, effect) == (h.members(edge), pytest.approx(-weight * gradient))


def test_deletions_are_exact_where_the_first_order_is_far_off():
    # The triangle dominates only with all its edges, and the star takes over without any one.
    h = hj.Hypergraph.from_edges([[0, 1], [1, 2], [2, 0], [3, 4], [3, 5]], [1, 1, 1, 1.2, 1.2])
    table = hj.sensitivity(lambda h: node_edge(h)[0], h, exact=3)
    np.testing.assert_allclose(table["if_deleted"], [-1 / 3] * 3 + [np.nan] * 2, atol=1e-6)
    assert abs(table["first_order"]).max() < 0.2

    h = weighted_example()
    whole = published(h, powers(1, 0.5, 1, 1))[0][3]
    table = hj.sensitivity(lambda h: node_edge(h, g=0.5)[3], h)
    for edge, effect in table["if_deleted"].iloc[:10].items():
        real = published(h.with_weights({edge: 0}), powers(1, 0.5, 1, 1))[0][3] - whole
        assert effect == pytest.approx(real, abs=1e-7)


def test_a_deletion_that_leaves_no_value_is_nan():
    def shares(h):
        if not isinstance(h.edge_weights, jax.core.Tracer) and h.edge_weights[0] == 0:
            raise hj.ConvergenceError("a tie")
        return jax.lax.add(jnp.asarray(h.edge_weights) @ np.array([3, 2]), np.float32(1))

    with jax.enable_x64(False):  # the function's types rule out x64 too
        table = hj.sensitivity(shares, hj.sunflower(2))
    np.testing.assert_array_equal(table[["first_order", "if_deleted"]], [[-2, -2], [-3, np.nan]])


@pytest.mark.slow
def test_a_node_s_own_edges_matter_most_to_it():
    leading = example.sensitivity().head(3)
    assert all(0 in members for members in leading["members"])
    assert (leading["if_deleted"] < 0).all()


def test_links_and_layers_are_named():
    m = hj.Multiplex.from_edges([("a", "b", "x"), ("c", "b", "y")], [2, 3], directed=True)

    def received(m):
        return m.with_weights(layers=m.layer_weights**2).degrees[1]

    links, layers = (hj.sensitivity(received, m, of) for of in ("edges", "layers"))
    rows = [["c", "b", "y", 3, 1, -3, -3], ["a", "b", "x", 2, 1, -2, -2]]
    assert links.to_numpy().tolist() == rows
    assert layers["gradient"].to_dict() == {"y": 6, "x": 4}
    assert layers["if_deleted"].to_dict() == {"y": -3, "x": -2}
    with pytest.raises(ValueError, match="no weights on its nodes"):
        hj.sensitivity(received, m, "nodes")


@pytest.mark.parametrize(
    ("function", "error", "message"),
    [
        (lambda h: h.edge_weights, TypeError, "one number"),
        (lambda h: h.edge_weights[0] * 1j, TypeError, "take .real"),
        (lambda h: h.edge_weights.argmax(), TypeError, "in place of a rank"),
        (lambda h: 1.0, ValueError, "does not depend"),
        (lambda h: jnp.sqrt(h.edge_weights[0] - 1), ValueError, "no derivative here"),
    ],
)
def test_a_function_without_a_gradient_is_refused(function, error, message):
    with pytest.raises(error, match=message):
        hj.sensitivity(function, hj.sunflower(2))


@pytest.mark.slow
@pytest.mark.skipif(datasets.FOLDER is None, reason="HYPERJAX_DATA is not set")
def test_deleting_a_minor_edge_of_the_high_school_does_as_predicted(x64):
    h = datasets.load("contact-high-school-classes")

    def leader(h):
        return node_edge(h, g=0.5, tol=1e-11).nodes.max()

    table, matrix = hj.sensitivity(leader, h), h.incidence_matrix()
    least_degree = 1 / matrix.multiply(1 / matrix.sum(1)[:, None]).max(0).toarray()
    minor = table[least_degree[table.index] > 80]["first_order"]
    for edge, predicted in minor.iloc[:: len(minor) // 20].items():
        real = float(leader(h.with_weights({edge: 0})) - leader(h))
        assert predicted == pytest.approx(real, rel=0.02)
