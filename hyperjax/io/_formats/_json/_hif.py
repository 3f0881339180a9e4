"""The rules of the Hypergraph Interchange Format.

Each rule is checked on a whole column at once, and only a failure is traced to its record.
"""

from collections.abc import Collection
from itertools import chain, repeat
from typing import Any

import numpy as np

from hyperjax.io._formats._json._parse import RecordColumns
from hyperjax.io._records import Listing, Records, brief
from hyperjax.networks import same

_TOP = "network-type", "metadata", "nodes", "edges", "incidences"
_DIRECTIONS = "head", "tail"
_REQUIRED = {"nodes": ("node",), "edges": ("edge",), "incidences": ("edge", "node")}
_NAME = {str, int, float}, "a string or an integer"  # to JSON, 1.0 is an integer
_TYPES: dict[str, Any] = {"node": _NAME, "edge": _NAME, "weight": ({int, float}, "a number")}
_TYPES |= {"direction": ({str}, "'head' or 'tail'"), "attrs": ({dict}, "an object")}


def hif_records(document: dict[str, Any]) -> Records:
    if "incidences" not in document:
        raise ValueError("HIF needs the field 'incidences', and XGI's JSON the field 'edge-dict'")
    _refuse_unknown(document, _TOP, "the top level")
    kind = document.get("network-type", "undirected")
    if kind not in ("undirected", "directed", "asc"):
        raise wrong("network-type", "'undirected', 'directed' or 'asc'", kind)
    metadata = expect(document.get("metadata", {}), dict, "metadata")
    nodes, edges, incidences = (_columns(document, part) for part in _REQUIRED)
    weights, directions = incidences.get("weight"), incidences.get("direction")
    rows = {k: row for k, row in enumerate(incidences.get("attrs", ())) if row}
    if kind == "directed" and not directions and rows:
        directions = [(row or {}).get("direction") for row in incidences["attrs"]]
    weights = weights and [1 if weight is None else weight for weight in weights]
    listings = _listing("node", nodes), _listing("edge", edges)
    members, owners = incidences["node"], incidences["edge"]
    return Records(members, owners, *listings, metadata, rows, directions, weights)


def _columns(document: dict[str, Any], part: str) -> dict[str, Any]:
    """Return each field that occurs in this list of records, with None where a record lacks it."""
    allowed = *_REQUIRED[part], "weight", *["direction"] * (part == "incidences"), "attrs"
    if not isinstance(columns := document.get(part, []), RecordColumns):
        kinds = set(map(type, records := expect(columns, list, part)))
        for k, record in enumerate(records if kinds - {dict} else ()):
            expect(record, dict, f"{part}[{k}]")
        keys = dict.fromkeys([*_REQUIRED[part], *chain.from_iterable(records)])
        for k, record in enumerate(records if keys.keys() - allowed else ()):
            _refuse_unknown(record, allowed, f"{part}[{k}]")
        columns = {key: list(map(dict.get, records, repeat(key), repeat(...))) for key in keys}
    _refuse_unknown(columns, allowed, f"{part}[0]")
    columns = {key: [...] for key in _REQUIRED[part]} | columns
    return {key: _checked(values, part, key) for key, values in columns.items()}


def _checked(values: Any, part: str, key: str) -> Any:
    """Return one field's values, in which an ellipsis marks a record that lacks the field."""
    (types, wanted), required = _TYPES[key], key in _REQUIRED[part]
    if isinstance(values, np.ndarray):
        if required and part == "incidences" and values.dtype != object:
            return values
        values = values.tolist()
    are_typed = set(map(type, values)) <= (types - {float} if required else types)
    if are_typed and (key != "direction" or set(values) <= set(_DIRECTIONS)):
        return values
    for k, value in enumerate(values):
        if value is ...:
            if required:
                raise ValueError(f"{part}[{k}] lacks the field {key!r}, which HIF requires")
            values[k] = None
        elif type(value) not in types or (key == "direction" and value not in _DIRECTIONS):
            raise wrong(f"{part}[{k}].{key}", wanted, value)
        elif required and type(value) is float:
            # Beyond 2⁵³ two different names could round to one float.
            if not (value.is_integer() and abs(value) < 2**53):
                raise wrong(f"{part}[{k}].{key}", wanted, value)
            values[k] = int(value)
    return values


def _listing(kind: str, columns: dict[str, list[Any]]) -> Listing:
    """A name may be listed several times, as long as its records agree."""
    nothing = [None] * len(names := columns[kind])
    weights, rows = columns.get("weight", nothing), columns.get("attrs", nothing)
    if rows is nothing and set(weights) <= {None, 1} and len(set(names)) == len(names):
        return Listing(kind, names=names)
    listing = Listing(kind, dict(zip(names, [row or {} for row in rows], strict=True)))
    listing.weights = {name: w for name, w in zip(names, weights, strict=True) if w is not None}
    for k, name in enumerate(names if len(listing.rows) < len(names) else ()):
        last, weight = listing.weights.get(name), weights[k]
        pairs = [("weight", weight, last)] * (weight not in (None, last))
        for key, value in (rows[k] or {}).items():
            pairs += [(f"attribute {brief(key)}", value, listing.rows[name].setdefault(key, value))]
        for what, own, other in (pair for pair in pairs if not same(*pair[1:])):
            raise ValueError(
                f"{kind}s[{k}] lists {kind} {brief(name)}, as another record does, but its {what} "
                f"is {brief(other)} there and {brief(own)} here: keep one"
            )
    return listing


def _refuse_unknown(record: dict[str, Any], allowed: Collection[str], place: str) -> None:
    for key in (key for key in record if key not in allowed):
        home, known = "attrs" if "attrs" in allowed else "metadata", ", ".join(allowed)
        remedy = f"HIF allows only {known} there: move it into {home!r}"
        raise ValueError(f"{place} has the field {brief(key)}, but {remedy}")


def expect(value: Any, kind: type, place: str) -> Any:
    if not isinstance(value, kind):
        raise wrong(place, "an object" if kind is dict else "an array", value)
    return value


def expect_names(names: Any, place: str) -> list[Any]:
    for k, name in enumerate(expect(names, list, place)):
        if type(name) not in (str, int):
            raise wrong(f"{place}[{k}]", "a string or an integer", name)
    return names


def wrong(place: str, wanted: str, value: Any) -> ValueError:
    return ValueError(f"{place} must be {wanted}, but is {brief(value)}")
