"""Primitives as Geometry."""

import itertools

import numpy as np

from engine.formats.gltf.accessors import Accessors, as_floats, finite
from engine.formats.gltf.compression import DRACO, decode_draco, draco_counts
from engine.formats.gltf.document import Document
from engine.formats.gltf.elements import Element
from engine.formats.gltf.materials import MaterialInfo, to_srgb
from engine.geometry.vertices import Geometry, Mode, Morphs
from engine.motion.arrays import LARGEST, Array, frozen

_POINTS, _LINES, _LINE_LOOP, _LINE_STRIP, _TRIANGLES, _TRIANGLE_STRIP, _TRIANGLE_FAN = range(7)
_MODES: dict[int, Mode] = {1: "points", 2: "lines", 3: "triangles"}


def target_count(mesh: Element) -> int:
    return max((len(each.items("targets")) for each in mesh.children("primitives")), default=0)


def target_names(mesh: Element) -> tuple[str, ...]:
    """By convention they are among the extras, which may hold anything. Without all, none."""
    for owner in (mesh, *mesh.children("primitives")[:1]):
        extras = owner.members.get("extras")
        names = extras.get("targetNames") if isinstance(extras, dict) else None
        if isinstance(names, list) and list(map(type, names)) == [str] * target_count(mesh):
            return tuple(name.encode(errors="replace").decode() for name in names)
    return ()


class Primitive:
    def __init__(self, document: Document, accessors: Accessors, element: Element) -> None:
        self._document, self._accessors, self._element = document, accessors, element
        self._attributes = element.child("attributes")
        self._decoded: dict[str, Array] = {}
        self._faces: Array | None = None
        self._count: int | None = None
        packed = element.extension(DRACO)
        if packed.members:
            data = document.view(packed.follow("bufferView", document["bufferViews"]))
            points, faces = draco_counts(packed, data)
            document.unpack(points, 12 * max(len(packed.child("attributes").members), 1), packed)
            document.unpack(faces, 12, packed)
            self._decoded, self._faces = decode_draco(packed, data)

    def geometry(self, info: MaterialInfo, targets: int) -> Geometry:
        positions = self._floats(self._attributes, "POSITION", 3)
        self._count = len(positions)
        mode, indices = self._indices(len(positions))
        normals = self._normals()
        joints, weights = self._influences()
        bumpy = normals is not None and info.material.normal_texture is not None
        return Geometry(
            mode,
            frozen(positions),
            frozen(indices),
            normals,
            self._colors(),
            self._uvs(info.uv_sets[0], info.top),
            joints=joints,
            weights=weights,
            morphs=self._morphs(targets, len(positions), normals is not None),
            second_uvs=self._uvs(info.uv_sets[1], info.top) if info.uv_sets[1:] else None,
            tangents=self._tangents() if bumpy else None,
        )

    def _stored(self, owner: Element, name: str, *widths: int) -> Array:
        if owner is self._attributes and name in self._decoded:
            values = self._accessors.fit(self._decoded[name], owner, name, widths)
        else:
            values = self._accessors.stored(owner, name, *widths)
        if self._count is not None and len(values) < self._count:
            raise self._accessors.of(owner, name).error(
                f"has {len(values)} elements, but {owner.at(name)} needs {self._count}"
            )
        return values[: self._count]

    def _floats(self, owner: Element, name: str, *widths: int) -> Array:
        accessor = self._accessors.of(owner, name)
        fractions = name.startswith(("NORMAL", "TANGENT", "COLOR", "WEIGHTS")) or accessor.flag(
            "normalized"
        )
        values = as_floats(self._stored(owner, name, *widths), fractions)
        if name.startswith(("NORMAL", "TANGENT", "COLOR", "TEXCOORD")):
            # These change only the shading, and exporters leave NaN on degenerate faces.
            bad = ~(np.abs(values) <= LARGEST)
            if bad.any():
                self._document.skip(f"{accessor.place} has numbers that are not finite; 0 is used")
                values[bad] = 0
        return finite(values, accessor)

    def _indices(self, count: int) -> tuple[Mode, Array]:
        element = self._element
        mode = element.choice("mode", dict(enumerate(range(7))), _TRIANGLES)
        if self._faces is not None:
            order, mode = self._faces, _TRIANGLES
        elif "indices" in element:
            order = self._accessors.stored(element, "indices", 1)[:, 0]
        else:
            order = np.arange(count)
        _check_range(order, count, element, "indices", "vertices")
        indices = _connect(order.astype(np.uint32), mode)
        return _MODES[indices.shape[1]], indices

    def _normals(self) -> Array | None:
        if "NORMAL" not in self._attributes:
            return None
        normals = self._floats(self._attributes, "NORMAL", 3)
        return frozen(normals) if normals.any() else None

    def _tangents(self) -> Array | None:
        if "TANGENT" not in self._attributes:
            return None
        tangents = self._floats(self._attributes, "TANGENT", 4)
        return frozen(tangents) if tangents[:, :3].any() else None

    def _colors(self) -> Array | None:
        if "COLOR_0" not in self._attributes:
            return None
        linear = self._floats(self._attributes, "COLOR_0", 3, 4).clip(0, 1)
        colors = np.ones((len(linear), 4), np.float32)
        colors[:, : linear.shape[1]] = linear
        colors[:, :3] = to_srgb(linear[:, :3])
        return frozen(colors)

    def _uvs(self, number: int, top: float) -> Array | None:
        name = f"TEXCOORD_{number}"
        if name not in self._attributes:
            return None
        uvs = self._floats(self._attributes, name, 2)
        uvs[:, 1] = top - uvs[:, 1]
        return frozen(uvs)

    def _influences(self) -> tuple[Array | None, Array | None]:
        owner = self._attributes
        sets = list(itertools.takewhile(lambda n: f"JOINTS_{n}" in owner, itertools.count()))
        if not sets:
            return None, None
        joints = np.hstack([self._stored(owner, f"JOINTS_{n}", 4) for n in sets])
        weights = np.hstack([self._floats(owner, f"WEIGHTS_{n}", 4) for n in sets])
        weights = weights.astype(np.float64).clip(0)
        weights[~weights.any(axis=1), 0] = 1
        # Unused slots often hold rubbish.
        joints = np.where(weights > 0, joints, 0)
        _check_range(joints, 2**31, owner, "JOINTS_n", "joints")
        weights /= weights.sum(axis=1, keepdims=True)
        return frozen(joints.astype(np.int32)), frozen(weights.astype(np.float32))

    def _morphs(self, count: int, vertices: int, has_normals: bool) -> Morphs | None:
        targets = self._element.children("targets")
        if not targets:
            return None

        def offsets(name: str) -> Array:
            self._document.spend(count * vertices * 12, self._element)
            stacked = np.zeros((count, vertices, 3), np.float32)
            for target in targets:
                if name in target:
                    stacked[target.index] = self._floats(target, name, 3)
            return frozen(stacked)

        if any(name.startswith(("COLOR", "TEXCOORD")) for t in targets for name in t.members):
            self._document.skip("morphing of colours and texture coordinates is not played")
        turns = has_normals and any("NORMAL" in target for target in targets)
        return Morphs(offsets("POSITION"), offsets("NORMAL") if turns else None)


def _check_range(values: Array, count: int, owner: Element, key: str, what: str) -> None:
    bad = ~((values >= 0) & (values < count))
    if bad.any():
        raise owner.error(f"has {values[bad][0]} in {key}, out of range for {count} {what}")


def _connect(order: Array, mode: int) -> Array:
    """One row per point, line or triangle."""
    if mode in (_POINTS, _LINES, _TRIANGLES):
        width = {_POINTS: 1, _LINES: 2, _TRIANGLES: 3}[mode]
        return order[: len(order) // width * width].reshape(-1, width)
    if mode == _LINE_LOOP:
        return np.column_stack([order, np.roll(order, -1)])
    if mode == _LINE_STRIP:
        return np.column_stack([order[:-1], order[1:]])
    steps = np.arange(max(len(order) - 2, 0))
    if mode == _TRIANGLE_FAN:
        return order[np.column_stack([steps + 1, steps + 2, 0 * steps])]
    return order[np.column_stack([steps, steps + 1 + steps % 2, steps + 2 - steps % 2])]
