"""Unpack a file that is packed with gzip."""

import zlib

from engine.errors import EngineError
from engine.limits import check_limit

_MOST_PACKINGS = 3
"""Web servers gzip files that are gzipped already."""
_GZIP = b"\x1f\x8b"
_SLICE = 1 << 13
"""Packed bytes taken at a time. They unpack to about a thousand times as many at most."""


def unpacked(data: bytes, name: str) -> bytes:
    """The bytes without their gzip packing, if they have any."""
    for _ in range(_MOST_PACKINGS):
        if data.startswith(_GZIP):
            data = _unpack(data, name)
    return data


def _unpack(data: bytes, name: str) -> bytes:
    """Whatever follows the last gzip member is padding."""
    parts, size, at = [], 0, 0
    while data.startswith(_GZIP, at):
        stream = zlib.decompressobj(wbits=31)
        while not stream.eof:
            if not (packed := data[at : at + _SLICE]):
                raise EngineError(f"{name}: the gzip data is cut short")
            try:
                parts.append(stream.decompress(packed))
            except zlib.error as fault:
                raise EngineError(f"{name}: the gzip data is damaged ({fault})") from None
            size += len(parts[-1])
            check_limit("unpacked_bytes", size, f"{name}: its unpacked size")
            at += len(packed) - len(stream.unused_data)
    return b"".join(parts)
