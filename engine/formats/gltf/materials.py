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
from engine.geometry.texture import Edge, Texture, UvTransform
from engine.limits import OverLimit
from engine.motion.arrays import Array
from engine.motion.colors import from_linear_light

GLOSSY, TRANSFORM = "KHR_materials_pbrSpecularGlossiness", "KHR_texture_transform"
STRENGTH = "KHR_materials_emissive_strength"
TRANSMISSION = "KHR_materials_transmission"
PICTURES = ("EXT_texture_webp", "EXT_texture_avif")
_EDGES: dict[int, Edge] = {33071: "clamp", 33648: "mirror"}
_NEAREST = 9728


class MaterialInfo(NamedTuple):
    """A material, and what its primitives and animations must know of it."""

    material: Material
    uv_sets: tuple[int, ...] = (0,)
    """The numbers of the one or two sets of coordinates that its textures use."""
    top: float = 1.0
    """The v that a primitive gives to the top of the picture, where glTF's v is 0.

    glTF turns and scales a texture about that edge. While either is animated this is 0, so that
    the offset need not change with them.
    """
    origin: tuple[float, float] = (0.0, 1.0)
    """The texture_offset that glTF's (0, 0) stands for."""
    lead: str = ""
    """The texture whose transform is the material's own, such as "emissiveTexture"."""
    emissive: Any = (0.0, 0.0, 0.0)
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
        self._laid_out: dict[tuple[Texture, int, UvTransform | None], Texture] = {}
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
        factor = element.numbers("emissiveFactor", (0, 0, 0))
        strength = element.extension(STRENGTH).number("emissiveStrength", 1)
        alpha = element.text("alphaMode", "OPAQUE").upper()
        cutoff = np.clip(element.number("alphaCutoff", 0.5), 0, 1)
        glass = element.extension(TRANSMISSION)
        material = Material(
            color=to_srgb(color[:3]),
            opacity=color[3],
            emissive=to_srgb(factor * strength),
            roughness=np.clip(roughness, 0, 1),
            metallic=np.clip(metallic, 0, 1),
            unlit="KHR_materials_unlit" in element.child("extensions"),
            double_sided=element.flag("doubleSided"),
            alpha_cutoff=cutoff if alpha == "MASK" else None,
            opaque=alpha not in ("MASK", "BLEND"),
            normal_scale=element.child("normalTexture").number("scale", 1),
            occlusion_strength=np.clip(
                element.child("occlusionTexture").number("strength", 1), 0, 1
            ),
            transmission=np.clip(glass.number("transmissionFactor", 0), 0, 1),
        )
        if "transmissionTexture" in glass:
            self._document.skip("transmission textures are not drawn")
        uses = {
            field: (key, owner.child(key))
            for field, owner, key in (
                ("texture", model, f"{base}Texture"),
                ("emissive_texture", element, "emissiveTexture"),
                ("roughness_texture", model, "metallicRoughnessTexture"),
                ("normal_texture", element, "normalTexture"),
                ("occlusion_texture", element, "occlusionTexture"),
            )
            if key in owner
        }
        info = MaterialInfo(material, emissive=factor, strength=strength)
        return self._add_textures(info, uses, element.index in self._turning) if uses else info

    def _add_textures(
        self, info: MaterialInfo, uses: dict[str, tuple[str, Element]], turning: bool
    ) -> MaterialInfo:
        """The first gives the material its transform. The others keep theirs where they differ."""
        material, top = info.material, 0.0 if turning else 1.0
        lead, first = next(iter(uses.values()))
        shared, origin = _transform(first, top)
        material.texture_offset, material.texture_scale, material.texture_rotation = shared
        uv_sets = tuple(dict.fromkeys(_uv_set(use) for _, use in uses.values()))[:2]
        for field, (_, use) in uses.items():
            if _uv_set(use) not in uv_sets:
                self._document.skip(
                    f"{use.place} is not drawn: it needs a third set of coordinates"
                )
            elif texture := self._texture(use.follow("index", self._document["textures"])):
                own, _ = _transform(use, top)
                layout = uv_sets.index(_uv_set(use)), None if own == shared else own
                setattr(material, field, self._with_layout(texture, *layout))
        return info._replace(uv_sets=uv_sets, top=top, origin=origin, lead=lead)

    def _with_layout(self, texture: Texture, uv_set: int, transform: UvTransform | None) -> Texture:
        if not uv_set and transform is None:
            return texture
        laid_out = dataclasses.replace(texture, uv_set=uv_set, transform=transform)
        return self._laid_out.setdefault((texture, uv_set, transform), laid_out)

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
                cause = str(error)
                if cause.startswith(f"{element.place} "):
                    cause = "it" + cause.removeprefix(element.place)
                self._document.skip(f"{element.place} is not drawn, as {cause}")
        return self._images[element.index]

    def _picture(self, element: Element) -> Texture:
        if "bufferView" not in element:
            return self._loader.load(self._document.image(element), element.place)
        # A view is copied once, however many images name it.
        if (view := element.whole("bufferView")) not in self._views:
            self._views[view] = self._document.image(element)
        return self._loader.load(self._views[view], element.place)


def _uv_set(use: Element) -> int:
    return use.extension(TRANSFORM).whole("texCoord", use.whole("texCoord", 0))


def _transform(use: Element, top: float) -> tuple[UvTransform, tuple[float, float]]:
    """With the offset that glTF's (0, 0) stands for.

    glTF's v runs downwards, which leaves the rotation and scale alone but moves the offset.
    """
    transform = use.extension(TRANSFORM)
    u, v = transform.numbers("offset", (0, 0)).tolist()
    across, up = transform.numbers("scale", (1, 1)).tolist()
    rotation = transform.number("rotation", 0)
    origin = (top * up * math.sin(rotation), 1 - top * up * math.cos(rotation))
    return UvTransform((origin[0] + u, origin[1] - v), (across, up), rotation), origin
