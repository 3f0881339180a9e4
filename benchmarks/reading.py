"""Reading files and building their hypergraphs: against XGI, and as the files grow.

python -m benchmarks.reading [growth] [rival] [refusal]
"""

import bz2
import contextlib
import gzip
import lzma
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import hyperjax as hj
from benchmarks import datasets
from benchmarks.cold import in_fresh_process, peak_bytes
from benchmarks.timing import Rows, median_times, print_tables

SIZES = 100_000, 1_000_000, 10_000_000


def rival() -> Rows:
    import xgi

    if datasets.FOLDER is None:
        return
    folder = datasets.FOLDER / "walmart-trips"
    file = folder / "hyperedges-walmart-trips.txt"
    times = median_times(
        xgi=lambda: xgi.read_edgelist(file, delimiter=",", nodetype=int),
        file=lambda: hj.read_hypergraph(file),
        folder=lambda: hj.read_hypergraph(folder),
    )
    for name, what in ("file", "the edges"), ("folder", "with the labels"):
        figures = {"ms": 1e3 * times[name], "XGI, ms": 1e3 * times["xgi"]}
        yield ("Walmart", what), figures | {"ratio": times["xgi"] / times[name]}


def write(folder: Path, form: str, prefix: str, count: int) -> None:
    """About `count` incidences, on a tenth as many nodes."""
    nodes, edges = datasets.random_columns(count // 10, int(count / 3.5), 0.0)
    names = np.array([f"{prefix}{node}" for node in range(count // 10)], object)[nodes]
    if form == "table":
        pd.DataFrame({"edge": edges, "node": names}).to_csv(folder / "x.csv", index=False)
    elif form == "simplices":
        (folder / "x-nverts.txt").write_text("\n".join(map(str, np.bincount(edges).tolist())))
        (folder / "x-simplices.txt").write_text("\n".join(names))
    else:
        marks = np.array([",", "\n"], object)[np.diff(edges, append=edges[-1] + 1)]
        (folder / "x.txt").write_text("".join(names + marks))


def cost(folder: Path) -> dict[str, float]:
    """Processor time, and the growth of the process's peak of memory, for each incidence."""
    hj.Hypergraph.from_edges([[0, 1]])  # JAX starts up
    before = peak_bytes()
    start = time.process_time()
    count = hj.read_hypergraph(folder).num_incidences
    seconds = time.process_time() - start
    return {"ns": 1e9 * seconds / count, "bytes": (peak_bytes() - before) / count}


def growth() -> Rows:
    forms = ("edges", ""), ("edges", "n"), ("table", ""), ("table", "n"), ("simplices", "")
    for form, prefix in forms:
        row = {}
        for count in SIZES:
            with tempfile.TemporaryDirectory() as folder:
                # A child's peak starts at its parent's, so this process must stay small.
                in_fresh_process(write, Path(folder), form, prefix, count)
                figures = in_fresh_process(cost, Path(folder))
            row |= {f"{unit} at {count:.0e}": value for unit, value in figures.items()}
        yield (form, "strings" if prefix else "integers"), row


def refusal() -> Rows:
    """How long a small file that unpacks to 20 GB takes to be refused."""
    for module in gzip, bz2, lzma:
        with tempfile.NamedTemporaryFile() as file:
            file.write(module.compress(b"1,2\n" * 2_500_000) * 2_000)
            file.flush()
            start = time.process_time()
            with contextlib.suppress(ValueError):
                hj.read_hypergraph(file.name)
            yield (module.__name__, "default limit"), {"s": time.process_time() - start}


if __name__ == "__main__":
    # Growth comes first, while this process is small.
    print_tables({"growth": growth, "rival": rival, "refusal": refusal}, sys.argv[1:])
