"""Materials, and the textures that lie within the file or beside it."""

import base64
import dataclasses
import math
import re
from pathlib import Path

import numpy as np

from engine.components.material import Material
from engine.errors import EngineError
from engine.formats.fbx.document import Document, Object
from engine.formats.fbx.transforms import ONE, ZERO
from engine.formats.references import resolve
from engine.formats.textures import TextureLoader
from engine.geometry.texture import Edge, Texture
from engine.limits import OverLimit
from engine.motion.arrays import Array
from engine.motion.colors import from_linear_light

# The classic names, and those of Maya's and 3ds Max's own shaders.
_SLOTS = {
    "texture": re.compile(r"diffuse(color)?|base_?color(_map)?|tex_color_map"),
    "emissive_texture": re.compile(
        r"emissive(color)?|emissioncolor|tex_emissive_map|emit_color_map"
    ),
    "normal_texture": re.compile(r"normalmap|normalcamera|tex_normal_map"),
    "opacity": re.compile(r"transparentcolor|transparencyfactor|opacity(_map)?"),
}
_CUTOFF = 0.4


class Materials:
    def __init__(self, document: Document) -> None:
        self._document, self._loader = document, TextureLoader()
        self._materials: dict[Object, Material] = {}
        self._pictures: dict[bytes | Path, Texture | None] = {}
        self.uv_sets: dict[Object, str] = {}
        """By material, the name of the texture coordinates that it asks for."""
        # A picture that several textures use is embedded with only one of them.
        self._embedded = {
            name: content
            for video in document.of_kind("Video")
            if (content := _content(video))
            for name in _file_names(video)
        }

    def of(self, source: Object) -> Material:
        if source not in self._materials:
            self._materials[source] = material = _plain(source)
            self._add_textures(source, material)
        return self._materials[source]

    def _add_textures(self, source: Object, material: Material) -> None:
        uses: dict[str, Object] = {}
        for use, into in source.sources:
            if use.kind == "LayeredTexture" and (layers := use.inputs("Texture")):
                if len(layers) > 1:
                    self._document.skip(f"only the first layer of {use} is drawn")
                use = layers[0]
            if use.kind == "Texture":
                name = into.rpartition("|")[2]
                slots = (slot for slot, names in _SLOTS.items() if names.fullmatch(name.lower()))
                if (slot := next(slots, None)) is None:
                    self._document.skip(f"textures for {name[:80]} are not drawn")
                else:
                    uses.setdefault(slot, use)
        textures = {slot: self._texture(use) for slot, use in uses.items()}
        # A texture takes the place of its colour.
        if (texture := textures.get("emissive_texture")) is not None:
            material.emissive_texture, material.emissive = texture, ONE
        if (texture := textures.get("texture")) is not None:
            material.texture, material.color = texture, ONE
        material.normal_texture = textures.get("normal_texture")
        if (mask := textures.get("opacity")) is not None:
            if texture is not None and mask.pixels[..., 3].min() < 255:
                # Such models put solid and clear parts in one picture, so blending sorts badly.
                material.opaque, material.alpha_cutoff = False, _CUTOFF if material.opaque else None
            if texture is None or not np.array_equal(texture.pixels[..., 3], mask.pixels[..., 3]):
                self._document.skip(f"the picture for the opacity of {source} is not drawn")
        lead = uses.get("texture") or uses.get("emissive_texture") or uses.get("normal_texture")
        if lead is not None:
            self.uv_sets[source] = lead.text("UVSet")
            material.texture_offset = lead.numbers("Translation", ZERO)[:2]
            material.texture_scale = lead.numbers("Scaling", ONE)[:2]
            material.texture_rotation = math.radians(lead.numbers("Rotation", ZERO)[2])

    def _texture(self, use: Object) -> Texture | None:
        owners = [*use.inputs("Video")[:1], use]
        names = [name for owner in owners for name in _file_names(owner) if name]
        stored = (_content(owners[0]), *map(self._embedded.get, names))
        if (source := next(filter(None, stored), None) or self._beside(names)) is None:
            self._document.skip(f"the picture {[*names, use.name][0][:200]!r} is not found")
            return None
        if source not in self._pictures:
            self._pictures[source] = None
            try:
                self._pictures[source] = self._loader.load(source, str(use))
            except OverLimit:
                raise
            except EngineError as error:
                self._document.skip(f"{use} is not drawn: {error}")
        across, up = (_edge(use.number(f"WrapMode{axis}")) for axis in "UV")
        picture = self._pictures[source]
        return picture and dataclasses.replace(picture, edges=(across, up))

    def _beside(self, names: list[str]) -> Path | None:
        """Where it says, or else in the folders that exporters and download sites use."""
        path = self._document.path
        bases = [re.split(r"[\\/]", name)[-1] for name in names]
        folders = ("", f"{path.stem}.fbm/", "textures/", "../textures/")
        options = (*names, *(folder + base for folder in folders for base in bases))
        return next(filter(None, (resolve(each, path.parent) for each in options)), None)


def _plain(source: Object) -> Material:
    own = {name.rpartition("|")[2].lower().replace("_", ""): name for name in source.own}
    color = np.array(source.numbers("DiffuseColor", (0.6,) * 3)) * source.number("DiffuseFactor", 1)
    emissive = np.array(source.numbers("EmissiveColor", ZERO)) * source.number("EmissiveFactor", 1)
    clear = np.mean(source.numbers("TransparentColor", ZERO)) * source.number("TransparencyFactor")
    # Exporters disagree on what these two mean, and none means a material that cannot be seen.
    opacity = source.number("Opacity", 1 - clear) if "Opacity" in source.own else 1 - clear
    opacity = min(opacity, 1) if opacity > 0 else 1
    shininess = source.number("ShininessExponent", source.number("Shininess", 0))
    roughness = max(1 - math.sqrt(max(shininess, 0)) / 10, 0.2)
    metalness = own.get("metalness", own.get("metallic", ""))
    return Material(
        _srgb(np.array(source.numbers(own.get("basecolor", ""), tuple(color)))),
        opacity,
        _srgb(emissive),
        np.clip(source.number(own.get("roughness", ""), roughness), 0, 1),
        np.clip(source.number(metalness), 0, 1),
        double_sided=True,
        opaque=bool(opacity == 1),
    )


def _srgb(linear: Array) -> Array:
    return from_linear_light(linear.clip(0, 1)).clip(0, 1)


def _edge(mode: float) -> Edge:
    return "clamp" if mode == 1 else "repeat"


def _file_names(owner: Object) -> list[str]:
    """Relative, and then as on its author's machine."""
    record = owner.record
    return [record.text("RelativeFilename"), record.text("FileName") or record.text("Filename")]


def _content(video: Object) -> bytes:
    """In a text file it is base64, in one piece or several."""
    values = video.record.child("Content").values
    try:
        pieces = (base64.b64decode(x) if isinstance(x, str) else x for x in values)
        return b"".join(piece for piece in pieces if isinstance(piece, bytes))
    except ValueError:
        return b""
