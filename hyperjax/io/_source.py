"""Where text comes from: a path, a folder, an archive or an open file."""

import io
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path, PurePath, PurePosixPath
from typing import IO, Any

import numpy as np

from hyperjax.io._text import Lines, Options
from hyperjax.io._unpack import MAX_MEMBERS, TooLargeError, archive_members, read_unpacked

Source = str | os.PathLike[str] | IO[bytes] | IO[str]

_PACKINGS = "", ".gz", ".bz2", ".xz", ".zst"
_HIDDEN = re.compile(r"\.[^.]|__MACOSX")
_NOT_DATA = re.compile(r"readme|licen[cs]e|citation|thumbs\.db|desktop\.ini", re.IGNORECASE)
_NOT_TEXT = "it is not text, packed or plain, unless you pass encoding=, as 'cp1252' or 'utf-16': "


@dataclass(frozen=True, repr=False)
class File:
    path: PurePath
    options: Options
    content: bytes | str | None = None  # None until it is unpacked
    archive: Mapping[PurePath, bytes] | None = None  # the files around it, unless on the disk

    @property
    def name(self) -> str:
        """The name without a suffix such as ".gz"."""
        return self.path.stem if self.path.suffix.lower() in _PACKINGS else self.path.name

    def beside(self, name: str) -> File | None:
        """Return the file of this name in the same folder, compressed or not."""
        for path in (self.path.parent / (name + suffix) for suffix in _PACKINGS):
            if os.path.isfile(path) if self.archive is None else path in self.archive:
                return replace(self, path=path, content=None)
        return None

    @cached_property
    def text(self) -> str:
        """The text, with "\\n" for every kind of line end."""
        with self.blamed():
            data = self._unpacked() if self.content is None else self.content
            # An open file may hand over undecoded bytes as surrogates, which `encode` refuses.
            coding = "utf-8" if isinstance(data, str) else self.options.encoding
            text = (data.encode() if isinstance(data, str) else data).decode(coding)
            if "\0" in text:
                raise UnicodeError("it has NUL characters")
        text = text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
        return text.removeprefix("\ufeff")

    @cached_property
    def lines(self) -> Lines:
        """The text without the comments that the user's options describe."""
        return Lines.of(self.text, self.options.comments)

    def numbered(self, count: int, of: str) -> np.ndarray:
        """Return the ids from 1 to a count that the file declares, and that may be false."""
        if count > max((limit := self.options.max_bytes) // 100, len(self.text)):  # 100 bytes each
            raise ValueError(f"it declares {count:,} {of}, and so, {TooLargeError(limit)}")
        return np.arange(1, count + 1)

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Begin each ValueError with this file's path, unless it has another's."""
        try:
            yield
        except ValueError as error:
            if hasattr(error, "filename"):
                raise
            named = ValueError(f"{self.path}: {_NOT_TEXT * isinstance(error, UnicodeError)}{error}")
            vars(named)["filename"] = self.path
            raise named from None

    def _unpacked(self) -> bytes:
        limit = self.options.max_bytes
        if self.archive is not None:
            return read_unpacked(io.BytesIO(self.archive[self.path]), limit)
        with open(self.path, "rb") as stream:
            if os.fstat(stream.fileno()).st_size > limit:
                raise TooLargeError(limit)
            return read_unpacked(stream, limit)


def find_files(source: Source, options: Options, *preferred: str) -> tuple[File | None, list[File]]:
    """Return the folder or archive, if the source is one, and the files that could be meant.

    Those are the shallowest that fit the first of the `preferred` patterns to fit any, or else all.
    """
    file, limit = File(_path_of(source), options), options.max_bytes
    is_open, every = not isinstance(source, str | os.PathLike), list[File]()
    with file.blamed():
        if is_open or not Path(file.path).is_dir():
            content = read_unpacked(source, limit) if is_open else file._unpacked()
            if isinstance(content, str) or (members := archive_members(content, limit)) is None:
                return None, [replace(file, content=content, archive={} if is_open else None)]
            if {"[Content_Types].xml", "META-INF/manifest.xml"} & members.keys():
                raise ValueError("it is a workbook or a document: save its table as CSV")
            visible = (name for name in members if not any(map(_HIDDEN.match, name.split("/"))))
            file = replace(file, archive={file.path / k.lstrip("/"): members[k] for k in visible})
        for paths in _levels(file):
            # Of x and x.gz, the plain one sorts last here, and so stays.
            files = (replace(file, path=path) for path in sorted(paths, reverse=True))
            level = list({(each.path.parent, each.name): each for each in files}.values())[::-1]
            every += (level := [each for each in level if not _NOT_DATA.match(each.name)])
            for pattern in preferred:
                if found := [each for each in level if re.fullmatch(f"(?i){pattern}", each.name)]:
                    return file, found
        return file, every


def only(folder: File | None, files: list[File]) -> File:
    """Return the one file that `find_files` found."""
    if folder is None or len(files) == 1:
        return files[0]
    listed = ", ".join(str(file.path.relative_to(folder.path)) for file in files[:8])
    problem = f"several files that could be meant ({listed})" if files else "no data"
    step = "pass the path" if folder.archive is None else "unpack it, and pass the path"
    raise ValueError(f"{folder.path} holds {problem}: {step} of one file")


def _levels(folder: File) -> Iterator[Iterable[PurePath]]:
    """Yield the paths of the files at each depth. A folder is searched only as deep as is asked."""
    for depth in sorted({len(path.parts) for path in folder.archive or ()}):
        yield [path for path in folder.archive or () if len(path.parts) == depth]
    folders, count = [Path(folder.path)] * (folder.archive is None), 0
    while folders:
        if count > MAX_MEMBERS:
            raise ValueError(f"it has more than {MAX_MEMBERS:,} files: pass the path of one")
        paths = [p for each in folders for p in each.glob("*") if not _HIDDEN.match(p.name)]
        yield [path for path in paths if path.is_file()]
        folders, count = [p for p in paths if p.is_dir(follow_symlinks=False)], count + len(paths)


def _path_of(source: Any) -> PurePath:
    if isinstance(source, str | os.PathLike):
        if isinstance(source, str) and "\n" in source:
            raise ValueError("expected a path, but got lines of text: wrap them in io.StringIO")
        return Path(os.path.expanduser(source))
    if not hasattr(source, "read"):
        raise TypeError(f"expected a path or an open file, but got {type(source).__name__}")
    name = getattr(source, "name", None)
    return PurePath(name) if name and isinstance(name, str) else PurePosixPath("the open file")
