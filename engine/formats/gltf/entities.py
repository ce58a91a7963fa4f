"""The nodes of a scene as the nodes of an Asset."""

import json
from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from engine.animation.node import Node
from engine.components.grouping import Switch
from engine.components.material import Material
from engine.components.placement import Transform
from engine.components.skin import Morph, Skin
from engine.components.surface import Surface
from engine.formats.gltf import cameras_and_lights, hierarchy
from engine.formats.gltf.accessors import Accessors
from engine.formats.gltf.document import Document
from engine.formats.gltf.elements import Element
from engine.formats.gltf.materials import Materials
from engine.formats.gltf.meshes import Primitive, target_count, target_names
from engine.limits import check_limit
from engine.motion.arrays import Array

LIGHTS, VISIBILITY = "KHR_lights_punctual", "KHR_node_visibility"
INSTANCING = "EXT_mesh_gpu_instancing"
_INSTANCE_WIDTHS = {"TRANSLATION": 3, "ROTATION": 4, "SCALE": 3}


class _Part(NamedTuple):
    surface: Surface
    material: Material
    material_index: int
    last_joint: int
    """-1 if it has none."""


def _radius(surface: Surface) -> float:
    return float(np.linalg.norm(surface.geometry.positions, axis=1).max())


class Entities:
    """Builds `nodes`, and notes which of them stand for each element that can be animated."""

    def __init__(
        self,
        document: Document,
        accessors: Accessors,
        scene: int | None,
        turning: Collection[int],
        toggled: Collection[int],
    ) -> None:
        """`turning` is as for Materials. `toggled` are the nodes whose visibility is animated."""
        self._document, self._accessors = document, accessors
        self.materials = Materials(document, turning)
        self.nodes: list[Node] = []
        self.users: dict[tuple[str, int], list[int]] = defaultdict(list)
        """By the name of a list in the file and an index into it."""
        self.switches: dict[int, int] = {}
        """For a node that can be hidden, the Switch above it."""
        self.weights: dict[int, Array] = {}
        self.units: dict[int, float] = {}
        """The world length of a unit of each of `nodes` that has a light."""
        self.exposure = 1.0
        self._meshes: dict[int, tuple[list[_Part], int]] = {}
        self._surfaces: dict[str, Surface] = {}
        self._skins: dict[int, Skin] = {}

        order, shown = hierarchy.arrange(document, scene)
        elements = [document["nodes"][index] for index in order]
        self._check_count([each for each in elements if each.index in shown], len(elements))
        poses = {each.index: hierarchy.rest_pose(document, each) for each in elements}
        self._numbers: dict[int, int] = {}
        for each in elements:
            above = order[each.index]
            parent = None if above is None else self._numbers[above]
            visible = each.extension(VISIBILITY).flag("visible", True)
            if not visible or each.index in toggled:
                switch = Node(None, parent, (Transform(), Switch(0 if visible else -1)))
                parent = self.switches[each.index] = self._add(switch, each)
            number = self._add(Node(each.name, parent, (poses[each.index],), each.index), each)
            self._numbers[each.index] = number
            self.users["nodes", each.index].append(number)
        elements = [each for each in elements if each.index in shown]
        for each in elements:
            if "mesh" in each:
                self._add_mesh(each)
            if "camera" in each:
                camera = each.follow("camera", document["cameras"])
                self._attach(self._numbers[each.index], cameras_and_lights.camera_of(camera))
                self.users["cameras", camera.index].append(self._numbers[each.index])
        self._add_lights(elements, order, poses)

    def _check_count(self, shown: list[Element], count: int) -> None:
        """Refuse too many instances and primitives before any is built."""
        for node in shown:
            if "mesh" in node:
                parts = len(node.follow("mesh", self._document["meshes"]).items("primitives"))
                owner = node.extension(INSTANCING).child("attributes")
                copies = [
                    self._accessors.of(owner, name).whole("count")
                    for name in _INSTANCE_WIDTHS
                    if name in owner
                ]
                if copies or parts > 1:
                    count += max(copies, default=1) * max(parts, 1)
                    check_limit("entities", count, f"{node.place}: the number of entities")

    def _add(self, node: Node, cause: Element) -> int:
        check_limit("entities", len(self.nodes) + 1, f"{cause.place}: the number of entities")
        self.nodes.append(node)
        return len(self.nodes) - 1

    def _attach(self, number: int, *components: object) -> None:
        node = self.nodes[number]
        self.nodes[number] = Node(node.name, node.parent, node.components + components, node.index)

    def _add_mesh(self, node: Element) -> None:
        mesh, number = node.follow("mesh", self._document["meshes"]), self._numbers[node.index]
        if mesh.index not in self._meshes:
            self._meshes[mesh.index] = self._parts(mesh)
        parts, targets = self._meshes[mesh.index]
        if targets:
            owner = node if "weights" in node else mesh
            self._document.spend(16 * max(targets, len(owner.items("weights"))), node)
            given = owner.numbers("weights")[:targets]
            self.weights[number] = np.pad(given, (0, targets - len(given)))
            self._attach(number, Morph(self.weights[number], target_names(mesh)))
            if "weights" not in node:
                self.users["meshes", mesh.index].append(number)
        copies = self._copies(node)
        for pose in [Transform()] if copies is None else copies:
            for part in parts:
                holder = number
                if copies is not None or len(parts) > 1:
                    holder = self._add(Node(None, number, (pose,)), node)
                self._attach(holder, part.surface, part.material)
                if "skin" in node and part.last_joint >= 0:
                    self._attach(holder, self._skin(node, mesh, part.last_joint))
                self.users["materials", part.material_index].append(holder)

    def _parts(self, mesh: Element) -> tuple[list[_Part], int]:
        parts, targets = [], target_count(mesh)
        for primitive in mesh.children("primitives"):
            if "POSITION" not in primitive.child("attributes"):
                self._document.skip(f"{primitive.place} is not drawn: it has no positions")
                continue
            index, info = self.materials.of(primitive)
            # Exporters repeat a primitive to give it another material.
            needs = info.uv_sets, info.top, info.material.normal_texture is None
            key = json.dumps([{**primitive.members, "material": 0}, needs, targets])
            if key not in self._surfaces:
                reader = Primitive(self._document, self._accessors, primitive)
                self._surfaces[key] = Surface(reader.geometry(info, targets))
            geometry = self._surfaces[key].geometry
            if not len(geometry.indices):
                self._document.skip(f"{primitive.place} is not drawn: it has too few vertices")
                continue
            last_joint = -1 if geometry.joints is None else int(geometry.joints.max())
            parts.append(_Part(self._surfaces[key], info.material, index, last_joint))
        return parts, targets

    def _skin(self, node: Element, mesh: Element, last_joint: int) -> Skin:
        skin = node.follow("skin", self._document["skins"])
        if skin.index not in self._skins:
            joints = skin.follow_all("joints", self._document["nodes"])
            binds = np.tile(np.eye(4), (len(joints), 1, 1))
            if "inverseBindMatrices" in skin:
                columns = self._accessors.floats(skin, "inverseBindMatrices", 16)
                if len(columns) < len(joints):
                    raise skin.error(
                        f"has {len(joints)} joints but {len(columns)} inverseBindMatrices"
                    )
                binds[:, :3] = columns[: len(joints)].reshape(-1, 4, 4).transpose(0, 2, 1)[:, :3]
            numbers = tuple(self._numbers[joint.index] for joint in joints)
            self._skins[skin.index] = Skin(numbers, binds)
        count = len(self._skins[skin.index].joints)
        if last_joint >= count:
            raise mesh.error(
                f"uses joint {last_joint}, out of range for the {count} of {skin.place}"
            )
        return self._skins[skin.index]

    def _copies(self, node: Element) -> list[Transform] | None:
        attributes = node.extension(INSTANCING).child("attributes")
        columns = {
            name.lower(): self._accessors.floats(attributes, name, width)
            for name, width in _INSTANCE_WIDTHS.items()
            if name in attributes
        }
        if not columns:
            return None
        counts = set(map(len, columns.values()))
        if len(counts) > 1:
            raise attributes.error(f"have different counts: {sorted(counts)}")
        if "rotation" in columns:
            columns["rotation"] = hierarchy.unit_rotations(
                self._document, columns["rotation"], attributes.place
            )
        rows = zip(*columns.values(), strict=True)
        return [Transform(**dict(zip(columns, row, strict=True))) for row in rows]

    def _add_lights(
        self, elements: list[Element], order: dict[int, int | None], poses: dict[int, Transform]
    ) -> None:
        lit = [
            (node, node.extension(LIGHTS).follow("light", self._document["lights"]))
            for node in elements
            if "light" in node.extension(LIGHTS)
        ]
        if not lit:
            return
        worlds: dict[int | None, Array] = {None: np.eye(4)}
        for index, parent in order.items():
            worlds[index] = worlds[parent] @ hierarchy.matrix_of(poses[index])
        radii = {
            mesh: max((_radius(part.surface) for part in parts), default=0.0)
            for mesh, (parts, _) in self._meshes.items()
        }
        subjects = []
        for node in (each for each in elements if "mesh" in each):
            world = worlds[node.index]
            radius = radii[node.whole("mesh")] * np.linalg.norm(world[:3, :3], axis=0).max()
            subjects.append((*world[:3, 3], radius or 1.0))
        self.exposure = cameras_and_lights.exposure_of(
            [(light, worlds[node.index]) for node, light in lit],
            np.array(subjects or [(0, 0, 0, 1)]),
        )
        for node, light in lit:
            number = self._numbers[node.index]
            if "mesh" in node:
                # A light and a material each have a colour to animate.
                number = self._add(Node(None, number, (Transform(),)), node)
            self.units[number] = cameras_and_lights.unit_of(worlds[node.index])
            self._attach(
                number, cameras_and_lights.light_of(light, self.exposure, self.units[number])
            )
            self.users["lights", light.index].append(number)
