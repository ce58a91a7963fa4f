"""Binary FBX. Each record says where it ends, so only those that are asked for are decoded."""

import struct
import zlib
from typing import Any

import numpy as np

from engine.errors import EngineError
from engine.formats.fbx.records import Record
from engine.formats.text import decode
from engine.limits import check_limit
from engine.motion.arrays import Array

MAGIC = b"Kaydara FBX Binary"
_HEADER, _WIDE_SINCE = 27, 7500
_NUMBERS = dict(zip(b"CBYILFD", "BBhiqfd", strict=True))
_ARRAYS = dict(zip(b"cbilfd", ("u1", "u1", "i4", "i8", "f4", "f8"), strict=True))
_STRING, _BYTES = b"SR"


def parse_binary(data: bytes) -> tuple[Record, int]:
    """The file's records, and its version."""
    if len(data) < _HEADER:
        raise EngineError("it is cut short within its header")
    file, root = _File(data), Record("the file", "byte 0")
    if file.version >= 7000:
        root.children = file.records(_HEADER, len(data), closed=True)
    return root, file.version


class _File:
    def __init__(self, data: bytes) -> None:
        self._data, self._order = data, ">" if data[22] else "<"
        (self.version,) = struct.unpack_from(f"{self._order}I", data, 23)
        self._head = struct.Struct(self._order + ("IIIB" if self.version < _WIDE_SINCE else "QQQB"))
        self._numbers = {code: struct.Struct(self._order + x) for code, x in _NUMBERS.items()}
        self._length, self._array = (struct.Struct(self._order + x) for x in ("I", "III"))
        self._unpacked = 0

    def records(self, at: int, end: int, closed: bool = False) -> list[Record]:
        """Those from `at` to `end`, or to the empty record that a `closed` list must end with."""
        data, head = self._data, self._head
        found: list[Record] = []
        while at + head.size <= end:
            stop, _, length, name_length = head.unpack_from(data, at)
            if not stop:
                return found
            start = at + head.size + name_length
            if not start + length <= stop <= end:
                cause = "the file is cut short" if stop > len(data) else "it has a wrong length"
                raise EngineError(f"byte {at}: this record cannot be read, as {cause}")
            name = data[at + head.size : start].decode("latin-1")
            found.append(_Encoded(self, name, (at, start, start + length, stop)))
            at = stop
        if closed:
            raise EngineError(f"byte {at}: the file is cut short")
        return found

    def values(self, at: int, end: int) -> list[Any]:
        data, found = self._data, []
        try:
            while at < end:
                code, at = data[at], at + 1
                if number := self._numbers.get(code):
                    found.append(number.unpack_from(data, at)[0])
                    at += number.size
                elif code in _ARRAYS:
                    count, packed, length = self._array.unpack_from(data, at)
                    at += self._array.size + length
                    found.append(self._elements(code, count, packed, at - length, min(at, end)))
                elif code in (_STRING, _BYTES):
                    start = at + self._length.size
                    at = start + self._length.unpack_from(data, at)[0]
                    value = data[start : min(at, end)]
                    found.append(value if code == _BYTES else _text(value))
                else:
                    raise EngineError(f"byte {at - 1}: {chr(code)!r} is no type of value")
        except struct.error:
            at = end + 1
        if at > end:
            raise EngineError(f"byte {end}: a value runs past the end of its record")
        return found

    def _elements(self, code: int, count: int, packed: int, start: int, end: int) -> Array:
        kind = np.dtype(self._order + _ARRAYS[code])
        stored: Any = memoryview(self._data)[start:end]
        if packed and count:
            self._unpacked += count * kind.itemsize
            check_limit("elements", count, f"byte {start}: the length of an array")
            check_limit("unpacked_bytes", self._unpacked, "the unpacked size of its arrays")
            try:
                stored = zlib.decompressobj().decompress(stored, count * kind.itemsize)
            except zlib.error as error:
                raise EngineError(f"byte {start}: an array cannot be unpacked: {error}") from None
        if len(stored) < count * kind.itemsize:
            raise EngineError(f"byte {start}: an array has fewer than its {count} numbers")
        return np.frombuffer(stored, kind, count)


def _text(value: bytes) -> str:
    try:
        return value.decode()
    except UnicodeDecodeError:
        return decode(value)


class _Encoded(Record):
    def __init__(self, file: _File, name: str, offsets: tuple[int, int, int, int]) -> None:
        """`offsets` are where the record, its values and its children start, and where it ends."""
        self.name, self._file, self._offsets = name, file, offsets

    def __getattr__(self, name: str) -> Any:
        at, values, children, end = self._offsets
        if name == "values":
            self.values = self._file.values(values, children)
        elif name == "children":
            self.children = self._file.records(children, end)
        elif name == "place":
            self.place = f"byte {at}"
        else:
            raise AttributeError(name)
        return vars(self)[name]
