import os
import stat

import pytest

from hyperjax.io._replace import replacing


def write(path, then=lambda: None):
    with replacing(path) as file:
        file.write(b"new")
        then()


def interrupt(*_):
    raise KeyboardInterrupt


@pytest.fixture
def old(tmp_path):
    (path := tmp_path / "file").write_text("old")
    return path


def test_the_old_file_stays_until_the_new_one_is_whole(old):
    seen = []
    write(old, lambda: seen.append(old.read_text()))
    assert (seen, old.read_text(), list(old.parent.iterdir())) == (["old"], "new", [old])


def test_an_interruption_leaves_no_trace(old, monkeypatch):
    for path in old, old.with_name("other"):
        with pytest.raises(KeyboardInterrupt):
            write(path, interrupt)
    monkeypatch.setattr(os, "fsync", interrupt)
    with pytest.raises(KeyboardInterrupt):
        write(old)
    assert (old.read_text(), list(old.parent.iterdir())) == ("old", [old])


@pytest.mark.skipif(os.name != "posix", reason="needs links and modes")
def test_links_and_modes_are_kept(old):
    old.chmod(0o600)
    (link := old.with_name("link")).symlink_to(old)
    write(link)
    assert (link.is_symlink(), old.read_text()) == (True, "new")
    assert stat.S_IMODE(old.stat().st_mode) == 0o600


def test_a_name_of_the_greatest_length(tmp_path):
    write(path := tmp_path / ("a" * 255))
    assert path.read_text() == "new"


def test_places_that_cannot_be_written(old, monkeypatch):
    with pytest.raises(FileNotFoundError, match="does not exist"):
        write(old.parent / "no/file")
    with pytest.raises(PermissionError, match="not an ordinary file"):
        write(old.parent)
    monkeypatch.setattr(os, "access", lambda *_: False)  # root may write whatever the mode
    with pytest.raises(PermissionError, match="read-only"):
        write(old)
    assert old.read_text() == "old"
