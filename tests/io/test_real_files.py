"""Public files, against a plain parse that shares nothing with the readers."""

import gzip
import itertools
import os
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import hyperjax as hj
from tests.io.files import links

DATA = Path(os.environ.get("HYPERJAX_DATA", ""))
pytestmark = [
    pytest.mark.skipif(not os.environ.get("HYPERJAX_DATA"), reason="HYPERJAX_DATA is not set"),
    pytest.mark.slow,
]


def lines(folder, pattern):
    """Of the one file that fits, or None."""
    for path in (DATA / folder).glob(pattern):
        data = path.read_bytes()
        return (gzip.decompress(data) if path.suffix == ".gz" else data).decode().splitlines()


def assert_members(h, ids, sizes):
    """Node i of `h` has the id i + 1."""
    owners = np.repeat(np.arange(len(sizes)), sizes)
    expected = np.unique(owners * h.num_nodes + np.array(ids, int) - 1)
    found = h.incidence_matrix().tocoo()
    assert np.array_equal(np.sort(found.col.astype(int) * h.num_nodes + found.row), expected)
    assert h.edge_names == range(len(sizes))


@pytest.mark.parametrize(
    "name",
    ["contact-high-school-classes", "SN-congress-bills", "senate-committees", "walmart-trips"],
)
def test_hyperedges(name):
    h = hj.read_hypergraph(DATA / name)
    rows = [line.split(",") for line in lines(name, "hyperedges-*")]
    assert_members(h, list(itertools.chain(*rows)), list(map(len, rows)))
    groups = lines(name, "label-names-*")
    labels = [groups[int(line) - 1] for line in lines(name, "node-labels-*")]
    assert h.node_attributes.to_frame()["label"].tolist() == labels
    names = lines(name, "node-names-*") or range(1, len(labels) + 1)
    counts = Counter(names)
    assert h.node_names == [n if counts[n] == 1 else f"{n} ({k})" for k, n in enumerate(names, 1)]


@pytest.mark.parametrize("name", ["tags-ask-ubuntu", "tags-math-sx"])
def test_simplices(name):
    h = hj.read_hypergraph(DATA / name)
    assert_members(h, lines(name, "*-simplices*"), list(map(int, lines(name, "*-nverts*"))))
    assert [f"{k} {tag}" for k, tag in enumerate(h.node_names, 1)] == lines(name, "*-node-labels*")


@pytest.mark.parametrize("name", ["eu-air", "cs-aarhus", "london-transport", "lazega-law-firm"])
def test_edges_with_tables(name):
    directed = name == "lazega-law-firm" or None
    m = hj.read_multiplex(DATA / name, directed=directed)
    rows = [line.split() for line in lines(name, "*_nodes.txt")[1:]]
    nodes = {row[0]: int(row[0]) if directed else row[1] for row in rows}
    layers = dict(line.strip().split(" ", 1) for line in lines(name, "*_layers.txt")[1:])
    rows = map(str.split, lines(name, "*.edges"))
    assert links(m) == [(nodes[a], nodes[b], layers[k], float(w)) for k, a, b, w in rows]
    assert (m.node_names, m.layer_names) == (list(nodes.values()), list(layers.values()))
    assert m.directed is bool(directed)
    if directed:
        with pytest.raises(ValueError, match="directed="):
            hj.read_multiplex(DATA / name)


def undirected(triples):
    return [(frozenset(triple[:2]), triple[2]) for triple in triples]


@pytest.mark.parametrize(("name", "count"), [("aucs", 620), ("florentine", 35)])
def test_mpx(name, count):
    m, text = hj.read_multiplex(DATA / f"mpx/{name}.mpx"), lines("mpx", f"{name}.mpx")
    actors, edges = text.index("#ACTORS"), text.index("#EDGES")
    assert m.node_names == [line.split(",")[0] for line in text[actors + 1 : edges] if line]
    expected = undirected(line.split(",") for line in text[edges + 1 :] if line)
    assert undirected(m.edge_list()) == list(dict.fromkeys(expected))
    assert (m.num_edges, m.directed) == (count, False)


def test_one_department_in_two_formats():
    one, other = (hj.read_multiplex(DATA / name) for name in ("mpx/aucs.mpx", "cs-aarhus"))
    assert set(undirected(one.edge_list())) == set(undirected(other.edge_list()))
