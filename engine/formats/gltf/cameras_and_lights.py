"""Cameras and lights."""

import math
from collections.abc import Sequence

import numpy as np

from engine.components.camera import Camera
from engine.components.lights import DirectionalLight, Light, PointLight, SpotLight
from engine.formats.gltf.elements import Element
from engine.formats.gltf.materials import to_srgb
from engine.motion.arrays import Array

_KINDS = {"directional": DirectionalLight, "point": PointLight, "spot": SpotLight}
_MOST_SUBJECTS = 1000
"""Enough to find a typical one, without pairing every light with every mesh."""
_GLARE = 10.0
"""Lit more strongly than this, nearly everything would be white."""
_NEAREST = 1e-5
"""The inverse square has no bound, so a lamp gets no brighter within this many metres."""


def camera_of(element: Element) -> Camera:
    kind = element.choice("type", {name: name for name in ("perspective", "orthographic")})
    lens = element.child(kind)
    near, far = max(lens.number("znear", 0), 0), lens.number("zfar", 0)
    camera = Camera(near=near or None, far=far if far > near else None)
    if kind == "perspective":
        camera.fov_degrees = np.clip(math.degrees(lens.number("yfov")), 0.01, 179.9)
    else:
        camera.view_height = min(2 * abs(lens.number("ymag")), 1e30) or 1.0
    return camera


def unit_of(world: Array) -> float:
    """How long a node's own unit is in the world."""
    unit = float(np.cbrt(abs(np.linalg.det(world[:3, :3]))))
    return unit if 1e-12 < unit < 1e12 else 1.0


def exposure_of(lights: Sequence[tuple[Element, Array]], subjects: Array) -> float:
    """Our intensity for one of the file's, from lights with their world matrices.

    A matte surface returns 1 / pi of its light. Files in true candela and lux count on a camera to
    stop down, so they are scaled until the strongest light is 1 at a typical one of `subjects`,
    which are rows of a mesh's origin and radius.
    """
    strongest = 0.0
    subjects = subjects[:: len(subjects) // _MOST_SUBJECTS + 1]
    # A lamp at a mesh's origin is still about a radius from its surface.
    least = subjects[:, 3].clip(_NEAREST, 1) ** 2
    for light, world in lights:
        arriving = light.number("intensity", 1) / math.pi
        if light.choice("type", _KINDS) is not DirectionalLight:
            squared = ((subjects[:, :3] - world[:3, 3]) ** 2).sum(axis=1)
            arriving /= float(np.median(np.maximum(squared, least)))
        strongest = max(strongest, arriving)
    return 1 / math.pi / (strongest if strongest > _GLARE else 1)


def light_of(element: Element, exposure: float, unit: float) -> Light:
    color = to_srgb(element.numbers("color", (1, 1, 1)))
    light: Light = element.choice("type", _KINDS)(
        color, max(element.number("intensity", 1), 0) * exposure, lux=1 / exposure
    )
    if isinstance(light, PointLight):
        # glTF measures a light's reach in the world, whatever its node's scale.
        light.attenuation, light.min_attenuation = (0, 0, unit**2), _NEAREST**2
        light.range = min(max(element.number("range", 0), 0) / unit, 1e30) or None
    if isinstance(light, SpotLight):
        cone = element.child("spot")
        outer = np.clip(math.degrees(cone.number("outerConeAngle", math.pi / 4)), 0, 90)
        light.inner_degrees = np.clip(math.degrees(cone.number("innerConeAngle", 0)), 0, outer)
        light.outer_degrees = outer
    return light
