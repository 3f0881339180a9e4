"""Saving fitted parameters, and loading them again.

A file is an uncompressed NumPy archive. Its member `header` is JSON, with the format's version and
the tree of `_stored_tree`, and its other members are the arrays. Nothing in it is ever run.
"""

import json
import os
import zipfile
from typing import Any

import numpy as np
from jaxtyping import PyTree

from hyperjax._utilities import require_host
from hyperjax.io._replace import replacing
from hyperjax.io._stored_tree import Mismatch, decode, encode

FORMAT, VERSION = "hyperjax parameters", 2  # version 2 added keys and frozendict
_DAMAGE = EOFError, LookupError, MemoryError, OSError, RuntimeError, TypeError, ValueError


def save(path: str | os.PathLike[str], params: PyTree) -> None:
    """Store parameters without pickle. If that is interrupted, an old file stays whole.

    `params` may hold arrays, random keys, numbers, strings and None; dicts, frozendicts, lists and
    tuples; the library's parameters and models; and pytrees of your own, such as equinox Modules.

    >>> import hyperjax as hj, pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "exponents.npz")
    ...     hj.save(path, hj.centrality.Exponents(g=0.5))
    ...     print(hj.load(path).g)
    0.5
    """
    require_host("saving", params)
    arrays: dict[str, Any] = {}
    header = json.dumps({"format": FORMAT, "version": VERSION, "tree": encode(params, arrays)})
    with replacing(path) as file:
        np.savez(file, header=np.frombuffer(header.encode(), np.uint8), **arrays)


def load(path: str | os.PathLike[str], like: PyTree = None) -> PyTree:
    """What `save` stored, in this release or an earlier one.

    Args:
        path: The file.
        like: Needed only if it holds classes or functions of your own, which a file cannot: a
            pytree built as the saved one was. It gives those and their static fields, and the file
            gives the numbers. One with other names, shapes or static values is refused.
    """
    with open(os.path.expanduser(path), "rb") as file:
        try:
            with np.lib.npyio.NpzFile(file, allow_pickle=False) as arrays:
                # So that a small file cannot unpack to a huge one.
                if any(each.compress_type for each in arrays.zip.infolist()):  # type: ignore[union-attr]
                    raise ValueError("it is compressed")
                header = json.loads(arrays["header"].tobytes())
                if header["format"] != FORMAT:
                    raise ValueError(f"its format is {header['format']!r:.40}")
                if (version := header["version"]) not in range(1, VERSION + 1):
                    raise Mismatch(f"it has format version {version!r:.20}: upgrade hyperjax")
                return decode(header["tree"], arrays, like)
        except Mismatch as error:
            raise ValueError(f"cannot load {path}: {error}") from None
        except (*_DAMAGE, zipfile.BadZipFile) as error:
            raise ValueError(f"{path} is damaged, or not written by hj.save ({error})") from None
