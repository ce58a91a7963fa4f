"""Animations as clips. Every target is treated as a KHR_animation_pointer."""

import functools
import json
import math
import re
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from engine.animation.clip import FILE_TARGET, Channel, Clip
from engine.errors import EngineError
from engine.formats.gltf.accessors import Accessors
from engine.formats.gltf.document import Document
from engine.formats.gltf.elements import Element, pick
from engine.formats.gltf.emission import EMISSION_WIDTHS, emissive_curve
from engine.formats.gltf.entities import LIGHTS, VISIBILITY, Entities
from engine.formats.gltf.hierarchy import unit_rotations
from engine.formats.gltf.materials import GLOSSY, TRANSFORM, TRANSMISSION
from engine.formats.gltf.samplers import Keys, read_keys
from engine.motion.curve import Curve
from engine.motion.cutting import side_by_side

POINTER = "KHR_animation_pointer"
NODE_PATHS = ("translation", "rotation", "scale", "weights")
_TARGET = re.compile(
    rf"/(?:extensions/{LIGHTS}/)?(nodes|meshes|materials|cameras|lights)/(-?[0-9]{{1,18}})/(.+)"
)
_WEIGHT = re.compile(r"weights(?:/([0-9]{1,18}))?")
_MAPPING = re.compile(rf"(?:.*/)?(\w+)/extensions/{TRANSFORM}/(offset|scale|rotation)")
_VISIBLE = f"extensions/{VISIBILITY}/visible"
_BASE_COLORS = ("pbrMetallicRoughness/baseColorFactor", f"extensions/{GLOSSY}/diffuseFactor")
_STRENGTHS = {
    "normalTexture/scale": ("normal_texture", "normal_scale"),
    "occlusionTexture/strength": ("occlusion_texture", "occlusion_strength"),
}
_DEGREES = 180 / math.pi
_SCALARS = {
    ("materials", "pbrMetallicRoughness/roughnessFactor"): ("roughness", 1.0),
    ("materials", "pbrMetallicRoughness/metallicFactor"): ("metallic", 1.0),
    ("materials", f"extensions/{TRANSMISSION}/transmissionFactor"): ("transmission", 1.0),
    ("cameras", "perspective/yfov"): ("fov_degrees", _DEGREES),
    ("cameras", "perspective/znear"): ("near", 1.0),
    ("cameras", "perspective/zfar"): ("far", 1.0),
    ("cameras", "orthographic/ymag"): ("view_height", 2.0),
    ("cameras", "orthographic/znear"): ("near", 1.0),
    ("cameras", "orthographic/zfar"): ("far", 1.0),
    ("lights", "spot/innerConeAngle"): ("inner_degrees", _DEGREES),
    ("lights", "spot/outerConeAngle"): ("outer_degrees", _DEGREES),
}

_Read = Callable[[int], Keys]
"""A channel's keys, given how many numbers each has."""


class _Target(NamedTuple):
    kind: str
    number: int
    path: str


def _target_of(document: Document, channel: Element) -> _Target | None:
    """None, with a warning, for what the engine has no counterpart of."""
    target = channel.child("target")
    if "pointer" in target.extension(POINTER):
        pointer = target.extension(POINTER).text("pointer")
        if match := _TARGET.fullmatch(pointer):
            place = f"the index in {target.place}'s pointer {pointer[:200]!r}"
            return _Target(match[1], pick(int(match[2]), document[match[1]], place).index, match[3])
        document.skip(f"the animation of {pointer[:200]} is not played")
    elif "node" in target:
        return _Target("nodes", target.follow("node", document["nodes"]).index, target.text("path"))
    else:
        document.skip(f"{channel.place} is not played: it has no target node")
    return None


def animated_features(document: Document) -> tuple[set[int], set[int]]:
    """The materials whose textures turn or scale, and the nodes whose visibility changes."""
    turning, toggled = set(), set()
    for animation in document["animations"]:
        for channel in animation.children("channels"):
            target = _target_of(document, channel)
            if target is None:
                continue
            mapping = _MAPPING.fullmatch(target.path)
            if target.kind == "materials" and mapping and mapping[2] != "offset":
                turning.add(target.number)
            elif target.kind == "nodes" and target.path == _VISIBLE:
                toggled.add(target.number)
    return turning, toggled


class Animations:
    def __init__(self, document: Document, accessors: Accessors, entities: Entities) -> None:
        self._document, self._accessors, self._entities = document, accessors, entities
        self._keys: dict[tuple[int, int, str, int, bool], Keys] = {}
        self._curves: dict[tuple[int, str], Curve] = {}
        self.samplers: dict[Curve, tuple[int, int]] = {}
        """As `Original.samplers`."""

    def clip(self, animation: Element) -> Clip:
        samplers, start, duration = animation.children("samplers"), 0.0, 0.0
        emission: dict[int, dict[str, Keys]] = defaultdict(dict)
        found: dict[tuple[int, str], Curve] = {}
        unplayed: list[Channel] = []
        for channel in animation.children("channels"):
            target = _target_of(self._document, channel)
            if target is None:
                unplayed += self._as_stored(channel, animation, samplers)
                continue
            sampler = channel.follow("sampler", samplers)
            times = self._accessors.floats(sampler, "input", 1)
            start = min(start, float(times.min(initial=0)))
            duration = max(duration, float(times.max(initial=0)))
            try:
                channels = self._channels(target, sampler, emission, channel)
            except EngineError as error:
                raise type(error)(f"{channel.place}: {error}") from None
            self._document.spend(200 * len(channels), channel)
            if not channels or channels[0].attribute.partition("/")[0] not in NODE_PATHS:
                unplayed += self._as_stored(channel, animation, samplers)
            elif channels[0].attribute in NODE_PATHS:
                self.samplers[channels[0].curve] = animation.index, sampler.index
            for node, attribute, curve in channels:
                if found.setdefault((node, attribute), curve) is not curve:
                    self._skip_repeat(channel)
        for material, animated in emission.items():
            curve = emissive_curve(self._entities.materials.infos[material], animated)
            users = self._entities.users["materials", material]
            self._document.spend(200 * (len(curve.times) + len(users)), animation)
            found |= {(user, "emissive"): curve for user in users}
        if start < 0:
            self._document.skip(
                f"{animation.place} has negative key times, which glTF forbids; "
                f"it plays from 0, without the {-start:g} s before that"
            )
        name = animation.name or f"animation {animation.index}"
        return Clip(name, self._join_weights(found, animation), duration, unplayed=unplayed)

    def _skip_repeat(self, channel: Element) -> None:
        self._document.skip(f"{channel.place} is not played: an earlier channel has its target")

    def _as_stored(
        self, channel: Element, animation: Element, samplers: list[Element]
    ) -> list[Channel]:
        """A channel in the file's own terms, so that it can be edited and written back.

        Its attribute is its JSON, with the width and number type of its output.
        """
        try:
            sampler = channel.follow("sampler", samplers)
            stored = self._accessors.stored(sampler, "output")
            count = len(self._accessors.stored(sampler, "input"))
            rows = count * (3 if sampler.text("interpolation", "") == "CUBICSPLINE" else 1)
            target = channel.child("target")
            path = target.extension(POINTER).text("pointer", target.text("path", ""))
            turns = path.endswith("rotation") and stored.shape[1] == 4
            width = stored.size // max(rows, 1)
            keys = read_keys(self._document, self._accessors, sampler, width, turns)
            curve = keys.curve(space="quaternion" if turns else None)
        except EngineError:
            # What is not played cannot keep the rest of the file from playing.
            return []
        whole = stored.dtype.kind != "f" and keys.interpolation == "step" and not turns
        whole = whole and not self._accessors.of(sampler, "output").flag("normalized")
        members = {key: value for key, value in channel.members.items() if key != "sampler"}
        self.samplers[curve] = animation.index, sampler.index
        layout = stored.shape[1], stored.dtype.str if whole else "f"
        return [Channel(FILE_TARGET, json.dumps([members, layout]), curve)]

    def _read(self, sampler: Element, fractions: bool, width: int) -> Keys:
        key = (
            self._accessors.of(sampler, "input").index,
            self._accessors.of(sampler, "output").index,
            sampler.text("interpolation", "LINEAR"),
            width,
            fractions,
        )
        if key not in self._keys:
            self._keys[key] = read_keys(self._document, self._accessors, sampler, width, fractions)
        return self._keys[key]

    def _channels(
        self,
        target: _Target,
        sampler: Element,
        emission: dict[int, dict[str, Keys]],
        channel: Element,
    ) -> list[Channel]:
        """Emissive factors and strengths go into `emission` instead, to be multiplied."""
        users = self._entities.users.get((target.kind, target.number))
        if not users:
            return []  # It belongs to another scene.
        read = functools.partial(self._read, sampler, target.path in ("rotation", "weights"))
        if target.kind == "materials" and target.path in EMISSION_WIDTHS:
            keys = read(EMISSION_WIDTHS[target.path])
            if emission[target.number].setdefault(target.path, keys) is not keys:
                self._skip_repeat(channel)
            return []
        if target.kind == "nodes" and target.path == _VISIBLE:
            keys = read(1)
            shown = Curve(keys.times, np.where(keys.values[:, 0], 0, -1), "step")
            return [Channel(self._entities.switches[target.number], "choice", shown)]
        if target.kind == "lights" and target.path == "range":
            units = self._entities.units
            return [Channel(n, "range", read(1).scaled(1 / units[n]).curve(0)) for n in users]
        curves = self._curves_of(target, users[0], read, sampler)
        if not curves:
            self._document.skip(
                f"the animation of {target.path[:200]} of {target.kind}[{target.number}] "
                "is not played"
            )
        return [Channel(user, name, curve) for name, curve in curves.items() for user in users]

    def _curves_of(
        self, target: _Target, user: int, read: _Read, sampler: Element
    ) -> dict[str, Curve]:
        kind, number, path = target
        if (kind, path) in _SCALARS:
            name, factor = _SCALARS[kind, path]
            return {name: read(1).scaled(factor).curve(0)}
        if kind == "materials":
            return self._material_curves(number, path, read)
        if (kind, path) == ("lights", "color"):
            return {"color": read(3).curve(space="linear_light")}
        if (kind, path) == ("lights", "intensity"):
            return {"intensity": read(1).scaled(self._entities.exposure).curve(0)}
        if kind == "nodes" and path in ("translation", "scale", "rotation"):
            return {path: self._shared(read(4 if path == "rotation" else 3), path, sampler)}
        weight = _WEIGHT.fullmatch(path)
        if kind in ("nodes", "meshes") and weight and user in self._entities.weights:
            count = len(self._entities.weights[user])
            if weight[1] is None:
                return {"weights": self._shared(read(count), path, sampler)}
            column = pick(int(weight[1]), range(count), "the number of the weight")
            return {f"weights/{column}": read(1).curve(0)}
        return {}

    def _shared(self, keys: Keys, path: str, sampler: Element) -> Curve:
        key = (id(keys), path)
        if key not in self._curves:
            if path == "rotation":
                keys = keys._replace(
                    values=unit_rotations(self._document, keys.values, sampler.place)
                )
            self._curves[key] = keys.curve(space="quaternion" if path == "rotation" else None)
        return self._curves[key]

    def _material_curves(self, number: int, path: str, read: _Read) -> dict[str, Curve]:
        info = self._entities.materials.infos[number]
        if path in _BASE_COLORS:
            keys = read(4)
            return {"color": keys.curve(slice(3), "linear_light"), "opacity": keys.curve(3)}
        if path in _STRENGTHS:
            texture, name = _STRENGTHS[path]
            return {name: read(1).curve(0)} if getattr(info.material, texture) else {}
        mapping = _MAPPING.fullmatch(path)
        if mapping is None or mapping[1] != info.lead:
            return {}
        if mapping[2] == "offset":
            return {"texture_offset": read(2).scaled((1, -1), info.origin).curve()}
        if mapping[2] == "scale":
            return {"texture_scale": read(2).curve()}
        return {"texture_rotation": read(1).curve(0)}

    def _join_weights(self, found: dict[tuple[int, str], Curve], owner: Element) -> list[Channel]:
        channels = []
        singles: dict[int, dict[int, Curve]] = defaultdict(dict)
        for (node, attribute), curve in found.items():
            if not attribute.startswith("weights/"):
                channels.append(Channel(node, attribute, curve))
            elif (node, "weights") in found:
                self._document.skip(f"{owner.place} animates all weights, so not the single ones")
            else:
                singles[node][int(attribute.removeprefix("weights/"))] = curve
        for node, curves in singles.items():
            rest = self._entities.weights[node]
            self._document.spend(64 * len(rest) * sum(len(c.times) for c in curves.values()), owner)
            channels.append(Channel(node, "weights", side_by_side(rest, curves)))
        return channels
