"""Draco and meshopt data, decoded by their libraries."""

import io
import struct
from importlib import import_module
from typing import Any

import numpy as np

from engine.formats.gltf.elements import Element
from engine.motion.arrays import Array

DRACO = "KHR_draco_mesh_compression"
MESHOPT = ("EXT_meshopt_compression", "KHR_meshopt_compression")

_WORDS = range(4, 257, 4)
_MODE_STRIDES = {"ATTRIBUTES": _WORDS, "TRIANGLES": (2, 4), "INDICES": (2, 4)}
_FILTER_STRIDES = {
    "NONE": range(257),
    "OCTAHEDRAL": (4, 8),
    "QUATERNION": (8,),
    "EXPONENTIAL": _WORDS,
    "COLOR": (4, 8),
}


def draco_counts(packed: Element, data: memoryview) -> tuple[int, int]:
    """The points and faces that the data declares, which the library makes room for unasked."""
    stream = io.BytesIO(data)

    def take(size: int) -> bytes:
        if size > len(data) or len(taken := stream.read(size)) < size:
            raise packed.error("cannot be decoded: it is cut short")
        return taken

    def varint() -> int:
        value = 0
        for shift in range(0, 70, 7):
            byte = take(1)[0]
            value |= (byte & 127) << shift
            if byte < 128:
                break
        return value

    def skip_metadata() -> None:
        pending = 1
        while pending:
            for _ in range(varint()):
                take(take(1)[0])
                take(varint())
            if pending := pending - 1 + varint():
                take(take(1)[0])

    magic, major, minor, is_mesh, edgebreaker, flags = struct.unpack("<5s4BH", take(11))
    if magic != b"DRACO" or major < 2:
        raise packed.error("cannot be decoded: it is not Draco data of version 2")
    if flags & 0x8000:
        for _ in range(varint()):
            varint()
            skip_metadata()
        skip_metadata()
    early = (major, minor) < (2, 2)
    if not is_mesh:
        return int.from_bytes(take(4), "little"), 0
    if edgebreaker:
        take(1)
        added = varint() if early else 0
        return added + varint(), varint()
    faces, points = struct.unpack("<II", take(8)) if early else (varint(), varint())
    return points, faces


def decode_draco(packed: Element, data: memoryview) -> tuple[dict[str, Array], Array | None]:
    """The attributes by name, and the triangles' indices unless it is a point cloud."""
    library = _library("DracoPy", "draco", packed)
    try:
        mesh = library.decode(bytes(data))
        by_id = {each["unique_id"]: each["data"] for each in mesh.attributes}
        faces = np.ravel(mesh.faces) if hasattr(mesh, "faces") else None
    except Exception as error:
        # The library's own errors share no base class.
        raise packed.error(f"cannot be decoded: {error}") from None
    ids, attributes = packed.child("attributes"), {}
    for name in ids.members:
        values = by_id.get(ids.whole(name))
        if values is None:
            raise ids.error(f"gives {name!r} the id {ids.whole(name)}, which the data lacks")
        attributes[name] = np.asarray(values)
    return attributes, faces


def decode_meshopt(packed: Element, data: memoryview) -> bytes:
    library = _library("meshoptimizer", "compressed", packed)
    count, stride = packed.whole("count"), packed.whole("byteStride")
    # The library trusts these, and would end the process on a bad one.
    for strides in (
        packed.choice("mode", _MODE_STRIDES),
        packed.choice("filter", _FILTER_STRIDES, "NONE"),
    ):
        if stride not in strides:
            raise packed.error(f"has byteStride {stride}, which its mode or filter does not allow")
    mode, kind = packed.text("mode"), packed.text("filter", "NONE")
    if mode == "TRIANGLES" and count % 3:
        raise packed.error(f"has {count} indices, which do not make whole triangles")
    if not count:
        return b""
    try:
        if mode != "ATTRIBUTES":
            triangles = mode == "TRIANGLES"
            decoder = library.decode_index_buffer if triangles else library.decode_index_sequence
            return bytes(decoder(count, 4, bytes(data)).astype(f"<u{stride}").tobytes())
        values = library.decode_vertex_buffer(count, stride, bytes(data))
    except (RuntimeError, ValueError, MemoryError) as error:
        raise packed.error(f"cannot be decoded: {error}") from None
    if kind == "COLOR":
        values = _colors(values.view(f"<u{stride // 4}").reshape(count, 4))
    elif kind != "NONE":
        name = {"OCTAHEDRAL": "oct", "QUATERNION": "quat", "EXPONENTIAL": "exp"}[kind]
        values = getattr(library, f"decode_filter_{name}")(values, count, stride)
    return bytes(values.tobytes())


def _colors(stored: Array) -> Array:
    """RGBA from YCoCg, a filter that the library lacks. Alpha's top bit marks the precision."""
    luma, alpha = stored[:, 0].astype(np.int64), stored[:, 3].astype(np.int64)
    orange, green = stored.view(f"<i{stored.itemsize}")[:, 1:3].astype(np.int64).T
    full = np.maximum((1 << np.frexp(alpha)[1]) - 1, 1)
    alpha = ((alpha << 1) & full) | (alpha & 1)
    rgba = np.stack([luma + orange - green, luma + green, luma - orange - green, alpha]) / full
    colors: Array = np.rint(rgba.T.clip(0, 1) * np.iinfo(stored.dtype).max).astype(stored.dtype)
    return colors


def _library(name: str, extra: str, packed: Element) -> Any:
    try:
        return import_module(name)
    except ImportError:
        raise packed.error(f'needs {name}; install it with pip install ".[{extra}]"') from None
