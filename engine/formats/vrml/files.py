"""Reading a world's files, each once: the one asked for, its Inlines and its EXTERNPROTOs."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from urllib.parse import unquote

from engine.errors import EngineError
from engine.formats import references
from engine.formats.gzipped import unpacked
from engine.formats.text import decode
from engine.formats.vrml.classic import read_classic
from engine.formats.vrml.syntax import Proto, Scope, Skipped, Source, check_depth
from engine.formats.vrml.xml_encoding import read_xml
from engine.limits import OverLimit, check_limit

_LEADING = re.compile(r"[\ufeff \t\n]*+(.{0,200})")
_HEADER = re.compile(r"#[ \t]*(VRML|X3D|Inventor)[ \t]*V?(\d)?", re.IGNORECASE)


class Files:
    def __init__(self, skipped: Skipped) -> None:
        self._skipped = skipped
        self._read: dict[Path | tuple[bytes, Path], Scope | EngineError] = {}
        self._data: dict[str, tuple[bytes, str]] = {}
        self._embedded_bytes = 0
        self._found: dict[tuple[str, Path], Path | None] = {}
        self._definitions: dict[Proto, Proto | None] = {}

    def read(self, path: Path) -> Scope:
        return self._once(path.resolve(), path, lambda: _contents(path))

    def _embedded(self, data: bytes, folder: Path, place: str) -> Scope:
        """The file in a data URL. Its own URLs start from the folder of the file that holds it."""
        name = f"{place} (data URL)"

        def contents() -> bytes:
            # One small file can hold many that are packed, so they are counted together.
            plain = unpacked(data, name)
            self._embedded_bytes += len(plain)
            check_limit("unpacked_bytes", self._embedded_bytes, f"{place}: the size of data URLs")
            return plain

        return self._once((data, folder), folder / name, contents)

    def _once(
        self, key: Path | tuple[bytes, Path], path: Path, contents: Callable[[], bytes]
    ) -> Scope:
        if key not in self._read:
            try:
                self._read[key] = _parse(Source(path, self._skipped), contents())
            except OverLimit:
                raise
            except EngineError as fault:
                self._read[key] = fault
        result = self._read[key]
        if isinstance(result, EngineError):
            raise result
        return result

    def definition(self, proto: Proto, depth: int = 0) -> Proto | None:
        """The PROTO that an EXTERNPROTO stands for."""
        if proto.urls is None:
            return proto
        if proto not in self._definitions:
            check_depth(depth, proto.place)
            self._definitions[proto] = None
            self._definitions[proto] = self._look_up(proto, proto.urls, depth)
        return self._definitions[proto]

    def _look_up(self, proto: Proto, urls: tuple[str, ...], depth: int) -> Proto | None:
        faults: list[str] = []
        folder = proto.body.source.folder
        for url, scope in self.readable(urls, folder, proto.place, faults):
            fragment = self._data[url][1] if url in self._data else url.partition("#")[2]
            name = unquote(fragment).strip()
            first = next((each for each in scope.protos.values() if each.urls is None), None)
            found = scope.protos.get(name) if name else first
            if found is not None and (found := self.definition(found, depth + 1)) is not None:
                return found
            faults.append(f"{url[:200]!r} defines no such PROTO")
        cause = "; ".join(faults) or "it has no URL"
        self._skipped.add(proto.place, f"EXTERNPROTO {proto.name} is skipped: {cause}")
        return None

    def readable(
        self, urls: tuple[str, ...], folder: Path, place: str, faults: list[str]
    ) -> Iterator[tuple[str, Scope]]:
        """Each of `urls` that can be read, in turn. Why the others cannot is added to `faults`."""
        for url in filter(str.strip, urls):
            try:
                yield url, self._at(url, folder, place)
            except OverLimit:
                raise
            except EngineError as fault:
                faults.append(str(fault))

    def _at(self, url: str, folder: Path, place: str) -> Scope:
        if references.is_data(url):
            if url not in self._data:
                self._data[url] = references.data_of(url)
            return self._embedded(self._data[url][0], folder, place)
        if (url, folder) not in self._found:
            self._found[url, folder] = references.resolve(url, folder)
        if (path := self._found[url, folder]) is not None:
            return self.read(path)
        if references.is_remote(url):
            raise EngineError(f"the remote URL {url[:200]!r} is not fetched")
        raise EngineError(f"the file {url[:200]!r} is missing")


def _parse(source: Source, contents: bytes) -> Scope:
    name = source.path.name
    text = decode(contents)
    head = found[1] if (found := _LEADING.match(text)) else ""
    if head.startswith("<"):
        return read_xml(text, source)
    if (header := _HEADER.match(head)) is None:
        try:
            scope = read_classic(text, source)
        except OverLimit:
            raise
        except EngineError as fault:
            raise EngineError(f"{fault} (and the file has no VRML or X3D header)") from None
        if not (scope.roots or scope.protos):
            raise EngineError(f"{name} is empty: it has no VRML or X3D header and no nodes")
        return scope
    if header[1].lower() == "inventor":
        raise EngineError(f"{name} is an Open Inventor file; convert it to VRML97 or X3D")
    if header[1].upper() == "VRML" and header[2] == "1":
        raise EngineError(f"{name} is VRML 1.0, which is not read; convert it to VRML97 or X3D")
    scope = read_classic(text, source)
    if not (scope.roots or scope.protos):
        source.skipped.add(name, "there are no nodes after the header; is the file cut short?")
    return scope


def _contents(path: Path) -> bytes:
    try:
        size = path.stat().st_size
        check_limit("unpacked_bytes", size, f"{path.name}: its size")
        with path.open("rb") as file:
            # The system's endless files pass for regular ones of size 0.
            data = file.read(size)
    except OSError as fault:
        raise EngineError(f"cannot read {path}: {fault.strerror}") from None
    return unpacked(data, path.name)
