"""The camera and the lamps of a frame, packed as the shaders' uniform blocks."""

import math

import numpy as np

from engine.errors import warn
from engine.graphics.frame import Frame, Lamp, View
from engine.motion.arrays import Array

# As many as fit in the 16 KiB uniform block that every driver must offer.
MAX_LAMPS = 250
_HEADER_ROWS = 11


def pack_stage(
    frame: Frame, size: tuple[int, int], reaching: tuple[int, ...] | None, classic: bool
) -> tuple[Array, Array]:
    """The Stage and Falloffs blocks, as rows of four float32, with the lamps numbered."""
    view = frame.view
    lamps = frame.lamps if reaching is None else [frame.lamps[number] for number in reaching]
    direct = [lamp for lamp in lamps if lamp.kind != "ambient" and (lamp.intensity or lamp.ambient)]
    if len(direct) > MAX_LAMPS:
        warn(f"only the first {MAX_LAMPS} of {len(direct)} lights are drawn")
        del direct[MAX_LAMPS:]
    rows = np.zeros((_HEADER_ROWS + 4 * MAX_LAMPS, 4), np.float32)
    falloffs = np.zeros((MAX_LAMPS, 4), np.float32)
    rows[:4] = projection(view, size[0] / size[1])
    rows[4:7, :3] = view.world[:3, :3].T
    rows[8] = *size, len(direct), view.height is not None
    rows[9, :3] = sum(
        lamp.intensity * _color(lamp, classic) for lamp in lamps if lamp.kind == "ambient"
    )
    if (haze := frame.haze) is not None and haze.visibility > 0:
        rows[10] = *haze.color[:3], (-1 if haze.exponential else 1) / max(haze.visibility, 1e-9)
    slots = rows[_HEADER_ROWS:].reshape(-1, 4, 4)
    for lamp, slot, falloff in zip(direct, slots, falloffs, strict=False):
        _pack_lamp(lamp, view, classic, slot)
        if lamp.attenuation is not None and lamp.kind != "directional":
            falloff[:] = *lamp.attenuation, 1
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


def _pack_lamp(lamp: Lamp, view: View, classic: bool, slot: Array) -> None:
    place, color, axis, cone = slot
    rotation = view.world[:3, :3]
    color[:3] = _color(lamp, classic)
    axis[:] = *(lamp.direction @ rotation), lamp.intensity
    cone[2] = lamp.ambient
    if lamp.kind == "directional":
        place[:3] = -axis[:3]
    else:
        place[:] = *((lamp.position - view.world[:3, 3]) @ rotation), 1
        color[3] = 0 if lamp.range is None else 1 / max(lamp.range, 1e-18)
    if lamp.kind == "spot":
        outer, inner = np.cos(np.radians([lamp.outer_degrees, lamp.inner_degrees]))
        cone[:2] = min(outer, inner - 1e-5), max(inner, outer)
    else:
        cone[:2] = -3, -2  # Below every cosine, so that all directions are inside.


def _color(lamp: Lamp, classic: bool) -> Array:
    srgb: Array = np.maximum(lamp.color, 0)
    if classic:
        return srgb
    return np.where(srgb < 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)
