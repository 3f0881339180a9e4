"""The arguments with which a user settles how a file is read."""

import io
import re
from numbers import Integral, Real
from types import SimpleNamespace
from typing import Any

import numpy as np

MAX_DEPTH = 100


class Options(SimpleNamespace):
    """The arguments of either reader. A `format` waives the checks for similar formats."""

    header: bool | None
    max_bytes: Any
    weighted, incidence_weights, interlayer, max_depth = True, None, None, MAX_DEPTH

    def checked(self) -> Options:
        check_flags(True, header=self.header, directed=self.directed, weighted=self.weighted)
        check_flags(False, incidence_weights=self.incidence_weights, interlayer=self.interlayer)
        size, depth, is_mark = self.max_bytes, self.max_depth, re.compile(r'[^"\r\n\0]?').fullmatch
        is_size = isinstance(size, Real) and size is not True and float(size) >= 1
        for name, is_valid, rule in [
            ("decimal", self.decimal in (".", ","), "'.' or ','"),
            ("delimiter", is_mark(self.delimiter or ""), "one character, but no quote or line end"),
            ("max_bytes", is_size, "positive"),
            ("max_depth", isinstance(depth, Integral) and depth >= 1, "a positive whole number"),
        ]:
            if not is_valid:
                raise ValueError(f"{name} must be {rule}, but is {getattr(self, name)!r}")
        try:
            io.TextIOWrapper(io.BytesIO(), self.encoding)
        except LookupError:
            raise ValueError(f"encoding must name a text encoding, not {self.encoding!r}") from None
        self.max_bytes = int(min(size, 2**62))
        self.header = None if self.header is None else bool(self.header)
        return self


def check_flags(may_be_true: bool, **flags: object) -> None:
    for name, flag in flags.items():
        if not isinstance(flag, bool | np.bool_ | None):
            raise TypeError(f"{name} must be True, False or None, but is {flag!r}")
        if flag and not may_be_true:
            raise ValueError(f"{name} must be left out, or can only be False, for this network")
