"""Integers written as text: one at a time, and millions at once."""

import re
from collections.abc import Callable, Hashable

import numpy as np

# A table with gaps is saved as floats. Python converts no more than 4,300 digits.
_INTEGER = re.compile(r"(0|-?[1-9][0-9]{0,4000})(\.0+)?")
# As R and numpy.savetxt write them. A spreadsheet's 1.23457E+11 has lost digits, and is left out.
_EXPONENT = re.compile(r"-?[0-9]((\.[0-9]{1,18})?[eE]\+0[0-9]|\.[0-9]{18}e\+1[0-4])")


def integer_or_string(texts: list[str]) -> Callable[[str], Hashable]:
    """The converter to integers if all the names are written as such, and otherwise `str`."""
    return as_integer if all(map(is_integer, texts)) else str


def is_integer(text: str) -> bool:
    return bool(_INTEGER.fullmatch(text) or (_EXPONENT.fullmatch(text) and float(text) % 1 == 0))


def as_integer(text: str) -> int:
    return int(float(text) if "+" in text else text.partition(".")[0])


def plain_integers(text: str, delimiter: str) -> tuple[np.ndarray, np.ndarray] | None:
    """The numbers, and how many each line has, blank lines too, with no Python object for either.

    It is None unless every cell is empty, or digits that int64 gives back as they were written.
    """
    if not (text.isascii() and delimiter.isascii()) or delimiter.isdigit():
        return None
    marks = f"{delimiter} \t".encode()
    data = text.encode()
    if data.translate(None, b"0123456789\n" + marks):
        return None
    blanks = {" ": b"", "\t": b" "}.get(delimiter, b" \t")
    if any(blank in data for blank in blanks) and re.search(rb"\d[%b]+\d" % blanks, data):
        return None
    spaced = data.translate(bytes.maketrans(marks, b"   ")).replace(b"\n", b" -1 ")
    data = b" %b -1" % spaced  # so −1 ends each line
    del spaced
    if re.search(rb" 0\d", data):
        return None
    values = np.fromstring(data, np.int64, sep=" ")
    if values.max() >= 10**18:  # NumPy clips what does not fit
        return None
    return values[values >= 0], np.diff(np.flatnonzero(values < 0), prepend=-1) - 1
