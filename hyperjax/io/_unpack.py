"""The bytes in a file or an archive, up to a limit."""

import bz2
import gzip
import io
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from compression import zstd
from contextlib import contextmanager
from typing import IO, Any

MAX_BYTES = 1_000_000_000
MAX_MEMBERS = 10_000

_CHUNK = 2**24
# An open file may have no name, so its first bytes say how it is packed.
_OPENERS: dict[bytes, Any] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9](1AY&SY|\x17rE8P\x90)": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
    rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18": zstd.open,  # or a frame to skip, as pzstd writes
}
PACKERS: dict[str, Any] = {".bz2": bz2.open, ".xz": lzma.open, ".zst": zstd.open}
PACKERS[".gz"] = lambda file, mode: gzip.GzipFile("", mode, 6, file, mtime=0)
_DAMAGE = EOFError, OSError, lzma.LZMAError, zlib.error, zstd.ZstdError
# What zipfile and tarfile raise for passwords, unknown methods, and impossible names and offsets.
_ODDITIES = tarfile.TarError, zipfile.BadZipFile, OverflowError, RuntimeError, ValueError


class TooLargeError(ValueError):
    def __init__(self, limit: int) -> None:
        remedy = "pass a greater max_bytes= if you trust it and have the memory"
        super().__init__(f"unpacked, it is larger than the limit of {limit:,} bytes; {remedy}")


def _read_up_to(stream: IO[Any], limit: int) -> Any:
    """All the bytes or text that are left. It stops as soon as they pass the limit."""
    chunks, size = [], 0
    while chunk := stream.read(min(_CHUNK, limit + 1 - size)):
        chunks.append(chunk)
        if (size := size + len(chunk)) > limit:
            raise TooLargeError(limit)
    return chunk[:0].join(chunks)


def read_unpacked(file: Any, limit: int) -> Any:
    """Return an open file's text, or its bytes, decompressed if they are compressed."""
    if getattr(file, "closed", False) or not getattr(file, "readable", lambda: True)():
        raise ValueError("it is closed, or open only for writing")
    data = _read_up_to(file, limit)
    for signature, opener in _OPENERS.items():
        if isinstance(data, bytes) and re.match(signature, data):
            with _reporting_damage(), opener(io.BytesIO(data)) as stream:
                return _read_up_to(stream, limit)
    return data


def archive_members(data: bytes, limit: int) -> dict[str, bytes] | None:
    """The files in a zip or tar archive, by path; or None, if it is neither. No disk is touched."""
    if data.startswith((b"PK\3\4", b"PK\5\6")):
        with _reporting_damage(), zipfile.ZipFile(io.BytesIO(data)) as packed:
            entries = [entry for entry in packed.infolist() if not entry.filename.endswith("/")]
            _check_contents([entry.file_size for entry in entries], limit)
            # A declared size may be false. Only these methods unpack no more than is asked for.
            if {e.compress_type for e in entries} - {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
                raise zipfile.BadZipFile("it uses another method than deflate: unpack it first")
            return {e.filename: packed.open(e).read(e.file_size + 1) for e in entries}
    if data[257:263] in (b"ustar\0", b"ustar "):
        with _reporting_damage(), tarfile.open(fileobj=io.BytesIO(data), mode="r:") as tar:
            listed = [member for _, member in zip(range(MAX_MEMBERS + 1), tar, strict=False)]
            _check_contents([member.size for member in listed], limit)
            streams = ((each.name, tar.extractfile(each)) for each in listed if each.isfile())
            return {name: stream.read() for name, stream in streams if stream}
    return None


def _check_contents(sizes: list[int], limit: int) -> None:
    if len(sizes) > MAX_MEMBERS:
        raise tarfile.TarError(f"it has more than {MAX_MEMBERS:,} files")
    if sum(map(abs, sizes)) > limit:
        raise TooLargeError(limit)


@contextmanager
def _reporting_damage() -> Iterator[None]:
    try:
        yield
    except TooLargeError:
        raise
    except (*_DAMAGE, *_ODDITIES) as error:
        raise ValueError(f"it cannot be unpacked, as if damaged or incomplete ({error})") from None
