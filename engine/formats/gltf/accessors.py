"""Accessors as arrays: strided, normalised and sparse."""

import numpy as np

from engine.formats.gltf.document import Document
from engine.formats.gltf.elements import Element
from engine.limits import check_limit
from engine.motion.arrays import LARGEST, Array, frozen

_INDEX_TYPES = {5121: "u1", 5123: "<u2", 5125: "<u4"}
_TYPES = {5120: "i1", 5122: "<i2", 5124: "<i4", 5126: "<f4", **_INDEX_TYPES}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}


class Accessors:
    def __init__(self, document: Document) -> None:
        self._document = document
        self._stored: dict[int, Array] = {}

    def of(self, owner: Element, key: str) -> Element:
        return owner.follow(key, self._document["accessors"])

    def stored(self, owner: Element, key: str, *widths: int) -> Array:
        """(count, width) in the file's own type, from the accessor that `owner` names."""
        accessor = self.of(owner, key)
        if accessor.index not in self._stored:
            self._stored[accessor.index] = frozen(self._read(accessor))
        return self.fit(self._stored[accessor.index], owner, key, widths)

    def floats(self, owner: Element, key: str, *widths: int, fractions: bool = False) -> Array:
        """Finite float32. `fractions` normalises whole numbers even where the file forgot to."""
        accessor, values = self.of(owner, key), self.stored(owner, key, *widths)
        return finite(as_floats(values, fractions or accessor.flag("normalized")), accessor)

    def fit(self, values: Array, owner: Element, key: str, widths: tuple[int, ...]) -> Array:
        accessor = self.of(owner, key)
        if widths and values.shape[1] not in widths:
            raise accessor.error(
                f"has {values.shape[1]} numbers per element, "
                f"but {owner.at(key)} needs {' or '.join(map(str, widths))}"
            )
        # Each use makes a converted copy.
        self._document.spend(4 * values.size, accessor)
        return values

    def _read(self, accessor: Element) -> Array:
        kind = np.dtype(accessor.choice("componentType", _TYPES))
        count, width = accessor.whole("count"), accessor.choice("type", _WIDTHS)
        check_limit("elements", count, f"{accessor.place}: its count of {count:,}")
        if "bufferView" in accessor:
            values = self._rows(accessor, count, width, kind)
        else:
            self._document.spend(count * width * kind.itemsize, accessor)
            values = np.zeros((count, width), kind)
        if "sparse" in accessor:
            sparse = accessor.child("sparse")
            changed, indices = sparse.whole("count"), sparse.child("indices")
            index_kind = np.dtype(indices.choice("componentType", _INDEX_TYPES))
            rows = self._rows(indices, changed, 1, index_kind)[:, 0]
            if changed and rows.max() >= count:
                raise indices.error(f"holds {rows.max()}, out of range for {count} elements")
            values = values.copy()
            values[rows] = self._rows(sparse.child("values"), changed, width, kind)
        return values

    def _rows(self, owner: Element, count: int, width: int, kind: np.dtype) -> Array:
        view = owner.follow("bufferView", self._document["bufferViews"])
        data, start = self._document.view(view), owner.whole("byteOffset", 0)
        size = width * kind.itemsize
        stride = view.whole("byteStride", 0) or size
        if stride < size:
            raise owner.error(f"has elements of {size} bytes, but {view.place} steps by {stride}")
        if not count:
            return np.zeros((0, width), kind)
        end = start + stride * (count - 1) + size
        if end > len(data):
            raise owner.error(f"ends at byte {end}, past the {len(data)} bytes of {view.place}")
        return np.ndarray((count, width), kind, data, start, (stride, kind.itemsize))


def as_floats(values: Array, normalized: bool) -> Array:
    floats = values.astype(np.float32, order="C")
    if normalized and values.dtype.kind != "f":
        floats = np.maximum(floats / np.float32(np.iinfo(values.dtype).max), -1)
    return floats


def finite(values: Array, accessor: Element) -> Array:
    bad = ~(np.abs(values) <= LARGEST)
    if bad.any():
        row = np.argwhere(bad)[0, 0]
        raise accessor.error(f"holds {values[bad][0]} in element {row}; it must be finite")
    return values
