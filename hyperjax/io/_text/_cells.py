"""Many cells, held as their distinct texts; and the names or numbers that those stand for."""

import itertools
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
lazy import pandas as pd

from hyperjax._kernels import usable
from hyperjax._utilities import default_float
from hyperjax.networks import Names, encode, encode_integers, objects

PADDING = 64  # the bytes that must follow a text, so that any cell can be read at a fixed width
_NOT_UTF8 = 2**64 - 1  # no cell has these bytes, so they can pad a short one
_BLOCK = 2**15  # cells that are converted together, so that the work stays in cache
# A table with gaps is saved as floats. Python converts no more than 4,300 digits.
_INTEGER = re.compile(r"(0|-?[1-9][0-9]{0,4000})(\.0+)?")
# As R and numpy.savetxt write them. A spreadsheet's 1.23457E+11 has lost digits, and is left out.
_EXPONENT = re.compile(r"-?[0-9]((\.[0-9]{1,18})?[eE]\+0[0-9]|\.[0-9]{18}e\+1[0-4])")
is_number = re.compile(r"[-+]?([0-9]++[.,]?|[.,][0-9])[0-9]*+([eE][-+]?[0-9]+)?").fullmatch


@dataclass(frozen=True)
class Cells:
    distinct: np.ndarray  # texts in order of appearance or, if all are plain integers, those sorted
    codes: np.ndarray  # each cell's position among them
    line_at: Callable[[Any], Any]  # the line of an entry of `codes.flat`

    @classmethod
    def of_bytes(cls, data: bytes, begins: Any, lengths: Any, nul: str, start: int) -> Cells:
        """Build from spans of a text that begins on line `start`, and in which NUL means `nul`."""
        distinct, codes = distinct_spans(data, starts := begins.ravel(), lengths.ravel())
        if isinstance(distinct, list):
            cells = cls.of_texts([each.decode().replace("\0", nul) for each in distinct])
            distinct, codes = cells.distinct, cells.codes[codes]
        codes = codes.reshape(begins.shape)
        return cls(distinct, codes, lambda k: start + data.count(b"\n", 0, starts[k]))

    @classmethod
    def of_texts(cls, texts: Iterable[str], line_at: Callable[[Any], Any] = int) -> Cells:
        distinct, codes = _factorize(map(tidy, texts))
        return cls(objects(distinct), codes, line_at)

    @property
    def are_integers(self) -> bool:
        return self.distinct.dtype != object

    @cached_property
    def texts(self) -> list[str]:
        return list(map(str, self.distinct.tolist()))

    def tolist(self) -> list[str]:
        return list(map(self.texts.__getitem__, self.codes.ravel().tolist()))

    def refuse(self, is_bad: Any, problem: str, what: str = "") -> None:
        """Raise for the first cell in a mask, or the first text but a plain integer that is bad."""
        if callable(is_bad):
            text = next(filter(is_bad, () if self.are_integers else self.texts), None)
            is_bad = text is not None and self.codes == self.texts.index(text)
        for k in np.flatnonzero(is_bad)[:1]:
            text = str(self.distinct[self.codes.flat[k]])[:80]
            raise ValueError(f"line {self.line_at(k)} has {what}{text!r}{problem}")

    def refuse_comment_marks(self, comments: str | None) -> None:
        if mark := (comments or "").strip():
            remedy = f"If it is a comment, it needs a line of its own, and comments={mark!r}"
            starts = re.compile(re.escape(mark)).match
            self.refuse(starts, f". If that is a name, pass comments=None. {remedy}")

    def names(self, kind: str, convert: Any = None) -> tuple[Names, np.ndarray]:
        """Return the names, in the order of `encode`, and each cell's position among them."""
        if self.are_integers and convert in (None, int):
            return Names(self.distinct), self.codes
        if self.are_integers:
            names, codes = self.of_texts(self.tolist(), self.line_at).names(kind, convert)
            return names, codes.reshape(self.codes.shape)
        self.refuse("".__eq__, ", an empty cell, where a name belongs")
        # Among the few names of layers, "2019" beside "later" is no sign of a mistake.
        if convert is None and (convert := name_type(self.texts)) is str and kind == "node":
            integers = np.fromiter(map(_INTEGER.fullmatch, self.texts), bool)
            if integers[self.codes].mean() >= 0.5:
                remedy = "Remove it or comment the line out; or, if it is a name, pass nodetype=str"
                self.refuse(_is_not_whole, f" among names that are mostly integers. {remedy}")
        if convert is str:
            return Names(self.distinct), self.codes
        names, positions = encode(self.converted(convert, ", which nodetype= refuses"), kind)
        return names, positions[self.codes]

    def integers(self, what: str) -> np.ndarray:
        """Return each cell's value, which must be a whole number."""
        problem = f", but {what} is a whole number from 0 to 10¹⁸; comment out a title or a header"
        self.refuse(lambda text: _is_not_whole(text) or not 0 <= _integer(text) < 1e18, problem)
        values = self.distinct if self.are_integers else list(map(_integer, self.texts))
        return np.asarray(values, np.int64)[self.codes]

    def weights(self, decimal: str) -> np.ndarray:
        """Return each cell's value, which must be nonnegative and finite."""
        other, swap = "." if decimal == "," else ",", str.maketrans(",.", ".,")
        # Swapped, so that a point, which would group thousands, is refused.
        convert = float if decimal == "." else lambda text: float(text.translate(swap))
        problem = f", which is not a number; for the decimal mark {other!r} pass decimal={other!r}"
        self.refuse(lambda text: other in text and is_number(text), problem, "the weight ")
        weights = np.array(self.converted(convert, ", which is not a number", "the weight "), float)
        problem = f", but weights must be nonnegative and finite in {default_float()}"
        self.refuse(~are_weights(weights)[self.codes], problem, "the weight ")
        return weights[self.codes]

    def converted(self, convert: Callable[[str], Any], problem: str, what: str = "") -> list[Any]:
        """Return what each distinct text stands for."""
        values: list[Any] = []
        with suppress(ValueError):
            values.extend(map(convert, self.texts))  # which keeps those before a failure
        self.refuse(len(values) < len(self.texts) and self.codes == len(values), problem, what)
        return values


def distinct_spans(data: bytes, begins: np.ndarray, lengths: np.ndarray) -> tuple[Any, np.ndarray]:
    """Return an array of the distinct integers, or else a list of bytes; and each span's place."""
    # Entry k of this view holds the eight bytes from k on, the first of them lowest.
    words: Any = np.ndarray(len(data) - 7, "<u8", data, strides=(1,))
    if (values := _plain_integers(words, begins, lengths)) is not None:
        names, codes = encode_integers(values)
        return np.asarray(names), codes
    chosen = copies = np.arange(len(begins))
    if len(begins) > _BLOCK and lengths.max() <= PADDING:  # then only one copy need be sliced
        for done in range(0, lengths.max(), 8):
            codes, keys = pd.factorize(_word(words, begins, lengths, done, _NOT_UTF8))
            copies = pd.factorize(copies * len(keys) + codes)[0] if done else codes
        chosen = np.empty(copies.max() + 1, np.intp)
        chosen[copies] = np.arange(len(copies))
    spans = map(slice, memoryview(begins[chosen]), memoryview((begins + lengths)[chosen]))
    written, codes = _factorize(map(data.__getitem__, spans))
    return written, codes[copies]


@np.errstate(over="ignore")
def are_weights(values: np.ndarray) -> np.ndarray:
    return usable(values.astype(default_float())) & (values >= 0)


def _word(words: np.ndarray, begins: Any, lengths: Any, done: int, zero: int) -> np.ndarray:
    """Return up to eight bytes of each cell, after `done`, less `zero`, atop one integer."""
    unused = 64 - 8 * (np.clip(lengths - done, 0, 8) if done else np.minimum(lengths, 8))
    return (words[done:][begins] ^ zero) << unused.view(np.uint64)


def _factorize[T](values: Iterable[T]) -> tuple[list[T], np.ndarray]:
    """Return the distinct values in order of appearance, and each value's position among them."""
    positions: dict[T, int] = defaultdict(itertools.count().__next__)
    codes = np.fromiter(map(positions.__getitem__, values), np.int32)
    return list(positions), codes


def _plain_integers(words: np.ndarray, begins: np.ndarray, lengths: np.ndarray) -> Any:
    """Return the cells' values if each is digits that int64 gives back as written, or else None."""
    if len(begins) == 0 or lengths.min() == 0 or lengths.max() > 18:
        return None
    values, powers = np.empty(len(begins), np.int64), 10 ** np.arange(19)
    for start in range(0, len(begins), _BLOCK):
        starts, sizes, block = (each[start : start + _BLOCK] for each in (begins, lengths, values))
        for done in range(0, sizes.max(), 8):  # eight digits at a time, one in each byte of a word
            word = _word(words, starts, sizes, done, zero=0x3030303030303030)
            if word.view(np.uint8).max() > 9:
                return None
            word = (word * (10 << 8 | 1) >> 8) & 0x00FF00FF00FF00FF  # pairs of digits
            word = (word * (100 << 16 | 1) >> 16) & 0x0000FFFF0000FFFF  # fours
            word = (word * (10_000 << 32 | 1) >> 32).view(np.int64)
            block[:] = block * powers[np.clip(sizes - done, 0, 8)] + word if done else word
        if ((block < powers[sizes - 1]) & (sizes > 1)).any():  # a leading zero, as in "007"
            return None
    return values


def tidy(text: str) -> str:
    """A no-break space, or an accent stored apart from its letter, must not make a second name."""
    return unicodedata.normalize("NFC", text.replace("\xa0", " ").strip())


def name_type(texts: Iterable[str]) -> Callable[[str], Any]:
    """Return the converter to integers if all the texts are written as such, and else `str`."""
    return _integer if all(map(is_integer, texts)) else str


def is_integer(text: str) -> bool:
    return bool(_INTEGER.fullmatch(text) or (_EXPONENT.fullmatch(text) and float(text) % 1 == 0))


def _is_not_whole(text: str) -> bool:
    return not (is_integer(text) or re.fullmatch("[0-9]{1,4000}", text))


def _integer(text: str) -> int:
    return int(float(text) if "+" in text else text.partition(".")[0])
