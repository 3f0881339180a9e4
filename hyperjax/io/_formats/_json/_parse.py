"""Parsing JSON, within a limit on its nesting, and without losing a repeated key."""

import json
import re
from contextlib import suppress
from typing import Any

import numpy as np

from hyperjax.io._records import brief
from hyperjax.io._text._cells import PADDING, distinct_spans
from hyperjax.networks import objects, same

_NOT_MARKS = bytes(set(range(256)) - set(b'[]{}"\n'))
_FIRST_RECORDS = 10_000  # bytes
_IRREGULAR = AttributeError, LookupError, RecursionError, TypeError, ValueError


class RecordColumns(dict[str, np.ndarray]):
    """A list of objects that all have the same keys, held as the values of each key."""


def parse(text: str, max_depth: int) -> Any:
    """Return the document. HIF's lists of records come as RecordColumns, if they are regular."""
    rest, parts = text, {}
    for part in ("incidences", "nodes", "edges") * (max_depth > 2):
        with suppress(*_IRREGULAR):
            rest, parts[part] = _cut_records(rest, part, max_depth)
    with suppress(*_IRREGULAR):  # only the whole text can give an error's line
        document = _loads(rest, max_depth) if parts else {}
        if parts and all(document[part] == "\0" for part in parts):  # each was at the top level
            return document | parts
    return _loads(text, max_depth)


def _cut_records(text: str, part: str, max_depth: int) -> tuple[str, RecordColumns]:
    """Return the text with "\\0" for a list of records, and the list, with no dict for a record.

    The marks between the first values, such as `}, {"edge": `, are looked for at every colon. If
    the records differ, those marks are out of step, or what lies between them is not JSON.
    """
    found: Any = re.compile(rf'"{part}":\s*(\[)\s*(\{{)\s*"\w+":\s*').search(text)
    keys = list(json.JSONDecoder().raw_decode(text, found.start(2))[0])
    codes = np.frombuffer(data := (text[found.end() :] + " " * PADDING).encode(), np.uint8)
    brackets = np.flatnonzero(codes == ord("]"))
    closing = brackets[np.isin(codes[brackets - 1], list(b"} \t\n"))][0]  # unlike a name's
    last: Any = re.compile(rb"\s*\}\s*\Z").search(data, closing - 99, closing)
    colons = np.flatnonzero(codes[:closing] == ord(":"))
    letters, places, widths = codes[colons - 3], [], []  # "edge" and "node" differ in this letter
    for k, key in enumerate(keys):
        pattern = ("," if k else r"\s*+\},\s*\{") + rf'\s*"{re.escape(key)}":\s*'
        mark: bytes = re.findall(pattern.encode(), data[: min(closing, _FIRST_RECORDS)])[0]
        windows = np.ndarray(len(data) - len(mark), f"S{len(mark)}", data, strides=(1,))
        starts = colons[letters == ord(key[-2])] - mark.rindex(b":")
        places.append(np.r_[[-len(mark)] * (k == 0), starts[windows[starts] == mark]].astype(int))
        widths.append(len(mark))
    starts = np.column_stack(places)  # a row for each record
    lengths = np.diff(starts.ravel(), append=last.start()).reshape(starts.shape) - widths
    if lengths.min() < 1:
        raise ValueError("the records differ")
    columns = RecordColumns()
    for key, begins, sizes in zip(keys, (starts + widths).T, lengths.T, strict=True):
        distinct, picks = distinct_spans(data, begins.copy(), sizes.copy())
        if isinstance(distinct, list):
            if key == "attrs":  # each record needs a dict of its own
                distinct, picks = [distinct[k] for k in picks.tolist()], np.arange(len(picks))
            values = _loads(f"[{b','.join(distinct).decode()}]", max_depth - 2)
            distinct = objects([value for value, _ in zip(values, distinct, strict=True)])
        columns[key] = distinct[picks]
    return f'{text[: found.start(1)]}"\\u0000"{data[closing + 1 :].decode()}', columns


def _loads(text: str, max_depth: int) -> Any:
    unescaped = text.replace("\\\\", "").replace('\\"', "") if "\\" in text else text
    marks = unescaped.encode("ascii", "ignore").translate(None, _NOT_MARKS).replace(b'""', b"")
    marks = b"".join(marks.split(b'"')[::2])  # the brackets and line ends outside strings
    steps = np.frombuffer(marks.translate(bytes.maketrans(b"[{]}\n", b"\1\1\xff\xff\0")), "b")
    if (too_deep := np.cumsum(steps, dtype=np.int32) > max_depth).any():
        raise ValueError(
            f"line {np.sum(steps[: too_deep.argmax()] == 0) + 1}: arrays and objects are nested "
            f"more than {max_depth} deep, which is the limit: raise max_depth if it is meant so"
        )
    try:
        return json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        cause = error.msg.removesuffix(" at").removesuffix(" starting")
        raise ValueError(f"{place}: this is not valid JSON ({cause})") from None
    except RecursionError:
        raise ValueError("it is nested more deeply than Python can read") from None
    except ValueError as error:
        remedy = "an integer has too many digits to read: put it in quotes"
        raise ValueError(remedy if "integer string conversion" in str(error) else error) from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Left to itself, `json` would keep the last of a repeated key, and drop the others' data."""
    merged = dict(pairs)
    for key, value in pairs if len(merged) < len(pairs) else ():
        if not same(value, merged[key]):
            both = f"as {brief(value)} and as {brief(merged[key])}"
            raise ValueError(f"the key {brief(key)} occurs twice in one object, {both}: keep one")
    return merged
