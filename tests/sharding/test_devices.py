"""Several devices and several processes, each started afresh by `worker`."""

import json
import math
import re
import subprocess
import sys
from functools import cache
from pathlib import Path

import jax
import numpy as np
import pytest

from examples import distributed
from tests.helpers import promised
from tests.sharding.cases import CASES, NUM_EDGES

ROOT = Path(__file__).parents[2]
WORKER = "-m", "tests.sharding.worker"
IN_PARTS = "node_edge", "plain", "operators", "multirank"
EXCHANGE = re.compile(r"= (.*?) (?:all-[\w-]+|collective-[\w-]+|reduce-scatter)\(")


def run(*arguments):
    command = [sys.executable, *WORKER, *arguments]
    return subprocess.check_output(command, cwd=ROOT, text=True, timeout=900)


def run_two(*arguments, timeout):
    """The exit code and the output of each."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    processes = distributed.start(*WORKER, *arguments, cwd=ROOT, **options)
    try:
        outputs = [process.communicate(timeout=timeout)[0] for process in processes]
    finally:
        for process in processes:
            process.kill()
    return [process.returncode for process in processes], outputs


@cache
def unsharded(name):
    build, call = CASES[name]
    return jax.tree.leaves(call(build()))


def assert_as_unsharded(name, path):
    for found, expected in zip(np.load(path).values(), unsharded(name), strict=True):
        assert found.shape == np.shape(expected)
        assert abs(found - expected).sum() <= 10 * promised() * np.abs(expected).sum()


@pytest.fixture(scope="module")
def on_four(tmp_path_factory):
    """A folder with the results of the cases, and every program that was compiled for them."""
    folder = tmp_path_factory.mktemp("four")
    run("on_four", folder, *CASES)
    return folder


def test_products_on_four_devices_are_those_of_scipy():
    run("products")


@pytest.mark.slow
def test_flattenings_with_an_empty_edge_under_a_mesh_context():
    run("flattenings")


@pytest.mark.slow
def test_solves_and_gradients_lower_for_accelerators_with_no_call_to_the_host():
    run("lowering")


@pytest.mark.slow
@pytest.mark.parametrize("name", CASES)
def test_four_devices_give_the_same_answers_and_gradients(name, on_four):
    assert_as_unsharded(name, on_four / f"{name} 0.npz")


@pytest.mark.slow
def test_messages_and_tables_stay_on_their_devices(on_four):
    """Loops exchange only values on nodes. Outside them, a result over the edges is collected."""
    seen = []
    for path in on_four.glob("*.hlo"):
        inner, _, entry = path.read_text().partition("\nENTRY")
        for text, longest in (inner, NUM_EDGES // 4), (entry, NUM_EDGES * 17 // 16):
            for dtype, shape in re.findall(r"(\w+)\[([\d,]*)\]", " ".join(EXCHANGE.findall(text))):
                seen.append(size := math.prod(map(int, filter(None, shape.split(",")))))
                assert size < (longest if dtype[0] == "f" else NUM_EDGES // 4), (path.name, shape)
    assert len(seen) > 100


@pytest.mark.slow
def test_memory_per_device_falls_in_proportion():
    plain, one, four = map(json.loads(run("memory")).get, "014")
    for kind, size in four.items():
        assert size < 0.31 * min(one[kind], plain.get(kind, math.inf)), kind


@pytest.mark.slow
def test_two_processes_give_the_same_answers_and_gradients(tmp_path):
    codes, outputs = run_two("in_parts", tmp_path, *IN_PARTS, timeout=900)
    assert codes == [0, 0], outputs
    for name in IN_PARTS:
        for process in 0, 1:
            assert_as_unsharded(name, tmp_path / f"{name} {process}.npz")


@pytest.mark.slow
def test_if_one_process_dies_the_other_stops_with_an_error():
    codes, (output, _) = run_two("one_dies", "1", timeout=120)
    assert codes[1] == 9
    assert codes[0] != 0
    assert "10.5" in output
    assert "survived [" not in output
    assert re.search("Gloo .* failed|heartbeat", output)
