"""A .gltf or .glb file: its JSON, and the bytes that it refers to."""

import json
import struct
from pathlib import Path

import numpy as np

from engine.errors import EngineError
from engine.formats.gltf.compression import MESHOPT, decode_meshopt
from engine.formats.gltf.elements import Element
from engine.formats.gltf.original import Original
from engine.formats.gzipped import unpacked
from engine.formats.references import data_of, is_data, is_remote, resolve
from engine.formats.text import decode
from engine.limits import check_limit

_WIDENING = 16
"""Plain data grows by up to this factor on its way to floats, which is not unpacking."""
_BLOCK = 1 << 20
_NOT_PUNCTUATION = bytes(set(range(256)) - set(b'"[]{},'))


class Document:
    def __init__(self, path: Path, allow_outside: bool, data: bytes | None = None) -> None:
        self.data = data = path.read_bytes() if data is None else data
        self._spent, self._unpacked = -_WIDENING * len(data), 0
        data = unpacked(data, "the file")
        text, self._binary = _chunks(data) if data.startswith(b"glTF") else (data, None)
        self.root = _parse(text)
        self.folder, self._allow_outside = path.parent, allow_outside
        self.skipped: dict[str, None] = {}
        if data.startswith(b"glTF") and (end := int.from_bytes(data[8:12], "little")) > len(data):
            self.skip(f"the file may be cut short: it has {len(data)} of its {end} bytes")
        self._lists: dict[str, list[Element]] = {}
        self._buffers: dict[int, memoryview] = {}
        self._views: dict[int, memoryview] = {}
        self._read: dict[Path, bytes] = {}
        self.files: dict[str, bytes] = {}
        """The neighbouring buffers that were read, by their URIs."""

    @classmethod
    def reopened(cls, original: Original) -> "Document":
        """With JSON of its own, to edit."""
        document = cls(original.path, original.allow_outside, original.data)
        document.files.update(original.buffers)
        return document

    def __getitem__(self, kind: str) -> list[Element]:
        """One of the file's lists, such as "nodes"."""
        if kind not in self._lists:
            owner = self.root.extension("KHR_lights_punctual") if kind == "lights" else self.root
            if kind == "nodes":
                check_limit("entities", len(owner.items(kind)), "the number of nodes")
            self._lists[kind] = owner.children(kind)
        return self._lists[kind]

    def skip(self, message: str) -> None:
        self.skipped[message.encode(errors="replace").decode()] = None

    def spend(self, size: int, element: Element) -> None:
        """Call before making `size` bytes on an element's word."""
        self._spent += size
        what = f"{element.place}: the memory that sparse and repeated data ask for"
        check_limit("unpacked_bytes", self._spent, what)

    def unpack(self, count: int, size: int, element: Element) -> None:
        """Call before decompressing `count` elements of `size` bytes."""
        check_limit("elements", count, f"{element.place}: its count of {count:,}")
        self._unpacked += count * size
        check_limit("unpacked_bytes", self._unpacked, f"{element.place}: the unpacked size")

    def view(self, view: Element) -> memoryview:
        if view.index not in self._views:
            packed = next(filter(lambda each: each.members, map(view.extension, MESHOPT)), None)
            if packed is None:
                self._views[view.index] = self.stored(view)
            else:
                data = self.stored(packed)
                self.unpack(packed.whole("count"), packed.whole("byteStride"), packed)
                self._views[view.index] = memoryview(decode_meshopt(packed, data))
        return self._views[view.index]

    def image(self, image: Element) -> bytes | Path:
        if "bufferView" in image:
            return bytes(self.view(image.follow("bufferView", self["bufferViews"])))
        return self._locate(image)

    def stored(self, view: Element) -> memoryview:
        """A view's bytes as the file holds them."""
        buffer = view.follow("buffer", self["buffers"])
        if buffer.index not in self._buffers:
            self._buffers[buffer.index] = memoryview(self._load(buffer))
            size, declared = len(self._buffers[buffer.index]), buffer.whole("byteLength", 0)
            # Some exporters count padding that they do not write.
            if size + 3 < declared:
                self.skip(f"{buffer.place} may be cut short: it has {size} of {declared} bytes")
        data, start = self._buffers[buffer.index], view.whole("byteOffset", 0)
        end = start + view.whole("byteLength")
        if end > len(data):
            raise view.error(f"ends at byte {end}, past the {len(data)} bytes of {buffer.place}")
        return data[start:end]

    def _load(self, buffer: Element) -> bytes:
        if "uri" not in buffer:
            if buffer.index or self._binary is None:
                raise buffer.error("is missing: it has no uri, and no binary chunk holds it")
            return self._binary
        if (uri := buffer.text("uri")) in self.files:
            return self.files[uri]
        source = self._locate(buffer)
        if isinstance(source, bytes):
            return source
        file = source.resolve()
        # Any file at all would pass for vertices, and could leave again in an export.
        if not self._allow_outside and not file.is_relative_to(self.folder.resolve()):
            raise buffer.error(
                f"is {buffer.text('uri')!r}, outside the model's folder; "
                "to read it, pass --allow-outside (allow_outside=True)"
            )
        if file not in self._read:
            try:
                self._read[file] = file.read_bytes()
            except OSError as error:
                raise buffer.error(f"cannot be read from {source}: {error.strerror}") from None
            self._spent -= _WIDENING * len(self._read[file])
        return self.files.setdefault(uri, self._read[file])

    def _locate(self, element: Element) -> bytes | Path:
        uri = element.text("uri")
        if is_data(uri):
            try:
                return data_of(uri)[0]
            except EngineError:
                raise element.error("has a data URI that cannot be decoded") from None
        if is_remote(uri):
            raise element.error(f"is at {uri[:200]!r}, and only local files are read")
        file = resolve(uri, self.folder)
        if file is None:
            raise element.error(f"is missing: there is no regular file {uri[:200]!r}")
        return file


def _chunks(data: bytes) -> tuple[bytes, bytes | None]:
    """The JSON and the binary chunk of a .glb file."""
    if len(data) < 20:
        raise EngineError("the file is cut short within its header")
    version, length = struct.unpack_from("<II", data, 4)
    if version != 2:
        raise EngineError(f"it is glTF version {version}, and only 2 is read")
    found: dict[bytes, bytes] = {}
    start = 12
    while start + 8 <= len(data) and len(found.keys() & {b"JSON", b"BIN\0"}) < 2:
        size, kind = struct.unpack_from("<I4s", data, start)
        end = start + 8 + size
        if end > len(data):
            if found and start >= length:
                break  # Stray bytes after the declared end.
            raise EngineError(f"the file is cut short: a chunk ends at byte {end} of {len(data)}")
        found.setdefault(kind, data[start + 8 : end])
        start = end
    if b"JSON" not in found:
        raise EngineError("the file has no JSON chunk")
    return found[b"JSON"].rstrip(b"\0"), found.get(b"BIN\0")


def _check_size(text: str) -> None:
    """Measure the JSON by its punctuation, before any object is made from it."""
    text = text.replace("\\\\", "").replace('\\"', "")
    quotes = depth = values = 0
    for start in range(0, len(text), _BLOCK):
        block = text[start : start + _BLOCK].encode("ascii", "ignore")
        marks = np.frombuffer(block.translate(None, _NOT_PUNCTUATION), np.uint8)
        is_quote = marks == ord('"')
        marks = marks[np.logical_xor.accumulate(is_quote) == bool(quotes % 2)]
        opens, closes = ((marks == a) | (marks == b) for a, b in (b"[{", b"]}"))
        steps = opens.view(np.int8) - closes.view(np.int8)
        check_limit("depth", depth + int(steps.cumsum().max(initial=0)), "the nesting of the JSON")
        quotes, depth = quotes + int(is_quote.sum()), depth + int(steps.sum())
        values += int((opens | (marks == ord(","))).sum())
        check_limit("elements", values, "the number of values in the JSON")


def _parse(data: bytes) -> Element:
    text = decode(data)
    _check_size(text)
    try:
        root = Element(json.loads(text, strict=False))
    except ValueError as error:
        raise EngineError(f"it is neither binary glTF nor JSON: {error}") from None
    except RecursionError:
        raise EngineError("the JSON is nested too deeply") from None
    if "asset" not in root and "nodes" not in root:
        raise EngineError("it is JSON, but has neither the asset nor the nodes of glTF")
    version = str(root.child("asset").members.get("version", "2.0"))
    if version.partition(".")[0] != "2":
        raise EngineError(f"it is glTF version {version[:20]!r}, and only 2 is read")
    return root
