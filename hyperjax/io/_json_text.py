"""Parsing JSON, within a limit on its nesting."""

import json
import numbers
from typing import Any

import numpy as np

from hyperjax.io._records import brief
from hyperjax.networks import same

MAX_DEPTH = 100
_BLOCK = 2**20
# For each byte: 1 if it opens, 2 if it closes, 3 for a quote, and otherwise 0.
_MARKS = bytes((c in b"[{") + 2 * (c in b"]}") + 3 * (c == ord('"')) for c in range(256))
_STEPS = np.array([0, 1, -1, 0], np.int8)


def parse(text: str, max_depth: int) -> Any:
    if not isinstance(max_depth, numbers.Integral) or max_depth < 1:
        raise ValueError(f"max_depth must be a whole number of at least 1, but is {max_depth!r}")
    _check_depth(text, max_depth)
    try:
        return json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        cause = error.msg.removesuffix(" at").removesuffix(" starting")
        raise ValueError(f"{place}: this is not valid JSON ({cause})") from None
    except RecursionError:
        raise ValueError("it is nested more deeply than Python can read") from None
    except ValueError as error:
        if "integer string conversion" in str(error):
            raise ValueError("an integer has too many digits to read: put it in quotes") from None
        raise


def _check_depth(text: str, max_depth: int) -> None:
    """Count the brackets outside strings, a block at a time, so that a refusal comes early."""
    unescaped = text.replace("\\\\", "__").replace('\\"', "__")
    depth, quotes = 0, 0
    for start in range(0, len(text), _BLOCK):
        block = unescaped[start : start + _BLOCK].encode("ascii", "replace")
        marks = np.frombuffer(block.translate(_MARKS), np.uint8)
        places = np.flatnonzero(marks != 0)
        if len(places) == 0:
            continue
        marks = marks[places]
        seen = quotes + np.cumsum(marks == 3)
        depths = depth + np.cumsum(_STEPS[marks] * (seen & 1 == 0))
        if depths.max() > max_depth:
            line = text.count("\n", 0, start + places[np.argmax(depths > max_depth)]) + 1
            raise ValueError(
                f"line {line}: arrays and objects are nested more than {max_depth} deep, which is "
                "the limit: raise max_depth if the file is meant to be so"
            )
        depth, quotes = depths[-1], seen[-1]


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Left to itself, `json` would keep the last of a repeated key, and drop the others' data."""
    merged = dict(pairs)
    if len(merged) < len(pairs):
        for key, value in pairs:
            if not same(value, merged[key]):
                raise ValueError(
                    f"the key {brief(key)} occurs twice in one object, as {brief(value)} and as "
                    f"{brief(merged[key])}: keep one"
                )
    return merged
