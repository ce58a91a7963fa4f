"""The camera and the lights of a frame, packed as the shaders' uniform blocks."""

import math

import numpy as np

from engine.errors import warn
from engine.graphics.frame import Frame, View, WorldLight
from engine.motion.arrays import Array

# As many as fit in the 16 KiB uniform block that every driver must offer.
MAX_LIGHTS = 250
_HEADER_ROWS = 11


def pack_uniforms(
    frame: Frame, size: tuple[int, int], reaching: tuple[int, ...] | None, classic: bool
) -> tuple[Array, Array]:
    """The Globals and Falloffs blocks, as rows of four float32, with the lights numbered."""
    view = frame.view
    lights = frame.lights if reaching is None else [frame.lights[number] for number in reaching]
    direct = [
        light for light in lights if light.kind != "ambient" and (light.intensity or light.ambient)
    ]
    if len(direct) > MAX_LIGHTS:
        warn(f"only the first {MAX_LIGHTS} of {len(direct)} lights are drawn")
        del direct[MAX_LIGHTS:]
    rows = np.zeros((_HEADER_ROWS + 4 * MAX_LIGHTS, 4), np.float32)
    falloffs = np.zeros((MAX_LIGHTS, 4), np.float32)
    rows[:4] = projection(view, size[0] / size[1])
    rows[4:7, :3] = view.world[:3, :3].T
    rows[8] = *size, len(direct), view.height is not None
    rows[9, :3] = sum(
        light.intensity * _color(light, classic) for light in lights if light.kind == "ambient"
    )
    if (fog := frame.fog) is not None and fog.visibility > 0:
        rows[10] = *fog.color[:3], (-1 if fog.exponential else 1) / max(fog.visibility, 1e-9)
    slots = rows[_HEADER_ROWS:].reshape(-1, 4, 4)
    for light, slot, falloff in zip(direct, slots, falloffs, strict=False):
        _pack_light(light, view, classic, slot)
        if light.attenuation is not None and light.kind != "directional":
            falloff[:] = *light.attenuation, max(light.min_attenuation, 1e-18)
    return rows, falloffs


def projection(view: View, aspect: float) -> Array:
    near, far = view.near, view.far
    if view.height is not None:
        zoom = 2 / view.height
        depth_rows = [(0, 0, 2 / (near - far), (near + far) / (near - far)), (0, 0, 0, 1)]
    else:
        zoom = 1 / math.tan(math.radians(view.fov_degrees) / 2)
        ratio = near / far  # In this form the far plane may be at infinity.
        depth_rows = [(0, 0, (ratio + 1) / (ratio - 1), 2 * near / (ratio - 1)), (0, 0, -1, 0)]
    return np.array([(zoom / aspect, 0, 0, 0), (0, zoom, 0, 0), *depth_rows])


def _pack_light(light: WorldLight, view: View, classic: bool, slot: Array) -> None:
    place, color, axis, cone = slot
    rotation = view.world[:3, :3]
    color[:3] = _color(light, classic)
    axis[:] = *(light.direction @ rotation), light.intensity
    cone[2] = light.ambient
    if light.kind == "directional":
        place[:3] = -axis[:3]
    else:
        place[:] = *((light.position - view.world[:3, 3]) @ rotation), 1
        color[3] = 0 if light.range is None else 1 / max(light.range, 1e-18)
    if light.kind == "spot":
        outer, inner = np.cos(np.radians([light.outer_degrees, light.inner_degrees]))
        cone[:2] = min(outer, inner - 1e-5), max(inner, outer)
    else:
        cone[:2] = -3, -2  # Below every cosine, so that all directions are inside.


def _color(light: WorldLight, classic: bool) -> Array:
    srgb: Array = np.maximum(light.color, 0)
    if classic:
        return srgb
    return np.where(srgb < 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)
