"""The rules of the Hypergraph Interchange Format.

Each rule is checked on a whole column at once, and only a failure is traced to its record.
"""

from collections.abc import Collection
from itertools import chain, repeat
from typing import Any

from hyperjax.io._records import Listing, Records, brief
from hyperjax.networks import same

_TOP = "network-type", "metadata", "nodes", "edges", "incidences"
_NETWORK_TYPES = "undirected", "directed", "asc"
_DIRECTIONS = "head", "tail"
_REQUIRED = {"nodes": ("node",), "edges": ("edge",), "incidences": ("edge", "node")}
_OPTIONAL = {"nodes": (), "edges": (), "incidences": ("direction",)}
_NAME = {str, int, float}, "a string or an integer"  # to JSON, 1.0 is an integer
_TYPES: dict[str, tuple[set[type], str]] = {
    "node": _NAME,
    "edge": _NAME,
    "weight": ({int, float}, "a number"),
    "direction": ({str}, "'head' or 'tail'"),
    "attrs": ({dict}, "an object"),
}


def hif_records(document: dict[str, Any]) -> Records:
    if "incidences" not in document:
        raise ValueError("HIF needs the field 'incidences', and XGI's JSON the field 'edge-dict'")
    _refuse_unknown(document, _TOP, "the top level")
    if (kind := document.get("network-type", "undirected")) not in _NETWORK_TYPES:
        raise wrong("network-type", "'undirected', 'directed' or 'asc'", kind)
    metadata = expect(document.get("metadata", {}), dict, "metadata")
    nodes, edges, incidences = (_columns(document, part) for part in _REQUIRED)
    weights, directions = incidences.get("weight"), incidences.get("direction")
    rows = {k: row for k, row in enumerate(incidences.get("attrs", ())) if row}
    if kind == "directed" and not directions and rows:
        directions = [(row or {}).get("direction") for row in incidences["attrs"]]
    return Records(
        incidences["node"],
        incidences["edge"],
        _listing("node", nodes),
        _listing("edge", edges),
        metadata,
        rows,
        directions,
        weights and [1 if weight is None else weight for weight in weights],
    )


def _columns(document: dict[str, Any], part: str) -> dict[str, list[Any]]:
    """Each field that occurs in this list of records, with None where a record lacks it."""
    records = expect(document.get(part, []), list, part)
    if set(map(type, records)) - {dict}:
        for k, record in enumerate(records):
            expect(record, dict, f"{part}[{k}]")
    allowed = *_REQUIRED[part], "weight", *_OPTIONAL[part], "attrs"
    present = set(chain.from_iterable(records))
    if present.difference(allowed):
        for k, record in enumerate(records):
            _refuse_unknown(record, allowed, f"{part}[{k}]")
    keys = [key for key in allowed if key in present or key in _REQUIRED[part]]
    return {key: _column(records, part, key) for key in keys}


def _column(records: list[dict[str, Any]], part: str, key: str) -> list[Any]:
    values = list(map(dict.get, records, repeat(key)))
    (types, wanted), found = _TYPES[key], set(map(type, values))
    required = key in _REQUIRED[part]
    if found <= (types - {float} if required else types) and (
        key != "direction" or set(values) <= set(_DIRECTIONS)
    ):
        return values
    for k, (record, value) in enumerate(zip(records, values, strict=True)):
        if key not in record:
            if required:
                raise ValueError(f"{part}[{k}] lacks the field {key!r}, which HIF requires")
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
    listing, nothing = Listing(kind), [None] * len(columns[kind])
    fields = columns[kind], columns.get("weight", nothing), columns.get("attrs", nothing)
    for k, (name, weight, attrs) in enumerate(zip(*fields, strict=True)):
        row = listing.rows.setdefault(name, attrs or {})
        if weight is not None:
            old = listing.weights.setdefault(name, weight)
            if old is not weight and old != weight:
                raise _conflict(kind, k, name, "weight", old, weight)
        if attrs and row is not attrs:
            for key, value in attrs.items():
                if not same(row.setdefault(key, value), value):
                    raise _conflict(kind, k, name, f"attribute {brief(key)}", row[key], value)
    return listing


def _conflict(kind: str, k: int, name: Any, what: str, old: Any, new: Any) -> ValueError:
    return ValueError(
        f"{kind}s[{k}] lists {kind} {brief(name)} again, and its {what} is {brief(new)} there but "
        f"{brief(old)} before: keep one"
    )


def _refuse_unknown(record: dict[str, Any], allowed: Collection[str], place: str) -> None:
    for key in record:
        if key not in allowed:
            home = "attrs" if "attrs" in allowed else "metadata"
            raise ValueError(
                f"{place} has the field {brief(key)}, but HIF allows only {', '.join(allowed)} "
                f"there: move it into {home!r}"
            )


def expect(value: Any, kind: type, place: str) -> Any:
    if not isinstance(value, kind):
        raise wrong(place, "an object" if kind is dict else "an array", value)
    return value


def wrong(place: str, wanted: str, value: Any) -> ValueError:
    return ValueError(f"{place} must be {wanted}, but is {brief(value)}")
