"""Write shapes as meshes, with their skins and morph targets."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from engine.components.figures import Arrow, Circle
from engine.components.placement import Parent
from engine.components.shapes import Box, Cone, Cylinder, Shape, Sphere
from engine.components.skin import Morph, Skin
from engine.ecs.records import Record
from engine.formats.gltf.export.builder import Builder
from engine.formats.gltf.export.document import VERTICES, Json
from engine.formats.gltf.export.materials import Materials, MaterialUse
from engine.formats.gltf.export.ports import DEFORMED, VISIBLE, Rule, geometry_of
from engine.formats.gltf.export.survey import deforming
from engine.geometry.vertices import Geometry
from engine.motion.arrays import Array
from engine.motion.colors import to_linear_light
from engine.motion.quaternions import normalized
from engine.rendering.layout import lay_out
from engine.rendering.texturing import with_uvs

Extent = tuple[float, ...]

_MODES = {"points": 0, "lines": 1, "triangles": 4}
_UNIT: Extent = (1.0, 1.0, 1.0)
# A geometry's commonest sizes get vertices of their own; any other takes a scaled node.
_MOST_SIZES = 8
_UPRIGHT = Rule(
    ("radius", "height", VISIBLE), lambda r, h, on: np.hstack([r, h / 2, r]) * on, role="shape"
)
_ROUND = Rule(("radius", VISIBLE), lambda r, on: (r * on).repeat(3, axis=1), role="shape")
_SIZES: dict[type, Rule] = {
    Sphere: _ROUND,
    Box: Rule(("size", VISIBLE), lambda size, on: size * on * np.full(3, 0.5), role="shape"),
    Circle: _ROUND,
    Cylinder: _UPRIGHT,
    Cone: _UPRIGHT,
}
_VISIBILITY = Rule((VISIBLE,), lambda on: on.repeat(3, axis=1))
_WEIGHTS = Rule(("weights",), role="scale")


class Meshes:
    def __init__(self, builder: Builder, records: Sequence[Record], nodes: dict[int, int]) -> None:
        self._builder, self._document, self._nodes = builder, builder.document, nodes
        self._materials = Materials(builder)
        self._meshes: dict[object, int] = {}
        self._primitives: dict[object, Json] = {}
        view = builder.view
        hidden = lay_out(view, None).hidden
        self._hidden = set() if hidden is None else set(view.nodes["entity"][hidden].tolist())
        uses = Counter(record.parts[Shape] for record in records if Shape in record.parts)
        self._extents = {shape: tuple(map(float, shape.stretch)) for shape in uses}
        sizes: dict[Geometry, Counter[Extent]] = {}
        for shape, count in uses.items():
            sizes.setdefault(shape.base_geometry, Counter())[self._extents[shape]] += count
        self._common = {
            geometry: dict(counts.most_common(_MOST_SIZES)) for geometry, counts in sizes.items()
        }

    def write(self, record: Record, number: int) -> None:
        builder, document, shape = self._builder, self._document, record.parts[Shape]
        geometry, extent = geometry_of(builder.view, record), self._extents[shape]
        if not geometry.indices.size or isinstance(shape, Arrow):
            return
        skinned = Skin in record.parts and geometry.joints is not None
        deformed = builder.moves(record, DEFORMED)
        switched = record.entity in self._hidden or builder.moves(record, VISIBLE)
        size = _SIZES.get(type(shape))
        if skinned:
            if switched:
                builder.lose("the switching of skinned shapes", record)
            if record.entity in self._hidden:
                return
        elif size is not None and builder.moves(record, *size.sources):
            number, extent = builder.add_child(number, builder.node(record, scale=size)), _UNIT
        else:
            if switched:
                number = builder.add_child(number, builder.node(record, scale=_VISIBILITY))
            if extent not in self._common[shape.base_geometry] and not deformed:
                scaled = document.add("nodes", {"scale": list(extent)})
                number, extent = builder.add_child(number, scaled), _UNIT

        use, node = self._materials.of(record), document.lists["nodes"][number]
        key = geometry, extent, skinned, use, deformed and record.entity
        if key not in self._meshes:
            primitive = self._primitive(shape, geometry, extent, skinned, use)
            primitives = [{**primitive, "material": use.material}]
            self._meshes[key] = document.add("meshes", {"primitives": primitives})
        node["mesh"] = self._meshes[key]
        if skinned:
            node["skin"] = self._skin(record)
        if geometry.morphs is not None and len(geometry.morphs.positions):
            self._write_weights(record, number, len(geometry.morphs.positions))
        elif deformed:
            rule = _deformation(builder, record, geometry, extent)
            builder.open(record, rule, {"node": number, "path": "weights"})
            builder.carried[record.entity].update(deforming(shape))

    def _write_weights(self, record: Record, number: int, count: int) -> None:
        builder = self._builder
        if Morph not in record.parts and Parent in record.parts:
            record = builder.view.records[record.parts[Parent].entity]
        if Morph not in record.parts:
            return
        weights = np.ravel(builder.view.value(record, "weights"))
        rule = _WEIGHTS
        if len(weights) != count:
            fit = np.eye(len(weights), count)
            rule, weights = rule._replace(convert=lambda given: given @ fit), weights @ fit
        node, names = self._document.lists["nodes"][number], record.parts[Morph].names
        node["weights"] = weights.tolist()
        if len(names) == count:
            self._document.lists["meshes"][node["mesh"]]["extras"] = {"targetNames": list(names)}
        builder.open(record, rule, {"node": number, "path": "weights"})

    def _skin(self, record: Record) -> int:
        skin, document = record.parts[Skin], self._document
        joints: dict[int, None] = {}
        for joint in skin.joints:
            number = self._nodes.get(joint, self._nodes[record.entity])
            if number in joints:
                # glTF lets a skin name a node only once.
                number = self._builder.add_child(number, document.add("nodes", {}))
            joints[number] = None
        binds = skin.inverse_binds.copy()
        binds[:, 3] = (0, 0, 0, 1)
        matrices = document.accessor(binds.transpose(0, 2, 1).reshape(-1, 16))
        return document.shared("skins", {"joints": list(joints), "inverseBindMatrices": matrices})

    def _primitive(
        self, shape: Shape, geometry: Geometry, extent: Extent, skinned: bool, use: MaterialUse
    ) -> Json:
        geometry = with_uvs(geometry, shape) if use.textured else geometry
        key = geometry, extent, skinned, use.uv_matrix
        if key in self._primitives:
            return self._primitives[key]
        document, stretch = self._document, np.array(extent)
        arrays = {"POSITION": geometry.positions * stretch}
        if geometry.normals is not None:
            normals = geometry.normals / np.where(stretch != 0, stretch, 1e-9)
            normals[~normals.any(axis=1), 1] = 1
            arrays["NORMAL"] = normalized(normals)
        if geometry.colors is not None:
            colors = geometry.colors.clip(0, 1)
            linear = to_linear_light(colors[:, :3]).clip(0, 1)
            arrays["COLOR_0"] = np.hstack([linear, colors[:, 3:]])
        if geometry.tangents is not None and geometry.normals is not None:
            tangents = geometry.tangents[:, :3] * stretch
            tangents[~tangents.any(axis=1), 0] = 1
            signs = np.where(geometry.tangents[:, 3:] < 0, -1, 1)
            arrays["TANGENT"] = np.hstack([normalized(tangents), signs])
        matrix = np.reshape(use.uv_matrix, (2, 3))
        for number, uvs in enumerate((geometry.uvs, geometry.second_uvs)):
            if uvs is not None and geometry.uvs is not None:
                placed = uvs @ matrix[:, :2].T + matrix[:, 2]
                arrays[f"TEXCOORD_{number}"] = placed * (1, -1) + (0, 1)
        if skinned:
            arrays |= _influences(geometry)
        primitive: Json = {
            "mode": _MODES[geometry.mode],
            "indices": document.indices(geometry.indices, len(geometry.positions)),
            "attributes": self._attributes(arrays),
        }
        if (morphs := geometry.morphs) is not None and len(morphs.positions):
            offsets = {"POSITION": morphs.positions * stretch}
            if morphs.normals is not None and geometry.normals is not None:
                offsets["NORMAL"] = morphs.normals
            primitive["targets"] = [
                self._attributes({name: each[number] for name, each in offsets.items()})
                for number in range(len(morphs.positions))
            ]
        self._primitives[key] = primitive
        return primitive

    def _attributes(self, arrays: dict[str, Array]) -> dict[str, int]:
        return {
            name: self._document.accessor(rows, VERTICES, bounds=name == "POSITION")
            for name, rows in arrays.items()
        }


def _deformation(builder: Builder, record: Record, geometry: Geometry, extent: Extent) -> Rule:
    rest, stretch = geometry.positions.reshape(1, -1), np.tile(extent, len(geometry.positions))

    def convert(positions: Array) -> Array:
        if positions.shape[1] != rest.size:
            builder.lose("changes in the number of vertices", record)
            positions = rest
        return np.asarray(positions * stretch)

    return Rule((DEFORMED,), convert, role="shape")


def _influences(geometry: Geometry) -> dict[str, Array]:
    """Sets of four, heaviest first, with no joint twice and weights that sum to 1."""
    assert geometry.joints is not None
    assert geometry.weights is not None
    spare = ((0, 0), (0, -geometry.joints.shape[1] % 4))
    joints, weights = np.pad(geometry.joints, spare), np.pad(geometry.weights.clip(0), spare)
    for later in range(1, joints.shape[1]):
        first = (joints == joints[:, later, None]).argmax(axis=1)
        repeated = np.flatnonzero(first < later)
        weights[repeated, first[repeated]] += weights[repeated, later]
        weights[repeated, later] = 0
    weights[~weights.any(axis=1), 0] = 1
    order = np.argsort(-weights, axis=1, kind="stable")
    joints, weights = (np.take_along_axis(each, order, axis=1) for each in (joints, weights))
    joints = np.where(weights > 0, joints, 0).astype("<u2")
    weights = weights / weights.sum(axis=1, keepdims=True, dtype=np.float64)
    sets: dict[str, Array] = {}
    for number in range(joints.shape[1] // 4):
        columns = slice(4 * number, 4 * number + 4)
        sets |= {f"JOINTS_{number}": joints[:, columns], f"WEIGHTS_{number}": weights[:, columns]}
    return sets
