"""The suite runs in JAX's default precision: float32, or float64 under JAX_ENABLE_X64=1."""

import os

import jax
import pytest
from hypothesis import settings

# Nearly all of the suite's time is compilation, and its inputs are too small to repay optimising.
os.environ.setdefault("XLA_FLAGS", "--xla_backend_optimization_level=0")
# Or the first worker would take most of a GPU's memory.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
# The workers inherit this. Their BLAS threads would otherwise wait for each other's cores.
os.environ.setdefault("OMP_NUM_THREADS", "1")

# XLA's threads spin while they wait for each other, so workers that share cores waste most of them.
if (worker := os.environ.get("PYTEST_XDIST_WORKER")) and hasattr(os, "sched_setaffinity"):
    cores, count = sorted(os.sched_getaffinity(0)), int(os.environ["PYTEST_XDIST_WORKER_COUNT"])
    os.sched_setaffinity(0, cores[int(worker.removeprefix("gw")) :: count] or cores)

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and jax.default_backend() != "gpu":
        pytest.skip("JAX has no GPU")


@pytest.fixture
def x64():
    with jax.enable_x64(True):
        yield


@pytest.fixture
def float32():
    with jax.enable_x64(False):
        yield


@pytest.fixture
def compilations():
    """A list that gains an entry for every XLA compilation."""
    seen = []

    def listen(event, duration, **details):
        if event.endswith("backend_compile_duration"):
            seen.append(details)

    jax.monitoring.register_event_duration_secs_listener(listen)
    yield seen
    jax.monitoring.unregister_event_duration_listener(listen)
