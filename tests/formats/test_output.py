import errno
import sys

import pytest

from engine import EngineError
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
