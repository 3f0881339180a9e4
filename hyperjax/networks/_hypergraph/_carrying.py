"""The sums that users carry between a hypergraph's nodes and its edges, at exact lengths."""

from collections.abc import Sequence
from typing import Any, Literal, get_args

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array

from hyperjax._kernels import NeighbourTable, incident_logsumexp, incident_max, incident_sum
from hyperjax._utilities import array_module, default_float, jit_off_host, pad, to_device, trim

Reduce = Literal["sum", "max", "logsumexp"]


def carry(
    values: Any,
    reduce: Reduce,
    tables: Sequence[NeighbourTable],
    lengths: Sequence[int],
    of: str,
    on_host: bool,
) -> Array:
    """Reduce, for each target, the rows of `values` that belong to its sources.

    `tables` and `lengths` are those of the sources and of the targets. `of` names the sources.
    """
    if reduce not in get_args(Reduce):
        raise ValueError(f"reduce must be 'sum', 'max' or 'logsumexp', but is {reduce!r}")
    values = values if isinstance(values, Array) else array_module(values).asarray(values)
    if not (values.dtype.kind in "biu" or jnp.issubdtype(values.dtype, jnp.floating)):
        raise TypeError(f"expected real numbers, but got values of type {values.dtype}")
    if values.shape[:1] != (lengths[0],):
        raise ValueError(
            f"expected an entry or a row for each of the {lengths[0]:,} {of}, but got an array of "
            f"shape {values.shape}"
        )
    (source, target), further = tables, values.shape[1:]
    # The kernels work along the last axis, and take at most one other.
    rows = array_module(values).asarray(values).reshape(lengths[0], -1).T if further else values
    if on_host:
        results = _KERNELS[reduce](np.asarray(rows, np.float64), source, target)
        return to_device(results.T.reshape(lengths[1], *further).astype(default_float()))
    padded = pad(rows, source.capacity, default_float())
    results = trim(_KERNELS[reduce](padded, source, target), lengths[1])
    return results.T.reshape(lengths[1], *further) if further else results


def _max_or_zero(values: Any, source: NeighbourTable, target: NeighbourTable) -> Any:
    xp = array_module(values)
    has_sources = incident_sum(xp.ones(source.capacity, values.dtype), source, target) > 0
    return xp.where(has_sources, incident_max(values, source, target, -np.inf), 0)


_KERNELS: dict[str, Any] = {
    "sum": jit_off_host(incident_sum),
    "max": jit_off_host(_max_or_zero),
    "logsumexp": jit_off_host(incident_logsumexp),
}
