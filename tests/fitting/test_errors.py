import jax.numpy as jnp
import numpy as np
import pytest

import hyperjax as hj
from hyperjax.fitting import Fixed, Positive, standard_errors


def test_regression_has_its_closed_form_even_when_it_is_badly_conditioned():
    rng = np.random.default_rng(0)
    design = np.column_stack([np.ones(40), 30 + rng.normal(size=40), rng.normal(size=40) / 100])
    y = design @ [1, 0.1, 20] + rng.normal(size=40)

    def loss(params, design, y):
        return jnp.sum((design @ params["b"] - y) ** 2) / (2 * params["variance"].value)

    best = {"b": np.linalg.lstsq(design, y)[0], "variance": Fixed(4.0)}
    expected = 2 * np.sqrt(np.diag(np.linalg.inv(design.T @ design)))
    errors = standard_errors(loss, best, design, y)
    np.testing.assert_allclose(errors["b"], expected, rtol=5e-3)
    assert errors["variance"] is None


def test_the_delta_method_gives_a_poisson_rate_its_root():
    def loss(rates, counts):
        return jnp.sum(rates.value - counts * rates.logs)

    counts = np.array([9.0, 10_000])
    fitted = hj.fit(loss, Positive([1, 1]), counts)
    errors = standard_errors(loss, fitted.params, counts, of=lambda rates: rates.value)
    np.testing.assert_allclose(errors, [3, 100], rtol=5e-3)


def test_a_direction_that_nothing_identifies_is_refused():
    with pytest.raises(ValueError, match="flat"):
        standard_errors(lambda x: (x[0] + x[1]) ** 2, np.zeros(2))
