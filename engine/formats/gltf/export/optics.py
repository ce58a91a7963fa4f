"""Write cameras and lights."""

import math

import numpy as np

from engine.components.camera import Camera
from engine.components.lights import Light
from engine.ecs.records import Record
from engine.formats.gltf.export.builder import Builder
from engine.formats.gltf.export.document import Json
from engine.formats.gltf.export.ports import VISIBLE, Rule
from engine.motion.arrays import Array
from engine.motion.quaternions import normalized

# glTF needs these, where a Camera may leave them to fit the scene.
_NEAR, _FAR = 0.01, 10_000.0


def _aim(directions: Array) -> Array:
    """The least rotations that take -Z along the directions."""
    x, y, z = normalized(directions).T
    turns = np.column_stack([y, -x, 0 * z, 1 - z])
    turns[np.abs(turns).max(axis=1) < 1e-9] = (0, 1, 0, 0)
    return normalized(turns)


def _intensity(intensity: Array, on: Array, shown: Array) -> Array:
    """It takes pi lux to show a matte surface in its own colour."""
    return np.asarray(math.pi * intensity * (on >= 0.5) * shown)


_AIM = Rule(("direction",), _aim, affine=False, role="rotation")
_INTENSITY = Rule(("intensity", "on", VISIBLE), _intensity)
_HALF_HEIGHT = Rule(("view_height",), lambda height: height / 2)


def write_camera(builder: Builder, record: Record, number: int) -> None:
    camera, document = record.parts[Camera], builder.document
    flat = camera.view_height is not None or builder.moves(record, "view_height")
    kind = "orthographic" if flat else "perspective"
    path = f"/cameras/{len(document.lists['cameras'])}/{kind}"
    rules = {"yfov": Rule(("fov_degrees",), np.radians)}
    if flat:
        rules = {"xmag": _HALF_HEIGHT, "ymag": _HALF_HEIGHT}
    for name in ("near", "far"):
        if builder.view.value(record, name) is not None:
            rules[f"z{name}"] = Rule((name,))
    lens = {name: builder.setting(record, rule, f"{path}/{name}") for name, rule in rules.items()}
    if flat and not lens["ymag"] > 0:
        lens |= {"xmag": 1.0, "ymag": 1.0}
    lens.setdefault("znear", min(_NEAR, lens.get("zfar", _FAR) / 1000))
    if flat or "zfar" in lens:
        lens["zfar"] = max(lens.get("zfar", _FAR), lens["znear"] * 1.001)
    document.lists["nodes"][number]["camera"] = document.add("cameras", {"type": kind, kind: lens})


def write_light(builder: Builder, record: Record, number: int) -> None:
    light, document = record.parts[Light], builder.document
    if light.kind == "ambient" or light.ambient:
        builder.lose("ambient light", record)
    if light.kind == "ambient":
        return
    if getattr(light, "scoped", False):
        builder.lose("the scope of lights", record)
    if getattr(light, "attenuation", None) is not None and tuple(light.attenuation) != (0, 0, 1):
        builder.lose("attenuation other than the inverse square", record)
    path = f"/extensions/KHR_lights_punctual/lights/{len(document.lists['lights'])}"
    intensity = _INTENSITY._replace(affine=not builder.moves(record, "on"))
    item: Json = {
        "type": light.kind,
        "color": np.clip(builder.setting(record, Rule(("color",)), f"{path}/color"), 0, 1).tolist(),
        "intensity": max(builder.setting(record, intensity, f"{path}/intensity"), 0),
    }
    if "range" in light.checks and builder.view.value(record, "range"):
        item["range"] = builder.setting(record, Rule(("range",)), f"{path}/range")
    if light.kind == "spot":
        inner, outer = (
            builder.setting(
                record, Rule((f"{side}_degrees",), np.radians), f"{path}/spot/{side}ConeAngle"
            )
            for side in ("inner", "outer")
        )
        outer = min(max(outer, 1e-4), math.pi / 2)
        item["spot"] = {"innerConeAngle": min(inner, outer * 0.9999), "outerConeAngle": outer}
    if "direction" in light.checks and (
        tuple(light.direction) != (0, 0, -1) or builder.moves(record, "direction")
    ):
        number = builder.adopt(number, builder.node(record, rotation=_AIM))
    document.extensions.add("KHR_lights_punctual")
    extension = {"KHR_lights_punctual": {"light": document.add("lights", item)}}
    document.lists["nodes"][number]["extensions"] = extension
