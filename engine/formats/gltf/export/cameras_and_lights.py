"""Write cameras and lights."""

import functools
import math

import numpy as np

from engine.components.camera import Camera
from engine.components.lights import Light
from engine.ecs.records import Record
from engine.formats.gltf.cameras_and_lights import unit_of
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


def _intensity(factor: float, intensity: Array, on: Array, shown: Array) -> Array:
    return np.asarray(factor * intensity * (on >= 0.5) * shown)


@functools.lru_cache(maxsize=256)
def _light_rules(lux: float, unit: float, switched: bool) -> tuple[Rule, Rule]:
    """For intensity and range. Lights that share a rule are sampled together."""
    sources = ("intensity", "on", VISIBLE)
    intensity = Rule(sources, functools.partial(_intensity, lux), affine=not switched)
    return intensity, Rule(("range",), functools.partial(np.multiply, unit))


_AIM = Rule(("direction",), _aim, affine=False, role="rotation")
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
    if light.shadows:
        builder.lose("shadows", record)
    if getattr(light, "scoped", False):
        builder.lose("the scope of lights", record)
    lux, unit = light.lux, 1.0
    if (attenuation := getattr(light, "attenuation", None)) is not None:
        # These lights measure distance in their entity's units, and glTF's in the world's.
        unit = unit_of(builder.view.values([record], "world")[0].astype(np.float64))
        constant, linear, square = attenuation
        if constant == linear == 0 < square:
            lux *= unit**2 / square
        else:
            builder.lose("attenuation other than the inverse square", record)
    path = f"/extensions/KHR_lights_punctual/lights/{len(document.lists['lights'])}"
    intensity, reach = _light_rules(lux, unit, builder.moves(record, "on"))
    item: Json = {
        "type": light.kind,
        "color": np.clip(builder.setting(record, Rule(("color",)), f"{path}/color"), 0, 1).tolist(),
        "intensity": max(builder.setting(record, intensity, f"{path}/intensity"), 0),
    }
    if "range" in light.checks and builder.view.value(record, "range"):
        item["range"] = builder.setting(record, reach, f"{path}/range")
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
        number = builder.add_child(number, builder.node(record, rotation=_AIM))
    document.extensions.add("KHR_lights_punctual")
    extension = {"KHR_lights_punctual": {"light": document.add("lights", item)}}
    document.lists["nodes"][number]["extensions"] = extension
