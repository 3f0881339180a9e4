"""Ctrl-C stops a long call. The calls run in a child process, which is this file as a script."""

import os
import queue
import signal
import subprocess
import sys
import threading
import time
from functools import partial
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import hyperjax as hj
from hyperjax._utilities._interrupts import interruptible

PATIENCE = 60  # in seconds, on a busy machine. Left alone, each call would take minutes.
ENDLESS = {"tol": 0, "max_iter": 10**9, "throw": False}


def compiled(call):
    """So that the signal finds it solving."""
    call(**ENDLESS | {"max_iter": 1})
    return partial(call, **ENDLESS)


def chain(length=200_000):
    return hj.Hypergraph.from_edges(np.arange(length)[:, None] + [0, 1])


def noise(num_nodes):
    return hj.Hypergraph.from_edges(np.random.default_rng(0).integers(0, num_nodes, (10**6, 3)))


def centrality():
    return compiled(partial(hj.centrality.node_edge, chain()))


def eigenpairs():
    """The operator holds no array by which to judge what a step costs."""
    return compiled(partial(hj.solvers.eigs, lambda v: jnp.roll(v, 1), 1, size=10**6))


def fixed_point():
    return compiled(partial(hj.solvers.fixed_point, lambda x, _: x + 1, jnp.zeros(10**6)))


def propagation():
    h, _ = hj.blockmodel.planted({3: 9}, {3: 0.25}).sample(20_000)
    model = hj.blockmodel.planted({3: 9}, {3: 0.9}, 3)
    return compiled(partial(hj.clustering.belief_propagation, h, model))


def fit():
    def loss(x):
        return jax.lax.fori_loop(0, 200, lambda _, x: jnp.sin(x), x).sum() * 1e-9 + x.sum()

    import optax

    return compiled(partial(hj.fit, loss, jnp.ones(10_000), optimizer=optax.sgd(1e-3)))


def louvain():
    hj.clustering.clique_louvain(hj.sunflower(3))
    return partial(hj.clustering.louvain, noise(300_000))


def cluster():
    return partial(hj.cluster, noise(300_000))


CASES = [centrality, eigenpairs, fixed_point, propagation, fit, louvain, cluster]


class Finaliser:
    def __del__(self):
        raise KeyboardInterrupt


def land_in_a_finaliser(*_):
    """The worst place for the signal, since Python drops exceptions there."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    Finaliser()


def child():
    for case in CASES:
        call = case()
        signal.signal(signal.SIGINT, land_in_a_finaliser)
        try:
            print(case.__name__, flush=True)
            call()
            print("finished", flush=True)
        except KeyboardInterrupt:
            jax.block_until_ready(jax.live_arrays())  # nothing may be left running either
            print("interrupted", flush=True)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="it has no SIGINT for one process")
def test_ctrl_c_stops_each_long_call():
    command, root = [sys.executable, "-m", "tests.test_interrupt"], Path(__file__).parents[1]
    env = os.environ | {"XLA_FLAGS": ""}  # optimised, as users run it
    with subprocess.Popen(command, cwd=root, env=env, stdout=subprocess.PIPE, text=True) as process:
        lines = queue.Queue()

        def read():
            for line in process.stdout:
                lines.put(line.strip())
            lines.put("exited")

        threading.Thread(target=read, daemon=True).start()
        try:
            for case in CASES:
                assert lines.get(timeout=300) == case.__name__
                time.sleep(1)
                process.send_signal(signal.SIGINT)
                assert lines.get(timeout=PATIENCE) == "interrupted", case.__name__
        finally:
            process.kill()


def test_other_dropped_errors_reach_the_users_hook(monkeypatch):
    class Faulty:
        def __del__(self):
            raise OSError("mine")

    seen = []
    monkeypatch.setattr(sys, "unraisablehook", hook := lambda each: seen.append(each.exc_type))
    with interruptible():
        Faulty()
    assert seen == [OSError]
    assert sys.unraisablehook is hook


if __name__ == "__main__":
    child()
