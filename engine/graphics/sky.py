"""The backdrop: a gradient by elevation, and in front of it a cube of pictures."""

import math

import numpy as np
from OpenGL import GL

from engine.geometry.texture import Texture
from engine.graphics.cache import GpuCache
from engine.graphics.frame import Sky, View
from engine.graphics.programs import Program
from engine.graphics.textures import GpuTexture, set_edges, set_filters, upload_texels
from engine.motion.arrays import Array

_MOST_STEPS = 4096
# For each of Sky.faces, seen from inside: its right, its up, and where it stands.
_FACE_AXES = np.array(
    [
        [(0, 0, 1), (0, 1, 0), (1, 0, 0)],
        [(0, 0, -1), (0, 1, 0), (-1, 0, 0)],
        [(1, 0, 0), (0, 0, 1), (0, 1, 0)],
        [(1, 0, 0), (0, 0, -1), (0, -1, 0)],
        [(1, 0, 0), (0, 1, 0), (0, 0, -1)],
        [(-1, 0, 0), (0, 1, 0), (0, 0, 1)],
    ]
)


class SkyPainter:
    """Covers the picture, before anything else is drawn."""

    def __init__(self, textures: GpuCache[Texture, GpuTexture]) -> None:
        self._textures = textures
        self._dome, self._panorama = Program("dome"), Program("panorama")
        self._steps = min(_MOST_STEPS, int(GL.glGetIntegerv(GL.GL_MAX_TEXTURE_SIZE)))
        self._gradient = GL.glGenTextures(1)
        GL.glBindTexture(GL.GL_TEXTURE_2D, self._gradient)
        set_filters(GL.GL_LINEAR, GL.GL_LINEAR)
        set_edges(("clamp", "clamp"))

    def draw(self, sky: Sky, view: View, aspect: float) -> None:
        # Parallel rays would all meet one colour, so orthographic views use their angle too.
        half = view.spread / 2
        lens = np.array([half * aspect, half, -1])
        to_sky = sky.rotation.T @ view.world[:3, :3]
        GL.glDisable(GL.GL_DEPTH_TEST)
        GL.glDisable(GL.GL_BLEND)
        GL.glBindTexture(GL.GL_TEXTURE_2D, self._gradient)
        upload_texels(_gradient(sky, self._steps))
        self._dome.use(to_sky=to_sky * lens)
        GL.glDrawArrays(GL.GL_TRIANGLE_STRIP, 0, 4)
        GL.glEnable(GL.GL_BLEND)
        for face, axes in zip(sky.faces or (), _FACE_AXES, strict=False):
            if face is not None:
                self._textures.of(face).bind(("clamp", "clamp"))
                self._panorama.use(to_screen=(axes @ to_sky / lens).T)
                GL.glDrawArrays(GL.GL_TRIANGLE_STRIP, 0, 4)


def _gradient(sky: Sky, steps: int) -> Array:
    """One row of texels, from straight up to straight down."""
    from_zenith = (np.arange(steps) + 0.5) * (math.pi / steps)
    colors = np.zeros((steps, 3))
    if len(sky.sky_colors):
        colors = _blend(from_zenith, sky.sky_angles, sky.sky_colors)
    if len(sky.ground_colors) and len(sky.ground_angles):
        # The sky's last colour goes on, but the ground ends at its last angle.
        from_nadir = math.pi - from_zenith
        ground = from_nadir <= np.max(sky.ground_angles)
        colors[ground] = _blend(from_nadir[ground], sky.ground_angles, sky.ground_colors)
    texels = np.full((1, steps, 4), 255, np.uint8)
    texels[0, :, :3] = np.rint(255 * np.clip(colors, 0, 1))
    return texels


def _blend(at: Array, angles: Array, colors: Array) -> Array:
    stops = np.maximum.accumulate(np.append(0.0, angles))[: len(colors)]
    channels = np.transpose(colors[: len(stops)])
    return np.column_stack([np.interp(at, stops, channel) for channel in channels])
