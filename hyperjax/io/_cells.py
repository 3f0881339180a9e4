"""Many cells, held as their distinct texts; and the names or weights that those stand for."""

import re
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
lazy import pandas as pd

from hyperjax._kernels import usable
from hyperjax._utilities import default_float
from hyperjax.io._integers import as_integer, integer_or_string, is_integer, plain_integers
from hyperjax.io._text import tidy
from hyperjax.networks import Names, encode, encode_integers

_DIGITS = re.compile("[0-9]{1,4000}")


@dataclass(frozen=True)
class Cells:
    distinct: np.ndarray  # texts in order of appearance or, if all are plain integers, those sorted
    codes: np.ndarray  # each cell's position among them; a row of them may share a line
    line_at: Callable[[int], int]  # the line of a row of `codes`

    @classmethod
    def of_integers(cls, values: np.ndarray, line_at: Callable[[int], int]) -> Cells:
        distinct, codes = encode_integers(values.ravel())
        return cls(np.asarray(distinct), codes.reshape(values.shape), line_at)

    @classmethod
    def of_texts(cls, texts: Iterable[str], line_at: Callable[[int], int], *shape: int) -> Cells:
        codes, written = pd.factorize(np.fromiter(texts, object))
        merged, distinct = pd.factorize(np.fromiter(map(tidy, written), object))
        return cls(distinct, merged.astype(np.int32)[codes].reshape(-1, *shape), line_at)

    @property
    def are_integers(self) -> bool:
        return self.distinct.dtype != object

    @cached_property
    def texts(self) -> list[str]:
        return list(map(str, self.distinct.tolist()))

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.codes.ravel())

    def line_of(self, position: int) -> int:
        """The first line with the distinct text at this position."""
        return self.line_at(int(np.argwhere(self.codes == position)[0, 0]))

    def refuse_comment_marks(self, comments: str | None) -> None:
        mark = (comments or "").strip()
        for position, text in enumerate(self.texts if mark and not self.are_integers else ()):
            if text.startswith(mark):
                raise ValueError(
                    f"line {self.line_of(position)} has {text!r}. If that is a name, pass "
                    f"comments=None. If it is a comment, it needs a line of its own, and "
                    f"comments={mark!r}"
                )

    def names(
        self, kind: str, convert: Callable[[str], Hashable] | None = None
    ) -> tuple[Names, np.ndarray]:
        """The names, ordered as `encode` orders them, and each cell's position among them."""
        if self.are_integers and convert in (None, int):
            return Names(self.distinct), self.codes
        if self.are_integers:
            texts = map(self.texts.__getitem__, self.codes.ravel().tolist())
            return self.of_texts(texts, self.line_at, *self.codes.shape[1:]).names(kind, convert)
        plain = plain_integers("\n".join(self.texts), " ") if convert is None else None
        if plain and (plain[1] == 1).all():  # as a column of ids beside one of words is
            names, positions = encode_integers(plain[0])
            return names, positions[self.codes]
        if convert is None:
            convert = integer_or_string(self.texts)
            # Among the few names of layers, "2019" beside "later" is no sign of a mistake.
            if convert is str and kind == "node":
                self._refuse_words_among_integers()
        if convert is str:
            return Names(self.distinct), self.codes
        names, positions = encode(convert_names(self.texts, convert, self.line_of), kind)
        return names, positions[self.codes]

    def integers(self, what: str) -> np.ndarray:
        """The value of each of the distinct texts."""
        if self.are_integers:
            return self.distinct
        for position, text in enumerate(self.texts):
            if not ((is_integer(text) or _DIGITS.fullmatch(text)) and 0 <= as_integer(text) < 1e18):
                raise ValueError(
                    f"line {self.line_of(position)} has {text[:80]!r}, but {what} must be a whole "
                    "number from 0 to 10¹⁸. If the line is a title or a header, comment it out"
                )
        return np.array(list(map(as_integer, self.texts)), np.int64)

    def weights(self, decimal: str) -> np.ndarray:
        """The value of each cell."""
        # Swapped, so that a point, which would group thousands, is refused.
        swap = str.maketrans(",.", ".,")
        texts = [text.translate(swap) for text in self.texts] if decimal == "," else self.texts
        remaining = iter(texts)
        try:
            weights = np.fromiter(map(float, remaining), np.float64, len(texts))
        except ValueError:
            position = len(texts) - sum(1 for _ in remaining) - 1
            text, other = self.texts[position], "." if decimal == "," else ","
            hint = f"; if {other!r} is its decimal mark, pass decimal={other!r}"
            raise ValueError(
                f"line {self.line_of(position)} has the weight {text!r}, which is not a number"
                f"{hint if other in text and decimal not in text else ''}"
            ) from None
        with np.errstate(over="ignore"):
            rounded = weights.astype(default_float())
        if len(bad := np.flatnonzero(~usable(rounded) | (weights < 0))):
            raise ValueError(
                f"line {self.line_of(bad[0])} has the weight {self.texts[bad[0]]!r}, but weights "
                f"must be nonnegative and finite in {rounded.dtype}"
            )
        return weights[self.codes]

    def _refuse_words_among_integers(self) -> None:
        integers = np.fromiter(map(is_integer, self.texts), bool)
        if 2 * self.counts[integers].sum() < self.codes.size:
            return
        for position in np.flatnonzero(~integers).tolist():
            if not _DIGITS.fullmatch(text := self.texts[position]):
                raise ValueError(
                    f"line {self.line_of(position)} has {text!r} among names that are mostly "
                    "integers. Remove it or comment the line out; or, if it is a name, pass "
                    "nodetype=str"
                )


def convert_names(
    texts: list[str], convert: Callable[[str], Hashable], line_of: Callable[[int], int]
) -> list[Hashable]:
    names = []
    for position, text in enumerate(texts):
        try:
            names.append(convert(text))
        except ValueError as error:
            raise ValueError(f"line {line_of(position)} has the name {text!r}: {error}") from None
    return names
