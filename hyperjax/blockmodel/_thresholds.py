"""Where the planted model's groups cannot be detected, in terms of its shares p_k."""

from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Array, Float

from hyperjax._utilities import parameter
from hyperjax.blockmodel._numbers import as_degrees, stored, whole_number, working
from hyperjax.networks import BySize


class Ellipsoid(NamedTuple):
    """The p with Σ_k ((p_k − centre_k) / radii_k)² ≤ 1. That sum is the SNR."""

    centre: BySize
    radii: BySize


class Planes(NamedTuple):
    """The p with |Σ_k normal_k (p_k − centre_k)| ≤ 1. The square of that sum is the plain SNR."""

    centre: BySize
    normal: BySize


def ellipsoid(degrees: Mapping[int, Any], num_groups: int = 2) -> Ellipsoid:
    """Where belief propagation fails on equal planted groups.

    The centre is u = ℓ^(1−k), and the radii are (1 − u) / √((k − 1) c_k): infinite where c_k is 0.
    That all efficient methods fail inside is a conjecture (Chodrow, Eikmeier and Haddock, 2023).

    >>> import hyperjax as hj
    >>> hj.blockmodel.ellipsoid({2: 4, 3: 2})
    Ellipsoid(centre=BySize({2: 0.5, 3: 0.25}), radii=BySize({2: 0.25, 3: 0.375}))
    """
    sizes, centre, rates = _terms(degrees, num_groups)
    with np.errstate(divide="ignore"):
        radii = (1 - centre) / rates**0.5
    return Ellipsoid(BySize(stored(centre), sizes), BySize(stored(radii), sizes))


def planes(degrees: Mapping[int, Any], num_groups: int = 2) -> Planes:
    """Where the plain nonbacktracking operator fails on equal planted groups: β² ≤ d.

    The two planes touch the `ellipsoid`. Their normal is (k − 1) c_k / ((1 − u) √d).

    >>> import hyperjax as hj
    >>> hj.blockmodel.planes({2: 3, 3: 3})
    Planes(centre=BySize({2: 0.5, 3: 0.25}), normal=BySize({2: 2.0, 3: 2.6667}))
    """
    sizes, centre, rates = _terms(degrees, num_groups)
    total = rates.sum()
    normal = rates / ((1 - centre) * (total + (total == 0)) ** 0.5)
    return Planes(BySize(stored(centre), sizes), BySize(stored(normal), sizes))


def graph_snr(a: Any, b: Any) -> Float[Array, ""]:
    """(a − b)² / (2 (a + b)). Two equal groups of a graph are detectable exactly above 1.

    A node has a / 2 neighbours in its own group and b / 2 in the other, on average.

    >>> import hyperjax as hj
    >>> float(hj.blockmodel.graph_snr(6, 2))
    1.0
    """
    rate = partial(parameter, wanted="nonnegative and finite", allowed=lambda known: known >= 0)
    _, a, b = working(rate(a, "a"), rate(b, "b"))
    return stored((a - b) ** 2 / (2 * (a + b) + (a + b == 0)))


def _terms(degrees: Mapping[int, Any], num_groups: int) -> tuple[tuple[int, ...], Any, Any]:
    """Return the sizes, the shares u = ℓ^(1−k) that chance gives, and the rates (k − 1) c_k."""
    given = as_degrees(degrees)
    others, groups = np.array(given.sizes) - 1.0, whole_number(num_groups, "num_groups", 2)
    return given.sizes, groups**-others, others * working(given.stacked)[1]
