import errno
import re
import sys
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest

from engine import EngineError
from engine.formats import output
from engine.formats.output import whole_file


def write(path, failure=None):
    with whole_file(path) as file:
        file.write(b"new")
        if failure:
            raise failure


@pytest.mark.parametrize(
    ("failure", "raised"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "No space"), EngineError)],
)
def test_a_failure_leaves_the_old_file_and_nothing_else(tmp_path, failure, raised):
    (tmp_path / "out").write_bytes(b"old")
    with pytest.raises(raised):
        write(tmp_path / "out", failure)
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [("out", b"old")]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such links or permissions")
def test_a_link_is_written_through_and_permissions_are_kept(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.touch(mode=0o640)
    link.symlink_to(real)
    write(link)
    assert link.is_symlink()
    assert (real.read_bytes(), real.stat().st_mode & 0o777) == (b"new", 0o640)


@pytest.mark.parametrize(("name", "cause"), [("missing/out", "no folder"), (".", "is a folder")])
def test_an_impossible_path_is_explained(tmp_path, name, cause):
    with pytest.raises(EngineError, match=cause):
        write(tmp_path / name)


@contextmanager
def held_open(path, monkeypatch):
    """Only Windows refuses to replace an open file, so elsewhere its refusal is imitated."""
    replace = Path.replace

    def refusing(draft, target):
        if target.name == path.name and not file.closed:
            raise PermissionError(errno.EACCES, "Access is denied", str(draft))
        return replace(draft, target)

    if sys.platform != "win32":
        monkeypatch.setattr(Path, "replace", refusing)
    with path.open("rb") as file:
        yield file


def test_a_file_whose_target_is_held_open_is_kept_under_an_unused_name(tmp_path, monkeypatch):
    (tmp_path / "a.mp4").write_bytes(b"old")
    (tmp_path / "a.new.mp4").write_bytes(b"other")
    message = r"cannot replace .*a\.mp4, .* open; the new file is kept as .*a\.new-2\.mp4"
    with held_open(tmp_path / "a.mp4", monkeypatch), pytest.raises(EngineError, match=message):
        write(tmp_path / "a.mp4")
    found = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
    assert found == {"a.mp4": b"old", "a.new.mp4": b"other", "a.new-2.mp4": b"new"}


def test_a_target_that_is_held_for_a_moment_is_replaced(tmp_path, monkeypatch):
    (tmp_path / "out").write_bytes(b"old")
    with held_open(tmp_path / "out", monkeypatch) as file:
        monkeypatch.setattr(output.time, "sleep", lambda seconds: seconds and file.close())
        write(tmp_path / "out")
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [("out", b"new")]


@pytest.mark.parametrize(
    ("name", "part"), [("walk:1.glb", ":"), ("why?.png", "?"), ("Aux.tar.glb", "Aux")]
)
def test_a_name_that_windows_reserves_is_refused_there(tmp_path, monkeypatch, name, part):
    monkeypatch.setattr(output, "sys", SimpleNamespace(platform="win32"))
    with pytest.raises(EngineError, match=re.escape(f"Windows reserves {part!r}")):
        write(tmp_path / name)
    write(tmp_path / "console.glb")
    assert [path.name for path in tmp_path.iterdir()] == ["console.glb"]
