"""The sets of k nodes that lie within an edge."""

import math
import numbers

import numpy as np
lazy import scipy.sparse as sp

from hyperjax.networks._names import encode_integers

MAX_SUBSET_MEMBERS = 200_000_000  # listing them takes some 30 bytes each


def distinct_subsets(matrix: sp.csc_array, size: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """List the distinct sets of `size` nodes that lie within an edge of a canonical matrix.

    Return their members, a subset a row, in lexicographic order. Then, for each time that an edge
    holds a subset, return the subset's row in one array and the edge in another.
    """
    check_subsets(np.diff(matrix.indptr), size)
    ends = matrix.indptr[1:]
    edge, last = np.arange(len(ends), dtype=np.int32), matrix.indptr[:-1] - 1
    subset, members = np.zeros(len(edge), np.int32), np.empty((1, 0), np.int32)
    for missing in range(size, 0, -1):
        # Every partial subset takes each later member that leaves enough for the rest.
        choices = np.maximum(ends[edge] - last - missing, 0)
        firsts = np.cumsum(choices, dtype=np.int32) - choices
        edge, last = np.repeat(edge, choices), np.repeat(last + 1 - firsts, choices)
        last += np.arange(len(last), dtype=np.int32)
        keys = np.repeat(subset * np.int64(matrix.shape[0]), choices) + matrix.indices[last]
        distinct, subset = encode_integers(keys)
        shorter, newest = np.divmod(distinct, matrix.shape[0])
        members = np.column_stack([members[shorter], newest.astype(np.int32)])
    return members, subset, edge


def check_subsets(sizes: np.ndarray, size: int) -> None:
    if not isinstance(size, numbers.Integral) or size < 1:
        raise ValueError(f"size must be a whole number of at least 1, but is {size!r}")
    largest = sizes.max(initial=0)
    if largest < size:
        raise ValueError(f"no edge of weight above 0 has {size} members or more")
    counts = np.bincount(sizes)
    total = sum(int(counts[k]) * math.comb(k, size) for k in np.flatnonzero(counts).tolist())
    if total * int(size) > MAX_SUBSET_MEMBERS:
        raise ValueError(
            f"the edges hold more subsets of {size} nodes than the limit, "
            f"{MAX_SUBSET_MEMBERS // size:,}. The largest edge has {largest:,} members: leave out "
            "the large ones with h.with_sizes"
        )
