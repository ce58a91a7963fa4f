"""Finding what a file refers to: a local file, or the bytes of a data URL."""

import base64
import os
import re
import unicodedata
from pathlib import Path
from urllib.parse import unquote, unquote_to_bytes

from engine.errors import EngineError
from engine.sources import local_copy, note_source, note_unresolved

# Two letters or more, since "C:" is a drive.
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]+:", re.IGNORECASE)
_LOCAL_FILE = re.compile(r"file:(?://(?:localhost(?=/))?)?(?:/(?=[a-z]:/))?", re.IGNORECASE)
_ABSOLUTE = re.compile(r"/|[a-z][:|]/", re.IGNORECASE)
_LONGEST_TAIL = 32
_DATA = re.compile(r"\s*data:", re.IGNORECASE)


def is_data(url: str) -> bool:
    return _DATA.match(url) is not None


def data_of(url: str) -> tuple[bytes, str]:
    """What a data URL holds (RFC 2397), and its fragment.

    Only base64 has a fragment, since authors paste in plain text without escaping its "#".
    """
    header, comma, payload = url.partition(",")
    if not comma:
        raise EngineError("a data URL has no comma before its data")
    try:
        if not header.rstrip().lower().endswith(";base64"):
            return unquote_to_bytes(payload), ""
        payload, _, fragment = payload.partition("#")
        return base64.b64decode(unquote_to_bytes(payload) + b"==", altchars=b"-_"), fragment
    except ValueError:
        raise EngineError("a data URL cannot be decoded") from None


def is_remote(url: str) -> bool:
    """Whether `url` has a scheme other than file:, or names a host."""
    url = url.strip().replace("\\", "/")
    if local := _LOCAL_FILE.match(url):
        return url.startswith("//", local.end())
    return url.startswith("//") or _SCHEME.match(url) is not None


def resolve(url: str, folder: Path) -> Path | None:
    """The regular local file that `url` means, starting from `folder`, or None.

    Backslashes, letter case, percent-encoding, "file:" and a "#fragment" are all forgiven. An
    absolute path from its author's machine is also looked for, by its last parts, in `folder`.
    """
    if is_remote(url):
        return None
    written = url.strip().replace("\\", "/")
    if local := _LOCAL_FILE.match(written):
        written = written[local.end() :]
    bare = written.partition("#")[0]
    decoded = [
        unquote(each, encoding)
        for each in (bare, bare.partition("?")[0])
        for encoding in ("utf-8", "cp1252")
    ]
    for name in dict.fromkeys(each.replace("\\", "/") for each in (written, bare, *decoded)):
        if name.startswith("//"):
            continue
        parts = Path(name).parts
        first = max(1, len(parts) - _LONGEST_TAIL)
        tails = range(first, len(parts)) if _ABSOLUTE.match(name) else ()
        for start in (0, *tails):
            if found := _find(folder, local_copy(Path(*parts[start:])).parts):
                note_source(found)
                return found
    note_unresolved(url, folder)
    return None


def folded(name: str) -> str:
    """macOS stores an accent apart from its letter."""
    return unicodedata.normalize("NFD", name).casefold()


def _find(path: Path, parts: tuple[str, ...]) -> Path | None:
    try:
        for part in parts:
            if not (path / part).exists():
                wanted = folded(part)
                alike = [name for name in os.listdir(path) if folded(name) == wanted]
                if not alike:
                    return None
                part = min(alike)
            path = path / part
        return path if path.is_file() else None
    except (OSError, ValueError):
        return None
