"""The models of a file as the nodes of an Asset, with the attributes that takes can animate."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from engine.animation.node import Node
from engine.components.material import Material
from engine.components.placement import Transform
from engine.components.skin import Morph, Skin
from engine.components.surface import Surface
from engine.formats.fbx import cameras
from engine.formats.fbx.deformers import BlendShapes, read_skin
from engine.formats.fbx.document import Document, Object
from engine.formats.fbx.materials import Materials
from engine.formats.fbx.meshes import Polygons
from engine.formats.fbx.takes import Property, Take
from engine.formats.fbx.transforms import (
    ONE,
    PIVOTS,
    ROTATION,
    Pose,
    Values,
    at_rest,
    geometric_matrix,
)
from engine.geometry.vertices import Morphs
from engine.limits import check_limit
from engine.motion import quaternions
from engine.motion.arrays import Array, frozen

_UNEVEN = 1e-4
_Parts = dict[str, tuple[list[Property], Callable[[Values], Array]]]
"""By name, the inputs and the function of some attributes."""


class Attribute(NamedTuple):
    """One attribute of a node, as a function of some properties."""

    node: int
    name: str
    inputs: Sequence[Property]
    function: Callable[[Values], Array]


class Entities:
    def __init__(self, document: Document, takes: Sequence[Take]) -> None:
        self._document, self._takes, self._materials = document, takes, Materials(document)
        self.nodes: list[Node] = []
        self.attributes: list[Attribute] = []
        self.numbers: dict[Object, int] = {}
        """Each model's node."""
        self._surfaces: dict[object, list[tuple[int, Surface]]] = {}
        self._hidden: set[Object] = set()
        self._uneven: dict[Object, bool] = {}
        top = None if (document.axes == np.eye(3)).all() else self._add_axes()
        poses: dict[Object | None, Pose] = {}
        for model, parent in _parents_first(document):
            poses[model] = pose = Pose(model, poses.get(parent), document.metres)
            if parent in self._hidden or model.number("Visibility", 1) == 0:
                self._hidden.add(model)
            document.spend(len(pose.scaling_models), model)
            self.numbers[model] = self._add_model(pose, self.numbers[parent] if parent else top)
        for model in self.numbers:
            for each in (*model.inputs("Geometry"), *model.inputs("NodeAttribute")):
                self._add_content(model, each)

    def _add(self, name: str | None, parent: int | None, *components: object) -> int:
        check_limit("entities", len(self.nodes) + 1, "the number of entities")
        self.nodes.append(Node(name, parent, components))
        return len(self.nodes) - 1

    def _attach(self, number: int, *components: object) -> None:
        node = self.nodes[number]
        self.nodes[number] = replace(node, components=(*node.components, *components))

    def _add_axes(self) -> int:
        sign = np.linalg.det(self._document.axes)
        turn = quaternions.from_matrix(self._document.axes * (sign, 1, 1))
        return self._add(None, None, Transform(rotation=turn, scale=(sign, 1, 1)))

    def _add_model(self, pose: Pose, parent: int | None) -> int:
        model = pose.model
        turning = [(model, name) for name in ROTATION]
        moving = [(model, "Lcl Translation")]
        if pose.has_pivots:
            moving += [*turning, *((model, name) for name in (*PIVOTS, "Lcl Scaling"))]
        scaling = [(each, "Lcl Scaling") for each in pose.scaling_models]
        above = pose.parent.scaling_models if pose.parent and pose.compensates else ()
        undoing = [(each, "Lcl Scaling") for each in above]
        parts: _Parts = {
            "translation": (moving, pose.translation),
            "rotation": (turning, pose.rotation),
        }
        if any(map(self._scales_unevenly, above)):
            # To undo such a scale and then turn is a shear, which takes two nodes.
            outer: _Parts = {
                "translation": parts.pop("translation"),
                "scale": (undoing, pose.compensation),
            }
            parent = self._add_transform(None, parent, outer)
            parts["scale"] = scaling, pose.scale
        elif above:
            parts["scale"] = [*scaling, *undoing], lambda x: pose.scale(x) * pose.compensation(x)
        else:
            parts["scale"] = scaling, pose.scale
        return self._add_transform(model.name or None, parent, parts)

    def _add_transform(self, name: str | None, parent: int | None, parts: _Parts) -> int:
        rest = {attribute: function(at_rest)[0] for attribute, (_, function) in parts.items()}
        number = self._add(name, parent, Transform(**rest))
        self.attributes += [Attribute(number, key, *part) for key, part in parts.items()]
        return number

    def _scales_unevenly(self, model: Object) -> bool:
        """Whether its scale ever differs from axis to axis."""
        if model not in self._uneven:
            target, rest = (model, "Lcl Scaling"), model.numbers("Lcl Scaling", ONE)
            found = [np.array([rest])]
            for take in self._takes:
                times = np.concatenate([[take.start], *(x.times for x in take.curves(target))])
                found.append(take.values(target, rest, np.unique(times)))
            scales = np.concatenate(found)
            self._uneven[model] = (np.ptp(scales, axis=1) > _UNEVEN * abs(scales[:, 0])).any()
        return self._uneven[model]

    def _add_content(self, model: Object, content: Object) -> None:
        if (content.kind, content.subclass) == ("Geometry", "Mesh"):
            self._add_mesh(model, content)
        elif content.subclass == "Camera":
            # MotionBuilder saves the views of its own windows as cameras.
            if not model.name.startswith("Producer "):
                camera = cameras.camera_of(content, self._document.metres)
                number = self._add(None, self.numbers[model], cameras.FACING_X, camera)
                if any(into == "LookAtProperty" for _, into in model.sources):
                    self._document.skip(f"{model} keeps its own rotation, and ignores its target")
                inputs = [(content, name) for name in cameras.LENS]
                lens = partial(cameras.fov_degrees, content)
                self.attributes.append(Attribute(number, "fov_degrees", inputs, lens))
        elif content.kind == "Geometry" or content.subclass in ("Light", "LodGroup"):
            self._document.skip(f"objects of the kind {content.subclass[:80]} are left out")

    def _add_mesh(self, model: Object, mesh: Object) -> None:
        document, number = self._document, self.numbers[model]
        sources = model.inputs("Material")
        materials = [self._materials.of(source) for source in sources]
        uv_set = next(filter(None, map(self._materials.uv_sets.get, sources)), "")
        matrix = geometric_matrix(model) * document.metres
        polygons, shapes = Polygons(document, mesh), BlendShapes(document, mesh)
        binding = read_skin(document, mesh, model, len(polygons.points))
        key = mesh, matrix.tobytes(), uv_set
        if key not in self._surfaces:
            document.spend(len(shapes.names) * len(polygons.points) // 2, mesh)
            offsets = shapes.offsets(len(polygons.points)) @ matrix[:3, :3].T.astype(np.float32)
            if not np.isfinite(offsets).all():
                raise mesh.error("has a blend shape that is too large")
            self._surfaces[key] = []
            for slot, geometry in polygons.pieces(matrix, uv_set):
                points = geometry.sources
                morphs = Morphs(frozen(offsets[:, points])) if shapes.names else None
                geometry = replace(geometry, sources=None, morphs=morphs)
                if binding:
                    joints = frozen(binding.joints[points])
                    weights = frozen(binding.weights[points])
                    geometry = replace(geometry, joints=joints, weights=weights)
                self._surfaces[key].append((slot, Surface(geometry)))
        pieces = self._surfaces[key]
        if len(model.inputs("Geometry")) > 1:
            number = self._add(None, number, Transform())
        if shapes.names and pieces:
            self._attach(number, Morph(shapes.weights(at_rest)[0], tuple(shapes.names)))
            inputs = [(channel, "DeformPercent") for channel in shapes.channels]
            self.attributes.append(Attribute(number, "weights", inputs, shapes.weights))
        bones = tuple(self.numbers[bone] for bone in binding.bones) if binding else ()
        skin = [Skin(bones, binding.inverse_binds)] if binding else []
        if pieces and model in self._hidden:
            document.skip(f"{model} is drawn, although the file hides it")
        for slot, surface in pieces:
            material = (
                materials[slot] if 0 <= slot < len(materials) else Material(double_sided=True)
            )
            holder = number if len(pieces) == 1 else self._add(None, number, Transform())
            self._attach(holder, surface, material, *skin)


def _parents_first(document: Document) -> Iterator[tuple[Object, Object | None]]:
    """Each model with its parent."""
    models = document.of_kind("Model")
    check_limit("entities", len(models), "the number of models")
    children: dict[Object | None, list[Object]] = {}
    for model in models:
        parents = [each for each, into in model.targets if each.kind == "Model" and not into]
        children.setdefault(parents[0] if parents else None, []).append(model)
    pending: list[tuple[Object, Object | None]] = [(x, None) for x in children.pop(None, [])[::-1]]
    while pending:
        model, parent = pending.pop()
        yield model, parent
        pending += [(child, model) for child in children.pop(model, [])[::-1]]
    if children:
        unreached = next(iter(children.values()))
        raise unreached[0].error("has no root above it: the models' parents form a cycle")
