"""Finding a data set's files in the user's folder, in the cache, or on the internet."""

import hashlib
import io
import os
import shutil
import time
import zipfile
from functools import cache
from importlib import resources
from pathlib import Path
from typing import NamedTuple

lazy import pooch

from hyperjax._utilities import progress
from hyperjax.io import replacing

_FAILURES = OSError, ValueError, zipfile.BadZipFile  # ValueError: the checksum is wrong
_WAITS = 1, 3  # the seconds before each further attempt at a download


class Remote(NamedTuple):
    path: str  # the data set's name, a slash, and the file's
    checksum: str
    url: str  # after a "#", the path of the file within a zip at that address

    def is_in(self, folder: Path) -> bool:
        file = folder / self.path
        return file.is_file() and f"sha256:{pooch.file_hash(str(file))}" == self.checksum


@cache
def registry() -> list[Remote]:
    lines = resources.files(__package__).joinpath("registry.txt").read_text("utf-8").splitlines()
    return [Remote(*line.split()) for line in lines]


def fetch(name: str, files: list[Remote]) -> Path:
    """Return the folder of this name with all the files, and download those not at hand."""
    local = _folder("HYPERJAX_DATA")
    at_hand = [file for file in files if local and _is_at_hand(file, local)]
    if local and at_hand == files:
        return local / name
    store = _folder("HYPERJAX_CACHE") or Path(pooch.os_cache("hyperjax"))
    missing = [file for file in files if not file.is_in(store)]
    if missing:
        _make(store / name)
    for file in missing:
        if local and file in at_hand:
            with (local / file.path).open("rb") as source, replacing(store / file.path) as copy:
                shutil.copyfileobj(source, copy)
    missing = [file for file in missing if file not in at_hand]
    for k, file in enumerate(missing):
        try:
            _download(file, store)
        except _FAILURES as error:
            addresses = "".join(f"\n  {each.url}" for each in missing[k:])
            unzip = " (the path after # lies within a zip)" * ("#" in addresses)
            raise OSError(
                f"could not download {name!r}. Fetch these files{unzip}:{addresses}\n"
                f"and put them, as they are, in {(local or store) / name}\n"
                f"The cause was {type(error).__name__}: {error}"
            ) from None
    return store / name


def _folder(variable: str) -> Path | None:
    return Path(value).expanduser() if (value := os.environ.get(variable)) else None


def _is_at_hand(file: Remote, folder: Path) -> bool:
    """Return whether the user's folder has the file, and raise if the copy there differs."""
    if not (folder / file.path).exists():
        return False
    if not file.is_in(folder):  # the user may have edited it, so neither use it nor ignore it
        raise ValueError(
            f"{folder / file.path} is not the published file, as its checksum differs: replace it "
            f"with {file.url}, or remove it. To use it as it is, pass its folder to "
            "hj.read_hypergraph or hj.read_multiplex"
        )
    return True


def _make(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise OSError(
            f"cannot keep data in {folder} ({error.strerror}): set HYPERJAX_CACHE to another folder"
        ) from None


def _download(file: Remote, store: Path) -> None:
    """Try again after any failure but the server's plain refusal, and keep only a whole file."""
    mirror = os.environ.get("HYPERJAX_MIRROR")
    url = f"{mirror.rstrip('/')}/{file.path}" if mirror else file.url
    for wait in *_WAITS, None:
        try:
            data = _get(url, file.path)
            if (found := f"sha256:{hashlib.sha256(data).hexdigest()}") != file.checksum:
                raise ValueError(f"the file's SHA256 is {found}, and not {file.checksum}")
            break
        except _FAILURES as error:
            status = getattr(getattr(error, "response", None), "status_code", 500)
            if wait is None or (status < 500 and status not in (408, 429)):
                raise
            time.sleep(wait)
    with replacing(store / file.path) as copy:
        copy.write(data)


def _get(url: str, description: str) -> bytes:
    address, _, member = url.partition("#")
    with progress(description, total=1, unit="B", unit_scale=True) as bar:
        pooch.HTTPDownloader(progressbar=bar)(address, stream := io.BytesIO(), None)
    return zipfile.ZipFile(stream).read(member) if member else stream.getvalue()
