"""Where text comes from: a path, a folder, an archive or an open file."""

import io
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from numbers import Real
from pathlib import Path, PurePath, PurePosixPath
from typing import IO, Any

from hyperjax.io._unpack import TooLargeError, archive_members, decompress, read_up_to

Source = str | os.PathLike[str] | IO[bytes] | IO[str]

_PACKINGS = "", ".gz", ".bz2", ".xz"
_NOT_DATA = re.compile(r"readme|licen[cs]e|citation|thumbs\.db|desktop\.ini", re.IGNORECASE)
_WORKBOOKS = {"[Content_Types].xml", "META-INF/manifest.xml"}


@dataclass(frozen=True)
class File:
    path: PurePath
    encoding: str
    max_bytes: int
    content: bytes | str | None = field(default=None, repr=False)  # None until it is unpacked
    # The files that came with it, or None if they lie on the disk.
    archive: Mapping[PurePath, bytes] | None = field(default=None, repr=False)

    @property
    def name(self) -> str:
        """Without a suffix such as ".gz"."""
        return self.path.stem if self.path.suffix.lower() in _PACKINGS else self.path.name

    def beside(self, name: str) -> File | None:
        """The file of this name in the same folder, compressed or not."""
        for path in (self.path.parent / (name + suffix) for suffix in _PACKINGS):
            if Path(path).is_file() if self.archive is None else path in self.archive:
                return replace(self, path=path, content=None)
        return None

    def text(self) -> str:
        """With "\\n" for every kind of line end. Call it within `blamed`."""
        content = self._unpacked() if self.content is None else self.content
        # An open file may hand over undecoded bytes as surrogates, which pandas cannot tell apart.
        if isinstance(content, str):
            text = content.encode().decode()
        else:
            text = content.decode(self.encoding)
        if "\0" in text:
            raise UnicodeError("it has NUL characters")
        if "\r" in text:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        return text.removeprefix("\ufeff")

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Begin each ValueError with this file's path."""
        try:
            yield
        except UnicodeError as error:
            raise ValueError(
                f"{self.path} is not text in {getattr(error, 'encoding', self.encoding)}, nor "
                "compressed with gzip, bzip2, xz or zip. If it is text, pass encoding=, such as "
                f'"utf-16" or "cp1252" ({error})'
            ) from None
        except ValueError as error:
            raise ValueError(f"{self.path}: {error}") from None

    def _unpacked(self) -> bytes:
        if self.archive is not None:
            return decompress(self.archive[self.path], self.max_bytes)
        with open(self.path, "rb") as stream:
            if os.fstat(stream.fileno()).st_size > self.max_bytes:
                raise TooLargeError(self.max_bytes)
            return decompress(read_up_to(stream, self.max_bytes), self.max_bytes)


def find_file(
    source: Source, encoding: str, max_bytes: int, preferred: tuple[str, ...] = (), wanted: str = ""
) -> tuple[File, bool]:
    """The file to read, and whether it was chosen from a folder or an archive.

    There the first of the `preferred` patterns that fits a name decides, or else a lone file does.
    """
    if isinstance(max_bytes, bool) or not isinstance(max_bytes, Real) or not max_bytes >= 1:
        raise ValueError(f"max_bytes must be a positive number, but is {max_bytes!r}")
    try:
        io.TextIOWrapper(io.BytesIO(), encoding)
    except LookupError:
        raise ValueError(f"encoding must name a text encoding, but is {encoding!r}") from None
    file = File(_path_of(source), encoding, int(min(max_bytes, 2**62)))
    is_open = not isinstance(source, str | os.PathLike)
    if not is_open and Path(file.path).is_dir():
        paths: list[PurePath] = [path for path in Path(file.path).iterdir() if path.is_file()]
        return _choose(file, paths, preferred, wanted), True
    with file.blamed():
        content = _read_open(source, file.max_bytes) if is_open else file._unpacked()
        members = None if isinstance(content, str) else archive_members(content, file.max_bytes)
        if members is None:
            return replace(file, content=content, archive={} if is_open else None), False
        if _WORKBOOKS & members.keys():
            raise ValueError("it is a workbook or a document: save its table as CSV")
    archive = {file.path / name.lstrip("/"): data for name, data in members.items()}
    return _choose(replace(file, archive=archive), list(archive), preferred, wanted), True


def _path_of(source: Any) -> PurePath:
    if isinstance(source, str | os.PathLike):
        if isinstance(source, str) and "\n" in source:
            raise ValueError("expected a path, but got lines of text: wrap them in io.StringIO")
        return Path(os.path.expanduser(source))
    if not hasattr(source, "read"):
        raise TypeError(f"expected a path or an open file, but got {type(source).__name__}")
    name = getattr(source, "name", None)
    return PurePath(name) if name and isinstance(name, str) else PurePosixPath("the open file")


def _read_open(stream: Any, limit: int) -> bytes | str:
    if getattr(stream, "closed", False) or not getattr(stream, "readable", lambda: True)():
        raise ValueError("it is closed, or open only for writing")
    content = read_up_to(stream, limit)
    return content if isinstance(content, str) else decompress(content, limit)


def _choose(folder: File, paths: list[PurePath], preferred: tuple[str, ...], wanted: str) -> File:
    # macOS adds hidden twins; and of x and x.gz, the plain one sorts last here, and so stays.
    files = (replace(folder, path=p) for p in sorted(paths, reverse=True) if p.name[:1] != ".")
    visible = list({(file.path.parent, file.name): file for file in files}.values())[::-1]
    data = [file for file in visible if not _NOT_DATA.match(file.name)]
    fitting = ([f for f in data if re.fullmatch(mark, f.name, re.IGNORECASE)] for mark in preferred)
    found = next(filter(None, fitting), [])
    if len(found or data) == 1:
        return (found or data)[0]
    listed = ", ".join(str(file.path.relative_to(folder.path)) for file in (found or data)[:8])
    problem = "several files that could be meant" if found else f"no {wanted or 'lone file'}"
    step = "pass the path" if folder.archive is None else "unpack it, and pass the path"
    raise ValueError(f"{folder.path} holds {problem} ({listed or 'no data'}): {step} of one file")
