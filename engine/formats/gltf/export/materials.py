"""Write materials and their textures."""

import io
from typing import NamedTuple

import numpy as np

from engine.components.figures import Figure
from engine.components.material import ClassicMaterial, Material
from engine.components.shapes import Shape, material_of
from engine.ecs.records import Record
from engine.formats.gltf.export.builder import Builder
from engine.formats.gltf.export.document import Json
from engine.formats.gltf.export.ports import Rule
from engine.formats.gltf.materials import TRANSFORM, TRANSMISSION
from engine.geometry.texture import Texture, UvTransform
from engine.motion.arrays import Array
from engine.rendering.texturing import uv_transform
from engine.storage.drawables import two_sided

_EDGES = {"repeat": 10497, "clamp": 33071, "mirror": 33648}
_NEAREST, _LINEAR, _MIPMAPPED = 9728, 9729, 9987
_UNMOVED = (1.0, 0.0, 0.0, 0.0, 1.0, 0.0)
_PLACING = ("texture_offset", "texture_scale", "texture_rotation")
_STRENGTHS = {
    "normalTexture": ("scale", "normal_scale"),
    "occlusionTexture": ("strength", "occlusion_strength"),
}


def _offset(offset: Array, scale: Array, angle: Array) -> Array:
    """Where the picture's top left corner goes, which glTF counts from, with v downwards."""
    corner = offset + np.hstack([-np.sin(angle), np.cos(angle)]) * scale[:, 1:]
    return np.asarray(corner * (1, -1) + (0, 1))


def _classic_offset(offset: Array, scale: Array, angle: Array, center: Array) -> Array:
    u, v = np.hsplit(offset + center + (0, 1), 2)
    cosine, sine = np.cos(angle), np.sin(angle)
    corner = np.hstack([cosine * u - sine * v, sine * u + cosine * v]) * scale - center
    return np.asarray(corner * (1, -1) + (0, 1))


def _roughness(shininess: Array, specular: Array) -> Array:
    """The GGX highlight about as wide as Blinn's; none where there is no specular colour."""
    return np.where(specular.any(axis=1, keepdims=True), (64 * shininess.clip(0) + 1) ** -0.25, 1)


BASE_COLOR = Rule(("color", "opacity"), lambda color, opacity: np.hstack([color, opacity]))
_WHITE = Rule(("opacity",), lambda opacity: np.hstack([np.ones((len(opacity), 3)), opacity]))
_CLASSIC_ROUGHNESS = Rule(("shininess", "specular"), _roughness, affine=False)
_OFFSET = Rule(_PLACING, _offset, affine=False)
_CLASSIC_OFFSET = Rule((*_PLACING, "texture_center"), _classic_offset, affine=False)


class MaterialUse(NamedTuple):
    material: int
    textured: bool
    uv_matrix: tuple[float, ...] = _UNMOVED
    """A placing of the texture that glTF cannot express, to be applied to the coordinates."""


class Materials:
    def __init__(self, builder: Builder) -> None:
        self._builder, self._document = builder, builder.document
        self._uses: dict[object, MaterialUse] = {}
        self._textures: dict[Texture, int] = {}
        self._images: dict[int, int] = {}
        """By the identity of the pixels, which `_textures` keeps alive."""

    def of(self, record: Record) -> MaterialUse:
        """An entity's material, which is shared with its equals unless it is animated."""
        shape, material = record.parts[Shape], material_of(record.parts)
        if self._builder.moves(record, *material.checks):
            return self._write(record, shape, material, shared=False)
        key = material, shape.base_geometry, type(shape)
        if key not in self._uses:
            self._uses[key] = self._write(record, shape, material, shared=True)
        return self._uses[key]

    def _write(self, record: Record, shape: Shape, material: Material, shared: bool) -> MaterialUse:
        builder, document, geometry = self._builder, self._document, shape.base_geometry
        path = f"/materials/{len(document.lists['materials'])}"
        classic, texture = isinstance(material, ClassicMaterial), material.texture

        def factor(rule: Rule, name: str) -> object:
            return np.clip(builder.setting(record, rule, f"{path}/{name}"), 0, 1).tolist()

        replaced = classic and texture is not None and not texture.grey
        rules = {
            "baseColorFactor": _WHITE if replaced else BASE_COLOR,
            "metallicFactor": Rule(("metallic",)),
            "roughnessFactor": _CLASSIC_ROUGHNESS if classic else Rule(("roughness",)),
        }
        surface: Json = {
            name: factor(rule, f"pbrMetallicRoughness/{name}") for name, rule in rules.items()
        }
        item: Json = {"pbrMetallicRoughness": surface}
        item["emissiveFactor"] = factor(Rule(("emissive",)), "emissiveFactor")
        if classic and builder.moves(record, "specular"):
            builder.lose("animated 'specular'", record)
        if two_sided(shape, material):
            item["doubleSided"] = True
        if material.unlit or isinstance(shape, Figure) or geometry.mode != "triangles":
            document.extensions.add("KHR_materials_unlit")
            item["extensions"] = {"KHR_materials_unlit": {}}
        if not classic and (material.transmission or builder.moves(record, "transmission")):
            document.extensions.add(TRANSMISSION)
            share = factor(Rule(("transmission",)), f"extensions/{TRANSMISSION}/transmissionFactor")
            item.setdefault("extensions", {})[TRANSMISSION] = {"transmissionFactor": share}
        if material.alpha_cutoff is not None and not material.opaque:
            item |= {"alphaMode": "MASK", "alphaCutoff": max(material.alpha_cutoff, 0)}
        elif not material.opaque and (
            surface["baseColorFactor"][3] < 1
            or builder.moves(record, "opacity")
            or (texture is not None and texture.translucent)
            or (geometry.colors is not None and geometry.colors[:, 3].min() < 1)
        ):
            item["alphaMode"] = "BLEND"

        slots = [
            (surface, "pbrMetallicRoughness/baseColorTexture", texture),
            (surface, "pbrMetallicRoughness/metallicRoughnessTexture", material.roughness_texture),
            (item, "emissiveTexture", material.emissive_texture),
            (item, "normalTexture", material.normal_texture),
            (item, "occlusionTexture", material.occlusion_texture),
        ]
        slots = [slot for slot in slots if slot[2] is not None]
        matrix = tuple(uv_transform(builder.view, record).ravel().tolist()) if slots else _UNMOVED
        sheared = classic and self._shears(record)
        placed = matrix != _UNMOVED or builder.moves(record, *_CLASSIC_OFFSET.sources)
        for owner, name, picture in slots:
            slot = owner[name.rpartition("/")[2]] = {"index": self._texture(picture)}
            if picture.uv_set and geometry.second_uvs is not None:
                slot["texCoord"] = 1
            if name in _STRENGTHS:
                key, source = _STRENGTHS[name]
                slot[key] = builder.setting(record, Rule((source,)), f"{path}/{name}/{key}")
            if picture.transform is not None:
                slot |= self._own_placing(picture.transform)
            elif placed and not sheared:
                slot |= self._placing(record, f"{path}/{name}", classic)
        number = (document.shared if shared else document.add)("materials", item)
        return MaterialUse(number, bool(slots), matrix if sheared else _UNMOVED)

    def _shears(self, record: Record) -> bool:
        """VRML scales after it turns and glTF before, which differs if the scale is uneven."""
        builder, value = self._builder, self._builder.view.value
        turned = value(record, "texture_rotation") or builder.moves(record, "texture_rotation")
        uneven = np.ptp(value(record, "texture_scale")) or builder.moves(record, "texture_scale")
        return bool(turned and uneven)

    def _placing(self, record: Record, path: str, classic: bool) -> Json:
        self._document.extensions.add(TRANSFORM)
        rules = {
            "offset": _CLASSIC_OFFSET if classic else _OFFSET,
            "scale": Rule(("texture_scale",)),
            "rotation": Rule(("texture_rotation",)),
        }
        placing = {
            name: self._builder.setting(record, rule, f"{path}/extensions/{TRANSFORM}/{name}")
            for name, rule in rules.items()
        }
        return {"extensions": {TRANSFORM: placing}}

    def _own_placing(self, transform: UvTransform) -> Json:
        self._document.extensions.add(TRANSFORM)
        offset = _offset(*(np.reshape(each, (1, -1)) for each in transform))[0].tolist()
        placing = {"offset": offset, "scale": list(transform.scale), "rotation": transform.rotation}
        return {"extensions": {TRANSFORM: placing}}

    def _image(self, texture: Texture) -> int:
        if id(texture.pixels) not in self._images:
            from PIL import Image

            document, png = self._document, io.BytesIO()
            pixels = texture.pixels if texture.translucent else texture.pixels[..., :3]
            Image.fromarray(pixels).save(png, "PNG", compress_level=3)
            image = {"bufferView": document.view(png.getvalue()), "mimeType": "image/png"}
            self._images[id(texture.pixels)] = document.add("images", image)
        return self._images[id(texture.pixels)]

    def _texture(self, texture: Texture) -> int:
        if texture not in self._textures:
            document = self._document
            sampler = {
                "wrapS": _EDGES[texture.edges[0]],
                "wrapT": _EDGES[texture.edges[1]],
                "magFilter": _LINEAR if texture.smooth else _NEAREST,
                "minFilter": _MIPMAPPED if texture.smooth else _NEAREST,
            }
            item = {
                "source": self._image(texture),
                "sampler": document.shared("samplers", sampler),
            }
            self._textures[texture] = document.add("textures", item)
        return self._textures[texture]
