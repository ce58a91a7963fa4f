"""Materials and their textures."""

import dataclasses
import math
from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from engine.components.material import Material
from engine.errors import EngineError
from engine.formats.gltf.document import Document
from engine.formats.gltf.elements import Element
from engine.formats.textures import TextureLoader
from engine.geometry.texture import Edge, Texture
from engine.limits import OverLimit
from engine.motion.arrays import Array
from engine.motion.colors import from_linear_light

GLOSSY, TRANSFORM = "KHR_materials_pbrSpecularGlossiness", "KHR_texture_transform"
STRENGTH = "KHR_materials_emissive_strength"
PICTURES = ("EXT_texture_webp", "EXT_texture_avif")
_EDGES: dict[int, Edge] = {33071: "clamp", 33648: "mirror"}
_NEAREST = 9728


class MaterialInfo(NamedTuple):
    """A material, and what its primitives and animations must know of it."""

    material: Material
    uv_set: int = 0
    top: float = 1.0
    """The v that a primitive gives to the top of the picture, where glTF's v is 0.

    glTF turns and scales a texture about that edge. While either is animated this is 0, so that
    the offset need not change with them.
    """
    origin: tuple[float, float] = (0.0, 1.0)
    """The texture_offset that glTF's (0, 0) stands for."""
    lead: str = ""
    """The texture whose coordinates and transform they all use, such as "emissiveTexture"."""
    glow: Any = (0.0, 0.0, 0.0)
    strength: float = 1.0
    """The two factors of the emissive colour, in linear light."""


def to_srgb(linear: Array) -> Array:
    return np.where(linear >= 1, 1, from_linear_light(linear.clip(0, 1)))


class Materials:
    def __init__(self, document: Document, turning: Collection[int]) -> None:
        """`turning` are the materials whose textures' rotation or scale is animated."""
        self._document, self._turning = document, turning
        self._images: dict[int, Texture | None] = {}
        self._loader = TextureLoader()
        self._views: dict[int, bytes | Path] = {}
        self._textures: dict[int, Texture | None] = {}
        self.infos: dict[int, MaterialInfo] = {}

    def of(self, primitive: Element) -> tuple[int, MaterialInfo]:
        """The number of its material, or -1 for the default, and what is known of it."""
        element = Element({}, "the default material", -1)
        if "material" in primitive:
            element = primitive.follow("material", self._document["materials"])
        if element.index not in self.infos:
            self.infos[element.index] = self._read_material(element)
        return element.index, self.infos[element.index]

    def _read_material(self, element: Element) -> MaterialInfo:
        if GLOSSY in element.child("extensions"):
            model, base = element.extension(GLOSSY), "diffuse"
            roughness, metallic = 1 - model.number("glossinessFactor", 1), 0.0
            if "specularGlossinessTexture" in model:
                roughness = max(roughness, 0.5)  # The factor only scales a map that is not read.
        else:
            model, base = element.child("pbrMetallicRoughness"), "baseColor"
            roughness = model.number("roughnessFactor", 1)
            metallic = model.number("metallicFactor", 1)
        color = model.numbers(f"{base}Factor", (1, 1, 1, 1)).clip(0, 1)
        glow = element.numbers("emissiveFactor", (0, 0, 0))
        strength = element.extension(STRENGTH).number("emissiveStrength", 1)
        alpha = element.text("alphaMode", "OPAQUE").upper()
        cutoff = np.clip(element.number("alphaCutoff", 0.5), 0, 1)
        material = Material(
            color=to_srgb(color[:3]),
            opacity=color[3],
            emissive=to_srgb(glow * strength),
            roughness=np.clip(roughness, 0, 1),
            metallic=np.clip(metallic, 0, 1),
            unlit="KHR_materials_unlit" in element.child("extensions"),
            double_sided=element.flag("doubleSided"),
            alpha_cutoff=cutoff if alpha == "MASK" else None,
            opaque=alpha not in ("MASK", "BLEND"),
        )
        for kind in ("normal", "occlusion"):
            if f"{kind}Texture" in element:
                self._document.skip(f"{kind} textures are not drawn")
        info = MaterialInfo(material, glow=glow, strength=strength)
        first = None
        for field, owner, key in (
            ("texture", model, f"{base}Texture"),
            ("emissive_texture", element, "emissiveTexture"),
            ("roughness_texture", model, "metallicRoughnessTexture"),
        ):
            if key not in owner:
                continue
            use = owner.child(key)
            mapping = _mapping(use)
            if first is None:
                first = mapping
                info = _mapped(info, key, mapping, element.index in self._turning)
            elif mapping != first:
                self._document.skip(f"{use.place} is laid out as {info.lead} is, not its own way")
            setattr(material, field, self._texture(use.follow("index", self._document["textures"])))
        return info

    def _texture(self, element: Element) -> Texture | None:
        if element.index not in self._textures:
            document, texture = self._document, None
            sampler = Element({})
            if "sampler" in element:
                sampler = element.follow("sampler", document["samplers"])
            owners = [
                each for each in (element, *map(element.extension, PICTURES)) if "source" in each
            ]
            if not owners:
                document.skip(f"{element.place} is not drawn: it has no image in a known format")
            elif image := self._image(owners[0].follow("source", document["images"])):
                across, up = (_EDGES.get(sampler.whole(f"wrap{n}", 0), "repeat") for n in "ST")
                smooth = sampler.whole("magFilter", 0) != _NEAREST
                texture = dataclasses.replace(image, edges=(across, up), smooth=smooth)
            self._textures[element.index] = texture
        return self._textures[element.index]

    def _image(self, element: Element) -> Texture | None:
        if element.index not in self._images:
            self._images[element.index] = None
            try:
                self._images[element.index] = self._picture(element)
            except OverLimit:
                raise
            except EngineError as error:
                cause = str(error).removeprefix(f"{element.place} ")
                cause = str(error) if cause == str(error) else f"it {cause}"
                self._document.skip(f"{element.place} is not drawn, as {cause}")
        return self._images[element.index]

    def _picture(self, element: Element) -> Texture:
        if "bufferView" not in element:
            return self._loader.load(self._document.image(element), element.place)
        # A view is copied once, however many images name it.
        if (view := element.whole("bufferView")) not in self._views:
            self._views[view] = self._document.image(element)
        return self._loader.load(self._views[view], element.place)


class _Mapping(NamedTuple):
    uv_set: int
    offset: list[float]
    scale: list[float]
    rotation: float


def _mapping(use: Element) -> _Mapping:
    transform = use.extension(TRANSFORM)
    return _Mapping(
        transform.whole("texCoord", use.whole("texCoord", 0)),
        transform.numbers("offset", (0, 0)).tolist(),
        transform.numbers("scale", (1, 1)).tolist(),
        transform.number("rotation", 0),
    )


def _mapped(info: MaterialInfo, lead: str, mapping: _Mapping, turning: bool) -> MaterialInfo:
    """glTF's v runs downwards, which leaves the rotation and scale alone but moves the offset."""
    top = 0.0 if turning else 1.0
    height = top * mapping.scale[1]
    origin = (height * math.sin(mapping.rotation), 1 - height * math.cos(mapping.rotation))
    info.material.texture_offset = (origin[0] + mapping.offset[0], origin[1] - mapping.offset[1])
    info.material.texture_scale = mapping.scale
    info.material.texture_rotation = mapping.rotation
    return info._replace(uv_set=mapping.uv_set, top=top, origin=origin, lead=lead)
