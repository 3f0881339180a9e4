import datetime
import json
import math
from compression import zstd
from pathlib import Path

import jax
import numpy as np
import pytest
from hypothesis import given, settings

import hyperjax as hj
from hyperjax.io._formats._json import _hif_write
from hyperjax.io._formats._json._hif_write import write_hif
from tests.io.records import DATA, contents, documents, example, read, real_data

RELEASED = Path(__file__).parent / "files/first-release.hif.json"
PAIR = hj.Hypergraph.from_edges([["a", "b"]])


def again(h, path):
    write_hif(h, path)
    return hj.read_hypergraph(path)


@settings(max_examples=25)
@given(document=documents())
def test_the_round_trip_changes_nothing(tmp_path_factory, document):
    h = read(document)
    assert contents(again(h, tmp_path_factory.getbasetemp() / "round.json")) == contents(h)


def test_a_file_of_the_first_release_still_opens():
    """Never write this file again: users have ones like it."""
    assert contents(hj.read_hypergraph(RELEASED)) == contents(example())


@pytest.mark.parametrize(
    ("suffix", "start"), [("", b"{"), (".gz", b"\x1f\x8b"), (".bz2", b"BZh"), (".XZ", b"\xfd7z")]
)
def test_compression_and_blocks(tmp_path, monkeypatch, suffix, start):
    monkeypatch.setattr(_hif_write, "_BLOCK", 2)
    assert contents(again(example(), path := tmp_path / f"a.json{suffix}")) == contents(example())
    assert path.read_bytes().startswith(start)


def test_weights_come_back_to_the_last_digit(tmp_path):
    weights = [0.1, 7.038531e-26, *10 ** np.random.default_rng(0).uniform(-30, 30, 200)]
    h = hj.Hypergraph.from_edges([[0]] * len(weights), weights)
    assert again(h, tmp_path / "a.json").edge_weights.tolist() == h.edge_weights.tolist()
    assert '"weight": 0.1,' in (tmp_path / "a.json").read_text()


@pytest.mark.parametrize("weights", [[1, 1], [2, 5]])
def test_an_attribute_named_weight_stays_an_attribute(tmp_path, weights):
    h = hj.Hypergraph.from_edges([[0], [1]], weights).with_attributes(edges={"weight": [-4, 5]})
    assert contents(again(h, tmp_path / "a.json")) == contents(h)


def test_numpys_values_are_written_as_strict_json(tmp_path):
    row = {"a": np.float32(0.5), "b": np.eye(1, dtype=int), "c": (1, math.nan), "d": np.True_}
    h = again(PAIR.with_attributes(metadata=row), tmp_path / "a.json")
    assert h.metadata == {"a": 0.5, "b": [[1]], "c": [1, None], "d": True}


def circular():
    (loop := []).append(loop)
    return loop


@pytest.mark.parametrize(
    ("h", "error", "message"),
    [
        (hj.Hypergraph.from_edges([[(0, 1)]]), TypeError, r"one node is named \(0, 1\)"),
        (hj.Hypergraph.from_edges({2.5: [1]}), TypeError, "named 2.5"),
        (hj.Hypergraph.from_edges([[True, "a"]]), TypeError, "named True"),
        (PAIR.with_attributes({"b": {"x": {1}}}), TypeError, "node 'b': JSON has no set"),
        (PAIR.with_attributes({"b": {"x": {1: 2}}}), TypeError, "a key in JSON is a string"),
        (PAIR.with_attributes(None, {"x": [datetime.date.min]}), TypeError, "edge 0: .* date"),
        (PAIR.with_attributes(None, {"x": np.ones(1, "M8[ns]")}), TypeError, "datetime64"),
        (PAIR.with_attributes(None, {"x": [math.inf]}), ValueError, "JSON has no inf"),
        (PAIR.with_attributes(metadata={"x": circular()}), ValueError, "nested more than 100"),
        (hj.Multiplex.from_edges([(0, 1, 0)]), TypeError, "expected a Hypergraph"),
    ],
)
def test_what_hif_cannot_hold_is_refused_and_the_old_file_stays(tmp_path, h, error, message):
    (path := tmp_path / "a.json").write_text("old")
    with pytest.raises(error, match=message):
        write_hif(h, path)
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


def test_it_writes_zstd(tmp_path):
    write_hif(PAIR, path := tmp_path / "a.json.zst")
    assert json.loads(zstd.decompress(path.read_bytes()))["network-type"] == "undirected"


def test_it_refuses_tracers_and_archives(tmp_path):
    with pytest.raises(TypeError, match="on the host"):
        jax.jit(lambda h: write_hif(h, tmp_path / "a.json"))(PAIR)
    with pytest.raises(ValueError, match=r"cannot write \.zip"):
        write_hif(PAIR, tmp_path / "a.zip")


@real_data
def test_what_is_written_fits_the_standards_schema(tmp_path):
    jsonschema = pytest.importorskip("jsonschema")
    schema = jsonschema.Draft7Validator(json.loads((DATA / "hif/hif_schema.json").read_text()))
    paths = [RELEASED, *DATA.glob("hif/compliant/*"), *DATA.glob("hif/real/*")]
    for path in paths:
        h = hj.read_hypergraph(path, directed=False, incidence_weights=False)
        assert contents(again(h, tmp_path / "a.json")) == contents(h)
        schema.validate(json.loads((tmp_path / "a.json").read_text(), parse_constant=pytest.fail))


def test_a_path_may_begin_at_home(tmp_path, monkeypatch):
    for variable in "HOME", "USERPROFILE":
        monkeypatch.setenv(variable, str(tmp_path))
    assert contents(again(PAIR, "~/a.json")) == contents(hj.read_hypergraph(tmp_path / "a.json"))
