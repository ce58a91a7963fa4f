"""Pack a glTF file's data into one buffer, after its animations have been changed.

Unknown extensions may refer to any accessor or buffer view by its number, so none is renumbered.
New ones take the places of those that only the old animations used.
"""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from engine.errors import EngineError
from engine.formats.gltf.accessors import Accessors
from engine.formats.gltf.compression import MESHOPT
from engine.formats.gltf.document import Document as Source
from engine.formats.gltf.elements import Element
from engine.formats.gltf.entities import INSTANCING
from engine.formats.gltf.export.document import Document, Json
from engine.motion.arrays import Array

_UNUSED_ACCESSOR = {"componentType": 5126, "count": 1, "type": "SCALAR"}
_UNUSED_VIEW = {"buffer": 0, "byteLength": 1}
_ROUNDING = 2e-7
"""What glTF lets each weight of a vertex add to the error of their sum."""
_SIGNATURES = {
    "image/png": (0, b"\x89PNG"),
    "image/jpeg": (0, b"\xff\xd8\xff"),
    "image/webp": (8, b"WEBP"),
    "image/avif": (4, b"ftyp"),
    "image/ktx2": (0, b"\xabKTX 20"),
    "image/vnd-ms.dds": (0, b"DDS "),
}


class Added(NamedTuple):
    """Stands for a new accessor until it has its number."""

    number: int


class Repacker:
    def __init__(self, source: Source) -> None:
        self._source, self._root, self._accessors = source, source.root.members, Accessors(source)
        self._old_keys = {number for _, _, number in self._sampler_data()} - self._shape_accessors()
        self._new, self._data = Document(), bytearray()
        self.notes: list[str] = []
        self.lost: list[str] = []

    def added(self, rows: Array, bounds: bool = False) -> Added:
        return Added(self._new.accessor(rows, bounds=bounds))

    def repack(self) -> bytearray:
        """Bring the file's JSON up to date, and give its buffer."""
        accessors = self._root["accessors"] = list(self._source.root.items("accessors"))
        views = self._root["bufferViews"] = list(self._source.root.items("bufferViews"))
        kept = {n for _, _, n in self._sampler_data() if not isinstance(n, Added)}
        free_accessors = self._old_keys - kept
        free_views, moved = self._emptied_views(free_accessors)
        self._copy_views(free_views)
        self._normalise_weights()
        self._embed_images()

        fresh = self._new.lists["accessors"]
        if fresh:
            (view,) = _placed(views, free_views, [self._view(self._new.data)])
            for each in fresh:
                each["bufferView"] = view
        for number, copy in moved.items():
            place = {key: fresh[copy][key] for key in ("bufferView", "byteOffset")}
            accessors[number] = accessors[number] | place
            accessors[number].pop("sparse", None)
        uses = [use for use in self._sampler_data() if isinstance(use[2], Added)]
        wanted = list(dict.fromkeys(added.number for _, _, added in uses))
        places = _placed(accessors, free_accessors, [fresh[number] for number in wanted])
        numbers = dict(zip(wanted, places, strict=True))
        for sampler, key, added in uses:
            sampler[key] = numbers[added.number]
        _blank(accessors, free_accessors, _UNUSED_ACCESSOR)
        _blank(views, free_views, _UNUSED_VIEW)
        return self._data or bytearray(1 if views else 0)  # A view needs a buffer to point at.

    def _sampler_data(self) -> Iterator[tuple[Json, str, Any]]:
        for animation in self._root.get("animations") or ():
            for sampler in animation.get("samplers") or ():
                yield from ((sampler, k, sampler[k]) for k in ("input", "output") if k in sampler)

    def _shape_accessors(self) -> set[Any]:
        """Those that anything but an animation is known to use."""
        source = self._source
        primitives = [each for mesh in source["meshes"] for each in mesh.children("primitives")]
        tables = [
            table for p in primitives for table in (p.child("attributes"), *p.children("targets"))
        ]
        tables += [node.extension(INSTANCING).child("attributes") for node in source["nodes"]]
        used = [number for table in tables for number in table.members.values()]
        used += [each.members.get("indices") for each in primitives]
        used += [skin.members.get("inverseBindMatrices") for skin in source["skins"]]
        return {number for number in used if isinstance(number, int | float)}

    def _emptied_views(self, free: set[int]) -> tuple[set[int], dict[int, int]]:
        """The views of old keys that can go, and the new copies of the accessors that stay."""
        users: dict[int, set[int]] = {}
        for accessor in self._source["accessors"]:
            sparse = accessor.child("sparse")
            for owner in (accessor, sparse.child("indices"), sparse.child("values")):
                if "bufferView" in owner:
                    users.setdefault(owner.whole("bufferView"), set()).add(accessor.index)
        emptied, moved = set(), {}
        for view in self._source["bufferViews"]:
            own = users.get(view.index, set())
            # Keys may not be interleaved, though some exporters say that they are.
            stale = own & free or "byteStride" in view
            if own and own <= self._old_keys and (own <= free or (stale and not _packing(view))):
                emptied.add(view.index)
                for number in sorted(own - free):
                    holder = Element({"accessor": number})
                    moved[number] = self._new.accessor(self._accessors.stored(holder, "accessor"))
        return emptied, moved

    def _copy_views(self, free: set[int]) -> None:
        """Every buffer becomes part of the first, but for those that compressed views unpack to."""
        buffers = self._source["buffers"]
        empty = [each for each in buffers if "uri" not in each and each.index]
        numbers = {each.index: number for number, each in enumerate(empty, 1)}
        views = [view for view in self._source["bufferViews"] if view.index not in free]
        changes, copied, shift = [], (-1, 0), 0
        for owner in sorted((x for view in views for x in (view, *_packing(view))), key=_span):
            buffer, start, length = _span(owner)
            if buffer in numbers:
                changes.append((owner, {"buffer": numbers[buffer]}))
                continue
            # Views that overlap go on sharing their bytes.
            if (buffer, start) > copied:
                self._data += bytes((start - len(self._data)) % 4)
                copied, shift = (buffer, start), len(self._data) - start
            self._data += self._source.stored(owner)[copied[1] - start :]
            copied = max(copied, (buffer, start + length))
            moves = {"byteOffset": start + shift} if shift else {}
            changes.append((owner, {"buffer": 0, **moves}))
        first = {k: x for k, x in buffers[0].members.items() if k != "uri"} if buffers else {}
        self._root["buffers"] = [first, *(each.members for each in empty)]
        for owner, change in changes:
            owner.members.update(change)

    def _normalise_weights(self) -> None:
        """glTF demands that a vertex's weights sum to 1, which is how they are played anyway."""
        for mesh in self._source["meshes"]:
            for primitive in mesh.children("primitives"):
                attributes = primitive.child("attributes")
                names = [name for name in attributes.members if name.startswith("WEIGHTS_")]
                accessors = [self._accessors.of(attributes, name) for name in names]
                sets = [rows for each in accessors if (rows := self._floats(each)) is not None]
                if not sets or len(sets) < len(names) or len(set(map(len, sets))) > 1:
                    continue
                weights = np.concatenate(sets, axis=1)
                sums, slack = weights.cumsum(axis=1)[:, -1], _ROUNDING * (weights > 0).sum(axis=1)
                if (off := (np.abs(sums - 1) > slack) & (sums > 0)).any():
                    self.notes.append(f"the skin weights of {mesh.place} now sum to 1")
                    for accessor, rows in zip(accessors, sets, strict=True):
                        rows[off] /= sums[off, None]
                        for key in {"min", "max"} & accessor.members.keys():
                            accessor.members[key] = getattr(rows, key)(axis=0).tolist()

    def _floats(self, accessor: Element) -> Array | None:
        """The four floats of each element, in the new buffer. None if it is not stored so."""
        members = accessor.members
        plain = "bufferView" in accessor and "sparse" not in accessor
        if not plain or (members.get("componentType"), members.get("type")) != (5126, "VEC4"):
            return None
        view = accessor.follow("bufferView", self._source["bufferViews"])
        start, count = accessor.whole("byteOffset", 0), accessor.whole("count")
        stride = view.whole("byteStride", 0) or 16
        if (
            _packing(view)
            or not count
            or start + stride * (count - 1) + 16 > view.whole("byteLength")
        ):
            return None
        start += view.whole("byteOffset", 0)
        return np.ndarray((count, 4), "<f4", self._data, start, (stride, 4))

    def _embed_images(self) -> None:
        """Only pictures, since a file could otherwise carry off any other that it names."""
        views = self._root["bufferViews"]
        for image in self._source["images"]:
            if "bufferView" in image or image.text("uri", "data:")[:5].lower() == "data:":
                continue
            try:
                data = self._source.image(image)
                data = data if isinstance(data, bytes) else data.read_bytes()
            except (EngineError, OSError):
                data = b""
            kinds = [kind for kind, (at, mark) in _SIGNATURES.items() if data.startswith(mark, at)]
            if kinds:
                views.append(self._view(data))
                del image.members["uri"]
                image.members.update(bufferView=len(views) - 1, mimeType=kinds[0])
            else:
                self.lost.append(f"the picture {image.text('uri')[:200]!r}, which it only names")

    def _view(self, data: bytes | bytearray) -> Json:
        self._data += bytes(-len(self._data) % 4)
        view = {"buffer": 0, "byteOffset": len(self._data), "byteLength": len(data)}
        self._data += data
        return view


def _span(view: Element) -> tuple[int, int, int]:
    return view.whole("buffer"), view.whole("byteOffset", 0), view.whole("byteLength")


def _packing(view: Element) -> list[Element]:
    return [each for each in map(view.extension, MESHOPT) if each.members]


def _placed(items: list[Json], free: set[int], new: Iterable[Json]) -> list[int]:
    """Put new items in the lowest free places, which are then no longer free, or at the end."""
    spare, numbers = sorted(free, reverse=True), []
    for item in new:
        numbers.append(spare.pop() if spare else len(items))
        items[numbers[-1] : numbers[-1] + 1] = [item]
    free.difference_update(numbers)
    return numbers


def _blank(items: list[Json], free: set[int], unused: Json) -> None:
    while len(items) - 1 in free:
        items.pop()
    for number in free & set(range(len(items))):
        items[number] = unused
