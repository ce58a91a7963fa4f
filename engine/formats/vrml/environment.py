"""Lights, viewpoints, backgrounds and fog as components."""

import math
from typing import Any, NamedTuple

import numpy as np

from engine.components.camera import Camera
from engine.components.environment import Backdrop, Fog, Headlight
from engine.components.lights import DirectionalLight, PointLight, SpotLight
from engine.components.placement import Transform
from engine.formats.vrml.draft import Draft, Link, links_of, nodes_in
from engine.formats.vrml.textures import Textures
from engine.geometry.texture import Texture
from engine.motion.arrays import Array
from engine.motion.quaternions import rotate
from engine.routes.graph import Node

LIGHTS = ("DirectionalLight", "PointLight", "SpotLight")
VIEWPOINTS = ("Viewpoint", "OrthoViewpoint")
SURROUNDINGS = {
    "Background": "Background",
    "TextureBackground": "Background",
    "Fog": "Fog",
    "NavigationInfo": "NavigationInfo",
}
"""For each type, the kind of which a world uses only its first."""

_SIDES = ("right", "left", "top", "bottom", "front", "back")
_LEAST = 1e-9


class NodeComponents(NamedTuple):
    """What each appearance of a node carries."""

    components: tuple[object, ...]
    links: list[Link]


def light(draft: Draft, node: Node) -> NodeComponents:
    settings: dict[str, Any] = {
        "color": draft.color(node, "color"),
        "intensity": draft.number(node, "intensity", 0),
        "ambient": draft.number(node, "ambientIntensity", 0, 1),
        "on": bool(node.fields["on"]),
    }
    links = links_of(node, color="color", intensity="intensity", ambientIntensity="ambient")
    links += links_of(node, on="on", direction="direction", location="translation", radius="range")
    if node.type != "PointLight":
        settings["direction"] = draft.array(node, "direction")
        if not settings["direction"].any():
            draft.report(node, "direction is zero; it shines along -Z")
            del settings["direction"]
    if node.type == "DirectionalLight":
        return NodeComponents(
            (DirectionalLight(scoped=not node.fields.get("global"), **settings),), links
        )

    if not node.fields.get("global", True):
        draft.report(node, "lights the whole world, although global is false")
    settings["range"] = max(draft.number(node, "radius", 0), _LEAST)
    settings["attenuation"] = tuple(draft.array(node, "attenuation", 0).tolist())
    links += links_of(node, attenuation="attenuation")
    place = Transform(translation=draft.array(node, "location"))
    if node.type == "PointLight":
        return NodeComponents((place, PointLight(**settings)), links)
    # Files round a right angle up, which is not worth a warning.
    inner, outer = (
        min(math.degrees(draft.number(node, field, 0, 1.6)), 90.0)
        for field in ("beamWidth", "cutOffAngle")
    )
    links.append(Link(node, "beamWidth", "inner_degrees", np.degrees))
    links.append(Link(node, "cutOffAngle", "outer_degrees", np.degrees))
    return NodeComponents(
        (place, SpotLight(inner_degrees=inner, outer_degrees=outer, **settings)), links
    )


def viewpoint(draft: Draft, node: Node) -> NodeComponents:
    position, rotation = draft.array(node, "position"), draft.rotation(node, "orientation")
    links = links_of(node, position="translation", orientation="rotation")
    field = draft.array(node, "fieldOfView")
    if node.type == "Viewpoint":
        degrees = math.degrees(field)
        if not 0.01 <= degrees <= 179.9:
            draft.report(node, "fieldOfView is not between 0 and pi; the default is used")
            degrees = 45.0
        camera = Camera(fov_degrees=degrees, fit="smaller")
        links.append(Link(node, "fieldOfView", "fov_degrees", np.degrees))
    else:
        if field.shape != (4,) or field[3] <= field[1]:
            draft.report(node, "fieldOfView is not a rectangle; the default is used")
            field = np.array([-1.0, -1.0, 1.0, 1.0])
        camera = Camera(view_height=field[3] - field[1], fit="smaller")
        position = position + rotate(np.array(rotation), np.append(field[:2] + field[2:], 0) / 2)
    return NodeComponents((Transform(translation=position, rotation=rotation), camera), links)


def default_viewpoint() -> tuple[object, ...]:
    return Transform(translation=(0, 0, 10)), Camera(fov_degrees=45.0, fit="smaller")


def surrounding(draft: Draft, textures: Textures, node: Node) -> NodeComponents:
    if node.type == "NavigationInfo":
        return NodeComponents(
            (Headlight(bool(node.fields["headlight"])),), links_of(node, headlight="on")
        )
    if node.type == "Fog":
        color, visibility = draft.color(node, "color"), draft.number(node, "visibilityRange", 0)
        fog = Fog(color, visibility, node.fields["fogType"].upper() == "EXPONENTIAL")
        return NodeComponents((fog,), links_of(node, color="color", visibilityRange="visibility"))
    sky, ground = _gradient(draft, node, "sky"), _gradient(draft, node, "ground")
    if not len(sky[0]):
        sky = np.zeros((1, 3)), np.zeros(0)
    if len(ground[1]) and ground[1][-1] < math.pi / 2:
        # As in X_ITE, the last colour reaches the horizon, which leaves no gap of sky below it.
        ground = np.vstack([ground[0], ground[0][-1:]]), np.append(ground[1], math.pi / 2)
    links = links_of(node, skyColor="sky_colors", skyAngle="sky_angles")
    links += links_of(node, groundColor="ground_colors", groundAngle="ground_angles")
    return NodeComponents((Backdrop(*sky, *ground, _panorama(textures, node)),), links)


def default_surroundings() -> dict[str, object]:
    """What stands in for each kind that a world lacks."""
    black = Backdrop(np.zeros((1, 3)), np.zeros(0), np.zeros((0, 3)), np.zeros(0), None)
    return {"Background": black, "NavigationInfo": Headlight(True)}


def _gradient(draft: Draft, node: Node, part: str) -> tuple[Array, Array]:
    """Colours, and the rising angles of all but the first."""
    colors = draft.array(node, f"{part}Color", 0, 1).reshape(-1, 3)
    angles = np.minimum(draft.array(node, f"{part}Angle", 0), math.pi)
    count = min(len(colors), len(angles) + 1)
    if len(angles) != max(len(colors) - 1, 0):
        draft.report(node, f"needs one more {part}Color than {part}Angle; the extras are ignored")
    angles = angles[: max(count - 1, 0)]
    if (np.diff(angles) < 0).any():
        draft.report(node, f"{part}Angle decreases; each is raised to the one before")
    return colors[:count], np.maximum.accumulate(angles)


def _panorama(textures: Textures, node: Node) -> tuple[Texture | None, ...] | None:
    faces: list[Texture | None] = []
    for side in _SIDES:
        if node.type == "Background":
            face = textures.at(node, f"{side}Url")
        else:
            face = next(map(textures.of, nodes_in(node, f"{side}Texture")), None)
        faces.append(face and textures.sampled(face, ("clamp", "clamp")))
    return tuple(faces) if any(faces) else None
