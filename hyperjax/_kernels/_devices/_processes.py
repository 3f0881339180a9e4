"""Exchanging host arrays between the processes of a mesh. Every process must make each call."""

import hashlib
from collections.abc import Iterable, Iterator

import jax
import numpy as np
from jax.experimental.multihost_utils import broadcast_one_to_all

from hyperjax._kernels._devices._mesh import Devices

_LONGEST_PIECE = 2**22  # in words: a message passes through the devices, a piece at a time


def broadcast(values: np.ndarray, source: int) -> np.ndarray:
    """Return the vector of the process `source`. The others pass any vector of the same dtype."""

    def send(words: np.ndarray) -> np.ndarray:
        with jax.core.eval_context():
            return broadcast_one_to_all(words, jax.process_index() == source)

    # The bytes travel as 32-bit words, since JAX would round 64-bit numbers.
    size = int(send(np.array([values.nbytes], np.int64).view(np.int32)).view(np.int64)[0])
    piece = min(max(1 << (size // 4).bit_length(), 1024), _LONGEST_PIECE)
    words = np.zeros((size // (4 * piece) + 1, piece), np.int32)
    received = words.ravel().view(np.uint8)[:size].view(values.dtype)
    if jax.process_index() == source:
        received[:] = values
    for row in words:
        row[:] = send(row)
    return received


def in_turn(devices: Devices | None, values: np.ndarray) -> Iterator[np.ndarray]:
    """Yield the vector of each process, in the order of the processes."""
    if devices is None or not devices.span_processes:
        return iter([values])
    return (broadcast(values, source) for source in range(jax.process_count()))


def require_same(devices: Devices, arrays: Iterable[np.ndarray], message: str) -> None:
    """Raise `ValueError` in every process unless all of them were given equal arrays."""
    digest = hashlib.sha256()
    for each in arrays:
        digest.update(np.ascontiguousarray(each).view(np.uint8).data)
    digests = in_turn(devices, np.frombuffer(digest.digest(), np.uint8))
    if len({each.tobytes() for each in digests}) > 1:
        raise ValueError(message)


def summed(devices: Devices | None, values: np.ndarray) -> np.ndarray:
    """Return the sum of all the processes' vectors."""
    parts = in_turn(devices, values)
    return sum(parts, next(parts))


def united(
    devices: Devices | None, keys: np.ndarray, codes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the sorted union of all the processes' keys, and `codes` renumbered to index it."""
    if devices is None or not devices.span_processes:
        return keys, codes
    union = keys
    for theirs in in_turn(devices, keys):
        union = np.union1d(union, theirs)
    return union, np.searchsorted(union, keys).astype(np.int32)[codes]
