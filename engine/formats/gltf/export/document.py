"""A glTF file in the making: its JSON, its one buffer, and what had to be left out."""

import base64
import json
import struct
from collections import defaultdict
from typing import Any, BinaryIO

import numpy as np

from engine.errors import EngineError
from engine.motion.arrays import Array

Json = dict[str, Any]

VERTICES, _INDICES = 34962, 34963
# By kind and size, since the letter of a C type differs from one system to another.
_COMPONENTS = {"i1": 5120, "u1": 5121, "i2": 5122, "u2": 5123, "i4": 5124, "u4": 5125, "f4": 5126}
_TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}
_MOST_NAMED = 5


class Document:
    def __init__(self) -> None:
        self.lists: dict[str, list[Json]] = defaultdict(list)
        self.extensions: set[str] = set()
        self.data = bytearray()
        self.copyright = ""
        self._open_view: int | None = None
        self._known: dict[object, int] = {}
        self._lost: dict[str, dict[str, None]] = {}

    def add(self, kind: str, item: Json) -> int:
        self.lists[kind].append(item)
        return len(self.lists[kind]) - 1

    def shared(self, kind: str, item: Json) -> int:
        """As `add`, unless an equal item was added this way before."""
        key = kind, repr(item)
        if key not in self._known:
            self._known[key] = self.add(kind, item)
        return self._known[key]

    def view(self, data: bytes, target: int | None = None) -> int:
        view = {"buffer": 0, "byteOffset": len(self.data), "byteLength": len(data)}
        self.data += data
        self.data += bytes(-len(data) % 4)
        self._open_view = None
        return self.add("bufferViews", view if target is None else {**view, "target": target})

    def accessor(self, rows: Array, target: int | None = None, bounds: bool = False) -> int:
        """Store (count,) or (count, width) numbers, once however often they are given."""
        if rows.dtype.kind == "f":
            rows = rows.astype("<f4", copy=False)
            if not np.isfinite(rows).all():
                raise EngineError("the scene holds numbers that are too large for glTF")
        rows = rows.reshape(len(rows), -1)
        data = rows.tobytes()
        key = rows.dtype.str, rows.shape, target, bounds, hash(data), data[-32:]
        if key in self._known:
            return self._known[key]
        accessor: Json = {
            "componentType": _COMPONENTS[rows.dtype.str[1:]],
            "count": len(rows),
            "type": _TYPES[rows.shape[1]],
        }
        if bounds:
            accessor |= {"min": rows.min(axis=0).tolist(), "max": rows.max(axis=0).tolist()}
        if target is not None or accessor["type"] == "MAT4":
            accessor["bufferView"] = self.view(data, target)
        else:
            # Keys need no view of their own, and there may be a great many.
            if self._open_view is None:
                self._open_view = self.view(b"")
            view = self.lists["bufferViews"][self._open_view]
            accessor |= {"bufferView": self._open_view, "byteOffset": view["byteLength"]}
            data += bytes(-len(data) % 4)
            view["byteLength"] += len(data)
            self.data += data
        self._known[key] = self.add("accessors", accessor)
        return self._known[key]

    def indices(self, indices: Array, vertex_count: int) -> int:
        """An accessor for a primitive's indices, in 16 bits if they fit."""
        narrow = indices.astype("<u2" if vertex_count < 2**16 else "<u4")
        return self.accessor(narrow.ravel(), _INDICES)

    def floats(self, accessor: int) -> Array:
        """The numbers of a vertex attribute, end to end."""
        view = self.lists["bufferViews"][self.lists["accessors"][accessor]["bufferView"]]
        start = view["byteOffset"]
        return np.frombuffer(self.data[start : start + view["byteLength"]], "<f4")

    def lose(self, what: str, owner: str | None = None) -> None:
        """Note something that glTF has no place for."""
        owners = self._lost.setdefault(what, {})
        if owner is not None:
            owners[owner] = None

    def losses(self) -> str:
        lines = []
        for what, owners in self._lost.items():
            named = ", ".join(list(owners)[:_MOST_NAMED])
            if len(owners) > _MOST_NAMED:
                named += f" and {len(owners) - _MOST_NAMED} more"
            lines.append(f"{what} ({named})" if named else what)
        return "; ".join(lines)

    def write(self, file: BinaryIO, binary: bool) -> None:
        root: Json = {"asset": {"version": "2.0", "generator": "keyframe-engine"}, "scene": 0}
        if self.copyright:
            root["asset"]["copyright"] = self.copyright
        root |= {kind: items for kind, items in self.lists.items() if items}
        if "lights" in root:
            root["extensions"] = {"KHR_lights_punctual": {"lights": root.pop("lights")}}
        if self.extensions:
            root["extensionsUsed"] = sorted(self.extensions)
        write_file(file, root, self.data, binary)


def write_file(file: BinaryIO, root: Json, data: bytearray, binary: bool) -> None:
    """`data` becomes the first buffer."""
    first, *others = root.pop("buffers", None) or [{}]
    if data:
        root["buffers"] = [{**first, "byteLength": len(data)}, *others]
        if not binary:
            encoded = base64.b64encode(data).decode()
            root["buffers"][0]["uri"] = f"data:application/octet-stream;base64,{encoded}"
    try:
        text = json.dumps(root, separators=(",", ":"), allow_nan=False, ensure_ascii=False)
    except ValueError:
        raise EngineError("the scene holds numbers that are too large for glTF") from None
    # Half of a surrogate pair becomes the escape that JSON has for it.
    header = text.encode(errors="backslashreplace")
    if not binary:
        file.write(header)
        return
    chunks: list[tuple[bytes, bytes | bytearray, bytes]] = [(b"JSON", header, b" ")]
    chunks += [(b"BIN\0", data, b"\0")] if data else []
    size = 12 + sum(8 + len(chunk) + -len(chunk) % 4 for _, chunk, _ in chunks)
    if size >= 2**32:
        raise EngineError(f"the export takes {size:,} bytes, and a .glb holds at most 4 GB")
    file.write(struct.pack("<4sII", b"glTF", 2, size))
    for tag, chunk, filler in chunks:
        padding = filler * (-len(chunk) % 4)
        file.write(struct.pack("<I4s", len(chunk) + len(padding), tag))
        file.write(chunk)
        file.write(padding)
