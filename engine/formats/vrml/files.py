"""Reading a world's files, each once: the one asked for, its Inlines and its EXTERNPROTOs."""

import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from engine.errors import EngineError
from engine.formats import references
from engine.formats.text import decode
from engine.formats.vrml.classic import read_classic
from engine.formats.vrml.syntax import Proto, Scope, Skipped, Source
from engine.formats.vrml.xml_encoding import read_xml

MAX_BYTES = 256 << 20
"""The size of a file once it is unpacked."""
MAX_PACKINGS = 3
"""Web servers gzip files that are gzipped already."""

_GZIP = b"\x1f\x8b"
_HEADER = re.compile(r"#[ \t]*(VRML|X3D|Inventor)[ \t]*V?(\d)?", re.IGNORECASE)


class Files:
    def __init__(self, skipped: Skipped) -> None:
        self._skipped = skipped
        self._read: dict[Path, Scope | EngineError] = {}
        self._found: dict[tuple[str, Path], Path | None] = {}
        self._definitions: dict[Proto, Proto | None] = {}

    def read(self, path: Path) -> Scope:
        key = path.resolve()
        if key not in self._read:
            try:
                self._read[key] = _parse(Source(path, self._skipped))
            except EngineError as fault:
                self._read[key] = fault
        result = self._read[key]
        if isinstance(result, EngineError):
            raise result
        return result

    def inline(self, urls: tuple[str, ...], folder: Path, place: str) -> Scope | None:
        """The first of `urls` that can be read."""
        faults: list[str] = []
        for _, scope in self._readable(urls, folder, faults):
            return scope
        if faults:
            self._skipped.add(place, f"an Inline is skipped: {'; '.join(faults)}")
        return None

    def definition(self, proto: Proto) -> Proto | None:
        """The PROTO that an EXTERNPROTO stands for."""
        if proto.urls is None:
            return proto
        if proto not in self._definitions:
            self._definitions[proto] = None
            self._definitions[proto] = self._look_up(proto, proto.urls)
        return self._definitions[proto]

    def _look_up(self, proto: Proto, urls: tuple[str, ...]) -> Proto | None:
        faults: list[str] = []
        for url, scope in self._readable(urls, proto.body.source.folder, faults):
            name = unquote(url.partition("#")[2]).strip()
            first = next((each for each in scope.protos.values() if each.urls is None), None)
            found = scope.protos.get(name) if name else first
            if found is not None and (found := self.definition(found)) is not None:
                return found
            faults.append(f"{url!r} defines no such PROTO")
        cause = "; ".join(faults) or "it has no URL"
        self._skipped.add(proto.place, f"EXTERNPROTO {proto.name} is skipped: {cause}")
        return None

    def _readable(
        self, urls: tuple[str, ...], folder: Path, faults: list[str]
    ) -> Iterator[tuple[str, Scope]]:
        for url in filter(str.strip, urls):
            if (url, folder) not in self._found:
                self._found[url, folder] = references.resolve(url, folder)
            if (path := self._found[url, folder]) is not None:
                try:
                    yield url, self.read(path)
                except EngineError as fault:
                    faults.append(str(fault))
            elif references.is_remote(url):
                faults.append(f"the remote URL {url[:200]!r} is not fetched")
            else:
                faults.append(f"the file {url[:200]!r} is missing")


def _parse(source: Source) -> Scope:
    name = source.path.name
    text = decode(_contents(source.path))
    head = text[:4096].lstrip("\ufeff \t\n")
    if head.startswith("<"):
        return read_xml(text, source)
    if (header := _HEADER.match(head)) is None:
        try:
            scope = read_classic(text, source)
        except EngineError as fault:
            raise EngineError(f"{fault} (and the file has no VRML or X3D header)") from None
        if not (scope.roots or scope.protos):
            raise EngineError(f"{name} is empty: it has no VRML or X3D header and no nodes")
        return scope
    if header[1].lower() == "inventor":
        raise EngineError(f"{name} is an Open Inventor file; convert it to VRML97 or X3D")
    if header[1].upper() == "VRML" and header[2] == "1":
        raise EngineError(f"{name} is VRML 1.0, which is not read; convert it to VRML97 or X3D")
    return read_classic(text, source)


def _contents(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(min(path.stat().st_size or MAX_BYTES, MAX_BYTES) + 1)
    except OSError as fault:
        raise EngineError(f"cannot read {path}: {fault.strerror}") from None
    for _ in range(MAX_PACKINGS):
        if data.startswith(_GZIP) and len(data) <= MAX_BYTES:
            data = _unpack(data, path.name)
    if len(data) > MAX_BYTES:
        raise EngineError(f"{path.name} holds more than {MAX_BYTES >> 20} MB, which is too much")
    return data


def _unpack(data: bytes, name: str) -> bytes:
    """Stops just past MAX_BYTES. Whatever follows the last gzip member is padding."""
    parts, room = [], MAX_BYTES + 1
    while room and data.startswith(_GZIP):
        stream = zlib.decompressobj(wbits=31)
        try:
            parts.append(stream.decompress(data, room))
        except zlib.error as fault:
            raise EngineError(f"{name}: the gzip data is damaged ({fault})") from None
        room -= len(parts[-1])
        if room and not stream.eof:
            raise EngineError(f"{name}: the gzip data is cut short")
        data = stream.unused_data
    return b"".join(parts)
