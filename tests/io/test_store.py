import io
import json
from pathlib import Path
from typing import NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import hyperjax as hj
from hyperjax import blockmodel, fitting
from hyperjax.io._stored_tree import CLASSES

VERSION_1 = Path(__file__).with_name("parameters-1.npz")  # written by 0.3.0; never write it again
VERSION_2 = Path(__file__).with_name("parameters-2.npz")  # of `checkpoint`; likewise


def library_parameters():
    degrees = {2: 5, 3: 4}
    models = {
        "planted": blockmodel.planted(degrees, {2: 0.28, 3: 0.49}, theta=[1, 2, 3]),
        "pairwise": blockmodel.pairwise({2: [[0.2, -0.2], [-0.2, 0.2]]}, {2: 5}),
        "mixture": blockmodel.mixture({2: [1, 3]}, [[0.8, 0.2], [0.4, 0.6]], {2: 5}),
        "table": blockmodel.table({2: [[3, 1], [1, 2]]}, {2: 5}, [0.3, 0.7]),
    }
    return {
        "models": models,
        "free models": {name: fitting.FreeModel(model) for name, model in models.items()},
        "exponents": fitting.FreeExponents(hj.centrality.Exponents(0.5, 0.8, 4, 0.25), True),
        "pq": fitting.FreePQ(3, 2),
        "plain": hj.centrality.Exponents(g=0.5),
        "others": (fitting.Positive([1, 2]), fitting.Monotone(0.25, 3)),
        "python": {(1, "1"): [None, 7, 0.1, "NA"]},
    }


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("store") / "parameters"


def through(path, params, like=None):
    hj.save(path, params)
    return hj.load(path, like)


def assert_same(first, second):
    assert jax.tree.structure(first) == jax.tree.structure(second)
    for a, b in zip(jax.tree.leaves(first), jax.tree.leaves(second), strict=True):
        assert (type(a), getattr(a, "dtype", None)) == (type(b), getattr(b, "dtype", None))
        np.testing.assert_array_equal(a, b, strict=True)


def test_the_library_s_parameters_come_back_exactly(path):
    saved = library_parameters()
    assert_same(through(path, saved), saved)


def checkpoint():
    keys = {"one": jax.random.key(7), "several": jax.random.split(jax.random.key(1, impl="rbg"))}
    return frozendict(keys=keys, step=3, weights=frozendict({(1, 2): [np.arange(3.0)]}))


@pytest.mark.parametrize("is_frozen", [False, True])
def test_a_checkpoint_resumes_with_the_same_random_numbers(path, is_frozen):
    saved = checkpoint()
    loaded = hj.load(VERSION_2) if is_frozen else through(path, saved)
    assert (type(loaded), type(loaded["weights"]), loaded["step"]) == (frozendict, frozendict, 3)
    assert loaded["weights"][1, 2][0].tolist() == [0, 1, 2]
    for name, key in saved["keys"].items():
        again = loaded["keys"][name]
        assert (again.dtype, again.shape) == (key.dtype, key.shape)
        assert jax.random.bits(again.ravel()[-1]) == jax.random.bits(key.ravel()[-1])


def test_like_reaches_into_a_frozendict(path):
    saved = frozendict(state=Pair(jax.random.key(0), 2))
    loaded = through(path, saved, frozendict(state=Pair(jax.random.key(1), 0)))
    assert loaded == saved


def test_a_file_of_version_1_still_means_the_same():
    header = json.loads(np.load(VERSION_1)["header"].tobytes())
    assert all(f'"name": "{name}"' in json.dumps(header) for name in CLASSES)
    now, old = library_parameters(), hj.load(VERSION_1)

    def meaning(model):
        return model.blocks(), model.degrees, model.proportions, model.theta

    @eqx.filter_jit
    def values(free_models, exponents, pq, positive, monotone):
        models = {name: meaning(free.value) for name, free in free_models.items()}
        return models, exponents.value, pq.value, positive.value, monotone(0.0625)

    expected = {name: meaning(model) for name, model in now["models"].items()}
    stored = {name: meaning(model) for name, model in old["models"].items()}
    found = stored, values(old["free models"], old["exponents"], old["pq"], *old["others"])
    wanted = expected, expected, 0.5, 0.8, 4, 0.25, 3, 2, np.array([1, 2]), 0.5
    for a, b in zip(jax.tree.leaves(found), jax.tree.leaves(wanted), strict=True):
        np.testing.assert_allclose(a, b, rtol=2e-5)
    assert (old["python"], old["plain"].g) == ({(1, "1"): [None, 7, 0.1, "NA"]}, 0.5)


leaves = (
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text(st.characters(exclude_characters="\0"))
    | st.floats(width=32).map(np.float32)
    | arrays(st.sampled_from([np.float64, np.float16, np.int8, np.bool_, np.complex64]), (2, 0))
    | arrays(np.float32, st.sampled_from([(), (3,), (2, 2)])).map(jax.device_put)
)
trees = st.recursive(
    leaves,
    lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(st.text(), inner),
    max_leaves=6,
)


@given(trees)
def test_any_plain_tree_comes_back_exactly(path, tree):
    assert_same(through(path, tree), tree)


def test_no_digit_is_lost_in_another_precision(path):
    with jax.enable_x64(True):
        hj.save(path, [jax.device_put(np.array(1 / 3)), np.array([1 / 3]).astype(jnp.bfloat16)])
    with jax.enable_x64(False):
        wide, narrow = hj.load(path)
    assert (float(wide), narrow.dtype, float(narrow[0])) == (1 / 3, jnp.bfloat16, 0.333984375)


class Pair(NamedTuple):
    first: object
    second: object


class Ranker(eqx.Module):
    weights: np.ndarray
    exponents: fitting.FreeExponents
    activation: object


def test_users_own_classes_need_an_example(path):
    def model(weights, f):
        return [Pair(Ranker(weights, fitting.FreeExponents(hj.centrality.Exponents(f)), abs), None)]

    saved = model(np.arange(3.0), 0.3)
    assert_same(through(path, saved, like=model(np.zeros(3), 0.9)), saved)
    with pytest.raises(ValueError, match="it holds a Pair: pass like="):
        hj.load(path)
    with pytest.raises(ValueError, match=r"Ranker.weights of shape \(3,\), but like= has \(4,\)"):
        hj.load(path, model(np.zeros(4), 0.9))
    with pytest.raises(ValueError, match="the class Pair, but like= has Ranker"):
        hj.load(path, [saved[0].first])


class Power(eqx.Module):
    scale: float
    activation: object
    degrees: tuple = eqx.field(static=True)


def test_an_example_that_would_change_the_meaning_is_refused(path):
    saved = Power(0.5, jax.nn.relu, (1, 2))
    assert through(path, saved, like=Power(9.0, jax.nn.relu, (1, 2))) == saved
    with pytest.raises(ValueError, match="the function relu, but like= has tanh"):
        hj.load(path, Power(0.5, jnp.tanh, (1, 2)))
    with pytest.raises(ValueError, match=r"Power.degrees = \[1, 2\], but like= has \[1, 3\]"):
        hj.load(path, Power(0.5, jax.nn.relu, (1, 3)))


def test_the_home_folder_is_the_same_to_save_and_to_load(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    assert through("~/parameters.npz", 1.5) == 1.5


@pytest.mark.parametrize(
    ("params", "message"),
    [
        (lambda: hj.sunflower(2), "use write_hif"),
        (lambda: {"a": {1, 2}}, "cannot save a set"),
        (lambda: np.array([object()]), "only numbers and booleans"),
    ],
)
def test_a_refused_save_leaves_the_old_file(path, params, message):
    hj.save(path, 1.5)
    with pytest.raises(TypeError, match=message):
        hj.save(path, params())
    assert hj.load(path) == 1.5


def test_an_interrupted_save_leaves_the_old_file(path, monkeypatch):
    def interrupted(file, *args, **named):
        file.write(b"half")
        raise KeyboardInterrupt

    hj.save(path, 1.5)
    monkeypatch.setattr(np.lib.format, "write_array", interrupted)
    with pytest.raises(KeyboardInterrupt):
        hj.save(path, np.zeros(3))
    assert hj.load(path) == 1.5
    assert list(path.parent.iterdir()) == [path]


def archive(write=np.savez, version=1, **members):
    tree = {"kind": "array", "key": "a", "dtype": "float64", "form": "numpy"}
    header = json.dumps({"format": "hyperjax parameters", "version": version, "tree": tree})
    write(file := io.BytesIO(), header=np.frombuffer(header.encode(), np.uint8), **members)
    return file.getvalue()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (archive(version=3, a=np.ones(2)), "format version 3.*upgrade"),
        (archive(a=np.array([Pair(1, 2), None], object)), "allow_pickle=False"),
        (archive(np.savez_compressed, a=np.ones(2)), "compressed"),
        (b"", "not written by hj.save"),
    ],
    ids=["later", "pickled", "compressed", "empty"],
)
def test_other_files_are_refused(path, content, message):
    path.write_bytes(content)
    with pytest.raises(ValueError, match=message):
        hj.load(path)


@given(st.data())
def test_a_damaged_file_is_refused_or_still_right(path, data):
    content = bytearray(archive(a=np.arange(4.0)))
    content[data.draw(st.integers(0, len(content) - 1))] ^= data.draw(st.integers(1, 255))
    path.write_bytes(content[: data.draw(st.sampled_from([len(content), 100]))])
    try:
        outcome = hj.load(path).tolist()
    except ValueError as error:
        outcome = "is damaged" in str(error)
    assert outcome in (True, [0, 1, 2, 3])
