"""Reading files and building their networks: against rivals, and as the files grow.

python -m benchmarks.reading [growth] [rival] [hif] [multiplex] [refusal]
"""

import bz2
import contextlib
import gzip
import itertools
import lzma
import sys
import tempfile
import time
from compression import zstd
from functools import partial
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


def hif() -> Rows:
    import xgi

    hypergraphs = {
        f"random, {count:.0e}": hj.Hypergraph.from_incidences(
            *datasets.random_columns(count // 10, int(count / 3.5), 0.0)
        )
        for count in (10_000, 100_000, 1_000_000)
    }
    for name in ("SN-congress-bills", "walmart-trips") if datasets.FOLDER else ():
        hypergraphs[name] = hj.read_hypergraph(datasets.FOLDER / name)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "x.json")
        for (name, h), writer in itertools.product(hypergraphs.items(), ("hyperjax", "XGI")):
            if writer == "XGI" and name.startswith("random"):
                continue
            xgi.write_hif(hj.io.to_xgi(h), path) if writer == "XGI" else hj.write_hif(h, path)
            ours, theirs = partial(hj.read_hypergraph, path), partial(xgi.read_hif, path)
            times = median_times(ours=ours, theirs=theirs)
            figures = {"ms": 1e3 * times["ours"], "XGI, ms": 1e3 * times["theirs"]}
            yield (name, f"by {writer}"), figures | {"ratio": times["theirs"] / times["ours"]}


def multiplex() -> Rows:
    """A million links in 10 layers. pandas only parses, so building is also timed by itself."""
    rng, count = np.random.default_rng(0), 1_000_000
    links = rng.integers(0, [count // 10, count // 10, 10], (count, 3))
    integers = pd.DataFrame(links, columns=["source", "target", "layer"])
    tables = {
        "integers": integers,
        "integers, weighted": integers.assign(weight=rng.random(count)),
        "strings": "n" + integers.astype(str),
    }
    with tempfile.TemporaryDirectory() as folder:
        for name, table in tables.items():
            table.to_csv(path := Path(folder, "x.csv"), index=False)
            times = median_times(
                ours=partial(hj.read_multiplex, path, directed=True),
                building=partial(hj.Multiplex.from_edges, links, directed=True),
                pandas=partial(pd.read_csv, path),
            )
            figures = {f"{part}, ms": 1e3 * seconds for part, seconds in times.items()}
            yield (name, "with a header"), figures | {"ratio": times["pandas"] / times["ours"]}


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
    read, before = hj.read_hypergraph, peak_bytes()  # and the readers are imported
    start = time.process_time()
    count = read(folder).num_incidences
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
    for module in gzip, bz2, lzma, zstd:
        with tempfile.NamedTemporaryFile() as file:
            file.write(module.compress(b"1,2\n" * 2_500_000) * 2_000)
            file.flush()
            start = time.process_time()
            with contextlib.suppress(ValueError):
                hj.read_hypergraph(file.name)
            yield (module.__name__, "default limit"), {"s": time.process_time() - start}


if __name__ == "__main__":
    # Growth comes first, while this process is small.
    tables = growth, rival, hif, multiplex, refusal
    print_tables({table.__name__: table for table in tables}, sys.argv[1:], "%.2f")
