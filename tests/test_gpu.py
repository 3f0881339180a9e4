"""What could differ on a GPU. Each test runs on the CPU too, which keeps the test itself right."""

import jax
import numpy as np
import pytest
from scipy.sparse.linalg import eigs

import hyperjax as hj


@pytest.fixture(
    autouse=True,
    params=[
        pytest.param("cpu", marks=pytest.mark.slow),
        pytest.param("gpu", marks=pytest.mark.gpu),
    ],
)
def device(request, float32):
    with jax.default_device(chosen := jax.devices(request.param)[0]):
        yield chosen


def test_a_hub_is_solved_and_differentiated_with_no_transfer(device):
    """A sunflower's core scores petals^g times what each other node does."""
    h, g = hj.sunflower(10**6, size=2), jax.device_put(np.float32(0.5))

    def ratio(g, h):
        nodes = hj.centrality.node_edge(h, g=g).nodes
        return nodes[0] / nodes[1]

    compiled = jax.jit(jax.value_and_grad(ratio)).lower(g, h).compile()
    with jax.transfer_guard("disallow"):
        value, slope = compiled(g, h)
    assert value.devices() == {device}
    np.testing.assert_allclose([value, slope], [1000, 1000 * np.log(10**6)], rtol=1e-3)


def test_eigenvalues_keep_their_digits():
    """A GPU rounds products of matrices unless told not to, and has its own Schur form."""
    h, _ = hj.blockmodel.planted({2: 5, 3: 5}, {2: 0.85, 3: 0.75}).sample(2000)
    op = hj.nonbacktracking.operator(h)
    exact = eigs(op.to_scipy(), 2, v0=np.ones(op.shape[0]), return_eigenvectors=False)
    np.testing.assert_allclose(hj.solvers.eigs(op, 2).values, np.sort(exact)[::-1], rtol=1e-4)
