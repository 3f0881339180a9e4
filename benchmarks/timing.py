"""Timing calls against each other, and printing the figures."""

import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from unittest import mock

import jax
import pandas as pd

from hyperjax.centrality._engine import _placement

Rows = Iterator[tuple[tuple, dict]]


@contextmanager
def as_if_repeated() -> Iterator[None]:
    """Let centralities compile at once, as they do after about a second's worth of calls."""
    with mock.patch.object(_placement, "COMPILING_WORK", 0):
        yield


@as_if_repeated()
def median_times(**calls: Callable[[], object]) -> dict[str, float]:
    """The median time of each call. They take turns, so that a slow spell affects them all."""
    times = {name: [] for name in calls}
    jax.block_until_ready(next(iter(calls.values()))())  # the first is ours, and may compile
    for _ in range(3):
        for name, call in calls.items():
            time.sleep(0.2)  # threads of the call before, such as BLAS's, spin for a while
            began = time.perf_counter()
            while (start := time.perf_counter()) - began < 0.25:
                jax.block_until_ready(call())
                times[name].append(time.perf_counter() - start)
    return {name: statistics.median(each) for name, each in times.items()}


def print_tables(
    tables: dict[str, Callable[[], Rows]], chosen: list[str], digits: str = "%.1f"
) -> None:
    print(f"jax {jax.__version__} on {jax.devices()[0].device_kind}")
    print("A ratio is the alternative's figure over hyperjax's.")
    for title in chosen or tables:
        table = pd.DataFrame.from_dict(dict(tables[title]()), orient="index")
        print(f"\n{title}\n{table.to_string(float_format=digits)}", flush=True)
