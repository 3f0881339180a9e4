"""A pytree of parameters as JSON and arrays, and back.

None, booleans, numbers and strings stand for themselves. Anything else is an object with a `kind`.
"""

import dataclasses
from collections.abc import Mapping
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from hyperjax import blockmodel, centrality, fitting, networks
from hyperjax._utilities import to_device

# These names, and the names and meanings of these classes' fields, are part of the format.
_CLASS_NAMES = {
    blockmodel: ("AllOrNothing", "Blockmodel", "Mixture", "Pairwise", "Table"),
    centrality: ("Exponents",),
    fitting: ("Fixed", "FreeExponents", "FreeModel", "FreePQ", "Monotone", "Positive"),
    networks: ("BySize",),
}
CLASSES = {name: getattr(home, name) for home, names in _CLASS_NAMES.items() for name in names}
_NAMES = {cls: name for name, cls in CLASSES.items()}
_SEQUENCES = {"list": list, "tuple": tuple}
_MAPPINGS = {"dict": dict, "frozendict": frozendict}


class Mismatch(Exception):
    """The file is sound, but cannot be loaded as asked."""


def encode(node: Any, arrays: dict[str, np.ndarray]) -> Any:
    """The node's JSON. Its arrays are added to `arrays`."""
    if node is None or type(node) in (bool, int, float, str, np.str_):
        return node
    if isinstance(node, jax.Array) and jnp.issubdtype(node.dtype, jax.dtypes.prng_key):
        data = _encode_array(jax.random.key_data(node), arrays)
        return data | {"kind": "key", "impl": str(jax.random.key_impl(node))}
    if isinstance(node, jax.Array | np.ndarray | np.generic):
        return _encode_array(node, arrays)
    if type(node) in _SEQUENCES.values():
        return {"kind": type(node).__name__, "items": [encode(each, arrays) for each in node]}
    if type(node) in _MAPPINGS.values():
        items = [encode(pair, arrays)["items"] for pair in node.items()]
        return {"kind": type(node).__name__, "items": items}
    if type(node) in _NAMES:
        fields = {name: encode(getattr(node, name), arrays) for name in _fields(type(node))}
        return {"kind": "class", "name": _NAMES[type(node)], "fields": fields}
    name, (children, structure) = type(node).__name__, _children(node)
    if type(node).__module__.startswith("hyperjax."):
        raise TypeError(
            f"save stores parameters, and {name} is not one: of a fit pass its params, of a "
            "hypergraph use write_hif, and of a result save its arrays or its to_frame()"
        )
    if structure is not None:
        fields = {key: encode(child, arrays) for key, child in children.items()}
        return {"kind": "pytree", "name": name, "fields": fields, "static": _static(node, children)}
    if callable(node):
        return {"kind": "function", "name": _described(node)}
    raise TypeError(f"cannot save a {name}: convert it to arrays, numbers, strings or dicts")


def decode(node: Any, arrays: Mapping[str, np.ndarray], like: Any) -> Any:
    """`like` is the same place in the user's example, or None."""
    if not isinstance(node, dict):
        return node
    if (kind := node["kind"]) == "array":
        return _decode_array(node, arrays)
    if kind == "key":
        return jax.random.wrap_key_data(_decode_array(node, arrays), impl=node["impl"])
    if kind in _SEQUENCES:
        examples = dict(enumerate(like)) if isinstance(like, list | tuple) else {}
        items = (decode(each, arrays, examples.get(k)) for k, each in enumerate(node["items"]))
        return _SEQUENCES[kind](items)
    if kind in _MAPPINGS:
        examples = dict(like) if isinstance(like, Mapping) else {}
        pairs = ((decode(key, arrays, None), value) for key, value in node["items"])
        return _MAPPINGS[kind]({k: decode(value, arrays, examples.get(k)) for k, value in pairs})
    if kind == "class":
        # Not through the constructor, which would take other arguments, or scale the numbers again.
        made = object.__new__(CLASSES[node["name"]])
        for name in _fields(type(made)):
            value = decode(node["fields"][name], arrays, getattr(like, name, None))
            object.__setattr__(made, name, value)
        return made
    if kind == "function":
        if not callable(like):
            raise Mismatch("it held a function: pass like=, a pytree built as the saved one was")
        _require_same("the function", node["name"], _described(like))
        return like
    return _decode_pytree(node, arrays, like)


def _decode_pytree(node: dict[str, Any], arrays: Mapping[str, np.ndarray], like: Any) -> Any:
    (examples, structure), name = _children(like), node["name"]
    if like is None or structure is None:
        raise Mismatch(f"it holds a {name}: pass like=, a pytree built as the saved one was")
    _require_same("the class", name, type(like).__name__)
    _require_same(f"{name}'s fields", sorted(node["fields"]), sorted(examples))
    for key, setting in _static(like, examples).items():
        _require_same(f"{name}.{key} =", node["static"].get(key, setting), setting)
    children = [decode(node["fields"][key], arrays, each) for key, each in examples.items()]
    for key, new, old in zip(examples, children, examples.values(), strict=True):
        if hasattr(new, "shape") and hasattr(old, "shape"):
            _require_same(f"{name}.{key} of shape", new.shape, old.shape)
    return structure.unflatten(children)


def _require_same(what: str, saved: Any, given: Any) -> None:
    """With another function or setting, the saved numbers would mean something else."""
    if saved != given:
        raise Mismatch(f"it has {what} {saved}, but like= has {given}")


def _static(node: Any, children: dict[str, Any]) -> dict[str, Any]:
    names = _fields(node) if dataclasses.is_dataclass(node) else []
    return {name: _described(getattr(node, name, None)) for name in names if name not in children}


def _described(value: Any) -> Any:
    """As JSON that is the same in every process: a plain value, or else a name."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, list | tuple):
        return [_described(each) for each in value]
    if value is None or type(value) in (bool, int, float, str):
        return value if value == value else "NaN"
    return str(getattr(value, "__name__", type(value).__name__))


def _encode_array(values: Any, arrays: dict[str, np.ndarray]) -> dict[str, Any]:
    if not (jnp.issubdtype(values.dtype, jnp.number) or values.dtype == bool):
        raise TypeError(f"cannot save an array of {values.dtype}: only numbers and booleans")
    key, host = f"array{len(arrays)}", np.asarray(values)
    # NumPy's format lacks the narrow types, such as bfloat16, and float32 holds all their values.
    arrays[key] = host if host.dtype.isbuiltin != 2 else host.astype(np.float32)
    form = "jax" if isinstance(values, jax.Array) else "scalar" if np.isscalar(values) else "numpy"
    return {"kind": "array", "key": key, "dtype": host.dtype.name, "form": form}


def _decode_array(node: dict[str, Any], arrays: Mapping[str, np.ndarray]) -> Any:
    values = np.asarray(arrays[node["key"]], jnp.dtype(node["dtype"]))
    if node["form"] == "scalar":
        return values[()]
    # Without x64, JAX would round 64-bit numbers, so those stay in NumPy.
    whole = jax.dtypes.canonicalize_dtype(values.dtype) == values.dtype
    return to_device(values) if node["form"] == "jax" and whole else values


def _fields(cls: Any) -> list[str]:
    return [field.name for field in dataclasses.fields(cls)]


def _children(node: Any) -> tuple[dict[str, Any], Any]:
    """One level of a pytree, by key, and its structure; or None for that, if it is a leaf."""
    pairs, structure = jax.tree.flatten_with_path(node, is_leaf=lambda each: each is not node)
    if pairs and pairs[0][0] == ():
        return {}, None
    return {jax.tree_util.keystr(path, simple=True): child for path, child in pairs}, structure
