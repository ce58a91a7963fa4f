"""The camera and the lamps of a frame, packed as the shaders' Stage block."""

import math

import numpy as np

from engine.errors import warn
from engine.graphics.frame import Frame, Lamp, View
from engine.motion.arrays import Array

# As many as fit in the 16 KiB uniform block that every driver must offer.
MAX_LAMPS = 250
_HEADER_ROWS = 10


def pack_stage(frame: Frame, size: tuple[int, int]) -> Array:
    """Rows of four float32, laid out as in shaders/common.glsl."""
    view = frame.view
    direct = [lamp for lamp in frame.lamps if lamp.kind != "ambient" and lamp.intensity != 0]
    if len(direct) > MAX_LAMPS:
        warn(f"only the first {MAX_LAMPS} of {len(direct)} lights are drawn")
        del direct[MAX_LAMPS:]
    rows = np.zeros((_HEADER_ROWS + 4 * MAX_LAMPS, 4), np.float32)
    rows[:4] = _projection(view, size[0] / size[1])
    rows[4:7, :3] = view.world[:3, :3].T
    rows[8] = *size, len(direct), view.height is not None
    rows[9, :3] = sum(_radiance(lamp) for lamp in frame.lamps if lamp.kind == "ambient")
    for lamp, slot in zip(direct, rows[_HEADER_ROWS:].reshape(-1, 4, 4), strict=False):
        _pack_lamp(lamp, view, slot)
    return rows


def _projection(view: View, aspect: float) -> Array:
    near, far = view.near, view.far
    if view.height is not None:
        zoom = 2 / view.height
        depth_rows = [(0, 0, 2 / (near - far), (near + far) / (near - far)), (0, 0, 0, 1)]
    else:
        zoom = 1 / math.tan(math.radians(view.fov_degrees) / 2)
        ratio = near / far  # In this form the far plane may be at infinity.
        depth_rows = [(0, 0, (ratio + 1) / (ratio - 1), 2 * near / (ratio - 1)), (0, 0, -1, 0)]
    return np.array([(zoom / aspect, 0, 0, 0), (0, zoom, 0, 0), *depth_rows])


def _pack_lamp(lamp: Lamp, view: View, slot: Array) -> None:
    place, color, axis, cone = slot
    rotation = view.world[:3, :3]
    color[:3] = _radiance(lamp)
    axis[:3] = lamp.direction @ rotation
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


def _radiance(lamp: Lamp) -> Array:
    srgb = np.maximum(lamp.color, 0)
    return lamp.intensity * np.where(srgb < 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)
