"""Time every public call: first and warm, in both precisions, at three sizes, even and heavy.

    python -m benchmarks.every [GROUP ...] [--sizes N ...] [--bits 32 64] [--seed S] [--csv FILE]

Each precision, shape and size has a fresh process. A first call includes any compilation, but not
that of programs which an earlier call in the table shares with it. Rivals that work in pure Python
are timed up to 100,000 incidences.
"""

import argparse
import ctypes
import itertools
import platform
import statistics
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

import jax
import pandas as pd

from benchmarks import calls
from benchmarks.cold import in_fresh_process, peak_bytes
from benchmarks.inputs import Inputs
from benchmarks.timing import as_if_repeated

GROUPS = {group.__name__: group for group in calls.GROUPS}
SHORT, MOST_IN_PYTHON = 0.15, 100_000


def seconds(call: Callable) -> float:
    began = time.perf_counter()
    jax.block_until_ready(call())
    return time.perf_counter() - began


def warm(call: Callable) -> float:
    time.sleep(0.1)  # threads of the call before, such as BLAS's, spin for a while
    times = [seconds(call)]
    while sum(times) < SHORT or (len(times) < 3 and sum(times) < 10 * SHORT):
        times.append(seconds(call))
    return statistics.median(times)


def warm_and_megabytes(call: Callable) -> tuple[float, float]:
    """The second is how far the process's memory rose. It needs Linux and glibc."""
    if platform.libc_ver()[0] != "glibc":
        return warm(call), float("nan")
    ctypes.CDLL(None).malloc_trim(0)  # or the call would reuse what earlier ones have freed
    Path("/proc/self/clear_refs").write_text("5")  # this resets the peak
    before = peak_bytes()
    return warm(call), (peak_bytes() - before) / 1e6


def measure(groups: list[str], bits: int, heavy: bool, size: int, seed: int) -> list[dict]:
    jax.config.update("jax_enable_x64", bits == 64)
    rows, where = [], {"bits": bits, "shape": "heavy" if heavy else "even", "size": size}
    time_of = lru_cache(1)(lambda rival: warm(rival()))  # calls in a row may share their rival
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        inputs = Inputs(size, heavy, seed, Path(folder))
        for name, ours, rival in itertools.chain(*(GROUPS[group](inputs) for group in groups)):
            row = {"call": name, **where, "first": seconds(ours)}
            with as_if_repeated():
                if row["first"] < 3:
                    seconds(ours)
                row["warm"], row["MB"] = warm_and_megabytes(ours)
            timed = rival and not (name.endswith("XGI") and size > MOST_IN_PYTHON)
            row["ratio"] = time_of(rival) / row["warm"] if timed else float("nan")
            print(*row.values(), sep="\t", file=sys.stderr, flush=True)
            rows.append(row)
    return rows


def summary(rows: pd.DataFrame) -> str:
    """In Markdown. Times and memory are the worst of their size. Ratios go from worst to best."""

    def short(value: float) -> str:
        return f"{float(f'{value:.2g}'):,g}"

    def span(ratios: pd.Series) -> str:
        return "–".join(dict.fromkeys(map(short, (ratios.min(), ratios.max()))))

    lines = [["call", "rival", "first, s", "warm, ms", "MB", "ratio"], ["---"] * 6]
    for name, own in rows.groupby("call", sort=False):
        sizes = [each for _, each in own.groupby("size")]
        call, _, rival = name.partition(" / ")
        times = ", ".join(short(1e3 * each["warm"].max()) for each in sizes)
        ratios = ", ".join(span(each["ratio"]) for each in sizes if each["ratio"].notna().any())
        first, memory = sizes[0]["first"].max(), sizes[-1]["MB"].max()
        lines.append([call, rival, f"{first:.1f}", times, f"{memory:,.0f}", ratios])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=", ".join(GROUPS))
    parser.add_argument("--sizes", nargs="+", type=int, default=[10_000, 100_000, 1_000_000])
    parser.add_argument("--bits", nargs="+", type=int, default=[32, 64], choices=[32, 64])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--csv", help="keep every measurement in this file")
    given = parser.parse_args()
    rows = []
    for size, bits, heavy in itertools.product(given.sizes, given.bits, (False, True)):
        rows += in_fresh_process(measure, given.groups or [*GROUPS], bits, heavy, size, given.seed)
        table = pd.DataFrame(rows)
        if given.csv:
            table.to_csv(given.csv, index=False)
    print(f"jax {jax.__version__} on {jax.devices()[0].device_kind}")
    print("A ratio is the rival's time over hyperjax's.")
    print(summary(table))


if __name__ == "__main__":
    main()
