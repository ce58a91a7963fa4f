"""Appearance nodes as materials."""

import math
from typing import Any, NamedTuple

import numpy as np

from engine.components.material import ClassicMaterial, Material
from engine.formats.vrml.draft import Draft, Link, links_of, nodes_in
from engine.formats.vrml.textures import Textures
from engine.motion.arrays import Array
from engine.routes.graph import Node

_WHITE = (1.0, 1.0, 1.0)
_LIT = ("Material", "TwoSidedMaterial")
_OWN_TEXTURES = {
    "Material": "diffuseTexture",
    "PhysicalMaterial": "baseTexture",
    "UnlitMaterial": "emissiveTexture",
}
_COLORS = ("diffuseColor", "baseColor", "emissiveColor", "specularColor")
_FIELDS = (*_COLORS, "shininess", "ambientIntensity", "metallic", "roughness")


class GeometryTraits(NamedTuple):
    """What a geometry decides about the material that it is drawn with."""

    solid: bool
    colored: bool
    """Its own colours replace the material's."""
    faces: bool
    """Lines and points are neither lit nor textured."""


class LinkedMaterial(NamedTuple):
    material: Material
    links: list[Link]


def _opacity(transparency: Array) -> Array:
    return 1 - transparency


class Appearances:
    def __init__(self, draft: Draft, textures: Textures) -> None:
        self._draft, self._textures = draft, textures
        self._materials: dict[tuple[object, ...], LinkedMaterial] = {}
        self.hidden: set[tuple[Node, str]] = set()
        """Fields that rightly do not show on some shape, such as the diffuse colour of a line."""

    def material(self, appearance: Node | None, traits: GeometryTraits) -> LinkedMaterial:
        """Shapes that look alike share one material."""
        material = texture = mapping = None
        if appearance is not None:
            material, texture, mapping = self._parts(appearance)
        key = (material, texture, mapping, traits)
        if key not in self._materials:
            self._materials[key] = self._make(material, texture, mapping, traits)
        return self._materials[key]

    def _parts(self, appearance: Node) -> tuple[Node | None, Node | None, Node | None]:
        if nodes_in(appearance, "backMaterial"):
            self._draft.report(appearance, "backMaterial is ignored")
        material = _first(appearance, "material")
        if material is not None and material.type not in (*_LIT, *_OWN_TEXTURES):
            self._draft.report(material, "is not supported as a material")
            material = None
        texture = _first(appearance, "texture")
        if material is not None:
            own = _OWN_TEXTURES.get(material.type, "")
            texture = _first(material, own) or texture
            for field in material.fields:
                if field.endswith("Texture") and field != own and nodes_in(material, field):
                    self._draft.report(material, f"{field} is ignored")
            if material.fields.get("separateBackColor"):
                self._draft.report(material, "shows its front colours on both sides")
        mapping = _first(appearance, "textureTransform")
        if mapping is not None and mapping.type != "TextureTransform":
            self._draft.report(mapping, "is not supported as a texture transform")
            mapping = None
        return material, texture, mapping

    def _make(
        self,
        material: Node | None,
        texture: Node | None,
        mapping: Node | None,
        traits: GeometryTraits,
    ) -> LinkedMaterial:
        draft = self._draft
        kind, attributes = _shading(material, traits)
        settings: dict[str, Any] = {"color": _WHITE, "double_sided": not traits.solid}
        settings["unlit"] = material is None or material.type == "UnlitMaterial" or not traits.faces
        links: list[Link] = []
        if material is not None:
            for field, attribute in attributes.items():
                read = draft.color if field in _COLORS else self._fraction
                settings[attribute] = read(material, field)
            settings["opacity"] = 1 - self._fraction(material, "transparency")
            links += links_of(material, **attributes)
            links.append(Link(material, "transparency", "opacity", _opacity))
            self.hidden.update((material, field) for field in _FIELDS if field not in attributes)
        if texture is not None and traits.faces:
            settings["texture"] = self._textures.of(texture)
        if mapping is not None:
            if settings.get("texture") is None:
                self.hidden.update((mapping, field) for field in mapping.fields)
            elif kind is ClassicMaterial:
                settings |= self._placement(mapping)
                links += links_of(
                    mapping,
                    translation="texture_offset",
                    scale="texture_scale",
                    rotation="texture_rotation",
                    center="texture_center",
                )
            else:
                settings |= _without_center(self._placement(mapping))
        return LinkedMaterial(kind(**settings), links)

    def _fraction(self, node: Node, field: str) -> float:
        return self._draft.number(node, field, 0, 1)

    def _placement(self, mapping: Node) -> dict[str, Any]:
        return {
            "texture_offset": self._draft.array(mapping, "translation"),
            "texture_scale": self._draft.array(mapping, "scale"),
            "texture_rotation": self._draft.number(mapping, "rotation"),
            "texture_center": self._draft.array(mapping, "center"),
        }


def _first(node: Node, field: str) -> Node | None:
    return next(iter(nodes_in(node, field)), None)


def _shading(
    material: Node | None, traits: GeometryTraits
) -> tuple[type[Material], dict[str, str]]:
    """The kind of material, and the attribute for each field that shows."""
    kind: type[Material] = ClassicMaterial
    if material is None:
        return kind, {}
    if material.type == "UnlitMaterial" or not traits.faces:
        color, others = "emissiveColor", {}
    elif material.type == "PhysicalMaterial":
        kind, color = Material, "baseColor"
        others = {"emissiveColor": "emissive", "metallic": "metallic", "roughness": "roughness"}
    else:
        color = "diffuseColor"
        others = {
            "emissiveColor": "emissive",
            "specularColor": "specular",
            "shininess": "shininess",
            "ambientIntensity": "ambient",
        }
    return kind, others if traits.colored else {color: "color", **others}


def _without_center(placement: dict[str, Any]) -> dict[str, Any]:
    """VRML's S R (uv + T + C) - C in a plain Material's terms: exact unless it shears."""
    center, angle = placement.pop("texture_center"), placement["texture_rotation"]
    turn = np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])
    offset = placement["texture_scale"] * (turn @ (placement["texture_offset"] + center)) - center
    return {**placement, "texture_offset": offset}
