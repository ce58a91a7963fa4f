"""Output files that appear whole or not at all."""

import errno
import filecmp
import os
import re
import secrets
import shutil
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import BinaryIO

from engine.errors import EngineError, warn
from engine.sources import is_source
from engine.stopping import raise_pending_signal, unwinding_when_stopped

_OUT_OF_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
# Windows takes these for a device or for a hidden stream of another file, or refuses them.
_RESERVED_NAME = re.compile(r'[<>:"|?*]|^(con|prn|aux|nul|com[1-9]|lpt[1-9]) *\.', re.IGNORECASE)
_SECONDS_BEFORE_RETRIES = (0.05, 0.15, 0.3, 0.5)


@contextmanager
def whole_file(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A binary file that takes the place of `path` only if the block ends without an error.

    A file that the output was made from is first kept under another name. If `path` cannot be
    replaced, the new file is kept under another name, which the error gives.
    """
    named = Path(path)
    if sys.platform == "win32" and (reserved := _RESERVED_NAME.search(named.name)):
        part = reserved[1] or reserved[0]
        raise EngineError(f"cannot write {named}: Windows reserves {part!r} in the name of a file")
    if named.is_dir():
        raise EngineError(f"cannot write {named}: it is a folder")
    if named.exists() and not named.is_file():
        # A pipe or a device is there to be written to, not replaced.
        with named.open("wb") as stream:
            yield stream
        return

    target = Path(os.path.realpath(named))
    if not target.parent.is_dir():
        raise EngineError(f"cannot write {named}: there is no folder {target.parent}")
    if target.exists() and not os.access(target, os.W_OK):
        raise EngineError(f"cannot write {named}: it is read-only")
    draft = target.with_name(f".{target.name[:40]}.{secrets.token_hex(4)}.part")
    kept = None
    with unwinding_when_stopped():
        try:
            with draft.open("xb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            raise_pending_signal()
            if target.exists():
                shutil.copymode(target, draft)
                if is_source(target) and not filecmp.cmp(target, draft, shallow=False):
                    kept = _keep(target)
            _replace(target, draft, named)
        except OSError as error:
            if error.errno in _OUT_OF_ROOM or str(error.filename) == str(draft):
                raise EngineError(f"cannot write {named}: {error.strerror}") from error
            raise
        finally:
            if draft.exists():
                draft.unlink()
    if kept is not None:
        warn(f"{named} was also an input, so it was first kept as {kept.name}")


def _replace(target: Path, draft: Path, named: Path) -> None:
    """Windows replaces no file that is open. A virus scanner soon lets go; a player does not."""
    for seconds in (0, *_SECONDS_BEFORE_RETRIES):
        time.sleep(seconds)
        with suppress(PermissionError):
            draft.replace(target)
            return
    kept = draft.replace(_unused_name(target, ".new"))
    raise EngineError(
        f"cannot replace {named}, which another program may have open; "
        f"the new file is kept as {kept}"
    )


def _unused_name(file: Path, tag: str) -> Path:
    tags = (tag if number == 1 else f"{tag}-{number}" for number in count(1))
    names = (file.with_stem(file.stem + each) for each in tags)
    return next(name for name in names if not os.path.lexists(name))


def remove_drafts(paths: Iterable[Path]) -> None:
    """Clear up after processes that were killed while they were writing some of these."""
    targets = {Path(os.path.realpath(path)) for path in paths}
    names = {(target.parent, f".{target.name[:40]}") for target in targets}
    for folder in {folder for folder, _ in names}:
        for draft in folder.glob(".*.????????.part"):
            if (folder, draft.name.rsplit(".", 2)[0]) in names:
                draft.unlink(missing_ok=True)


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise EngineError(f"cannot make the folder {folder}: {error.strerror}") from error


def is_kept_original(file: Path) -> bool:
    """Whether it is a copy that `whole_file` made of an input, which is still beside it."""
    match = re.fullmatch(r"(.+)\.original(-\d+)?", file.stem)
    return match is not None and file.with_name(match[1] + file.suffix).exists()


def _keep(file: Path) -> Path:
    """A copy beside it, where whatever it refers to is still found."""
    kept = _unused_name(file, ".original")
    with whole_file(kept) as copy, file.open("rb") as original:
        shutil.copyfileobj(original, copy)
    shutil.copystat(file, kept)
    return kept
